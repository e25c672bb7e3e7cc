//! Which operations are interchangeable, and how to rename them in a packed value.
//!
//! [`find`] decides which may be. The rest is watched as the code runs: a string with an id in it may be stored,
//! compared and joined to others, and whatever else looks at its text tells the operations apart. So does reading
//! a payload that is not the same in all.

mod find;
mod ids;
mod rank;
mod signature;

pub use find::find;
pub use ids::Ids;
pub use rank::Rank;
use unavez_engine::{Component, Packed, Symmetry, View};

use crate::Model;
use crate::vm::{Machine, Outside};

impl Symmetry for Model {
    fn operations(&self) -> &[Vec<usize>] {
        self.image.constants.ids.as_ref().map_or(&[], |ids| &ids.operations)
    }

    fn rename(&self, component: Component, value: View, to: &[u8]) -> Option<Packed> {
        Machine::new(&self.image, &mut Outside).repack(component, value, to).ok()
    }

    fn signatures(&self, component: Component, value: View) -> Vec<u64> {
        let (mut signatures, outside) = (vec![0; self.operations().len()], &mut Outside);
        if let Ok((heap, roots)) = Machine::new(&self.image, outside).roots(component, value) {
            (1..).zip(roots).for_each(|(place, root)| _ = heap.sign(root, place, 0, &mut signatures));
        }
        signatures
    }
}
