//! Explains the English words that a diagram keeps in another language.

use std::collections::HashSet;

use crate::catalogue::{TopicKind, topic};
use crate::run::StepExt;
use crate::story::Line;
use crate::style::Lang;
use crate::words::pictures::{KEYWORDS, METHODS};

/// `crash: caída`, for each fault, answer, constant and method of the prelude in these steps.
pub(super) fn glossary(lines: &[Line], lang: Lang) -> Vec<String> {
    if lang == Lang::En {
        return Vec::new();
    }
    let sentences: Vec<String> = lines.iter().map(Line::sentence).collect();
    let words: HashSet<&str> =
        sentences.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric())).collect();
    let methods: HashSet<&str> = lines.iter().filter_map(|line| line.step.method()).collect();
    let known = (KEYWORDS.iter().filter(|word| words.contains(word.en)))
        .chain(METHODS.iter().filter(|method| methods.contains(method.en)))
        .map(|&text| (text.en, lang.pick(text)));

    let mut met = HashSet::new();
    let kinds = lines.iter().flat_map(|line| &line.step.faults).filter(|kind| met.insert(*kind));
    let faults = kinds.filter_map(|kind| {
        let topic = topic(kind, lang).into_iter().find(|topic| topic.kind == TopicKind::Fault)?;
        Some((kind.as_str(), topic.title))
    });
    faults.chain(known).map(|(word, meaning)| format!("{word}: {meaning}")).collect()
}
