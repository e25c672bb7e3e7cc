//! `unavez explain`: what a name in a report or a model means.

mod library;
mod listing;
mod topic;

use clap::Args;
use serde::Serialize;
use unavez_lang::{ItemDoc, describe_built_ins};
use unavez_report::{SCHEMA, Style, Topic, TopicKind, json_line, topics};

use crate::console::{Console, STRONG, hanging, paint, plain};
use crate::mistake::{Mistake, Result};
use crate::names::{did_you_mean, fold};
use crate::options::Format;
use crate::status::Status;
use library::Part;

#[derive(Args)]
pub struct Explain {
    /// A cause, property, fault, service, contract or built-in; without it, they are listed
    name: Option<String>,

    /// How to write it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Explain {
    pub fn run(&self, console: &mut Console) -> Result<Status> {
        let mut entries: Vec<Entry> = topics(console.style.lang).into_iter().map(Entry::Topic).collect();
        entries.extend(library::parts().into_iter().map(Entry::Library));
        entries.extend(describe_built_ins().into_iter().map(Entry::BuiltIn));
        let chosen =
            self.name.as_deref().map_or(Ok(entries.iter().collect()), |name| find(&entries, name))?;
        if self.name.is_none() && self.format == Format::Text {
            list(&entries, console);
            return Ok(Status::Passed);
        }
        for (index, entry) in chosen.into_iter().enumerate() {
            let page = self.name.as_ref().map(|_| entry.page(&console.style)).transpose()?;
            console.print(&match self.format {
                Format::Text => format!("{}{}", if index > 0 { "\n" } else { "" }, page.unwrap_or_default()),
                Format::Json => json_line(&Record {
                    schema: SCHEMA,
                    kind: entry.kind()[0],
                    name: entry.name(),
                    title: entry.title(),
                    text: page.as_deref().map(plain),
                }),
            });
        }
        Ok(Status::Passed)
    }
}

#[derive(Serialize)]
struct Record<'a> {
    schema: u64,
    kind: &'a str,
    name: &'a str,
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

enum Entry {
    Topic(Topic),
    Library(Part),
    BuiltIn(ItemDoc),
}

impl Entry {
    fn name(&self) -> &str {
        match self {
            Self::Topic(topic) => topic.name,
            Self::Library(part) => &part.name,
            Self::BuiltIn(item) => &item.name,
        }
    }

    /// Whether this folded name is its own, or the words that head its findings.
    fn is_called(&self, name: &str) -> bool {
        fold(self.name()) == name || matches!(self, Self::Topic(topic) if fold(topic.title) == name)
    }

    /// Whether this folded name is that of a member or a parameter of it.
    fn defines(&self, name: &str) -> bool {
        match self {
            Self::Topic(_) => false,
            Self::Library(part) => part.defines(name),
            Self::BuiltIn(item) => item.signature.split(['(', ',', ')']).skip(1).any(|parameter| {
                parameter.split_once('=').is_some_and(|(option, _)| fold(option.trim()) == name)
            }),
        }
    }

    /// What sort of thing it is, and the heading of its list.
    fn kind(&self) -> [&'static str; 2] {
        match self {
            Self::Topic(Topic { kind: TopicKind::Cause, .. }) => ["cause", "Causes"],
            Self::Topic(Topic { kind: TopicKind::Property, .. }) => ["property", "Properties"],
            Self::Topic(Topic { kind: TopicKind::Fault, .. }) => ["fault", "Faults"],
            Self::Library(Part { needs_import: false, .. }) => ["service", "Services"],
            Self::Library(Part { needs_import: true, .. }) => ["contract", "Contracts"],
            Self::BuiltIn(_) => ["built-in", "Built-ins"],
        }
    }

    /// The first sentence about it.
    fn title(&self) -> String {
        let text = match self {
            Self::Topic(topic) => topic.text,
            Self::Library(part) => part.summary(),
            Self::BuiltIn(item) => &item.doc,
        };
        let text = text.split("\n\n").next().unwrap_or_default().replace('\n', " ");
        text.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }

    fn page(&self, style: &Style) -> Result<String> {
        let body = match self {
            Self::Topic(topic) => topic::page(topic, style)?,
            Self::Library(part) => part.page(style),
            Self::BuiltIn(item) => library::built_in(item, style),
        };
        Ok(format!("{} (a {})\n\n{body}", paint(STRONG, self.name()), self.kind()[0]))
    }
}

/// The entries of this name or, failing that, those that define it.
fn find<'a>(entries: &'a [Entry], name: &str) -> Result<Vec<&'a Entry>> {
    let wanted =
        fold(if name.starts_with("invariant:") { "invariant" } else { name.trim_start_matches('@') });
    let mut found: Vec<&Entry> = entries.iter().filter(|entry| entry.is_called(&wanted)).collect();
    if found.is_empty() {
        found.extend(entries.iter().filter(|entry| entry.defines(&wanted)));
    }
    if found.is_empty() {
        let near = did_you_mean(name, entries.iter().map(Entry::name));
        let advice = near.into_iter().chain(["`unavez explain` lists the topics".to_owned()]);
        return Err(advice.fold(Mistake::new(format!("there is no topic `{name}`")), Mistake::help));
    }
    Ok(found)
}

fn list(entries: &[Entry], console: &mut Console) {
    let width = entries.iter().map(|entry| entry.name().len()).max().unwrap_or_default();
    for group in entries.chunk_by(|a, b| a.kind() == b.kind()) {
        console.line(&paint(STRONG, group[0].kind()[1]));
        for entry in group {
            console.print(&hanging(&format!("  {:width$}  ", entry.name()), &entry.title(), &console.style));
        }
        console.line("");
    }
    console.line("Read about one with: unavez explain NAME");
}
