//! A loaded model, and what a caller passes and gets back.

use std::ops::Range;
use std::path::Path;

use unavez_engine::{ModelError, Property, Source, Spec};

use crate::load::{self, Bundle, Imports, Recipe};
use crate::vm::Image;

/// What the command line can change about a model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Replaces the model's `max_faults`.
    pub faults: Option<u32>,
    /// Kinds of fault that do not happen.
    pub without: Vec<String>,
    /// Top-level constants to replace: a name, and a literal or plain text.
    pub set: Vec<(String, String)>,
}

/// A mistake that shows before the model runs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub struct LoadError {
    /// The mistake.
    pub error: ModelError,
    /// The files that had been read, to which its site refers.
    pub sources: Vec<Source>,
}

/// A finding that an `expect` line requires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    /// What is violated.
    pub property: Property,
    /// The kinds of fault that it takes, sorted.
    pub faults: Vec<String>,
    /// The name of the service that it is about, if the line says.
    pub of: Option<String>,
    /// The bytes of the `expect(...)` call in the text of the model's first source.
    pub span: Range<usize>,
}

/// A model that is ready to run. It implements [`unavez_engine::Program`].
#[derive(Debug)]
pub struct Model {
    pub(crate) image: Image,
    pub(crate) spec: Spec,
    imports: Imports,
    bundle: Bundle,
    options: Options,
}

impl Model {
    /// Loads a file, which may import those beside it.
    pub fn load(path: &Path, options: &Options) -> Result<Self, LoadError> {
        let name = path.display().to_string();
        let text = load::read(path, &name).map_err(|error| LoadError { error, sources: Vec::new() })?;
        Self::from_source(&name, &text, path.parent(), options)
    }

    /// Loads a text. Its imports never leave `folder`; with none, only the contracts can be imported.
    pub fn from_source(
        name: &str,
        text: &str,
        folder: Option<&Path>,
        options: &Options,
    ) -> Result<Self, LoadError> {
        let imports = folder.map_or(Imports::Bundle(Bundle::default()), |it| Imports::Folder(it.to_owned()));
        Self::importing(name, text, imports, options)
    }

    /// Loads a text that imports from a [`bundle`](Self::bundle), and touches no disk.
    pub fn from_bundle(
        name: &str,
        text: &str,
        bundle: &Bundle,
        options: &Options,
    ) -> Result<Self, LoadError> {
        Self::importing(name, text, Imports::Bundle(bundle.clone()), options)
    }

    fn importing(name: &str, text: &str, imports: Imports, options: &Options) -> Result<Self, LoadError> {
        Self::new(&Recipe { name, text, imports: &imports, options, expectations: false, has_guest: false })
    }

    pub(crate) fn new(recipe: &Recipe) -> Result<Self, LoadError> {
        let (image, spec, bundle) = load::load(recipe)?;
        Ok(Self { image, spec, imports: recipe.imports.clone(), bundle, options: recipe.options.clone() })
    }

    /// The same model with one more constant replaced.
    pub(crate) fn with_setting(&self, name: &str, value: String) -> Result<Self, LoadError> {
        let (source, mut options) = (&self.spec.sources[0], self.options.clone());
        options.set.retain(|(known, _)| known != name);
        options.set.push((name.to_owned(), value));
        Self::from_bundle(&source.name, &source.text, &self.bundle, &options)
    }

    /// The user's files that it imports, as it read them.
    pub fn bundle(&self) -> &Bundle {
        &self.bundle
    }

    /// The model's `expect` lines, which loading does not look at.
    pub fn expectations(&self) -> Result<Vec<Expectation>, LoadError> {
        let Source { name, text, .. } = &self.spec.sources[0];
        let recipe = Recipe {
            name,
            text,
            imports: &self.imports,
            options: &self.options,
            expectations: true,
            has_guest: false,
        };
        let (image, spec, _) = load::load(&recipe)?;
        let expectations = image.world.expected.iter().map(|expected| load::expectation(&image, expected));
        expectations.collect::<Result<_, _>>().map_err(|error| LoadError { error, sources: spec.sources })
    }

    /// Where each `expect(...)` is in the text of the first source, whatever its arguments: for rewriting
    /// them. It is an error if one shares its line or is inside a block, since it cannot simply go.
    pub fn expect_spans(&self) -> Result<Vec<Range<usize>>, LoadError> {
        load::expect_spans(&self.image.unit)
            .map_err(|error| LoadError { error, sources: self.spec.sources.clone() })
    }

    /// Switches off the clearing of dead variables, for the test that it changes no finding.
    #[doc(hidden)]
    #[must_use]
    pub fn keeping_dead_variables(mut self) -> Self {
        self.image.unit.keep_dead_variables = true;
        self
    }
}
