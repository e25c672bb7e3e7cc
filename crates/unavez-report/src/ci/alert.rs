//! What a report has to say, each piece at a line of a file.

use unavez_engine::{ModelError, Report, Site, Source, Spec, Verdict};

use crate::run::model_name;
use crate::story::{Line, MarkKind, Story, stories, story, summary};
use crate::style::{Lang, Style};

/// A message about a line, which [`github`](crate::github) and [`sarif`](crate::sarif) write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alert {
    pub(super) kind: AlertKind,
    /// The name of a cause or a property, or another fixed word for what is wrong.
    pub(super) rule: String,
    pub(super) title: String,
    /// Lines, which may hold a model's text.
    pub(super) message: Vec<String>,
    pub(super) location: Location,
    /// The runs that show it.
    pub(super) traces: Vec<Trace>,
}

/// What an [`Alert`] says about a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlertKind {
    /// It breaks a property, or is not what was expected.
    Failure,
    /// It is wrong, and could not be checked.
    Invalid,
    /// Its search was cut short.
    Incomplete,
    /// It holds.
    Passed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Trace {
    pub title: String,
    pub steps: Vec<TraceStep>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct TraceStep {
    pub text: String,
    pub location: Location,
    /// Whether the explanation refers to it.
    pub cited: bool,
}

impl Alert {
    /// One with no run, about a line of a file.
    pub fn new(kind: AlertKind, rule: &str, title: &str, message: &str, file: &str, line: u32) -> Self {
        Self {
            kind,
            rule: rule.to_owned(),
            title: title.to_owned(),
            message: vec![message.to_owned()],
            location: Location { file: file.to_owned(), line: line.max(1) },
            traces: Vec::new(),
        }
    }

    /// The mistake in a model, of which these files had been read.
    pub fn of_error(model: &str, error: &ModelError, sources: &[Source]) -> Self {
        let place = error.site.and_then(|site| Location::of(sources, site));
        let (file, line) = place.as_ref().map_or((model, 1), |place| (&place.file, place.line));
        let mut alert = Self::new(AlertKind::Invalid, "invalid", "invalid model", &error.message, file, line);
        alert.message.extend(error.help.iter().flat_map(|help| help.lines()).map(|it| format!("help: {it}")));
        alert
    }

    /// What it says about the model.
    pub fn kind(&self) -> AlertKind {
        self.kind
    }
}

impl Location {
    /// Nothing for a built-in file, which is in nobody's repository.
    fn of(sources: &[Source], site: Site) -> Option<Self> {
        let source = sources.get(site.file as usize).filter(|source| !source.built_in && site.line > 0)?;
        Some(Self { file: source.name.clone(), line: site.line })
    }

    fn of_line(spec: &Spec, line: &Line) -> Option<Self> {
        let place = line.place.as_ref()?;
        let named = |name: &String| spec.sources.iter().position(|source| source.name == *name);
        let file = place.file.as_ref().map_or(Some(0), named)?;
        Self::of(&spec.sources, Site { file: file as u32, line: place.line })
    }

    /// With `/` between its parts, and from the current folder if it is in there: CI runs in the
    /// repository's root.
    pub fn path(&self) -> String {
        let (path, here) = (std::path::Path::new(&self.file), std::env::current_dir().unwrap_or_default());
        let path = path.strip_prefix(here).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// One alert for each way to fail, and one for the verdict unless those say it all.
pub fn alerts(spec: &Spec, report: &Report, style: &Style) -> Vec<Alert> {
    let lang = style.lang;
    let stories = stories(spec, report, lang);
    let summary = summary(spec, report, stories.len(), style);
    let mut alerts = Vec::from_iter(stories.iter().zip(1..).map(|(story, number)| {
        let mut alert = failure(spec, report, story, lang);
        // A what-if knows the other ways to fail by their numbers.
        alert.message[0].insert_str(0, &lang.finding_number(number));
        alert.message.push(summary.scope.join(" "));
        alert
    }));
    let (kind, rule) = match summary.verdict {
        Verdict::Holds => (AlertKind::Passed, "holds"),
        _ if report.complete() => return alerts,
        _ => (AlertKind::Incomplete, "inconclusive"),
    };
    let message = [summary.meaning, summary.scope].concat().join(" ");
    alerts.push(Alert::new(kind, rule, &summary.headline, &message, model_name(spec), 1));
    alerts
}

fn failure(spec: &Spec, report: &Report, shown: &Story, lang: Lang) -> Alert {
    // The line that does the harm or, failing that, the last that the explanation blames.
    let harms = |line: &Line| line.marks.iter().any(|mark| mark.kind == MarkKind::Harm);
    let placed = shown.lines.iter().filter_map(|line| Some((line, Location::of_line(spec, line)?)));
    let location = placed.max_by_key(|(line, _)| (harms(line), line.cited)).map(|(_, location)| location);
    let location = location.unwrap_or_else(|| Location { file: model_name(spec).to_owned(), line: 1 });

    let mut message = vec![format!("{} ({})", shown.headline(), shown.needs(lang)), shown.why.clone()];
    message.extend(shown.remedy.as_ref().map(|remedy| lang.remedy_is(remedy)));
    message.extend(shown.what_if.as_ref().map(|advice| format!("{} {}", advice.sentence, advice.how)));
    message.extend(shown.alternatives(lang));
    let others = shown.findings[1..].iter().map(|&index| story(spec, &report.findings[index], lang));
    let mut traces = vec![trace(spec, shown, &location, lang)];
    traces.extend(others.map(|other| trace(spec, &other, &location, lang)));
    let rule = shown.cause.map_or_else(|| shown.property.to_string(), |cause| cause.name().to_owned());
    Alert { kind: AlertKind::Failure, rule, title: shown.title.clone(), message, location, traces }
}

fn trace(spec: &Spec, story: &Story, fallback: &Location, lang: Lang) -> Trace {
    let steps = story.lines.iter().enumerate().map(|(index, line)| {
        // A step with no line of its own, such as a delivery, stands at its actor's nearest one.
        let (before, after) = story.lines.split_at(index);
        let nearby = after.iter().chain(before.iter().rev()).filter(|other| other.actor == line.actor);
        let location = nearby.filter_map(|other| Location::of_line(spec, other)).next();
        let marks: String = line.marks.iter().map(|mark| format!("  {}", mark.label())).collect();
        TraceStep {
            text: format!("{}: {}{marks}", line.actor, line.sentence()),
            location: location.unwrap_or_else(|| fallback.clone()),
            cited: line.cited,
        }
    });
    Trace { title: format!("{}, {}", story.property, story.needs(lang)), steps: steps.collect() }
}
