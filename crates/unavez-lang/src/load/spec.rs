//! Draws up the spec, once the top level has run.

use foldhash::{HashMap, HashSet};
use unavez_engine::{
    Assumption, DEFAULT_MAX_FAULTS, ModelError, Promised, Request, Role, RoleKind, Service, Site, Spec,
};

use super::{Loader, error_in, names};
use crate::value::{Heap, Id, Kind, Packer, Res, Sharing, Value};
use crate::world::Delivery;

const DEFAULT_REQUESTS: [&str; 2] = ["order-1", "order-2"];

impl Loader<'_> {
    pub(super) fn finish(&mut self) -> Result<Spec, ModelError> {
        let mut heap = Heap::top_level(std::mem::take(&mut self.store));
        names::name_services(&heap, &self.unit, &mut self.world)?;
        self.check()?;
        let spec = self.spec(&mut heap).map_err(|trap| error_in(*trap));
        self.store = heap.into_store();
        spec
    }

    fn spec(&mut self, heap: &mut Heap) -> Res<Spec> {
        if self.world.requests.is_empty()
            && self.world.roles.iter().any(|role| role.spec.kind == RoleKind::Handler)
        {
            for id in DEFAULT_REQUESTS {
                let spec = Request { label: id.to_owned(), ..Request::default() };
                let values = [heap.string(id)?, Value::None, Value::Bool(false), Value::None];
                self.world.requests.push(Delivery::new(spec, values, None));
            }
        }
        names::name_requests(heap, &self.unit, &mut self.world)?;
        let statements = self.statements(heap);
        let (world, options) = (&self.world, self.recipe.options);
        let mut assumptions: Vec<Assumption> = world.assumptions.iter().map(|it| it.item.clone()).collect();
        if !options.without.is_empty() {
            assumptions.push(Assumption {
                kinds: options.without.clone(),
                at: None,
                because: Some("the command line says `--without`".to_owned()),
            });
        }
        let budget = world.max_faults.as_ref().filter(|_| options.faults.is_none());
        let mut roles: Vec<_> = world.roles.iter().map(|role| role.spec.clone()).collect();
        let handler = roles.iter().position(|role| role.kind == RoleKind::Handler).unwrap_or_default();
        if let Some(Role { promises, .. }) = roles.get_mut(handler) {
            promises.does = world.does.iter().cloned().map(Promised::whole).collect();
            promises.may_repeat = world.may_repeat.clone();
        }
        Ok(Spec {
            sources: Vec::new(),
            services: self.services(heap)?,
            requests: world
                .requests
                .iter()
                .map(|request| Request { handler, ..request.spec.clone() })
                .collect(),
            roles,
            predicates: world.predicates.iter().map(|predicate| predicate.spec.clone()).collect(),
            processes: None,
            settings: Vec::new(),
            initial_deeds: world
                .deeds
                .iter()
                .map(|deed| (deed.item.0, deed.item.1, deed.item.2.into()))
                .collect(),
            assumptions,
            max_faults: options.faults.or(budget.map(|budget| budget.faults)).unwrap_or(DEFAULT_MAX_FAULTS),
            max_faults_because: budget.and_then(|budget| budget.because.clone()),
            service_faults: self.service_faults(),
            statements,
        })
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

    fn services(&self, heap: &Heap) -> Res<Vec<Service>> {
        let constants = self.constants(heap);
        let mut services = Vec::new();
        for service in &self.world.services {
            let initial = Packer::pack(heap, &self.unit, Sharing::Only(&constants), |packer| {
                packer.value(service.attributes)
            })
            .map_err(|trap| self.unit.locate(error_in(*trap), service.place))?;
            let class = self.world.class(service.class);
            services.push(Service {
                name: service.name.clone(),
                initial,
                events: class.events().map(|event| self.unit.name(event.name).to_owned()).collect(),
                ordered: class.ordered,
                local: false,
            });
        }
        Ok(services)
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
