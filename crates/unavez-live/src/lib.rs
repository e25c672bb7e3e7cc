//! Checks an unchanged HTTP application, in any language, behind proxies for its stores and providers.
//!
//! [`Live::load`] reads the TOML file that describes the application. [`Live::check`] starts throwaway
//! servers and the application's processes, holds each of their calls, tries the orders and the faults,
//! and has the engine judge every run. It follows processes through `/proc`, and so needs Linux.
#![cfg(target_os = "linux")]

mod file;
mod process;
mod rig;
mod run;
mod search;
mod services;
mod stop;
mod system;
mod volatile;

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use unavez_engine::{Limits, ModelError, Replayed, Report, Source, Spec, Step};

pub use file::Expectation;
use rig::Rig;
use stop::Stop;

/// What the command line changes about a file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The most faults in one run.
    pub faults: Option<u32>,
    /// The kinds of fault that do not happen.
    pub without: Vec<String>,
    /// Merge no states across faults and try every move, as a reference for the reductions.
    pub is_plain: bool,
}

/// An application, as its file describes it.
pub struct Live {
    file: Rc<file::File>,
    spec: Spec,
    is_plain: bool,
}

impl Live {
    /// Reads a file whose commands run in `folder`. Nothing is started yet.
    pub fn load(source: &Source, folder: &Path, options: &Options) -> Result<Self, ModelError> {
        let file = file::File::parse(source, folder)?;
        Ok(Self { spec: file.spec(options)?, file: Rc::new(file), is_plain: options.is_plain })
    }

    /// Its services, requests and promises. After a check, it also says whether processes matter.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The findings that the file requires, each with its bytes in the text, if it has `expect`.
    pub fn expectations(&self) -> Option<Vec<(Expectation, Range<usize>)>> {
        Some(self.file.expect.as_ref()?.iter().map(|it| (it.get_ref().clone(), it.span())).collect())
    }

    /// Explores every run within the bounds. Every process and folder is gone when it returns.
    pub fn check(&mut self, limits: &Limits) -> Result<Report, ModelError> {
        match Rig::start(&self.file, &self.spec, limits).and_then(|rig| search::check(rig, self.is_plain)) {
            Ok((spec, report)) => {
                self.spec = spec;
                Ok(report)
            }
            Err(Stop::Cut(cut)) => Ok(Report { cut: Some(cut), ..Report::default() }),
            Err(stop) => Err(stop.into_error()),
        }
    }

    /// Takes the steps of each saved trace again, on fresh processes.
    pub fn replay(&mut self, traces: &[&[Step]], limits: &Limits) -> Result<Vec<Replayed>, ModelError> {
        let has_processes =
            traces.iter().copied().flatten().flat_map(|step| &step.attempt).any(|it| it.process.is_some());
        self.spec.processes = has_processes.then_some(self.file.app.get_ref().workers);
        let mut replayed = Vec::new();
        let result = Rig::start(&self.file, &self.spec, limits).and_then(|mut rig| {
            rig.remembers |= has_processes;
            search::prepare_replay(&mut rig)?;
            traces.iter().try_for_each(|trace| {
                replayed.push(run::Run::new(&mut rig, true)?.replay(trace)?);
                Ok(())
            })
        });
        match result {
            Ok(()) => {}
            Err(Stop::Cut(cut)) => replayed.resize_with(traces.len(), || Replayed::Cut(cut)),
            Err(stop) => return Err(stop.into_error()),
        }
        Ok(replayed)
    }
}
