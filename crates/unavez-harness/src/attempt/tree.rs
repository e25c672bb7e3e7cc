//! Every history met so far, with the pause that it leads to.

use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use unavez_engine::ModelError;

use super::node::{Node, placed};
use super::{Duty, Input, Reply, Script, Why};
use crate::mistakes;
use crate::program::Model;
use crate::shared::Place;
use crate::value::{AnyValue, lock};

/// More histories than this come from a loop whose replies vary.
const MAX_HISTORIES: usize = 200_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Start(Duty),
    After(History, Input),
}

/// Each history has one node, so they are compared by address.
#[derive(Clone)]
pub(super) struct History(Arc<Node>);

impl Deref for History {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for History {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for History {}

impl Hash for History {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let replies = self.origin.script().into_iter().filter_map(|(_, input)| match input {
            Input::Reply(Reply { value: Some(value), .. }) => Some(value as &dyn fmt::Debug),
            Input::Reply(_) => Some(&super::Timeout),
            _ => None,
        });
        f.debug_list().entries(replies).finish()
    }
}

impl Origin {
    pub fn script(&self) -> Script<'_> {
        let (mut script, mut origin) = (Vec::new(), self);
        while let Origin::After(before, input) = origin {
            if !matches!(input, Input::Revise(_)) {
                script.push((&before.pause, input));
            }
            origin = &before.origin;
        }
        script.reverse();
        script
    }
}

/// Its state, and the seed of the random numbers that may be in that.
type Checkpoint = (Duty, Place, AnyValue, Option<u32>);

/// The results are kept, so the engine sees a function even of code that is none.
#[derive(Default)]
pub(crate) struct Tree {
    pub(super) histories: Mutex<HashMap<Origin, Result<History, ModelError>>>,
    /// The first history to reach each checkpoint. It stands for all that do.
    checkpoints: Mutex<HashMap<Checkpoint, History>>,
}

impl Tree {
    pub(super) fn extend(&self, model: &Model, origin: Origin) -> Result<History, ModelError> {
        if let Some(known) = lock(&self.histories).get(&origin) {
            return known.clone();
        }
        let made = Node::run(model, origin.clone()).map(|node| History(Arc::new(node)));
        let mut histories = lock(&self.histories);
        if let Ok(node) = &made {
            if node.length > model.max_calls {
                give_up(model, node, &format!("one attempt has made more than {} calls", model.max_calls));
            } else if histories.len() > MAX_HISTORIES {
                give_up(model, node, &format!("there are more than {MAX_HISTORIES} different ones"));
            }
        }
        histories.entry(origin).or_insert(made).clone()
    }

    /// The history that stands for this one, if it is at a checkpoint.
    pub(super) fn representative(&self, history: &History) -> Option<History> {
        let Why::Checkpoint(place, state) = &history.pause.why else { return None };
        let key = (history.duty, *place, state.clone(), history.variant.seed);
        Some(lock(&self.checkpoints).entry(key).or_insert_with(|| history.clone()).clone())
    }
}

fn give_up(model: &Model, node: &Node, how: &str) {
    let mistake = mistakes::endless_history(&model.spec.roles[node.duty.role].name, how);
    model.give_up(placed(model, node.duty, node.pause.place(), mistake));
}
