//! The text of a model, with all that loading it needs.

use std::hash::Hasher;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unavez_engine::{Source, Spec};
use unavez_lang::{Bundle, LoadError, Model, Options};

/// The text of a model, with all that loading it needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Document {
    /// The name of its file.
    pub name: String,
    pub text: String,
    pub imports: Imports,
    pub changes: Changes,
}

/// What a model may import besides the contracts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Imports {
    /// The files of this folder, as they are when it is loaded.
    #[serde(skip)]
    Folder(PathBuf),
    Bundle(Bundle),
}

/// What `--faults`, `--without` and `--set` say, or a lesson in their place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faults: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set: Vec<(String, String)>,
}

impl Document {
    /// A model that has no folder.
    pub fn alone(stem: &str, text: &str) -> Self {
        Self {
            name: format!("{stem}.once"),
            text: text.to_owned(),
            imports: Imports::Bundle(Bundle::default()),
            changes: Changes::default(),
        }
    }

    /// A model that was read from this file.
    pub fn at(path: &Path, text: String) -> Self {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (name, imports) = (file_name(path), Imports::Folder(folder.to_owned()));
        Self { name, text, imports, changes: Changes::default() }
    }

    pub fn load(&self) -> Result<Model, LoadError> {
        let Changes { faults, without, set } = self.changes.clone();
        let options = Options { faults, without, set };
        match &self.imports {
            Imports::Folder(folder) => Model::from_source(&self.name, &self.text, Some(folder), &options),
            Imports::Bundle(bundle) => Model::from_bundle(&self.name, &self.text, bundle, &options),
        }
    }
}

pub fn file_name(path: impl AsRef<Path>) -> String {
    path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Tells apart the versions of a model, its imports and its terms.
pub fn stamp_of(document: &Document, spec: &Spec) -> String {
    let own = spec.sources.iter().filter(|source| !source.built_in).map(|Source { text, .. }| text.as_str());
    stamp(own.chain([&*serde_json::json!(document.changes).to_string()]))
}

/// A short name for some texts, which is the same on every machine and in every release.
pub fn stamp<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = fnv::FnvHasher::default();
    for text in texts {
        hasher.write(text.as_bytes());
        hasher.write(&[0xff]);
    }
    format!("{:016x}", hasher.finish())
}
