//! Type stubs, from which a Python editor learns the names that a model can use.
//!
//! Those of files in the language are made from their source. `builtins.pyi` beside this file
//! describes what is written in Rust.

mod reference;

use std::collections::BTreeSet;

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::{AnyParameterRef, Expr, Parameters, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::Ranged;

use crate::library::{LIBRARY, PRELUDE};
pub use reference::describe_built_ins;

/// The first line of every stub, which tells it from a file that somebody wrote.
pub const STUB_HEADER: &str = "# Written by `unavez stubs`, which overwrites it.\n";

const BUILTINS: &str = include_str!("builtins.pyi");
const INDENT: &str = "    ";

/// The name and the text of each stub of the built-ins and the contracts.
pub fn built_in_stubs() -> Vec<(String, String)> {
    let mut stubs = Vec::new();
    let mut builtins = format!("{STUB_HEADER}{BUILTINS}\n");
    for &(name, text) in LIBRARY {
        stubs.push((format!("{name}.pyi"), stub(text)));
        if name == PRELUDE {
            let public = defined(text).into_iter().filter(|name| !name.starts_with('_'));
            builtins.extend(public.map(|name| format!("from {PRELUDE} import {name} as {name}\n")));
        }
    }
    stubs.push(("__builtins__.pyi".to_owned(), builtins));
    stubs
}

/// The stub of a file that loads: its imports, constants, functions and classes, with their docstrings.
pub fn stub(text: &str) -> String {
    let mut stub = Stub { source: text, text: STUB_HEADER.to_owned() };
    let body = parse(text);
    stub.docstring("", &body);
    stub.text += "\nfrom typing import Any\nfrom __builtins__ import *\n";
    let mut seen = BTreeSet::new();
    for stmt in &body {
        match stmt {
            Stmt::ImportFrom(import) => {
                let module = import.module.as_ref().map_or("", |module| module.as_str());
                for alias in &import.names {
                    let (name, alias) = (&alias.name, alias.asname.as_ref().unwrap_or(&alias.name));
                    stub.text += &format!("from {module} import {name} as {alias}\n");
                }
            }
            Stmt::FunctionDef(def) if !def.name.starts_with('_') => stub.function("", def),
            Stmt::ClassDef(def) => stub.class(def),
            Stmt::FunctionDef(_) => {}
            _ => stub.variables(stmt, &mut seen),
        }
    }
    stub.text
}

fn parse(text: &str) -> Vec<Stmt> {
    let module = ruff_python_parser::parse_module(text);
    module.map(|module| module.into_syntax().body.into_iter().collect()).unwrap_or_default()
}

/// The names that the top level of a file binds, but for its imports.
fn defined(text: &str) -> BTreeSet<String> {
    let names = |stmt: &Stmt| match stmt {
        Stmt::FunctionDef(def) => vec![def.name.to_string()],
        Stmt::ClassDef(def) => vec![def.name.to_string()],
        _ => Vec::from_iter(targets(stmt).iter().filter_map(|it| Some(it.as_name_expr()?.id.to_string()))),
    };
    parse(text).iter().flat_map(names).collect()
}

/// What a statement, or one inside it, assigns to.
fn targets(stmt: &Stmt) -> Vec<&Expr> {
    struct Targets<'a>(Vec<&'a Expr>);

    impl<'a> Targets<'a> {
        fn add(&mut self, target: &'a Expr) {
            match target {
                Expr::Tuple(tuple) => tuple.iter().for_each(|part| self.add(part)),
                _ => self.0.push(target),
            }
        }
    }

    impl<'a> StatementVisitor<'a> for Targets<'a> {
        fn visit_stmt(&mut self, stmt: &'a Stmt) {
            match stmt {
                Stmt::Assign(assign) => assign.targets.iter().for_each(|target| self.add(target)),
                Stmt::AnnAssign(assign) => self.add(&assign.target),
                _ => walk_stmt(self, stmt),
            }
        }
    }

    let mut targets = Targets(Vec::new());
    targets.visit_stmt(stmt);
    targets.0
}

/// The language has no types, so whatever it does not show to be a service is `Any`.
struct Stub<'a> {
    source: &'a str,
    text: String,
}

impl Stub<'_> {
    /// Returns whether there was one.
    fn docstring(&mut self, indent: &str, body: &[Stmt]) -> bool {
        let first = body.first().and_then(Stmt::as_expr_stmt).filter(|it| it.value.is_string_literal_expr());
        self.text.extend(first.map(|it| format!("{indent}{}\n", &self.source[it.range])));
        first.is_some()
    }

    fn variables<'s>(&mut self, stmt: &'s Stmt, seen: &mut BTreeSet<&'s str>) {
        let call = stmt.as_assign_stmt().and_then(|assign| assign.value.as_call_expr());
        let class = call.and_then(|call| call.func.as_name_expr()).map(|name| name.id.as_str());
        let kind = class.filter(|class| class.starts_with(char::is_uppercase)).unwrap_or("Any");
        for name in targets(stmt).into_iter().filter_map(Expr::as_name_expr).map(|name| name.id.as_str()) {
            if !name.starts_with('_') && seen.insert(name) {
                self.text += &format!("\n{name}: {kind}\n");
            }
        }
    }

    fn class(&mut self, def: &StmtClassDef) {
        let bases = Vec::from_iter(def.bases().iter().map(|base| &self.source[base.range()]));
        let bases = if bases.is_empty() { String::new() } else { format!("({})", bases.join(", ")) };
        self.text += &format!("\nclass {}{bases}:\n", def.name);
        let start = self.text.len();
        self.docstring(INDENT, &def.body);
        // Predicates and the top level read attributes, and subclasses call private methods.
        let mut attributes = BTreeSet::new();
        for stmt in &def.body {
            attributes.extend(targets(stmt).into_iter().filter_map(|target| match target {
                Expr::Attribute(it) if &self.source[it.value.range()] == "self" => Some(it.attr.as_str()),
                Expr::Name(name) if !stmt.is_function_def_stmt() => Some(name.id.as_str()),
                _ => None,
            }));
        }
        self.text.extend(attributes.into_iter().map(|name| format!("{INDENT}{name}: Any\n")));
        let methods = Vec::from_iter(def.body.iter().filter_map(Stmt::as_function_def_stmt));
        methods.iter().for_each(|method| self.function(INDENT, method));
        let has = |name: &str| methods.iter().any(|method| method.name.as_str() == name);
        if has("__exit__") && !has("__enter__") {
            self.text += &format!("\n{INDENT}def __enter__(self) -> Any: ...\n");
        }
        if self.text.len() == start {
            self.text += &format!("{INDENT}...\n");
        }
    }

    fn function(&mut self, indent: &str, def: &StmtFunctionDef) {
        let parameters = self.parameters(&def.parameters, !indent.is_empty());
        let result = if def.name.as_str() == "__init__" { "None" } else { "Any" };
        self.text += &format!("\n{indent}def {}({parameters}) -> {result}:\n", def.name);
        if !self.docstring(&format!("{indent}{INDENT}"), &def.body) {
            self.text.pop();
            self.text += " ...\n";
        }
    }

    fn parameters(&self, parameters: &Parameters, is_method: bool) -> String {
        let typed = |parameter: AnyParameterRef| match parameter.default() {
            Some(value) if value.is_literal_expr() => {
                format!("{}: Any = {}", parameter.name(), &self.source[value.range()])
            }
            Some(_) => format!("{}: Any = ...", parameter.name()),
            None => format!("{}: Any", parameter.name()),
        };
        let Parameters { posonlyargs, args, vararg, kwonlyargs, .. } = parameters;
        let mut list = Vec::from_iter(posonlyargs.iter().map(|it| typed(AnyParameterRef::NonVariadic(it))));
        list.extend((!list.is_empty()).then(|| "/".to_owned()));
        list.extend(args.iter().map(|it| typed(AnyParameterRef::NonVariadic(it))));
        if let Some(receiver) = list.first_mut().filter(|_| is_method) {
            *receiver = receiver.replace(": Any", "");
        }
        match vararg {
            Some(rest) => list.push(format!("*{}: Any", rest.name)),
            None => list.extend((!kwonlyargs.is_empty()).then(|| "*".to_owned())),
        }
        list.extend(kwonlyargs.iter().map(|it| typed(AnyParameterRef::NonVariadic(it))));
        list.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Builtin, Exc};
    use crate::world::Helper;

    /// The built-ins that Python has too.
    const PYTHONS: &str = "abs all any bool callable dict divmod enumerate filter float frozenset int isinstance len list \
        map max min next pow range repr reversed round set sorted str sum tuple zip BaseException Exception \
        StopIteration";

    #[test]
    fn every_built_in_has_a_stub_and_every_stub_a_built_in() {
        let is_pythons = |name: &str| PYTHONS.split(' ').any(|it| it == name) || name.ends_with("Error");
        let mut ours = defined(include_str!("../intrinsics.once"));
        let native = Builtin::ALL.iter().map(|it| it.name()).chain(Exc::ALL.iter().map(|it| it.name()));
        // The compiler knows the two decorators by name.
        let native = native.chain(unavez_engine::Answer::ALL.map(|it| it.name())).chain(["service", "event"]);
        ours.extend(native.map(str::to_owned));
        let mut stubbed = defined(BUILTINS);
        stubbed.retain(|name| !name.starts_with('_'));
        ours.retain(|name| !name.starts_with('_') && !is_pythons(name) && !Helper::NAMES.contains(&&**name));
        assert_eq!(stubbed, ours, "describe each built-in in src/stubs/builtins.pyi");
    }

    #[test]
    fn every_stub_is_python_and_has_its_files_public_names() {
        for (name, text) in LIBRARY {
            let public = |text| Vec::from_iter(defined(text).into_iter().filter(|it| !it.starts_with('_')));
            assert_eq!(public(&stub(text)), public(text), "{name}");
        }
    }

    #[test]
    fn a_stub_keeps_signatures_attributes_and_docstrings() {
        let source = "
from postgres import Postgres
db = Postgres()
LOW, HIGH = 1, 2

@service
class Lock:
    'One holder.'
    def __init__(self, lease=30, *, fair=HIGH):
        self.holder, self.lease = None, lease
    def __exit__(self, *details):
        '''Releases it.'''
        self.holder = None
";
        let wanted = "
from typing import Any
from __builtins__ import *
from postgres import Postgres as Postgres
db: Postgres
LOW: Any
HIGH: Any
class Lock:
    'One holder.'
    holder: Any
    lease: Any
    def __init__(self, lease: Any = 30, *, fair: Any = ...) -> None: ...
    def __exit__(self, *details: Any) -> Any:
        '''Releases it.'''
    def __enter__(self) -> Any: ...
";
        assert_eq!(stub(source).replace("\n\n", "\n"), format!("{}{wanted}", STUB_HEADER.trim_end()));
    }
}
