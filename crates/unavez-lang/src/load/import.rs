//! `from file import name`.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ruff_python_ast::{Stmt, StmtImportFrom};
use ruff_text_size::TextRange;
use unavez_engine::ModelError;

use super::project::Project;
use super::{File, Loader};
use crate::compiler::Place;
use crate::suggest::did_you_mean;
use crate::value::Value;
use crate::{library, limits};

const ACROSS_FOLDERS: &str = "to import from another folder, put an empty unavez.toml in a folder above both, \
    and name the file from there: `from contracts.ledger import Ledger`";

/// What makes two imports the same file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Module {
    BuiltIn(String),
    /// Its path within the project.
    File(PathBuf),
}

impl Module {
    /// The model itself, whose folder is `home`.
    pub fn main(home: &Path, name: &str) -> Self {
        Self::File(home.join(Path::new(name).file_name().unwrap_or_default()).with_extension("once"))
    }

    fn name(&self) -> String {
        match self {
            Self::BuiltIn(name) => name.clone(),
            Self::File(path) => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }
}

impl Loader<'_> {
    /// Loads what a file imports. Returns the value of each name, by its place.
    pub(super) fn imports(
        &mut self,
        file: u32,
        body: &[Stmt],
    ) -> Result<HashMap<TextRange, Value>, ModelError> {
        let mut values = HashMap::default();
        for stmt in body.iter().filter_map(Stmt::as_import_from_stmt) {
            let place = |range| Some(Place { file, range });
            let module =
                self.import(file, stmt).map_err(|error| self.unit.locate(error, place(stmt.range)))?;
            let exports = &self.imported[&module];
            for alias in &stmt.names {
                let name = alias.name.as_str();
                let Some(&value) = exports.get(name) else {
                    let error = if name == "*" {
                        ModelError::new("`import *` is not supported").help("name what you need")
                    } else {
                        let help = did_you_mean(name, exports.keys().map(String::as_str));
                        let message = format!("`{}` defines no `{name}`", module.name());
                        ModelError { help, ..ModelError::new(message) }
                    };
                    return Err(self.unit.locate(error, place(alias.range)));
                };
                values.insert(alias.range, value);
            }
        }
        Ok(values)
    }

    /// Runs the file that a statement names, unless it has run.
    fn import(&mut self, importer: u32, stmt: &StmtImportFrom) -> Result<Module, ModelError> {
        let name = stmt.module.as_ref().map_or("", |module| module.as_str());
        if stmt.level > 0 {
            let error = ModelError::new("an import cannot begin with a dot");
            return Err(error.help(format!(
                "for `shared.once` beside the model, write `from shared import name`; {ACROSS_FOLDERS}"
            )));
        }
        let (module, file) = self.find(importer, name)?;
        if self.imported.contains_key(&module) {
            return Ok(module);
        }
        if self.importing.len() > limits::IMPORT_DEPTH {
            return Err(ModelError::new(format!(
                "imports are nested more than {} deep",
                limits::IMPORT_DEPTH
            )));
        }
        let index = self.add(file);
        self.importing.push(module.clone());
        let exports = self.run(index)?;
        self.importing.pop();
        self.imported.insert(module.clone(), exports);
        Ok(module)
    }

    /// Looks beside the importer, then in the project's root, then among the contracts. A file whose
    /// imports are being loaded is passed over, so that one can extend the contract of its own name.
    fn find(&mut self, importer: u32, name: &str) -> Result<(Module, File), ModelError> {
        let mut cycle = None;
        if !self.unit.files[importer as usize].source.built_in && name != library::PRELUDE {
            self.find_project()?;
            for path in self.candidates(name) {
                let module = Module::File(path.clone());
                if let Some(start) = self.importing.iter().position(|open| *open == module) {
                    cycle = Some(start);
                } else if let Some(project) = &mut self.project
                    && let Some(text) = project.read(&path)?
                {
                    return Ok((module, File::new(&project.shown(&path), &text, false)));
                }
            }
        }
        match (library::find(name), cycle) {
            (Some(text), _) => {
                Ok((Module::BuiltIn(name.to_owned()), File::new(&format!("{name}.once"), text, true)))
            }
            (None, Some(start)) => {
                let cycle =
                    Vec::from_iter(self.importing[start..].iter().map(Module::name)).join(" imports ");
                let error = ModelError::new(format!("the imports form a cycle: {cycle} imports {name}"));
                Err(error.help("move what they share into a file that imports neither"))
            }
            (None, None) => Err(self.missing(name)),
        }
    }

    /// Finds the project at the first import, and the model's own place in it.
    fn find_project(&mut self) -> Result<(), ModelError> {
        if self.project.is_none() {
            self.project = Project::around(self.recipe.imports, self.recipe.name)?;
            let home = self.project.as_ref().map_or(Path::new(""), |project| &project.bundle.home);
            self.importing[0] = Module::main(home, self.recipe.name);
        }
        Ok(())
    }

    /// Where in the project the file being loaded may find this module.
    fn candidates(&self, name: &str) -> Vec<PathBuf> {
        let path = PathBuf::from_iter(name.split('.')).with_extension("once");
        let beside = match self.importing.last() {
            Some(Module::File(importer)) => importer.with_file_name(&path),
            _ => path.clone(),
        };
        let mut candidates = vec![beside, path];
        candidates.dedup();
        candidates
    }

    fn missing(&self, name: &str) -> ModelError {
        let mut error = library::missing_module(name);
        match &self.project {
            _ if error == library::python_module(name) => {}
            Some(project) if project.marked => {
                let tried = Vec::from_iter(self.candidates(name).iter().map(|path| project.shown(path)));
                error.message = format!("there is no {}, and no contract of that name", tried.join(" or "));
            }
            _ if name.contains('.') => {
                let message = format!("there is no {}.once beside the model", name.replace('.', "/"));
                error = ModelError::new(message).help(ACROSS_FOLDERS);
            }
            _ => {}
        }
        error
    }
}
