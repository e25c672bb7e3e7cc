//! Mistakes in a model, with the code that they are in.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use unavez_engine::{ModelError, RunError, Source, Spec};

use crate::escape::{is_unsafe, printable};
use crate::style::Style;

/// The most lines of code that an error shows.
const MOST_LINES: usize = 6;

/// An error with its place, the code there and what to do about it.
pub fn model_error(error: &ModelError, sources: &[Source], style: &Style) -> String {
    let mut group = Group::with_title(Level::ERROR.primary_title(printable(&error.message)));
    let source = error.site.and_then(|site| Some((sources.get(site.file as usize)?, site.line as usize)));
    if let Some((source, line)) = source {
        let path = printable(&source.name);
        group = match Excerpt::of(&source.text, line, error.span.clone()) {
            Some(Excerpt { text, first_line, span }) => {
                let snippet = Snippet::source(text).path(path).line_start(first_line);
                group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
            }
            None if line == 0 => group.element(annotate_snippets::Origin::path(path)),
            None => group.element(annotate_snippets::Origin::path(path).line(line)),
        };
    }
    if let Some(help) = &error.help {
        let lines: Vec<String> = help.lines().map(printable).collect();
        group = group.element(Level::HELP.message(lines.join("\n")));
    }
    let renderer = if style.color { Renderer::styled() } else { Renderer::plain() };
    let rendered = renderer.term_width(style.columns().max(120)).render(&[group]);
    // With no code to show, the margin before the help would be a line of its own.
    let is_margin = |index: usize| source.is_none() && index == 1;
    rendered
        .lines()
        .enumerate()
        .filter(|(index, _)| !is_margin(*index))
        .map(|(_, line)| format!("{line}\n"))
        .collect()
}

/// An error that shows when the model runs, and the run that leads to it.
pub fn run_error(error: &RunError, spec: &Spec, style: &Style) -> String {
    let message = model_error(&error.error, &spec.sources, style);
    if error.trace.is_empty() {
        return message;
    }
    format!("{message}\n{}\n\n{}", style.lang.leads_to_error(), super::text_steps(spec, &error.trace, style))
}

/// The lines that an error is in, safe for a terminal, and the bytes of them to underline.
struct Excerpt {
    text: String,
    first_line: usize,
    span: Range<usize>,
}

impl Excerpt {
    fn of(source: &str, line: usize, span: Option<Range<usize>>) -> Option<Self> {
        let source = &with_lone_returns_as_newlines(source);
        let span =
            span.filter(|span| source.get(span.clone()).is_some()).or_else(|| whole_line(source, line))?;
        let start = source[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let shown = source[span.start..].split_inclusive('\n').take(MOST_LINES).map(str::len).sum::<usize>();
        let marked = source[span.start..span.end.min(span.start + shown)].trim_end_matches(['\r', '\n']);
        let after = source[span.start + marked.len()..].split('\n').next().unwrap_or_default();

        let safe = |text: &str| -> String {
            let replace = |c| if is_unsafe(c) && c != '\n' && c != '\t' { '\u{fffd}' } else { c };
            text.replace("\r\n", "\n").chars().map(replace).collect()
        };
        let [before, marked, after] =
            [&source[start..span.start], marked, after.trim_end_matches('\r')].map(safe);
        Some(Self {
            first_line: source[..start].matches('\n').count() + 1,
            span: before.len()..before.len() + marked.len(),
            text: before + &marked + &after + "\n",
        })
        .filter(|_| !source.is_empty())
    }
}

/// A lone CR ends a line too. Every byte stays in its place.
fn with_lone_returns_as_newlines(source: &str) -> String {
    Vec::from_iter(source.split("\r\n").map(|part| part.replace('\r', "\n"))).join("\r\n")
}

/// The bytes of a line, without its indentation.
fn whole_line(source: &str, line: usize) -> Option<Range<usize>> {
    let mut lines = source.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line.checked_sub(1)?).map(str::len).sum();
    let text = lines.next()?;
    let indent = text.trim_end().len() - text.trim().len();
    Some(start + indent..start + text.trim_end().len())
}
