//! Durations, what a model declares about them, and the times of a step.

use std::fmt;
use std::ops::{Add, Neg, Sub};

use serde::{Deserialize, Serialize};

use crate::value::Float;

const MICROS: i64 = 1_000_000;

/// A duration, or a time since the start of a run. It counts whole microseconds, so sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", try_from = "f64")]
pub struct Seconds(i64);

impl Seconds {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// The longest duration that a model can name: 1,000 years of 365 days.
    pub const MAX: Self = Self(1000 * 365 * 86_400 * MICROS);

    /// The duration of this many microseconds.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Its microseconds.
    pub const fn micros(self) -> i64 {
        self.0
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    /// Rounds to a microsecond. Whole seconds are exact at any size.
    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let (whole, fraction) = (seconds.trunc() as i64, (seconds.fract() * MICROS as f64).round() as i64);
        let micros = whole.checked_mul(MICROS).and_then(|whole| whole.checked_add(fraction));
        micros.filter(|_| seconds.is_finite()).map(Self).ok_or("this is no number of seconds")
    }
}

impl From<Seconds> for f64 {
    fn from(Seconds(micros): Seconds) -> Self {
        micros as f64 / MICROS as f64
    }
}

impl Add for Seconds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Seconds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Seconds {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl std::iter::Sum for Seconds {
    fn sum<I: Iterator<Item = Self>>(durations: I) -> Self {
        durations.fold(Self::ZERO, Add::add)
    }
}

/// In the units that it needs: `0.5 s`, `90 s`, `10 min 30 s`, `1 d 2 h`.
impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut left, mut parts) = (self.0.saturating_abs(), Vec::new());
        for (unit, seconds) in [("d", 86_400), ("h", 3600), ("min", 60)] {
            if left >= seconds * MICROS && self.0.saturating_abs() >= 120 * MICROS {
                parts.push(format!("{} {unit}", left / (seconds * MICROS)));
                left %= seconds * MICROS;
            }
        }
        if left > 0 || parts.is_empty() {
            parts.push(format!("{} s", f64::from(Self(left))));
        }
        f.pad(&format!("{}{}", if self.0 < 0 { "-" } else { "" }, parts.join(" ")))
    }
}

/// How long things can take. `None` is no limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// A call.
    pub call: Seconds,
    /// From its caller's timeout until a late call arrives.
    pub late: Option<Seconds>,
    /// What a pause adds to a call.
    pub pause: Option<Seconds>,
    /// From a request's first delivery until its last.
    pub retries_for: Option<Seconds>,
    /// For each role, how long a worker can stay idle. Only a job has a limit.
    pub every: Vec<Option<Seconds>>,
    /// Whether the top level has made moments, which count from the start of the run.
    pub starts_with_moments: bool,
}

/// When a step happens, in one schedule that its whole run fits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepTime {
    /// When it takes effect.
    pub at: Seconds,
    /// When its caller has the reply and goes on. For a step that is no call, that is at once.
    pub until: Seconds,
    /// The durations that had to be over for it to go this way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outlasts: Vec<Outlasted>,
}

/// A duration that the model's code counted from some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outlasted {
    /// The duration.
    pub limit: Seconds,
    /// That moment.
    pub since: Seconds,
    /// The step that made it, counted from 1, or 0 for the start of the run.
    pub step: usize,
}

/// Where a constant of the model changes its verdict. Both sides have been searched in full.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Threshold {
    /// The constant.
    pub name: String,
    /// The model holds with this value.
    pub holds_at: Float,
    /// It fails with this one, which is next to it.
    pub fails_at: Float,
    /// Whether the round one of the two is the one that fails, as in "more than 30".
    pub is_strict: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_shown_in_the_units_that_it_needs() {
        let shown =
            [0.0, 0.25, 90.0, 630.0, 86_410.5, -120.0].map(|it| Seconds::try_from(it).unwrap().to_string());
        assert_eq!(shown, ["0 s", "0.25 s", "90 s", "10 min 30 s", "1 d 10.5 s", "-2 min"]);
    }

    #[test]
    fn fractions_add_up_exactly_and_what_is_no_number_is_refused() {
        let seconds = |it: f64| Seconds::try_from(it);
        assert_eq!(Ok(seconds(0.1).unwrap() + seconds(0.2).unwrap()), seconds(0.3));
        assert!([f64::NAN, f64::INFINITY, 1e30].into_iter().all(|it| seconds(it).is_err()));
    }
}
