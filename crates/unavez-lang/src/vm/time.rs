//! `timing`, and the built-ins that deal in time.

use ruff_python_ast::CmpOp;
use unavez_engine::{Clock, Moment, Seconds, Stop, Timing};

use super::args::Args;
use super::{Machine, Mode};
use crate::value::{Builtin, Res, Sharing, Trap, Value, refuse};

pub const NEEDS_TIMING: &str = "declare how long a call can take, as in `timing(call=10)`";

impl Machine<'_> {
    pub(super) fn timing(&mut self, args: &Args) -> Res<Value> {
        let [call, late, pause, retries_for] =
            self.bind(args, 1, ["call", "late", "pause", "retries_for"])?;
        if self.world.time.timing.is_some() {
            return Err(refuse("`timing` is declared twice", "keep one"));
        }
        let limit = |name, value: Value| value.given().map(|value| self.duration(name, value)).transpose();
        self.world.to_mut().time.timing = Some(Timing {
            call: self.duration("call", call)?,
            late: limit("late", late)?,
            pause: limit("pause", pause)?,
            retries_for: limit("retries_for", retries_for)?,
            ..Timing::default()
        });
        Ok(Value::None)
    }

    /// Gives the role that was declared last its `every`.
    pub(super) fn every(&mut self, every: Value) -> Res<()> {
        let Some(every) = every.given().map(|every| self.duration("every", every)).transpose()? else {
            return Ok(());
        };
        if every == Seconds::ZERO {
            return Err(refuse(
                "a job with `every=0` keeps time from passing",
                "give it the time between two rounds",
            ));
        }
        let world = self.world.to_mut();
        world.time.every.push((world.roles.len() - 1, every));
        Ok(())
    }

    fn duration(&self, name: &str, value: Value) -> Res<Seconds> {
        match value.seconds()? {
            Some(seconds) if seconds >= Seconds::ZERO => Ok(seconds),
            _ => self.wrong(
                &format!("`{name}` needs a number of seconds that is not negative"),
                value,
                "write `10`, `0.5` or `5 * MINUTE`",
            ),
        }
    }

    fn clock(&mut self) -> Res<&mut dyn Clock> {
        self.env
            .clock()
            .ok_or_else(|| refuse("there is no clock here", "check the model with `unavez check`"))
    }

    fn is_timed(&self) -> bool {
        self.world.time.timing.is_some() || self.world.time.is_foreseen
    }

    pub(super) fn time(&mut self, builtin: Builtin, args: &Args) -> Res<Value> {
        match (builtin, self.mode) {
            (Builtin::Sleep, Mode::Attempt(role)) => self.sleep(role, args),
            (Builtin::Sleep, _) => Err(refuse(
                "`sleep` can be used only in a handler, a job or a task",
                "a method takes no time; for what happens later, use an `@event`",
            )),
            (Builtin::Due, Mode::Event(_)) => {
                let [moment] = self.bind(args, 1, ["moment"])?;
                let Some(moment) = self.heap.as_moment(moment) else {
                    return self.wrong("`due` needs a moment", moment, "pass what `expiry` or `now` gave");
                };
                self.clock()?.due(moment);
                Ok(Value::None)
            }
            (Builtin::Due, _) => {
                Err(refuse("`due` can be used only in an `@event`", "in a method, compare with `now()`"))
            }
            (_, Mode::TopLevel | Mode::Predicate) => Err(refuse(
                format!("`{}` can be used only in an attempt or a method", builtin.name()),
                "in a method that the top level calls, it is the start of the run",
            )),
            (Builtin::Now, _) => args.take(0).and_then(|[]| self.after(Seconds::ZERO)),
            _ => self.bind(args, 1, ["seconds"]).and_then(|[seconds]| self.expiry(seconds)),
        }
    }

    /// The moment that is this much later than now.
    fn after(&mut self, offset: Seconds) -> Res<Value> {
        let base = if let Mode::Setup(_) = self.mode {
            let place = self.place();
            self.world.to_mut().time.first_moment.get_or_insert(place);
            None
        } else if self.is_timed() {
            Some(self.clock()?.now())
        } else {
            return Err(refuse("`now()` needs `timing`: without it the model has no clock", NEEDS_TIMING));
        };
        self.heap.moment(Moment { base, offset })
    }

    fn expiry(&mut self, limit: Value) -> Res<Value> {
        if self.is_timed() && !matches!(limit, Value::None | Value::Bool(_)) {
            return self.duration("a limit", limit).and_then(|limit| self.after(limit));
        }
        if matches!(limit, Value::Int(_) | Value::Float(_)) && self.heap.truth(limit) {
            self.ignore_duration();
        }
        Ok(Value::None)
    }

    fn ignore_duration(&mut self) {
        match (self.mode, self.env.clock()) {
            (Mode::Setup(_), _) => self.world.to_mut().time.has_ignored = true,
            (_, clock) => clock.into_iter().for_each(Clock::ignore_duration),
        }
    }

    fn sleep(&mut self, role: usize, args: &Args) -> Res<Value> {
        if !self.is_timed() {
            if !args.positional.is_empty() || !args.named.is_empty() {
                self.ignore_duration();
            }
            return Ok(Value::None);
        }
        let [seconds] = self.bind(args, 1, ["seconds"])?;
        let duration = self.duration("sleep", seconds)?;
        // As at a call, the result takes the function's place when the attempt goes on.
        self.pop();
        let local = self.pack(Sharing::Constants, |packer| self.write_attempt(role, None, packer))?;
        let site = self.unit.site(self.place_of_call().unwrap_or_default());
        Err(Box::new(Trap::Suspend(Stop::Sleep { duration, local, site })))
    }

    /// `<`, `<=`, `>` or `>=` with a temporal operand. It takes one question, where an order would take two.
    pub(super) fn compare_times(&self, op: CmpOp, a: Value, b: Value) -> Res<bool> {
        let (a, b) = self.heap.rivals(a, b, op.as_str())?;
        let question = if matches!(op, CmpOp::Lt | CmpOp::GtE) { (a, b) } else { (b, a) };
        Ok(self.heap.is_before(question)? == matches!(op, CmpOp::Lt | CmpOp::Gt))
    }

    /// Does something that changes nothing until it has made its last comparison, and gets it the answers
    /// about moments that it needs.
    #[inline]
    pub(super) fn deciding<T>(&mut self, mut work: impl FnMut(&mut Self) -> Res<T>) -> Res<T> {
        loop {
            match work(self) {
                Err(_) if let Some(question) = self.heap.comparisons.open.take() => self.decide(question)?,
                result => return result,
            }
        }
    }

    #[cold]
    fn decide(&mut self, (early, late): (Moment, Moment)) -> Res<()> {
        if self.mode == Mode::Predicate {
            return Err(refuse(
                "an invariant or a goal cannot compare two moments",
                "compare them where they are stored: `assert` in the method, or keep the result in an attribute",
            ));
        }
        let answer = self.clock()?.is_before(early, late)?;
        self.heap.comparisons.answers.push(((early, late), answer));
        Ok(())
    }
}
