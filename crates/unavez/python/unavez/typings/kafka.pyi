# Written by `unavez stubs`, which overwrites it.
"""Apache Kafka: partitions, offsets, automatic commits, rebalances, producers and transactions.

    kafka = Kafka(partitions=2, enable_auto_commit=False)

    @job(workers=2)
    def consume():
        while True:
            record = kafka.poll()
            kafka.commit(record)

Each attempt is one producer and one consumer. A record is a dict with "topic", "partition",
"offset", "key", "value" and the reader's "group". Predicates read `kafka.log[topic, partition]`, a
list of `(key, value)`, and `kafka.committed[group, topic, partition]`. This contract follows the
documentation and was not run against a broker. `timing` changes none of its faults.

Faults
  crash             Also: a process dies with records in its buffer, even after it has answered. [1]
  delivery-timeout  A buffered record ends in an error. It may be in the log all the same. [1]
  lost-reply        Also: without idempotence, the producer's own resend adds a copy. [1]
  rebalance         A running consumer loses a partition, because it was silent or polled too late.
                    The next owner starts from the committed offset, while this one works on. [2]

Sources, under https://github.com/apache/kafka/tree/trunk/clients/src/main/java/org/apache/kafka/clients
  [1] The class comment of producer/KafkaProducer.java
  [2] The class comment of consumer/KafkaConsumer.java
  Both were read in stored copies of mixed age. That clients built on librdkafka commit in the
  background, and are not idempotent by default, is unconfirmed.

Left out
  Batches from `poll`, replication and acks below "all", retention, compaction, a change in the
  number of partitions, and auto.offset.reset: a new group starts at the first record.
"""

from typing import Any
from __builtins__ import *

TOPIC: Any

GROUP: Any

FAILED: Any

class KafkaError(Exception):
    """Any error from the client. It does not say that a record was not written. [1]"""

class KafkaTimeoutError(KafkaError, Timeout):
    """No answer came. The record, the offset or the commit may have been written, or may still be."""

class CommitFailedError(KafkaError):
    """The partition has gone to another consumer, which reads the record again. [2]"""

class ProducerFencedError(KafkaError):
    """Another producer has taken this transactional id, and this one's transaction is aborted. [1]"""

class Kafka:
    """A cluster whose topics each have this many `partitions`. Order holds only within one.

    enable_auto_commit  True: the position is committed in the background, as soon as `poll` has
                        returned the record. "on poll": by a later `poll`, as in the Java client.
                        False: only by `commit`. [2]
    enable_idempotence  The producer's own resends add no copy. That never covers a second `send`. [1]
    isolation_level     Only "read_committed" hides what a transaction has not committed. [1]

    Copies of one record in a partition beyond `copies` are merged, and the report says so.
    """
    assigned: Any
    auto_commit: Any
    buffers: Any
    committed: Any
    copies: Any
    hides_open: Any
    idempotent: Any
    log: Any
    partitions: Any
    placed: Any
    transactions: Any

    def __init__(self, partitions: Any = 1, enable_auto_commit: Any = True, enable_idempotence: Any = True, isolation_level: Any = "read_uncommitted", copies: Any = 3) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def send(self, value: Any, key: Any = None, topic: Any = ..., partition: Any = None) -> Any:
        """Only fills the producer's buffer, which is sent some time later. [1]

        Records with one `key` go to one partition, and those with none to any.
        """

    def flush(self) -> Any:
        """Waits for all that this attempt has sent, and raises KafkaError if any of it failed."""

    def send_and_wait(self, value: Any, key: Any = None, topic: Any = ..., partition: Any = None) -> Any:
        """`send`, then a wait for the broker's answer. After an error the record may still be written. [1]"""

    def transaction(self, transactional_id: Any) -> Any:
        """For `with`: what is sent and committed inside counts together, at the end of the block. [1]

        It fences the id's last owner. If the end of the block times out, the outcome is open.
        """

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any: ...

    def poll(self, topic: Any = ..., group: Any = ...) -> Any:
        """Waits for the next record of any partition that this consumer has, or can be given. [2]"""

    def commit(self, record: Any) -> Any:
        """Commits the offset after this record, so also every earlier one of its partition. [2]

        Raises CommitFailedError if the partition has gone. Inside a transaction it is
        send_offsets_to_transaction, and counts when that commits.
        """

    def assign(self, topic: Any = ..., group: Any = ...) -> Any:
        """Waits to be given one more partition, and returns its number: the moment to `seek`. [2]"""

    def seek(self, partition: Any, offset: Any, topic: Any = ..., group: Any = ...) -> Any:
        """The next `poll` of this partition starts at `offset`. Raises KafkaError if it has gone. [2]"""

    def buffer_is_sent(self) -> Any:
        """A producer sends its oldest record for some partition, or gives up on it. [1]"""

    def buffer_is_lost(self) -> Any:
        """The process of an attempt that has ended dies before it has sent its buffer. [1]"""

    def offset_is_auto_committed(self) -> Any:
        """With `enable_auto_commit=True`, a position is committed whether or not the work is done. [2]"""

    def group_rebalances(self) -> Any:
        """A consumer loses a partition once it has ended, or sooner at the cost of a `rebalance`. [2]"""

    def transaction_times_out(self) -> Any:
        """The broker aborts the transaction of a producer that has ended. [1]"""

    def _place(self, topic: Any, key: Any, partition: Any) -> Any: ...

    def _spread(self, key: Any) -> Any:
        """A key's hash is not known, so every partition is tried. The top level takes them in turn."""

    def _deliver(self, entry: Any) -> Any: ...

    def _append(self, place: Any, record: Any) -> Any: ...

    def _has(self, place: Any) -> Any: ...

    def _take(self, place: Any) -> Any:
        """The caller's position. A new owner waits for any offset that a transaction may yet commit."""

    def _transaction(self) -> Any: ...

    def _finish(self, name: Any, commits: Any) -> Any:
        """No reader has passed an open record, so taking an aborted one out changes no offset that was seen."""

    def __enter__(self) -> Any: ...
