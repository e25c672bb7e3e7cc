//! Zones: the sets of moments that bounds on their differences describe, as difference bound matrices.
//!
//! The variables are moments rather than clocks, since a reply that is on its way is a moment in the
//! future. Variable 0 is the present. The crates for clock zones keep every clock at or above zero and
//! can neither rename variables nor subtract zones, which is most of what is needed here.

use smallvec::SmallVec;

use crate::timing::Seconds;

/// A moment of a zone.
pub type Var = usize;
pub const NOW: Var = 0;

/// An upper bound on a difference: twice the microseconds, plus one if it includes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bound(i64);

impl Bound {
    pub const NONE: Self = Self(i64::MAX);
    pub const ZERO: Self = Self(1);

    pub fn at_most(limit: Seconds) -> Self {
        Self(limit.micros() * 2 + 1)
    }

    pub fn below(limit: Seconds) -> Self {
        Self(limit.micros() * 2)
    }

    pub fn limit(self) -> Seconds {
        Seconds::from_micros(self.0 >> 1)
    }

    pub fn is_strict(self) -> bool {
        self.0 & 1 == 0
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        if self == Self::NONE || other == Self::NONE {
            return Self::NONE;
        }
        Self(self.0.saturating_add(other.0) - ((self.0 | other.0) & 1))
    }
}

/// `left - right` is within `bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Constraint {
    pub left: Var,
    pub right: Var,
    pub bound: Bound,
}

impl Constraint {
    /// `left <= right + slack`.
    pub fn at_most(left: Var, right: Var, slack: Seconds) -> Self {
        Self { left, right, bound: Bound::at_most(slack) }
    }

    /// `early <= late`.
    pub fn ordered(early: Var, late: Var) -> Self {
        Self::at_most(early, late, Seconds::ZERO)
    }

    pub fn negated(self) -> Self {
        Self { left: self.right, right: self.left, bound: Bound(1 - self.bound.0) }
    }

    /// The same without equality.
    pub fn strict(self) -> Self {
        Self { bound: Bound::below(self.bound.limit()), ..self }
    }

    pub fn renamed(self, name: impl Fn(Var) -> Var) -> Self {
        Self { left: name(self.left), right: name(self.right), ..self }
    }

    /// Whether the other follows from this one alone.
    pub fn implies(self, other: Self) -> bool {
        (self.left, self.right) == (other.left, other.right) && self.bound <= other.bound
    }
}

/// It is never empty, and every bound is as tight as the others imply.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Zone {
    size: usize,
    bounds: Vec<Bound>,
}

impl Zone {
    /// Any values of this many moments.
    pub fn everything(size: usize) -> Self {
        let mut zone = Self { size, bounds: vec![Bound::NONE; size * size] };
        (0..size).for_each(|at| zone.bounds[at * size + at] = Bound::ZERO);
        zone
    }

    /// All of them are the present.
    pub fn instant(size: usize) -> Self {
        Self { size, bounds: vec![Bound::ZERO; size * size] }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.bounds.iter().map(|bound| bound.0 as u64)
    }

    #[inline]
    pub fn bound(&self, left: Var, right: Var) -> Bound {
        self.bounds[left * self.size + right]
    }

    /// Every bound that it has.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let all = (0..self.size).flat_map(|left| (0..self.size).map(move |right| (left, right)));
        all.map(|(left, right)| Constraint { left, right, bound: self.bound(left, right) })
            .filter(|it| it.left != it.right && it.bound != Bound::NONE)
    }

    #[inline]
    pub fn satisfies(&self, constraint: Constraint) -> bool {
        self.bound(constraint.left, constraint.right) <= constraint.bound
    }

    #[inline]
    pub fn includes(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(own, other)| own >= other)
    }

    /// The part that satisfies all the constraints, if any does.
    pub fn within(mut self, constraints: impl IntoIterator<Item = Constraint>) -> Option<Self> {
        constraints.into_iter().all(|constraint| self.constrain(constraint)).then_some(self)
    }

    /// False, with no change, if nothing would be left.
    pub fn constrain(&mut self, constraint: Constraint) -> bool {
        let (Constraint { left, right, bound }, size) = (constraint, self.size);
        if self.satisfies(constraint) {
            return true;
        }
        if self.bound(right, left).plus(bound) < Bound::ZERO {
            return false;
        }
        for from in 0..size {
            let reach = self.bound(from, left).plus(bound);
            if reach < self.bound(from, right) {
                for to in 0..size {
                    let through = reach.plus(self.bound(right, to));
                    let direct = &mut self.bounds[from * size + to];
                    *direct = through.min(*direct);
                }
            }
        }
        true
    }

    /// A zone whose variables are these of its own. One past its own is a moment about which nothing is known.
    pub fn select(&self, vars: impl ExactSizeIterator<Item = Var> + Clone) -> Self {
        let mut bounds = Vec::with_capacity(vars.len() * vars.len());
        for left in vars.clone() {
            bounds.extend(vars.clone().map(|right| match left.max(right) < self.size {
                true => self.bound(left, right),
                false if left == right => Bound::ZERO,
                false => Bound::NONE,
            }));
        }
        Self { size: vars.len(), bounds }
    }

    /// Adds all that it becomes as time passes.
    pub fn and_later(mut self) -> Self {
        self.bounds[1..self.size].fill(Bound::NONE);
        self
    }

    /// Adds all that becomes it as time passes.
    pub fn and_earlier(mut self) -> Self {
        (1..self.size).for_each(|var| self.bounds[var * self.size] = Bound::NONE);
        self
    }

    /// Forgets all about a moment that is older than its horizon but that it is, and all about one that has none.
    ///
    /// This is the extrapolation by maximal constants. A moment that may lie ahead is first shifted back by
    /// as much as it can, which makes it a clock.
    pub fn extrapolate(&mut self, horizons: &[Option<Seconds>]) {
        let lead = |var| Some(self.bound(var, NOW)).filter(|&it| it != Bound::NONE).map(Bound::limit);
        let leads: SmallVec<[_; 16]> =
            (0..self.size).map(|var| lead(var).map(|it| it.max(Seconds::ZERO))).collect();
        let is_past = |var: Var, horizon: Seconds| self.bound(var, NOW) <= Bound::below(-horizon);
        let past: SmallVec<[_; 16]> =
            (0..self.size).map(|var| horizons[var].filter(|&horizon| is_past(var, horizon))).collect();
        let mut loosened = false;
        for (left, right) in (0..past.len()).flat_map(|left| (0..past.len()).map(move |right| (left, right)))
        {
            let bound = &mut self.bounds[left * self.size + right];
            if left == right || *bound == Bound::NONE {
                continue;
            }
            let Some((left_horizon, right_horizon)) = horizons[left].zip(horizons[right]) else {
                *bound = Bound::NONE;
                continue;
            };
            if past[left].or(past[right]).is_some() {
                let age = past[left].filter(|_| right == NOW);
                (*bound, loosened) = (age.map_or(Bound::NONE, |age| Bound::below(-age)), true);
            } else if leads[left].is_some_and(|lead| *bound > Bound::at_most(right_horizon + lead)) {
                (*bound, loosened) = (Bound::NONE, true);
            } else if let Some(lead) = leads[right]
                && *bound < Bound::below(-(left_horizon + lead))
            {
                (*bound, loosened) = (Bound::below(-(left_horizon + lead)), true);
            }
        }
        if loosened {
            self.tighten();
        }
    }

    fn tighten(&mut self) {
        let size = self.size;
        for (via, from) in (0..size).flat_map(|via| (0..size).map(move |from| (via, from))) {
            let first = self.bound(from, via);
            for to in (0..size).take_while(|_| first != Bound::NONE) {
                let through = first.plus(self.bound(via, to));
                self.bounds[from * size + to] = through.min(self.bound(from, to));
            }
        }
    }

    /// Adds to `pieces` the disjoint parts of this zone that are not in the other.
    fn subtract(self, other: &Self, pieces: &mut Vec<Self>) {
        let apart = other.constraints().any(|constraint| self.satisfies(constraint.negated()));
        if apart || self.clone().within(other.constraints()).is_none() {
            return pieces.push(self);
        }
        let mut rest = self;
        for constraint in other.constraints() {
            if !rest.satisfies(constraint) {
                pieces.extend(rest.clone().within([constraint.negated()]));
                rest.constrain(constraint);
            }
        }
    }
}

/// A union of zones.
#[derive(Clone, Debug, Default)]
pub struct Federation(pub Vec<Zone>);

impl Federation {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes a zone out, and says whether that changed anything.
    pub fn remove(&mut self, zone: &Zone) -> bool {
        if !self.meets(zone) {
            return false;
        }
        for own in std::mem::take(&mut self.0).into_iter().filter(|own| !zone.includes(own)) {
            own.subtract(zone, &mut self.0);
        }
        true
    }

    pub fn meets(&self, zone: &Zone) -> bool {
        self.common(zone).is_some()
    }

    /// Some zone that lies in both.
    pub fn common(&self, zone: &Zone) -> Option<Zone> {
        let near = |own: &&Zone| !zone.constraints().any(|constraint| own.satisfies(constraint.negated()));
        self.0.iter().filter(near).find_map(|own| own.clone().within(zone.constraints()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POINTS: std::ops::RangeInclusive<i64> = -12..=12;

    /// A zone of the present and two more moments, with bounds that are multiples of six.
    fn random(random: &mut fastrand::Rng) -> Zone {
        let mut zone = Zone::everything(3);
        for _ in 0..random.usize(..5) {
            let limit = Seconds::from_micros(6 * random.i64(-2..=2));
            let constraint = Constraint::at_most(random.usize(..3), random.usize(..3), limit);
            zone.constrain(if random.bool() { constraint } else { constraint.strict() });
        }
        zone
    }

    fn has(zone: &Zone, point: [i64; 3]) -> bool {
        zone.constraints()
            .all(|it| Bound::at_most(Seconds::from_micros(point[it.left] - point[it.right])) <= it.bound)
    }

    #[test]
    fn each_operation_agrees_with_the_points_of_a_grid() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (a, b) = (random(&mut rng), random(&mut rng));
            let (both, later, earlier) =
                (a.clone().within(b.constraints()), a.clone().and_later(), a.clone().and_earlier());
            let mut rest = Federation(vec![a.clone()]);
            assert_eq!(rest.remove(&b), both.is_some());
            for (x, y) in POINTS.flat_map(|x| POINTS.map(move |y| (x, y))) {
                // Time is dense, so the present must be able to lie strictly between two points.
                let (x, y) = (2 * x, 2 * y);
                let point = [0, x, y];
                assert_eq!(both.as_ref().is_some_and(|it| has(it, point)), has(&a, point) && has(&b, point));
                let pieces = rest.0.iter().filter(|it| has(it, point)).count();
                assert_eq!(pieces, usize::from(has(&a, point) && !has(&b, point)));
                assert_eq!(has(&later, point), (0..80).any(|ago| has(&a, [-ago, x, y])));
                assert_eq!(has(&earlier, point), (0..80).any(|ahead| has(&a, [ahead, x, y])));
            }
        }
    }
}
