//! A model's code as a learner sees it.

use serde::Serialize;
use similar::{Algorithm, ChangeTag};

/// A line of code.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct CodeLine<'a> {
    number: usize,
    pub text: &'a str,
    /// What a repair did to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Change {
    Added,
    Removed,
}

/// The lines of a model, without those that give the answer away: a first line that is all
/// docstring, and the `expect` lines.
pub fn of(text: &str) -> Vec<CodeLine<'_>> {
    let mut lines: Vec<CodeLine> = (1..)
        .zip(text.lines())
        .map(|(number, text)| CodeLine { number, text: text.trim_end(), change: None })
        .filter(|line| !gives_away(line))
        .skip_while(|line| line.text.is_empty())
        .collect();
    lines.dedup_by(|line, previous| line.text.is_empty() && previous.text.is_empty());
    lines.pop_if(|line| line.text.is_empty());
    lines
}

/// The lines of a repair, and among them those of the model that it has removed.
pub fn changes<'a>(model: &'a str, repair: &'a str) -> Vec<CodeLine<'a>> {
    let (old, new) = (of(model), of(repair));
    let [old_texts, new_texts] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|line| line.text)));
    let edits = similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts);
    let lines = edits.iter().flat_map(|edit| edit.iter_changes(&old, &new)).filter_map(|edit| {
        let line = edit.value();
        match edit.tag() {
            ChangeTag::Delete => {
                (!line.text.is_empty()).then_some(CodeLine { change: Some(Change::Removed), ..line })
            }
            ChangeTag::Insert if !line.text.is_empty() => {
                Some(CodeLine { change: Some(Change::Added), ..line })
            }
            _ => new.get(edit.new_index()?).copied(),
        }
    });
    lines.collect()
}

fn gives_away(line: &CodeLine) -> bool {
    let between = |start, end| line.text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
    between("expect(", ")") || line.number == 1 && between("\"\"\"", "\"\"\"")
}
