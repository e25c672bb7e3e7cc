//! A wrong file or a misbehaving application gets a clear error, and never "holds".

use crate::support::*;

#[track_caller]
fn refused(project: &Project, words: &[&str]) {
    let (status, text) = project.run("live app.toml");
    assert!(status == 2 && words.iter().all(|words| text.contains(words)), "{words:?}: {text}");
}

#[test]
fn a_wrong_file_is_refused_at_its_line() {
    for (rest, words) in [
        ("strat = 1", ["app.toml:4", "unknown field `strat`"]),
        ("[redis.cache]\nenv = 'REDIS_URL'", ["app.toml:2", "nothing says what must happen only once"]),
        ("[http.pay]\nenv = 'URL'\nacts = '/charges'", ["app.toml:6", "give a method and a path"]),
        ("[http.pay]\nenv = 'URL'\nupstream = 'http://192.0.2.1:80'", ["app.toml:6", "must be on loopback"]),
        (&format!("later = ['mail']\n{PAYMENTS}"), ["app.toml:4", "there is no service `mail`"]),
        (&format!("retries_for = 'soon'\n{PAYMENTS}"), ["app.toml:4", "give a length of time"]),
        (&format!("{PAYMENTS}[[assume]]\nno = ['crush']"), ["app.toml:10", "no kind of fault `crush`"]),
    ] {
        refused(&Project::design("keyed", rest), &words);
    }
    assert!(Project::design("keyed", PAYMENTS).run("check app.toml").1.contains("use `unavez live`"));
}

#[test]
fn an_application_that_misbehaves_is_shown_with_its_log() {
    require_programs!();
    for (design, words) in [
        ("ignores_proxies", ["probably using its real stores", "saved order-1 in production"]),
        ("exits", ["ended in a run with no fault", "out of cheese"]),
        ("wants_tls", ["asks `payments` for TLS", "its log"]),
        ("babbles", ["something that is not HTTP/1.1", "its log"]),
    ] {
        refused(&Project::design(design, PAYMENTS), &words);
    }
    let broken = Project::design("keyed", PAYMENTS);
    broken.write("app.py", "import no_such_module");
    refused(&broken, &["ended before it listened", "no_such_module"]);
}

#[test]
fn an_application_that_hangs_is_given_up() {
    require_programs!();
    refused(
        &Project::design("hangs", &format!("timeout = '5s'\n{PAYMENTS}")),
        &["within 5s", "waiting for Godot"],
    );
    let deaf = format!("[app]\nstart = 'sleep 100'\ntimeout = '100ms'\n{PAYMENTS}{}", orders(1));
    refused(&Project::new("designs", &deaf), &["did not listen on $PORT"]);
}

#[test]
fn wrong_sql_and_a_failing_setup_are_named() {
    require_programs!();
    let misspelt = format!("{DATABASE}acts = 'SELECT count(*) FROM ordres'");
    refused(&Project::design("row_lock", &misspelt), &["app.toml:7", "\"ordres\" does not exist"]);
    let empty = format!("[postgres.db]\nenv = 'DATABASE_URL'\n{PAYMENTS}");
    refused(&Project::design("row_lock", &empty), &["\"accounts\" does not exist", "starts empty"]);
    let setup = format!("setup = 'echo no migrations; false'\n{PAYMENTS}");
    refused(&Project::design("keyed", &setup), &["`setup` failed", "no migrations"]);
    let unlisted = "[http.payments]\nenv = 'PAYMENTS_URL'\nacts = 'POST /payments'";
    refused(&Project::design("keyed", unlisted), &["POST /charges, and the file has no reply for that"]);
}
