//! The options that several commands share.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use clap::{Args, ValueEnum};
use unavez_engine::MAX_FAULTS;
use unavez_lang::{Model, Options};
use unavez_report::Overrides;

use crate::files::{has_extension, require_file};
use crate::mistake::{Mistake, Result};

const MAX_THREADS: usize = 1024;

/// The options that change a model.
#[derive(Args, Clone, Default, PartialEq, Eq)]
#[command(next_help_heading = "Change the model")]
pub struct Changes {
    /// The most faults in one run [default: the model's max_faults, or 3]
    #[arg(long, value_name = "N", value_parser = faults, allow_negative_numbers = true)]
    pub faults: Option<u32>,

    /// Assume that this kind of fault never happens (repeatable, or with commas)
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub without: Vec<String>,

    /// Replace a top-level constant (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<(String, String)>,
}

impl Changes {
    pub fn load(&self, path: &Path) -> Result<Model> {
        require_file(path)?;
        if has_extension(path, "toml") {
            return Err(Mistake::cannot("check", path, "it is not a model")
                .help("to check an application, use `unavez live`"));
        }
        Model::load(path, &self.options()).map_err(|mut failure| {
            // An option that does not fit has no line to show, and there may be several models.
            let (error, name) = (&mut failure.error, path.to_string_lossy());
            if error.site.is_none() && !error.message.contains(&*name) {
                error.message = format!("{name}: {}", error.message);
            }
            failure.into()
        })
    }

    /// `--faults 2 --set WORKERS=3`, unless there are none.
    pub fn as_typed(&self) -> Option<String> {
        let mut words = Vec::from_iter(self.faults.map(|faults| format!("--faults {faults}")));
        words.extend((!self.without.is_empty()).then(|| format!("--without {}", self.without.join(","))));
        words.extend(self.set.iter().map(|(name, value)| format!("--set {name}={value}")));
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// A line for results that have no summary of the bounds, unless there are no changes.
    pub fn note(&self) -> Option<String> {
        self.as_typed().map(|options| format!("Run with {options}."))
    }

    /// As the language takes them.
    pub fn options(&self) -> Options {
        let Self { faults, without, set } = self.clone();
        Options { faults, without, set }
    }

    /// As a saved report records them.
    pub fn overrides(&self) -> Overrides {
        let Self { faults, without, set } = self.clone();
        Overrides { faults, without, set }
    }
}

/// The options that limit a search.
#[derive(Args)]
#[command(next_help_heading = "Limit the search")]
pub struct Resources {
    /// The threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = threads, allow_negative_numbers = true)]
    pub threads: Option<usize>,

    /// End each model's search after this long, and report what it has found
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,

    /// End a search before the process holds more than this, such as 500M or 2G
    /// [default: half of the free memory, at most 4G]
    #[arg(long, value_name = "SIZE", value_parser = size, allow_hyphen_values = true)]
    pub max_memory: Option<u64>,
}

/// The formats that every command has.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

type Parsed<T> = std::result::Result<T, String>;

pub fn faults(text: &str) -> Parsed<u32> {
    within(text, 0..=MAX_FAULTS)
}

fn threads(text: &str) -> Parsed<usize> {
    within(text, 1..=MAX_THREADS)
}

fn within<T: FromStr + PartialOrd + Display>(text: &str, range: RangeInclusive<T>) -> Parsed<T> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("give a whole number from {} to {}", range.start(), range.end()))
}

pub fn seed(text: &str) -> Parsed<u64> {
    within(text, 0..=u64::MAX)
}

pub fn positive<T: FromStr + PartialOrd + From<u8>>(text: &str) -> Parsed<T> {
    let number = text.parse().ok().filter(|number| *number > T::from(0));
    number.ok_or_else(|| "give a whole number above zero, such as 5000".to_owned())
}

pub fn seconds(text: &str) -> Parsed<Duration> {
    let seconds = text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0);
    let seconds = seconds.ok_or("give a number of seconds, such as 30 or 0.5")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

pub fn size(text: &str) -> Parsed<u64> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok().filter(|bytes| *bytes > 0);
    bytes.ok_or_else(|| "give a size above zero, such as 500M or 2G".to_owned())
}

fn setting(text: &str) -> Parsed<(String, String)> {
    let parts = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    let (name, value) = parts.ok_or("give the name of a constant and its value, such as WORKERS=3")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_in_powers_of_1024_however_they_are_spelt() {
        for text in ["512M", "512m", "512MB", "512MiB", "512 MiB", "0.5G", "524288K", "536870912"] {
            assert_eq!(size(text), Ok(512 << 20), "{text}");
        }
    }

    #[test]
    fn a_value_may_hold_an_equals_sign() {
        assert_eq!(setting("KEY='a=b'"), Ok(("KEY".to_owned(), "'a=b'".to_owned())));
    }
}
