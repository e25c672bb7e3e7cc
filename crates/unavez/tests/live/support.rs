//! Runs the command in a scratch folder, and checks that it leaves nothing behind.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use tempfile::TempDir;

pub const DATABASE: &str = "[postgres.db]\nenv = 'DATABASE_URL'\nschema = 'schema.sql'\n";
pub const ORDERS: &str = "acts = 'SELECT count(*) FROM orders WHERE reference = $1'\n";
pub const CACHE: &str = "[redis.cache]\nenv = 'REDIS_URL'\n";
pub const PAYMENTS: &str = "[http.payments]\nenv = 'PAYMENTS_URL'\nacts = 'POST /charges'\nfinds = 'GET /charges/*'\nkey = 'Idempotency-Key'\n";

/// Each check keeps two cores busy by itself.
static TURN: Mutex<()> = Mutex::new(());

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn path() -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    env::join_paths([root().join("target/live/bin")].into_iter().chain(env::split_paths(&inherited))).unwrap()
}

/// Whether the servers and the libraries are there. If not, says that the test is skipped.
pub fn is_ready() -> bool {
    static IS_READY: LazyLock<bool> = LazyLock::new(|| {
        let check = "command -v redis-server && (command -v initdb || ls /usr/lib/postgresql/*/bin/initdb) \
                     && command -v django-admin && command -v uvicorn && node -e 'require.resolve(\"pg\")'";
        let mut shell = Command::new("sh");
        shell.args(["-c", check]).env("PATH", path()).current_dir(root().join("tests/live"));
        shell.output().is_ok_and(|output| output.status.success())
    });
    if !*IS_READY {
        let advice = "it needs servers and libraries: run tests/live/install";
        assert!(env::var("UNAVEZ_REQUIRE_ALL").as_deref() != Ok("1"), "{advice}");
        // Unlike `eprintln!`, this is not captured.
        let line = format!("skipped {}: {advice}\n", std::thread::current().name().unwrap_or("a test"));
        io::stderr().write_all(line.as_bytes()).unwrap();
    }
    *IS_READY
}

pub struct Project {
    pub folder: TempDir,
    /// The command's `TMPDIR`, which every process that it starts inherits.
    pub scratch: TempDir,
}

/// The requests of `tests/live/designs/app.py`.
pub fn orders(count: usize) -> String {
    let request =
        |n| format!("[[request]]\nid = 'order-{n}'\nsend = 'POST /'\njson = {{ order = 'order-{n}' }}\n");
    (1..=count).map(request).collect()
}

impl Project {
    /// A copy of a folder of `tests/live`, with this text as `app.toml`.
    pub fn new(source: &str, text: &str) -> Self {
        let project = Self { folder: TempDir::new().unwrap(), scratch: TempDir::new().unwrap() };
        fs::set_permissions(project.scratch.path(), fs::Permissions::from_mode(0o755)).unwrap();
        for file in fs::read_dir(root().join("tests/live").join(source)).unwrap().flatten() {
            _ = fs::copy(file.path(), project.folder.path().join(file.file_name()));
        }
        project.write("app.toml", text);
        project
    }

    /// One of the designs of `tests/live/designs/app.py`, with one order. `rest` begins under `[app]`.
    pub fn design(name: &str, rest: &str) -> Self {
        let requests = if rest.contains("[[request]]") { String::new() } else { orders(1) };
        Self::new(
            "designs",
            &format!("max_faults = 1\n[app]\nstart = 'python3 app.py {name}'\n{rest}\n{requests}"),
        )
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_unavez"));
        command.args(arguments.split_whitespace()).current_dir(self.folder.path());
        command.env("PATH", path()).env("NODE_PATH", root().join("tests/live/node_modules"));
        command.env("TMPDIR", self.scratch.path()).env("NO_COLOR", "1");
        command
    }

    /// The exit status, and all that was printed with single spaces between words.
    pub fn run(&self, arguments: &str) -> (i32, String) {
        let Output { status, stdout, stderr } = self.output(arguments);
        let text = String::from_utf8([stdout, stderr].concat()).unwrap();
        (status.code().unwrap(), Vec::from_iter(text.split_whitespace()).join(" "))
    }

    pub fn output(&self, arguments: &str) -> Output {
        let _turn = TURN.lock();
        let output = self.command(arguments).output().unwrap();
        assert_eq!(self.leftovers(), [""; 0]);
        output
    }

    pub fn json(&self, arguments: &str) -> serde_json::Value {
        let output = self.output(&format!("{arguments} --format json"));
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    }

    /// The findings of a complete check of `app.toml`.
    #[track_caller]
    pub fn findings(&self, options: &str) -> Vec<String> {
        findings(&self.json(&format!("live app.toml {options}")))
    }

    /// The files and the processes that the command has made and that are still there.
    pub fn leftovers(&self) -> Vec<String> {
        let mark = format!("TMPDIR={}\0", self.scratch.path().display());
        let has_mark = |process: &PathBuf| {
            let environment = fs::read(process.join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(&mark)
                || process.join("cwd").read_link().is_ok_and(|folder| folder.starts_with(self.scratch.path()))
        };
        let list = |folder: &Path| fs::read_dir(folder).unwrap().flatten().map(|entry| entry.path());
        let left = list(self.scratch.path()).chain(list(Path::new("/proc")).filter(has_mark));
        left.map(|path| path.display().to_string()).collect()
    }
}

/// Each as `property fault fault`.
#[track_caller]
pub fn findings(report: &serde_json::Value) -> Vec<String> {
    assert_eq!(report["complete"], true, "{report}");
    let text = |finding: &serde_json::Value| {
        let words = [&finding["property"]].into_iter().chain(finding["faults"].as_array().unwrap());
        Vec::from_iter(words.map(|word| word.as_str().unwrap())).join(" ")
    };
    report["findings"].as_array().unwrap().iter().map(text).collect()
}

/// The cause of the first finding with this fault.
pub fn cause<'a>(report: &'a serde_json::Value, fault: &str) -> &'a str {
    let findings = report["findings"].as_array().unwrap();
    let finding = findings.iter().find(|finding| finding["faults"][0].as_str().unwrap_or("") == fault);
    finding.and_then(|finding| finding["cause"].as_str()).unwrap_or("none")
}

/// One finding for each of the kinds of fault.
pub fn each(property: &str, faults: &str) -> Vec<String> {
    faults.split_whitespace().map(|fault| format!("{property} {fault}")).collect()
}
