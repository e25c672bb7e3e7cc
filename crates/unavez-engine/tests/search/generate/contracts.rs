//! Transactions, queues and payments on the contracts, with one or two handlers and operations.

use proptest::collection::vec;
use proptest::prelude::*;

use super::{faults, indent, joined, one_of};

const IMPORTS: &str = "from postgres import DatabaseError, Postgres\nfrom redis import Redis\nfrom sqs import StandardQueue\n\
                       from stripe import Stripe\nqueue = StandardQueue()\nstripe = Stripe()\ncache = Redis()\npay = Provider()";

const DATABASES: [&str; 4] = [
    "db = Postgres(rows={'n': 0})",
    "db = Postgres(rows={'n': 0})",
    "db = Postgres(isolation='repeatable read', rows={'n': 0})",
    "db = Postgres(isolation='serializable', rows={'n': 0})",
];

const REQUESTS: [&str; 4] = [
    "request('order-1')",
    "request('order-1')\nrequest('order-1', again=1)",
    "request('order-1')\nrequest('order-2')",
    "request('order-1')\n@handler(receives=[request('order-1', path=2)], does=[], workers=1)\n\
     def amend(req):\n    db.update(('orders', req.id), 'paid')\n    return DONE",
];

const STATEMENTS: [&str; 9] = [
    "if db.insert(('orders', req.id), 'new', on_conflict='nothing'):\n    db.act(req)",
    "if db.insert(('orders', req.id), 'new', on_conflict='nothing'):\n    db.act(req)",
    "if db.get(('orders', req.id)) is None:\n    db.insert(('orders', req.id), 'new', on_conflict='update')\n    db.act(req)",
    "db.update(('orders', req.id), 'paid', where=lambda status: status == 'new')",
    "db.update('n', min(db.get('n') + 1, 2))",
    "db.get('n', for_update=True)",
    "db.delete(('orders', req.id))",
    "if not db.try_advisory_xact_lock(req.id):\n    return RETRY",
    "assert db.get('n') < 2",
];

const OUTSIDE: [&str; 7] = [
    "pass",
    "pass",
    "pay.act(req, key=req.id)",
    "stripe.create_charge(req, idempotency_key=req.id)",
    "queue.send_message(req)",
    "if not cache.set(req.id, 1, nx=True):\n    return RETRY",
    "db.insert(('orders', req.id), 'new', on_conflict='nothing')",
];

const JOBS: [&str; 5] = [
    "",
    "",
    "",
    "@job\ndef relay():\n    for key in db.scan('orders', where=lambda status: status == 'new'):\n        db.update(key, 'paid')",
    "@job\ndef consume():\n    req, handle = queue.receive_message()\n    pay.act(req, key=req.id)\n    queue.delete_message(handle)",
];

pub fn model() -> BoxedStrategy<String> {
    let wrap = prop_oneof![3 => Just("with db.transaction():"), 1 => Just("if True:")];
    let on_error = one_of(&["raise", "raise", "return RETRY", "return REJECTED"]);
    let parts = (1..=2, wrap, vec(one_of(&STATEMENTS), 1..=2), on_error, one_of(&OUTSIDE), any::<bool>());
    let handler = parts.prop_map(|(workers, wrap, statements, on_error, outside, outside_first)| {
        let work = indent(&format!("{wrap}\n{}", indent(&statements.join("\n"))));
        let guarded = format!("try:\n{work}except DatabaseError:\n    {on_error}");
        let steps = if outside_first { [outside, guarded] } else { [guarded, outside] };
        let body = indent(&format!("{}\nreturn DONE", steps.join("\n")));
        format!("@handler(does=[db], may=[pay, stripe], workers={workers})\ndef serve(req):\n{body}")
    });
    joined([
        one_of(&[IMPORTS]),
        one_of(&DATABASES),
        one_of(&REQUESTS),
        faults(1),
        handler.boxed(),
        one_of(&JOBS),
    ])
}
