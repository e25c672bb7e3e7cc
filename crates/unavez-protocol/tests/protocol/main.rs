//! The protocol, one race at a time.

mod drivers;
mod escalation;
mod failures;
mod first_release;
mod handler;
mod postgres;
mod reconciler;
mod stored;
mod stores;
mod unsent;
mod wiring;
mod world;
