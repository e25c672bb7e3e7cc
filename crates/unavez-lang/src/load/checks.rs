//! The mistakes that show once the whole top level has run.

use foldhash::HashSet;
use unavez_engine::{Deed, MAX_FAULTS, ModelError};

use super::assumptions::check_faults;
use super::{Exports, Loader};
use crate::compiler::Op;
use crate::suggest::did_you_mean;
use crate::value::Value;
use crate::vm::no_such_method;

impl Loader<'_> {
    pub(super) fn check_settings(&self, exports: &Exports) -> Result<(), ModelError> {
        let Some(unused) = self.settings.iter().rev().find(|setting| {
            !self.settings.iter().any(|other| other.name == setting.name && other.used.get())
        }) else {
            return Ok(());
        };
        let error =
            ModelError::new(format!("`--set {0}`: the model has no top-level constant `{0}`", unused.name));
        let help = did_you_mean(&unused.name, exports.keys().map(String::as_str));
        Err(error.help(help.unwrap_or_else(|| format!("define it first: `{} = ...`", unused.name))))
    }

    pub(super) fn check(&self) -> Result<(), ModelError> {
        let (unit, world, options) = (&self.unit, &self.world, self.recipe.options);
        for assumption in &world.assumptions {
            self.check_assumption(&assumption.item).map_err(|error| unit.locate(error, assumption.place))?;
        }
        check_faults(unit, &options.without)
            .map_err(|error| ModelError { message: format!("`--without`: {}", error.message), ..error })?;
        if options.faults.is_some_and(|faults| faults > MAX_FAULTS) {
            return Err(ModelError::new(format!("`--faults` can be at most {MAX_FAULTS}")));
        }
        if let Some(request) = world.requests.first()
            && !world.has_handler()
        {
            let error = ModelError::new("the model has a request but no handler");
            return Err(unit.locate(
                error.help("write `@handler(does=[...])` above the function that receives it"),
                request.place,
            ));
        }
        self.check_deeds()?;
        self.check_methods()?;
        self.check_slips()?;
        let asserts = || unit.codes.iter().any(|code| code.class.is_some() && code.ops.contains(&Op::Fail));
        if world.roles.is_empty() && world.predicates.is_empty() && !asserts() {
            let error = ModelError::new(format!(
                "{} has nothing to check: no handler, job, task or invariant",
                self.recipe.name
            ));
            return Err(error.help("write `@handler(does=[...])`, `@job` or `@task` above a function"));
        }
        Ok(())
    }

    fn check_deeds(&self) -> Result<(), ModelError> {
        let world = &self.world;
        let named = |service| world.roles.iter().any(|role| role.spec.promises.names(service));
        let stray = world.deeds.iter().find(|deed| deed.item.1 == Deed::Act && !named(deed.item.0));
        stray.filter(|_| world.has_handler()).map_or(Ok(()), |deed| {
            let name = &world.services[deed.item.0].name;
            let error = ModelError::new(format!("{name} performs an action, but no handler names it"));
            let help = "add it to `does`, `later`, `may`, `undoes` or `may_repeat`, in `@handler(...)`";
            Err(self.unit.locate(error.help(help), deed.place))
        })
    }

    /// Finds misspelt methods, also on lines that no run reaches.
    fn check_methods(&self) -> Result<(), ModelError> {
        let (unit, world) = (&self.unit, &self.world);
        let stored = |op: &Op| if let Op::StoreAttr(name) = *op { Some(name) } else { None };
        let attributes: HashSet<_> =
            unit.codes.iter().flat_map(|code| &code.ops).filter_map(stored).collect();
        for code in unit.users_functions() {
            for (pc, pair) in code.ops.windows(2).enumerate() {
                if let [Op::LoadGlobal(global), Op::Attr(name)] = *pair
                    && let Value::Service(service) = world.globals[global as usize]
                    && world.class_of(service).member(name).is_none()
                    && !attributes.contains(&name)
                    && !code.is_jump_target(pc + 1)
                {
                    let error = no_such_method(unit, world.class_of(service), unit.name(name));
                    let attribute =
                        did_you_mean(unit.name(name), attributes.iter().map(|&name| unit.name(name)));
                    let is_guess = error.help.as_ref().is_some_and(|help| help.ends_with('?'));
                    let is_attempt = world.roles.iter().any(|role| role.spec.name == code.name);
                    let error = match attribute.filter(|_| !is_guess && !is_attempt) {
                        Some(help) => {
                            ModelError::new(error.message.replace("no method", "no attribute")).help(help)
                        }
                        None => error,
                    };
                    return Err(unit.locate(error, Some(code.place_of(pc + 1))));
                }
            }
        }
        Ok(())
    }
}
