//! Questions about a list of steps that causes, stories and pictures all ask.

use unavez_engine::{
    Access, Action, Attempt, BUILT_IN_FAULTS, Call, Ending, Finding, Outcome, Spec, Step, Transit, Value,
};

use crate::actions::{Act, enter, operation};
use crate::style::Lang;

/// The most characters of a value that a reader is shown.
const LONGEST_VALUE: usize = 160;
/// The same for one of several examples.
const LONGEST_EXAMPLE: usize = 60;

/// What a step means, beyond its fields.
pub(crate) trait StepExt {
    /// The name of its attempt.
    fn who(&self) -> Option<&str>;
    /// The label of the request that its attempt handles.
    fn handles(&self) -> Option<&str>;
    /// The call that it makes, or that arrives in it.
    fn call(&self) -> Option<&Call>;
    /// What its method gave, whether or not anybody heard it.
    fn outcome(&self) -> Option<&Outcome>;
    /// What the network does with the call that it makes.
    fn transit(&self) -> Option<Transit>;
    /// Whether its caller gets a timeout.
    fn times_out(&self) -> bool;
    /// The service in which a method or an event runs in it.
    fn runs_in(&self) -> Option<&str>;
    /// Whether its attempt stops running.
    fn ends_attempt(&self) -> bool;
    /// Whether a fault that a service defines strikes in it.
    fn has_service_fault(&self) -> bool;
    /// The name of its method or event.
    fn method(&self) -> Option<&str>;
    /// Whether it is an answer that the sender misses.
    fn loses_answer(&self) -> bool;
    /// Whether one piece of code makes both calls. A run recorded from outside has no lines to tell by.
    fn is_from_same_line(&self, other: &Step) -> bool;
    /// Whether its method returns, and has nothing to say.
    fn returns_nothing(&self) -> bool;
    /// Whether it changes what others can see, or does something in the real world.
    fn does_something(&self) -> bool;
    /// Whether an assertion fails in it.
    fn fails_assertion(&self) -> bool;
    /// The process that it happens in.
    fn process_in(&self) -> Option<u32>;
    /// The process that crashes in it.
    fn restarts(&self) -> Option<u32>;
    /// Its accesses that are writes.
    fn writes(&self) -> impl DoubleEndedIterator<Item = &Access>;
    /// Every value that its service was given, read or wrote.
    fn values(&self) -> impl Iterator<Item = &Value>;
}

impl StepExt for Step {
    fn who(&self) -> Option<&str> {
        self.attempt.as_ref().map(|attempt: &Attempt| attempt.name.as_str())
    }

    fn handles(&self) -> Option<&str> {
        self.attempt.as_ref()?.request.as_deref()
    }

    fn call(&self) -> Option<&Call> {
        match &self.action {
            Action::Call { call, .. } | Action::Arrive { call, .. } => Some(call),
            _ => None,
        }
    }

    fn outcome(&self) -> Option<&Outcome> {
        match &self.action {
            Action::Call { outcome, .. } | Action::Arrive { outcome, .. } => outcome.as_ref(),
            _ => None,
        }
    }

    fn transit(&self) -> Option<Transit> {
        match self.action {
            Action::Call { transit, .. } => Some(transit),
            _ => None,
        }
    }

    fn times_out(&self) -> bool {
        self.transit().is_some_and(|transit| transit != Transit::Delivered)
    }

    fn runs_in(&self) -> Option<&str> {
        let arrives = !matches!(self.transit(), Some(Transit::LostRequest | Transit::LateRequest));
        self.service().filter(|_| arrives)
    }

    fn ends_attempt(&self) -> bool {
        match self.action {
            Action::Return { .. } | Action::Crash => true,
            Action::Start | Action::Call { .. } => self.ending.is_some(),
            _ => false,
        }
    }

    fn has_service_fault(&self) -> bool {
        let own = usize::from(self.times_out());
        self.runs_in().is_some()
            && (self.faults.len() > own || self.faults.iter().any(|kind| !BUILT_IN_FAULTS.contains(&&**kind)))
    }

    fn method(&self) -> Option<&str> {
        match &self.action {
            Action::Event { event, .. } => Some(event),
            _ => self.call().map(|call| &*call.method),
        }
    }

    fn loses_answer(&self) -> bool {
        matches!(self.action, Action::Return { .. }) && !self.faults.is_empty()
    }

    fn is_from_same_line(&self, other: &Step) -> bool {
        (self.site, self.service(), self.method()) == (other.site, other.service(), other.method())
    }

    fn returns_nothing(&self) -> bool {
        matches!(self.outcome(), Some(Outcome::Returned(value)) if value.is_nothing())
    }

    fn does_something(&self) -> bool {
        !self.effects.is_empty()
            || self.writes().any(|write| !write.is_private() && write.before != write.value)
    }

    fn fails_assertion(&self) -> bool {
        matches!(self.ending, Some(Ending::Assertion { .. }))
    }

    fn process_in(&self) -> Option<u32> {
        self.attempt.as_ref().map_or(self.process, |attempt| attempt.process)
    }

    fn restarts(&self) -> Option<u32> {
        self.process.filter(|_| self.action == Action::Crash)
    }

    fn writes(&self) -> impl DoubleEndedIterator<Item = &Access> {
        self.accesses.iter().filter(|access| access.write)
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        let touched = self.accesses.iter().flat_map(|access| [&access.key, &access.value, &access.before]);
        let given = self.call().into_iter().flat_map(|call| &call.arguments);
        let picked = self.picks.iter().map(|pick| &pick.value);
        touched.flatten().chain(given).chain(picked)
    }
}

/// A value, without its end if it is very long.
pub(crate) fn shorten(value: impl ToString) -> String {
    let text = value.to_string();
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// One of the forms of a value that keeps growing.
pub(crate) fn example(value: &Value) -> String {
    // What grows is often at the end.
    let chars: Vec<char> = value.to_string().chars().collect();
    let (head, tail) = (LONGEST_EXAMPLE / 3, chars.len().saturating_sub(LONGEST_EXAMPLE * 2 / 3));
    if tail <= head {
        chars.iter().collect()
    } else {
        chars[..head].iter().chain(&['…']).chain(&chars[tail..]).collect()
    }
}

/// A message of several lines, such as a panic's, as one.
pub(crate) fn one_line(message: &str) -> String {
    message.lines().map(str::trim).collect::<Vec<_>>().join("; ")
}

/// `rows`, or `earlier["a"]` for a nested collection.
pub(crate) fn field_name(access: &Access) -> String {
    access.path.iter().fold(access.field.clone(), |name, key| format!("{name}[{key}]"))
}

/// `rows["order-1"]`, or `count`.
pub(crate) fn entry_name(access: &Access) -> String {
    field_name(access) + &access.key.as_ref().map(|key| format!("[{}]", shorten(key))).unwrap_or_default()
}

/// The name of the model's own file.
pub(crate) fn model_name(spec: &Spec) -> &str {
    spec.sources.first().map_or("model", |source| &source.name)
}

/// A finding's trace and epilogue as one list of steps.
pub(crate) struct Run<'a> {
    pub spec: &'a Spec,
    pub finding: &'a Finding,
    pub steps: Vec<&'a Step>,
    /// The actions that have not been reversed by the end, in order.
    pub standing: Vec<Act<'a>>,
    pub lang: Lang,
    /// The number under which a reader sees each step.
    numbers: Vec<usize>,
}

impl<'a> Run<'a> {
    pub fn new(spec: &'a Spec, finding: &'a Finding, lang: Lang) -> Self {
        let steps: Vec<&Step> = finding.trace.iter().chain(&finding.epilogue).collect();
        let mut standing: Vec<Act> = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            step.effects.iter().for_each(|it| enter(spec, &mut standing, it.deed, Act::new(index, step, it)));
        }
        Self { spec, finding, numbers: (1..=steps.len()).collect(), steps, standing, lang }
    }

    /// The same run, for a reader who sees its steps in this order.
    pub fn numbered(mut self, order: &[usize]) -> Self {
        for (position, &index) in order.iter().enumerate() {
            self.numbers[index] = position + 1;
        }
        self
    }

    /// The number under which a reader sees a step.
    pub fn number(&self, index: usize) -> usize {
        self.numbers[index]
    }

    /// Whether two requests belong to one operation.
    pub fn same_operation(&self, one: &str, other: &str) -> bool {
        operation(self.spec, one) == operation(self.spec, other)
    }

    /// Whether two requests belong to one operation and ask for the same.
    pub fn same_wish(&self, one: &str, other: &str) -> bool {
        let payload = |label| self.spec.request(label).map(|request| &request.payload);
        self.same_operation(one, other) && payload(one) == payload(other)
    }

    /// The request that comes to harm.
    pub fn victim(&self) -> Option<&'a str> {
        self.finding.request.as_deref()
    }

    /// The built-in class of a service, or nothing.
    pub fn class_of(&self, service: &str) -> &'a str {
        self.spec.services.iter().find(|it| it.name == service).map_or("", |it| &it.class)
    }

    /// The last step in which the sender receives this answer for the harmed request.
    pub fn answered(&self, answer: unavez_engine::Answer) -> Option<usize> {
        self.steps.iter().rposition(|step| {
            step.action == Action::Return { answer: Some(answer) }
                && step.faults.is_empty()
                && self.victim().is_none_or(|victim| step.handles() == Some(victim))
        })
    }
}
