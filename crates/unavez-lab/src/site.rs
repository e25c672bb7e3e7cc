//! The lab as files that any web server can hand out.

use std::fs;
use std::path::Path;

use include_dir::Dir;

use crate::server::{Ceiling, PAGE_POLICY, WEB};
use crate::{Error, Library, teacher};

/// Writes the lab into a folder: the page, the built-in lessons and a teacher's, and `checker`, which is
/// the crate `unavez-lab-wasm` compiled to WebAssembly. The lessons are tried as a server tries them.
pub fn write_site(folder: &Path, checker: &Path, lessons: Option<&Path>) -> Result<(), Error> {
    let library = Library { lessons: teacher::lessons(lessons, Ceiling::new(None))?, file: None };
    let checker = fs::read(checker).map_err(Error::reading(checker))?;
    let write = |name: &Path, bytes: &[u8]| {
        let path = folder.join(name);
        let written =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, bytes));
        written.map_err(|source| Error::Write { path, source })
    };
    for file in files(&WEB) {
        let text = file.contents_utf8().unwrap_or_default();
        let text = match file.path().to_str() {
            Some("index.html") => text.replacen("<title>", &format!("{}\n    <title>", policy()), 1),
            Some("backend.js") => text.replace("./backends/server.js", "./backends/site.js"),
            _ => text.to_owned(),
        };
        write(file.path(), text.as_bytes())?;
    }
    write("library.json".as_ref(), serde_json::json!(library).to_string().as_bytes())?;
    write("checker.wasm".as_ref(), &checker)
}

/// A static host sends no policy, so the page states its own, with room for its worker.
fn policy() -> String {
    let policy = PAGE_POLICY
        .replace("script-src 'self'", "script-src 'self' 'wasm-unsafe-eval'; worker-src blob:")
        .replace("connect-src 'self'", "connect-src 'self' blob:");
    format!("<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\" />")
}

fn files<'a>(folder: &Dir<'a>) -> Vec<&'a include_dir::File<'a>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}
