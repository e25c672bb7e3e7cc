//! The rows of a database: what they were at first, what they are now, and how to go back.
//!
//! A trigger on each table reports every change as a notice, which the proxy takes out of the reply.
//! So only the tables that a run has changed are read or reset, however many there are.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

use postgres_protocol::message::backend::NoticeResponseBody;
use unavez_engine::{Access, Value};

use super::client::{Client, part};
use crate::services::{json_value, list, mentions};
use crate::stop::{Result, Stop};

const NOTICE_CODE: &str = "UNAVZ";
const NOTIFIER: &str = "
CREATE SCHEMA unavez;
CREATE FUNCTION unavez.changed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RAISE INFO '% %', TG_RELID, coalesce(to_jsonb(NEW), to_jsonb(OLD)) USING ERRCODE = 'UNAVZ';
    RETURN NULL;
END $$;
SET session_replication_role = replica";
const OF_THE_USER: &str = "nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'unavez')";

/// A row that a statement has written or deleted, perhaps in a transaction that will not commit.
pub struct Change {
    pub table: u32,
    pub row: String,
}

impl Change {
    pub fn noticed(notice: &NoticeResponseBody) -> io::Result<Option<Self>> {
        if part(notice.fields(), b'C')? != NOTICE_CODE {
            return Ok(None);
        }
        let message = part(notice.fields(), b'M')?;
        Ok(message
            .split_once(' ')
            .and_then(|(table, row)| Some(Self { table: table.parse().ok()?, row: row.into() })))
    }
}

struct Table {
    name: String,
    /// Its name in SQL, with its schema.
    path: String,
    /// The columns that can be inserted, with commas.
    columns: String,
    /// The rows as JSON in the first state, read when it is first changed.
    first: Option<Vec<String>>,
    /// The committed rows, if this run has changed any.
    present: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Tables {
    by_oid: BTreeMap<u32, Table>,
    /// The names of the user's tables, views and sequences, in lower case.
    pub relations: HashSet<String>,
    /// Likewise, of the user's functions.
    pub functions: HashSet<String>,
    restore_sequences: String,
    /// The tables that this run has written to, even in vain.
    pub written: BTreeSet<u32>,
}

impl Tables {
    /// Copies every table, and has each report its changes from now on.
    pub fn keep(client: &mut Client) -> Result<Self> {
        client.query(NOTIFIER)?;
        let mut tables = Self::default();
        for row in client.query(&relations())? {
            let [oid, kind, name, path, columns] = row.try_into().expect("five columns are selected");
            tables.relations.insert(name.to_lowercase());
            if kind == "S" {
                let setval = format!("format('SELECT setval({oid}, %s, %L);', last_value, is_called)");
                tables.restore_sequences += &client.value(&format!("SELECT {setval} FROM {path}"))?;
            } else if kind == "r" {
                client.query(&format!(
                    "CREATE TEMP TABLE unavez_{oid} AS TABLE ONLY {path};
                     CREATE TRIGGER unavez_rows AFTER INSERT OR UPDATE OR DELETE ON {path}
                         FOR EACH ROW EXECUTE FUNCTION unavez.changed();
                     CREATE TRIGGER unavez_all AFTER TRUNCATE ON {path} EXECUTE FUNCTION unavez.changed();
                     ALTER TABLE {path} ENABLE ALWAYS TRIGGER unavez_rows, ENABLE ALWAYS TRIGGER unavez_all"
                ))?;
                let table = Table { name, path, columns, first: None, present: None };
                tables.by_oid.insert(oid.parse().expect("an oid is a number"), table);
            }
        }
        let functions = format!(
            "SELECT lower(proname) FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE {OF_THE_USER}
             AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')"
        );
        tables.functions.extend(client.query(&functions)?.into_iter().flatten());
        Ok(tables)
    }

    /// Refuses a table that was made after the first state was kept: it could not be reset.
    pub fn refuse_new(&self, client: &mut Client) -> Result<()> {
        let is_new = |row: &Vec<String>| {
            row[1] == "r" && !row[0].parse().is_ok_and(|oid| self.by_oid.contains_key(&oid))
        };
        client.query(&relations())?.into_iter().find(is_new).map_or(Ok(()), |row| {
            Err(Stop::new(format!(
                "the application creates the table `{}` while it is being checked",
                row[2]
            ))
            .help("create it once, in `schema` or `setup`"))
        })
    }

    pub fn reset(&mut self, client: &mut Client) -> Result<()> {
        let (mut empty, mut paths, mut refill) = (String::new(), Vec::new(), self.restore_sequences.clone());
        for oid in std::mem::take(&mut self.written) {
            let Some(Table { path, columns, first, present, .. }) = self.by_oid.get_mut(&oid) else {
                continue;
            };
            *present = None;
            empty += &format!("DELETE FROM ONLY {path};");
            paths.push(path.clone());
            if !first.as_ref().is_some_and(Vec::is_empty) {
                refill += &format!(
                    "INSERT INTO {path} ({columns}) OVERRIDING SYSTEM VALUE SELECT {columns} FROM unavez_{oid};"
                );
            }
        }
        if !paths.is_empty() {
            client.query(&empty)?;
            // Otherwise new rows would land in other places, and a query with no ORDER BY would change.
            client.query(&format!("VACUUM (TRUNCATE false, INDEX_CLEANUP on) {}", paths.join(", ")))?;
        }
        client.query(&refill)?;
        client.changed.clear();
        Ok(())
    }

    /// Reads the written tables again, and returns what has been committed since the last time.
    pub fn refresh(&mut self, client: &mut Client, ids: &[String]) -> Result<Vec<Access>> {
        self.written.append(&mut client.changed);
        let mut writes = Vec::new();
        for oid in &self.written {
            let Some(table) = self.by_oid.get_mut(oid) else { continue };
            let mut rows = |from: &str| -> Result<Vec<String>> {
                Ok(client.query(&format!("SELECT to_jsonb(t.*) FROM ONLY {from} t"))?.concat())
            };
            let first = match &mut table.first {
                Some(first) => first,
                first => first.insert(rows(&format!("unavez_{oid}"))?),
            };
            let now = rows(&table.path)?;
            let before = table.present.as_ref().unwrap_or(first);
            let changed = missing_from(before, &now).chain(missing_from(&now, before));
            for key in changed.map(|row| key_of(row, ids)).collect::<BTreeSet<_>>() {
                let [before, after] = [before, &now].map(|rows| cell(rows, &key, ids));
                writes.push(Access::write(&table.name, Some(key.into()), before, after));
            }
            table.present = Some(now);
        }
        Ok(writes)
    }

    /// The committed rows of a table that belong to an id, if this run has changed that table.
    pub fn rows_for(&self, name: &str, id: &str, ids: &[String]) -> Option<Value> {
        let table = self.by_oid.values().find(|table| table.name.eq_ignore_ascii_case(name))?;
        cell(table.present.as_ref()?, id, ids)
    }

    /// The name of each table that is one of these words.
    pub fn named<'a>(&'a self, words: &'a [String]) -> impl Iterator<Item = &'a str> {
        let names = self.by_oid.values().map(|table| table.name.as_str());
        names.filter(|name| words.iter().any(|word| word.eq_ignore_ascii_case(name)))
    }

    /// How the committed rows differ from the first ones.
    pub fn describe(&self) -> String {
        let mut text = String::new();
        for table in self.by_oid.values() {
            if let Some((first, present)) = table.first.as_ref().zip(table.present.as_ref()) {
                text.extend(missing_from(first, present).map(|row| format!("+{} {row}\n", table.name)));
                text.extend(missing_from(present, first).map(|row| format!("-{} {row}\n", table.name)));
            }
        }
        text
    }
}

fn relations() -> String {
    format!(
        "SELECT c.oid, relkind, relname, format('%I.%I', nspname, relname),
             (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
              WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '')
         FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
         WHERE {OF_THE_USER} AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S')"
    )
}

/// The `rows` that `others` lacks, counting each copy of a row.
fn missing_from<'a>(others: &'a [String], rows: &'a [String]) -> impl Iterator<Item = &'a String> {
    let mut copies: BTreeMap<&String, isize> = BTreeMap::new();
    others.iter().for_each(|row| *copies.entry(row).or_default() += 1);
    rows.iter().filter(move |row| {
        let left = copies.entry(row).or_default();
        *left -= 1;
        *left < 0
    })
}

/// What a row is about, for the causes: the id of a request that it holds, or else its own `id`.
fn key_of(row: &str, ids: &[String]) -> String {
    ids.iter().find(|id| mentions(row, id)).cloned().unwrap_or_else(|| {
        let row: serde_json::Value = serde_json::from_str(row).unwrap_or_default();
        row.get("id")
            .map_or_else(|| "rows".to_owned(), |id| id.as_str().map_or_else(|| id.to_string(), String::from))
    })
}

fn cell(rows: &[String], key: &str, ids: &[String]) -> Option<Value> {
    let rows = rows.iter().filter(|row| (key == "rows" || row.contains(key)) && key_of(row, ids) == key);
    let mut rows = Vec::from_iter(rows.map(|row| json_value(&serde_json::from_str(row).unwrap_or_default())));
    // One record stands for them, since a list would read as a value that accumulates.
    let rows = if rows.len() > 1 { Some(list(rows)) } else { rows.pop() };
    rows.map(|rows| Value::Record("rows".to_owned(), vec![rows]))
}
