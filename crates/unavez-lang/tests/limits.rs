//! Past a limit the refusal is clear; below it, everything works. Tests run on threads of 2 MiB.

mod common;

use common::{check, load};

fn in_task(body: &str) -> String {
    format!("db = Table()\nmax_faults(0)\n@task\ndef work():\n    {}\n", body.replace('\n', "\n    "))
}

#[track_caller]
fn assert_refused(text: &str, words: &str) {
    let start = &text[..text.floor_char_boundary(200)];
    let error = check(text).err().unwrap_or_else(|| panic!("accepted: {start}"));
    assert!(error.message.contains(words) && error.site.is_some(), "{error:?} for {start}");
}

/// `depth` copies of a block's first line, each inside the last.
fn blocks(depth: usize, line: &str) -> String {
    (0..depth).map(|level| format!("{}{line}\n", " ".repeat(level))).collect::<String>() + &" ".repeat(depth)
}

#[test]
fn deep_syntax_is_refused() {
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("{", "}"),
        ("f(", ")"),
        ("-", ""),
        ("not ", ""),
        ("1 + ", ""),
        ("2 ** ", ""),
        ("", ".a"),
        ("", "()"),
        ("", "[0]"),
        ("1 if 1 else ", ""),
        ("lambda a, b: ", ""),
        ("lambda a=", ": 1"),
        ("f'{", "}'"),
        ("[)", ""),
        ("yield 1, ", ""),
        ("1 or 1 if 1 else ", ""),
        ("await ", ""),
        ("- and ", ""),
        ("* a and ", ""),
        ("*", ""),
    ];
    for (before, after) in shapes {
        assert_refused(
            &format!("x = {}1{}", before.repeat(100_000), after.repeat(100_000)),
            "nested more than",
        );
    }
    assert_refused(&(blocks(1500, "if 1:") + "pass"), "nested more than");
    let chains = format!("x = {}1{}", "(".repeat(90), format!("{})", " + 1".repeat(90)).repeat(90));
    assert_refused(&chains, "nested more than");
}

#[test]
fn syntax_just_below_the_limit_works() {
    for (before, after) in
        [("[", "]"), ("abs(", ")"), ("-", ""), ("1 + ", ""), ("lambda: ", ""), ("1 if 0 else ", "")]
    {
        check(&in_task(&format!("x = {}1{}", before.repeat(190), after.repeat(190)))).unwrap();
    }
    for (before, after) in [("[", " for _ in 'a']"), ("list(", " for _ in 'a')"), ("f'{", "}'")] {
        check(&in_task(&format!("x = {}1{}", before.repeat(190), after.repeat(190)))).unwrap();
    }
    for line in ["if 1:", "for _ in 'a':", "def f():"] {
        check(&in_task(&(blocks(95, line) + "pass"))).unwrap();
    }
    check(&in_task(&format!("assert {}1", "not abs(0) and ".repeat(5000)))).unwrap();
}

#[test]
fn copies_of_finally_blocks_are_bounded() {
    let nested = (0..60)
        .fold("pass".to_owned(), |inner, _| format!("try: pass\nfinally:\n {}", inner.replace('\n', "\n ")));
    assert_refused(&in_task(&nested), "too large to compile");
    let cleanup = (blocks(40, "if 1:") + "return").replace('\n', "\n ");
    let chained = (0..50).fold("return".to_owned(), |inner, _| {
        format!("try:\n {}\nfinally:\n {cleanup}", inner.replace('\n', "\n "))
    });
    assert_refused(&in_task(&chained), "too large to compile");
    assert_refused(&in_task(&format!("with {}db: pass", "db, ".repeat(50_000))), "too many blocks");
}

#[test]
fn large_values_are_refused() {
    for body in [
        "[0] * 10_000_000_000",
        "'ab' * 10_000_000_000",
        "list(range(10 ** 15))",
        "s = 'a'\nfor _ in range(60): s += s",
        "s = 'a'\nfor _ in range(60): s = f'{s}{s}'",
        "s = 'a'\nfor _ in range(60): s = s.replace('a', s + 'a')",
        "s = [0]\nfor _ in range(60): s.extend(s)",
        "('a' * 999_999).join(['b'] * 999_999)",
        "f'{1:{10 ** 12}}'",
        "'a'.center(10 ** 12)",
        "repr([[0] * 999_999] * 999_999)",
        "t = ()\nfor _ in range(60): t = (t, t)\ndb.put(1, t)",
    ] {
        assert_refused(&in_task(body), "too large");
    }
    assert_refused(&in_task("1 << 10 ** 12"), "64 bits");
    assert_refused(&in_task("3 ** 10 ** 12"), "64 bits");
}

#[test]
fn too_much_work_is_refused() {
    for body in [
        "rows = [[0] * 999_999 for _ in range(999)]",
        "rows = ['a' * 999_999 for _ in range(999)]",
        "sum(range(10 ** 15))",
        "a = b = ()\nfor _ in range(60): a, b = (a, a), (b, b)\nsame = a == b",
        "t = ()\nfor _ in range(60): t = (t, t)\n{t}",
        "def f(n): return n and f(n - 1) + f(n - 1)\nf(60)",
    ] {
        let error = check(&in_task(body)).unwrap_err();
        assert!(error.help.is_some_and(|help| help.contains("one step can take at most")), "{body}");
    }
}

#[test]
fn deep_and_cyclic_values_are_refused() {
    let deep = "a = b = ()\nfor _ in range(100_000): a, b = (a,), (b,)\n";
    for what in ["x = a == b", "x = a < b", "repr(a)", "{a}", "db.put(1, a)", "db.get(1)\nlen(a)"] {
        assert_refused(&in_task(&format!("{deep}{what}")), "nested more than");
    }
    assert_refused(&in_task("a, b = [], []\na.append(a)\nb.append(b)\nsame = a == b"), "contains itself");
    assert_refused(&in_task("g = ()\nfor _ in range(5000): g = (x for x in g)\nlist(g)"), "calls are nested");
    let cyclic = "a = [[]]\na[0].append(a)\ndb.put(1, a)\nb = db.get(1)\nassert b[0][0] is b and b is not a";
    assert_eq!(check(&in_task(cyclic)).unwrap().findings, []);
}

#[test]
fn too_many_declarations_are_refused() {
    assert_refused("for n in range(10 ** 9): request(n)", "at most 1000 requests");
    assert_refused("tables = [Table() for _ in range(99)]", "at most 64 services");
    assert_refused("@task(workers=65)\ndef t(): pass", "from 1 to 64");
    assert_refused(&in_task("for key in {unique() for _ in range(9)}: pass"), "every order");
}

#[test]
fn a_long_model_works() {
    let helpers: String =
        (0..1000).map(|n| format!("def add_{n}(x):\n    y = x + 1\n    return y\n")).collect();
    let steps: String =
        (0..1000).map(|n| format!("db.put(0, add_{n}(v{n}))\nv{} = db.get(0)\n", n + 1)).collect();
    let report = check(&(helpers + &in_task(&format!("v0 = 0\n{steps}assert v1000 == 1000")))).unwrap();
    assert_eq!((report.findings, report.unreached), (vec![], vec![]));
}

#[test]
fn large_values_below_the_limits_work() {
    let body = "\
rows = {n * 7919 % 100_003: str(n) for n in range(100_000)}
db.put(0, rows)
assert sorted(db.get(0).values(), key=int)[-1] == '99999'
assert len([0] * 1_000_000) == len('a' * 1_000_000)";
    assert_eq!(check(&in_task(body)).unwrap().findings, []);
}

#[test]
fn a_trace_through_a_busy_method_is_quick() {
    let service = "@service\nclass Big:\n def fill(self):\n  self.rows, self.log = {}, []\n  for n in range(50_000):\n   \
self.rows[len(self.rows)] = [n]\n   self.log.append(n)\nbig = Big()\n";
    let report = check(&format!("{service}{}", in_task("big.fill()\nassert False"))).unwrap();
    assert!(report.findings[0].trace.iter().any(|step| !step.accesses.is_empty()));
}

#[test]
fn huge_and_binary_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.once");
    let message = || unavez_lang::Model::load(&path, &Default::default()).unwrap_err().error.message;
    assert!(message().contains("cannot read"));
    std::fs::File::create(&path).unwrap().set_len(100 << 20).unwrap();
    assert!(message().contains("too large"));
    std::fs::write(&path, b"\x7fELF\x02\x01\xff\xfe").unwrap();
    assert!(message().contains("not UTF-8"));
    std::fs::write(&path, b"x\0 \0=\0").unwrap();
    assert!(message().contains("not a text file"));
    assert!(load(&"#".repeat(3_000_000)).unwrap_err().message.contains("too large"));
}
