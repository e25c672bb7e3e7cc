//! What a service's method may ask of the world.

use std::cell::RefCell;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::panic::resume_unwind;

use unavez_engine::{Deed, Env, Halt, ModelError, Opaque, Pick, Target};

use crate::shared::Requests;
use crate::{Fault, Operation};

/// The identity of an attempt, which a service may keep: the holder of a lock or a lease.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Caller(u32);

thread_local! {
    static MENTIONED: RefCell<Option<Vec<u32>>> = const { RefCell::new(None) };
}

/// Hashing is the one walk over a value that every [`Value`](crate::Value) offers, so it is how
/// the callers inside one are found.
impl Hash for Caller {
    fn hash<H: Hasher>(&self, state: &mut H) {
        MENTIONED.with_borrow_mut(|slots| slots.as_mut().map(|slots| slots.push(self.0)));
        state.write_u32(self.0);
    }
}

impl Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "caller {}", self.0 + 1)
    }
}

/// Runs `hashing`, and returns the sorted slots of the callers that it met.
pub(crate) fn finding_callers<T>(hashing: impl FnOnce() -> T) -> (T, Vec<u32>) {
    MENTIONED.set(Some(Vec::new()));
    let result = hashing();
    let mut slots = MENTIONED.take().unwrap_or_default();
    slots.sort_unstable();
    slots.dedup();
    (result, slots)
}

/// What a [`Caller`] stands for within one method.
pub(crate) type Slots = std::collections::BTreeMap<u32, Opaque>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    Choose(usize),
    Fault(Fault),
    Caller,
    Heard,
    Running(Opaque),
    Deed(Deed, Target),
}

/// Each question of one run of a method, with its answer.
pub(crate) type Tape = Vec<(Question, usize)>;

pub(crate) enum Answers<'a> {
    Engine(&'a mut dyn Env),
    /// A second run gets the answers of the first, and must ask the same.
    Replay(&'a Tape),
}

/// What a method or an event of your own [`Service`](crate::Service) can do beyond changing its
/// state.
pub struct Context<'a> {
    pub(crate) answers: Answers<'a>,
    pub(crate) requests: &'a Requests,
    pub(crate) in_event: bool,
    pub(crate) slots: Slots,
    pub(crate) tape: Tape,
}

/// Leaves the method at once.
fn halt(why: impl Into<Halt>) -> ! {
    resume_unwind(Box::new(why.into()))
}

impl Context<'_> {
    /// This service performed the action.
    pub fn effect(&mut self, operation: impl Into<Operation>) {
        self.deed(Deed::Act, self.requests.target(&operation.into(), true));
    }

    /// This service's action for the operation's id, or for that part of it, is reversed.
    pub fn undo(&mut self, operation: impl Into<Operation>) {
        self.deed(Deed::Undo, self.requests.target(&operation.into(), false));
    }

    /// A person now owns the operation's id.
    pub fn escalate(&mut self, operation: impl Into<Operation>) {
        self.deed(Deed::Escalate, self.requests.target(&operation.into(), false));
    }

    /// False, and also true at the cost of one fault of this kind.
    pub fn fault(&mut self, kind: Fault) -> bool {
        self.ask(Question::Fault(kind)) == 1
    }

    /// Every item is tried. With none, the method cannot run now.
    pub fn choose<T: Debug>(&mut self, items: impl IntoIterator<Item = T>) -> T {
        let mut items: Vec<T> = items.into_iter().collect();
        let among = items.len();
        self.wait(among > 0);
        let item = items.swap_remove(self.ask(Question::Choose(among)));
        if let Answers::Engine(env) = &mut self.answers
            && env.recording()
        {
            env.note_pick(Pick { value: crate::show::value(&item), among });
        }
        item
    }

    /// The call blocks, with no effect, until it can run through with the condition true.
    pub fn wait(&mut self, condition: bool) {
        if !condition {
            halt(Halt::Blocked);
        }
    }

    /// The attempt that made this call.
    pub fn caller(&mut self) -> Caller {
        if self.in_event {
            halt(ModelError::new("an event has no caller").help("keep the `Caller` of an earlier call"));
        }
        let identity = Opaque(self.ask(Question::Caller) as u32);
        let known = self.slots.iter().find(|(_, known)| **known == identity).map(|(&slot, _)| slot);
        let slot = known.or_else(|| (0..).find(|slot| !self.slots.contains_key(slot))).unwrap_or_default();
        self.slots.insert(slot, identity);
        Caller(slot)
    }

    /// Whether the caller gets this call's reply. A lease whose holder never hears of it runs out with no fault.
    pub fn is_heard(&mut self) -> bool {
        if self.in_event {
            halt(ModelError::new("an event has no caller").help("ask in the method that grants the lease"));
        }
        self.ask(Question::Heard) == 1
    }

    /// Whether that attempt has neither ended nor crashed.
    pub fn is_running(&mut self, caller: Caller) -> bool {
        self.ask(Question::Running(self.slots[&caller.0])) == 1
    }

    /// This service left behaviour out to stay finite. A report that says "holds" repeats the text.
    pub fn bound_reached(&mut self, what: &str) {
        if let Answers::Engine(env) = &mut self.answers {
            env.bound_reached(what);
        }
    }

    fn deed(&mut self, deed: Deed, target: Result<Target, ModelError>) {
        self.ask(Question::Deed(deed, target.unwrap_or_else(|error| halt(error))));
    }

    fn ask(&mut self, question: Question) -> usize {
        let answer = match &mut self.answers {
            Answers::Engine(env) => put(question.clone(), *env),
            Answers::Replay(first) => match first.get(self.tape.len()) {
                Some((asked, answer)) if *asked == question => Ok(*answer),
                _ => Err(Halt::Blocked),
            },
        };
        self.tape.push((question, *answer.as_ref().unwrap_or(&0)));
        answer.unwrap_or_else(|why| halt(why))
    }
}

fn put(question: Question, env: &mut dyn Env) -> Result<usize, Halt> {
    match question {
        Question::Choose(count) => return env.choose(count),
        Question::Fault(kind) => return env.fault(kind.name()).map(usize::from),
        Question::Caller => return Ok(env.attempt().0 as usize),
        Question::Heard => return env.heard().map(usize::from),
        Question::Running(identity) => return env.running(identity).map(usize::from),
        Question::Deed(deed, target) => env.deed(deed, target)?,
    }
    Ok(0)
}
