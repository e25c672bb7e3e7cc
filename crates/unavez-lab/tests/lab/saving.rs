//! The user's file.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use unavez_lab::{Lab, Settings};

use crate::client::Client;

fn file(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.once");
    fs::write(&path, text).unwrap();
    (folder, path)
}

/// What the page reads, with which it can save.
fn open(lab: &Client) -> Value {
    let origin = lab.file();
    json!({ "version": lab.ask("text", &origin)["version"], "origin": origin })
}

fn save(lab: &Client, mut opened: Value, text: &str) -> u16 {
    opened["text"] = text.into();
    lab.post("save", &opened).status().as_u16()
}

fn open_and_save(path: &Path, text: &str) -> u16 {
    let lab = Client::with_model(path);
    save(&lab, open(&lab), text)
}

#[test]
fn only_the_edit_changes() {
    for (old, edited, new) in [
        ("\u{feff}a\r\n", "a\nb = 'ñ'\n", "\u{feff}a\r\nb = 'ñ'\r\n"),
        ("a\nb\r\nc\nd\r\n", "a\nB\nc\nd\n", "a\nB\r\nc\nd\r\n"),
        ("a\nb\r\nc\nd\r\ne", "A\nb\nc\nnew\nd\nE", "A\nb\r\nc\nnew\nd\r\nE"),
        ("a\r\nb\nc\r\n", "b\nc\n", "b\nc\r\n"),
        ("a\rb\r", "a\nb\nc\n", "a\rb\rc\r"),
        ("a\rb\n\nc", "a\n\nc\nd", "a\r\r\nc\nd"),
        ("", "a\n", "a\n"),
    ] {
        let (folder, path) = file(old);
        assert_eq!(open_and_save(&path, edited), 200);
        assert_eq!(fs::read_to_string(&path).unwrap(), new, "{old:?}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_newer_edit_is_not_overwritten() {
    let (_folder, path) = file("a = 1\n");
    let lab = Client::with_model(&path);
    let opened = open(&lab);
    fs::write(&path, "a = 2\n").unwrap();
    assert_eq!(save(&lab, opened, "a = 3\n"), 409);
    assert_eq!(fs::read_to_string(&path).unwrap(), "a = 2\n");
}

#[test]
fn the_page_of_another_file_can_neither_save_nor_check_though_name_and_text_agree() {
    let ((_old_folder, old), (_new_folder, new)) = (file("a = 1\n"), file("a = 1\n"));
    let (before, after) = (Client::with_model(&old), Client::with_model(&new));
    assert_eq!(save(&after, open(&before), "a = 2\n"), 409);
    assert_eq!(save(&Client::plain(), open(&before), "a = 2\n"), 409);
    assert_eq!(after.ask("check", &before.over_file(""))["refusal"]["kind"], "other-file");
    assert_eq!([old, new].map(|path| fs::read_to_string(path).unwrap()), ["a = 1\n"; 2]);
}

#[test]
fn a_read_only_file_stays_as_it_is() {
    let (_folder, path) = file("a = 1\n");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_eq!(open_and_save(&path, "a = 3\n"), 500);
    assert_eq!(fs::read_to_string(&path).unwrap(), "a = 1\n");
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_its_file_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, path) = file("a = 1\n");
    let link = folder.path().join("link.once");
    symlink(&path, &link).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(open_and_save(&link, "a = 2\n"), 200);
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), "a = 2\n");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn what_is_not_a_text_file_is_refused_at_the_start() {
    let (folder, path) = file("");
    fs::write(&path, [0xff, 0xfe]).unwrap();
    let missing = folder.path().join("missing.once");
    for (model, words) in
        [(path, "not UTF-8"), (folder.path().to_owned(), "not a file"), (missing, "missing.once")]
    {
        let error = Lab::bind(Settings { model: Some(model), ..Settings::default() }).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}
