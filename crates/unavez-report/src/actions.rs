//! The actions of a run, and what was promised of them.

use unavez_engine::{Alternative, Deed, Effect, Promised, Property, Spec, Step};

use crate::run::{Run, StepExt};

/// An action that a step performed or reversed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Act<'a> {
    pub step: usize,
    pub service: &'a str,
    /// The label of the request, or the name of an action that nobody requested.
    pub request: &'a str,
    pub part: Option<&'a str>,
}

impl<'a> Act<'a> {
    pub fn new(index: usize, step: &'a Step, effect: &'a Effect) -> Self {
        let service = step.service().unwrap_or_default();
        Self { step: index, service, request: &effect.request, part: effect.part.as_deref() }
    }

    /// Whether two are for the same thing, at the same service.
    pub fn is_same(&self, spec: &Spec, other: &Act) -> bool {
        (self.service, self.part) == (other.service, other.part) && self.is_for(spec, other.request)
    }

    /// Whether the two cannot both stand: they are the same, or alternatives of one promise.
    pub fn repeats(&self, spec: &Spec, other: &Act) -> bool {
        let has = |promised: &Promised, act: &Act| promised.0.iter().any(|it| act.is(spec, it));
        let are_alternatives = || promises(spec).any(|promised| has(promised, self) && has(promised, other));
        self.is_same(spec, other) || self.is_for(spec, other.request) && are_alternatives()
    }

    /// `order-1`, or `(order-1, "receipt")`.
    pub fn target(&self, spec: &Spec) -> String {
        target(operation(spec, self.request), self.part)
    }

    fn is_for(&self, spec: &Spec, request: &str) -> bool {
        operation(spec, self.request) == operation(spec, request)
    }

    fn is(&self, spec: &Spec, action: &Alternative) -> bool {
        spec.services[action.service].name == self.service && action.part.as_deref() == self.part
    }
}

/// An operation, or a part of it, as a model writes it.
pub(crate) fn target(id: &str, part: Option<&str>) -> String {
    part.map_or_else(|| id.to_owned(), |part| format!("({id}, {part})"))
}

/// The id of the operation that a request belongs to.
pub(crate) fn operation<'a>(spec: &'a Spec, label: &'a str) -> &'a str {
    spec.request(label).map_or(label, |request| &request.id)
}

fn promises(spec: &Spec) -> impl Iterator<Item = &Promised> {
    spec.handlers().flat_map(|handler| handler.promises.actions())
}

/// The service that stands for this one in findings: the first of its alternatives.
pub(crate) fn subject<'a>(spec: &'a Spec, service: &'a str) -> &'a str {
    let index = spec.services.iter().position(|known| known.name == service);
    index.map_or(service, |index| &spec.services[spec.subject_of(index)].name)
}

/// Whether this service's action is harmless to repeat.
pub(crate) fn may_repeat(spec: &Spec, service: &str) -> bool {
    spec.services.iter().position(|known| known.name == service).is_some_and(|at| spec.may_repeat(at))
}

/// Enters a deed among the actions that stand.
pub(crate) fn enter<'a>(spec: &Spec, standing: &mut Vec<Act<'a>>, deed: Deed, act: Act<'a>) {
    match deed {
        Deed::Act => standing.push(act),
        Deed::Undo => standing.retain(|other| !other.is_same(spec, &act)),
        Deed::Escalate => {}
    }
}

/// One thing that an answer promises.
#[derive(Clone, Copy)]
pub(crate) struct Promise<'a> {
    spec: &'a Spec,
    promised: &'a Promised,
    /// It is that the action is reversed, rather than performed.
    pub undoes: bool,
}

impl<'a> Promise<'a> {
    /// The services that can keep it.
    pub fn services(self) -> Vec<&'a str> {
        self.promised.0.iter().map(|it| &*self.spec.services[it.service].name).collect()
    }

    /// The same, each with its part, as the sender's account lists them: `mail("receipt")`.
    pub fn names(self) -> Vec<String> {
        let name = |(service, it): (&str, &Alternative)| action_name(service, it.part.as_deref());
        self.services().into_iter().zip(&self.promised.0).map(name).collect()
    }

    fn covers(self, act: &Act) -> bool {
        self.promised.0.iter().any(|it| act.is(self.spec, it))
    }
}

pub(crate) fn action_name(service: &str, part: Option<&str>) -> String {
    part.map_or_else(|| service.to_owned(), |part| format!("{service}({part})"))
}

impl<'a> Run<'a> {
    /// Whether the finding is about this service's actions, or about none in particular.
    pub fn concerns(&self, service: &str) -> bool {
        let is_alternative = |of: &str| {
            let names = |it: &Alternative| self.spec.services[it.service].name == service;
            promises(self.spec)
                .any(|it| self.spec.services[it.subject()].name == of && it.0.iter().any(names))
        };
        self.finding.of.as_deref().is_none_or(|of| of == service || is_alternative(of))
    }

    /// All that the handler of a request promises.
    pub fn promises(&self, request: &str) -> Vec<Promise<'a>> {
        let (spec, Some(request)) = (self.spec, self.spec.request(request)) else { return Vec::new() };
        let all = spec.promises(request);
        let performed = all.does.iter().chain(&all.later).map(|promised| (promised, false));
        let listed = performed.chain(all.undoes.iter().map(|promised| (promised, true)));
        listed.map(|(promised, undoes)| Promise { spec, promised, undoes }).collect()
    }

    /// The promises to a request that the finding is about, and that are unkept at the end.
    pub fn missing(&self, request: &str) -> Vec<Promise<'a>> {
        let is_kept = |promise: &Promise| match promise.undoes {
            true => !self.standing.iter().any(|act| act.is_for(self.spec, request) && promise.covers(act)),
            false => self.acts_for(request).any(|act| promise.covers(&act)),
        };
        let is_own = |promise: &Promise| {
            let is_part = |it: &Alternative| it.part == self.finding.part;
            self.concerns(promise.services()[0])
                && (self.finding.of.is_none() || promise.promised.0.iter().any(is_part))
        };
        self.promises(request).into_iter().filter(is_own).filter(|promise| !is_kept(promise)).collect()
    }

    /// The standing actions that this request asked for.
    pub fn acts_for(&self, request: &str) -> impl Iterator<Item = Act<'a>> {
        self.standing.iter().copied().filter(move |act| self.same_wish(act.request, request))
    }

    /// The deeds that keep a promise to this request: its standing actions or, for a refund, its reversals.
    pub fn work_for(&self, request: &str) -> std::vec::IntoIter<Act<'a>> {
        let promises = self.promises(request);
        let keeps = |act: &Act, undoes| promises.iter().any(|it| it.undoes == undoes && it.covers(act));
        let undos = self.reversals().filter(|undo| undo.is_for(self.spec, request) && keeps(undo, true));
        let mut work: Vec<_> = self.acts_for(request).filter(|act| keeps(act, false)).chain(undos).collect();
        work.sort_by_key(|act| act.step);
        work.into_iter()
    }

    pub fn reversals(&self) -> impl DoubleEndedIterator<Item = Act<'a>> {
        self.deeds_of(Deed::Undo)
    }

    pub fn deeds_of(&self, deed: Deed) -> impl DoubleEndedIterator<Item = Act<'a>> {
        self.steps.iter().enumerate().flat_map(move |(index, &step)| {
            step.effects
                .iter()
                .filter(move |it| it.deed == deed)
                .map(move |effect| Act::new(index, step, effect))
        })
    }

    /// Whether a request that asks for this reversal had been delivered by then.
    pub fn is_requested(&self, undo: &Act) -> bool {
        let mut delivered = self.steps[..undo.step].iter().filter_map(|step| step.handles());
        let asks = |request: &str| self.promises(request).iter().any(|it| it.undoes && it.covers(undo));
        delivered.any(|request| undo.is_for(self.spec, request) && asks(request))
    }

    /// For a `duplicate-action`, the action that stands twice: the earlier one, then its repeat.
    pub fn repeated(&self) -> Option<[Act<'a>; 2]> {
        let last = self.standing.last().filter(|_| self.finding.property == Property::DuplicateAction)?.step;
        let latest = self.standing.iter().enumerate().rev().take_while(|(_, act)| act.step == last);
        let mut harmful =
            latest.filter(|(_, act)| !may_repeat(self.spec, act.service) && self.concerns(act.service));
        harmful.find_map(|(index, second)| {
            Some([*self.standing[..index].iter().find(|first| first.repeats(self.spec, second))?, *second])
        })
    }
}
