//! The files that the binary carries.

use axum::extract::Query;
use axum::http::{Uri, header};
use axum::response::IntoResponse;
use include_dir::{Dir, include_dir};
use serde::Deserialize;

use crate::cases::{self, Separator};
use crate::refusal::Refusal;

pub static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");

pub async fn file(uri: Uri) -> Result<impl IntoResponse, Refusal> {
    let path =
        Some(uri.path().trim_start_matches('/')).filter(|path| !path.is_empty()).unwrap_or("index.html");
    let file = WEB.get_file(path).ok_or_else(|| Refusal::Unknown("there is no such page".into()))?;
    let kind = match path.rsplit_once('.').map(|(_, ending)| ending) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    Ok(([(header::CONTENT_TYPE, kind)], file.contents()))
}

#[derive(Deserialize)]
pub struct Dialect {
    #[serde(default)]
    separator: Separator,
}

pub async fn cases(Query(dialect): Query<Dialect>) -> Result<impl IntoResponse, Refusal> {
    let sheet = cases::sheet(dialect.separator)?;
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"cases.csv\""),
    ];
    Ok((headers, sheet))
}
