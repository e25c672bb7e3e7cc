# Written by `unavez stubs`, which overwrites it.
"""Amazon SQS: standard and FIFO queues, with visibility timeouts, receipt handles and dead letters.

    queue = StandardQueue()

    @job(workers=2)
    def consume():
        body, receipt_handle = queue.receive_message()
        queue.delete_message(receipt_handle)

A body is any value. Predicates read `queue.messages.values()` and `queue.dead_letters.values()`. After
a timeout the SDK sends a call again without a word, so one `send_message` can add two messages. See
`botocore`. This contract follows the documentation and was not run against the service.

With `timing`, a message is hidden for exactly `visibility_timeout` seconds, and a deduplication id
lasts at least five minutes. Without, a visibility timeout runs out at any time after the attempt
that received the message has ended, or if that attempt never got the reply.

Faults
  pause       The visibility timeout runs out while the receiver is still running. [2]
  redelivery  Standard only: a message arrives again during its visibility timeout, or a copy
              survives its deletion. [1] [2]
  key-expiry  FIFO only: the five minutes of a deduplication id are over. [4]

Sources, under
https://github.com/awsdocs/amazon-sqs-developer-guide/tree/39de636dd41007e232595165587ba162ddc491f4/doc_source
  [1] standard-queues.md
  [2] sqs-visibility-timeout.md
  [3] sqs-queue-message-identifiers.md, and https://docs.aws.amazon.com/goto/WebAPI/sqs/DeleteMessage
  [4] using-messagededuplicationid-property.md
  [5] FIFO-queues-understanding-logic.md and FIFO-queues-exactly-once-processing.md
  [6] https://www.repost.aws/it/knowledge-center/sqs-receipt-handle-error (in Italian)
  [7] sqs-dead-letter-queues.md

Left out
  Batches, empty receives, delays, the retention period, receive request attempt ids, and the
  high-throughput mode. Whether a suppressed duplicate restarts the five minutes is unconfirmed;
  here they may end at any time.
"""

from typing import Any
from __builtins__ import *
from botocore import BotoCoreError as BotoCoreError
from botocore import ClientError as ClientError
from botocore import send_with_retries as send_with_retries

class InvalidParameterValue(ClientError):
    """The receipt handle has expired: the message is visible again, or was received again. [6]"""

class _Queue:
    dead_letters: Any
    in_flight: Any
    max_receive_count: Any
    messages: Any
    notices_lost_receives: Any
    receives: Any
    resends: Any
    visibility_timeout: Any

    def __init__(self, max_receive_count: Any, resends: Any, visibility_timeout: Any) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def change_message_visibility(self, receipt_handle: Any, visibility_timeout: Any) -> Any:
        """0 makes the message visible at once. Another number is a new timeout, from now. [2]

        Raises InvalidParameterValue if the old one has run out. Without `timing`, an extension cannot
        rule out a `pause`.
        """

    def receive_dead_letter(self) -> Any:
        """ReceiveMessage on the dead-letter queue: `(body, receipt_handle)`, for `delete_message`. [7]

        A dead letter says that no receiver deleted the message, not that none carried it out.
        """

    def visibility_timeout_expires(self) -> Any:
        """A message that was received and not deleted becomes visible again. [2]"""

    def message_is_dead_lettered(self) -> Any:
        """A message that was received `max_receive_count` times moves to the dead-letter queue. [7]"""

    def _add(self, body: Any) -> Any: ...

    def _remove(self, message: Any) -> Any: ...

    def _hand_out(self, message: Any) -> Any: ...

    def _hide(self, message: Any) -> Any: ...

    def _is_spent(self, message: Any) -> Any: ...

    def _is_current(self, receipt_handle: Any) -> Any: ...

class StandardQueue(_Queue):
    """At least once, in any order. [1]

    Copies of one body beyond `copies` are merged, so that a relay that resends is finite; the report
    says so if that happens. With `max_receive_count` the queue has a dead-letter queue.
    `resends=False` is an SDK that tries only once.
    """
    copies: Any

    def __init__(self, copies: Any = 3, max_receive_count: Any = None, resends: Any = True, visibility_timeout: Any = 30) -> None: ...

    def send_message(self, body: Any) -> Any:
        """Adds a message, even if an equal one is there."""

    def receive_message(self) -> Any:
        """Waits for a message and hides it: returns `(body, receipt_handle)`. [2]"""

    def delete_message(self, receipt_handle: Any) -> Any:
        """Always reports success. With an old receipt handle, the message may or may not go. [3]"""

class FifoQueue(_Queue):
    """In order within each message group, and deduplicated for five minutes. [4] [5]

    That removes the sender's duplicates. A message can still be received and processed twice. With
    `max_receive_count` the queue has a dead-letter queue, and the group goes on without what moves
    there. [7] `resends=False` is an SDK that tries only once.
    """
    content_based_deduplication: Any
    deduplication_ids: Any
    groups: Any

    def __init__(self, content_based_deduplication: Any = False, max_receive_count: Any = None, resends: Any = True, visibility_timeout: Any = 30) -> None: ...

    def send_message(self, body: Any, message_group_id: Any, message_deduplication_id: Any = None) -> Any:
        """A known deduplication id is accepted and dropped, even after the first was deleted. [4]

        With `content_based_deduplication` the id defaults to the body, which must then be something
        that can be a key: a request, a string, a tuple. [5]
        """

    def receive_message(self) -> Any:
        """Waits for the oldest message of a group with none in flight: `(body, receipt_handle)`. [5]"""

    def delete_message(self, receipt_handle: Any) -> Any:
        """After the visibility timeout it deletes nothing and raises InvalidParameterValue. [2] [6]

        If the message is already gone it may also report success. [3]
        """

    def deduplication_interval_ends(self) -> Any:
        """A deduplication id is forgotten, so a resend is a new message. [4]"""

    def _remove(self, message: Any) -> Any: ...
