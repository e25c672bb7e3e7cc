//! Several handlers, parts, `later`, `may` and `undoes`, actions that nobody requested, and process memory.

use proptest::prelude::*;

use super::{body, faults, indent, joined, one_of};

const SERVICES: &str =
    "pay = Provider()\nmail = Provider()\nrows = Table()\nperson = Operator()\norder = request('x')";

const MEMORY: [&str; 4] =
    ["seen = Table()", "seen = Table()", "seen = Memory()\nprocesses(1)", "seen = Memory()\nprocesses(2)"];

const OTHER_REQUEST: [&str; 4] = [
    "other = request('x', path=2)",
    "other = request('x', path=2, after=order)",
    "other = request('x', path=2, after=order, may_reject=True)",
    "other = request('y')",
];

const PROMISES: [&str; 6] = [
    "does=[pay], later=[mail]",
    "does=[pay, mail]",
    "does=[(pay, mail)]",
    "does=[pay, part(mail, 'receipt')]",
    "does=[pay], may=[mail]",
    "does=[pay], may_repeat=[mail]",
];

const OTHER_PROMISES: [&str; 5] = [
    "undoes=[pay]",
    "undoes=[pay]",
    "undoes=[pay, mail]",
    "does=[]",
    "does=[part(mail, 'receipt')], undoes=[pay]",
];

const CALLS: [&str; 15] = [
    "pay.act(req)",
    "pay.act(req, key=req.id)",
    "pay.act(req, key=req.id)",
    "pay.find(req)",
    "pay.cancel(req)",
    "mail.act(req.id, key=req.id)",
    "mail.act((req, 'receipt'), key='receipt')",
    "mail.act((req, 'receipt'))",
    "mail.act('digest')",
    "mail.cancel(req)",
    "seen.insert(req.id, 1)",
    "seen.get(req.id)",
    "rows.insert(req.id, 1)",
    "rows.get(req.id)",
    "person.review(req)",
];

const IDIOMS: [&str; 2] =
    ["if seen.insert(req.id, 1):\n    pay.act(req)", "mail.act(key)\nmail.act(choose([key, 'once']), key=1)"];

const ANSWERS: [&str; 6] =
    ["return DONE", "return DONE", "return DONE", "return ACCEPTED", "return REJECTED", "return UNKNOWN"];

/// An order, its refund and a job whose interplay is too rare to wait for.
const STORIES: [[&str; 3]; 3] = [
    [
        "pay.act(req, key=1)\nreturn DONE",
        "if not pay.find(req):\n    return REJECTED\npay.cancel(req)\nreturn DONE",
        "pay.cancel(req)",
    ],
    [
        "pay.act(req, key=1)\nrows.put(1, 1)\nreturn DONE",
        "pay.cancel(req)\nreturn DONE",
        "if rows.get(1):\n    mail.act(req, key=1)",
    ],
    [
        "pay.act(req, key=1)\nreturn choose([DONE, UNKNOWN])",
        "pay.cancel(req)\nreturn choose([REJECTED, ACCEPTED])",
        "mail.act(req, key=1)",
    ],
];

pub fn model() -> BoxedStrategy<String> {
    let any = |exits, most| body(one_of(&CALLS), &IDIOMS, exits, most);
    let bodies = prop_oneof![
        3 => (any(&ANSWERS, 2), any(&ANSWERS, 2), proptest::option::weighted(0.3, any(&["return"], 1))),
        1 => proptest::sample::select(&STORIES[..]).prop_map(|[order, other, job]| (indent(order), indent(other), Some(indent(job)))),
    ];
    let roles = (one_of(&PROMISES), one_of(&OTHER_PROMISES), 1..=2, bodies).prop_map(
        |(own, others, workers, (order, other, job))| {
            let job =
                job.map_or_else(String::new, |job| format!("@job\ndef helper():\n    req = order\n{job}"));
            format!(
                "@handler({own}, workers={workers})\ndef place(req):\n{order}\
             @handler(receives=[other], {others}, workers=1)\ndef amend(req):\n{other}{job}"
            )
        },
    );
    let undoes_nothing = |text: &String| text.contains("request('y')") && text.contains("undoes");
    joined([one_of(&[SERVICES]), one_of(&MEMORY), one_of(&OTHER_REQUEST), faults(2), roles.boxed()])
        .prop_filter("a refund needs the id of an order", move |text| !undoes_nothing(text))
        .boxed()
}
