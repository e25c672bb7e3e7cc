//! The model language of unavez: a subset of Python.
//!
//! [`Model`] loads a `.once` file and runs one attempt or one method to its next stop. It knows
//! nothing of search, which is [`unavez_engine`]'s.
//!
//! ```
//! use unavez_engine::Program;
//! use unavez_lang::{Model, Options};
//!
//! let text = "
//! payments = Provider()
//!
//! @handler(does=[payments])
//! def charge(req):
//!     payments.act(req, key=req.id)
//!     return DONE
//! ";
//! let model = Model::from_source("charge.once", text, None, &Options::default())?;
//! assert_eq!(model.spec().services[0].name, "payments");
//! # Ok::<(), unavez_lang::LoadError>(())
//! ```

mod compiler;
mod hosted;
mod library;
mod limits;
mod load;
mod model;
mod program;
mod stubs;
mod suggest;
mod symmetry;
mod value;
mod vm;
mod world;

pub use hosted::{Guest, Hosted, Invocation, Progress, Raised, Session};
pub use library::{FileDoc, ItemDoc, LIBRARY, ServiceDoc, describe};
pub use load::Bundle;
pub use model::{Expectation, LoadError, Model, Options};
pub use stubs::{STUB_HEADER, built_in_stubs, describe_built_ins, stub};
