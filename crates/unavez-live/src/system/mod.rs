//! Processes, folders and sockets. Nothing here knows of requests or faults.

mod folder;
mod group;
pub mod procfs;
mod wire;

pub use folder::Folder;
pub use group::{Group, Launch, find_program};
pub use wire::{Wire, wait_for_input};
