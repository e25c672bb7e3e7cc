//! Questions about a list of steps that causes, stories and pictures all ask.

use unavez_engine::{
    Access, Action, Attempt, BUILT_IN_FAULTS, Call, Deed, Finding, Outcome, Property, Spec, Step, Transit,
    Value,
};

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
    /// Its accesses that are writes.
    fn writes(&self) -> impl Iterator<Item = &Access>;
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

    fn writes(&self) -> impl Iterator<Item = &Access> {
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
    clip(value.to_string(), LONGEST_VALUE)
}

/// One of the forms of a value that keeps growing.
pub(crate) fn example(value: &Value) -> String {
    clip(value.to_string(), LONGEST_EXAMPLE)
}

fn clip(text: String, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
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

fn service_names<'a>(spec: &'a Spec, services: &[usize]) -> Vec<&'a str> {
    services.iter().filter_map(|&service| Some(&*spec.services.get(service)?.name)).collect()
}

fn promised(spec: &Spec) -> Vec<Vec<&str>> {
    let actions = spec.handlers().flat_map(|handler| &handler.promises.does);
    actions.map(|action| service_names(spec, &Vec::from_iter(action.0.iter().map(|it| it.service)))).collect()
}

/// The services whose action counts as the same as this one's, itself included.
pub(crate) fn action_group<'a>(spec: &'a Spec, service: &'a str) -> Vec<&'a str> {
    let groups = promised(spec).into_iter();
    groups.filter(|group| group.contains(&service)).flatten().chain([service]).collect()
}

/// Whether this service's action is harmless to repeat.
pub(crate) fn may_repeat(spec: &Spec, service: &str) -> bool {
    spec.services.iter().position(|known| known.name == service).is_some_and(|at| spec.may_repeat(at))
}

/// The name of the model's own file.
pub(crate) fn model_name(spec: &Spec) -> &str {
    spec.sources.first().map_or("model", |source| &source.name)
}

/// The id of the operation that a request belongs to.
pub(crate) fn operation<'a>(spec: &'a Spec, label: &'a str) -> &'a str {
    spec.request(label).map_or(label, |request| &request.id)
}

/// An action that a step performed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Act<'a> {
    pub step: usize,
    pub service: &'a str,
    /// The label of the request.
    pub request: &'a str,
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
            let service = step.service().unwrap_or_default();
            for effect in &step.effects {
                let id = operation(spec, &effect.request);
                match effect.deed {
                    Deed::Act => standing.push(Act { step: index, service, request: &effect.request }),
                    Deed::Undo => {
                        standing.retain(|a| a.service != service || operation(spec, a.request) != id)
                    }
                    Deed::Escalate => {}
                }
            }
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

    /// Each action that `DONE` promises, as the names of the services that may perform it.
    pub fn promises(&self) -> Vec<Vec<&'a str>> {
        promised(self.spec)
    }

    /// The promised actions that do not stand for this request at the end.
    pub fn missing(&self, request: &str) -> Vec<Vec<&'a str>> {
        let acted = |service: &&str| self.acts_for(request).any(|act| act.service == *service);
        self.promises().into_iter().filter(|group| !group.iter().any(acted)).collect()
    }

    /// The standing actions that this request asked for.
    pub fn acts_for(&self, request: &str) -> impl Iterator<Item = Act<'a>> {
        self.standing.iter().copied().filter(move |act| self.same_wish(act.request, request))
    }

    /// For a `duplicate-action`, the action that stands twice: the earlier one, then its repeat.
    pub fn repeated(&self) -> Option<[Act<'a>; 2]> {
        let last = self.standing.last().filter(|_| self.finding.property == Property::DuplicateAction)?.step;
        let latest = self.standing.iter().enumerate().rev().take_while(|(_, act)| act.step == last);
        latest.filter(|(_, act)| !may_repeat(self.spec, act.service)).find_map(|(index, second)| {
            let group = action_group(self.spec, second.service);
            let alike =
                |act: &&Act| group.contains(&act.service) && self.same_operation(act.request, second.request);
            Some([*self.standing[..index].iter().find(alike)?, *second])
        })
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
