//! Runs an `async fn` through a history, to the first pause that the history does not have.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use super::ambient::{self, Ambient, CURRENT, End};
use super::executor::Executor;
use super::{Delays, Duty, Remark, Script, Why};
use crate::program::Model;
use crate::shared::{Panic, Unwound, catch};
use crate::value::hash_of;
use crate::{mistakes, system};

/// What a replay is run under, beside its history.
#[derive(Clone, Default)]
pub struct Variant {
    /// Of its random numbers. `None` while they have made no difference.
    pub seed: Option<u32>,
    /// The replies that take time. The others take none.
    pub delays: Delays,
    /// Added to each reading of the wall clock.
    pub wall_shift: Duration,
    /// Added to each reading of the monotonic clock.
    pub uptime: Duration,
    /// Whether a call gets its reply even though it has other arguments than in the history.
    pub is_lenient: bool,
}

pub fn replay(model: &Model, duty: Duty, script: &Script, variant: &Variant) -> End {
    // A generator such as `rand::rng()` is seeded once on each thread.
    if !model.draws.load(Relaxed) {
        return replay_here(model, duty, script, variant);
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(crate::search::STACK);
        let replay = thread.spawn_scoped(scope, || replay_here(model, duty, script, variant));
        replay
            .expect("the system can start a thread")
            .join()
            .unwrap_or_else(|bug| std::panic::resume_unwind(bug))
    })
}

pub fn replay_here(model: &Model, duty: Duty, script: &Script, variant: &Variant) -> End {
    let (role, name) = (&model.roles[duty.role], &model.spec.roles[duty.role].name);
    let busy = model.watchdog.busy(name, role.place);
    let steps = script.iter().map(|&(pause, input)| (pause.clone(), input.clone())).collect();
    let mut attempt = Ambient::new(model.id, variant.clone(), steps);
    attempt.polled_by_another = busy.suspicion.clone();
    CURRENT.set(Some(attempt));

    let wall = || system::EPOCH + ambient::with(Ambient::read_clock).unwrap_or_default();
    let draws = system::simulating(hash_of(&(duty, variant.seed)), wall, || {
        system::simulation(|simulation| simulation.uptime = variant.uptime);
        let executor = Executor::new(model, name, script.len(), &variant.delays);
        let mut running = role.body.start(duty.request.map(|request| model.requests.0[request].clone()));
        let driven = catch(|| executor.drive(&mut running));
        if let Err(Unwound::<()>::Panicked(panic)) = driven {
            let why = if needs_more_than_timers(&panic) {
                let site = panic.site(&model.sources);
                Why::Mistake(None, unavez_engine::ModelError { site, ..mistakes::uncontrolled(name) })
            } else {
                Why::Panics(Remark(panic))
            };
            ambient::with(|attempt| attempt.pause(why));
        }
        // The attempt is only suspended, so what its destructors do, a panic included, is not real.
        executor.end(running);
        system::simulation(|simulation| simulation.draws).unwrap_or(0)
    });
    model.draws.fetch_or(draws > 0, Relaxed);
    End {
        draws,
        ..CURRENT.take().and_then(|attempt| attempt.end).expect("an attempt runs until its history ends")
    }
}

/// Tokio panics at a socket, and at a runtime within the harness's.
fn needs_more_than_timers(panic: &Panic) -> bool {
    let signs = ["Tokio 1.x", "within a runtime", "multi-threaded runtime", "block the current thread"];
    signs.iter().any(|sign| panic.message.contains(sign))
}
