# Written by `unavez stubs`, which overwrites it.
"""Amazon DynamoDB: conditional writes, reads that are stale by default, transactions and lazy TTL.

    table = DynamoDB()
    table.put_item(req.id, {"status": "INPROGRESS"}, condition=attribute_not_exists, ttl=30)

A condition is a function of the latest item, which is None if there is none. (That conditions see
the latest value is unconfirmed.) A write with `does=req` is itself the action for that request.
Predicates read `table.items`. This contract follows the documentation and was not run against the
service.

After a timeout the SDK sends a write again without a word, so it can be applied twice, or be refused
because of its own first try. See `botocore`.

An item written with `ttl`, in seconds, gets two attributes: "_expires" stands for its timestamp, and
"expired" for comparing that with the time. An item that is read and put back keeps them. An expired
item stays, for reads and for conditions, until it is deleted some time later. [5]

With `timing`, "expired" turns true exactly when the ttl ends, and a client token lasts at least ten
minutes. Without, a ttl under an hour is a lease, which runs out at any time after the attempt that
set it has ended, or if that attempt never got the reply. A longer one is meant to outlast the retries.

Faults
  replica-lag           A copy misses this write. Any later read that is not consistent may return
                        what it replaced. [1] That reads never go back in time is unconfirmed, so
                        here they can.
  transaction-conflict  A transaction is cancelled because it met another, or finds that an earlier
                        call with its token is still in progress. [4] [6]
  pause                 A lease runs out while the attempt that set it is still running.
  key-expiry            A ttl of an hour or more runs out, or a client token's ten minutes do. [4]
  A 500 is a kind of `Timeout` here: the write may or may not have happened. [3]

Sources, under
https://github.com/awsdocs/amazon-dynamodb-developer-guide/tree/bfe8e5ee42f3cae9f0b58580f8d3816d21781d6a/doc_source
  [1] HowItWorks.ReadConsistency.md
  [2] WorkingWithItems.md
  [3] Programming.Errors.md
  [4] transaction-apis.md
  [5] howitworks-ttl.md
  [6] data/dynamodb/2012-08-10/service-2.json in botocore 1.45

Left out
  Queries, scans, indexes, batches, streams, global tables, throttling, TransactGetItems, and a
  single write that fails because it meets a transaction. For several tables in one transaction,
  use keys such as `("orders", req.id)`.
"""

from typing import Any
from __builtins__ import *
from botocore import BotoCoreError as BotoCoreError
from botocore import ClientError as ClientError
from botocore import send_with_retries as send_with_retries

LONG: Any

PASSED: Any

class ConditionalCheckFailedException(ClientError):
    """The condition was false, perhaps because of an earlier try. [2]

    `args[0]` is the item if the write asked for it with `return_old=True`, and otherwise None. [6]
    """

class TransactionCanceledException(ClientError):
    """Nothing was written by this try. `args[0]` has a reason for each action. [4]

    A reason is "None", "ConditionalCheckFailed" or, for a contested item, "TransactionConflict". [6]
    """

class TransactionInProgressException(ClientError):
    """An earlier call with this token has not finished. It may well succeed. [6]"""

class IdempotentParameterMismatchException(ClientError):
    """The client token was already used with other parameters. [4]"""

def attribute_not_exists(item: Any) -> Any:
    """The condition that there is no item."""

def attribute_exists(item: Any) -> Any:
    """The condition that there is an item."""

def Put(key: Any, item: Any, condition: Any = None, ttl: Any = None) -> Any:
    """`put_item` as an action of `transact_write_items`."""

def Update(key: Any, update: Any, condition: Any = None, ttl: Any = None) -> Any:
    """`update_item` as an action of `transact_write_items`."""

def Delete(key: Any, condition: Any = None) -> Any:
    """`delete_item` as an action of `transact_write_items`."""

def ConditionCheck(key: Any, condition: Any) -> Any:
    """An action of `transact_write_items` that only tests an item."""

class DynamoDB:
    """A table. `items` is what it holds at the start. `resends=False` is an SDK that tries only once.

    `return_old=True` on a write is ReturnValuesOnConditionCheckFailure="ALL_OLD".
    """
    items: Any
    resends: Any
    stale: Any
    tokens: Any

    def __init__(self, items: Any = None, resends: Any = True) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def get_item(self, key: Any, consistent_read: Any = False) -> Any:
        """The item, or None. Only a consistent read is sure to see every completed write. [1]"""

    def put_item(self, key: Any, item: Any, condition: Any = None, ttl: Any = None, does: Any = None, return_old: Any = False) -> Any:
        """Creates or replaces the item, if the condition holds. [2]"""

    def update_item(self, key: Any, update: Any, condition: Any = None, ttl: Any = None, does: Any = None, return_old: Any = False) -> Any:
        """Stores `update(item)`, atomically, and returns it. A repeat applies it again. [2]

        It creates an item that does not exist. The item's ttl stays unless a new one is given.
        """

    def delete_item(self, key: Any, condition: Any = None, does: Any = None, return_old: Any = False) -> Any:
        """Removes the item, if the condition holds. [2]"""

    def transact_write_items(self, actions: Any, client_request_token: Any = None, does: Any = None) -> Any:
        """Applies all of a list of Put, Update, Delete and ConditionCheck, or none. [4]

        Repeating a successful call with its token changes nothing and succeeds. Of the parameters,
        the functions are not compared. A `ttl` is a timestamp among them: another attempt computes
        another, and the same attempt may.
        """

    def item_expires(self) -> Any:
        """The time in an item's ttl passes. The item stays, with "expired" true. [5]"""

    def expired_item_is_deleted(self) -> Any:
        """The background process removes an expired item. [5]"""

    def client_token_expires(self) -> Any:
        """A client token is forgotten, so a repeat is a new transaction. [4]"""

    def _allows(self, action: Any) -> Any: ...

    def _write_one(self, action: Any, does: Any, return_old: Any) -> Any: ...

    def _apply(self, actions: Any, does: Any) -> Any: ...

    def _timestamp(self, old: Any, ttl: Any) -> Any:
        """A moment in a list or, without `timing`, LONG or the attempt that a lease waits for."""

    def _expiring(self, item: Any, timestamp: Any) -> Any: ...

    def _store(self, key: Any, item: Any) -> Any: ...
