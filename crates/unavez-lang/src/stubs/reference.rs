//! The built-ins that are written in Rust, for a reader.

use ruff_python_ast::{AnyParameterRef, Parameters, Stmt};
use ruff_text_size::Ranged;

use super::{BUILTINS, parse};
use crate::library::{ItemDoc, docstring};

/// The answers, declarations and functions that Python does not have, as their stubs describe them.
pub fn describe_built_ins() -> Vec<ItemDoc> {
    let (body, mut items) = (parse(BUILTINS), Vec::<ItemDoc>::new());
    for (index, stmt) in body.iter().enumerate() {
        let (name, parameters, doc) = match stmt {
            Stmt::FunctionDef(def) => (&*def.name.id, parameters(&def.parameters), docstring(&def.body)),
            Stmt::ClassDef(def) => (&*def.name.id, String::new(), docstring(&def.body)),
            Stmt::AnnAssign(it) => {
                (&BUILTINS[it.target.range()], String::new(), docstring(&body[index + 1..]))
            }
            _ => continue,
        };
        let signature = format!("{name}{parameters}");
        match items.last_mut().filter(|item| item.name == name) {
            // Of a decorator's two forms, the second has the options.
            Some(item) => item.signature = signature,
            None => items.push(ItemDoc { name: name.to_owned(), signature, doc }),
        }
    }
    items.retain(|item| !item.name.starts_with('_'));
    items
}

/// Without their types.
fn parameters(parameters: &Parameters) -> String {
    let is_keywords = |name: &str| parameters.kwarg.as_ref().is_some_and(|it| it.name.as_str() == name);
    let list = parameters.iter().map(|parameter| match (parameter, parameter.default()) {
        (AnyParameterRef::Variadic(it), _) if is_keywords(&it.name) => format!("**{}", it.name),
        (AnyParameterRef::Variadic(it), _) => format!("*{}", it.name),
        (_, Some(value)) => format!("{}={}", parameter.name(), &BUILTINS[value.range()]),
        (_, None) => parameter.name().to_string(),
    });
    format!("({})", Vec::from_iter(list).join(", "))
}
