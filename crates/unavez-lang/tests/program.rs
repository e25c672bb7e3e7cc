//! What a model promises the engine: canonical bytes, inert calls, late errors and notes.

mod common;

use unavez_engine::{
    Access, Attempts, Deed, Env, Halt, Opaque, Packed, Pick, Program, Rival, Served, Services, Stop, Target,
    Value,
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
        Ok(self.choose(2)? == 0)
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
        "x = choose([{1, 2}, {2, 1}])\ndb.get(0)\nreturn x",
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
        "x = choose([{1: 1, 2: 2}, {2: 2, 1: 1}])\ndb.get(0)\nreturn x",
        "x = choose([1, 1.0])\ndb.get(0)\nreturn x",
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

/// Whether a service has one state after it has put two keys into `self.rows` in either order.
fn forgets_order(reader: &str) -> bool {
    let method = format!(
        "def add(self):\n    for key in choose(['xy', 'yx']):\n        self.rows[key] = self.n = {{}}.get(0, 1)\n\
         def read(self):\n    {reader}"
    );
    let state = |pick| first(&method, "it.add()", &mut script(pick)).served.unwrap().state.bytes;
    state(0) == state(1)
}

#[test]
fn a_service_forgets_the_order_that_no_code_can_see() {
    for blind in [
        "return self.rows['x'], self.rows.get('y'), 'x' in self.rows, len(self.rows), self.rows == {}",
        "return set(self.rows), sorted(self.rows.items()), sum(self.rows.values()), choose(self.rows)",
        "return all(v > 0 and k.startswith('x') for k, v in self.rows.items())",
        "found = [k for k, v in self.rows.items() if v]\n    return choose(found) if found else None",
        "rows = self.rows\n    del rows['x']\n    rows['y'] += 1",
        "return choose(list(self.rows.values()))",
    ] {
        assert!(forgets_order(blind), "{blind}");
    }
    for seeing in [
        "return self.rows",
        "for key in self.rows: return key",
        "return sorted(self.rows, key=len)",
        "found = [k for k in self.rows]\n    return found[0]",
        "return any(self.items.append(k) for k in self.rows)",
        "keys = (k for k in self.rows)\n    return 'x' in keys, set(keys)",
        "len = list\n    return len(self.rows)",
        "self.items[0] = self.rows",
    ] {
        assert!(!forgets_order(seeing), "{seeing}");
    }
}

#[test]
fn opaque_keys_are_placed_only_where_order_can_matter() {
    let questions = |expression: &str| {
        let env = &mut script(0);
        first("", &format!("s = {{unique(), unique()}}\n{expression}\ndb.get(0)"), env);
        env.choices
    };
    for blind in [
        "len(s)",
        "x = s == set(s)",
        "{v for v in s}",
        "sum(1 for v in s)",
        "any(len([v]) for v in s)",
        "len([v for v in s])",
        "list({unique(): 1, unique(): 2})",
    ] {
        assert_eq!(questions(blind), 0, "{blind}");
    }
    for ordered in
        ["list(s)", "a, b = s", "s.pop()", "str([s])", "{[].append(v) for v in s}", "list({unique(), 1})"]
    {
        assert_eq!(questions(ordered), 1, "{ordered}");
    }
}

#[test]
fn a_table_watches_for_lost_updates_only_if_a_put_can_follow_a_read() {
    let watches = |body: &str| {
        let text = format!(
            "db = Table()\nother = Table()\n@handler(does=[db])\ndef serve(req):\n    {}\n    return DONE",
            body.replace('\n', "\n    ")
        );
        let services = common::load(&text).unwrap().spec().services.clone();
        services[0].initial != services[1].initial
    };
    for body in [
        "db.put(1, 1, does=req)",
        "db.get(1)\ndb.put(1, 1)",
        "db.swap(1, db.get(1), 1, does=req)",
        "other.get(1)\n{}.get(1)\ndb.put(1, 1, does=req)",
        "db.put(1, 1, does=req)\ndb.get(1)",
    ] {
        assert!(!watches(body), "{body}");
    }
    for body in [
        "db.get(1)\ndb.put(1, 1, does=req)",
        "db.put(1, db.scan(), req)",
        "for _ in 'ab':\n    db.put(1, 1, does=req)\n    db.get(1)",
        "it = db\nit.get(1)\nwrite = it.put\nwrite(1, 1, req)",
    ] {
        assert!(watches(body), "{body}");
    }
}

#[test]
fn only_calls_that_can_have_no_consequence_are_inert() {
    for call in ["db.get('a')", "db.get(key=(1, req))", "db.scan()", "pay.find(req)", "pay.find(('a', 1))"] {
        assert!(first("", call, &mut script(0)).inert, "{call}");
    }
    for call in [
        "db.get([])",
        "db.get()",
        "db.get(1, 2)",
        "pay.find([])",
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
