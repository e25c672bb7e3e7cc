//! The little that the proxy must know about SQL. Where in doubt, a statement is a step that writes.

use super::tables::Tables;

/// One statement.
#[derive(Clone, Debug, Default)]
pub struct Sql {
    /// Without comments, and with single spaces.
    pub text: String,
    /// Likewise, with `?` for each literal.
    pub shape: String,
    /// Its keywords and names, in lower case.
    pub words: Vec<String>,
}

/// What a statement can do, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It concerns only its own connection, or the catalogue.
    Connection,
    /// It commits or rolls back.
    Ends,
    Reads,
    /// It writes or locks.
    Writes,
}

/// The statements of a query.
pub fn split(query: &str) -> Vec<Sql> {
    let (mut statements, mut rest) = (vec![Sql::default()], query);
    while let Some(first) = rest.chars().next() {
        let sql = statements.last_mut().expect("there is always one");
        let through =
            |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let word = |from: usize| {
            rest[from..].find(|c: char| !c.is_alphanumeric() && c != '_').map_or(rest.len(), |at| from + at)
        };
        let (length, shape) = match first {
            '-' if rest.starts_with("--") => (through(2, "\n"), Some(" ")),
            '/' if rest.starts_with("/*") => (through(2, "*/"), Some(" ")),
            '\'' => (string(rest, sql.text.ends_with(['e', 'E'])), Some("?")),
            '$' if rest[word(1)..].starts_with('$') => (through(word(1) + 1, &rest[..=word(1)]), Some("?")),
            '$' => (word(1), None),
            '"' => (through(1, "\""), None),
            '0'..='9' => (word(0), Some("?")),
            _ if first.is_whitespace() => (first.len_utf8(), Some(" ")),
            _ => (word(0).max(first.len_utf8()), None),
        };
        let token;
        (token, rest) = rest.split_at(length);
        match shape {
            _ if token == ";" => statements.push(Sql::default()),
            Some(" ") if sql.text.is_empty() || sql.text.ends_with(' ') => {}
            Some(" ") => [&mut sql.text, &mut sql.shape].into_iter().for_each(|text| text.push(' ')),
            _ => {
                sql.text += token;
                // A name with digits may be made up for the occasion, as those of savepoints are.
                sql.shape +=
                    shape.unwrap_or(if token.contains(|c: char| c.is_ascii_digit()) { "?" } else { token });
                if shape.is_none() && (first == '"' || first == '_' || first.is_alphabetic()) {
                    sql.words.push(token.trim_matches('"').to_lowercase());
                }
            }
        }
    }
    statements.retain(|sql| !sql.text.is_empty());
    statements.iter_mut().for_each(|sql| sql.text.truncate(sql.text.trim_end().len()));
    statements
}

/// The length of the string literal that `text` begins with.
fn string(text: &str, has_escapes: bool) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' if has_escapes => _ = bytes.next(),
            b'\'' if text[at + 1..].starts_with('\'') => _ = bytes.next(),
            b'\'' => return at + 1,
            _ => {}
        }
    }
    text.len()
}

impl Sql {
    /// Its first keyword.
    pub fn verb(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// Its text without a long list of columns, such as an ORM selects, so that a trace has room for the rest.
    pub fn abridged(&self) -> String {
        match self.text.split_once(" FROM ") {
            Some((head, rest)) if self.verb() == "select" && head.len() > 40 && !head.contains('(') => {
                format!("SELECT … FROM {rest}")
            }
            _ => self.text.clone(),
        }
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.words.iter().any(|word| wanted.contains(&word.as_str()))
    }

    /// Whether it takes or gives back an advisory lock that outlasts its transaction.
    pub fn uses_session_lock(&self) -> bool {
        self.words.iter().any(|word| word.contains("advisory_") && !word.contains("_xact_"))
    }

    /// Whether it gives back every such lock, as pools do with a connection that is returned.
    pub fn unlocks_all(&self) -> bool {
        self.has(&["pg_advisory_unlock_all"]) || self.verb() == "discard" && self.has(&["all"])
    }

    /// Whether it writes on the strength of a read that locks nothing, as `INSERT ... WHERE NOT EXISTS` does.
    pub fn reads_to_write(&self, tables: &Tables) -> bool {
        let calls = self.words.iter().any(|word| tables.functions.contains(word));
        let has_subquery = self.words.iter().skip(1).any(|word| word == "select");
        self.reach(tables) == Reach::Writes && (self.verb() == "merge" || has_subquery || calls)
    }

    pub fn reach(&self, tables: &Tables) -> Reach {
        let names =
            |known: &std::collections::HashSet<String>| self.words.iter().any(|word| known.contains(word));
        match self.verb() {
            _ if self.unlocks_all() && !names(&tables.relations) => Reach::Connection,
            "begin" | "start" | "set" | "show" | "reset" | "discard" | "deallocate" | "close" | "listen"
            | "unlisten" | "savepoint" | "release" => Reach::Connection,
            "prepare" if !self.has(&["transaction"]) => Reach::Connection,
            "commit" | "end" | "rollback" | "abort" => Reach::Ends,
            "select" | "with" | "values" | "table" => {
                let acts = self.words.iter().any(|word| word.contains("advisory_"))
                    || self.has(&["nextval", "setval", "pg_notify"])
                    || names(&tables.functions);
                match names(&tables.relations) {
                    _ if acts => Reach::Writes,
                    true if self.has(&["insert", "update", "delete", "merge", "share", "into"]) => {
                        Reach::Writes
                    }
                    true => Reach::Reads,
                    false => Reach::Connection,
                }
            }
            _ => Reach::Writes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_semicolon_in_a_literal_or_a_comment_ends_nothing() {
        let query =
            "BEGIN; -- a; b\nINSERT  INTO \"T;\" /* ; */ VALUES ('it''s;', E'\\';', $x$;$x$, $1, 42);;é";
        let found = split(query);
        assert_eq!(Vec::from_iter(found.iter().map(Sql::verb)), ["begin", "insert", "é"]);
        assert_eq!(found[1].shape, "INSERT INTO \"T;\" VALUES (?, E?, ?, ?, ?)");
    }

    #[test]
    fn only_what_names_something_of_the_users_is_a_step() {
        let mut tables = Tables::default();
        tables.relations.insert("orders".to_owned());
        tables.functions.insert("place".to_owned());
        for (query, reach) in [
            ("select pg_catalog.version()", Reach::Connection),
            ("SELECT 'orders'", Reach::Connection),
            ("SELECT pg_advisory_unlock_all()", Reach::Connection),
            ("SELECT 1 FROM \"orders\"", Reach::Reads),
            ("SELECT 1 FROM orders FOR UPDATE", Reach::Writes),
            ("WITH gone AS (DELETE FROM orders) SELECT 1", Reach::Writes),
            ("SELECT place(1)", Reach::Writes),
            ("SELECT pg_try_advisory_xact_lock(1)", Reach::Writes),
            ("EXECUTE anything", Reach::Writes),
            ("ROLLBACK TO SAVEPOINT a", Reach::Ends),
        ] {
            assert_eq!(split(query)[0].reach(&tables), reach, "{query}");
        }
    }
}
