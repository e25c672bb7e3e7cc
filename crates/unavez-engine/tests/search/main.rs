//! The searches, on models in the language.

mod generate;
mod large;
mod limits;
mod reference;
mod runs;

use unavez_engine::Limits;
use unavez_lang::{Model, Options};

fn load(text: &str) -> Model {
    load_with_faults(text, None)
}

fn load_with_faults(text: &str, faults: Option<u32>) -> Model {
    let options = Options { faults, ..Options::default() };
    Model::from_source("model.once", text, None, &options)
        .unwrap_or_else(|failure| panic!("{:?} in\n{text}", failure.error))
}

fn example(name: &str) -> Model {
    load(unavez_models::find(name).expect("the model exists").text)
}

fn one_thread() -> Limits {
    Limits { threads: 1, ..Limits::default() }
}
