//! What to say about code that the harness cannot check.

use unavez_engine::{ModelError, Value};

use crate::ContractError;

const DETERMINISM: &str = "code must depend only on its request, its replies, the clock and random numbers. Look \
    for a global counter, the order of a `HashMap`, or memory that attempts share. Put it behind a trait, and \
    back that with `choose`, a `Counter` or a `memory`; races on shared memory are a job for `unavez-loom`";

pub fn uncontrolled(role: &str) -> ModelError {
    ModelError::new(format!("`{role}` awaits something that the harness does not control")).help(
        "await only calls to fakes, tokio's timers, and tasks that the attempt has spawned. Put a socket, a \
         channel or a lock behind a trait, and back that with a `queue` or another fake",
    )
}

pub fn other_executor() -> ModelError {
    ModelError::new(
        "this call is polled by something that the harness does not control, and blocks the thread",
    )
    .help("await it, instead of passing it to `block_on`. A destructor can send a call with `detach`")
}

pub fn uses_a_thread(role: &str) -> ModelError {
    ModelError::new(format!("`{role}` hands work to a thread that the harness does not control"))
        .help("put what uses `spawn_blocking`, or tokio's files, behind a trait")
}

pub fn leaves_a_task(role: &str) -> ModelError {
    ModelError::new(format!("`{role}` ends while a task that it has spawned is still running")).help(
        "the rest of that work would never be checked, and a crash loses it. Await the task or abort it, or \
         hand the work to a `queue` that a job reads",
    )
}

pub fn leaves_memory(role: &str) -> ModelError {
    ModelError::new(format!("`{role}` leaves something in memory that outlives it, such as a message in a channel")).help(
        "work that is left there would never be checked, and a crash loses it. Put the channel behind a trait, \
         and back that with a `queue` or a `memory` that a job reads. If it is no work, say so with `allow_leaks`",
    )
}

const REBUILT: &str = "every run would get the same value, although a restart makes a new one. Build it in \
    `harness.on_start(|| ...)`, or inside the handler";

pub fn read_while_declaring(what: &str) -> ModelError {
    ModelError::new(format!("{what} is read while the check is declared")).help(REBUILT)
}

pub fn draws_once(role: &str) -> ModelError {
    ModelError::new(format!("`{role}` draws a random number only the first time that it runs, and keeps it"))
        .help(REBUILT)
}

pub fn read_in_service(name: &str, what: &str) -> ModelError {
    ModelError::new(format!("`{name}` reads {what}, so it behaves differently when it is run again"))
        .help("read it in the attempt and pass it as an argument; a method can also use `Context::choose`")
}

pub fn tosses_a_coin(role: &str) -> ModelError {
    ModelError::new(format!("`{role}` behaves differently with other random numbers, in more than an id"))
        .help("the harness gives random ids their meaning, but does not try every number. Use `choose` for a coin")
}

pub fn shares_an_instant(role: &str) -> ModelError {
    ModelError::new(format!("`{role}` passes an `Instant` on, or compares one with an `Instant` from elsewhere"))
        .help("an `Instant` can only measure time within one attempt. Use `SystemTime` for a key, a lease or a timestamp")
}

pub fn reads_memory() -> ModelError {
    ModelError::new("an invariant or a goal reads the memory of a process")
        .help("each process has its own; assert in the handler instead")
}

pub fn beside_transaction() -> ModelError {
    ModelError::new("this statement is not in the transaction that its attempt has open, or that has ended")
        .help("an attempt has one connection: make every statement through the transaction until it ends")
}

pub fn not_data(name: &str, error: &serde_json::Error) -> ModelError {
    ModelError::new(format!("a `{name}` cannot be passed to a contract: {error}"))
}

pub fn other_type(name: &str, value: &Value, error: &serde_json::Error) -> ModelError {
    ModelError::new(format!("the contract has {value}, which is no `{name}`: {error}"))
        .help("read data as the type that it was written as")
}

pub fn null_row() -> ModelError {
    ModelError::new("this row is null, which could not be told from no row").help("store `true`, or a struct")
}

pub fn name_in_value() -> ModelError {
    ModelError::new("a value that a contract has made, such as a receipt handle, is inside this Rust value")
        .help("only a contract can keep it, as data that goes through `serde`")
}

pub fn misused(error: &ContractError) -> ModelError {
    ModelError::new(format!("the fake refuses this call: {error}"))
}

pub fn outside_attempt() -> ModelError {
    ModelError::new("a fake is called outside the harness's control")
        .help("call it from a handler, a job or a task, and not from a thread or a runtime that one starts")
}

pub fn foreign_fake() -> ModelError {
    ModelError::new("this fake belongs to another harness")
        .help("make it with the harness that runs this code")
}

pub fn attempt_differs(role: &str, first: &str, then: &str) -> ModelError {
    ModelError::new(format!(
        "`{role}` behaves differently when its history is replayed: once it {first}, and once it {then}"
    ))
    .help(DETERMINISM)
}

pub fn code_differs(name: &str) -> ModelError {
    ModelError::new(format!("`{name}` behaves differently when it is run again on the same state")).help(
        "a method, an event or a predicate must depend only on the state and its arguments. Look for a \
         clock, a random number, a global or the order of a `HashMap`; a method can use `Context::choose`",
    )
}

pub fn partial_checkpoint(role: &str, first: &str, then: &str) -> ModelError {
    ModelError::new(format!(
        "this checkpoint leaves out something that `{role}` depends on: with the same state, once it \
         {first}, and once it {then}"
    ))
    .help("pass it every variable that the code reads later, such as a count of tries, and give each loop its own")
}

pub fn checkpoint_in_flight() -> ModelError {
    ModelError::new("a checkpoint is reached while another call of the attempt is under way")
        .help("a checkpoint names the state of the whole attempt, so put it outside the `join!` or `select!`")
}

pub fn endless_history(role: &str, how: &str) -> ModelError {
    ModelError::new(format!("the history of `{role}` seems to grow without end: {how}")).help(
        "if this is a polling loop, call `unavez_harness::checkpoint(state)` once in each round, with the \
         variables that change and are read later; they must take few values. If the attempt is just \
         long, raise `max_calls`",
    )
}

pub fn spins(name: &str) -> ModelError {
    ModelError::new(format!("`{name}` runs on without reaching a call to a fake"))
        .help("look for a loop that does not end, or for something that blocks the thread")
}

pub fn too_many_at_once(role: &str, limit: usize) -> ModelError {
    ModelError::new(format!("`{role}` has more than {limit} calls under way at once"))
        .help("every order of them is tried; two or three show the same races")
}

pub fn waits_after_acting(name: &str) -> ModelError {
    ModelError::new(format!(
        "`{name}` waits after it has acted, while its attempt has other things under way"
    ))
    .help("call `wait` before `effect`, `undo` and `escalate`")
}

pub fn caller_in_reply() -> ModelError {
    ModelError::new("a method returns a `Caller`")
        .help("a `Caller` means something only in the state of the service that asked for it")
}
