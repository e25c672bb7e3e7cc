//! Changes the `expect` lines of a model's text, and nothing else.

use std::collections::BTreeSet;
use std::ops::Range;

use unavez_report::json_line;

use crate::findings::{Identity, Subjects};

const LINE_ENDS: [char; 2] = ['\r', '\n'];
const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// An `expect` statement.
pub struct ExpectLine {
    /// The finding that it requires. `None` if that is unknown, because some line is not valid.
    pub identity: Option<Identity>,
    /// Its bytes in the text.
    pub span: Range<usize>,
}

/// How a new line names its service.
#[derive(Clone, Copy)]
pub struct Naming {
    pub subjects: Subjects,
    /// As a string, for a service whose variable the line cannot see.
    pub quoted: bool,
}

/// The text with an `expect` line for each finding. Lines that are still right stay as they are, and
/// new ones join them in sorted order. `None` if a line is part of a larger statement.
pub fn rewrite(
    text: &str,
    lines: &[ExpectLine],
    findings: &BTreeSet<Identity>,
    naming: Naming,
) -> Option<String> {
    let in_order = lines.is_sorted_by(|a, b| a.span.end <= b.span.start);
    if !in_order || !lines.iter().all(|line| is_statement(text, line.span.start)) {
        return None;
    }
    let newline = text.find(LINE_ENDS).map_or("\n", |at| &text[at..next_line(text, at)]);
    let render =
        |new: Vec<&Identity>| new.into_iter().map(|new| statement(new, naming) + newline).collect::<String>();
    let mut new: Vec<&Identity> =
        findings.iter().filter(|&new| lines.iter().all(|line| line.identity.as_ref() != Some(new))).collect();

    // What goes above each line, which must not come between that line and its comment.
    let mut above = Vec::new();
    for line in lines {
        let kept = line.identity.as_ref().filter(|identity| findings.contains(identity));
        let anchor = kept.filter(|_| stands_alone(text, line.span.start));
        let earlier = anchor.map_or(0, |anchor| new.partition_point(|new| *new < anchor));
        above.push(kept.map(|_| render(new.drain(..earlier).collect())));
    }

    // From the end to the start, so that the spans stay right.
    let mut text = text.to_owned();
    if !new.is_empty() {
        let end = lines.last().map_or(text.len(), |last| next_line(&text, last.span.end));
        let gap = if text[..end].ends_with(LINE_ENDS) { "" } else { newline };
        text.insert_str(end, &format!("{gap}{}", render(new)));
    }
    for (line, above) in lines.iter().zip(above).rev() {
        match above {
            Some(above) => text.insert_str(line.span.start, &above),
            None => remove(&mut text, line.span.clone()),
        }
    }
    Some(text)
}

/// Whether what begins here is a statement of its own, which no block needs.
fn is_statement(text: &str, at: usize) -> bool {
    at == 0 || text[..at].ends_with(LINE_ENDS) || text[..at].trim_end_matches(BLANKS).ends_with(';')
}

fn statement(finding: &Identity, naming: Naming) -> String {
    // A JSON string is a Python string too.
    let quote = |text: &str| json_line(&text).trim_end().to_owned();
    let mut arguments =
        Vec::from_iter([&finding.property].into_iter().chain(&finding.faults).map(|it| quote(it)));
    let service = finding.service(naming.subjects);
    arguments
        .extend(service.map(|name| format!("of={}", if naming.quoted { quote(name) } else { name.into() })));
    format!("expect({})", arguments.join(", "))
}

/// Whether this offset begins a line that has no comment right above it.
fn stands_alone(text: &str, at: usize) -> bool {
    let before = text[..at].strip_suffix("\r\n").or_else(|| text[..at].strip_suffix(LINE_ENDS));
    before
        .map_or(at == 0, |before| !before.rsplit(LINE_ENDS).next().is_some_and(|line| line.starts_with('#')))
}

/// The offset after the end of the line that `at` is in.
fn next_line(text: &str, at: usize) -> usize {
    let end = text[at..].find(LINE_ENDS).map_or(text.len(), |end| at + end + 1);
    if text[..end].ends_with('\r') && text[end..].starts_with('\n') { end + 1 } else { end }
}

/// Removes a statement, with its line if nothing else is on it. Comments stay.
fn remove(text: &mut String, span: Range<usize>) {
    let before = text[..span.start].trim_end_matches(BLANKS);
    let after = text[span.end..].trim_start_matches(BLANKS);
    let after = after.strip_prefix(';').unwrap_or(after).trim_start_matches(BLANKS);
    let rest = text.len() - after.len();
    let ends_line = after.is_empty() || after.starts_with(LINE_ENDS);
    let gone = match before.strip_suffix(';') {
        Some(before) => before.len()..span.end,
        None if ends_line => span.start..next_line(text, rest),
        None => span.start..rest,
    };
    let comments: String = inner_comments(text, span).filter(|_| !before.ends_with(';')).collect();
    text.replace_range(gone, &comments);
}

/// The comments inside a statement of several lines, each with its line end.
fn inner_comments(text: &str, span: Range<usize>) -> impl Iterator<Item = &str> {
    text[span].split_inclusive('\n').filter_map(|line| {
        let is_code =
            |at: &usize| ['"', '\''].iter().all(|quote| line[..*at].matches(*quote).count() % 2 == 0);
        line.match_indices('#').map(|(at, _)| at).find(is_code).map(|at| &line[at..])
    })
}
