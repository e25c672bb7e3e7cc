//! Of several writes that need the same condition, exactly one must be done.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{panic, thread};

use super::{Flaw, Samples, require, settled};
use crate::blocking::Store;
use crate::{Failure, Record, State, Write};

const THREADS: usize = 4;
/// A fast store has a narrow gap, and gets more rounds in the time.
const LEAST_ROUNDS: u32 = 100;
const MOST_ROUNDS: u32 = 50_000;
const TIME: Duration = Duration::from_secs(1);

pub fn check<S: Store>(connect: &(impl Fn() -> S + Sync), samples: &Samples) -> Result<(), Flaw> {
    let inserted =
        |round: u32, thread: usize| settled(samples.key("race", &round.to_string()), thread.to_string());
    race(connect, "insert", inserted, |store, record| store.insert(record))?;

    let first = settled(samples.key("race", "one key"), "");
    _ = connect().insert(&first)?;
    let replaced = |round: u32, thread: usize| Record {
        version: round + 2,
        state: State::Confirmed(thread.to_string().into()),
        ..first.clone()
    };
    race(connect, "replace", replaced, |store, record| store.replace(record.version - 1, record))
}

/// Each thread writes its record for the current round, which ends when one is done or refused. So
/// the threads stay abreast without waiting for each other.
fn race<S: Store>(
    connect: &(impl Fn() -> S + Sync),
    method: &str,
    record: impl Fn(u32, usize) -> Record + Sync,
    write: impl Fn(&S, &Record) -> Result<Write, Failure> + Sync,
) -> Result<(), Flaw> {
    let (current, ready) = (AtomicU32::new(0), Barrier::new(THREADS));
    let run = |thread| -> Result<Vec<(u32, usize)>, Failure> {
        ready.wait();
        let (store, start, mut won, mut errors) = (connect(), Instant::now(), Vec::new(), 0);
        loop {
            let round = current.load(SeqCst);
            if round >= MOST_ROUNDS || round >= LEAST_ROUNDS && start.elapsed() > TIME {
                return Ok(won);
            }
            match write(&store, &record(round, thread)) {
                Ok(written) => {
                    won.extend((written == Write::Done).then_some((round, thread)));
                    current.fetch_max(round + 1, SeqCst);
                    errors = 0;
                }
                // The loser of a race may get an error, such as a failure to serialise.
                Err(_) if errors < LEAST_ROUNDS => errors += 1,
                Err(error) => return Err(error),
            }
        }
    };
    let results = thread::scope(|scope| {
        let threads: [_; THREADS] = std::array::from_fn(|thread| scope.spawn(move || run(thread)));
        threads.map(|thread| thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    });
    let mut won = results.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    won.sort_unstable();
    require(
        won.windows(2).all(|pair| pair[0].0 != pair[1].0),
        &format!("`{method}` is not atomic: two writes that needed the same condition were both done"),
    )?;
    require(
        won.iter().map(|&(round, _)| round).eq(0..current.into_inner()),
        &format!("`{method}` is not atomic: every write was refused although the condition held"),
    )?;
    let store = connect();
    for &(round, thread) in won.iter().rev().take(LEAST_ROUNDS as usize) {
        let written = record(round, thread);
        require(
            store
                .load(&written.key)?
                .is_some_and(|stored| stored == written || stored.version > written.version),
            &format!("`{method}` is not atomic: the stored record is not that of the write that was done"),
        )?;
    }
    Ok(())
}
