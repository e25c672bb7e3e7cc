//! The machine's side of the symmetry between operations.

use unavez_engine::{Component, Packed, View};

use super::{Call, Machine, Mode};
use crate::symmetry::Rank;
use crate::value::{Heap, Id, Res, Sharing, Unpacker, Value};

/// A loop over more keys than this has too many orders to try.
const MOST_SHUFFLED: usize = 4;

impl<'a> Machine<'a> {
    /// Lets the engine decide where the order of these sorted keys rests on which operation is which.
    /// That is only for an attempt: in a service, whether a method waits could depend on it.
    pub(super) fn rank_operations(&mut self, table: Id, places: &mut [usize]) -> Res<()> {
        let key = |this: &Self, at: usize| this.heap.items(table)[at];
        if self.heap.ids().is_none() || !places.iter().any(|&at| self.heap.mentions_operation(key(self, at)))
        {
            return Ok(());
        }
        let opaque = || places.iter().any(|&at| self.heap.mentions_opaque(key(self, at)));
        if places.len() > MOST_SHUFFLED || !matches!(self.mode, Mode::Attempt(_)) || opaque() {
            self.heap.tells_apart.set(true);
            return Ok(());
        }
        let pairs = (0..places.len()).flat_map(|a| (0..a).map(move |b| (b, a)));
        if pairs
            .into_iter()
            .any(|(a, b)| self.heap.rank(key(self, places[a]), key(self, places[b])) == Rank::Unclear)
        {
            self.heap.tells_apart.set(true);
        }
        // Insertion sort. Each key comes after those before it in the real order.
        for next in 1..places.len() {
            for at in (1..=next).rev() {
                let stays = match self.heap.rank(key(self, places[at - 1]), key(self, places[at])) {
                    Rank::Between(a, b) => self.env.ranks_first(a, b)?,
                    _ => true,
                };
                if stays {
                    break;
                }
                places.swap(at - 1, at);
            }
        }
        Ok(())
    }

    /// The component as it would be if each operation were the one that `to` gives for it.
    pub fn repack(mut self, component: Component, view: View, to: &'a [u8]) -> Res<Packed> {
        self.heap.renaming = Some(to);
        match component {
            Component::Service(service) => {
                self.mode = Mode::Method(service as u32);
                let attributes = Unpacker::new(view).value(&mut self.heap)?;
                self.pack_state(attributes)
            }
            Component::Attempt(role) => {
                let service = self.unpack_attempt(view)?;
                self.pack(Sharing::Constants, |packer| self.write_attempt(role, service, packer))
            }
            Component::Call => {
                let call = Call::unpack(view, &mut self.heap)?;
                self.pack(Sharing::Functions, |packer| call.write(packer))
            }
        }
    }

    /// The values that the component consists of.
    pub fn roots(mut self, component: Component, view: View) -> Res<(Heap<'a>, Vec<Value>)> {
        let roots = match component {
            Component::Service(_) => vec![Unpacker::new(view).value(&mut self.heap)?],
            Component::Attempt(_) => self.unpack_attempt(view).map(|_| self.stack)?,
            Component::Call => Call::unpack(view, &mut self.heap)?.arguments,
        };
        Ok((self.heap, roots))
    }
}
