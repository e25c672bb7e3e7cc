//! The example, killed and restarted as a real process.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use unavez_protocol::blocking::Store;
use unavez_protocol::{Key, Time};

use crate::bank::{Bank, HANGING};
use crate::store::SqliteStore;

/// When set, the test below is the example instead, with this time and these arguments.
const AS_EXAMPLE: &str = "UNAVEZ_SQLITE_EXAMPLE";

fn example(folder: &Path, now: Time, more: &[&str]) -> Command {
    let arguments = [&[folder.to_str().unwrap(), "order-1", "20 EUR"], more].concat();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([
        "--exact",
        "tests::a_kill_between_acting_and_recording_ends_with_one_action",
        "--nocapture",
    ]);
    command.env(AS_EXAMPLE, serde_json::to_string(&(now, arguments)).unwrap());
    command
}

#[test]
fn a_kill_between_acting_and_recording_ends_with_one_action() {
    if let Ok(json) = env::var(AS_EXAMPLE) {
        let (now, arguments): (Time, Vec<String>) = serde_json::from_str(&json).unwrap();
        return crate::run(&arguments.iter().map(String::as_str).collect::<Vec<_>>(), || now).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let key = Key::new("account-7", "charge", "order-1").unwrap();
    let on_disk = || {
        let record = SqliteStore::open(&folder.join("shop.db")).unwrap().load(&key).unwrap().unwrap();
        (record.state.name(), Bank::open(&folder.join("bank.db"), false).unwrap().charges(&key).unwrap())
    };

    let mut first = example(folder, Time(0), &["--hang"]);
    let mut first = first.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(first.stdout.take().unwrap()).lines();
    let has_acted = lines.any(|line| line.unwrap().contains(HANGING));
    first.kill().unwrap();
    assert!(!first.wait().unwrap().success() && has_acted);
    assert_eq!(on_disk(), ("reserved", 1));

    let restarted = example(folder, Time(60_000), &[]).output().unwrap();
    let printed = String::from_utf8(restarted.stdout).unwrap();
    assert!(restarted.status.success());
    assert!(printed.contains("InProgress; reconciling\nconfirmed: receipt 1\n"), "{printed}");
    assert_eq!(on_disk(), ("confirmed", 1));
}

#[test]
fn the_store_passes_the_suite() {
    let folder = tempfile::tempdir().unwrap();
    unavez_protocol::testing::check_blocking_store(|| {
        SqliteStore::open(&folder.path().join("shop.db")).unwrap()
    })
    .unwrap();
}
