//! Files, imports, options and the spec.

mod common;

use std::path::Path;

use common::{check, findings, load};
use unavez_engine::{Deed, Program, Spec};
use unavez_lang::{LoadError, Model, Options};

const IDLE: &str = "\n@task\ndef idle(): pass\n";

fn spec(text: &str) -> Spec {
    load(text).unwrap().spec().clone()
}

fn with_options(text: &str, options: &Options) -> Result<Model, String> {
    Model::from_source("model.once", text, None, options).map_err(|failure| failure.error.message)
}

/// Writes the files and loads the first.
fn load_files(folder: &Path, files: &[(&str, &str)]) -> Result<Model, LoadError> {
    files.iter().for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    Model::load(&folder.join(files[0].0), &Options::default())
}

#[test]
fn how_a_file_is_saved_changes_nothing() {
    let text = "\
año = Provider()
NOTE = '''a
b'''
@handler(does=[año])
def cobrar(petición):
    assert NOTE == 'a\\nb' and \\
        len('é') == 1
    año.act(petición)
    return DONE
expect('stuck', 'crash')
";
    let expected = check(text).unwrap();
    assert!(findings(&expected).contains("duplicate-action crash"));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for variant in [
        &windows,
        &text.replace("    ", "\t"),
        &text.replace('\n', "\r"),
        text.trim_end(),
        windows.trim_end(),
    ] {
        assert_eq!(check(variant).unwrap().findings, expected.findings);
        let model = load(variant).unwrap();
        let span = model.expectations().unwrap()[0].span.clone();
        assert_eq!(model.expect_spans().unwrap(), std::slice::from_ref(&span));
        assert_eq!(&model.spec().sources[0].text[span], "expect('stuck', 'crash')");
    }
}

#[test]
fn imports_run_once_and_keep_their_own_names() {
    let folder = tempfile::Builder::new().prefix("con espacio é").tempdir().unwrap();
    let main =
        "from a import db, size as a_size\nfrom b import other\nN = 1\nassert other is db and a_size() == 2";
    let files = [
        ("main.once", &*format!("{main}{IDLE}")),
        ("a.once", "N = 2\ndb = Table()\ndef size(): return N\nexpect('nonsense')"),
        ("b.once", "from a import db as other"),
    ];
    let model = load_files(folder.path(), &files).unwrap();
    assert_eq!((model.spec().services.len(), model.expectations().unwrap()), (1, vec![]));
}

#[test]
fn an_error_in_an_import_names_that_file() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("main.once", "from a import x"),
        ("a.once", "\nfrom b import x"),
        ("b.once", "\n\nfrom a import x"),
    ];
    let LoadError { error, sources } = load_files(folder.path(), &files).unwrap_err();
    assert_eq!(error.message, "the imports form a cycle: a imports b imports a");
    let site = error.site.unwrap();
    assert!(sources[site.file as usize].name.ends_with("b.once") && site.line == 3);
    assert!(
        load_files(folder.path(), &[("me.once", "from me import x")])
            .unwrap_err()
            .error
            .message
            .contains("cycle")
    );
}

#[cfg(unix)]
#[test]
fn imports_stay_in_their_folder() {
    let (inside, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(outside.path().join("secret.once"), "x = 1").unwrap();
    std::os::unix::fs::symlink(outside.path().join("secret.once"), inside.path().join("link.once")).unwrap();
    let failure = load_files(inside.path(), &[("main.once", "from link import x")]).unwrap_err();
    assert!(failure.error.message.contains("outside the model's folder"));
}

#[test]
fn every_built_in_file_loads_and_is_described() {
    for (name, _) in unavez_lang::LIBRARY {
        for service in unavez_lang::describe(name).unwrap().services {
            let class = service.class.name;
            let spec = spec(&format!("from {name} import {class}\nit = {class}(){IDLE}"));
            assert_eq!(
                spec.services[0].events,
                service.events.iter().map(|it| &*it.name).collect::<Vec<_>>()
            );
            assert!(
                !service.methods.is_empty()
                    && service.faults.iter().all(|it| spec.service_faults.contains(it))
            );
        }
    }
    let table = &unavez_lang::describe("prelude").unwrap().services[0];
    assert_eq!(table.class.signature, "Table(pruned=False, replicated=False)");
    assert_eq!(table.methods[0].signature, "get(key)");
}

#[test]
fn set_replaces_constants() {
    let text = "N, NAME = 1, 'a'\nM: int = N + 1\ndb = Table()\nrequest(NAME)\n\
                @handler(does=[], workers=M)\ndef serve(req): return DONE";
    let set = |name: &str, value: &str| {
        let model =
            with_options(text, &Options { set: vec![(name.into(), value.into())], ..Options::default() })?;
        Ok::<_, String>((model.spec().roles[0].workers, model.spec().requests[0].id.clone()))
    };
    assert_eq!(set("N", "4"), Ok((5, "a".into())));
    assert_eq!(set("M", "7"), Ok((7, "a".into())));
    assert_eq!(set("NAME", "order-9"), Ok((2, "order-9".into())));
    assert_eq!(set("NAME", "'x y'"), Ok((2, "x y".into())));
    assert!(set("N", "four").unwrap_err().contains("needs a literal like 1"));
    assert!(set("db", "1").unwrap_err().contains("is a service"));
    assert!(set("Q", "1").unwrap_err().contains("no top-level constant `Q`"));
}

#[test]
fn options_override_faults() {
    let text = format!("max_faults(1, because='rare'){IDLE}");
    let options = Options { faults: Some(2), without: vec!["pause".into()], ..Options::default() };
    let spec = with_options(&text, &options).unwrap().spec().clone();
    assert_eq!((spec.max_faults, &spec.max_faults_because, spec.allows("pause", None)), (2, &None, false));
    let typo = Options { without: vec!["puase".into()], ..Options::default() };
    assert!(with_options(&text, &typo).unwrap_err().contains("no kind of fault `puase`"));
}

#[test]
fn only_expectations_reads_expect_lines() {
    for line in
        ["expect(undefined, 1.5)", "expect('stuk')", "expect('invariant:gone')", "expect('stuck', 'nope')"]
    {
        let model = load(&format!("{line}{IDLE}")).unwrap();
        assert_eq!(model.expectations().unwrap_err().error.site.unwrap().line, 1);
        assert_eq!(model.expect_spans().unwrap().len(), 1);
    }
    let model = load(&format!("for kind in ['crash', 'pause']:\n    expect('stuck', kind){IDLE}")).unwrap();
    assert!(model.expectations().unwrap().len() == 2 && model.expect_spans().is_err());
}

#[test]
fn requests_get_distinct_labels_and_comparable_payloads() {
    let requests = "request('a', 1)\nrequest('a', True, event='x')\nrequest('a', '1')\nrequest('b')\nrequest('b')\n\
                    request(7)\nrequest('7')\n@handler(does=[])\ndef serve(req): return DONE";
    let shown: Vec<String> =
        spec(requests).requests.iter().map(|it| format!("{} {} {}", it.label, it.id, it.payload)).collect();
    let expected = [
        "a[payload=1] a 1",
        "a[payload=True, event=\"x\"] a 1",
        "a[payload=\"1\"] a \"1\"",
        "b b None",
        "b#2 b None",
        "7 7 None",
        "7#2 7#2 None",
    ];
    assert_eq!(shown, expected);
}

#[test]
fn services_are_named_after_their_variables() {
    let text = "db = alias = Table()\nshards = {n: [Table()] for n in 'ab'}\nfor shard in shards['a']: shard.put(1, 1)";
    let names: Vec<String> = spec(&format!("{text}{IDLE}")).services.into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["db", "shards[\"a\"][0]", "shards[\"b\"][0]"]);
}

#[test]
fn the_top_level_sets_the_first_state_with_copies() {
    let text = "\
ROW = [1]
db = Table()
first = request('a')
db.insert('k', ROW, lease=True, does=first)
ROW.append(2)
db.get('k').append(3)
max_faults(0)
@handler(does=[db])
def serve(req):
    assert db.get('k') in ([1], None) and ROW == [1, 2]
    return DONE";
    assert_eq!(spec(text).initial_deeds, [(0, Deed::Act, 0.into())]);
    assert_eq!(check(text).unwrap().findings, []);
}

#[test]
fn lines_that_no_run_reaches_are_listed() {
    let text = "\
@service
class Box:
    def __init__(self):
        self.n = 0
    def unused(self):
        '''A docstring is no statement.'''
        return 1
box = Box()
@task
def work():
    if choose([0, 1]) > 1:
        box.unused()";
    assert_eq!(check(text).unwrap().unreached.iter().map(|site| site.line).collect::<Vec<_>>(), [7, 12]);
}
