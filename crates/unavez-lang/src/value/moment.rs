//! Moments, and the time between two. Neither has a number, so only the engine can compare them.

use std::cell::Cell;
use std::cmp::Ordering;

use ruff_python_ast::Operator;
use unavez_engine::{Moment, Opaque, Seconds};

use super::{Heap, Kind, Res, Trap, Value, refuse};

const USES: &str = "a moment can be stored, moved by seconds and compared with another; the difference of two \
                    can be compared with seconds";

/// Whether the first moment is before the second.
pub type Question = (Moment, Moment);

/// The heap cannot ask the engine. A comparison that lacks an answer fails, and is made again once it has it.
#[derive(Default)]
pub struct Comparisons {
    pub answers: Vec<(Question, bool)>,
    pub open: Cell<Option<Question>>,
}

impl Value {
    pub fn is_temporal(self) -> bool {
        matches!(self, Value::Obj(Kind::Moment | Kind::Elapsed, _))
    }

    /// The duration that a number stands for. `True` and `False` are none.
    pub fn seconds(self) -> Res<Option<Seconds>> {
        let Some(number) = self.as_float().filter(|_| !matches!(self, Value::Bool(_))) else {
            return Ok(None);
        };
        match Seconds::try_from(number) {
            Ok(Seconds::ZERO) if number != 0.0 => Err(refuse(
                format!("{number} seconds is less than a microsecond"),
                "use a longer duration, or 0",
            )),
            seconds => within_limit(seconds.unwrap_or(Seconds::MAX + Seconds::MAX)).map(Some),
        }
    }
}

fn within_limit(duration: Seconds) -> Res<Seconds> {
    if duration.max(-duration) > Seconds::MAX {
        return Err(refuse(
            "a duration can be at most 1,000 years",
            "durations are seconds; for no limit, leave it out",
        ));
    }
    Ok(duration)
}

pub(super) fn no_text() -> Box<Trap> {
    refuse("a moment has no number, so it cannot be turned into a string", USES)
}

fn no_number<T>(symbol: &str, a: Value, b: Value) -> Res<T> {
    let (a, b) = (a.type_name(), b.type_name());
    Err(refuse(format!("a moment has no number, so `{symbol}` cannot be applied to {a} and {b}"), USES))
}

impl Heap<'_> {
    pub fn moment(&mut self, moment: Moment) -> Res<Value> {
        let row = [self.base(moment)?, Value::Int(within_limit(moment.offset)?.micros())];
        self.make(Kind::Moment, &row)
    }

    fn base(&mut self, moment: Moment) -> Res<Value> {
        moment.base.map_or(Ok(Value::None), |opaque| self.opaque(opaque).map(Value::Opaque))
    }

    fn elapsed(&mut self, to: Moment, from: Moment) -> Res<Value> {
        let ends = [self.moment(Moment { offset: to.offset - from.offset, ..to })?, self.base(from)?];
        self.make(Kind::Elapsed, &ends)
    }

    fn at(&self, base: Value, offset: Seconds) -> Moment {
        Moment {
            base: if let Value::Opaque(at) = base { Some(self.opaques[at as usize]) } else { None },
            offset,
        }
    }

    pub fn as_moment(&self, value: Value) -> Option<Moment> {
        match (value.kind()?, self.parts(value)) {
            (Kind::Moment, &[base, Value::Int(micros)]) => Some(self.at(base, Seconds::from_micros(micros))),
            _ => None,
        }
    }

    /// The end and the start.
    fn as_elapsed(&self, value: Value) -> Option<(Moment, Moment)> {
        match (value.kind()?, self.parts(value)) {
            (Kind::Elapsed, &[to, from]) => Some((self.as_moment(to)?, self.at(from, Seconds::ZERO))),
            _ => None,
        }
    }

    /// Arithmetic in which an operand [is temporal](Value::is_temporal).
    pub fn temporal_arithmetic(&mut self, op: Operator, a: Value, b: Value) -> Res<Value> {
        let moved = |moment: Moment, by| Moment { offset: moment.offset + by, ..moment };
        let (temporal, by) = match (op, a.seconds()?, b.seconds()?) {
            (Operator::Add, None, Some(by)) => (a, by),
            (Operator::Add, Some(by), None) => (b, by),
            (Operator::Sub, None, Some(by)) => (a, -by),
            (Operator::Sub, Some(whole), None) if let Some((to, from)) = self.as_elapsed(b) => {
                return self.elapsed(moved(from, whole), to);
            }
            (Operator::Sub, ..) if let Some((to, from)) = self.as_moment(a).zip(self.as_moment(b)) => {
                return self.elapsed(to, from);
            }
            _ => return no_number(op.as_str(), a, b),
        };
        match (self.as_moment(temporal), self.as_elapsed(temporal)) {
            (Some(moment), _) => self.moment(moved(moment, by)),
            (_, ends) => {
                ends.map_or(no_number(op.as_str(), a, b), |(to, from)| self.elapsed(moved(to, by), from))
            }
        }
    }

    /// Two moments that compare as these two values do, of which one is temporal.
    pub fn rivals(&self, a: Value, b: Value, symbol: &str) -> Res<Question> {
        let moved = |moment: Moment, by| Moment { offset: moment.offset + by, ..moment };
        match (self.as_elapsed(a).zip(b.seconds()?), self.as_elapsed(b).zip(a.seconds()?)) {
            (Some(((to, from), limit)), _) => Ok((to, moved(from, limit))),
            (_, Some(((to, from), limit))) => Ok((moved(from, limit), to)),
            _ => self.as_moment(a).zip(self.as_moment(b)).map_or_else(|| no_number(symbol, a, b), Ok),
        }
    }

    pub fn is_before(&self, question: Question) -> Res<bool> {
        let (early, late) = question;
        let known =
            self.comparisons.answers.iter().find(|(asked, _)| *asked == question).map(|&(_, answer)| answer);
        known.or((early.base == late.base).then_some(early.offset < late.offset)).ok_or_else(|| {
            self.comparisons.open.set(Some(question));
            refuse("moments cannot be compared here", "compare them with `==`, `<` and the like")
        })
    }

    pub(super) fn temporal_order(&self, a: Value, b: Value, symbol: &str) -> Res<Ordering> {
        let (a, b) = self.rivals(a, b, symbol)?;
        Ok(if self.is_before((a, b))? { Ordering::Less } else { self.is_before((b, a))?.cmp(&false) })
    }

    /// A moment is simply unequal to what is neither a moment nor a number, such as `None`.
    pub(super) fn temporal_equality(&self, a: Value, b: Value) -> Res<bool> {
        let is_comparable = |it: Value| it.is_temporal() || matches!(it, Value::Int(_) | Value::Float(_));
        if let Some((a, b)) = self.as_elapsed(a).zip(self.as_elapsed(b))
            && a == b
        {
            return Ok(true);
        }
        Ok(is_comparable(a) && is_comparable(b) && self.temporal_order(a, b, "==")?.is_eq())
    }

    /// A temporal value for a reader: `now@3 + 30 s`.
    pub(super) fn describe_time(&self, value: Value, label: impl Fn(Option<Opaque>) -> String) -> String {
        let Some((to, from)) = self
            .as_elapsed(value)
            .map(|(to, from)| (to, Some(from)))
            .or(self.as_moment(value).map(|it| (it, None)))
        else {
            return String::new();
        };
        let from = from.map(|from| format!(" - {}", label(from.base))).unwrap_or_default();
        match to.offset.cmp(&Seconds::ZERO) {
            Ordering::Equal => format!("{}{from}", label(to.base)),
            Ordering::Greater => format!("{}{from} + {}", label(to.base), to.offset),
            Ordering::Less => format!("{}{from} - {}", label(to.base), -to.offset),
        }
    }
}
