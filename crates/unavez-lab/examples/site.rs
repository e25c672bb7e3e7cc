//! Writes the static site. `just site` compiles the checker and runs this.

use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let written = match &arguments[..] {
        [folder, checker] => unavez_lab::write_site(folder, checker, None),
        [folder, checker, lessons] => unavez_lab::write_site(folder, checker, Some(lessons)),
        _ => {
            eprintln!("usage: site FOLDER CHECKER.wasm [LESSONS]");
            return ExitCode::from(2);
        }
    };
    written.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
}
