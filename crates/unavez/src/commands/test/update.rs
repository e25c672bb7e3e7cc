//! Reads a model's `expect` lines, and saves new ones safely.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use unavez_engine::{Program, Report};
use unavez_lang::{Expectation, Model, Options};

use super::rewrite::{ExpectLine, Naming, rewrite};
use crate::findings::{Identity, Subjects};
use crate::mistake::{Mistake, Result};

/// The model's `expect` lines, if all are valid.
pub fn expect_lines(model: &Model) -> Result<Vec<ExpectLine>> {
    let line = |it: Expectation| ExpectLine {
        identity: Some(Identity::new(&it.property, it.of.as_deref(), &it.faults)),
        span: it.span,
    };
    Ok(model.expectations()?.into_iter().map(line).collect())
}

/// The model's `expect` lines, as lines that all have to go.
pub fn stale_lines(model: &Model) -> Result<Vec<ExpectLine>> {
    Ok(model.expect_spans()?.into_iter().map(|span| ExpectLine { identity: None, span }).collect())
}

/// Makes the file expect exactly the findings of a complete search.
pub fn update(path: &Path, model: &Model, lines: &[ExpectLine], report: &Report) -> Result<()> {
    let refuse = |reason: &str| Mistake::cannot("update", path, reason);
    let source = &model.spec().sources[0];
    let findings = Identity::all(report);
    let expects_them = |text: &String| {
        let model = Model::from_source(&source.name, text, path.parent(), &Options::default());
        let lines = model.ok().and_then(|model| expect_lines(&model).ok());
        lines.is_some_and(|lines| {
            let expected = lines.into_iter().filter_map(|it| Some(it.identity?.among(&findings, true)));
            BTreeSet::from_iter(expected) == findings
        })
    };
    let subjects = Subjects::of(model.spec());
    let draft = |quoted| rewrite(&source.text, lines, &findings, Naming { subjects, quoted });
    let Some(text) = [false, true].into_iter().filter_map(draft).find(expects_them) else {
        return Err(refuse("its `expect` lines cannot be rewritten safely")
            .help("put each on a line of its own, outside any loop, condition or function"));
    };

    if !path.is_file() {
        return Err(refuse("it is not a regular file"));
    }
    let on_disk = fs::read_to_string(path).map_err(|error| refuse(&error.to_string()))?;
    let Some(mark @ ("" | "\u{feff}")) = on_disk.strip_suffix(&source.text) else {
        return Err(refuse("it changed during the search").help("run the command again"));
    };
    replace(path, &format!("{mark}{text}")).map_err(|error| refuse(&error.to_string()))
}

/// Replaces a file in one step. A link to it stays a link, and it keeps its permissions.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = path.canonicalize()?;
    let metadata = target.metadata()?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    draft.write_all(text.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away; anybody else already owns what they can replace.
        let _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}
