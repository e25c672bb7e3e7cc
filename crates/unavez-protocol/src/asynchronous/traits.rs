//! Each of the three traits in its three forms: `Send`, local and `dyn`.

use std::pin::Pin;
use std::sync::Arc;

use crate::{Call, Case, Failure, Key, Outcome, Payload, Record, Request, Time, Write};

type Boxed<'a, T> = Pin<Box<dyn Future<Output = Result<T, Failure>> + Send + 'a>>;

/// Implements a trait for a pointer to anything that has it.
macro_rules! forward {
    ($pointer:ident $name:ident $($method:ident($($argument:ident: $type:ty,)*) -> $result:ty;)*) => {
        impl<T: $name + ?Sized> $name for $pointer<T> {
            $(fn $method(&self, $($argument: $type),*) -> impl Future<Output = Result<$result, Failure>> + Send {
                T::$method(self, $($argument),*)
            })*
        }
    };
}

/// After a trait's name comes that of its `dyn` form, and so for each method. The one argument that a
/// method borrows stands after a semicolon.
macro_rules! traits {
    ($($(#[$about:meta])* trait $name:ident, $erased:ident {$(
        $(#[$doc:meta])*
        fn $method:ident, $boxed:ident($($copied:ident: $plain:ty),* $(; $lent:ident: &$type:ty)?) -> $result:ty;
    )*})*) => {
        /// The traits without `Send` and `Sync`, for a runtime on one thread. The driver takes either kind.
        pub mod local {
            use super::*;
            $(
                $(#[$about])*
                pub trait $name {$(
                    $(#[$doc])*
                    fn $method(&self, $($copied: $plain,)* $($lent: &$type)?)
                    -> impl Future<Output = Result<$result, Failure>>;
                )*}

                impl<T: super::$name> $name for T {$(
                    fn $method(&self, $($copied: $plain,)* $($lent: &$type)?)
                    -> impl Future<Output = Result<$result, Failure>> {
                        super::$name::$method(self, $($copied,)* $($lent)?)
                    }
                )*}
            )*
        }

        $(
            $(#[$about])*
            #[diagnostic::on_unimplemented(note = "a type that is not `Send` has the traits of `asynchronous::local`")]
            pub trait $name: Send + Sync {$(
                $(#[$doc])*
                fn $method(&self, $($copied: $plain,)* $($lent: &$type)?)
                -> impl Future<Output = Result<$result, Failure>> + Send;
            )*}

            #[doc = concat!("Any [`", stringify!($name), "`]. An `Arc` or a `Box` of this `dyn` type is one too.")]
            pub trait $erased: Send + Sync {$(
                #[doc(hidden)]
                fn $boxed<'a>(&'a self, $($copied: $plain,)* $($lent: &'a $type)?) -> Boxed<'a, $result>;
            )*}

            impl<T: $name> $erased for T {$(
                fn $boxed<'a>(&'a self, $($copied: $plain,)* $($lent: &'a $type)?) -> Boxed<'a, $result> {
                    Box::pin($name::$method(self, $($copied,)* $($lent)?))
                }
            )*}

            impl $name for dyn $erased + '_ {$(
                async fn $method(&self, $($copied: $plain,)* $($lent: &$type)?) -> Result<$result, Failure> {
                    self.$boxed($($copied,)* $($lent)?).await
                }
            )*}

            forward!(Arc $name $($method($($copied: $plain,)* $($lent: &$type,)?) -> $result;)*);
            forward!(Box $name $($method($($copied: $plain,)* $($lent: &$type,)?) -> $result;)*);
        )*
    };
}

traits! {
    /// Durable records, one a key. See [`blocking::Store`](crate::blocking::Store).
    trait Store, DynStore {
        /// Stores `record` if its key is free, and otherwise returns the stored one.
        fn insert, boxed_insert(; record: &Record) -> Write;
        /// Stores `record` if the stored one has this `version`, and otherwise returns the stored one.
        fn replace, boxed_replace(version: u32; record: &Record) -> Write;
        /// The record with this key.
        fn load, boxed_load(; key: &Key) -> Option<Record>;
        /// Up to `limit` records whose next check is `now` or earlier, earliest first.
        fn list_due, boxed_list_due(now: Time, limit: u32) -> Vec<Record>;
    }

    /// The outside system that performs the action. See [`blocking::Provider`](crate::blocking::Provider).
    trait Provider, DynProvider {
        /// Asks for the action.
        fn act, boxed_act(; call: &Call) -> Outcome;
        /// The receipt of the action for this request's key, if one can be found.
        fn search, boxed_search(; request: &Request) -> Option<Payload>;
    }

    /// The way to reach a person. See [`blocking::Desk`](crate::blocking::Desk).
    trait Desk, DynDesk {
        /// Tells the owner.
        fn notify, boxed_notify(; case: &Case) -> ();
    }
}
