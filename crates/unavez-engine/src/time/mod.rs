//! Time. Nothing here runs for a model without [`Timing`](crate::Timing).
//!
//! The machine knows nothing of the time: it offers every step, with the comparisons of moments that the
//! step rests on. This module puts timers on its states, which makes a timed automaton, and searches that
//! with zones.
//!
//! | File | Job |
//! |---|---|
//! | `zone` | Sets of moments |
//! | `clock` | What running code asks about time |
//! | `prospects`, `timers`, `automaton` | How long things take: the rules |
//! | `horizons` | What a zone may forget |
//! | `search`, `loss`, `check` | The runs, the points of no return, and the findings |
//! | `threshold` | Where a constant changes the verdict |
//! | `ticks` | The plain search that tests compare all this with |
//! | `timeline`, `schedule` | One run, and a time for each of its steps |

mod automaton;
mod check;
mod clock;
mod horizons;
mod loss;
mod prospects;
mod schedule;
mod search;
mod threshold;
#[cfg(feature = "reference")]
pub mod ticks;
mod timeline;
mod timers;
mod zone;

pub(crate) use automaton::Automaton;
pub(crate) use check::check;
pub(crate) use clock::Readings;
pub use clock::{Clock, Moment};
pub(crate) use threshold::thresholds;
pub(crate) use timeline::Timeline;
pub(crate) use zone::Zone;

/// The wrong variants of what this module saves itself.
#[cfg(feature = "reference")]
pub const MUTANTS: [crate::reduction::Mutant; 6] = [
    horizons::FORGETS_DIAGONALS,
    horizons::LOOKS_ONE_STEP_AHEAD,
    loss::ONE_MOMENT_SPEAKS_FOR_ALL,
    prospects::EVERY_ROUND_IS_IDLE,
    search::ANY_ZONE_COVERS,
    timers::REPLIES_TAKE_NO_TIME,
];
