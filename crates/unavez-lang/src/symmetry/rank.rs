//! What the sorted order of two keys owes to which operation is which.

use crate::value::{Heap, Kind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    Equal,
    /// Renaming never changes their order.
    Fixed,
    /// Their order is that of two requests or of two ids, which these numbers stand for.
    Between(u32, u32),
    /// Renaming may change it in some other way.
    Unclear,
}

impl Heap<'_> {
    pub fn mentions_operation(&self, key: Value) -> bool {
        let Some(ids) = self.ids() else { return false };
        match key {
            Value::Request(request) => ids.operation_of(request).is_some(),
            Value::Str(text) => ids.find(self.whole_str(text)).next().is_some(),
            _ => self.parts(key).iter().any(|&part| self.mentions_operation(part)),
        }
    }

    pub fn rank(&self, a: Value, b: Value) -> Rank {
        let Some(ids) = self.ids() else { return Rank::Fixed };
        let between = |a: Option<usize>, b: Option<usize>, number: &dyn Fn(usize) -> u32| match a.zip(b) {
            Some((a, b)) => Rank::Between(number(a), number(b)),
            None => Rank::Unclear,
        };
        match (a, b) {
            _ if self.equal(a, b).unwrap_or(false) => Rank::Equal,
            _ if !self.mentions_operation(a) && !self.mentions_operation(b) => Rank::Fixed,
            (Value::Request(x), Value::Request(y)) => match (ids.operation_of(x), ids.operation_of(y)) {
                (Some(a), Some(b)) if a == b => Rank::Fixed,
                (a, b) => {
                    between(a.and(Some(x as usize)), b.and(Some(y as usize)), &|request| 2 * request as u32)
                }
            },
            (Value::Str(x), Value::Str(y)) => {
                between(ids.exactly(self.whole_str(x)), ids.exactly(self.whole_str(y)), &|id| {
                    2 * id as u32 + 1
                })
            }
            (Value::Obj(Kind::Tuple, x), Value::Obj(Kind::Tuple, y)) => {
                let mut ranks = self.items(x).iter().zip(self.items(y)).map(|(&a, &b)| self.rank(a, b));
                ranks.find(|&rank| rank != Rank::Equal).unwrap_or(Rank::Fixed)
            }
            // A frozen set sorts by its members, whose own order may change.
            (Value::Obj(x, _), Value::Obj(y, _)) if x == y => Rank::Unclear,
            _ => Rank::Fixed,
        }
    }
}
