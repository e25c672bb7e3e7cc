//! The surroundings of one call to the bank, whose fault a move has decided.

use unavez_engine::{Access, Deed, Env, Halt, Opaque, Pick, Rival, Target, Value};

pub struct Script {
    pub has_fault: bool,
    pub has_acted: bool,
}

impl Env for Script {
    fn choose(&mut self, _: usize) -> Result<usize, Halt> {
        Ok(0)
    }

    fn fault(&mut self, _: &str) -> Result<bool, Halt> {
        Ok(self.has_fault)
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
        self.has_acted = true;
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
