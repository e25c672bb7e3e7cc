//! The bytes after each call and each reply that are only between the harness's attempts and its services.

use unavez_engine::{Packed, View};

/// How a call is to be served.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    /// Otherwise a call that cannot run yet comes back without having run.
    pub may_block: bool,
    /// Whether its caller wants to know if it changes the state.
    pub is_watched: bool,
    /// Whether its caller has a timer, which a `pause` can make it outlast.
    pub is_timed: bool,
}

/// What has become of a call.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    pub service: usize,
    /// Otherwise there is no reply, and the call is still to be sent.
    pub has_run: bool,
    /// If it was watched, the hashes of the service's state before and after it.
    pub states: [u64; 2],
    /// It, or its reply, takes until a timer fires.
    pub is_paused: bool,
}

fn sealed(mut packed: Packed, number: usize, flags: [bool; 3]) -> Packed {
    packed.bytes.extend([number as u8, flags.iter().rfold(0, |bits, &flag| bits << 1 | u8::from(flag))]);
    packed
}

fn opened(view: View) -> (usize, [bool; 3], View) {
    let (bytes, &[number, bits]) = view.bytes.split_last_chunk().expect("it was sealed");
    (number.into(), std::array::from_fn(|at| bits >> at & 1 == 1), View { bytes, ..view })
}

impl Manner {
    pub const PLAIN: Self = Self { may_block: true, is_watched: false, is_timed: false };

    pub fn seal(self, call: Packed) -> Packed {
        sealed(call, 0, [self.may_block, self.is_watched, self.is_timed])
    }

    pub fn open(call: View) -> (Self, View) {
        let (_, [may_block, is_watched, is_timed], call) = opened(call);
        (Self { may_block, is_watched, is_timed }, call)
    }
}

impl Receipt {
    pub fn seal(self, mut reply: Packed) -> Packed {
        reply.bytes.extend(self.states.map(u64::to_le_bytes).as_flattened());
        sealed(reply, self.service, [self.has_run, self.is_paused, false])
    }

    pub fn open(reply: View) -> (Self, View) {
        let (service, [has_run, is_paused, _], reply) = opened(reply);
        let (bytes, states) = reply.bytes.split_last_chunk::<16>().expect("it was sealed");
        let states = std::array::from_fn(|at| u64::from_le_bytes(states.as_chunks().0[at]));
        (Self { service, has_run, states, is_paused }, View { bytes, ..reply })
    }
}
