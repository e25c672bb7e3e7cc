//! The sheet of the first lesson's cases, and of what to review before production.

use csv::{ReaderBuilder, Terminator, WriterBuilder};
use serde::Deserialize;

use crate::refusal::Refusal;

const SHEET: &str = include_str!("../lessons/cases.csv");

/// What stands between two cells. Excel expects a semicolon where decimals have a comma.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Separator {
    #[default]
    Comma,
    Semicolon,
}

/// The sheet as spreadsheets like it: a byte-order mark, which keeps the accents, and CRLF.
pub fn sheet(separator: Separator) -> Result<String, Refusal> {
    let bytes = write(separator).map_err(|error| Refusal::Failed(error.to_string()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn write(separator: Separator) -> csv::Result<Vec<u8>> {
    let delimiter = match separator {
        Separator::Comma => b',',
        Separator::Semicolon => b';',
    };
    let mut bytes = Vec::from("\u{feff}");
    let mut writer =
        WriterBuilder::new().delimiter(delimiter).terminator(Terminator::CRLF).from_writer(&mut bytes);
    for record in ReaderBuilder::new().has_headers(false).from_reader(SHEET.as_bytes()).records() {
        writer.write_record(&record?)?;
    }
    writer.flush()?;
    drop(writer);
    Ok(bytes)
}
