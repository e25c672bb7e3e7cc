//! Operations that differ only in their ids, with code that may tell them apart, and loops over sorted keys.

use proptest::prelude::*;

use super::{body, faults, indent, joined, one_of};

const SERVICES: &str = "pay = Provider()\nrows = Table()\nflags = Table()\nperson = Operator()";

const REQUESTS: [&str; 8] = [
    "for name in 'xy':\n    request('op-' + name, payload=name, note=name)",
    "for name, amount in zip('xyz', [1, 1, 2]):\n    request('op-' + name, payload=amount)",
    "for name in 'xy':\n    request('op-' + name, payload=name)\n    request('op-' + name, payload='x')",
    "for name in 'xy':\n    request('op-' + name)",
    "for name in 'xy':\n    request('op-' + name)",
    "for name in 'xyz':\n    request('op-' + name)",
    "for name in 'xy':\n    request('op-' + name, may_reject=name == 'x')",
    "for name in 'xy':\n    request('op-' + name, again=1, after=request('op-' + name, again=0))",
];

const CALLS: [&str; 12] = [
    "pay.act(req, key='all')",
    "pay.act((req, 'part'), key=req.id)",
    "pay.act(req)",
    "pay.act(req, key=req.id)",
    "pay.act(req, key=f'{req.id}/1')",
    "pay.find(req)",
    "rows.get(req.id)",
    "rows.insert(req.id, 1)",
    "rows.insert(req, 1)",
    "rows.delete(req.id)",
    "flags.insert('first', req.id)",
    "person.review(req)",
];

const IDIOMS: [&str; 8] = [
    "flags.get(0)\nassert not req.id.endswith('x')",
    "flags.get(0)\nassert not req.id.endswith('y')",
    "if not flags.insert('first', req.id):\n    assert flags.get('first') >= req.id",
    "if not flags.insert('first', req.id):\n    assert flags.get('first') <= req.id",
    "assert not rows.get('op-' + choose('y'))",
    "assert not rows.get('op-x')",
    "assert len(list(rows.scan())) < 2",
    "flags.put(key, 1)\nflags.put('plain', 1)\nplace = list(flags.scan())[0] == 'plain'\nassert place == (list(flags.scan())[0] == 'plain') or len(flags.scan()) > 2\nflags.delete(key)",
];

const ANSWERS: [&str; 4] = ["return DONE", "return DONE", "return ACCEPTED", "return REJECTED"];

/// Handlers that leave a row which says whether theirs was the first request.
const RANKING: [&str; 2] = [
    "rows.insert(req.id, flags.insert('first', 1))\nreturn ACCEPTED",
    "first = flags.insert('first', 1)\nrows.insert(req.id, first)\nreturn UNKNOWN if first else ACCEPTED",
];

/// Jobs to which the order of those rows matters, or does not.
const RELAYS: [&str; 5] = [
    "for id in rows.scan():\n    pay.act(id, key=id)",
    "for id, first in rows.scan().items():\n    if first:\n        return\n    pay.act(id, key=id)",
    "for id, first in rows.scan().items():\n    pay.act(id, key=id)\n    if first:\n        return",
    "found = rows.scan()\nassert list(found.values()) != [True, False]\nfor id in found:\n    pay.act(id, key=id)",
    "found = rows.scan()\nassert list(found.values()) != [False, True]\nfor id in found:\n    pay.act(id, key=id)",
];

/// Predicates that name the operations, alike or not.
const PREDICATES: [&str; 8] = [
    "",
    "",
    "",
    "",
    "@invariant\ndef in_order():\n    return 'op-x' in pay.done or 'op-y' not in pay.done",
    "@invariant\ndef in_order():\n    return 'op-y' in pay.done or 'op-x' not in pay.done",
    "@invariant\ndef apart():\n    return not {'op-x', 'op-y', 'op-z'} <= set(rows.rows)",
    "@eventually\ndef paid():\n    return pay.done >= {'op-x', 'op-y'}",
];

pub fn model() -> BoxedStrategy<String> {
    let bodies = prop_oneof![
        2 => body(one_of(&CALLS), &IDIOMS, &ANSWERS, 2).prop_map(|handler| (handler, None)),
        1 => one_of(&IDIOMS).prop_map(|idiom| (indent(&format!("key = unique()\n{idiom}\npay.act(req, key=req.id)\nreturn DONE")), None)),
        2 => (one_of(&RANKING), one_of(&RELAYS)).prop_map(|(handler, relay)| (indent(&handler), Some(indent(&relay)))),
    ];
    let roles = (1..=2, bodies).prop_map(|(workers, (handler, relay))| {
        let relay = relay.map_or_else(String::new, |relay| format!("@job\ndef relay():\n{relay}"));
        format!("@handler(does=[pay], workers={workers})\ndef serve(req):\n{handler}{relay}")
    });
    joined([one_of(&[SERVICES]), one_of(&REQUESTS), faults(1), roles.boxed(), one_of(&PREDICATES)])
}
