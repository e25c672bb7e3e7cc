# Written by `unavez stubs`, which overwrites it.
"""Redis: string keys that expire, as used for locks and for remembering requests.

    cache = Redis()
    token = unique()
    if cache.set("lock", token, nx=True, px=30000):
        cache.compare_and_delete("lock", token)

Each command is atomic. After a timeout redis-py reconnects and sends the command again without a
word, so it can run twice, and a late one can be overtaken. [6] Predicates read `cache.keys`.

With `timing`, a key goes exactly when its time to live ends, and with no fault. Without, one under an
hour is a lease, which runs out at any time after the attempt that set it has ended, or if that
attempt never got the reply. A longer one is meant to outlast the retries.

Faults
  pause       A lease runs out while the attempt that set it is still running. [1]
  key-expiry  A time to live of an hour or more runs out. [1]
  failover    Replication is asynchronous: this write and all later ones miss the replica, which may
              then be promoted. A restart from an old snapshot looks the same. [2] [3]
  eviction    A key is dropped to free memory, if `maxmemory_policy` allows that. [5]

Sources, under https://github.com/redis/redis-doc/tree/1044224477fceacc5af56a636b0a7495d19e533c
  [1] commands/set.md
  [2] docs/management/replication.md
  [3] docs/manual/patterns/distributed-locks.md
  [4] Seen on a Redis 7 server. The tests compare the commands, expiry, eviction and a failover
      with this contract.
  [5] docs/reference/eviction/index.md, at commit 2b86e5cd
  [6] redis-py 8.2: `Redis(retry=...)` in client.py, and exceptions.py

Left out
  Other data types, MULTI and WATCH, other scripts, reads from replicas, two primaries at once,
  Redlock, writes refused for lack of memory, and WAIT, which does not prevent the loss. Values keep
  their type instead of becoming strings.
"""

from typing import Any
from __builtins__ import *

LONG_FROM: Any

LONG: Any

class RedisError(Exception):
    """Any error from the server or the connection. It does not say that the command did nothing. [6]"""

class ResponseError(RedisError):
    """The server refused the command."""

class ConnectionError(RedisError, Timeout):
    """The connection broke. The command may have run, more than once, or may still run."""

class TimeoutError(RedisError, Timeout):
    """The reply did not come in time. It says no more than a ConnectionError, and is not one."""

class Redis:
    """A primary with an asynchronous replica.

    `maxmemory_policy` is "noeviction", "volatile-..." (only keys with a time to live) or
    "allkeys-...". The default here is the worst of them; the server's own is "noeviction".
    `resends=False` is a client whose retries are turned off.
    """
    evicts: Any
    expiries: Any
    keys: Any
    replica: Any
    resends: Any

    def __init__(self, maxmemory_policy: Any = "allkeys-lru", resends: Any = True) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def get(self, key: Any) -> Any:
        """GET: the value, or None."""

    def set(self, key: Any, value: Any, nx: Any = False, xx: Any = False, px: Any = None, ex: Any = None, keepttl: Any = False) -> Any:
        """SET: True, or None if `nx` finds the key or `xx` does not. [1]

        `px` is a time to live in milliseconds and `ex` one in seconds. The old one is discarded
        unless `keepttl` is true.
        """

    def delete(self, key: Any) -> Any:
        """DEL: the number of keys removed, whoever set them. [1]"""

    def incr(self, key: Any) -> Any:
        """INCR: adds one, counting from 0, and returns the result. The time to live stays. [4]"""

    def pexpire(self, key: Any, milliseconds: Any) -> Any:
        """PEXPIRE: 1 if the key exists and now has this time to live, else 0. [4]"""

    def compare_and_delete(self, key: Any, value: Any) -> Any:
        """The script that releases a lock: DEL, only if the key holds this value. [1]"""

    def compare_and_pexpire(self, key: Any, value: Any, milliseconds: Any) -> Any:
        """The script that extends a lock: PEXPIRE, only if the key holds this value. [3]"""

    def key_expires(self) -> Any:
        """A time to live runs out. [1]"""

    def key_is_evicted(self) -> Any:
        """A key is dropped before its time. [5]"""

    def replica_is_promoted(self) -> Any:
        """A replica that has fallen behind takes over, without the writes that it missed. [3]"""

    def _expiry(self, key: Any, ttl: Any) -> Any: ...

    def _may_miss_the_replica(self) -> Any: ...

    def _write(self, key: Any, value: Any, expiry: Any) -> Any: ...

    def _drop(self, key: Any) -> Any: ...
