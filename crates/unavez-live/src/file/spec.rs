//! Checks the file, and turns it into the engine's terms.

use toml::Spanned;
use unavez_engine::{
    self as engine, Alternative, Assumption, BUILT_IN_FAULTS, MAX_FAULTS, ModelError, Predicate,
    PredicateKind, Promised, Promises, Role, RoleKind, Service, Spec, Value,
};

use super::{File, Names, Request};
use crate::Options;

const DEFAULT_MAX_FAULTS: u32 = 2;
const MOST_WORKERS: usize = 8;
const MOST_REQUESTS: usize = 16;
const MOST_ROUNDS: usize = 100;

type Checked<T> = Result<T, ModelError>;

/// Every kind of fault that a run can meet.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    BUILT_IN_FAULTS.into_iter().chain(["pause"])
}

fn known_kind(kind: &str) -> Checked<()> {
    let unknown = || {
        let all = Vec::from_iter(kinds()).join(", ");
        ModelError::new(format!("there is no kind of fault `{kind}`")).help(format!("the kinds are {all}"))
    };
    kinds().any(|known| known == kind).then_some(()).ok_or_else(unknown)
}

impl File {
    pub fn spec(&self, options: &Options) -> Checked<Spec> {
        self.check()?;
        let mut spec = Spec {
            sources: vec![self.source.clone()],
            services: self
                .services()
                .map(|(name, _)| Service {
                    name: name.clone(),
                    class: self.class(name).to_owned(),
                    ..Service::default()
                })
                .collect(),
            max_faults: options
                .faults
                .or(self.max_faults.as_ref().map(|it| *it.get_ref()))
                .unwrap_or(DEFAULT_MAX_FAULTS),
            service_faults: vec!["pause".to_owned()],
            assumptions: self.assumptions(options)?,
            ..Spec::default()
        };
        for (name, query) in self.postgres.values().flat_map(|database| &database.invariants) {
            if spec.predicates.iter().any(|known| known.name == *name) {
                return Err(self.error_at(query, format!("there are two invariants `{name}`")));
            }
            let (site, code) = (self.error_at(query, "").site, query.get_ref().clone());
            spec.predicates.push(Predicate {
                name: name.clone(),
                kind: PredicateKind::Invariant,
                site,
                code,
            });
        }
        if self.acting().is_empty() && spec.predicates.is_empty() {
            return Err(self.error_at(&self.app, "nothing says what must happen only once").help(
                "set `acts` under [postgres.NAME] to a query that counts the rows, or under [http.NAME] to the call",
            ));
        }
        self.requests.iter().try_for_each(|request| self.declare(request, &mut spec))?;
        spec.roles.extend(self.app.get_ref().job.as_ref().map(|_| Role::new("job", RoleKind::Job, 1)));
        Ok(spec)
    }

    fn check(&self) -> Checked<()> {
        let app = self.app.get_ref();
        let problems = [
            (self.requests.is_empty(), "there is no [[request]] to send".to_owned()),
            (self.requests.len() > MOST_REQUESTS, format!("there can be at most {MOST_REQUESTS} requests")),
            (
                !(1..=MOST_WORKERS).contains(&app.workers),
                format!("`workers` must be from 1 to {MOST_WORKERS}"),
            ),
            (!(1..=MOST_ROUNDS).contains(&app.rounds), format!("`rounds` must be from 1 to {MOST_ROUNDS}")),
        ];
        if let Some((_, problem)) = problems.into_iter().find(|(is_so, _)| *is_so) {
            return Err(self.error_at(&self.app, problem));
        }
        if let Some(most) = self.max_faults.as_ref().filter(|most| *most.get_ref() > MAX_FAULTS) {
            return Err(self.error_at(most, format!("`max_faults` can be at most {MAX_FAULTS}")));
        }
        for (at, (name, variable)) in self.services().enumerate() {
            let is_name =
                |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let problem =
                match self.services().take(at).find(|(other, its)| *other == name || *its == variable) {
                    Some((other, _)) if other == name => format!("there are two services `{name}`"),
                    Some((other, _)) => format!("this variable already gets the URL of `{other}`"),
                    None if !is_name(variable.get_ref()) => {
                        "give the name of a variable, such as \"DATABASE_URL\"".to_owned()
                    }
                    None => continue,
                };
            return Err(self.error_at(variable, problem));
        }
        for query in self.postgres.values().flat_map(|database| &database.acts) {
            if self.ids().len() > 1 && !query.get_ref().contains("$1") {
                return Err(
                    self.error_at(query, "with several ids, `acts` needs a $1 that stands for the id")
                );
            }
        }
        if let Some(provider) =
            self.http.values().find(|it| it.status.is_some_and(|it| !(200..300).contains(&it)))
        {
            return Err(self
                .error_at(&provider.env, "the `status` of this provider's action must be from 200 to 299"));
        }
        for expected in self.expect.iter().flatten() {
            let blame =
                |error: ModelError| ModelError { help: error.help, ..self.error_at(expected, error.message) };
            expected.get_ref().faults.iter().try_for_each(|kind| known_kind(kind)).map_err(blame)?;
            if let Some(name) = &expected.get_ref().of {
                self.actor(&Spanned::new(expected.span(), name.clone()))?;
            }
        }
        Ok(())
    }

    fn assumptions(&self, options: &Options) -> Checked<Vec<Assumption>> {
        let mut assumptions = Vec::new();
        for assume in &self.assume {
            for kind in &assume.no {
                known_kind(kind.get_ref())
                    .map_err(|it| ModelError { help: it.help, ..self.error_at(kind, it.message) })?;
            }
            assumptions.push(Assumption {
                kinds: assume.no.iter().map(|kind| kind.get_ref().clone()).collect(),
                at: assume.at.as_ref().map(|name| self.service(name)).transpose()?,
                because: assume.because.clone(),
            });
        }
        options.without.iter().try_for_each(|kind| known_kind(kind))?;
        let without = Assumption { kinds: options.without.clone(), ..Assumption::default() };
        assumptions.push(without);
        assumptions.retain(|assumption| !assumption.kinds.is_empty());
        Ok(assumptions)
    }

    fn service(&self, name: &Spanned<String>) -> Checked<usize> {
        let found = self.services().position(|(known, _)| known == name.get_ref());
        found.ok_or_else(|| self.error_at(name, format!("there is no service `{}`", name.get_ref())))
    }

    /// The services that have `acts`.
    fn acting(&self) -> Vec<usize> {
        let acts = |name: &String| {
            self.postgres.get(name).is_some_and(|it| it.acts.is_some())
                || self.http.get(name).is_some_and(|it| it.acts.is_some())
        };
        self.services().enumerate().filter(|(_, (name, _))| acts(name)).map(|(at, _)| at).collect()
    }

    fn actor(&self, name: &Spanned<String>) -> Checked<usize> {
        let service = self.service(name)?;
        let idle = || self.error_at(name, format!("`{}` has no `acts`", name.get_ref()));
        self.acting().contains(&service).then_some(service).ok_or_else(idle)
    }

    fn promises(&self, request: &Request) -> Checked<Promises> {
        let (app, none) = (self.app.get_ref(), Names::new());
        let actors = |names: &Names| names.iter().map(|name| self.actor(name)).collect::<Checked<Vec<_>>>();
        let undoes = actors(request.undoes.as_ref().unwrap_or(&none))?;
        let has_its_own = request.does.is_some() || request.undoes.is_some();
        let later = actors(request.later.as_ref().unwrap_or(if has_its_own { &none } else { &app.later }))?;
        let (may, mut does) = (actors(&app.may)?, self.acting());
        does.retain(|service| !later.contains(service) && !may.contains(service));
        if has_its_own {
            does = actors(request.does.as_ref().unwrap_or(&none))?;
        }
        let may_repeat = actors(&app.may_repeat)?;
        let is_listed =
            |service: &usize| [&does, &later, &undoes, &may_repeat].iter().any(|it| it.contains(service));
        let may = self.acting().into_iter().filter(|service| !is_listed(service)).collect();
        let [does, later, undoes] =
            [does, later, undoes].map(|it| it.into_iter().flat_map(|it| self.actions(it)).collect());
        Ok(Promises { does, later, undoes, may, may_repeat })
    }

    /// A service's action, or each of its parts.
    fn actions(&self, service: usize) -> Vec<Promised> {
        let provider = self.services().nth(service).and_then(|(name, _)| self.http.get(name));
        let part = |name: &String| {
            Promised(vec![Alternative { service, part: Some(Value::from(name.as_str()).to_string()) }])
        };
        match provider.map_or(&[][..], |provider| &provider.parts) {
            [] => vec![Promised::whole([service])],
            parts => parts.iter().map(part).collect(),
        }
    }

    /// The contract that a service is like, which chooses the advice in a report.
    fn class(&self, name: &String) -> &'static str {
        match (self.postgres.contains_key(name), self.redis.contains_key(name)) {
            (true, _) => "Postgres",
            (_, true) => "Redis",
            _ => "",
        }
    }

    /// Requests that promise the same share a handler.
    fn declare(&self, request: &Request, spec: &mut Spec) -> Checked<()> {
        let id = request.id.get_ref();
        let is_broken = |text: &String| text.contains(['\r', '\n']);
        let bodies = [request.json.is_some(), request.form.is_some(), request.body.is_some()];
        if id.is_empty() {
            return Err(self.error_at(&request.id, "an id cannot be empty"));
        } else if bodies.into_iter().filter(|&is_set| is_set).count() > 1 {
            return Err(
                self.error_at(&request.id, "a request can have only one of `json`, `form` and `body`")
            );
        } else if request.headers.iter().any(|(name, value)| is_broken(name) || is_broken(value)) {
            return Err(self.error_at(&request.id, "a header of this request has a line break"));
        }
        let promises = self.promises(request)?;
        let handler = spec.roles.iter().position(|role| role.promises == promises).unwrap_or_else(|| {
            let mut name = request.send.to_string();
            if spec.roles.iter().any(|role| role.name == name) {
                name = format!("{name} #{}", spec.roles.len() + 1);
            }
            spec.roles
                .push(Role { promises, ..Role::new(name, RoleKind::Handler, self.app.get_ref().workers) });
            spec.roles.len() - 1
        });
        let label = match (&request.name, spec.requests.iter().filter(|earlier| earlier.id == *id).count()) {
            (Some(name), _) => name.clone(),
            (None, 0) => id.clone(),
            (None, earlier) => format!("{id}[{}]", earlier + 1),
        };
        if spec.request(&label).is_some() {
            return Err(self.error_at(&request.id, format!("there are two requests named `{label}`")));
        }
        let earlier = |name: &Spanned<String>| {
            let found = spec.requests.iter().position(|earlier| earlier.label == *name.get_ref());
            found.ok_or_else(|| self.error_at(name, "no earlier request has this name or id"))
        };
        let after = request.after.as_ref().map(earlier).transpose()?;
        let payload = request.payload.as_ref().map_or_else(|| "None".to_owned(), ToString::to_string);
        spec.requests.push(engine::Request {
            label,
            id: id.clone(),
            payload,
            may_reject: request.may_reject,
            after,
            handler,
        });
        Ok(())
    }
}
