//! The lab through its HTTP interface, as the page uses it. `tests/browser` tests the page itself.

mod challenges;
mod client;
mod explorer;
mod first_lesson;
mod fixing;
mod guards;
mod runaway;
mod saving;
mod site;
mod teachers;
