//! Users' values behind one type, and the bytes by which the engine knows them.

use std::any::Any;
use std::collections::HashMap;
use std::fmt::{self, Debug};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What a service can hold, take and return. Derive the traits: values that are equal count as
/// one state, so `Eq` must look at everything that can make a difference.
pub trait Value: Clone + Debug + Eq + Hash + Send + Sync + 'static {}

impl<T: Clone + Debug + Eq + Hash + Send + Sync + 'static> Value for T {}

trait Erased: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Value> Erased for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// A [`Value`] of any type.
#[derive(Clone)]
pub(crate) struct AnyValue {
    hash: u64,
    value: Arc<dyn Erased>,
}

impl AnyValue {
    pub fn new(value: impl Value) -> Self {
        Self { hash: hash_of(&value), value: Arc::new(value) }
    }

    /// The handles' types, and the check that a handle is this harness's, make this succeed.
    pub fn get<T: Value>(&self) -> &T {
        (&*self.value as &dyn Any).downcast_ref().expect("a value is read as the type that it has")
    }
}

impl PartialEq for AnyValue {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.value, &other.value) || self.hash == other.hash && self.value.equals(&*other.value)
    }
}

impl Eq for AnyValue {}

impl Hash for AnyValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Debug for AnyValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// The same in every run of one binary.
pub(crate) fn hash_of(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Users' panics are caught, and none leaves what a lock guards half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Names a value by its hash and its place among the values with that hash. So names are exact,
/// and yet, collisions aside, do not depend on the order in which values were met.
#[derive(Default)]
pub(crate) struct Interner(Mutex<HashMap<u64, Vec<AnyValue>>>);

impl Interner {
    pub fn pack(&self, value: impl Value) -> Vec<u8> {
        let value = AnyValue::new(value);
        let hash = value.hash;
        let mut table = lock(&self.0);
        let alike = table.entry(hash).or_default();
        let place = alike.iter().position(|known| *known == value).unwrap_or_else(|| {
            alike.push(value);
            alike.len() - 1
        });
        [hash.to_le_bytes(), (place as u64).to_le_bytes()].concat()
    }

    pub fn unpack<T: Value>(&self, bytes: &[u8]) -> T {
        self.find(bytes).expect("`pack` made these bytes").get::<T>().clone()
    }

    pub fn find(&self, bytes: &[u8]) -> Option<AnyValue> {
        let &[hash, place] = bytes.as_chunks().0 else { return None };
        lock(&self.0).get(&u64::from_le_bytes(hash))?.get(u64::from_le_bytes(place) as usize).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Debug, PartialEq, Eq)]
    struct Colliding(u8);

    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, _: &mut H) {}
    }

    #[test]
    fn values_with_one_hash_stay_apart() {
        let interner = Interner::default();
        let names = [1, 2, 1].map(|n| interner.pack(Colliding(n)));
        assert_eq!(names[0], names[2]);
        assert_eq!(names.map(|name| interner.unpack::<Colliding>(&name).0), [1, 2, 1]);
    }
}
