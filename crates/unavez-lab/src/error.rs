//! Why a lab cannot start.

use std::io;
use std::path::{Path, PathBuf};

/// Why a lab cannot start, or has stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The port is taken or not allowed.
    #[error("cannot listen on port {port}: {source}; choose another port, or 0 for any free one")]
    Bind {
        /// The port that was asked for.
        port: u16,
        /// What the system said.
        source: io::Error,
    },
    /// A file or a folder cannot be read.
    #[error("cannot read {}: {source}", shown(.path))]
    Read {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file of the site cannot be written.
    #[error("cannot write {}: {source}", shown(.path))]
    Write {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A lesson is wrong.
    #[error("{}: {problem}", shown(.path))]
    Lesson {
        /// Its text file, or its folder.
        path: PathBuf,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The server failed.
    #[error("the lab's server failed: {0}")]
    Serve(io::Error),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }
}

fn shown(path: &Path) -> String {
    unavez_report::printable(&path.to_string_lossy())
}
