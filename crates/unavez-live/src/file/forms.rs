//! The values of the file that have a syntax of their own.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use serde::Deserialize;
use unavez_engine::Property;

/// A method and a path: `POST /charges`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Route {
    pub method: String,
    pub path: String,
}

impl TryFrom<String> for Route {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match Vec::from_iter(text.split_whitespace())[..] {
            [method, path]
                if method.bytes().all(|byte| byte.is_ascii_uppercase()) && path.starts_with('/') =>
            {
                Ok(Self { method: method.to_owned(), path: path.to_owned() })
            }
            _ => Err("give a method and a path, such as \"POST /charges\""),
        }
    }
}

impl Route {
    /// A `*` stands for one segment, and a final slash does not count.
    pub fn matches(&self, method: &str, path: &str) -> bool {
        let [ours, theirs] =
            [&self.path, path].map(|path| Vec::from_iter(path.trim_end_matches('/').split('/')));
        let fits = |(ours, theirs): (&&str, &&str)| *ours == "*" || ours == theirs;
        self.method == method && ours.len() == theirs.len() && ours.iter().zip(&theirs).all(fits)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

/// A length of time: `"30s"`, or a number of seconds.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Span(pub Duration);

impl TryFrom<serde_json::Value> for Span {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        let seconds = value.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let span = seconds.or_else(|| humantime::parse_duration(value.as_str()?).ok());
        span.map(Self).ok_or("give a length of time, such as \"500ms\", \"30s\" or \"24h\"")
    }
}

/// The address of a mock on this machine.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Loopback(pub SocketAddr);

impl TryFrom<String> for Loopback {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        let address = url.strip_prefix("http://").unwrap_or(&url).trim_end_matches('/');
        let address = address.replace("localhost", &Ipv4Addr::LOCALHOST.to_string()).parse::<SocketAddr>();
        let address = address.ok().filter(|address| address.ip().is_loopback());
        address.map(Self).ok_or(
            "a mock must be on loopback, such as \"http://127.0.0.1:12111\": it gets every call many times",
        )
    }
}

/// `409`, or `4xx`.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Statuses {
    One(u16),
    Class(u16),
}

impl TryFrom<String> for Statuses {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let statuses = match text.strip_suffix("xx") {
            Some(class) => class.parse().ok().filter(|class| (2..6).contains(class)).map(Self::Class),
            None => text.parse().ok().filter(|status| (200..600).contains(status)).map(Self::One),
        };
        statuses.ok_or("give a status or a class with its answer, such as 409 = \"DONE\" or 3xx = \"DONE\"")
    }
}

/// A finding that the file requires.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Expectation {
    /// What is violated.
    pub property: Property,
    /// The kinds of fault.
    pub faults: Vec<String>,
    /// The service that it is about, if the file says.
    pub of: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "write [\"property\", \"fault\", ...], or { property, faults, of }"
)]
enum Written {
    Alone(String),
    List(Vec<String>),
    Table { property: String, faults: Option<Vec<String>>, of: Option<String> },
}

impl TryFrom<Written> for Expectation {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let (property, faults, of) = match written {
            Written::Alone(property) => (property, Vec::new(), None),
            Written::List(words) => {
                let (property, faults) = words.split_first().ok_or("name a property, and then its faults")?;
                (property.clone(), faults.to_vec(), None)
            }
            Written::Table { property, faults, of } => (property, faults.unwrap_or_default(), of),
        };
        Ok(Self { property: property.parse()?, faults, of })
    }
}
