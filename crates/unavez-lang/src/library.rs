//! The files that are built in: the prelude and the contracts.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::Ranged;
use unavez_engine::ModelError;

use crate::suggest::did_you_mean;

/// The name and the text of each built-in file, by name: `prelude`, and the contracts.
pub const LIBRARY: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

pub(crate) const PRELUDE: &str = "prelude";

pub(crate) fn find(name: &str) -> Option<&'static str> {
    LIBRARY.iter().find(|(known, _)| *known == name).map(|&(_, text)| text)
}

fn contracts() -> impl Iterator<Item = &'static str> {
    LIBRARY.iter().map(|&(name, _)| name).filter(|&name| name != PRELUDE)
}

/// What to do without one of Python's modules.
fn substitute(module: &str) -> Option<&'static str> {
    Some(match module {
        "time" | "datetime" => {
            "`now()` and `sleep(...)` are built in; `timing(call=10)` gives the model a clock"
        }
        "random" => "`choose(items)` is built in, and tries every item",
        "uuid" | "secrets" => "`unique()` is built in, and gives a random key",
        "asyncio" | "threading" | "multiprocessing" => {
            "use `@task` or `@job`, and `workers=`, for what runs at once"
        }
        "typing" | "__future__" => "remove the line: annotations are ignored",
        "collections" | "dataclasses" | "enum" => "use dicts, lists, tuples and strings",
        "hashlib" | "json" => "use the value itself, as a tuple",
        _ => return None,
    })
}

/// The error for `import module`.
pub(crate) fn python_module(module: &str) -> ModelError {
    let help = substitute(module).map_or_else(
        || format!("for a contract or a file beside the model, write `from {module} import name`"),
        str::to_owned,
    );
    ModelError::new("Python modules cannot be imported").help(help)
}

/// The error for `from module import`, if there is no such file.
pub(crate) fn missing_module(module: &str) -> ModelError {
    if substitute(module).is_some() {
        return python_module(module);
    }
    let all = || {
        format!(
            "Python modules cannot be imported; the contracts are: {}",
            contracts().collect::<Vec<_>>().join(", ")
        )
    };
    ModelError::new(format!("there is no {module}.once beside the model, and no contract of that name"))
        .help(did_you_mean(module, contracts()).unwrap_or_else(all))
}

/// The import that would define a class.
pub(crate) fn import_hint(name: &str) -> Option<String> {
    let defines =
        |text: &str| [':', '('].iter().any(|after| text.contains(&format!("\nclass {name}{after}")));
    LIBRARY
        .iter()
        .find(|(_, text)| defines(text))
        .map(|(file, _)| format!("write `from {file} import {name}`"))
}

/// What a built-in file offers, for a reader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileDoc {
    /// Its docstring.
    pub doc: String,
    /// Its services, in order.
    pub services: Vec<ServiceDoc>,
    /// Its exception classes, as `Name(Base)`.
    pub exceptions: Vec<ItemDoc>,
    /// Its public functions.
    pub functions: Vec<ItemDoc>,
}

/// A built-in service, with what it inherits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ServiceDoc {
    /// How to make one: `Table(pruned=False, replicated=False)`, and the class's docstring.
    pub class: ItemDoc,
    /// What attempts can call.
    pub methods: Vec<ItemDoc>,
    /// What happens by itself.
    pub events: Vec<ItemDoc>,
    /// The kinds of fault that its code names.
    pub faults: Vec<String>,
}

/// A class, a function or a method.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ItemDoc {
    /// Its name.
    pub name: String,
    /// The name with its parameters, without `self`.
    pub signature: String,
    /// Its docstring, not indented; empty if it has none.
    pub doc: String,
}

/// Describes the file of [`LIBRARY`] with this name.
pub fn describe(name: &str) -> Option<FileDoc> {
    let text = find(name)?;
    let tree = ruff_python_parser::parse_module(text).ok()?.into_syntax();
    let mut file = FileDoc { doc: docstring(&tree.body), ..FileDoc::default() };
    for stmt in &tree.body {
        match stmt {
            Stmt::FunctionDef(def) => file.functions.push(function(text, &def.name, def, 0)),
            Stmt::ClassDef(def) => {
                let bases = Vec::from_iter(def.bases().iter().map(|base| &text[base.range()]));
                let base = bases.first().copied().unwrap_or_default();
                match file.services.iter().find(|service| service.class.name == base).cloned() {
                    None if def.decorator_list.is_empty() => file.exceptions.push(ItemDoc {
                        name: def.name.to_string(),
                        signature: format!("{}({})", def.name, bases.join(", ")),
                        doc: docstring(&def.body),
                    }),
                    inherited => file.services.push(service(text, def, inherited.unwrap_or_default())),
                }
            }
            _ => {}
        }
    }
    file.functions.retain(|function| !function.name.starts_with('_'));
    file.services.retain(|service| !service.class.name.starts_with('_'));
    Some(file)
}

fn service(text: &str, def: &StmtClassDef, mut service: ServiceDoc) -> ServiceDoc {
    let parameters = service.class.signature.strip_prefix(&service.class.name).filter(|it| !it.is_empty());
    let signature = format!("{}{}", def.name, parameters.unwrap_or("()"));
    service.class = ItemDoc { name: def.name.to_string(), signature, doc: docstring(&def.body) };
    for method in def.body.iter().filter_map(Stmt::as_function_def_stmt) {
        if method.name.as_str() == "__init__" {
            let constructor = function(text, &def.name, method, 1);
            service.class.signature = constructor.signature;
            service.class.doc = format!("{}\n\n{}", service.class.doc, constructor.doc).trim().to_owned();
        } else if !method.name.starts_with('_') {
            let listed =
                if method.decorator_list.is_empty() { &mut service.methods } else { &mut service.events };
            listed.retain(|inherited| inherited.name != method.name.as_str());
            listed.push(function(text, &method.name, method, 1));
        }
    }
    Faults(&mut service.faults).visit_body(&def.body);
    service
}

fn function(text: &str, name: &str, def: &StmtFunctionDef, skipped: usize) -> ItemDoc {
    let parameters: Vec<&str> =
        def.parameters.iter().skip(skipped).map(|parameter| &text[parameter.range()]).collect();
    ItemDoc {
        name: name.to_owned(),
        signature: format!("{name}({})", parameters.join(", ")),
        doc: docstring(&def.body),
    }
}

pub(crate) fn docstring(body: &[Stmt]) -> String {
    let literal =
        body.first().and_then(Stmt::as_expr_stmt).and_then(|stmt| stmt.value.as_string_literal_expr());
    let text = literal.map_or("", |literal| literal.value.to_str());
    let later = text.lines().skip(1).filter(|line| !line.trim().is_empty());
    let indent = later.map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    let lines = text
        .lines()
        .enumerate()
        .map(|(at, line)| if at == 0 { line } else { line.get(indent..).unwrap_or("") });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// Collects the kinds in calls of `fault`.
struct Faults<'a>(&'a mut Vec<String>);

impl<'a> Visitor<'a> for Faults<'_> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Expr::Call(call) = expr
            && matches!(&*call.func, Expr::Name(name) if name.id == "fault")
            && let [Expr::StringLiteral(kind)] = &call.arguments.args[..]
            && !self.0.iter().any(|known| known == kind.value.to_str())
        {
            self.0.push(kind.value.to_string());
        }
        visitor::walk_expr(self, expr);
    }
}
