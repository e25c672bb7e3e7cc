# Written by `unavez stubs`, which overwrites it.
"""What every model can use without an import."""

from collections.abc import Callable, Iterable
from typing import Any, Final, TypeVar, overload

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])
_C = TypeVar("_C", bound=type)

class _Answer:
    """What a handler tells the sender."""

class _Request:
    """Something that the sender delivers at least once. Its other fields are its envelope."""

    id: Any
    payload: Any
    may_reject: bool
    after: _Request | None
    def __getattr__(self, field: str) -> Any: ...

DONE: Final[_Answer]
"""Every promised action has happened."""
ACCEPTED: Final[_Answer]
"""The promised actions will happen, or a person will take over."""
REJECTED: Final[_Answer]
"""None of the promised actions has happened or will."""
UNKNOWN: Final[_Answer]
"""An error that promises nothing, and that the sender does not retry."""
RETRY: Final[_Answer]
"""Not final: the sender delivers the request again."""

SECOND: Final[int]
"""Durations are seconds."""
MINUTE: Final[int]
"""60 seconds."""
HOUR: Final[int]
"""3,600 seconds."""
DAY: Final[int]
"""86,400 seconds."""

class Timeout(Exception):
    """A call got no reply. It may have taken effect, or may still."""

# Declarations

def handler(
    *,
    does: Iterable[Any] = ...,
    workers: int = 2,
    may_repeat: Iterable[Any] = ...,
    receives: Iterable[_Request] = ...,
    later: Iterable[Any] = ...,
    may: Iterable[Any] = ...,
    undoes: Iterable[Any] = ...,
) -> Callable[[_F], _F]:
    """A function that receives requests: those in `receives`, or all that no other handler gets.

    DONE promises that the actions in `does` have happened, that those in `later` will, and that none
    in `undoes` stands. The services in `may` can act without any promise.
    """

def timing(
    call: float, late: float | None = None, pause: float | None = None, retries_for: float | None = None
) -> None:
    """Gives the model a clock: the seconds that a call, a late request, a pause and the retries can take."""

def part(service: Any, name: Any, /, *names: Any) -> Any:
    """For `does`, `later` and `undoes`: the service's action for `(req, name, ...)`."""

@overload
def job(function: _F, /) -> _F:
    """A function that starts over and over: a reconciler, a relay, a consumer."""

@overload
def job(*, workers: int = 1, every: float | None = None) -> Callable[[_F], _F]: ...
@overload
def task(function: _F, /) -> _F:
    """A function that each worker runs until it has returned once."""

@overload
def task(*, workers: int = 1) -> Callable[[_F], _F]: ...
def invariant(function: _F, /) -> _F:
    """A predicate that must be true in every state."""

def eventually(function: _F, /) -> _F:
    """A goal: a predicate that must be true in some settled state that stays within reach."""

@overload
def service(cls: _C, /) -> _C:
    """State that outlives attempts. Each method runs without interruption."""

@overload
def service(*, ordered: bool = False, local: bool = False) -> Callable[[_C], _C]: ...
def event(method: _F, /) -> _F:
    """A method that can happen by itself at any time."""

def request(
    id: Any, payload: Any = None, may_reject: bool = False, after: _Request | None = None, **fields: Any
) -> _Request:
    """Something for the sender to deliver. Requests with the same `id` are one operation."""

def assume_no(*kinds: str, at: Any = None, because: str | None = None) -> None:
    """These kinds of fault do not happen; with `at`, not in calls to that service or inside it."""

def max_faults(n: int, because: str | None = None) -> None:
    """The most faults in one run, all kinds counted together. The default is 3."""

def processes(n: int) -> None:
    """How many processes run the attempts, each with its own copy of every local service. The default is 2."""

def expect(property: str, /, *kinds: str, of: Any = None) -> None:
    """A finding that `unavez test` requires. `of` is the service that it is about."""

# In attempts and methods

def choose(items: Iterable[_T]) -> _T:
    """One item; every one is tried. With none, a method cannot run now."""

def unique() -> Any:
    """An opaque value that equals no other: a random key."""

def attempt() -> Any:
    """The opaque identity of this attempt or, in a method, of its caller."""

def now() -> Any:
    """The present moment, in a model with `timing`. It can be stored, moved by seconds and compared."""

def expiry(seconds: float | bool | None) -> Any:
    """The moment at which a limit that starts now runs out. None unless it is a number and the model has `timing`."""

def due(moment: Any) -> None:
    """In an event: it happens exactly at that moment."""

def sleep(*duration: Any, **options: Any) -> None:
    """Lets others run for a while."""

# In methods

def running(a: Any) -> bool:
    """Whether that attempt has neither ended nor crashed."""

def wait(condition: Any) -> None:
    """Waits, with no effect, until the method can run through with the condition true."""

def block() -> None:
    """Waits, and keeps the changes so far. The method runs again from its start."""

def heard() -> bool:
    """Whether the caller gets this reply: false for a late call, and for a lost reply."""

def deepcopy(value: Any, /) -> Any:
    """A copy that shares nothing that can change."""

def within() -> bool:
    """Whether the caller is in a `with` block on this service."""

def fault(kind: str) -> bool:
    """False, and also True at the cost of one fault of that kind."""

def effect(req: Any) -> None:
    """This service has performed the action for `req`."""

def undo(req: Any) -> None:
    """This service's action for `req` is reversed, and counts as never having happened."""

def escalate(req: Any) -> None:
    """A person now owns the operation."""

def operation(x: Any) -> _Request:
    """The `id` and `payload` of a request, an id, a part such as `(req, "receipt")`, or any other name."""

def bound_reached(text: str) -> None:
    """This service has left something out to stay finite. A report that says "holds" repeats the text."""

from prelude import Declined as Declined
from prelude import KeyMismatch as KeyMismatch
from prelude import Memory as Memory
from prelude import Operator as Operator
from prelude import Provider as Provider
from prelude import Queue as Queue
from prelude import Table as Table
