//! Runs the models and commands that the README and `docs/` show, and compares the output.
//!
//! Each page runs from top to bottom in a scratch folder with a copy of `models/` and `tests/`.
//!
//! - A `python file=NAME` block writes that file. If it is one of those copies, it must match instead.
//! - In a `console` block, the lines under each `$` command must be its output. [`shell`] says which
//!   commands are run.
//! - `...` stands for any text.
//!
//! `UNAVEZ_UPDATE_DOCS=1` rewrites what differs.

mod elision;
mod links;
mod shell;

use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

use elision::refreshed;
use shell::Shell;

const FENCE: &str = "```";

fn pages(root: &Path) -> impl Iterator<Item = PathBuf> {
    let files = ["README.md", "docs"].map(|path| WalkDir::new(root.join(path)).sort_by_file_name());
    let paths = files.into_iter().flatten().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension() == Some("md".as_ref()))
}

#[test]
fn the_docs_show_what_really_happens() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut stale, mut commands) = (Vec::<PathBuf>::new(), 0);
    for page in pages(&root) {
        let (text, mut shell) = (fs::read_to_string(&page).unwrap(), Shell::new(&root));
        let truth = run_page(&text, &mut shell);
        commands += shell.commands;
        if truth != text && env::var_os("UNAVEZ_UPDATE_DOCS").is_some() {
            fs::write(&page, truth).unwrap();
        } else if truth != text {
            let same = text.lines().zip(truth.lines()).take_while(|(a, b)| a == b).count();
            let [shown, real] = [&text, &truth].map(|text| text.lines().nth(same).unwrap_or_default());
            eprintln!("{}:{}\n  shown: {shown}\n  real:  {real}", page.display(), same + 1);
            stale.push(page);
        }
    }
    assert!(commands > 0, "the docs show no command");
    assert!(stale.is_empty(), "to refresh {stale:?}, run this test with UNAVEZ_UPDATE_DOCS=1");
}

#[test]
fn wrong_output_is_noticed_and_refreshed() {
    let page = |status| {
        format!(
            "```python file=m.once\nimport time\n```\n\n```console\n$ unavez check m.once\nerror: ...\n$ echo $?\n{status}\n```\n"
        )
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    assert_eq!(run_page(&page(0), &mut Shell::new(&root)), page(2));
}

/// The page as it should be.
fn run_page(text: &str, shell: &mut Shell) -> String {
    let (mut page, mut lines) = (String::new(), text.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        page += line;
        let Some(info) = line.strip_prefix(FENCE) else { continue };
        let fence = &line[..line.len() - info.trim_start_matches('`').len()];
        let body: String = lines.by_ref().take_while(|line| line.trim_end() != fence).collect();
        page += &match info.trim().strip_prefix("python file=") {
            Some(name) => {
                shell.original(name).map_or_else(|| shell.write(name, &body), |real| refreshed(&body, &real))
            }
            None if info.trim() == "console" => run_session(&body, shell),
            None => body,
        };
        page += &format!("{fence}\n");
    }
    page
}

fn run_session(body: &str, shell: &mut Shell) -> String {
    let lines = Vec::from_iter(body.split_inclusive('\n'));
    let exchanges = lines.chunk_by(|_, next| !next.starts_with("$ ")).map(|exchange| {
        let shown = exchange[1..].concat();
        let real = exchange[0].strip_prefix("$ ").and_then(|command| shell.run(command));
        exchange[0].to_owned() + &real.map_or_else(|| shown.clone(), |real| refreshed(&shown, &real))
    });
    exchanges.collect()
}
