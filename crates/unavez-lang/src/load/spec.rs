//! Draws up the spec, once the top level has run.

mod definition;

use foldhash::{HashMap, HashSet};
use unavez_engine::{
    Assumption, DEFAULT_MAX_FAULTS, DEFAULT_PROCESSES, ModelError, Predicate, Request, Service, Site, Spec,
    Timing,
};

use super::{Loader, error_in, names};
use crate::value::{Heap, Id, Kind, Packer, Res, Sharing, Trap, Value};
use crate::vm::Machine;
use crate::vm::NEEDS_TIMING;
use crate::world::{Declared, Delivery};
use definition::{assertions, definition};

const DEFAULT_REQUESTS: [&str; 2] = ["order-1", "order-2"];

impl Loader<'_> {
    pub(super) fn finish(&mut self) -> Result<Spec, ModelError> {
        let mut heap = Heap::top_level(std::mem::take(&mut self.store));
        names::name_services(&heap, &self.unit, &mut self.world)?;
        self.check()?;
        let spec = self.spec(&mut heap).map_err(|trap| error_in(*trap));
        self.store = heap.into_store();
        let mut spec = spec?;
        spec.initial_deeds =
            Machine::at_top_level(&self.unit, &mut self.world, &mut self.store, |it| it.initial_deeds())
                .map_err(|halt| error_in(Trap::Halt(halt)))?;
        Ok(spec)
    }

    /// Gives each request its handler, and a lone handler requests if the model declares none.
    fn route(&mut self, heap: &mut Heap) -> Res<()> {
        let (unit, world) = (&self.unit, &mut self.world);
        if world.requests.is_empty() && world.has_handler() {
            for id in DEFAULT_REQUESTS {
                let spec = Request { label: id.to_owned(), ..Request::default() };
                let values = [heap.string(id)?, Value::None, Value::Bool(false), Value::None];
                world.requests.push(Delivery::new(spec, values, None));
            }
        }
        for request in &mut world.requests {
            let Some(handler) = request.handler.or(world.default_handler) else {
                let error = ModelError::new("no handler receives this request");
                return Err(unit.locate(error.help("add it to the `receives` of one"), request.place).into());
            };
            request.spec.handler = handler;
        }
        let idle =
            world.default_handler.filter(|&role| world.requests.iter().all(|it| it.spec.handler != role));
        idle.map_or(Ok(()), |role| {
            let Declared { spec, function } = &world.roles[role];
            let error =
                ModelError::new(format!("`{}` receives no request, so it would never run", spec.name));
            let help =
                "declare one for it, as in `request(\"order-1\")`: it gets those that no `receives` lists";
            Err(unit
                .locate(error.help(help), Some(unit.codes[heap.parts(*function)[0].index()].place))
                .into())
        })
    }

    fn spec(&mut self, heap: &mut Heap) -> Res<Spec> {
        self.route(heap)?;
        self.check_refunds(heap)?;
        let constants = self.constants(heap);
        self.watch_updates(heap, &constants)?;
        let without = &self.recipe.options.without;
        let mut assumptions: Vec<Assumption> =
            self.world.assumptions.iter().map(|it| it.item.clone()).collect();
        if !without.is_empty() {
            assumptions.push(Assumption {
                kinds: without.clone(),
                at: None,
                because: Some("the command line says `--without`".to_owned()),
            });
        }
        self.find_unused(heap, &assumptions)?;
        names::name_requests(heap, &self.unit, &mut self.world)?;
        let statements = self.statements(heap);
        let (world, options) = (&self.world, self.recipe.options);
        let budget = world.max_faults.as_ref().filter(|_| options.faults.is_none());
        let predicate = |Declared { spec, function }: &Declared<Predicate>| Predicate {
            code: definition(heap, &self.unit, world, *function),
            ..spec.clone()
        };
        Ok(Spec {
            sources: Vec::new(),
            services: self.services(heap, &constants)?,
            requests: world.requests.iter().map(|request| request.spec.clone()).collect(),
            roles: world.roles.iter().map(|role| role.spec.clone()).collect(),
            predicates: world.predicates.iter().map(predicate).collect(),
            processes: (0..world.services.len() as u32)
                .any(|service| world.class_of(service).local)
                .then(|| world.processes.unwrap_or(DEFAULT_PROCESSES)),
            initial_deeds: Vec::new(),
            settings: self.settings_in_force(),
            assumptions,
            max_faults: options.faults.or(budget.map(|budget| budget.faults)).unwrap_or(DEFAULT_MAX_FAULTS),
            timing: self.timing()?,
            ignores_durations: world.time.timing.is_none()
                && (world.time.has_ignored || !world.time.every.is_empty()),
            max_faults_because: budget.and_then(|budget| budget.because.clone()),
            service_faults: self.service_faults(),
            statements,
            assertions: assertions(&self.unit),
        })
    }

    /// Of several values for one name, the last counts.
    fn settings_in_force(&self) -> Vec<(String, String)> {
        let mut settings: Vec<(String, String)> = Vec::new();
        for setting in &self.recipe.options.set {
            settings.retain(|(name, _)| *name != setting.0);
            settings.push(setting.clone());
        }
        settings
    }

    fn timing(&self) -> Result<Option<Timing>, ModelError> {
        let time = &self.world.time;
        if let (None, Some(place)) = (&time.timing, time.first_moment) {
            let error = ModelError::new("`now()` needs `timing`: without it the model has no clock");
            return Err(self.unit.locate(error.help(NEEDS_TIMING), place));
        }
        let every = |role| time.every.iter().find(|&&(job, _)| job == role).map(|&(_, every)| every);
        let (every, starts_with_moments) =
            ((0..self.world.roles.len()).map(every).collect(), time.first_moment.is_some());
        Ok(time.timing.clone().map(|timing| Timing { every, starts_with_moments, ..timing }))
    }

    /// The objects that the model can reach other than through one service. They are constant.
    fn constants(&self, heap: &Heap) -> HashSet<Id> {
        let world = &self.world;
        let members = world.classes.iter().flat_map(|class| &class.members).map(|member| member.value);
        let fields = world.requests.iter().flat_map(|request| &request.fields).map(|&(_, value)| value);
        let functions =
            world.roles.iter().map(|it| it.function).chain(world.predicates.iter().map(|it| it.function));
        let roots = world.globals.iter().copied().chain(members).chain(fields).chain(functions);
        let mut owned = HashSet::default();
        let held = world.services.iter().flat_map(|service| heap.objects_in([service.attributes]));
        let shared = held.filter(|it| it.kind().is_some_and(Kind::has_identity) && !owned.insert(it.id()));
        heap.objects_in(roots.chain(shared)).into_iter().map(Value::id).collect()
    }

    fn services(&self, heap: &Heap, constants: &HashSet<Id>) -> Res<Vec<Service>> {
        let mut services = Vec::new();
        for service in &self.world.services {
            let initial = Packer::pack(heap, &self.unit, Sharing::Only(constants), |packer| {
                packer.attributes(service.attributes, self.world.class(service.class).has_library_code)
            })
            .map_err(|trap| self.unit.locate(error_in(*trap), service.place))?;
            let class = self.world.class(service.class);
            services.push(Service {
                name: service.name.clone(),
                class: self.built_in_class(service.class),
                initial,
                events: class.events().map(|event| self.unit.name(event.name).to_owned()).collect(),
                ordered: class.ordered,
                local: class.local,
                has_connections: self
                    .unit
                    .find_name("__disconnect__")
                    .is_some_and(|it| class.member(it).is_some()),
            });
        }
        Ok(services)
    }

    /// The name of the nearest class of the library that this one is, or derives from.
    fn built_in_class(&self, class: u32) -> String {
        let lineage = std::iter::successors(Some(class), |&class| self.world.class(class).base);
        let is_built_in = |definition: u32| self.unit.classes[definition as usize].built_in;
        let mut classes = lineage.map(|class| self.world.class(class));
        classes
            .find(|class| class.definition.is_some_and(is_built_in))
            .map(|it| it.name.clone())
            .unwrap_or_default()
    }

    /// The `class` statements behind the model's services.
    fn classes_in_use(&self) -> HashSet<u32> {
        let classes = self.world.services.iter().flat_map(|service| self.world.lineage(service.class));
        classes.filter_map(|class| self.world.class(class).definition).collect()
    }

    fn service_faults(&self) -> Vec<String> {
        let (in_use, mut seen) = (self.classes_in_use(), HashSet::default());
        let codes =
            self.unit.codes.iter().filter(|code| code.class.is_none_or(|class| in_use.contains(&class)));
        codes.flat_map(|code| &code.faults).filter(|&kind| seen.insert(kind)).cloned().collect()
    }

    /// Numbers the lines that a run could reach. Constructors, predicates and what the top level has run are not among them.
    fn statements(&mut self, heap: &Heap) -> Vec<Site> {
        let predicates: HashSet<usize> =
            self.world.predicates.iter().map(|it| heap.parts(it.function)[0].index()).collect();
        let in_use = self.classes_in_use();
        let (mut sites, mut numbers) = (Vec::new(), HashMap::default());
        for (statement, number) in self.unit.statements.iter().zip(&mut self.world.statements) {
            let code = &self.unit.codes[statement.code];
            let runs = code.class.is_none_or(|class| in_use.contains(&class) && code.name != "__init__");
            *number = number.filter(|_| runs && !predicates.contains(&statement.code)).map(|_| {
                *numbers.entry(statement.site).or_insert_with(|| {
                    sites.push(statement.site);
                    sites.len() as u32 - 1
                })
            });
        }
        sites
    }
}
