//! What a model promises the engine: canonical bytes, inert calls, late errors and notes.

mod common;

use unavez_engine::{
    Access, Deed, Env, Halt, Opaque, Packed, Pick, Program, Rival, Served, Stop, Target, Value,
};

/// Always picks the same item, and hands out opaque values from `next` on, in steps of `step`.
#[derive(Default)]
struct Script {
    pick: usize,
    next: i32,
    step: i32,
    choices: usize,
    accesses: Vec<Access>,
}

impl Env for Script {
    fn choose(&mut self, count: usize) -> Result<usize, Halt> {
        self.choices += 1;
        Ok(self.pick % count)
    }
    fn fault(&mut self, _: &str) -> Result<bool, Halt> {
        Ok(false)
    }
    fn unique(&mut self) -> Opaque {
        self.next += self.step;
        Opaque(self.next as u32)
    }
    fn attempt(&mut self) -> Opaque {
        Opaque(1000)
    }
    fn running(&mut self, _: Opaque) -> Result<bool, Halt> {
        Ok(true)
    }
    fn precedes(&mut self, _: Opaque, _: Rival) -> Result<bool, Halt> {
        Ok(false)
    }
    fn deed(&mut self, _: Deed, _: Target) -> Result<(), Halt> {
        Ok(())
    }
    fn bound_reached(&mut self, _: &str) {}
    fn reads(&mut self, _: usize) {}
    fn reach(&mut self, _: u32) {}
    fn recording(&self) -> bool {
        true
    }
    fn label(&self, opaque: Opaque) -> Value {
        Value::symbol(format!("#{}", opaque.0))
    }
    fn note_pick(&mut self, _: Pick) {}
    fn note_access(&mut self, access: Access) {
        self.accesses.push(access);
    }
}

fn script(pick: usize) -> Script {
    Script { pick, next: 100, step: 1, ..Script::default() }
}

/// A task's first call, and what the service makes of it.
struct First {
    local: Packed,
    inert: bool,
    served: Result<Served, Halt>,
}

/// Runs a task with this body. `it` is a `Box` with this method.
fn first(method: &str, body: &str, env: &mut Script) -> First {
    let [method, body] = [method, body].map(|text| text.replace('\n', "\n    "));
    let text = format!(
        "db = Table()\npay = Provider()\nreq = request('a')\n@service\nclass Box:\n    def __init__(self):\n        \
         self.rows, self.items, self.members, self.n = {{'a': [1]}}, [1], {{1}}, 0\n    {method}\n\
         it = Box()\n@task\ndef work():\n    {body}\n@handler(does=[pay])\ndef serve(req): return DONE"
    );
    let model = common::load(&text).unwrap();
    let Ok(Stop::Call { service, call, local, inert, .. }) = model.start(0, None, env) else {
        panic!("{text}")
    };
    let served = model.serve(service, model.spec().services[service].initial.view(), call.view(), env);
    First { local, inert, served }
}

/// Whether the first call finds the same bytes after `choose` has picked its first item and its second.
fn one_state(body: &str) -> bool {
    first("", body, &mut script(0)).local.bytes == first("", body, &mut script(1)).local.bytes
}

#[test]
fn states_that_behave_alike_are_one() {
    for body in [
        "dead = choose([1, 2])\ndb.get(0)",
        "for x in choose([[0, 1, 2], [1, 2]]):\n    if x: db.get(0)",
        "for k, v in choose([{0: 0, 1: 1, 2: 2}, {1: 1, 2: 2}]).items():\n    if k: db.get(0)",
        "x = choose([1, 2])\ndb.get(0)\nx = 3\nreturn x",
        "x = choose([{1: 1, 2: 2}, {2: 2, 1: 1}])\ndb.get(0)\nreturn x",
        "s = 'ab'\nx = choose([(s, s), (s, 'a' + 'b')])\ndb.get(0)\nreturn x",
        "a, b = unique(), unique()\nx = choose([{a: 1, b: 2}, {b: 1, a: 2}])\ndb.get(0)\nreturn x",
        "a, b = unique(), unique()\nx = choose([(a, {f'{a}', f'{b}'}), (b, {f'{a}', f'{b}'})])\ndb.get(0)\nreturn x",
        "a, b = unique(), unique()\nx = choose([({a, b}, a), ({a, b}, b)])\ndb.get(0)\nreturn x",
    ] {
        assert!(one_state(body), "{body}");
    }
}

#[test]
fn states_that_differ_stay_apart() {
    for body in [
        "x = choose([1, True])\ndb.get(0)\nreturn x",
        "for x in choose([[0, 1], [0, 2]]): db.get(0)",
        "a = [0]\nfor x in choose([a, [0]]):\n    db.get(0)\n    a.append(1)",
        "a = []\nx = choose([(a, a), (a, [])])\ndb.get(0)\nreturn x",
        "a, b = unique(), unique()\nx = choose([(a, f'{a}'), (a, f'{b}')])\ndb.get(0)\nreturn x",
        "x = choose([1, 2])\ntry:\n    db.get(0)\nexcept Timeout:\n    return x",
        "x = choose([1, 2])\nfor _ in 'ab':\n    y = x\n    db.get(0)",
    ] {
        assert!(!one_state(body), "{body}");
    }
}

#[test]
fn bytes_do_not_depend_on_the_numbers_of_opaque_values() {
    let body = "x = {f'k{unique()}': n for n in range(3)}\ndb.put(0, x)\nreturn x";
    let (rising, falling) =
        (first("", body, &mut script(0)), first("", body, &mut Script { step: -1, ..script(0) }));
    let (state, other) = (rising.served.unwrap().state, falling.served.unwrap().state);
    assert_eq!((rising.local.bytes, state.bytes), (falling.local.bytes, other.bytes));
    assert_eq!((rising.local.opaques.len(), state.opaques.len()), (3, 3));
}

#[test]
fn orders_are_tried_only_where_they_can_matter() {
    let choices = |expression: &str| {
        let env = &mut script(0);
        first("", &format!("d = {{unique(): 1, unique(): 2}}\n{expression}\ndb.get(0)"), env);
        env.choices
    };
    for blind in [
        "len(d)",
        "1 in d.values()",
        "d == dict(d)",
        "set(d.values())",
        "{v for v in d.values()}",
        "sum(v for v in d.values())",
        "sorted(d.values())",
    ] {
        assert_eq!(choices(blind), 0, "{blind}");
    }
    for ordered in [
        "list(d)",
        "a, b = d",
        "d.popitem()",
        "str([d])",
        "[*d.values(), *d]",
        "{abs(v) for v in d.values()}",
        "choose(d)",
    ] {
        assert_eq!(choices(ordered), 1, "{ordered}");
    }
}

#[test]
fn only_calls_that_can_have_no_consequence_are_inert() {
    for call in ["db.get('a')", "db.get(key=(1, req))", "db.scan()", "pay.find(req)"] {
        assert!(first("", call, &mut script(0)).inert, "{call}");
    }
    for call in [
        "db.get([])",
        "db.get()",
        "db.get(1, 2)",
        "pay.find('a')",
        "db.put(1, 1)",
        "db.delete(1)",
        "db.get_from_replica(1)",
    ] {
        assert!(!first("", call, &mut script(0)).inert, "{call}");
    }
    let inert =
        |method: &str| first(&format!("def read(self):\n    {method}"), "it.read()", &mut script(0)).inert;
    assert!(inert("return 1 in self.members and self.rows.get('a', 0)"));
    for method in [
        "return self.rows['a']",
        "return self.n < 1",
        "return self.n and effect(req)",
        "return self.n and self.items.pop()",
        "assert self.n == 0",
        "return self.rows.get(self.n)",
        "return self.rows.get('a')\ndef spoil(self):\n    self.rows = None",
        "return self.n\ndef spoil(self):\n    del self.n",
    ] {
        assert!(!inert(method), "{method}");
    }
}

#[test]
fn a_late_error_counts_only_if_the_caller_would_not_catch_it() {
    let counts = |class: &str, caught: &str| {
        let body = format!("try:\n    it.fail()\nexcept {caught}:\n    pass");
        first(&format!("def fail(self):\n    raise {class}()"), &body, &mut script(0))
            .served
            .unwrap()
            .error_if_late
            .is_some()
    };
    assert!(counts("KeyError", "Timeout") && counts("KeyError", "(ValueError, IndexError)"));
    assert!(
        !counts("KeyError", "LookupError")
            && !counts("KeyError", "(Timeout, KeyError)")
            && !counts("KeyError", "")
    );
    assert!(!counts("Declined", "Timeout") && !counts("Timeout", "Declined"));
}

#[test]
fn reads_and_writes_are_noted_by_key() {
    let mut notes = String::new();
    for statement in [
        "return self.rows.get('b')",
        "return 'a' in self.rows and 2 in self.members",
        "return self.rows",
        "return len(self.items) + self.n",
        "for key, row in self.rows.items(): row.append(key)",
        "self.rows['a'] = [1]",
        "self.rows.setdefault('b', []).append(req)",
        "return self.rows.pop('a')",
        "self.members ^= {1, 2}",
        "self.members.add(1)",
        "self.items.append(1)",
        "self.n += 1",
        "self.rows = {}; self.rows[attempt()] = None",
    ] {
        let env = &mut script(0);
        first(&format!("def run(self):\n    {statement}"), "it.run()", env);
        notes += &format!("{statement}\n");
        for Access { field, path, key, write, value, before } in &env.accesses {
            let field = path.iter().fold(field.clone(), |field, key| format!("{field}[{key}]"));
            let [key, value, before] =
                [key, value, before].map(|it| it.as_ref().map_or("-".into(), Value::to_string));
            notes += &if *write {
                format!("  write {field} {key}: {before} to {value}\n")
            } else {
                format!("  read {field} {key}: {value}\n")
            };
        }
    }
    insta::assert_snapshot!(notes);
}
