//! Files that models in several folders share, within a project's root.

use serde_json::json;

use crate::project::Project;

const LEDGER: &str = "from keys import key_of

@service
class Ledger:
    def __init__(self):
        self.seen = set()

    def post(self, req):
        if key_of(req) not in self.seen:
            self.seen.add(key_of(req))
            effect(req)
";

const MODEL: &str = "from contracts.ledger import Ledger
ledger = Ledger()

@handler(does=[ledger])
def post(req):
    ledger.post(req)
    return DONE
";

fn team() -> Project {
    let project = Project::with(&[]);
    project
        .write("team/unavez.toml", "\u{feff}# The root.\r\n\r\n")
        .write("team/contracts/ledger.once", LEDGER)
        .write("team/contracts/keys.once", "def key_of(req): return req.id\n")
        .write("team/billing/post.once", MODEL)
        .write("team/shop/models/post.once", MODEL);
    project
}

#[test]
fn models_in_different_folders_share_a_contract() {
    let project = team();
    project.run("test team").exits(0).prints("2 passed");
    let files = project.run("check team/shop/models/post.once --format json").exits(0).json()["files"].take();
    for name in ["team/contracts/ledger.once", "team/contracts/keys.once"] {
        assert!(files.as_array().unwrap().contains(&json!(name)), "{files}");
    }
    project.write("team/contracts/keys.once", "def key_of(req): return unique()\n");
    project.run("check team/billing/post.once --faults 1").exits(1);
}

#[test]
fn a_shared_file_is_named_from_where_the_command_runs() {
    let project = team();
    project.write("team/contracts/keys.once", "import time\n");
    let output = project.command("check post.once").current_dir(project.path("team/shop/models")).output();
    crate::project::Ran::from(output.unwrap()).refuses("../../contracts/keys.once:1");
}

#[test]
fn a_file_runs_once_however_it_is_named_and_the_nearest_wins() {
    let project = team();
    let imports =
        "from a import db\nfrom billing.a import db as same\nfrom b import N\nassert db is same and N == 1\n";
    project
        .write("team/billing/a.once", "db = Table()\n")
        .write("team/billing/b.once", "N = 1\n")
        .write("team/b.once", "N = 2\n")
        .write("team/billing/post.once", format!("{imports}{MODEL}"))
        .write("team/shop/models/post.once", format!("from b import N\nassert N == 2\n{MODEL}"));
    project.run("check team/billing/post.once team/shop/models/post.once").exits(0);
}

#[test]
fn without_a_root_the_error_says_how_to_state_one() {
    let project = team();
    std::fs::remove_file(project.path("team/unavez.toml")).unwrap();
    project.run("check team/billing/post.once").refuses("put an empty unavez.toml");
    project.write("team/unavez.toml", "# A comment.\npaths = ['..']\n");
    project.run("check team/billing/post.once").refuses("line 2 of team/unavez.toml");
}

#[test]
fn a_missing_file_and_a_cycle_are_named() {
    let project = team();
    project.write("team/contracts/keys.once", "from billing.post import ledger\n");
    project
        .run("check team/billing/post.once")
        .refuses("post imports ledger imports keys imports billing.post");
    std::fs::remove_file(project.path("team/contracts/keys.once")).unwrap();
    project.run("check team/billing/post.once").refuses("no team/contracts/keys.once or team/keys.once");
}

#[cfg(unix)]
#[test]
fn no_import_leaves_the_root() {
    let project = team();
    project.write("outside/secret.once", "N = 1\n");
    std::os::unix::fs::symlink(project.path("outside"), project.path("team/linked")).unwrap();
    for (import, error) in [
        ("from linked.secret import N", "outside the project"),
        ("from ...outside.secret import N", "cannot begin with a dot"),
        ("from outside.secret import N", "there is no"),
    ] {
        project.write("team/billing/post.once", format!("{import}\n{MODEL}"));
        project.run("check team/billing/post.once").refuses(error);
    }
}
