//! A program as a transition system: interned components, cached executions, and the rules of a step.

mod branch;
mod calls;
mod chooser;
mod connections;
mod coverage;
mod edge;
mod execute;
mod facts;
mod faults;
mod inspect;
mod predicates;
mod rules;
mod slots;
mod sources;
mod state;

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

pub use branch::Instance;
pub use edge::{Edge, Move, Next, Transition, Visitor};
pub use execute::{Enabled, Output};
pub use faults::{FaultKinds, Faults, is_subset};
pub use inspect::Replies;
pub use predicates::Reach;
pub use sources::Source;
pub use state::{
    Actor, Assignment, Blank, Contents, Fact, Location, LocationId, Name, Part, ShapeId, Span, State,
};

use crate::error::ModelError;
use crate::host::Budget;
use crate::memo::Memo;
use crate::monitor::{Breach, Entry, Ledger, Monitor, Status};
use crate::program::{Opaque, Packed, Program};
use crate::reduction::Variant;
use crate::reduction::answers::Simplified;
use crate::reduction::operations::Renamings;
use crate::reduction::stability::Claims;
use crate::space::parties::Parties;
use crate::spec::Spec;
use crate::time::Automaton;
use branch::Branch;
use coverage::Coverage;
use facts::Relation;
use faults::KindNames;
use slots::Slots;

/// The wrong variants of what this module saves itself.
#[cfg(feature = "reference")]
pub const MUTANTS: [crate::reduction::Mutant; 4] = [
    execute::IGNORES_RUNNING,
    execute::IGNORES_CALLER,
    predicates::WATCHES_ONE_SERVICE,
    facts::ORDER_FORGOTTEN,
];

/// What an encoding describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner {
    /// A service's state.
    Service(u16),
    /// The variables of a role's attempt.
    Role(u16),
    /// A call or a reply.
    Message,
}

/// An encoding without its opaque values.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub owner: Owner,
    pub names: u32,
    pub bytes: Box<[u8]>,
}

#[derive(Hash)]
struct ShapeRef<'a> {
    owner: Owner,
    names: u32,
    bytes: &'a [u8],
}

impl hashbrown::Equivalent<Shape> for ShapeRef<'_> {
    fn equivalent(&self, shape: &Shape) -> bool {
        (self.owner, self.names, self.bytes) == (shape.owner, shape.names, &shape.bytes)
    }
}

/// What the codec needs of a location.
pub struct LocationSummary {
    /// A sort key that does not depend on the order of interning.
    pub order: u64,
    pub names: u32,
}

pub struct Machine<'p> {
    pub program: &'p dyn Program,
    pub spec: &'p Spec,
    pub monitor: Monitor<'p>,
    pub slots: Slots,
    pub kinds: Arc<KindNames>,
    pub coverage: Arc<Coverage>,
    pub variant: Variant,
    pub budget: Arc<Budget>,
    /// Only in a model with timing.
    pub automaton: Option<Box<Automaton>>,
    pub renamings: Renamings,
    pub claims: Claims,
    pub simplified: Simplified,
    pub parties: Parties,
    shapes: Memo<Shape, ()>,
    shape_bytes: AtomicUsize,
    locations: Memo<Location, LocationSummary>,
    relations: Memo<Relation, ()>,
    ledgers: Memo<Ledger, Status>,
    entries: Memo<(u32, Entry), u32>,
    breaches: Memo<Vec<Breach>, ()>,
    /// How the opaque values of an execution's inputs coincide.
    aliasings: Memo<Box<[u32]>, ()>,
    executions: Memo<execute::Key, Box<[Branch]>>,
    /// By execution and branch.
    recordings: Memo<(u32, u32), execute::Recording>,
    enabled_events: Memo<(ShapeId, Option<u32>), Box<[Enabled]>>,
    evaluations: Memo<Box<[u32]>, predicates::Evaluation>,
    /// For each predicate, every service that it has been seen to read.
    predicate_reads: Arc<[AtomicU64]>,
    /// By service and late call.
    disconnects: Memo<(u16, Option<ShapeId>), Result<connections::Notice, ModelError>>,
    /// The built-in faults that can strike a call to each service.
    allowed_at: Box<[FaultKinds]>,
    /// Those that can strike elsewhere.
    allowed: FaultKinds,
    /// Whether some execution could have taken more faults than it was offered.
    faults_withheld: AtomicBool,
    /// Whether a limit kept some execution from being tried in every way.
    truncated: AtomicBool,
    /// Whether some execution has told interchangeable operations apart.
    told_apart: AtomicBool,
    /// Whether one has tried a loop over them in several orders.
    shuffled: AtomicBool,
    /// Whether an entry has unsettled a ledger.
    unsettled: AtomicBool,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p dyn Program, budget: Arc<Budget>, variant: Variant) -> Self {
        let spec = program.spec();
        let allowed_at = |at: usize| {
            faults::built_in_allowed(spec, Some(at))
                & if spec.services[at].local { Faults::PAUSE.kinds } else { FaultKinds::MAX }
        };
        let machine = Self {
            program,
            spec,
            monitor: Monitor::new(spec),
            slots: Slots::new(spec),
            kinds: KindNames::new(spec).into(),
            coverage: Coverage::new(spec).into(),
            variant,
            budget,
            automaton: spec.timing.as_ref().map(|_| Box::default()),
            renamings: Renamings::default(),
            claims: Claims::default(),
            simplified: Simplified::default(),
            parties: Parties::default(),
            shapes: Memo::default(),
            shape_bytes: AtomicUsize::new(0),
            locations: Memo::default(),
            relations: Memo::default(),
            ledgers: Memo::default(),
            entries: Memo::default(),
            breaches: Memo::default(),
            aliasings: Memo::default(),
            executions: Memo::default(),
            recordings: Memo::default(),
            enabled_events: Memo::default(),
            evaluations: Memo::default(),
            predicate_reads: spec.predicates.iter().map(|_| AtomicU64::new(0)).collect(),
            disconnects: Memo::default(),
            allowed_at: (0..spec.services.len()).map(allowed_at).collect(),
            allowed: faults::built_in_allowed(spec, None),
            faults_withheld: AtomicBool::new(false),
            truncated: AtomicBool::new(false),
            told_apart: AtomicBool::new(false),
            shuffled: AtomicBool::new(false),
            unsettled: AtomicBool::new(false),
        };
        let unaliased = machine.intern_aliasing(&[0]);
        debug_assert_eq!(unaliased, execute::UNALIASED);
        machine
    }

    /// The same machine with empty caches. States do not carry over; what it has learned about the model does.
    pub fn renewed(&self) -> Self {
        let (kinds, coverage) = (self.kinds.clone(), self.coverage.clone());
        let predicate_reads = self.predicate_reads.clone();
        Self {
            kinds,
            coverage,
            predicate_reads,
            ..Self::new(self.program, self.budget.clone(), self.variant)
        }
    }

    /// How many results it has cached.
    pub fn cached(&self) -> usize {
        self.executions.len() + self.entries.len() + self.evaluations.len()
    }

    /// The size of all the encodings that it has met.
    pub fn shape_bytes(&self) -> usize {
        self.shape_bytes.load(Ordering::Relaxed)
    }

    pub fn initial(&self) -> State {
        let mut state = State::default();
        state.rebuild(|blank| {
            blank.services.extend(self.slots.all().iter().map(|&(service, _)| self.initial_part(service)));
            *blank.ledger = self.intern_ledger(&self.monitor.opening());
        });
        state
    }

    pub fn shape(&self, shape: ShapeId) -> &Shape {
        self.shapes.key(shape)
    }

    /// Every encoding met so far.
    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.shapes.keys()
    }

    /// A value for the front end.
    pub fn packed(&self, state: &State, part: Part) -> Packed {
        let opaques = state.names(part.names).iter().copied().map(Opaque).collect();
        Packed { bytes: self.shape(part.shape).bytes.to_vec(), opaques }
    }

    /// The variables of an attempt that is about to call, or sleeps.
    #[inline]
    pub fn variables(&self, actor: &Actor) -> Option<Part> {
        match *self.location(actor.location).0 {
            Location::Calling { local, local_names, .. } => {
                Some(Part { shape: local, names: actor.names.split_at(local_names).0 })
            }
            Location::Sleeping { local, .. } => Some(Part { shape: local, names: actor.names }),
            Location::Returning { .. } | Location::Late { .. } => None,
        }
    }

    #[inline]
    pub fn location(&self, location: LocationId) -> (&Location, &LocationSummary) {
        self.locations.get(location)
    }

    #[inline]
    pub fn ledger(&self, state: &State) -> (&Ledger, &Status) {
        self.ledgers.get(state.ledger)
    }

    pub fn interned_ledger(&self, ledger: u32) -> &Ledger {
        self.ledgers.key(ledger)
    }

    pub fn tell_apart(&self) {
        self.told_apart.store(true, Ordering::Relaxed);
    }

    pub fn is_told_apart(&self) -> bool {
        self.told_apart.load(Ordering::Relaxed)
    }

    pub fn has_shuffled(&self) -> bool {
        self.shuffled.load(Ordering::Relaxed)
    }

    pub fn has_unsettled(&self) -> bool {
        self.unsettled.load(Ordering::Relaxed)
    }

    pub fn faults_withheld(&self) -> bool {
        self.faults_withheld.load(Ordering::Relaxed)
    }

    /// Whether steps may be missing from here on, so that their absence proves nothing.
    #[inline]
    pub fn is_truncated(&self) -> bool {
        self.truncated.load(Ordering::Relaxed)
    }

    fn initial_part(&self, service: u16) -> Part {
        let shape = self.intern(Owner::Service(service), &self.spec.services[usize::from(service)].initial);
        Part { shape, names: Span::default() }
    }

    pub fn intern(&self, owner: Owner, packed: &Packed) -> ShapeId {
        let names = packed.opaques.len() as u32;
        let key = ShapeRef { owner, names, bytes: &packed.bytes };
        let make = || {
            self.shape_bytes.fetch_add(key.bytes.len(), Ordering::Relaxed);
            (Shape { owner, names, bytes: key.bytes.into() }, ())
        };
        self.shapes.find_or(&key, make).0
    }

    fn intern_aliasing(&self, aliasing: &[u32]) -> u32 {
        self.aliasings.find_or(aliasing, || (aliasing.into(), ())).0
    }

    pub fn intern_location(&self, location: Location) -> LocationId {
        let stable = foldhash::quality::FixedState::default();
        let summary = || match location {
            Location::Calling { assignment, service, call, local, .. } => {
                let (call, local) = (self.shape(call), self.shape(local));
                let order = stable.hash_one((assignment, service, call, local));
                LocationSummary { order, names: call.names + local.names }
            }
            Location::Sleeping { assignment, local, duration } => {
                let local = self.shape(local);
                LocationSummary { order: stable.hash_one((assignment, local, duration)), names: local.names }
            }
            Location::Returning { .. } => LocationSummary { order: stable.hash_one(location), names: 0 },
            Location::Late { service, call, behind, bound } => {
                let call = self.shape(call);
                LocationSummary { order: stable.hash_one((service, call, behind, bound)), names: call.names }
            }
        };
        self.locations.find_or(&location, || (location, summary())).0
    }

    pub fn intern_ledger(&self, ledger: &Ledger) -> u32 {
        self.ledgers.find_or(ledger, || (ledger.clone(), self.monitor.status(ledger))).0
    }

    #[inline]
    pub fn enter(&self, state: &mut State, entry: Entry) {
        let key = (state.ledger, entry);
        let changed = || {
            let mut ledger = self.ledgers.key(key.0).clone();
            self.monitor.enter(&mut ledger, entry);
            let (after, is_settled) =
                (self.intern_ledger(&ledger), |ledger| self.ledgers.get(ledger).1.settled);
            self.unsettled.fetch_or(is_settled(key.0) && !is_settled(after), Ordering::Relaxed);
            (key, after)
        };
        state.ledger = *self.entries.find_or(&key, changed).1;
    }
}
