//! Polls an attempt and its tasks on a tokio runtime of their own, whose clock moves only when the
//! history says so.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::{Instant, advance, sleep};
use unavez_engine::ModelError;

use super::ambient::{self, Ambient};
use super::{Delays, Input, Remark, Running, Why, awaited};
use crate::program::Model;
use crate::shared::catch;
use crate::value::lock;
use crate::{mistakes, system};

/// How often in a row a future may wake itself, as `yield_now` does once.
const MAX_YIELDS: usize = 10_000;
/// A timer that is further away than this never fires.
const HORIZON: Duration = Duration::from_hours(24 * 500);

/// Notes that something has happened, and wakes the executor.
#[derive(Default)]
struct Signal {
    is_raised: AtomicBool,
    executor: Arc<Mutex<Option<Waker>>>,
}

impl Signal {
    fn beside(&self) -> Arc<Self> {
        Arc::new(Self { is_raised: false.into(), executor: self.executor.clone() })
    }

    fn take(&self) -> bool {
        self.is_raised.swap(false, SeqCst)
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.is_raised.store(true, SeqCst);
        lock(&self.executor).iter().for_each(Waker::wake_by_ref);
    }
}

type Activity = Option<([usize; 4], usize)>;

/// Changes whenever the attempt or one of its tasks does something that matters.
fn activity() -> Activity {
    ambient::with(|attempt| (attempt.activity(), Handle::current().metrics().num_alive_tasks()))
}

pub struct Executor<'a> {
    model: &'a Model,
    name: &'a str,
    /// The length of the history.
    steps: usize,
    delays: &'a Delays,
    runtime: Runtime,
    start: Instant,
    /// The attempt's own waker.
    woken: Arc<Signal>,
    /// The runtime has no task to run.
    idle: Arc<Signal>,
    /// While the runtime may move its clock from timer to timer: the [`activity`] when that began.
    ticking: Arc<Mutex<Option<Activity>>>,
    /// The attempt has used `spawn_blocking`.
    has_thread: Arc<AtomicBool>,
}

impl<'a> Executor<'a> {
    pub fn new(model: &'a Model, name: &'a str, steps: usize, delays: &'a Delays) -> Self {
        let woken = Arc::new(Signal::default());
        let (idle, has_thread) = (woken.beside(), Arc::new(AtomicBool::new(false)));
        let (ticking, start) = (Arc::new(Mutex::new(None)), Instant::from_std(std::time::Instant::now()));
        let mut builder = Builder::new_current_thread();
        builder.enable_time().start_paused(true);
        builder.on_thread_park({
            let (idle, ticking) = (idle.clone(), ticking.clone());
            move || {
                // A runtime that is woken as it parks leaves its clock alone.
                if lock(&ticking).is_none_or(|before| before != activity()) {
                    idle.wake_by_ref();
                }
            }
        });
        builder.on_thread_unpark(move || {
            let slept = align_clocks(start);
            ambient::with(|attempt| attempt.slept(slept));
        });
        builder.on_thread_start({
            let has_thread = has_thread.clone();
            move || has_thread.store(true, SeqCst)
        });
        let runtime = builder.build().expect("a runtime without sockets needs nothing of the system");
        Self { model, name, steps, delays, runtime, start, woken, idle, ticking, has_thread }
    }

    /// Runs the attempt until its history ends.
    pub fn drive(&self, running: &mut Running) {
        self.woken.is_raised.store(true, SeqCst);
        ambient::with(|attempt| attempt.waker = Arc::as_ptr(&self.woken).addr());
        self.runtime.block_on(async {
            let mut why = self.settle(running).await;
            loop {
                let step = self.steps - ambient::with(|attempt| attempt.steps_left()).unwrap_or(0);
                let is_suspended = why == Why::Waits && !has_ended();
                match ambient::with(|attempt| attempt.pause(why)).flatten() {
                    None if is_suspended => return self.look_at_what_it_awaits(running).await,
                    None => return,
                    Some(Input::Tick) if !self.tick().await => {
                        why = Why::Stalls;
                        continue;
                    }
                    Some(_) => self
                        .delays
                        .iter()
                        .filter(|(at, _)| *at == step)
                        .for_each(|&(_, span)| self.jump(span)),
                }
                wake_calls(false);
                why = self.settle(running).await;
            }
        });
    }

    /// Drops the attempt and its tasks.
    pub fn end(self, running: Running) {
        let Self { runtime, has_thread, name, woken, .. } = self;
        _ = catch::<_, ()>(|| {
            let _inside = runtime.enter();
            drop(running);
        });
        _ = catch::<_, ()>(|| drop(runtime));
        lock(&woken.executor).take();
        if has_thread.load(SeqCst) {
            refuse(mistakes::uses_a_thread(name));
        }
    }

    /// Polls until the attempt has ended, or neither it nor a task can go on.
    async fn settle(&self, running: &mut Running<'_>) -> Why {
        let waker = Waker::from(self.woken.clone());
        let (mut yields, mut idle_turns) = (0, 0);
        // After a jump, the first turn only fires the timers that are due.
        let turns = if self.delays.is_empty() { 1 } else { 2 };
        self.idle.take();
        let result = poll_fn(|context| {
            *lock(&self.woken.executor) = Some(context.waker().clone());
            if has_ended() || yields == MAX_YIELDS {
                return Poll::Ready(None);
            }
            if self.woken.take() {
                (yields, idle_turns) = (yields + 1, 0);
                self.idle.take();
                return running.as_mut().poll(&mut Context::from_waker(&waker)).map(Some);
            }
            idle_turns += usize::from(self.idle.take());
            if idle_turns == turns { Poll::Ready(None) } else { Poll::Pending }
        });
        let Some(result) = result.await else {
            return if yields < MAX_YIELDS {
                Why::Waits
            } else {
                Why::Mistake(None, mistakes::spins(self.name))
            };
        };
        if self.tasks() > 0 {
            self.until_idle().await;
        }
        if self.tasks() > 0 {
            return Why::Mistake(
                ambient::with(|attempt| attempt.place()).flatten(),
                mistakes::leaves_a_task(self.name),
            );
        }
        drop(ambient::with(Ambient::cancel_all));
        result.map_or_else(|error| Why::Fails(Remark(error.to_string())), Why::Returns)
    }

    fn tasks(&self) -> usize {
        self.runtime.metrics().num_alive_tasks()
    }

    /// Lets the timers that are due fire, and the tasks run as far as they can.
    async fn until_idle(&self) {
        for _ in 0..2 {
            self.idle.take();
            poll_fn(|_| if self.idle.take() { Poll::Ready(()) } else { Poll::Pending }).await;
        }
    }

    /// Moves the clock to the next timer, and says whether there was one.
    async fn tick(&self) -> bool {
        let mut horizon = pin!(sleep(HORIZON));
        self.idle.take();
        *lock(&self.ticking) = Some(activity());
        let fired = poll_fn(|context| match self.woken.is_raised.load(SeqCst) || self.idle.take() {
            true => Poll::Ready(true),
            false => horizon.as_mut().poll(context).map(|()| false),
        });
        let fired = fired.await;
        *lock(&self.ticking) = None;
        fired
    }

    /// Moves the clock, but fires no timer yet: the reply that took this long comes first.
    fn jump(&self, span: Duration) {
        _ = pin!(advance(span)).poll(&mut Context::from_waker(Waker::noop()));
        align_clocks(self.start);
    }

    /// Finds out whether the suspended attempt has a timer, and whether it awaits anything foreign.
    ///
    /// It is polled with a new waker, and every call and timer then gives its waker up. One that is
    /// still held, other than for the end of a task, is with something that the harness cannot wake.
    async fn look_at_what_it_awaits(&self, running: &mut Running<'_>) {
        let (probe, tasks) = (self.woken.beside(), self.tasks());
        let is_pending = running.as_mut().poll(&mut Context::from_waker(&probe.clone().into())).is_pending();
        self.jump(HORIZON);
        self.until_idle().await;
        let has_timer = probe.take() || tasks > 0;
        ambient::with(|attempt| attempt.end.as_mut().map(|end| end.has_timer = has_timer));
        let has_call = wake_calls(true);
        if !is_pending || Arc::strong_count(&probe) > 1 + tasks || !has_call && !has_timer {
            let line = is_pending.then(|| awaited::line(running)).flatten();
            let site = line.map(|(file, line)| self.model.sources.line(&file, line));
            refuse(ModelError { site, ..mistakes::uncontrolled(self.name) });
        }
    }
}

/// Moves the standard library's monotonic clock to where tokio's is, and says by how much.
fn align_clocks(start: Instant) -> Duration {
    let elapsed = start.elapsed();
    elapsed.saturating_sub(
        system::simulation(|it| std::mem::replace(&mut it.elapsed, elapsed)).unwrap_or(elapsed),
    )
}

fn has_ended() -> bool {
    ambient::with(|attempt| attempt.end.is_some()) != Some(false)
}

/// Says whether there was any.
fn wake_calls(all: bool) -> bool {
    let wakers = ambient::with(|attempt| attempt.take_wakers(all)).unwrap_or_default();
    wakers.into_iter().map(Waker::wake).count() > 0
}

/// Puts a mistake in the place of the pause at which the history ended.
fn refuse(mistake: ModelError) {
    ambient::with(|attempt| attempt.end.as_mut().map(|end| end.pause.why = Why::Mistake(None, mistake)));
}
