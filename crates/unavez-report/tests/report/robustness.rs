//! No cause depends on how a design is written down.

use crate::support::Checked;

/// Ways to write a first mark and a second one.
const MARKS: [[&str; 2]; 6] = [
    [r#""reserved""#, r#""done""#],
    ["1", "2"],
    ["0", "1"],
    ["False", "True"],
    [r#"("reserved", 1)"#, r#"("done", 2)"#],
    [r#"{"status": 1}"#, r#"{"status": 2}"#],
];

/// How a count is stored, and read back from `row`.
const COUNTS: [[&str; 2]; 5] = [
    ["n", "row"],
    ["(n,)", "row[0]"],
    [r#"{"count": n}"#, r#"row["count"]"#],
    [r#""x" * n"#, "len(row)"],
    ["n / 2", "int(row * 2)"],
];

/// A store and a provider that share no code with the prelude's.
const BY_HAND: &str = r#"
@service
class Table:
    def __init__(self):
        self.rows = {}
    def get(self, key):
        return self.rows[key] if key in self.rows else None
    def scan(self):
        return dict(self.rows)
    def put(self, key, row):
        self.rows[key] = row
    def insert(self, key, row):
        free = key not in self.rows
        if free:
            self.rows.update({key: row})
        return free
    def delete(self, key):
        self.rows.pop(key, None)

@service
class Provider:
    def act(self, req):
        effect(req)
"#;

/// Each design with its cause. `ONE` and `TWO` are independent statements.
const DESIGNS: [(&str, &str); 9] = [
    (
        "check-then-insert",
        r#"
only("duplicate")
@handler(does=[card])
def charge(req):
    row = ops.get(req.id)
    if row is not None:
        return DONE if row == SECOND else RETRY
    ONE
    TWO
    ops.put(req.id, FIRST)
    card.act(req)
    ops.put(req.id, SECOND)
    return DONE
"#,
    ),
    (
        "orphaned-reservation",
        r#"
only("crash")
@handler(does=[card])
def charge(req):
    ONE
    TWO
    if not ops.insert(req.id, FIRST):
        return DONE if ops.get(req.id) == SECOND else RETRY
    card.act(req)
    ops.put(req.id, SECOND)
    return DONE
"#,
    ),
    (
        "confirmed-too-early",
        r#"
only("crash", "duplicate")
@handler(does=[card])
def charge(req):
    if ops.insert(req.id, FIRST):
        ONE
        TWO
        card.act(req)
    return DONE
"#,
    ),
    (
        "lost-confirmation",
        r#"
only("crash", "lost-reply")
@handler(does=[card])
def charge(req):
    ONE
    TWO
    if ops.get(req.id) != SECOND:
        card.act(req)
        ops.put(req.id, SECOND)
    return DONE
"#,
    ),
    (
        "no-guard",
        r#"
only("duplicate")
@handler(does=[card])
def charge(req):
    ONE
    TWO
    card.act(req)
    ops.put(req.id, SECOND)
    return DONE
"#,
    ),
    (
        "lost-update",
        r#"
only()
@task(workers=2)
def count():
    seen = load(ops.get("count"))
    ONE
    TWO
    ops.put("count", store(seen + 1))
@eventually
def both():
    return load(ops.rows.get("count")) == 2
"#,
    ),
    (
        "skipped-by-cursor",
        r#"
only("crash")
out = Table()
@task
def copy():
    ONE
    TWO
    done = load(ops.get("position"))
    for position in (1, 2):
        if position > done:
            ops.put("position", store(position))
            out.put(f"row-{position}", SECOND)
@eventually
def all_rows():
    return len(out.rows) == 2
"#,
    ),
    (
        "check-then-act",
        r#"
only()
ops.put("account", FIRST)
loans = Table()
@task
def lend():
    if ops.get("account") == FIRST:
        ONE
        TWO
        loans.put("loan", SECOND)
@task
def close():
    if loans.get("loan") is None:
        ops.put("account", SECOND)
@invariant
def no_loan_when_closed():
    return not (loans.rows and ops.rows["account"] == SECOND)
"#,
    ),
    (
        "unfenced-request",
        r#"
only("late-request")
@task
def deploy():
    ONE
    TWO
    ops.put("status", FIRST)
    ops.put("status", SECOND)
@eventually
def ends_well():
    return ops.rows.get("status") == SECOND
"#,
    ),
];

/// One way to write every design.
#[derive(Clone, Copy, Debug, Default)]
struct Writing {
    marks: usize,
    counts: usize,
    swapped: bool,
    helpers: bool,
    by_hand: bool,
}

fn written(design: &str, writing: Writing) -> String {
    let ([first, second], [store, load]) = (MARKS[writing.marks], COUNTS[writing.counts]);
    let mut statements = [r#"settings.get("currency")"#, r#"audit.put("seen", FIRST)"#];
    if writing.swapped {
        statements.reverse();
    }
    let mut body = design
        .replace(" ONE", &format!(" {}", statements[0]))
        .replace(" TWO", &format!(" {}", statements[1]));
    let mut helpers = String::new();
    if writing.helpers {
        let calls = [("ops.get", "fetch"), ("ops.put", "save"), ("card.act", "perform")];
        for (call, helper) in calls.into_iter().filter(|(call, _)| design.contains(call)) {
            // The top level fills the table itself.
            body = body
                .replace(&format!(" {call}("), &format!(" {helper}("))
                .replace(&format!("({call}("), &format!("({helper}("));
            helpers += &format!("def {helper}(*arguments):\n    return {call}(*arguments)\n");
        }
    }
    let services = if writing.by_hand { BY_HAND } else { "" };
    let request = if design.contains("@handler") { "card = Provider()\nrequest(\"m-1\")" } else { "" };
    let text = format!(
        "{services}\nFIRST = {first}\nSECOND = {second}\nops = Table()\nsettings = Table()\naudit = Table()\n{request}\n\
         def store(n):\n    return {store}\ndef load(row):\n    return 0 if row is None else {load}\n{helpers}{body}"
    );
    let budget = |line: &str| match line.strip_prefix("only(") {
        Some(")") => "max_faults(0)".to_owned(),
        Some(kinds) => {
            let possible = unavez_engine::BUILT_IN_FAULTS.into_iter();
            let possible =
                possible.filter(|kind| !request.is_empty() || !["duplicate", "give-up"].contains(kind));
            let others: Vec<_> =
                possible.filter(|kind| !kinds.contains(kind)).map(|kind| format!("{kind:?}")).collect();
            format!("max_faults(1)\nassume_no({})", others.join(", "))
        }
        None => line.to_owned(),
    };
    text.lines().map(|line| budget(line) + "\n").collect()
}

#[test]
fn a_design_keeps_its_cause_however_it_is_written() {
    let plain = Writing::default();
    let marks = (0..MARKS.len()).map(|marks| Writing { marks, counts: marks % COUNTS.len(), ..plain });
    let others = [
        Writing { swapped: true, ..plain },
        Writing { helpers: true, ..plain },
        Writing { by_hand: true, ..plain },
        Writing { marks: 2, counts: 3, swapped: true, helpers: true, by_hand: true },
    ];
    let mut wrong = Vec::new();
    for writing in marks.chain(others) {
        for (cause, design) in DESIGNS {
            let checked = Checked::new(cause, &written(design, writing));
            if checked.causes().is_empty() || checked.causes().iter().any(|found| *found != cause) {
                wrong.push(format!("{writing:?}\n{}", checked.plain()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
