//! The surroundings of the top level, where nothing fails and nobody is listening.

use unavez_engine::{Access, Deed, Env, Halt, ModelError, Opaque, Pick, Rival, Target, Value};

/// The machine deals with deeds and attempts at the top level itself, so they never get here.
pub struct Outside;

impl Env for Outside {
    fn choose(&mut self, count: usize) -> Result<usize, Halt> {
        if count == 1 {
            return Ok(0);
        }
        let error =
            ModelError::new("the top level runs only once, so it cannot `choose` among several items");
        Err(error.help("make this call from a `@task`").into())
    }

    fn fault(&mut self, _: &str) -> Result<bool, Halt> {
        Ok(false)
    }

    fn unique(&mut self) -> Opaque {
        Opaque(0)
    }

    fn attempt(&mut self) -> Opaque {
        Opaque(0)
    }

    fn running(&mut self, _: Opaque) -> Result<bool, Halt> {
        Ok(false)
    }

    fn precedes(&mut self, _: Opaque, _: Rival) -> Result<bool, Halt> {
        Ok(false)
    }

    fn deed(&mut self, _: Deed, _: Target) -> Result<(), Halt> {
        Ok(())
    }

    fn bound_reached(&mut self, _: &str) {}

    fn reads(&mut self, _: usize) {}

    fn reach(&mut self, _: u32) {}

    fn recording(&self) -> bool {
        false
    }

    fn label(&self, _: Opaque) -> Value {
        Value::Absent
    }

    fn note_pick(&mut self, _: Pick) {}

    fn note_access(&mut self, _: Access) {}
}
