//! An `Arc` or a `Box` of a store, a provider or a desk is one too, also of a `dyn` one.

use std::sync::Arc;

use super::{Desk, Provider, Store};
use crate::{Call, Case, Failure, Key, Outcome, Payload, Record, Request, Time, Write};

macro_rules! forward {
    ($($pointer:ident),*) => {$(
        impl<T: Store + ?Sized> Store for $pointer<T> {
            fn insert(&self, record: &Record) -> Result<Write, Failure> {
                T::insert(self, record)
            }

            fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
                T::replace(self, version, record)
            }

            fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
                T::load(self, key)
            }

            fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
                T::list_due(self, now, limit)
            }
        }

        impl<T: Provider + ?Sized> Provider for $pointer<T> {
            fn act(&self, call: &Call) -> Result<Outcome, Failure> {
                T::act(self, call)
            }

            fn search(&self, request: &Request) -> Result<Option<Payload>, Failure> {
                T::search(self, request)
            }
        }

        impl<T: Desk + ?Sized> Desk for $pointer<T> {
            fn notify(&self, case: &Case) -> Result<(), Failure> {
                T::notify(self, case)
            }
        }
    )*};
}

forward!(Arc, Box);
