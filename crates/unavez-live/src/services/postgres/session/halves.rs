//! A statement outside a transaction that reads and then writes, taken as two steps.
//!
//! PostgreSQL runs such statements at the same time, each on its own snapshot, so two of
//! `INSERT ... WHERE NOT EXISTS` can both insert. One at a time they never would. So the proxy opens a
//! transaction around the statement, and its commit is a step of its own.

use super::super::sql::Reach;
use super::super::trip::Trip;
use super::Connection;
use crate::services::Reply;
use crate::stop::Result;

/// The server's message that it is ready, outside a transaction.
const READY: &[u8] = b"Z\0\0\0\x05I";

pub enum Half {
    Statement,
    /// With the statement's reply, which the client has not had.
    Commit(Vec<u8>),
}

impl Connection {
    pub(super) fn open_first_half(&mut self) -> Result<()> {
        let database = self.database.borrow();
        let statements = || self.trip.statements.iter().map(|bound| &bound.sql);
        // Any other kind may begin or end a transaction itself, or refuse to run in one.
        let is_plain =
            |verb: &str| matches!(verb, "select" | "with" | "insert" | "update" | "delete" | "merge");
        let is_batch =
            self.steps.len() > 1 && statements().any(|sql| sql.reach(&database.tables) == Reach::Writes);
        let is_divisible = self.trip.syncs
            && !self.state.in_transaction
            && self.state.reach.is_none()
            && statements().all(|sql| is_plain(sql.verb()))
            && (is_batch || statements().any(|sql| sql.reads_to_write(&database.tables)));
        drop(database);
        if is_divisible {
            self.run_own("BEGIN")?;
            self.half = Some(Half::Statement);
        }
        Ok(())
    }

    fn run_own(&mut self, statement: &str) -> Result<()> {
        let (trip, steps) =
            (std::mem::replace(&mut self.trip, Trip::own(statement)?), std::mem::take(&mut self.steps));
        self.answer_at_once()?;
        (self.trip, self.steps) = (trip, steps);
        Ok(())
    }

    /// The reply to a whole call, or to either half of one.
    pub(super) fn reply_to_half(&mut self) -> Result<Box<Reply>> {
        let mut reply = self.reply()?;
        match self.half.take().filter(|_| !reply.closes) {
            Some(Half::Statement) => {
                reply.bytes.truncate(reply.bytes.len() - READY.len());
                if self.trip.error.is_some() {
                    self.run_own("ROLLBACK")?;
                    reply.bytes.extend(READY);
                } else {
                    (self.trip, self.half) =
                        (Trip::own("COMMIT")?, Some(Half::Commit(std::mem::take(&mut reply.bytes))));
                    reply.rest = self.as_call();
                }
            }
            Some(Half::Commit(first)) => reply.bytes = [&first, &self.trip.error_message, READY].concat(),
            None => {}
        }
        Ok(reply)
    }
}
