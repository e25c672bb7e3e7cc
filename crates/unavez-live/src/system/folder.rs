//! A private temporary folder that is removed even if unavez is killed.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::stop::Result;

/// Its input ends when unavez does. The pause lets the servers in the folder die first.
const CLEANER: &str = r#"read -r _; sleep 1; rm -rf "$1""#;

/// The path of a Unix socket has at most 107 bytes.
const LONGEST_PARENT: usize = 70;

pub struct Folder {
    folder: TempDir,
    cleaner: Child,
}

impl Folder {
    /// A folder that only this user and group can enter; by default, ours.
    pub fn new(owner: Option<(u32, u32)>) -> Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix("unavez-")
            .permissions(private)
            .tempdir_in(parent(owner.is_some()))?;
        let cleaner = Command::new("/bin/sh")
            .args(["-c", CLEANER, "unavez"])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let folder = Self { folder, cleaner };
        owner.map_or(Ok(()), |(user, group)| chown(folder.path(), Some(user), Some(group)))?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// The usual folder, unless a socket in it would have too long a path, or another user could not reach it.
fn parent(is_for_another: bool) -> PathBuf {
    let usual = std::env::temp_dir();
    let is_open = |folder: &Path| folder.metadata().is_ok_and(|found| found.permissions().mode() & 1 == 1);
    let fits =
        usual.as_os_str().len() <= LONGEST_PARENT && (!is_for_another || usual.ancestors().all(is_open));
    if fits { usual } else { PathBuf::from("/tmp") }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = self.cleaner.kill();
        _ = self.cleaner.wait();
    }
}
