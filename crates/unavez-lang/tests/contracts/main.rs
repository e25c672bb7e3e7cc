//! The PostgreSQL, Redis and Temporal contracts allow whatever the real servers do.
//!
//! `tests/servers` starts the servers. Without them, the tests that need one are skipped.

#[path = "../common/mod.rs"]
mod common;
mod guards;
mod postgres;
mod redis;
mod runs;
mod servers;
mod shelf;
mod temporal;
mod unwatched;
