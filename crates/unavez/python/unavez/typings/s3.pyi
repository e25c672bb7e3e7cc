# Written by `unavez stubs`, which overwrites it.
"""Amazon S3: conditional puts, versions, multipart uploads and event notifications.

    bucket = S3()
    bucket.put_object(req.id, "report", if_none_match="*", does=req)

A body is any value, and an ETag stands for its hash: equal bodies have equal ETags. A read that
starts after a write has finished sees it. Of two plain puts the later stays, and nothing is atomic
over two keys. [1] A write with `does=req` is itself the action for that request. Predicates read
`bucket.objects`, the current body of each key, and `bucket.versions`.

After a timeout the SDK sends a write again without a word, so it can be applied twice, or be refused
because of its own first try. See `botocore`. This contract follows the documentation and was not run
against the service.

Faults
  conflict    A conditional write meets another, and gets ConditionalRequestConflict. [2]
  redelivery  An event arrives again, after its acknowledgement or while it is being handled. [3]
  A 500 is a kind of `Timeout` here, and so is an error in the body of a 200. [2]

Sources
  [1] Welcome.md, [3] NotificationHowTo.md and notification-content-structure.md, [4] mpuoverview.md, under
      https://github.com/awsdocs/amazon-s3-userguide/tree/229242ce4e3928e1c60ff1e1a2710a2673b12486/doc_source
  [2] data/s3/2006-03-01/service-2.json in botocore 1.45

Left out
  Copies, replication, lifecycle rules, object locks, pages of a listing, suspended versioning, and
  the single event that two writes at once may share in a bucket without versions.
"""

from typing import Any
from __builtins__ import *
from botocore import BotoCoreError as BotoCoreError
from botocore import ClientError as ClientError
from botocore import send_with_retries as send_with_retries

DELETE_MARKER: Any

class NoSuchKey(ClientError):
    """404: there is no such object or version. A write with `if_match` gets it too."""

class NoSuchUpload(ClientError):
    """404: the upload was aborted or completed, perhaps by an earlier try. [2]"""

class InvalidPart(ClientError):
    """400: a listed part is missing, or was replaced by one with another ETag. [2]"""

class PreconditionFailed(ClientError):
    """412: the key is taken or has another ETag, perhaps because of an earlier try. [2]"""

class ConditionalRequestConflict(ClientError):
    """409: nothing was written, and nothing is known about the key. Try again. [2]"""

class S3:
    """A bucket. `objects` is what it holds at the start.

    With `versioning`, each write leaves a version. With `events`, each sends a notification, which a
    `@job` must receive. `resends=False` is an SDK that tries only once.
    """
    deliveries: Any
    events: Any
    notifies: Any
    objects: Any
    resends: Any
    uploads: Any
    versioning: Any
    versions: Any
    writes: Any

    def __init__(self, objects: Any = None, versioning: Any = False, events: Any = False, resends: Any = True) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def get_object(self, key: Any, version_id: Any = None) -> Any:
        """A dict with "Body", "ETag" and "VersionId". Raises NoSuchKey."""

    def list_objects(self, prefix: Any = "") -> Any:
        """The keys that start with `prefix`, in order."""

    def list_object_versions(self, key: Any) -> Any:
        """The ids of the key's versions and delete markers, newest first."""

    def put_object(self, key: Any, body: Any, if_none_match: Any = None, if_match: Any = None, does: Any = None) -> Any:
        """Creates or replaces the object, and returns a dict with its "ETag" and "VersionId". [2]

        `if_none_match="*"` writes only if the key is free, and `if_match` only if the object has that
        ETag. Otherwise it raises PreconditionFailed.
        """

    def delete_object(self, key: Any, version_id: Any = None, if_match: Any = None, does: Any = None) -> Any:
        """Removes the object, or with versioning covers it with a delete marker. [2]

        With `version_id` it removes that version for good, and the one before it may become current.
        """

    def create_multipart_upload(self, key: Any) -> Any:
        """Starts an upload and returns its id. Each call starts another. [4]"""

    def upload_part(self, upload_id: Any, part_number: Any, body: Any) -> Any:
        """Returns the part's ETag. Sending a part number again replaces that part. [4]"""

    def complete_multipart_upload(self, upload_id: Any, parts: Any, if_none_match: Any = None, if_match: Any = None, does: Any = None) -> Any:
        """Writes the object, whose body is the tuple of the parts, as `put_object` does. [2] [4]

        `parts` is a dict of their ETags by number. After a ConditionalRequestConflict the upload is
        gone, and must start from nothing.
        """

    def abort_multipart_upload(self, upload_id: Any) -> Any:
        """Drops the upload and its parts. [4]"""

    def receive_event(self) -> Any:
        """Waits for a notification, in any order. It comes again unless this attempt acknowledges it. [3]

        It is a dict with "eventName" ("ObjectCreated" or "ObjectRemoved"), "key", "versionId" and
        "sequencer", which orders the events of one key and no others.
        """

    def acknowledge(self, event: Any) -> Any:
        """Tells whatever carries the notifications that this one was handled."""

    def _describe(self, key: Any) -> Any: ...

    def _test(self, key: Any, if_none_match: Any, if_match: Any) -> Any: ...

    def _upload(self, upload_id: Any) -> Any: ...

    def _write(self, key: Any, body: Any, does: Any) -> Any: ...

    def _count(self, key: Any) -> Any: ...

    def _show(self, key: Any, body: Any, does: Any) -> Any: ...

    def _notify(self, key: Any, name: Any, sequencer: Any, version_id: Any) -> Any: ...
