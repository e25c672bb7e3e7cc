//! An HTTP provider: a fake that follows the file, or the user's own mock behind the proxy.

mod message;
mod session;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Service, Session, Target};
use crate::file::{self, File};
use crate::stop::Result;
pub use message::Message;

pub struct Provider(Rc<Shared>);

/// What the connections share.
struct Shared {
    name: String,
    declared: file::Http,
    file: Rc<File>,
    records: RefCell<Records>,
}

#[derive(Default)]
struct Records {
    /// Each idempotency key with its route and the body of its first reply, oldest first.
    keys: Vec<(String, String, Vec<u8>)>,
    done: BTreeSet<Target>,
    /// How many replies have used `{{n}}`.
    numbered: usize,
    /// The calls that may have changed a mock, in order.
    forwarded: String,
}

impl Provider {
    pub fn new(name: &str, declared: &file::Http, file: &Rc<File>) -> Self {
        let (name, declared, file) = (name.to_owned(), declared.clone(), file.clone());
        Self(Rc::new(Shared { name, declared, file, records: RefCell::default() }))
    }
}

impl Service for Provider {
    fn url(&self, port: u16) -> String {
        format!("http://127.0.0.1:{port}")
    }

    fn open(&self) -> Box<dyn Session> {
        Box::new(session::Connection::new(self.0.clone()))
    }

    fn keep(&self) -> Result<()> {
        Ok(())
    }

    fn reset(&self) -> Result<()> {
        self.0.records.take();
        Ok(())
    }

    fn has_keys_by_the_second(&self) -> bool {
        self.0.records.borrow().keys.iter().any(|(key, ..)| crate::volatile::has_whole_seconds(key))
    }

    fn describe(&self) -> String {
        let Records { keys, done, numbered, forwarded } = &*self.0.records.borrow();
        let key = |(key, route, reply): &(String, String, Vec<u8>)| {
            format!("{key} {route} {}\n", reply.escape_ascii())
        };
        format!("{done:?} {numbered} {forwarded} {}", String::from_iter(keys.iter().map(key)))
    }
}
