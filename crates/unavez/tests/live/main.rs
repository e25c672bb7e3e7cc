//! `unavez live` on real programs. `tests/live/install` installs what they need.
#![cfg(target_os = "linux")]

/// Skips the test where the servers or the libraries are missing.
macro_rules! require_programs {
    () => {
        if !crate::support::is_ready() {
            return;
        }
    };
}

mod applications;
mod command;
mod designs;
mod mistakes;
mod support;
