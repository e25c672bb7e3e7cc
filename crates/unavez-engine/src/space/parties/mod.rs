//! Takes a state apart, so that the blocks of an actor are worked out once for all the states that they apply to.
//!
//! A large model has few states of its services and few locations. What multiplies is their combinations. So a
//! state is stored as its *shared state*, which is the services and the ledger, and its *parties*: the groups of
//! actors that hold a name in common, mostly single actors. The blocks of each party and of each other source are
//! cached for the shared state alone. This is the transition cache of LTSmin, with the parts of the state that a
//! step does not read found as it runs. It leaves out no state.
//!
//! The rules read three things of the other parties, and change one:
//!
//! - *Who can start, and who can give up.* That is decided anew in each state.
//! - *Whether an attempt that a service knows is running.* That is a part of the shared state.
//! - *Which names they hold.* A name belongs to one party at most. A cached block lists the names that its party
//!   comes to hold, and those whose facts it drops. If another party has one, the state is expanded whole.
//! - A block may make their late calls dead or lost, or their calls stable. So after each, the other parties
//!   take the steps that are due at once, and those are cached in the same way.
//!
//! A state with a fact about a name that no service holds is not split. Nor is the crash of a process cached.

mod cache;
mod compose;
mod fill;
mod finish;
mod key;
mod split;

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use smallvec::SmallVec;

pub(super) use compose::Composer;
pub use key::Split;
pub(super) use split::Splitter;

use crate::machine::Assignment;
use crate::memo::{Apart, Memo};
use crate::reduction::Mutant;
use crate::reduction::operations::Signatures;

pub const IGNORES_CONFLICTS: Mutant = Mutant("a cached block is used although another party holds its names");
pub const IGNORES_THE_ABSENT: Mutant = Mutant("the attempts of other parties are taken to have ended");
pub const KEEPS_OTHER_PARTIES: Mutant = Mutant("a cached block renames nothing in the other parties");
pub const FIRST_ALLOWANCE_STANDS: Mutant =
    Mutant("blocks are cached with the faults that were first asked for");

#[cfg(feature = "reference")]
pub const MUTANTS: [Mutant; 4] =
    [IGNORES_CONFLICTS, IGNORES_THE_ABSENT, KEEPS_OTHER_PARTIES, FIRST_ALLOWANCE_STANDS];

/// The number of an interned shared state.
pub type SharedId = u32;
/// The number of an interned party.
pub type PartyId = u32;
/// An encoding, which is mostly short.
type Words = SmallVec<[u32; 14]>;
/// A set of the services' names, as bits.
type Names = u64;

/// The services hold fewer names than this in a state that is split. A party numbers its own from here.
const FIRST_OWN: u32 = Names::BITS;
/// The words of [`Shared::idle`].
const IDLE_WORDS: usize = 4;

struct Shared {
    ledger: u32,
    /// The number of the services' names.
    names: u32,
    /// Those that are identities of running attempts.
    running: Names,
    /// One more than the bits of the good ends that it is, once that is known.
    ends: AtomicU8,
    /// By [`Party::watch`], the first few parties that are known to have nothing due at once.
    idle: [AtomicU64; IDLE_WORDS],
    /// The signatures of the operations if some are equal, so that the parties decide their order.
    ties: OnceLock<Option<Box<Signatures>>>,
    cache: Apart<Mutex<cache::Cache>>,
}

impl Shared {
    fn cache(&self) -> MutexGuard<'_, cache::Cache> {
        self.cache.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Party {
    /// The services' names that it holds.
    names: Names,
    /// The number of its own.
    own: u32,
    actors: u32,
    /// Its number among those in which the blocks of others can make a step due, if it is one.
    watch: Option<u32>,
    attempts: SmallVec<[Assignment; 1]>,
    signatures: OnceLock<Signatures>,
}

/// What a block does to the parties that take no part in it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Renaming {
    /// Of the operations.
    permutation: Option<u32>,
    /// The new number of each of the services' names, or `None` if they forget it.
    names: SmallVec<[Option<u8>; 8]>,
    /// The names that none of those parties may hold.
    conflicts: Names,
}

#[derive(Default)]
pub struct Parties {
    shared: Memo<Words, Shared>,
    parties: Memo<Words, Party>,
    /// Each with the names that it changes.
    renamings: Memo<Renaming, Names>,
    renamed: Memo<(PartyId, u32), Option<PartyId>>,
    watched: AtomicU32,
}

impl Parties {
    /// Forgets all that depends on the reductions, before an exploration starts again.
    pub fn forget_blocks(&self) {
        for shared in (0..self.shared.len() as u32).map(|shared| self.shared(shared)) {
            *shared.cache() = cache::Cache::default();
            shared.idle.iter().for_each(|word| word.store(0, Relaxed));
        }
    }

    #[inline]
    fn shared(&self, shared: SharedId) -> &Shared {
        self.shared.get(shared).1
    }

    #[inline]
    fn party(&self, party: PartyId) -> &Party {
        self.parties.get(party).1
    }
}
