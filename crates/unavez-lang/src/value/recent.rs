//! Keeps the states of services that were unpacked lately.
//!
//! One state is opened for each event, each call and each of their choices, and copying its heap is far cheaper
//! than decoding and sorting it again. The copy is exactly what decoding gives, so no result depends on it.

use std::hash::BuildHasher;
use std::sync::{Mutex, OnceLock};

use foldhash::fast::FixedState;
use unavez_engine::View;

use super::{Heap, Res, Store, Unpacker, Value};

const SLOTS: usize = 256;
/// The sizes of state that are kept. A smaller one is decoded as fast as it is found.
const KEPT_BYTES: std::ops::Range<usize> = 24..8192;

/// Each state has one slot, which the latest takes over.
#[derive(Debug, Default)]
pub(super) struct Recent(OnceLock<Vec<Mutex<Slot>>>);

#[derive(Debug, Default)]
struct Slot {
    bytes: Vec<u8>,
    store: Store,
    attributes: Option<Value>,
}

impl Recent {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    fn slot(&self, bytes: &[u8]) -> &Mutex<Slot> {
        let slots = self.0.get_or_init(|| (0..SLOTS).map(|_| Mutex::default()).collect());
        &slots[FixedState::default().hash_one(bytes) as usize % SLOTS]
    }
}

impl Heap<'_> {
    /// Unpacks the attributes of a service.
    pub fn unpack_state(&mut self, state: View) -> Res<Value> {
        // Handles are positions, so a copy fits only into an empty heap. A thread never waits for a slot.
        let slot = (self.is_empty() && KEPT_BYTES.contains(&state.bytes.len()))
            .then(|| self.recent().slot(state.bytes).try_lock().ok())
            .flatten();
        let Some(mut slot) = slot else { return Unpacker::new(state).value(self) };
        if let Some(attributes) = slot.attributes.filter(|_| slot.bytes == state.bytes) {
            // The bytes mention the opaque values in the order of this list, as the heap numbers them.
            self.opaques.extend(state.opaques);
            self.own_mut().copy_from(&slot.store);
            return Ok(attributes);
        }
        // Decoding is free, as copying is.
        let (fuel, attributes) = (self.fuel.get(), Unpacker::new(state).value(self)?);
        self.fuel.set(fuel);
        state.bytes.clone_into(&mut slot.bytes);
        slot.store.copy_from(self.own_mut());
        slot.attributes = Some(attributes);
        Ok(attributes)
    }
}
