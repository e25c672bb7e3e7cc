//! A private temporary folder that is removed even if unavez is killed.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::stop::Result;

/// Its input ends when unavez does. The pause lets the servers in the folder die first.
const CLEANER: &str = r#"read -r _; sleep 1; rm -rf "$1""#;

pub struct Folder {
    folder: TempDir,
    cleaner: Child,
}

impl Folder {
    /// A folder that only this user and group can enter; by default, ours.
    pub fn new(owner: Option<(u32, u32)>) -> Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("unavez-").permissions(private).tempdir()?;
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

impl Drop for Folder {
    fn drop(&mut self) {
        _ = self.cleaner.kill();
        _ = self.cleaner.wait();
    }
}
