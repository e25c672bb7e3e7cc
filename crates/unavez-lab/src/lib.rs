//! The browser front end of unavez: lessons, challenges and an explorer for any model.
//!
//! The page holds no model logic. All that it can ask is a [`Question`], which a [`Library`] answers
//! and which carries all that its answer depends on. The feature `server` puts a library behind HTTP.
//! Without it the crate needs no threads, files or sockets, and the static site runs it in a worker.
//!
//! ```no_run
//! let lab = unavez_lab::Lab::bind(unavez_lab::Settings::default())?;
//! println!("{}", lab.address());
//! lab.serve()?;
//! # Ok::<(), unavez_lab::Error>(())
//! ```

mod cases;
mod document;
mod export;
mod file;
mod lessons;
mod library;
mod question;
mod refusal;
mod workshop;

#[cfg(feature = "server")]
mod error;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod site;
#[cfg(feature = "server")]
mod teacher;

pub use library::Library;
pub use question::{Question, progress};
pub use refusal::Refusal;
#[cfg(feature = "server")]
pub use {
    error::Error,
    server::{Lab, Settings},
    site::write_site,
};
