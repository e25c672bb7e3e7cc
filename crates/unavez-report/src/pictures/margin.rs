//! What a story has to say beside the lines of the source.

use std::collections::BTreeMap;

use serde::Serialize;
use unavez_engine::{Ending, PredicateKind, Property, Site, Spec};

use crate::story::{Place, Story};
use crate::style::Lang;
use crate::words::Noun;

/// A remark beside a line of code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MarginNote {
    /// The line.
    pub place: Place,
    /// Why the line matters. Where there are several reasons, the weightiest.
    pub kind: MarginKind,
    /// `steps 2, 5`. It is empty on the further lines of a block.
    pub text: String,
}

/// Why a line matters to a story, from the least weighty to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MarginKind {
    /// A step is taken there.
    Used,
    /// The what-if is about it.
    WhatIf,
    /// It is the condition that the run breaks.
    Broken,
}

/// The lines of a story's steps, of its what-if and of the condition that it breaks, in order.
pub fn margin_notes(spec: &Spec, story: &Story, lang: Lang) -> Vec<MarginNote> {
    let mut margin = Margin::default();
    let mut steps: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for line in &story.lines {
        if let Some(Place { file, line: at }) = &line.place {
            steps.entry((file.clone(), *at)).or_default().push(line.number.to_string());
        }
    }
    for ((file, line), numbers) in steps {
        let text = format!("{} {}", lang.noun(Noun::Step, numbers.len() as u64), numbers.join(", "));
        margin.add([Place { file, line }], MarginKind::Used, text);
    }
    if let Some(advice) = &story.what_if {
        margin.add(advice.lines.iter().cloned(), MarginKind::WhatIf, lang.what_if_heading().to_lowercase());
    }
    for (lines, text) in broken(spec, story, lang) {
        margin.add(lines.into_iter().filter_map(|site| Place::of(spec, site)), MarginKind::Broken, text);
    }
    margin.0.into_values().collect()
}

#[derive(Default)]
struct Margin(BTreeMap<(Option<String>, u32), MarginNote>);

impl Margin {
    /// Marks a block of lines, with the text beside the first.
    fn add(&mut self, places: impl IntoIterator<Item = Place>, kind: MarginKind, mut text: String) {
        for place in places {
            let key = (place.file.clone(), place.line);
            let note = self.0.entry(key).or_insert(MarginNote { place, kind, text: String::new() });
            note.kind = note.kind.max(kind);
            if !note.text.is_empty() && !text.is_empty() {
                note.text += " · ";
            }
            note.text += &std::mem::take(&mut text);
        }
    }
}

/// The lines of each invariant, goal or assertion that is to blame, with what to say of it.
fn broken(spec: &Spec, story: &Story, lang: Lang) -> Vec<(Vec<Site>, String)> {
    let predicates = spec.predicates.iter().filter_map(|predicate| {
        let text = match (&story.property, predicate.kind) {
            (Property::Invariant(name), _) if *name == predicate.name => lang.is_false(),
            (Property::UnmetGoal, PredicateKind::Eventually) => lang.is_never_met(),
            _ => return None,
        };
        Some((block(spec, predicate.site?), text))
    });
    let assertions = story.lines.iter().filter_map(|line| match line.step.ending {
        Some(Ending::Assertion { site: Some(site), .. }) => Some((vec![site], lang.fails_here())),
        _ => None,
    });
    predicates.chain(assertions).collect()
}

/// The lines of the function that begins at a site: up to the last that is indented under its `def`.
fn block(spec: &Spec, start: Site) -> Vec<Site> {
    let text = spec.sources.get(start.file as usize).map_or("", |source| &source.text);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = (1..)
        .zip(text.lines())
        .skip(start.line.saturating_sub(1) as usize)
        .filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with(['@', '#']));
    let Some((first, head)) = lines.next() else { return vec![start] };
    let last = lines.take_while(|(_, line)| indent(line) > indent(head)).last().map_or(first, |(at, _)| at);
    (start.line..=last).map(|line| Site { line, ..start }).collect()
}
