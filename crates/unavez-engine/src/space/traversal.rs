//! What a search on one thread has reached, and how.

use super::table::Table;

/// A state, as one path reached it.
#[derive(Clone, Copy)]
pub struct Node {
    state: u32,
    parent: u32,
    pub faults: u32,
}

/// Nodes are numbered as they are reached, so taking them by number is a breadth-first search.
pub struct Traversal {
    /// A header's link is the state's latest node.
    table: Table,
    nodes: Vec<Node>,
}

impl Traversal {
    /// The root is node 0.
    pub fn from(root: &[u64]) -> Self {
        let mut traversal = Self { table: Table::default(), nodes: Vec::new() };
        traversal.reach(root, 0, 0);
        traversal
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn get(&self, node: usize) -> Option<(Node, &[u64])> {
        self.nodes.get(node).map(|&node| (node, self.table.key(node.state)))
    }

    pub fn key(&self, node: usize) -> &[u64] {
        self.table.key(self.nodes[node].state)
    }

    /// The state's node, and whether it is new. A state gets another when fewer faults reach it.
    pub fn reach(&mut self, key: &[u64], parent: usize, faults: u32) -> (usize, bool) {
        let (state, new) = self.table.insert(key);
        let known = self.table.header(state).link as usize;
        if !new && self.nodes[known].faults <= faults {
            return (known, false);
        }
        self.table.update(state, |header| header.link = self.nodes.len() as u32);
        self.nodes.push(Node { state, parent: parent as u32, faults });
        (self.nodes.len() - 1, true)
    }

    /// The keys on the way to a node, without the root's.
    pub fn path(&self, node: usize) -> Vec<Vec<u64>> {
        let ancestors = std::iter::successors(Some(node), |&at| Some(self.nodes[at].parent as usize));
        let mut keys: Vec<_> = ancestors.take_while(|&at| at > 0).map(|at| self.key(at).to_vec()).collect();
        keys.reverse();
        keys
    }
}
