//! The suite for stores must catch each broken one.

use std::collections::BTreeMap;
use std::sync::Mutex;

use unavez_protocol::asynchronous::Store;
use unavez_protocol::testing::check_store;
use unavez_protocol::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Bug {
    None,
    CheckThenInsert,
    CheckThenReplace,
    IgnoresTheVersion,
    IgnoresTheAccount,
    IgnoresCase,
    ListsUnsorted,
    ListsOnlyEarlier,
}

struct Map(Bug, Mutex<BTreeMap<String, Record>>);

impl Map {
    fn name(&self, key: &Key) -> String {
        match self.0 {
            Bug::IgnoresTheAccount => format!("{:?}", (key.operation(), key.id())),
            Bug::IgnoresCase => format!("{key:?}").to_lowercase(),
            _ => format!("{key:?}"),
        }
    }

    fn write(&self, record: &Record, version: Option<u32>, has_gap: bool) -> Result<Write, Failure> {
        let mut rows = self.1.lock().unwrap();
        match (rows.get(&self.name(&record.key)), version) {
            (None, Some(_)) => return Err("no record".into()),
            (Some(_), Some(_)) if self.0 == Bug::IgnoresTheVersion => {}
            (Some(stored), _) if Some(stored.version) != version => {
                return Ok(Write::Refused(stored.clone().into()));
            }
            _ => {}
        }
        if has_gap {
            drop(rows);
            std::thread::yield_now();
            rows = self.1.lock().unwrap();
        }
        rows.insert(self.name(&record.key), record.clone());
        Ok(Write::Done)
    }
}

impl Store for Map {
    async fn insert(&self, record: &Record) -> Result<Write, Failure> {
        self.write(record, None, self.0 == Bug::CheckThenInsert)
    }

    async fn replace(&self, version: u32, record: &Record) -> Result<Write, Failure> {
        self.write(record, Some(version), self.0 == Bug::CheckThenReplace)
    }

    async fn load(&self, key: &Key) -> Result<Option<Record>, Failure> {
        Ok(self.1.lock().unwrap().get(&self.name(key)).cloned())
    }

    async fn list_due(&self, now: Time, limit: u32) -> Result<Vec<Record>, Failure> {
        let is_due = |time| time < now || time == now && self.0 != Bug::ListsOnlyEarlier;
        let rows = self.1.lock().unwrap();
        let mut due: Vec<_> =
            rows.values().filter(|row| row.next_check().is_some_and(is_due)).cloned().collect();
        if self.0 != Bug::ListsUnsorted {
            due.sort_by_key(Record::next_check);
        }
        due.truncate(limit as usize);
        Ok(due)
    }
}

#[test]
fn sound_stores_pass() {
    pollster::block_on(check_store(MemoryStore::new())).unwrap();
    pollster::block_on(check_store(Map(Bug::None, Mutex::default()))).unwrap();
}

#[tokio::test]
async fn each_broken_store_is_told_its_rule() {
    for (bug, rule) in [
        (Bug::CheckThenInsert, "`insert` is not atomic"),
        (Bug::CheckThenReplace, "`replace` is not atomic"),
        (Bug::IgnoresTheVersion, "if that has another version"),
        (Bug::IgnoresTheAccount, "must stay apart"),
        (Bug::IgnoresCase, "must stay apart"),
        (Bug::ListsUnsorted, "earliest first"),
        (Bug::ListsOnlyEarlier, "whose next check is `now`"),
    ] {
        let flaw = check_store(Map(bug, Mutex::default())).await.expect_err(rule);
        assert!(flaw.to_string().contains(rule), "{bug:?}: {flaw}");
    }
}
