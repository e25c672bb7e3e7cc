# Written by `unavez stubs`, which overwrites it.
"""The AWS SDK for Python, which the contracts `dynamodb`, `s3` and `sqs` share.

    from botocore import ClientError

After a timeout or a 500 the SDK sends the same request again, without telling its caller. [1] One
outage can outlast all of its tries, so here each failure leads either to a resend or to an error.
A service that is made with `resends=False` has an SDK that tries only once.

Sources
  [1] data/_retry.json, retryhandler.py and exceptions.py in botocore 1.45
"""

from typing import Any
from __builtins__ import *

class ClientError(Exception):
    """Any error that the service answers with. It does not say that nothing happened."""

class BotoCoreError(Exception):
    """An error of the SDK itself. It is no ClientError."""

class ReadTimeoutError(BotoCoreError, Timeout):
    """No answer came. The request may have been carried out, or may still be."""

class InternalServerError(ClientError, Timeout):
    """A 500, which says no more than a timeout, but is caught by `except ClientError`."""

def send_with_retries(send: Any, resends: Any, reads: Any = False) -> Any:
    """The `__client__` of an AWS service. A call that only `reads` is harmless when late, and gains nothing from a resend."""
