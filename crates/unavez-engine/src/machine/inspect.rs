//! What the cached executions say about the services and handlers, apart from any state that has them.

use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::branch::{Branch, End, Performed};
use super::execute::{Code, Key};
use super::{Faults, Location, Machine, ShapeId};
use crate::monitor::Entry;
use crate::spec::Answer;

/// The ways in which a call that changes nothing can go.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Replies {
    /// For each, its faults, the answer of `heard` that it rests on, and its reply unless it waits.
    ways: Vec<(Faults, Option<bool>, Option<ShapeId>)>,
    /// Whether it never waits, and its replies depend on no other attempt and hold no opaque value.
    pub are_certain: bool,
    /// The operation that it hands to a person, whichever way it goes.
    pub escalation: Option<Entry>,
}

impl Machine<'_> {
    /// How a call goes if its caller and its opaque values are new to the service. `None` if it may change anything.
    pub fn replies_without_change(&self, state: ShapeId, call: ShapeId) -> Option<Replies> {
        let (held, passed) = (self.shape(state).names, self.shape(call).names);
        let aliasing: SmallVec<[u32; 8]> = std::iter::once(0).chain(held..held + passed).collect();
        let key = Key { code: Code::Serve { state, call }, aliasing: self.intern_aliasing(&aliasing) };
        let branches = self.branches(key).1;
        let escalation = |branch: &Branch| branch.deeds().first().map(|deed| deed.entry);
        let mut replies =
            Replies { ways: Vec::new(), are_certain: passed == 0, escalation: escalation(&branches[0]) };
        for branch in branches {
            if escalation(branch) != replies.escalation {
                return None;
            }
            let reply = match branch.end {
                _ if !self.changes_nothing(state, branch) || branch.error_if_late().is_some() => return None,
                End::Served { reply, .. } => reply,
                _ => None,
            };
            let asks_about_others =
                branch.guards().iter().any(|&(name, _)| Some(name) != branch.new_identity);
            replies.are_certain &=
                !asks_about_others && reply.is_some_and(|reply| self.shape(reply).names == 0);
            replies.ways.push((branch.faults, branch.heard, reply));
        }
        Some(replies).filter(|_| !self.is_truncated())
    }

    /// The states and calls of the executions that changed nothing.
    pub fn calls_without_change(&self) -> Vec<(ShapeId, ShapeId)> {
        let pair = |key: &Key, branches: &[Branch]| match key.code {
            Code::Serve { state, call } if branches.iter().all(|it| self.changes_nothing(state, it)) => {
                Some((state, call))
            }
            _ => None,
        };
        (0..self.executions.len() as u32)
            .map(|number| self.executions.get(number))
            .filter_map(|(key, branches)| pair(key, branches))
            .collect()
    }

    /// For each state of a service, those to which some step has taken it.
    pub fn service_changes(&self) -> HashMap<ShapeId, SmallVec<[ShapeId; 4]>> {
        let mut changes = HashMap::<_, SmallVec<_>>::new();
        for (key, branches) in (0..self.executions.len() as u32).map(|number| self.executions.get(number)) {
            let (Code::Serve { state: before, .. } | Code::Event { state: before, .. }) = key.code else {
                continue;
            };
            for branch in branches.iter().filter(|branch| branch.used.load(Relaxed)) {
                if let End::Served { state: after, .. } = branch.end
                    && after != before
                    && let known = changes.entry(before).or_default()
                    && !known.contains(&after)
                {
                    known.push(after);
                }
            }
        }
        changes
    }

    /// Whether some handler has been seen to give two different final answers.
    pub fn gives_several_answers(&self) -> bool {
        let mut first = vec![None; self.spec.roles.len()];
        self.locations.keys().any(|location| match *location {
            Location::Returning { assignment, answer: Some(answer) } if answer != Answer::Retry => {
                *first[usize::from(assignment.role)].get_or_insert(answer) != answer
            }
            _ => false,
        })
    }

    fn changes_nothing(&self, before: ShapeId, branch: &Branch) -> bool {
        let same = match branch.end {
            End::Blocked => true,
            End::Served { state, state_names, .. } => {
                state == before
                    && branch.names().iter().copied().take(state_names as usize).eq(0..state_names)
            }
            _ => false,
        };
        same && matches!(branch.deeds(), [] | [Performed { entry: Entry::Escalate { .. }, .. }])
            && branch.rare().is_none_or(|rare| rare.order.0.is_empty() && rare.bounds.is_empty())
    }
}
