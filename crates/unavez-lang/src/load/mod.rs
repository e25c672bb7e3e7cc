//! Loads a model: compiles and runs the top level of each of its files, then draws up its spec.

mod assumptions;
mod checks;
mod expect;
mod file;
mod import;
mod names;
mod nesting;
mod project;
mod setting;
mod slips;
mod spec;
mod updates;
mod uses;

pub use expect::{expect_spans, expectation};
pub use file::{File, read};
pub use project::{Bundle, Imports};
pub use setting::Setting;

use std::path::Path;

use foldhash::HashMap;
use unavez_engine::{Answer, Halt, ModelError, Source, Spec};

use crate::compiler::{Compiler, Surroundings, Unit};
use crate::value::{Builtin, Exc, Heap, Store, Trap, Value};
use crate::vm::{Image, Machine, Shapes};
use crate::world::{Helper, World};
use crate::{LoadError, Options, library};
use import::Module;
use project::Project;

/// What a file's top level has defined.
type Exports = HashMap<String, Value>;

/// The model's own file, which is the first of its sources.
const MAIN: u32 = 0;

/// Where a model comes from, and how to load it.
pub struct Recipe<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub imports: &'a Imports,
    pub options: &'a Options,
    /// Whether to run the `expect` lines.
    pub expectations: bool,
    /// Whether its one service is called by another front end, in ways that the text does not show.
    pub has_guest: bool,
}

struct Loader<'a> {
    recipe: &'a Recipe<'a>,
    settings: Vec<Setting>,
    unit: Unit,
    world: World,
    store: Store,
    /// The names that need no import.
    built_ins: Exports,
    /// Known from the first import on.
    project: Option<Project>,
    imported: HashMap<Module, Exports>,
    /// The files whose imports are being loaded, outermost first.
    importing: Vec<Module>,
}

pub fn load(recipe: &Recipe) -> Result<(Image, Spec, Bundle), LoadError> {
    file::check_size(recipe.text.len(), recipe.name)
        .map_err(|error| LoadError { error, sources: Vec::new() })?;
    let mut loader = Loader::new(recipe);
    let mut spec = loader.load();
    if loader.world.time.has_ignored && loader.world.time.timing.is_some() {
        loader = Loader::new(recipe);
        loader.world.time.is_foreseen = true;
        spec = loader.load();
    }
    let Loader { unit, world, mut store, project, .. } = loader;
    let sources: Vec<Source> = unit.files.iter().map(|file| file.source.clone()).collect();
    match spec {
        Ok(spec) => {
            if !recipe.has_guest {
                store.ids = crate::symmetry::find(&crate::value::Heap::new(&store), &unit, &world);
            }
            let image = Image { shapes: Shapes::of(&unit), unit, world, constants: store };
            Ok((image, Spec { sources, ..spec }, project.map(|project| project.bundle).unwrap_or_default()))
        }
        Err(error) => Err(LoadError { error, sources }),
    }
}

/// The error in what ended a compilation or a top level.
pub fn error_in(trap: Trap) -> ModelError {
    match trap {
        Trap::Halt(Halt::Error(error)) => *error,
        _ => ModelError::new("the top level of the model is too large").help("use smaller constants"),
    }
}

impl<'a> Loader<'a> {
    fn new(recipe: &'a Recipe) -> Self {
        let functions = Builtin::ALL.iter().map(|&builtin| (builtin.name(), Value::Builtin(builtin)));
        let classes = Exc::ALL.iter().map(|&class| (class.name(), Value::Class(class as u32)));
        let answers = Answer::ALL.map(|answer| (answer.name(), Value::Answer(answer)));
        let mut unit = Unit::default();
        unit.files.push(File::new(recipe.name, recipe.text, false));
        Self {
            recipe,
            settings: recipe.options.set.iter().map(|(name, text)| Setting::new(name, text)).collect(),
            unit,
            world: World::new(),
            store: Store::default(),
            built_ins: functions
                .chain(classes)
                .chain(answers)
                .map(|(name, it)| (name.to_owned(), it))
                .collect(),
            project: None,
            imported: HashMap::default(),
            importing: vec![Module::main(Path::new(""), recipe.name)],
        }
    }

    fn load(&mut self) -> Result<Spec, ModelError> {
        let index = self.add(File::new("intrinsics.once", include_str!("../intrinsics.once"), true));
        let intrinsics = self.run(index)?;
        self.world.helpers = Helper::NAMES.iter().map(|name| intrinsics[*name]).collect();
        self.built_ins.extend(intrinsics);
        self.built_ins.retain(|name, _| !name.starts_with('_') && !Helper::NAMES.contains(&name.as_str()));

        let index =
            self.add(File::new("prelude.once", library::find(library::PRELUDE).unwrap_or_default(), true));
        let prelude = self.run(index)?;
        self.built_ins.extend(prelude.clone());
        self.imported.insert(Module::BuiltIn(library::PRELUDE.to_owned()), prelude);

        let exports = self.run(MAIN)?;
        self.check_settings(&exports)?;
        let number = |(name, value): (String, Value)| {
            Some((name, value.as_float().filter(|_| !matches!(value, Value::Bool(_)))?))
        };
        self.world.numbers = exports.into_iter().filter_map(number).collect();
        self.world.numbers.sort_by(|a, b| a.0.cmp(&b.0));
        self.finish()
    }

    fn add(&mut self, file: File) -> u32 {
        self.unit.files.push(file);
        self.unit.files.len() as u32 - 1
    }

    /// Loads a file's imports, compiles it and runs its top level.
    fn run(&mut self, file: u32) -> Result<Exports, ModelError> {
        let tree = self.unit.files[file as usize].parse(file)?;
        let imports = self.imports(file, &tree.body)?;
        let around = Surroundings {
            file,
            built_ins: &self.built_ins,
            imports: &imports,
            settings: if self.unit.files[file as usize].source.built_in { &[] } else { &self.settings },
            expectations: self.recipe.expectations && file == MAIN,
            intrinsic: self.world.helpers.is_empty(),
        };
        let mut heap = Heap::top_level(std::mem::take(&mut self.store));
        let module =
            Compiler::new(&mut self.unit, &mut heap, &mut self.world.globals, around).module(&tree.body);
        self.store = heap.into_store();
        let module = module.map_err(|trap| error_in(*trap))?;
        self.world.statements.resize(self.unit.statements.len(), Some(0));
        Machine::top_level(&self.unit, &mut self.world, &mut self.store, module.code)
            .map_err(|halt| error_in(Trap::Halt(halt)))?;
        let values =
            module.namespace.defined.into_iter().map(|(name, it)| (name, self.world.globals[it as usize]));
        Ok(values.filter(|(_, value)| *value != Value::Unbound).collect())
    }
}
