//! Puts steps into words.

use std::collections::HashSet;

use serde::Serialize;
use unavez_engine::{
    Action, Attempt, Call, Deed, Effect, Ending, Outcome, RoleKind, Site, Spec, Step, Transit, Value,
};

use crate::actions::{Act, enter, may_repeat};
use crate::run::{StepExt, entry_name, one_line, shorten};
use crate::style::Lang;

/// A step, for a reader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    /// Counted from 1.
    pub number: usize,
    /// When it happens, in a model with timing: `10 min 30 s`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// Who takes it: `attempt A`, `reconcile B`, a service, or the sender.
    pub actor: String,
    /// The service that it calls or happens in: `seen`, or `seen@1` for the memory of one of several processes.
    pub service: Option<String>,
    /// What they do: `seen.get("order-1")`.
    pub text: String,
    /// What comes back: `None`, `Timeout`, `raises Declined()`.
    pub result: Option<String>,
    /// What else is worth knowing.
    pub marks: Vec<Mark>,
    /// Where in the code.
    pub place: Option<Place>,
    /// Whether the explanation refers to it.
    pub cited: bool,
    /// Whether the what-if is about its line.
    pub marked: bool,
    /// The step itself.
    #[serde(serialize_with = "crate::json::serialize_step")]
    pub step: Step,
}

impl Line {
    /// The text with its result: `seen.get("order-1") → None`.
    pub fn sentence(&self) -> String {
        self.result.as_ref().map_or_else(|| self.text.clone(), |result| format!("{} → {result}", self.text))
    }
}

/// A remark on a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mark {
    /// What sort of remark.
    pub kind: MarkKind,
    /// Its words.
    pub text: String,
}

impl Mark {
    /// Its words in a form that shows its kind without colour: `⚡ crash`, `(picks 2)`.
    pub fn label(&self) -> String {
        match self.kind {
            MarkKind::Fault => format!("⚡ {}", self.text),
            MarkKind::Note => format!("({})", self.text),
            MarkKind::Effect | MarkKind::Harm => self.text.clone(),
        }
    }
}

/// What a [`Mark`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MarkKind {
    /// A fault strikes; the text is its kind.
    Fault,
    /// Something happens in the real world.
    Effect,
    /// An action is repeated, or an assertion fails.
    Harm,
    /// What was picked, what a fault means, how an attempt ends.
    Note,
}

/// A line of code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// The file's name, unless it is the model's own.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: u32,
}

impl Place {
    pub(crate) fn of(spec: &Spec, site: Site) -> Option<Self> {
        let file = spec.sources.get(site.file as usize).filter(|_| site.file > 0);
        (site.line > 0).then(|| Self { file: file.map(|source| source.name.clone()), line: site.line })
    }

    /// `line 9`, or `stripe.once:9`.
    pub fn label(&self, lang: Lang) -> String {
        match &self.file {
            Some(file) => format!("{}:{}", file.rsplit(['/', '\\']).next().unwrap_or(file), self.line),
            None => lang.line_number(self.line),
        }
    }
}

/// Puts any steps into words, in the order given.
pub fn lines(spec: &Spec, steps: &[Step], lang: Lang) -> Vec<Line> {
    describe(spec, steps.iter(), lang)
}

pub(super) fn describe<'a>(spec: &'a Spec, steps: impl Iterator<Item = &'a Step>, lang: Lang) -> Vec<Line> {
    let mut narrator =
        Narrator { spec, lang, actions: Vec::new(), acting: HashSet::new(), answering: HashSet::new() };
    steps.enumerate().map(|(index, step)| narrator.line(index + 1, step)).collect()
}

/// `attempt A` for a handler, `reconcile B` for a job or a task.
pub(crate) fn attempt_name(attempt: &Attempt, lang: Lang) -> String {
    match attempt.kind {
        RoleKind::Handler => lang.attempt(&attempt.name),
        RoleKind::Job | RoleKind::Task => format!("{} {}", attempt.role, attempt.name),
    }
}

pub(super) fn call_text(call: &Call) -> String {
    let arguments: Vec<String> = call.arguments.iter().map(shorten).collect();
    format!("{}.{}({})", call.service, call.method, arguments.join(", "))
}

struct Narrator<'a> {
    spec: &'a Spec,
    lang: Lang,
    /// The actions that stand.
    actions: Vec<Act<'a>>,
    /// The methods that have performed an action so far.
    acting: HashSet<[&'a str; 2]>,
    /// Those that have returned a value.
    answering: HashSet<[&'a str; 2]>,
}

impl<'a> Narrator<'a> {
    fn line(&mut self, number: usize, step: &'a Step) -> Line {
        let lang = self.lang;
        let actor = match &step.attempt {
            Some(attempt) => attempt_name(attempt, lang),
            None => (step.service().map(str::to_owned))
                .or(step.process.map(|process| lang.process(process)))
                .unwrap_or_else(|| lang.sender()),
        };
        let method = step.runs_in().zip(step.method()).map(<[&str; 2]>::from);
        let idle = step.effects.is_empty() && method.is_some_and(|method| self.acting.contains(&method));
        if step.effects.iter().any(|effect| effect.deed == Deed::Act) {
            self.acting.extend(method);
        }

        if matches!(step.outcome(), Some(Outcome::Returned(value)) if *value.plain() != Value::Absent) {
            self.answering.extend(method);
        }

        let mut marks: Vec<Mark> = step.effects.iter().map(|effect| self.effect(step, effect)).collect();
        marks.extend(idle.then(|| note(lang.no_new_action())));
        marks.extend(step.faults.iter().map(|kind| Mark { kind: MarkKind::Fault, text: kind.clone() }));
        marks.extend(fate(step, lang).map(note));
        marks.extend(reply_time(step, lang).map(note));
        marks.extend(step.also_crashed.iter().map(|other| note(lang.crashes_too(attempt_name(other, lang)))));
        marks.extend(step.picks.iter().map(|pick| note(lang.picks(shorten(&pick.value)))));
        marks.extend(changes(step, lang).map(note));
        marks.extend(step.ending.as_ref().map(|end| ending(self.spec, step, end, lang)));

        let site = match &step.ending {
            Some(Ending::Assertion { site, .. }) => site.or(step.site),
            _ => step.site,
        };
        Line {
            number,
            time: step.time.as_ref().map(|time| time.at.to_string()),
            actor,
            service: step.service().map(|service| copy_name(self.spec, service, step)),
            text: text(self.spec, step, lang),
            result: result(
                step,
                !idle || method.is_some_and(|method| self.answering.contains(&method)),
                lang,
            ),
            marks,
            place: site.and_then(|site| Place::of(self.spec, site)),
            cited: false,
            marked: false,
            step: step.clone(),
        }
    }

    fn effect(&mut self, step: &'a Step, effect: &'a Effect) -> Mark {
        let (spec, act) = (self.spec, Act::new(0, step, effect));
        enter(spec, &mut self.actions, effect.deed, act);
        // The call shows the whole operation. A part, or what nobody requested, needs its name.
        let name = act.part.or(Some(act.request).filter(|label| spec.request(label).is_none()));
        let named = |text: String| name.map_or(text.clone(), |name| self.lang.deed_for(text, shorten(name)));
        let (kind, text) = match effect.deed {
            Deed::Act => {
                let count = self.actions.iter().filter(|other| other.repeats(spec, &act)).count();
                let harmful = count > 1 && !may_repeat(spec, act.service);
                (
                    if harmful { MarkKind::Harm } else { MarkKind::Effect },
                    named(self.lang.action_number(count)),
                )
            }
            Deed::Undo => (MarkKind::Effect, named(self.lang.action_undone())),
            Deed::Escalate => (MarkKind::Effect, self.lang.goes_to_a_person()),
        };
        Mark { kind, text }
    }
}

fn note(text: String) -> Mark {
    Mark { kind: MarkKind::Note, text }
}

fn text(spec: &Spec, step: &Step, lang: Lang) -> String {
    match &step.action {
        Action::Start => {
            let role = step.attempt.as_ref().map_or("", |attempt| &attempt.role);
            let start = match step.handles() {
                Some(request) if spec.handlers().nth(1).is_some() => lang.handler_receives(role, request),
                Some(request) => lang.receives(request),
                None => lang.starts(role),
            };
            in_process(spec, start, step.process_in(), lang)
        }
        Action::Call { call, .. } if call.method == "__exit__" => lang.leaves_block(&call.service),
        Action::Call { call, .. } => call_text(call),
        Action::Arrive { call, .. } => lang.arrives_late(call_text(call)),
        Action::Event { service, event } => {
            in_process(spec, format!("{service}.{event}"), step.process, lang)
        }
        Action::Return { answer: Some(answer) } => lang.answers(answer.name()),
        Action::Return { answer: None } => lang.returns(),
        Action::Crash => match step.process {
            Some(process) if step.attempt.is_some() => lang.crashes_with_process(process),
            Some(_) => lang.restarts(),
            None => lang.crashes(),
        },
        Action::Pause => lang.pauses(),
        Action::Sleep { duration } => lang.sleeps(duration),
        Action::GiveUp { request } => lang.gives_up(request),
    }
}

fn copy_name(spec: &Spec, service: &str, step: &Step) -> String {
    let is_local = spec.processes > Some(1) && spec.services.iter().any(|it| it.local && it.name == service);
    step.process_in()
        .filter(|_| is_local)
        .map_or_else(|| service.to_owned(), |process| format!("{service}@{process}"))
}

fn in_process(spec: &Spec, text: String, process: Option<u32>, lang: Lang) -> String {
    match process.filter(|_| spec.processes > Some(1)) {
        Some(process) => lang.in_process(text, process),
        None => text,
    }
}

/// What the caller hears. A method that is called for its effect and returns nothing has no result.
fn result(step: &Step, may_answer: bool, lang: Lang) -> Option<String> {
    if step.times_out() {
        return Some("Timeout".to_owned());
    }
    let shared = || step.accesses.iter().filter(|access| !access.is_private());
    let is_idle = step.effects.is_empty() && !shared().any(|access| access.write);
    let has_keyed_read = shared().any(|access| access.key.is_some());
    let is_plain = step.accesses.iter().all(|access| !access.write)
        && !(step.accesses.is_empty() && step.faults.is_empty());
    let looks = may_answer && step.method() != Some("__exit__") && is_idle && (has_keyed_read || is_plain);
    match step.outcome().filter(|_| step.transit().is_some())? {
        Outcome::Returned(value) if value.is_nothing() && !(looks && *value.plain() == Value::Absent) => None,
        Outcome::Returned(value) => Some(shorten(value)),
        Outcome::Raised(exception) => Some(lang.raises(shorten(exception))),
        Outcome::Waits => Some(lang.waits()),
    }
}

/// When the caller goes on, if that is later than the call takes effect.
fn reply_time(step: &Step, lang: Lang) -> Option<String> {
    let until = step.time.as_ref().filter(|time| time.until > time.at)?.until;
    Some(if step.times_out() { lang.timeout_at(until) } else { lang.reply_at(until) })
}

/// What a fault of the network means for this step.
fn fate(step: &Step, lang: Lang) -> Option<String> {
    match step.transit() {
        Some(Transit::LostRequest) => Some(lang.never_arrives()),
        Some(Transit::LateRequest) => Some(lang.still_travelling()),
        Some(Transit::LostReply) => Some(lang.reply_is_lost()),
        _ => step.loses_answer().then(|| lang.answer_is_lost()),
    }
}

/// The first change that an event makes, since it has no arguments or result to show.
fn changes(step: &Step, lang: Lang) -> impl Iterator<Item = String> {
    let is_event = matches!(step.action, Action::Event { .. });
    let changed = step.accesses.iter().filter(move |a| is_event && a.write && a.value != a.before);
    changed.take(1).map(move |access| match &access.value {
        Some(value) => lang.sets(entry_name(access), shorten(value)),
        None => lang.removes(entry_name(access)),
    })
}

fn ending(spec: &Spec, step: &Step, ending: &Ending, lang: Lang) -> Mark {
    let elsewhere =
        step.raised_at.filter(|&site| Some(site) != step.site).and_then(|site| Place::of(spec, site));
    match ending {
        Ending::Raised(exception) if let Some(place) = elsewhere => {
            note(lang.then_raises(shorten(exception), place.label(lang)))
        }
        Ending::Finished => note(lang.finishes()),
        Ending::Raised(_) if step.times_out() || matches!(step.outcome(), Some(Outcome::Raised(_))) => {
            note(lang.stops_uncaught())
        }
        Ending::Raised(exception) => note(lang.stops_on(shorten(exception))),
        Ending::Assertion { message, .. } if message.is_empty() => {
            Mark { kind: MarkKind::Harm, text: lang.an_assertion_fails() }
        }
        Ending::Assertion { message, .. } => {
            Mark { kind: MarkKind::Harm, text: lang.assertion_fails(one_line(message)) }
        }
    }
}
