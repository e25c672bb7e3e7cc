# Written by `unavez stubs`, which overwrites it.
"""Stripe (API v1) through stripe-python: PaymentIntents, refunds, idempotency keys, search, webhooks.

    stripe = Stripe()
    intent = stripe.create_payment_intent(req, confirm=True, off_session=True, idempotency_key=req.id)

Taking the money is the action for a request, whose payload stands for the parameters. A full refund
that has succeeded reverses it. Objects are dicts, each with its "id", "request" and "status".
Predicates read `stripe.charges`, which has the charge that counts for each `req.id` that was paid:
the newest that is not refunded, or else the newest. This contract follows the documentation and was
not run against the service.

After a timeout the SDK may send a call again without a word, under the caller's key or one of its
own. A call that overlaps another with the same key gets IdempotencyKeyInUse, with no fault. [1] [7]
A call whose caller crashes or gives up while Stripe works on it still goes through.

With `timing`, a key lasts at least 24 hours and an authorization at least 7 days, and then either
can go with no fault. A call that overlaps another waits, so it can take longer than `call`. The
other faults stay faults.

Faults
  decline               The card is declined: CardError, which the key replays. That a decline is
                        stored follows from [1]; a sentence that says so is unconfirmed.
  authentication        The bank asks for 3D Secure: the status is "requires_action", and nothing is
                        paid yet. The customer may then pay, fail or never come back. [5]
  authorization-expiry  A payment that was not captured in time is cancelled. [5]
  refund-pending        A refund is "pending", and succeeds later. [6]
  refund-failure        A refund fails, even one that had "succeeded". The charge stands again. [6]
  server-error          A 500: APIError, which the key replays. The operation may yet be rolled
                        forward, at any later time. [2]
  rate-limit            A 429: RateLimitError. It comes before the key is looked at, so it is not
                        stored and says nothing about earlier tries, not even the SDK's. [2]
  slow-request          The call times out while Stripe works on. [2]
  key-expiry            A key is pruned, which may happen after 24 hours. It then starts anew. [1]
  stale-read            A search misses an object, or its last change. [3]
  redelivery            An event arrives again after its acknowledgement. [4] It may also arrive
                        while it is being handled; whether deliveries overlap is unconfirmed.
  duplicate-event       A second event, with another id, announces the same change. [4]
  webhook-expiry        Stripe stops sending an event, as it does after three days. [4]

Sources
  [1] https://docs.stripe.com/idempotency
  [2] https://docs.stripe.com/error-low-level (in part from a third party's copy)
  [3] https://stripe.com/docs/search
  [4] https://docs.stripe.com/webhooks (from a third party's copy)
  [5] The docstrings of _payment_intent.py in stripe-python 17.2
  [6] https://docs.stripe.com/refunds, and the docstrings of _refund.py in stripe-python 17.2
  [7] _http_client.py and _error.py in stripe-python 17.2

Left out
  Payment methods that stay "processing", partial captures, the charge object of an authorization
  before its capture, disputes, signatures, subscriptions and API v2.
"""

from typing import Any
from __builtins__ import *

EVENTS: Any

READS: Any

class StripeError(Exception):
    """Any error from the API or the connection. It does not say that nothing was charged. [7]"""

class APIConnectionError(StripeError, Timeout):
    """No answer came. The operation may have happened, or may happen later. [7]"""

class CardError(StripeError):
    """402: the card was declined. This try charged nothing."""

class APIError(StripeError):
    """500 or 409: indeterminate. The operation may have happened, or may happen later. [2]"""

class IdempotencyKeyInUse(APIError):
    """409, `idempotency_key_in_use`: a request with this key is still running. [2] [7]"""

class RateLimitError(StripeError):
    """429: this try did nothing. An earlier one may have. [2]"""

class IdempotencyError(StripeError):
    """The key was already used with other parameters or another endpoint. [1]"""

class InvalidRequestError(StripeError):
    """400 or 404. `args[0]` is the code, such as "charge_already_refunded".

    A PaymentIntent whose status rules the call out, perhaps because of an earlier try, gives
    "payment_intent_unexpected_state".
    """

class Stripe:
    """A Stripe account. `resends=False` is an SDK with max_network_retries=0.

    `webhooks` lists the types of event that it sends, which a `@job` must receive: charge.succeeded,
    charge.failed, charge.refunded, refund.updated, refund.failed, and payment_intent.succeeded,
    .payment_failed, .amount_capturable_updated and .canceled. True stands for the first and third.

    It keeps up to `copies` PaymentIntents and paid charges for one `req.id`, so that a loop without a
    key is finite. A further one replaces the newest, and the report says so.
    """
    all_charges: Any
    charges: Any
    copies: Any
    deliveries: Any
    ends: Any
    events: Any
    in_progress: Any
    keys: Any
    payment_intents: Any
    refunds: Any
    resends: Any
    unsettled: Any
    webhooks: Any

    def __init__(self, webhooks: Any = False, resends: Any = True, copies: Any = 3) -> None: ...

    def __client__(self, send: Any, method: Any, arguments: Any) -> Any: ...

    def __disconnect__(self, closed: Any, late: Any) -> Any: ...

    def create_payment_intent(self, req: Any, idempotency_key: Any = None, amount: Any = None, confirm: Any = False, capture_method: Any = "automatic", off_session: Any = False) -> Any:
        """POST /v1/payment_intents: a PaymentIntent that "requires_confirmation". [5]

        `confirm=True` confirms it in the same call. A known key replays its first result, success or
        error, with the status of that time, even after a refund. [1] `amount` is needed only for
        partial refunds, and defaults to a payload that is a number.
        """

    def confirm_payment_intent(self, intent_id: Any, idempotency_key: Any = None, off_session: Any = False) -> Any:
        """POST .../confirm: takes the money, and returns the PaymentIntent, which has "succeeded". [5]

        With capture_method="manual" it only "requires_capture". It may also be "requires_action",
        unless `off_session` makes that a decline. After a CardError it "requires_payment_method", and
        can be confirmed again.
        """

    def capture_payment_intent(self, intent_id: Any, idempotency_key: Any = None) -> Any:
        """POST .../capture: takes the money of a PaymentIntent that "requires_capture". [5]"""

    def cancel_payment_intent(self, intent_id: Any, idempotency_key: Any = None) -> Any:
        """POST .../cancel: once it is "canceled", nothing can take the money. Too late if it has "succeeded". [5]"""

    def retrieve_payment_intent(self, intent_id: Any) -> Any:
        """GET /v1/payment_intents/ID: the PaymentIntent as it is now. A refund does not change it."""

    def list_payment_intents(self, req: Any) -> Any:
        """GET /v1/payment_intents: those for `req`, newest first, with no lag. More may be on their way."""

    def search_payment_intents(self, req: Any) -> Any:
        """GET /v1/payment_intents/search: the same from an index that can be an hour behind. [3]"""

    def create_charge(self, req: Any, idempotency_key: Any = None, amount: Any = None) -> Any:
        """POST /v1/charges, which is deprecated: charges the card and returns the charge."""

    def retrieve_charge(self, charge_id: Any) -> Any:
        """GET /v1/charges/ID: the charge as it is now, with "refunded" and "amount_refunded"."""

    def list_charges(self, req: Any) -> Any:
        """GET /v1/charges: those for `req`, newest first, with no lag. [3] More may be on their way.

        A declined one is among them, with the status "failed" and "paid" false.
        """

    def search_charges(self, req: Any) -> Any:
        """GET /v1/charges/search: the same from an index that can be an hour behind. [3]"""

    def create_refund(self, req: Any, idempotency_key: Any = None, amount: Any = None, charge: Any = None, does: Any = None) -> Any:
        """POST /v1/refunds: refunds one charge, and returns the refund. [6]

        That is the newest paid charge for `req`, or the one whose id is `charge`. `amount` refunds a
        part of it, and by default all that is left. With `does`, the refund is itself an action, so
        that a partial refund made twice is a `duplicate-action`.

        The refund's status is "succeeded" or "pending", and either can still become "failed".
        """

    def list_refunds(self, req: Any) -> Any:
        """GET /v1/refunds: those of the charges for `req` as they are now, newest first."""

    def receive_event(self) -> Any:
        """Waits for a webhook, in any order: a dict with "id", "type" and the object as it was. [4]

        The object is under the first word of the type: "charge", "payment_intent" or "refund". The
        event comes again unless this attempt acknowledges it.
        """

    def acknowledge(self, event: Any) -> Any:
        """Answers the webhook with a 2xx, which ends Stripe's retries. [4]"""

    def request_settles(self) -> Any:
        """A request whose caller has gone finishes, or one that met a 500 is rolled forward or back. [2]"""

    def customer_authenticates(self) -> Any:
        """The customer passes 3D Secure, fails it, or leaves for good. [5]"""

    def authorization_expires(self) -> Any:
        """A PaymentIntent that was not captured in time is cancelled. [5]"""

    def refund_succeeds(self) -> Any:
        """A pending refund goes through. [6]"""

    def refund_fails(self) -> Any:
        """The bank sends a refund back, up to 30 days later. [6]"""

    def key_is_pruned(self) -> Any:
        """An idempotency key is forgotten. [1]"""

    def retries_of_an_event_end(self) -> Any:
        """An event that was never acknowledged is not sent again. [4]"""

    def _any(self, objects: Any, *statuses: Any) -> Any: ...

    def _post(self, call: Any, key: Any) -> Any: ...

    def _resend_under_its_own_key(self) -> Any:
        """The SDK's key makes a resend harmless. What is new to the caller is only how it can fail."""

    def _complete(self, call: Any, key: Any) -> Any: ...

    def _limit(self, what: Any, seconds: Any) -> Any: ...

    def _reply(self, outcome: Any) -> Any: ...

    def _execute(self, call: Any) -> Any: ...

    def _add(self, objects: Any, prefix: Any, req: Any, fields: Any) -> Any: ...

    def _announce(self, kind: Any, item: Any, cause: Any = None) -> Any: ...

    def _create_intent(self, req: Any, amount: Any, confirm: Any, capture_method: Any, off_session: Any) -> Any: ...

    def _advance(self, intent: Any, endpoint: Any, off_session: Any = False) -> Any: ...

    def _move(self, intent: Any, status: Any, event: Any = None, cause: Any = None) -> Any: ...

    def _authorize(self, intent: Any) -> Any: ...

    def _collect(self, intent: Any) -> Any: ...

    def _charge(self, req: Any, amount: Any) -> Any: ...

    def _add_charge(self, req: Any, amount: Any, status: Any) -> Any: ...

    def _decline(self, req: Any, amount: Any, intent: Any = None) -> Any: ...

    def _take_money(self, req: Any, amount: Any) -> Any: ...

    def _paid_charges(self, req: Any) -> Any: ...

    def _refund(self, req: Any, amount: Any, charge_id: Any, does: Any) -> Any: ...

    def _refunds_of(self, charge: Any, *statuses: Any) -> Any:
        """How much of the charge those refunds cover, and whether that is all of it."""

    def _stands(self, charge: Any) -> Any: ...

    def _count_refunds(self, charge: Any) -> Any: ...

    def _return_money(self, refund: Any) -> Any: ...
