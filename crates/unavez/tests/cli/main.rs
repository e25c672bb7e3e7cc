//! Runs the real binary in a temporary project. Each module is one feature.

mod check;
mod ci;
mod diff;
mod explain;
mod files;
mod graph;
mod lab;
mod limits;
mod mistakes;
mod models;
mod new;
mod options;
mod project;
mod replay;
mod root;
mod sample;
mod streams;
mod stubs;
mod systems;
mod test;
mod update;
mod verdicts;
mod watch;
