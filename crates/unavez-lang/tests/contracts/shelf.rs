//! What the docs promise about the recipes, the incidents and the contracts' small models.

use std::fs;
use std::path::Path;

use unavez_engine::{DEFAULT_MAX_FAULTS, Program};
use unavez_lang::{Model, Options};

use crate::common::models_in;

fn load(path: &Path) -> Model {
    Model::load(path, &Options::default()).unwrap_or_else(|failure| panic!("{path:?}: {:?}", failure.error))
}

fn fails(path: &Path) -> bool {
    !load(path).expectations().unwrap().is_empty()
}

/// Each model is one of a pair, and the one with the suffix is expected to fail or not.
fn assert_pairs(folder: &str, suffix: &str, suffixed_fails: bool) {
    for path in models_in(folder) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let twin = name.strip_suffix(suffix).map_or(format!("{name}{suffix}"), str::to_owned);
        assert!(path.with_file_name(format!("{twin}.once")).exists(), "{path:?} has no twin");
        assert_eq!(fails(&path), name.ends_with(suffix) == suffixed_fails, "{path:?}");
    }
}

#[test]
fn each_behaviour_has_a_model_that_fails_and_a_twin_that_holds() {
    assert_pairs("tests/contracts", "_fixed", false);
}

#[test]
fn each_recipe_has_a_tempting_version() {
    assert_pairs("models/recipes", "_tempting", true);
}

#[test]
fn recipes_are_short_and_those_that_hold_assume_only_that_keys_last() {
    for path in models_in("models/recipes") {
        let model = load(&path);
        let spec = model.spec();
        let most_lines = if path.ends_with("checkout.once") { 70 } else { 40 };
        let lines = spec.sources[0].text.lines().filter(|line| !line.starts_with("expect("));
        assert!(lines.count() < most_lines, "{path:?}");
        let is_large =
            ["checkout.once", "saga.once", "stripe_charge.once"].iter().any(|it| path.ends_with(it));
        assert_eq!(spec.max_faults, if is_large { 2 } else { DEFAULT_MAX_FAULTS }, "{path:?}");
        assert!(fails(&path) || spec.assumptions.iter().all(|it| it.kinds == ["key-expiry"]), "{path:?}");
    }
}

#[test]
fn the_docs_link_to_every_recipe_and_incident() {
    for kind in ["recipes", "incidents"] {
        let page =
            fs::read_to_string(format!("{}/../../docs/{kind}.md", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for path in models_in(&format!("models/{kind}")) {
            let link = format!("(../models/{kind}/{})", path.file_name().unwrap().display());
            assert!(page.contains(&link), "docs/{kind}.md lacks {link}");
        }
    }
}
