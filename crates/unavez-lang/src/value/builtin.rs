//! The names of the functions that are written in Rust.

use unavez_engine::Hint;

macro_rules! builtins {
    ($($variant:ident $name:literal)*) => {
        /// A function that is written in Rust. Only the built-in files see those that start with `_`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Builtin { $($variant),* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Builtin::$variant => $name),* }
            }
        }
    };
}

builtins! {
    Abs "abs" Bool "bool" Callable "callable" Dict "dict" Divmod "divmod" Float "float" FrozenSet "frozenset" Int "int"
    IsInstance "isinstance" Len "len" List "list" Range "range" Repr "repr" Reversed "reversed"
    Round "round" Set "set" Str "str" Tuple "tuple"

    Choose "choose" Unique "unique" Attempt "attempt" Sleep "sleep" Running "running" Wait "wait"
    Block "block" Within "within" Fault "fault" Effect "effect" Undo "undo" Escalate "escalate"
    Heard "heard" DeepCopy "deepcopy" Operation "operation" BoundReached "bound_reached" Now "now" Expiry "expiry" Due "due"

    Request "request" AssumeNo "assume_no" MaxFaults "max_faults" Expect "expect" Part "part" Processes "processes" Timing "timing"
    Handler "handler" Job "job" Task "task" Invariant "invariant" Eventually "eventually"

    Iter "_iter" AnyOrder "_any_order" IsIterator "_is_iterator" IsGenerator "_is_generator"
    Sort "_sort" Missing "_missing" EmptyInit "_init" HasRead "_has_read" HasWritten "_has_written"
    Foreign "_foreign" Commutes "_commutes" Locks "_locks" StandIn "_stand_in" LikeTimeout "_like_a_timeout" Moot "_late_call_is_moot"
}

impl Builtin {
    /// What it tells the search, if that is all it does.
    pub fn hint(self) -> Option<Hint> {
        Some(match self {
            Self::Commutes => Hint::Commutes,
            Self::Locks => Hint::Locks,
            Self::LikeTimeout => Hint::LikeTimeout,
            Self::Moot => Hint::LateCallIsMoot,
            _ => return None,
        })
    }
}
