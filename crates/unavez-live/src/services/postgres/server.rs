//! A throwaway PostgreSQL server, which listens only on a socket in a private folder.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use super::client::Client;
use crate::stop::{Result, Stop};
use crate::system::{Folder, Group, Launch, Wire, find_program};

/// Each waiter looks for a deadlock once, at once, so the one that closes a cycle is its victim.
const START: &str = r#""$BIN/initdb" --no-sync --locale=C --encoding=UTF8 --username=unavez --auth=trust -D data >/dev/null &&
exec "$BIN/postgres" -D data -k "$PWD" -p 5432 -c listen_addresses= -c timezone=UTC -c deadlock_timeout=1ms \
  -c fsync=off -c synchronous_commit=off -c full_page_writes=off -c autovacuum=off -c jit=off \
  -c shared_buffers=32MB -c max_connections=300 -c dynamic_shared_memory_type=mmap"#;

pub struct Server {
    group: Group,
    folder: Folder,
}

impl Server {
    /// Begins to start one.
    pub fn start() -> Result<Self> {
        let programs = programs().ok_or_else(|| {
            Stop::new("PostgreSQL is not installed: there is no `initdb` on the PATH").help(
                "install it, as with `apt install postgresql` or `dnf install postgresql-server`; \
                 unavez starts a server of its own",
            )
        })?;
        let owner = rustix::process::geteuid().is_root().then(unprivileged).transpose()?;
        let folder = Folder::new(owner)?;
        let launch = Launch { owner, quits: true, ..Launch::new(START, folder.path()) };
        Ok(Self { group: launch.with("BIN", programs).start()?, folder })
    }

    pub fn connect(&self) -> Result<Wire> {
        Ok(Wire::new(UnixStream::connect(self.folder.path().join(".s.PGSQL.5432"))?)?)
    }

    /// A connection of our own, as soon as the server takes one.
    pub fn client(&mut self) -> Result<Client> {
        loop {
            if self.group.status().is_some() {
                return Err(self.group.failure("PostgreSQL did not start"));
            }
            let state =
                fs::read_to_string(self.folder.path().join("data/postmaster.pid")).unwrap_or_default();
            if state.lines().any(|line| line.trim() == "ready") {
                return Client::new(self.connect()?);
            }
            thread::sleep(Duration::from_millis(5));
        }
    }
}

/// The folder of `initdb`. Debian and Red Hat keep it off the `PATH`, with one for each version.
fn programs() -> Option<PathBuf> {
    let on_path =
        find_program("initdb").and_then(|initdb| Some(initdb.canonicalize().ok()?.parent()?.to_owned()));
    on_path.or_else(|| {
        let installed =
            ["/usr/lib/postgresql", "/usr"].into_iter().flat_map(fs::read_dir).flatten().flatten();
        let version =
            |folder: &Path| folder.file_name()?.to_str()?.trim_start_matches("pgsql-").parse::<u32>().ok();
        let folders =
            installed.map(|entry| entry.path()).filter(|folder| folder.join("bin/initdb").is_file());
        folders.max_by_key(|folder| version(folder)).map(|folder| folder.join("bin"))
    })
}

/// PostgreSQL refuses to run as root.
fn unprivileged() -> Result<(u32, u32)> {
    let id = |option: &str, user: &str| {
        let output = Command::new("id").args([option, user]).output().ok()?;
        String::from_utf8_lossy(&output.stdout).trim().parse().ok()
    };
    let owner = ["postgres", "nobody"].into_iter().find_map(|user| id("-u", user).zip(id("-g", user)));
    owner.ok_or_else(|| {
        Stop::new("PostgreSQL does not run as root, and there is no user `postgres` or `nobody`")
    })
}
