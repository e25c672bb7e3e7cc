//! The page of a service of the prelude, a contract or a built-in.

use unavez_lang::{FileDoc, ItemDoc, LIBRARY, ServiceDoc, describe};
use unavez_report::Style;

use super::listing::listing;
use crate::console::{STRONG, paint, wrapped};
use crate::names::fold;

/// A service of the prelude, or a whole contract.
pub struct Part {
    pub name: String,
    pub needs_import: bool,
    file: FileDoc,
}

/// The prelude's services, then the contracts.
pub fn parts() -> Vec<Part> {
    let (mut services, mut contracts) = (Vec::new(), Vec::new());
    for &(name, text) in LIBRARY {
        let file = describe(name).unwrap_or_default();
        if name == "prelude" {
            services.extend(file.services.iter().map(|service| {
                let name = service.class.name.clone();
                let code =
                    text.split("\nclass ").find(|code| code.starts_with(&format!("{name}:"))).unwrap_or("");
                let raised = file.exceptions.iter().filter(|it| code.contains(&format!("raise {}", it.name)));
                let (services, exceptions) = (vec![service.clone()], raised.cloned().collect());
                Part {
                    name,
                    needs_import: false,
                    file: FileDoc { services, exceptions, ..FileDoc::default() },
                }
            }));
        } else {
            contracts.push(Part { name: name.to_owned(), needs_import: true, file });
        }
    }
    services.extend(contracts);
    services
}

impl Part {
    pub fn summary(&self) -> &str {
        match self.file.services.first() {
            Some(service) if self.file.doc.is_empty() => &service.class.doc,
            _ => &self.file.doc,
        }
    }

    /// Whether one of its classes, methods, events or kinds of fault has this folded name. A method or an
    /// event may follow its class or contract, as in `table.insert`.
    pub fn defines(&self, name: &str) -> bool {
        let FileDoc { services, exceptions, .. } = &self.file;
        let classes =
            services.iter().map(|service| &service.class).chain(exceptions).map(|class| &class.name);
        let has_member = |service: &ServiceDoc| {
            let own = |prefix: &String| name.strip_prefix(&format!("{}.", fold(prefix)));
            let member = own(&service.class.name).or_else(|| own(&self.name)).unwrap_or(name);
            service.methods.iter().chain(&service.events).any(|item| fold(&item.name) == member)
        };
        classes.chain(services.iter().flat_map(|service| &service.faults)).any(|known| fold(known) == name)
            || services.iter().any(has_member)
    }

    pub fn page(&self, style: &Style) -> String {
        let FileDoc { doc, services, exceptions, functions } = &self.file;
        let mut sections = Vec::new();
        let usage = if self.needs_import {
            let mut names = Vec::from_iter(services.iter().map(|service| service.class.name.as_str()));
            if names.is_empty() {
                names.extend(exceptions.iter().map(|exception| exception.name.as_str()));
            }
            sections.push(format!(
                "{}\n\n{doc}\n",
                paint(STRONG, &format!("from {} import {}", self.name, names.join(", ")))
            ));
            format!("from {} import", self.name)
        } else {
            format!("= {}(", self.name)
        };
        sections.extend(services.iter().map(|it| service(it, style)));
        sections.extend(items("Functions", functions, style));
        sections.extend(items("Exceptions", exceptions, style));
        let users = unavez_models::ALL.iter().filter(|example| example.text.contains(&usage));
        let example = users.min_by_key(|example| (!example.text.contains("@handler"), example.text.len()));
        sections.join("\n")
            + &example.map_or_else(String::new, |example| listing("A model that uses it", *example))
    }
}

pub fn built_in(item: &ItemDoc, style: &Style) -> String {
    format!("{}\n{}", paint(STRONG, &item.signature), prose(2, &item.doc, style))
}

fn service(service: &ServiceDoc, style: &Style) -> String {
    let mut sections =
        vec![format!("{}\n{}", paint(STRONG, &service.class.signature), prose(2, &service.class.doc, style))];
    sections.extend(items("Methods", &service.methods, style));
    sections.extend(items("Events, which can happen at any time", &service.events, style));
    if !service.faults.is_empty() {
        let heading = paint(STRONG, "Faults that strike inside it");
        sections.push(format!("{heading}\n{}", wrapped(2, &service.faults.join(", "), style)));
    }
    sections.join("\n")
}

fn items(heading: &str, items: &[ItemDoc], style: &Style) -> Option<String> {
    let lines = items.iter().map(|item| format!("  {}\n{}", item.signature, prose(6, &item.doc, style)));
    (!items.is_empty()).then(|| format!("{}\n{}", paint(STRONG, heading), String::from_iter(lines)))
}

/// A docstring, with its paragraphs wrapped anew. Those with indented lines keep their layout.
fn prose(indent: usize, doc: &str, style: &Style) -> String {
    let paragraphs = doc.split("\n\n").filter(|text| !text.is_empty()).map(|text| {
        if text.lines().any(|line| line.starts_with(' ')) {
            textwrap::indent(text, &" ".repeat(indent)) + "\n"
        } else {
            wrapped(indent, &text.replace('\n', " "), style)
        }
    });
    Vec::from_iter(paragraphs).join("\n")
}
