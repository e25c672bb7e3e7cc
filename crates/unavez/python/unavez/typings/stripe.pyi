# Written by `unavez stubs`, which overwrites it.
"""Stripe (API v1): charges and refunds with idempotency keys, search, and webhooks.

    stripe = Stripe()
    charge = stripe.create_charge(req, idempotency_key=req.id)

A charge is the action for its request, and `req.payload` stands for its parameters. A charge is a
dict with "id", "request" and "refunded". Predicates read `stripe.charges`, keyed by `req.id`.
This contract follows the documentation and was not run against the service.

Faults
  decline          The card is declined: CardError, which the key replays. That a decline is
                   stored follows from [1]; a sentence that says so is unconfirmed.
  server-error     A 500: APIError, which the key replays. The operation may yet be rolled
                   forward, at any later time. [2]
  rate-limit       A 429: RateLimitError. It comes before the key is looked at, so it is not
                   stored and says nothing about earlier tries. [2]
  slow-request     The caller gets Timeout while Stripe works on. Until that ends, the same key
                   gets IdempotencyKeyInUse. [2]
  key-expiry       A key is pruned, which may happen after 24 hours. It then starts anew. [1]
  stale-read       A search misses a charge, or its refund. [3]
  redelivery       An event arrives again after its acknowledgement. [4] It may also arrive while
                   it is being handled; whether deliveries overlap is unconfirmed.
  duplicate-event  A second event, with another id, announces the same change. [4]
  webhook-expiry   Stripe stops sending an event, as it does after three days. [4]

Sources
  [1] https://docs.stripe.com/idempotency
  [2] https://docs.stripe.com/error-low-level (in part from a third party's copy)
  [3] https://stripe.com/docs/search
  [4] https://docs.stripe.com/webhooks (from a third party's copy)

Left out
  PaymentIntents and their states, capture, partial refunds, disputes, signatures, API v2, and the
  retries that an SDK makes by itself. All charges for one `req.id` share one charge id. A failed
  charge leaves no object and no event.
"""

from typing import Any
from __builtins__ import *

class StripeError(Exception):
    """Any error from the API."""

class CardError(StripeError):
    """402: the card was declined. Nothing was charged."""

class APIError(StripeError):
    """500: indeterminate. The operation may have happened, or may happen later. [2]"""

class RateLimitError(StripeError):
    """429: this try did nothing. An earlier one may have. [2]"""

class IdempotencyError(StripeError):
    """The key was already used with other parameters or another endpoint. [1]"""

class IdempotencyKeyInUse(StripeError):
    """409, `idempotency_key_in_use`: a request with this key is still running. [2]"""

class InvalidRequestError(StripeError):
    """400 or 404: there is no such charge, or it is already refunded."""

class Stripe:
    """A Stripe account. With `webhooks=True` it sends events, which a `@job` must receive."""
    charges: Any
    events: Any
    keys: Any
    unsettled: Any
    webhooks: Any

    def __init__(self, webhooks: Any = False) -> None: ...

    def create_charge(self, req: Any, idempotency_key: Any = None) -> Any:
        """POST /v1/charges: charges the card and returns the charge.

        A known key replays its first result, success or error, even after a refund. [1]
        """

    def create_refund(self, req: Any, idempotency_key: Any = None) -> Any:
        """POST /v1/refunds: reverses the charge for `req` and returns it. Keys work as above."""

    def retrieve_charge(self, charge_id: Any) -> Any:
        """GET /v1/charges/ID: the charge as it is now."""

    def list_charges(self, req: Any) -> Any:
        """GET /v1/charges: the charges for `req`, with no lag. [3] More may still be on their way."""

    def search_charges(self, req: Any) -> Any:
        """GET /v1/charges/search: the same from an index that can be an hour behind. [3]"""

    def receive_event(self) -> Any:
        """Waits for a webhook, in any order: a dict with "id", "type" and "charge". [4]

        The type is "charge.succeeded" or "charge.refunded". The charge is as it was at the time.
        The event comes again unless this attempt acknowledges it.
        """

    def acknowledge(self, event: Any) -> Any:
        """Answers the webhook with a 2xx, which ends Stripe's retries. [4]"""

    def request_settles(self) -> Any:
        """A slow request finishes, or one that met a 500 is rolled forward or back. [2]"""

    def key_is_pruned(self) -> Any:
        """An idempotency key is forgotten. [1]"""

    def retries_of_an_event_end(self) -> Any:
        """An event that was never acknowledged is not sent again. [4]"""

    def _post(self, endpoint: Any, req: Any, key: Any) -> Any: ...

    def _reply(self, endpoint: Any, req: Any, outcome: Any) -> Any: ...

    def _execute(self, endpoint: Any, req: Any) -> Any: ...

    def _apply(self, endpoint: Any, req: Any) -> Any: ...
