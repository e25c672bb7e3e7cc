//! Backward reachability along fault-free edges, until each state has the good ends that it can reach.

use super::store::{Id, Store};
use crate::machine::Reach;

/// A fault-free edge from a state that is not a good end itself.
#[derive(Clone, Copy)]
pub struct Link {
    pub from: Id,
    pub to: Id,
}

/// The fault-free edges from a state that differ in the order of a shuffled loop. Any of them may be the real one.
pub struct Fork {
    pub from: Id,
    pub to: Vec<Id>,
}

pub fn spread(store: &mut Store, batches: Vec<Vec<Link>>, mut forks: Vec<Fork>, needed: Reach) {
    let mut open = spread_along(store, batches, needed);
    loop {
        let mut progress = false;
        forks.retain(|fork| {
            let own = store.header(fork.from).reach;
            let sure = fork.to.iter().fold(Reach::ALL, |sure, &to| Reach(sure.0 & store.header(to).reach.0));
            progress |= !own.covers(needed) && !own.covers(sure);
            store.extend_reach(fork.from, sure);
            !(own | sure).covers(needed)
        });
        if !progress {
            return;
        }
        open = spread_along(store, vec![open], needed);
    }
}

/// Edges come roughly in the order of the search, so one sweep from the last to the first decides
/// nearly all states. The rest are indexed, which bounds the cost, and returned.
fn spread_along(store: &mut Store, batches: Vec<Vec<Link>>, needed: Reach) -> Vec<Link> {
    let mut open = Vec::new();
    for link in batches.into_iter().rev().flatten() {
        if !pull(store, link, needed) {
            open.push(link);
        }
    }
    loop {
        let before = open.len();
        open.retain(|&link| !pull(store, link, needed));
        if open.len() * 4 >= before * 3 {
            break;
        }
    }
    open.sort_unstable_by_key(|link| link.to);
    let mut changed: Vec<_> = open.chunk_by(|a, b| a.to == b.to).map(|links| links[0].to).collect();
    while let Some(to) = changed.pop() {
        let reach = store.header(to).reach;
        for link in open[open.partition_point(|link| link.to < to)..].iter().take_while(|link| link.to == to)
        {
            if !store.header(link.from).reach.covers(reach) {
                store.extend_reach(link.from, reach);
                changed.push(link.from);
            }
        }
    }
    open
}

/// Whether the edge's source has all that it needs afterwards.
#[inline]
fn pull(store: &mut Store, link: Link, needed: Reach) -> bool {
    let own = store.header(link.from).reach;
    own.covers(needed) || {
        let reach = own | store.header(link.to).reach;
        store.extend_reach(link.from, reach);
        reach.covers(needed)
    }
}
