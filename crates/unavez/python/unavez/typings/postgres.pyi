# Written by `unavez stubs`, which overwrites it.
"""PostgreSQL: transactions at three isolation levels, row locks, a unique index and advisory locks.

    db = Postgres(isolation="read committed", rows={"n": 0})
    with db.transaction():
        db.update("n", db.get("n", for_update=True) + 1)
        db.act(req)

Each attempt has one connection, and its statements never overtake each other. A statement outside
a transaction commits by itself. Any error aborts the transaction and frees its locks. Predicates
read the committed `db.rows`. For several tables, use keys such as `("outbox", req.id)`.

Faults
  crash         The transaction rolls back some time later, and keeps its locks until then. [4]
  lost-reply    Like the next two, it strikes any statement, BEGIN, COMMIT and ROLLBACK included.
                A COMMIT that times out may have happened.
  late-request  A statement or a COMMIT may still arrive after its attempt has ended.
  lost-request  A statement never arrives. Or the connection drops under a running attempt: its locks
                are free at once, and its next statement raises OperationalError, a Timeout. [4]

Sources
  [1] "Transaction Isolation" and [2] "Explicit Locking" in the manual's source,
      https://github.com/postgres/postgres/blob/627e360358e3beb67cd2f54393835f979c5e30b7/doc/src/sgml/mvcc.sgml
  [3] https://postgresql.org/docs/current/index-unique-checks.html
  [4] https://www.postgresql.org/docs/9.6/static/protocol-overview.html
  [5] https://www.postgresql.org/docs/15/functions-sequence.html
  [6] Seen on a PostgreSQL 15 server, which the tests compare with this contract.

Left out
  Savepoints, shared locks, NOWAIT, foreign keys, second unique indexes, mixed isolation
  levels, replicas and failover. A driver that reconnects after a timeout can overtake its old
  connection: to model that, let the attempt end. A `Timeout` is the client's own, not the server's
  statement_timeout, so one that is caught inside the `with` block does not abort the transaction.
"""

from typing import Any
from __builtins__ import *

LEVELS: Any

NO_ROW: Any

class DatabaseError(Exception):
    """Any error from the server."""

class UniqueViolation(DatabaseError):
    """23505: the key exists. [3]"""

class SerializationFailure(DatabaseError):
    """40001: run the whole transaction again. Never raised at read committed. [1]"""

class DeadlockDetected(DatabaseError):
    """40P01: transactions waited for each other. Any of them may be the one to be aborted. [2]"""

class InFailedSqlTransaction(DatabaseError):
    """25P02: an earlier error aborted this transaction, so it takes no more statements. [6]"""

class OperationalError(Timeout):
    """The connection has dropped, with its locks. After the `with` block the attempt gets a new one."""

class Postgres:
    """A database whose rows have one primary key. `isolation` applies to every statement. [1]

    read committed   Each statement sees what was committed when it began.
    repeatable read  A transaction sees what was committed when its first statement began.
    serializable     As repeatable read, and what commits is as if run one at a time. The server
                     also raises false alarms, so a transaction that has read anything may get a
                     SerializationFailure once another has committed a change since its snapshot.
    """
    ahead: Any
    ended: Any
    failed: Any
    isolation: Any
    locks: Any
    rows: Any
    sequences: Any
    session_locks: Any
    snapshots: Any
    transactions: Any

    def __init__(self, isolation: Any = "read committed", rows: Any = None) -> None: ...

    def transaction(self) -> Any:
        """BEGIN, for `with`. The block ends in COMMIT, or in ROLLBACK on an exception.

        If an error was caught inside the block, COMMIT rolls back and raises nothing. [6]
        """

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any: ...

    def get(self, key: Any, for_update: Any = False) -> Any:
        """SELECT: the row, or None. It never waits, unless `for_update` locks the row. [1]

        FOR UPDATE waits and fails as `update` does. A row that does not exist cannot be locked.
        """

    def scan(self, table: Any = None, where: Any = None, for_update: Any = False, skip_locked: Any = False, limit: Any = None) -> Any:
        """SELECT ... ORDER BY key: a dict of the rows for which `where(row)` is true.

        With `table`, only keys of the form `(table, ...)`. `for_update` locks the rows one by one;
        `skip_locked` then leaves out those that others hold instead of waiting. [6]
        """

    def insert(self, key: Any, row: Any, on_conflict: Any = None) -> Any:
        """INSERT: True if it wrote. It first waits for any uncommitted change to the key. [3]

        If the key then exists: UniqueViolation, or False with `on_conflict="nothing"`, or the row is
        replaced with `on_conflict="update"`. Above read committed, those two get a
        SerializationFailure from a row that is newer than their snapshot. [1] [6] And if the key is
        free only because of a newer delete, the transaction has two rows: a read gives either. [6]
        """

    def update(self, key: Any, row: Any, where: Any = None) -> Any:
        """UPDATE: True if the row exists and `where(old_row)` is true. It waits for the row's lock.

        If another transaction has changed the row since the snapshot, read committed tests `where`
        again on the new row, and the higher levels raise SerializationFailure. [1]
        """

    def delete(self, key: Any, where: Any = None) -> Any:
        """DELETE: True if it removed the row. It waits and fails as `update` does. [1]"""

    def act(self, req: Any) -> Any:
        """The action for `req` is this transaction's own change: it counts when that commits."""

    def nextval(self, sequence: Any) -> Any:
        """The sequence's next number, from 1. No rollback returns it, and numbers commit in any order. [5]"""

    def advisory_xact_lock(self, key: Any) -> Any:
        """pg_advisory_xact_lock: waits for the lock, and holds it until the transaction ends. [2]

        As a first statement above read committed, it takes the snapshot before it waits. [6]
        """

    def try_advisory_xact_lock(self, key: Any) -> Any:
        """pg_try_advisory_xact_lock: the same, but False instead of waiting. [2]"""

    def advisory_lock(self, key: Any) -> Any:
        """pg_advisory_lock: waits for the lock, and holds it even through a rollback. [2]

        It takes as many unlocks as locks, or the end of the connection, to free it.
        """

    def try_advisory_lock(self, key: Any) -> Any:
        """pg_try_advisory_lock: the same, but False instead of waiting. [2]"""

    def advisory_unlock(self, key: Any) -> Any:
        """pg_advisory_unlock: False if this connection did not hold the lock for its session. [2]"""

    def connection_closes(self) -> Any:
        """The server notices that an attempt has ended: it rolls back and frees the locks. [4]"""

    def connection_drops(self) -> Any:
        """The same under a running attempt that holds a lock, at the cost of a `lost-request`."""

    def _disconnect(self, owner: Any) -> Any:
        """Returns the session's locks that it frees."""

    def _has_one_snapshot(self) -> Any: ...

    def _start_afresh(self) -> Any:
        """Opens a transaction. One that a timeout left open is rolled back, as a driver would."""

    def _start(self, statement: Any, read: Any = None) -> Any:
        """Begins a statement, or takes up the one that was waiting."""

    def _finish(self, txn: Any, result: Any) -> Any: ...

    def _fail(self, error: Any) -> Any: ...

    def _commit(self, txn: Any) -> Any: ...

    def _end(self, owner: Any) -> Any: ...

    def _latest(self, txn: Any, key: Any) -> Any: ...

    def _see(self, txn: Any, key: Any) -> Any: ...

    def _lock_row(self, txn: Any, key: Any, where: Any = None, skip_locked: Any = False) -> Any: ...

    def _advisory_lock(self, key: Any, waits: Any, for_session: Any) -> Any: ...

    def _is_free(self, lock: Any) -> Any: ...

    def _lock(self, txn: Any, lock: Any) -> Any: ...

    def _wait_for(self, txn: Any, lock: Any) -> Any:
        """Blocks. Whoever queues for a lock that is part of a cycle may be aborted."""

    def _note_read(self, txn: Any, read: Any) -> Any: ...

    def _warn(self, other: Any, txn: Any, mine: Any, changed: Any) -> Any:
        """Tells an open transaction what it can no longer do, now that `txn` commits."""

    def _is_anomaly(self, txn: Any, also_writes: Any) -> Any: ...

    def _may_raise_false_alarm(self, txn: Any) -> Any: ...

    def __enter__(self) -> Any: ...
