# Written by `unavez stubs`, which overwrites it.
"""PostgreSQL through psycopg and a pool: three isolation levels, locks, unique indexes and savepoints.

    db = Postgres(isolation="read committed", rows={"n": 0})
    with db.transaction():
        db.update("n", lambda n: n + 1)
        db.act(req)

A statement outside a transaction commits by itself. Any error aborts the transaction, or its
innermost savepoint, and frees those locks. Predicates read the committed `db.rows`. For several
tables, use keys such as `("outbox", req.id)`.

An attempt takes a connection from a pool and puts it back when it ends, with any session locks that
it still has. A timeout closes the connection and raises ConnectionFailure. So does the rest of the
`with` block. The next statement after that uses a new connection, and can overtake the old one. [7]

Faults
  crash         The transaction rolls back some time later, and keeps its locks until then. [4]
  lost-reply    Like the next two, it strikes any statement, BEGIN, COMMIT and ROLLBACK included.
                A COMMIT that times out may have happened.
  late-request  A statement or a COMMIT still arrives, on the connection that was closed.
  lost-request  A statement never arrives. Or the connection drops under a running attempt: its locks
                are free at once, and its next statement raises ConnectionFailure. [4]

Sources
  [1] "Transaction Isolation" and [2] "Explicit Locking" in the manual's source,
      https://github.com/postgres/postgres/blob/627e360358e3beb67cd2f54393835f979c5e30b7/doc/src/sgml/mvcc.sgml
  [3] https://postgresql.org/docs/current/index-unique-checks.html
  [4] https://www.postgresql.org/docs/9.6/static/protocol-overview.html
  [5] https://www.postgresql.org/docs/15/functions-sequence.html
  [6] Seen on a PostgreSQL 15 server, which the tests compare with this contract.
  [7] PEP 249, and the classes of psycopg 3: https://www.psycopg.org/psycopg3/docs/api/errors.html

Left out
  Shared locks, foreign keys, deferred constraints, mixed isolation levels, replicas and failover,
  a pool that runs empty, and a pooler that changes the connection under a running attempt. A
  timeout is the client's own, not the server's statement_timeout. A statement that does not wait is
  not overtaken after its snapshot, and in most models it does not wait for a late first statement.
"""

from typing import Any
from __builtins__ import *

LEVELS: Any

NO_ROW: Any

class DatabaseError(Exception):
    """Any error from the server or the connection. It does not say that nothing was committed. [7]"""

class IntegrityError(DatabaseError):
    """Class 23: a constraint refused the statement."""

class OperationalError(DatabaseError):
    """A broken connection, but also a failure to serialize, a deadlock or a lock that is taken. [7]"""

class ConnectionFailure(OperationalError, Timeout):
    """The connection timed out or has dropped. After the `with` block the attempt gets a new one."""

class UniqueViolation(IntegrityError):
    """23505: the key exists, or a value of another unique index does. [3]"""

class SerializationFailure(OperationalError):
    """40001: run the whole transaction again. Never raised at read committed. [1]"""

class DeadlockDetected(OperationalError):
    """40P01: transactions waited for each other. Any of them may be the one to be aborted. [2]"""

class LockNotAvailable(OperationalError):
    """55P03: `nowait=True` met a row that another transaction holds. [6]"""

class InFailedSqlTransaction(DatabaseError):
    """25P02: an earlier error aborted this transaction, so it takes no more statements. [6]"""

class Postgres:
    """A database whose rows have one primary key. `isolation` applies to every statement. [1]

    read committed   Each statement sees what was committed when it began.
    repeatable read  A transaction sees what was committed when its first statement began.
    serializable     As repeatable read, and what commits is as if run one at a time. The server
                     also raises false alarms, so a transaction that has read anything may get a
                     SerializationFailure once another has committed a change since its snapshot.

    `unique={"users": "email"}` adds a unique index to a table, or with the name None to the rows
    whose keys name no table. An index is a column, or a function of the row; a list gives several.
    None is never a duplicate, so a function can stand for a partial index.

    With `pool=False` a connection closes some time after its attempt has ended.
    """
    _READS: Any
    _USES: Any
    _deletes: Any
    _filters: Any
    _is_read: Any
    _is_watched: Any
    _lingering_: Any
    ahead: Any
    closing: Any
    failed: Any
    indexes: Any
    isolation: Any
    locks: Any
    pool: Any
    rows: Any
    sequences: Any
    session_locks: Any
    snapshots: Any
    transactions: Any

    def __init__(self, isolation: Any = "read committed", rows: Any = None, unique: Any = None, pool: Any = True) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def __disconnect__(self, closed: Any, late: Any) -> Any: ...

    def transaction(self) -> Any:
        """BEGIN, for `with`. The block ends in COMMIT, or in ROLLBACK on an exception.

        If an error was caught inside the block, COMMIT rolls back and raises nothing. [6] A block
        inside another is a SAVEPOINT: an exception that leaves it undoes only what it did.
        """

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any: ...

    def get(self, key: Any, for_update: Any = False, nowait: Any = False) -> Any:
        """SELECT: the row, or None. It never waits, unless `for_update` locks the row. [1]

        FOR UPDATE waits and fails as `update` does, or with `nowait` raises LockNotAvailable instead
        of waiting. A row that does not exist cannot be locked.
        """

    def scan(self, table: Any = None, where: Any = None, for_update: Any = False, skip_locked: Any = False, limit: Any = None, nowait: Any = False) -> Any:
        """SELECT ... ORDER BY key: a dict of the rows for which `where(row)` is true.

        With `table`, only keys of the form `(table, ...)`. `for_update` locks the rows one by one.
        Instead of waiting for one that another holds, `skip_locked` leaves it out, and `nowait`
        raises LockNotAvailable. [6]
        """

    def insert(self, key: Any, row: Any, on_conflict: Any = None, returning: Any = False) -> Any:
        """INSERT: True if it wrote. It first waits for any uncommitted change to the key. [3]

        If the key then exists, or a value of another unique index does: UniqueViolation, unless
        `on_conflict` is one of these. The last three cover only the key.

          "nothing"         ON CONFLICT DO NOTHING: False.
          "nothing on key"  ON CONFLICT (key) DO NOTHING: False.
          "update"          ON CONFLICT (key) DO UPDATE: the row is replaced.
          a function        The same, and the new row is `on_conflict(old_row)`.

        With `returning`, the result is the row that it wrote, or None: not the row that was there.

        Above read committed, `on_conflict` gets a SerializationFailure from a row that is newer than
        its snapshot. [1] [6] And if the key is free only because of a newer delete, the transaction
        has two rows: a read gives either. [6]
        """

    def update(self, key: Any, row: Any, where: Any = None, returning: Any = False) -> Any:
        """UPDATE: True if the row exists and `where(old_row)` is true. It waits for the row's lock.

        If `row` is a function, the new row is `row(old_row)`, as in SET n = n + 1. With `returning`,
        the result is the new row, or None.

        If another transaction has changed the row since the snapshot, read committed tests `where`
        again on the new row, and the higher levels raise SerializationFailure. [1]
        """

    def delete(self, key: Any, where: Any = None, returning: Any = False) -> Any:
        """DELETE: True if it removed the row, or with `returning` that row. It waits and fails as `update` does. [1]"""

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

        It takes as many unlocks as locks, or the end of the connection, to free it. The end of the
        attempt does not: the lock goes back to the pool, and to whoever gets that connection. [6]
        """

    def try_advisory_lock(self, key: Any) -> Any:
        """pg_try_advisory_lock: the same, but False instead of waiting. [2]"""

    def advisory_unlock(self, key: Any) -> Any:
        """pg_advisory_unlock: False if this connection did not hold the lock for its session. [2]"""

    def connection_closes(self) -> Any:
        """The server notices that a client has gone: it rolls back and frees the locks. [4]"""

    def connection_drops(self) -> Any:
        """The same under a client that is still there and holds a lock, at the cost of a `lost-request`."""

    def _is_unseen(self) -> Any:
        """Whether the locks of a closed connection can only make a statement wait for the row that it names."""

    def _is_moot(self, txn: Any, failure: Any, method: Any, arguments: Any) -> Any:
        """Whether a late call would commit nothing, and take no lock that matters."""

    def _doom(self, owner: Any, key: Any) -> Any:
        """Keeps of a transaction only what decides whether its late statement locks this key."""

    def _changed(self, txn: Any) -> Any: ...

    def _close(self, owner: Any) -> Any: ...

    def _held_by(self, owner: Any) -> Any: ...

    def _hand_over(self, owner: Any, heir: Any) -> Any: ...

    def _is_in_pool(self, owner: Any) -> Any: ...

    def _draw_from_pool(self) -> Any:
        """An attempt with no locks of its own may get a connection on which another left some."""

    def _has_one_snapshot(self) -> Any: ...

    def _sees_only_commits(self) -> Any:
        """Whether an insert can tell nothing of the others but what they have committed by the time it ends."""

    def _heeds_snapshots(self) -> Any:
        """Whether any statement can tell that it has waited."""

    def _transaction(self) -> Any:
        """The caller's transaction. BEGIN changes nothing, so the first statement opens it."""

    def _start(self, read: Any = None, is_private: Any = False) -> Any:
        """Begins a statement, or takes up the one that was waiting, with its snapshot."""

    def _finish(self, txn: Any, result: Any) -> Any: ...

    def _trim(self, txn: Any) -> Any:
        """Between two statements, read committed needs no snapshot, and an empty transaction nothing."""

    def _fail(self, error: Any) -> Any: ...

    def _roll_back_to_savepoint(self, txn: Any) -> Any: ...

    def _leave_savepoint(self, rolls_back: Any) -> Any: ...

    def _commit(self, txn: Any) -> Any: ...

    def _end(self, owner: Any) -> Any: ...

    def _forget_snapshot(self, owner: Any) -> Any: ...

    def _latest(self, txn: Any, key: Any) -> Any: ...

    def _see(self, txn: Any, key: Any) -> Any: ...

    def _is_changing(self, txn: Any, key: Any) -> Any: ...

    def _write(self, txn: Any, key: Any, row: Any) -> Any:
        """Whoever adds or removes a value of a unique index holds its entry, so that others wait. [3]"""

    def _entries(self, key: Any, row: Any) -> Any: ...

    def _rows_with(self, txn: Any, entry: Any) -> Any: ...

    def _rivals(self, txn: Any, key: Any, row: Any) -> Any:
        """The key of a row that has one of this row's unique values, in a list."""

    def _lock_row(self, txn: Any, key: Any, where: Any, if_locked: Any = "wait", is_one_of_many: Any = False) -> Any: ...

    def _advisory_lock(self, key: Any, waits: Any, for_session: Any) -> Any: ...

    def _is_free(self, lock: Any) -> Any: ...

    def _lock(self, txn: Any, lock: Any, afresh: Any = False) -> Any: ...

    def _let_linger(self, txn: Any) -> Any: ...

    def _pass_lingering(self, txn: Any, lock: Any, only_if_changed: Any = False, afresh: Any = False) -> Any:
        """Either the server has not yet noticed that a lock's holder is gone, or all its locks are free."""

    def _unlock(self, locks: Any) -> Any: ...

    def _wait_for(self, txn: Any, lock: Any, afresh: Any = False) -> Any:
        """Blocks. Whoever queues for a lock that is part of a cycle may be aborted."""

    def _note_read(self, txn: Any, read: Any) -> Any: ...

    def _warn(self, other: Any, txn: Any, mine: Any, changed: Any) -> Any:
        """Tells an open transaction what it can no longer do, now that `txn` commits."""

    def _is_anomaly(self, txn: Any, also_writes: Any) -> Any: ...

    def _may_raise_false_alarm(self, txn: Any) -> Any: ...

    def __enter__(self) -> Any: ...
