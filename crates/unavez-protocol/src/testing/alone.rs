//! What each method must do when nothing else is going on.

use super::{Flaw, Samples, due_at, require, settled};
use crate::blocking::Store;
use crate::{Key, Record, State, Time, Write};

pub fn check(store: &impl Store, samples: &Samples) -> Result<(), Flaw> {
    writes(store, samples)?;
    keys(store, samples)?;
    lists(store, samples)
}

fn writes(store: &impl Store, samples: &Samples) -> Result<(), Flaw> {
    let first = settled(samples.key("write", "1"), "first");
    let second = first.then(State::Declined([0, 255].into()));
    let holds = |record: &Record| Ok::<_, Flaw>(store.load(&record.key)?.as_ref() == Some(record));
    let refused = Write::Refused(Box::new(first.clone()));

    require(store.load(&first.key)?.is_none(), "`load` must find nothing under a free key")?;
    require(
        store.replace(1, &second).is_err() && store.load(&first.key)?.is_none(),
        "`replace` must fail, and write nothing, if no record has the key",
    )?;
    require(store.insert(&first)? == Write::Done, "`insert` must be done if the key is free")?;
    require(holds(&first)?, "`load` must return the record as it was inserted")?;
    for again in [&first, &second] {
        require(
            store.insert(again)? == refused && holds(&first)?,
            "`insert` must change nothing, and return the stored record, if the key is taken",
        )?;
    }
    for version in [0, 2] {
        require(
            store.replace(version, &Record { version: version + 1, ..second.clone() })? == refused
                && holds(&first)?,
            "`replace` must change nothing, and return the stored record, if that has another version",
        )?;
    }
    require(
        store.replace(1, &second)? == Write::Done && holds(&second)?,
        "`replace` must store the record if the version is the stored one",
    )?;
    require(store.replace(1, &second)? != Write::Done, "`replace` must store the new version")
}

fn keys(store: &impl Store, samples: &Samples) -> Result<(), Flaw> {
    let long = "x".repeat(300);
    let ids = ["a", "A", "a ", "á", "b:c", "'\"\\%", &format!("{long}1"), &format!("{long}2")];
    let mut keys: Vec<Key> = ids.iter().map(|id| samples.key("key", id)).collect();
    keys.extend([samples.key("other", "a"), samples.key("key:b", "c"), Samples::new().key("key", "a")]);
    for record in keys.into_iter().map(|key| settled(key, "")) {
        let rule = format!("keys that differ in any way must stay apart, as {:?} does not", record.key);
        require(store.insert(&record)? == Write::Done && store.load(&record.key)? == Some(record), &rule)?;
    }
    Ok(())
}

fn lists(store: &impl Store, samples: &Samples) -> Result<(), Flaw> {
    // The times differ in their number of digits, and are within one second of another.
    let [late, early, middle] = [("1", 5_000_000_000), ("2", 900), ("3", 1000)]
        .map(|(id, time)| Record { state: due_at(Time(time)), ..settled(samples.key("list", id), "") });
    let lists = |now, limit, expected: &[&Record], rule| {
        require(store.list_due(Time(now), limit)?.iter().eq(expected.iter().copied()), rule)
    };
    lists(
        5_000_000_000,
        9,
        &[],
        "`list_due` must list no record that has an outcome, and the store must have no others",
    )?;
    for record in [&late, &early, &middle] {
        _ = store.insert(record)?;
    }
    lists(999, 9, &[&early], "`list_due` must list, whole, just the records whose next check has come")?;
    lists(1000, 9, &[&early, &middle], "`list_due` must include a record whose next check is `now`")?;
    lists(5_000_000_000, 9, &[&early, &middle, &late], "`list_due` must list the earliest first")?;
    lists(5_000_000_000, 2, &[&early, &middle], "`list_due` must list only the earliest `limit` records")?;
    let postponed = early.then(due_at(Time(2000)));
    _ = store.replace(1, &postponed)?;
    lists(2000, 9, &[&middle, &postponed], "`replace` must store the new next check")?;
    for record in [&late, &postponed, &middle] {
        _ = store.replace(record.version, &record.then(State::Confirmed("".into())))?;
    }
    lists(5_000_000_000, 9, &[], "`list_due` must no longer list a record once it has an outcome")
}
