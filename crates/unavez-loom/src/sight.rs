//! Finds the code that loom cannot see.
//!
//! Loom switches threads only at its own primitives. A check and an insert under a lock of `std` would
//! run as one step, and the race between them would pass. Loom has no way to ask whether code has used
//! a primitive, but it emits a `tracing` event each time that it could switch.

use std::cell::Cell;
use std::collections::BTreeMap;

use tracing::{Event, Metadata, Subscriber, span};
use unavez_engine::{ModelError, Site};

thread_local! {
    /// The points at which the running thread of loom's could have been switched out. They all share one
    /// real thread, and another runs only after such a point.
    static POINTS: Cell<u64> = const { Cell::new(0) };
}

/// Counts those points, and listens to nothing else.
pub struct Counter;

impl Subscriber for Counter {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "loom::rt" && metadata.fields().field("switch").is_some()
    }

    fn event(&self, _: &Event) {
        POINTS.set(POINTS.get() + 1);
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// It is higher after code than before it if, and only if, that code used one of loom's primitives.
pub fn points() -> u64 {
    POINTS.get()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    NotYet,
    ByLoom,
    /// Each of its calls begins with a primitive of ours, so that at least their orders are tried.
    WithHelp,
}

#[derive(Default)]
pub struct Sight {
    /// Each service and method, with the line of its first call.
    methods: BTreeMap<[String; 2], (Seen, Option<Site>)>,
    /// An attempt has used a primitive outside any call.
    pub sees_between_calls: bool,
}

impl Sight {
    pub fn needs_help(&self, method: &[String; 2]) -> bool {
        self.methods.get(method).is_some_and(|(seen, _)| *seen == Seen::WithHelp)
    }

    pub fn note_call(&mut self, method: [String; 2], site: Option<Site>, is_seen: bool) {
        let (seen, _) = self.methods.entry(method).or_insert((Seen::NotYet, site));
        if is_seen {
            *seen = Seen::ByLoom;
        }
    }

    /// Helps each method that has not been seen. If there is one, loom must run again.
    pub fn widen(&mut self) -> bool {
        let unseen = self.methods.values_mut().filter(|(seen, _)| *seen == Seen::NotYet);
        unseen.map(|(seen, _)| *seen = Seen::WithHelp).count() > 0
    }

    /// Why finding nothing proves nothing about threads that share an `S`, if that is so.
    pub fn blind_spot<S>(&self, atomic: &[String]) -> Option<ModelError> {
        let is_blind = |(name, (seen, _)): &(&[String; 2], &(Seen, _))| {
            *seen != Seen::ByLoom && !atomic.contains(&name[0])
        };
        let shared = std::any::type_name::<S>();
        let has_std = ["Mutex", "RwLock", "Atomic"].iter().any(|primitive| {
            let mut paths = shared.split(|c: char| !c.is_alphanumeric() && c != ':' && c != '_');
            paths.any(|path| {
                !path.starts_with("loom::") && path.contains("::sync::") && path.contains(primitive)
            })
        });
        let is_unseen = self.methods.is_empty() && !self.sees_between_calls && size_of::<S>() > 0;
        let (what, service, site) = match self.methods.iter().find(is_blind) {
            Some(([service, method], (_, site))) => {
                (format!("`{service}.{method}` uses none of loom's primitives"), &**service, *site)
            }
            None if atomic.is_empty() && (has_std || is_unseen) => {
                (format!("loom cannot see into `{shared}`"), "store", None)
            }
            None => return None,
        };
        let error = ModelError::new(format!("{what}, so a race inside it would be missed")).help(format!(
            "build it from the locks and atomics in `unavez_loom::loom::sync`, not those of `std`. If each call is one \
             indivisible step, or nothing in it changes, say so with `.atomic({service:?})`"
        ));
        Some(ModelError { site, ..error })
    }
}
