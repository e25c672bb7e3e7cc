//! Turns a path of stored states back into a run.

use crate::error::RunError;
use crate::machine::{FaultKinds, Move, State, is_subset};
use crate::reduction::merging::{Block, Granularity};
use crate::report::Finding;
use crate::run::{Failure, Run};
use crate::space::Codec;

/// A path to a state that has a failure, or that is one edge away from it.
pub struct Witness {
    pub failure: Failure,
    pub granularity: Granularity,
    pub keys: Vec<Vec<u64>>,
    /// The kinds of fault that the run may use.
    pub kinds: FaultKinds,
    /// The number of faults that it may use.
    pub faults: u32,
}

impl Witness {
    /// The witness as a finding, or its error.
    pub fn finding(&self, start: &Run) -> Result<Finding, RunError> {
        let (mut run, mut codec) = (start.clone(), Codec::default());
        for key in &self.keys {
            self.cross(&mut run, |state, block| {
                block.last.continues() && codec.key(start.machine(), state) == *key
            })?;
        }
        if !self.failure.is_point_of_no_return() {
            self.cross(&mut run, |_, block| self.failure.is_in(block.last))?;
        }
        Ok(run.finding_of(&self.failure))
    }

    /// Takes the first of the cheapest edges that fit.
    fn cross(&self, run: &mut Run, mut fits: impl FnMut(&State, &Block) -> bool) -> Result<(), RunError> {
        let mut best: Option<(u32, Vec<Move>)> = None;
        let mut consider = |state: &mut State, block: &Block| {
            let cheaper = best.as_ref().is_none_or(|&(count, _)| block.faults.count < count);
            if cheaper && is_subset(block.faults.kinds, self.kinds) && fits(state, block) {
                best = Some((block.faults.count, block.steps().map(|edge| edge.to_move()).collect()));
            }
        };
        if self.granularity == Granularity::STEPS {
            // Of two attempts that could take the step, the older reads better.
            run.cursor().steps(&mut |state, last| consider(state, &Block::new(None, last)));
        } else {
            self.granularity.blocks(
                run.machine(),
                &mut run.cursor().state.clone(),
                run.faults_left(),
                consider,
            );
        }
        let (_, moves) = best.expect("the search took this edge");
        run.make(moves.into_iter().rev())
    }
}
