//! Turns a path of stored states back into a run.

use crate::error::RunError;
use crate::machine::{FaultKinds, Move, State, is_subset};
use crate::reduction::Reductions;
use crate::reduction::merging::{Block, Granularity};
use crate::report::Finding;
use crate::run::{Failure, Run};
use crate::space::Packer;

/// A path to a state that has a failure, or that is one edge away from it.
#[derive(Clone)]
pub struct Witness {
    pub failure: Failure,
    pub reductions: Reductions,
    pub keys: Vec<Vec<u64>>,
    /// The kinds of fault that the run may use.
    pub kinds: FaultKinds,
    /// The number of faults that it may use.
    pub faults: u32,
}

impl Witness {
    /// The witness as a finding, or its error. A path of representatives is nearly always the path of some
    /// run. If it is not, there is no finding: that can only be after a cut, when it has not been shortened.
    pub fn finding(&self, start: &Run) -> Result<Option<Finding>, RunError> {
        let (mut run, mut packer) = (start.clone(), Packer::new(start.machine(), self.reductions));
        for key in &self.keys {
            if !self.cross(&mut run, |state, block| block.last.continues() && packer.key(state) == key)? {
                return Ok(None);
            }
        }
        let arrives = self.failure.is_point_of_no_return()
            || self.cross(&mut run, |_, block| self.failure.is_in(block.last))?;
        Ok(arrives.then(|| run.finding_of(&self.failure)))
    }

    /// Takes the first of the cheapest edges that fit, if one does.
    fn cross(
        &self,
        run: &mut Run,
        mut fits: impl FnMut(&mut State, &Block) -> bool,
    ) -> Result<bool, RunError> {
        let (granularity, mut best) = (self.reductions.granularity, None::<(u32, Vec<Move>)>);
        let mut consider = |state: &mut State, block: &Block| {
            let cheaper = best.as_ref().is_none_or(|&(count, _)| block.faults.count < count);
            if cheaper && is_subset(block.faults.kinds, self.kinds) && fits(state, block) {
                best = Some((block.faults.count, block.steps().map(|edge| edge.to_move()).collect()));
            }
        };
        if granularity == Granularity::STEPS {
            // Of two attempts that could take the step, the older reads better.
            run.cursor().steps(&mut |state, last| consider(state, &Block::new(None, last)));
        } else {
            granularity.blocks(
                run.machine(),
                &mut run.cursor().state.clone(),
                run.faults_left(),
                &mut consider,
            );
        }
        let Some((_, moves)) = best else { return Ok(false) };
        run.make(moves.into_iter().rev()).map(|()| true)
    }
}
