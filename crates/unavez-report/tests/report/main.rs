//! Reports of real searches, from the model's text to what a reader sees.

mod catalogue;
mod causes;
mod hostile;
mod json;
mod names;
mod order;
mod pictures;
mod robustness;
mod support;
mod terms;
mod text;
mod what_if;
