//! One handler and a helper, on services that lock, wait, choose and watch who is running.

use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use super::{faults, indent, joined, one_of};

const CELL: &str = r#"
class Cell:
    def __init__(self):
        self.value = 0
        self.owner = None
        self.token = None
        self.waiting = False
    def get(self):
        return self.value
    def put(self, value):
        self.value = value
    def bump(self):
        self.value = min(self.value + 1, 2)
        return self.value == 2
    def pick(self):
        return choose([0, self.value])
    def flaky(self):
        return self.value and not fault("glitch")
    def wait_for(self, value):
        wait(self.value == value)
    def queue_up(self):
        self.waiting = self.value == 0
        if self.waiting:
            block()
    def lock(self):
        wait(self.owner is None)
        self.owner = attempt()
    def sign(self):
        self.owner = attempt()
    def unlock(self):
        mine = self.owner == attempt()
        if mine:
            self.owner = None
        return mine
    def busy(self):
        return self.owner not in (None, attempt()) and running(self.owner)
    def keep(self, token):
        old, self.token = self.token, token
        return old == token
    def check(self):
        assert self.value != 2
"#;

const LEASE: &str = r#"
    @event
    def expire(self):
        if self.owner is not None and (not running(self.owner) or fault("pause")):
            self.owner = None
"#;

const CELL_CALLS: [&str; 15] = [
    "get()",
    "put(0)",
    "put(1)",
    "bump()",
    "pick()",
    "flaky()",
    "wait_for(0)",
    "wait_for(1)",
    "queue_up()",
    "lock()",
    "sign()",
    "unlock()",
    "busy()",
    "keep(key)",
    "check()",
];

const PROTOCOL_CALLS: [&str; 12] = [
    "pay.act(req)",
    "pay.act(req, key=req.id)",
    "pay.act(req, key=req.id)",
    "pay.act(req, key=key)",
    "pay.find(req)",
    "pay.cancel(req)",
    "rows.get(req.id)",
    "rows.put(req.id, 1)",
    "rows.insert(req.id, 0)",
    "rows.insert(req.id, 0, lease=True)",
    "rows.delete(req.id)",
    "person.review(req)",
];

/// Pairs of statements whose interplay is too rare to wait for.
const IDIOMS: [&str; 5] = [
    "a.sign()\ntry:\n    a.unlock()\nexcept Timeout:\n    assert a.unlock()",
    "assert not a.busy()\na.sign()",
    "a.wait_for(int(req == second))\na.put(1)",
    "a.lock()\nassert a.unlock()",
    "if choose([True, False]):\n    b.bump()",
];

/// Handlers in which it matters how long an answer takes.
const SLOW_ANSWERS: [&str; 8] = [
    "try:\n    person.review(req)\nexcept Timeout:\n    pass\nreturn ACCEPTED",
    "assert not b.get()\nb.put(1)\nreturn DONE",
    "if b.get():\n    pay.cancel(req)\n    assert not b.get()\npay.act(req, key=req.id)\nb.put(1)\nreturn DONE",
    "if b.get():\n    pay.act(req)\n    assert not b.get()\nb.put(1)\nreturn REJECTED",
    "if b.bump():\n    return ACCEPTED\nreturn UNKNOWN",
    "assert not a.busy()\na.sign()\nreturn UNKNOWN",
    "late = a.busy()\nif not late:\n    a.sign()\nb.lock()\nb.unlock()\nreturn ACCEPTED if late else UNKNOWN",
    "pay.act(req)\nassert rows.get(0)\nreturn DONE",
];

/// Jobs of two workers to which it matters where the other one stands.
const RIVALS: [&str; 2] = [
    "assert not a.busy()\na.sign()\nrows.get(0)",
    "if rows.get(1) is None:\n    rows.put(1, 1)\n    assert not b.bump()",
];

const PREDICATES: [&str; 6] = [
    "a.value < 2",
    "b.value < 2",
    "a.value <= b.value",
    "a.owner is None",
    "a.value == 0 or b.token is None",
    "1 // (2 - b.value) >= 0",
];

fn call(acts: bool) -> BoxedStrategy<String> {
    let cell = (select(&["a", "a", "b"][..]), select(&CELL_CALLS[..]))
        .prop_map(|(cell, call)| format!("{cell}.{call}"));
    let protocol = select(&PROTOCOL_CALLS[..]).prop_map(str::to_owned);
    if acts { prop_oneof![1 => cell, 4 => protocol].boxed() } else { cell.boxed() }
}

fn body(acts: bool, exits: &'static [&'static str], most: usize) -> BoxedStrategy<String> {
    super::body(call(acts), &IDIOMS, exits, most)
}

fn services() -> impl Strategy<Value = String> {
    (proptest::bool::weighted(0.2), proptest::bool::weighted(0.4)).prop_map(|(ordered, leased)| {
        let decorator = if ordered { "@service(ordered=True)" } else { "@service" };
        let lease = if leased { LEASE } else { "" };
        format!("{decorator}{CELL}{lease}\na = Cell()\nb = Cell()\nrows = Table()\npay = Provider()\nperson = Operator()\n")
    })
}

const SECOND_REQUEST: [&str; 5] = [
    "second = first",
    "second = request('y')",
    "second = request('y')",
    "second = request('y', after=first)",
    "second = request('x', event=2)",
];

fn roles(acts: bool) -> impl Strategy<Value = String> {
    const BINDING: [&str; 7] = [
        "return DONE",
        "return DONE",
        "return DONE",
        "return ACCEPTED",
        "return REJECTED",
        "return UNKNOWN",
        "return RETRY",
    ];
    let does = if acts { "does=[pay]" } else { "does=[]" };
    let slow = (call(false), select(&SLOW_ANSWERS[..]))
        .prop_map(|(first, rest)| indent(&format!("key = unique()\n{first}\n{rest}")));
    let any = body(acts, &BINDING, 3);
    let handler = (1..=2, if acts { prop_oneof![3 => any, 1 => slow].boxed() } else { any.boxed() })
        .prop_map(move |(workers, body)| {
            format!("@handler({does}, workers={workers})\ndef serve(req):\n{body}")
        });
    let helper = (select(&["@job", "@task", "@task(workers=2)"][..]), body(acts, &["return"], 2))
        .prop_map(|(decorator, body)| format!("{decorator}\ndef helper():\n    req = first\n{body}"));
    (handler, weighted(0.4, helper)).prop_map(|(handler, helper)| handler + &helper.unwrap_or_default())
}

/// Roles whose bug needs two workers at once, and nothing else in the way.
fn overlaps() -> impl Strategy<Value = String> {
    let handler = |body: &str| format!("@handler(does=[pay])\ndef serve(req):\n{}", indent(body));
    let job = |body: &str| format!("@job(workers=2)\ndef rival():\n{}", indent(body));
    prop_oneof![
        3 => select(&SLOW_ANSWERS[..]).prop_map(handler),
        1 => select(&RIVALS[..]).prop_map(move |body| job(body) + &handler("return UNKNOWN")),
    ]
}

fn predicate(decorator: &'static str) -> impl Strategy<Value = String> {
    let text = move |test| format!("@{decorator}\ndef {decorator}_holds():\n    return {test}\n");
    weighted(0.3, select(&PREDICATES[..]).prop_map(text)).prop_map(Option::unwrap_or_default)
}

pub fn model() -> BoxedStrategy<String> {
    joined([
        services().boxed(),
        one_of(&["first = request('x')"]),
        one_of(&SECOND_REQUEST),
        faults(2),
        prop_oneof![2 => any::<bool>().prop_flat_map(roles), 1 => overlaps()].boxed(),
        predicate("invariant").boxed(),
        predicate("eventually").boxed(),
    ])
}
