# Written by `unavez stubs`, which overwrites it.
"""The services that every model can use without an import."""

from typing import Any
from __builtins__ import *

class KeyMismatch(Exception):
    """The idempotency key was already used with another payload."""

class Declined(Exception):
    """The provider refused for good. Nothing happened."""

class Table:
    """A durable key-value store. Each method is one atomic statement.

    A write with `does=req` is itself the action for that request. If such a `put` rests on a `get` or
    `scan` that is out of date, it is a lost update: it reverses the actions of other ids that it wipes out.

    `pruned` and `lease` are True, or a number of seconds.
    """
    _kept_until: Any
    _lease_ends: Any
    earlier: Any
    leases: Any
    pruned: Any
    replicated: Any
    rows: Any

    def __init__(self, pruned: Any = False, replicated: Any = False) -> None: ...

    def get(self, key: Any) -> Any:
        """The row, or None."""

    def get_from_replica(self, key: Any) -> Any:
        """Like `get`, but a stale read gives any earlier row. Needs `replicated=True`."""

    def scan(self) -> Any:
        """Every row, as a dict that is sorted by key."""

    def put(self, key: Any, row: Any, does: Any = None) -> Any:
        """Write the row, whatever was there. Writing None deletes it."""

    def insert(self, key: Any, row: Any, lease: Any = False, does: Any = None) -> Any:
        """Write only if the key is free. A leased row expires unless it is rewritten."""

    def swap(self, key: Any, old: Any, new: Any, does: Any = None) -> Any:
        """Write `new` only if the row equals `old`, and say whether it did."""

    def delete(self, key: Any) -> Any:
        """Remove the row, if there is one."""

    def lease_runs_out(self) -> Any:
        """A leased row goes when its time is up. With no time: once its holder has ended, or sooner if it pauses."""

    def row_is_pruned(self) -> Any:
        """With `pruned`, a row may be cleaned away: that long after its last write or, if it is True, at any time."""

    def _write(self, key: Any, row: Any, does: Any = None, unconditional: Any = False) -> Any: ...

class Memory(Table):
    """A `Table` in the memory of a process: a cache, a set of what has been seen.

    Each process has its own, and a crash puts it back to what it was at the start. A call never times out.
    """

class Provider:
    """An outside system that performs the action: a charge, a mail, a shipment.

    Its methods take a request, a request's id, a part such as `(req, "receipt")`, or any other name.
    """
    _USES: Any
    _is_read: Any
    _kept_until: Any
    _keys_last: Any
    declines: Any
    done: Any
    keys: Any

    def __init__(self, declines: Any = False, keys_last: Any = None) -> None:
        """`keys_last` is the seconds for which it keeps a key, from its first use."""

    def act(self, req: Any, key: Any = None) -> Any:
        """Perform the action. A known key replays its first outcome instead."""

    def find(self, req: Any) -> Any:
        """Search the provider's records, which can lag behind its actions."""

    def cancel(self, req: Any) -> Any:
        """Reverse the action. Its key stays used, so acting with it again does nothing."""

    def key_expires(self) -> Any:
        """The provider forgets an idempotency key: once its time is up or, with no time, as a fault."""

class Queue:
    """An unordered at-least-once queue. A message that is not acknowledged comes back."""
    _hidden_until: Any
    _visibility: Any
    copies: Any
    ready: Any
    taken: Any

    def __init__(self, copies: Any = 2, visibility: Any = None) -> None:
        """Copies of one message beyond `copies` are merged, so a relay that resends is finite.

        `visibility` is the seconds for which a taken message stays hidden.
        """

    def send(self, message: Any) -> Any:
        """Add a message."""

    def receive(self) -> Any:
        """Wait for a message and take it. Any of those that are ready may come first."""

    def ack(self, message: Any) -> Any:
        """Remove a message for good, if this attempt still holds it."""

    def message_comes_back(self) -> Any:
        """A taken message is ready again when its time is up. With no time: once its holder has ended, or sooner if it pauses."""

    def _release(self, message: Any, holder: Any) -> Any: ...

class Operator:
    """A person who waits until nothing is in flight, finds out what happened and settles it."""

    def review(self, req: Any) -> Any:
        """Hand the operation to a person. From then on it counts as settled."""
