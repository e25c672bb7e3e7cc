//! Checks the kinds of fault that a model names.

use foldhash::HashSet;
use unavez_engine::{Assumption, BUILT_IN_FAULTS, ModelError};

use super::Loader;
use crate::compiler::{Code, Unit};
use crate::suggest::nearest_or_all;

/// The kinds that strike an attempt or the sender, rather than a call.
const AWAY_FROM_SERVICES: [&str; 3] = ["crash", "duplicate", "give-up"];

/// Checks that each name is a kind of fault: a built-in one, or a string somewhere in the model.
pub fn check_faults(unit: &Unit, kinds: &[String]) -> Result<(), ModelError> {
    let known = |kind: &&String| BUILT_IN_FAULTS.contains(&kind.as_str()) || unit.strings.contains(*kind);
    let Some(unknown) = kinds.iter().find(|kind| !known(kind)) else { return Ok(()) };
    let (mut seen, named) =
        (HashSet::default(), unit.codes.iter().flat_map(|code| &code.faults).map(String::as_str));
    let kinds: Vec<&str> =
        BUILT_IN_FAULTS.into_iter().chain(named).filter(|&kind| seen.insert(kind)).collect();
    let error = ModelError::new(format!("there is no kind of fault `{unknown}`"));
    Err(ModelError { help: nearest_or_all(unknown, &kinds, "the kinds are:"), ..error })
}

impl Loader<'_> {
    /// Refuses an assumption that removes nothing, which a report would list as if the verdict rested on it.
    pub(super) fn check_assumption(&self, assumption: &Assumption) -> Result<(), ModelError> {
        check_faults(&self.unit, &assumption.kinds)?;
        let mut idle = assumption.kinds.iter().filter(|kind| !self.can_strike(kind, assumption.at));
        let Some(service) = assumption.at else {
            // A list of kinds that the design does not depend on is no slip, as long as one of them can occur.
            let Some(kind) = idle.clone().next().filter(|_| idle.count() == assumption.kinds.len()) else {
                return Ok(());
            };
            let message =
                format!("this assumption removes nothing: nothing in the model has the fault `{kind}`");
            return Err(ModelError::new(message).help("remove the line"));
        };
        let Some(kind) = idle.next() else { return Ok(()) };
        let name = &self.world.services[service].name;
        let (why, help) = if AWAY_FROM_SERVICES.contains(&kind.as_str()) {
            (
                format!("`{kind}` does not happen in a call"),
                format!("write `assume_no(\"{kind}\")`, without `at`"),
            )
        } else {
            (format!("{name} has no fault `{kind}`"), "name the service that has it, or remove it".to_owned())
        };
        Err(ModelError::new(format!("this assumption removes nothing at {name}: {why}")).help(help))
    }

    fn can_strike(&self, kind: &str, at: Option<usize>) -> bool {
        let world = &self.world;
        let names_it = |code: &Code| code.computes_faults || code.faults.iter().any(|named| named == kind);
        let imported = |code: &Code| {
            names_it(code) && self.unit.files[code.place.file as usize].source.name != "prelude.once"
        };
        let inside = |service: u32| {
            let classes: Vec<u32> = world
                .lineage(world.services[service as usize].class)
                .filter_map(|it| world.class(it).definition)
                .collect();
            self.unit
                .codes
                .iter()
                .any(|code| code.class.is_none_or(|it| classes.contains(&it)) && names_it(code))
        };
        let in_calls = BUILT_IN_FAULTS.contains(&kind) && !AWAY_FROM_SERVICES.contains(&kind);
        let is_timed = kind == "pause" && world.time.timing.is_some();
        let at_service =
            |service: u32| is_timed || in_calls && !world.class_of(service).local || inside(service);
        match (at, kind) {
            (Some(service), _) => at_service(service as u32),
            (None, "crash") if !world.roles.is_empty() => true,
            // The sender can miss an answer too.
            (None, "duplicate" | "give-up" | "lost-reply") if world.has_handler() => true,
            // One line may serve each class of a contract that the model switches between.
            (None, _) => {
                (0..world.services.len() as u32).any(at_service) || self.unit.codes.iter().any(imported)
            }
        }
    }
}
