//! The `expect` lines, which only `unavez test` reads.

use std::ops::Range;

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use unavez_engine::{ModelError, PredicateKind, Property};

use super::MAIN;
use super::assumptions::check_faults;
use crate::Expectation;
use crate::compiler::{Place, Unit};
use crate::suggest::nearest_or_all;
use crate::vm::Image;
use crate::world::{Expected, Placed};

/// Reads the arguments of an `expect`.
pub fn expectation(image: &Image, expected: &Placed<Expected>) -> Result<Expectation, ModelError> {
    let locate = |error| image.unit.locate(error, expected.place);
    let (name, kinds) =
        expected.item.words.split_first().map_or(("", &[][..]), |(name, kinds)| (name, kinds));
    let invariants = image.world.predicates.iter().filter(|it| it.spec.kind == PredicateKind::Invariant);
    let invariants = invariants.map(|it| Property::Invariant(it.spec.name.clone()));
    let properties: Vec<Property> = Property::FIXED.into_iter().chain(invariants).collect();
    let names: Vec<String> = properties.iter().map(Property::to_string).collect();
    let Some(at) = names.iter().position(|known| known == name) else {
        let help = nearest_or_all(
            name,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
            "the properties are:",
        );
        return Err(locate(ModelError { help, ..ModelError::new(format!("there is no property `{name}`")) }));
    };
    check_faults(&image.unit, kinds).map_err(locate)?;
    let mut faults = kinds.to_vec();
    faults.sort();
    faults.dedup();
    let services: Vec<&str> = image.world.services.iter().map(|service| service.name.as_str()).collect();
    let of = expected.item.service.map(|service| services[service]).or(expected.item.name.as_deref());
    if let Some(unknown) = of.filter(|of| !services.contains(of)) {
        let help = nearest_or_all(unknown, &services, "the services are:");
        return Err(locate(ModelError {
            help,
            ..ModelError::new(format!("there is no service `{unknown}`"))
        }));
    }
    let place = expected.place.unwrap_or_default();
    let span = image.unit.files[place.file as usize].span(place.range);
    Ok(Expectation { property: properties[at].clone(), faults, of: of.map(str::to_owned), span })
}

#[derive(Default)]
struct Statements(Vec<TextRange>);

impl StatementVisitor<'_> for Statements {
    fn visit_stmt(&mut self, stmt: &Stmt) {
        let call = stmt.as_expr_stmt().and_then(|stmt| stmt.value.as_call_expr());
        if call.is_some_and(|call| matches!(&*call.func, Expr::Name(name) if name.id == "expect")) {
            self.0.push(stmt.range());
        }
        walk_stmt(self, stmt);
    }
}

/// The `expect` statements of the model's own file, each of which must have its lines to itself.
pub fn expect_spans(unit: &Unit) -> Result<Vec<Range<usize>>, ModelError> {
    let (file, mut statements) = (&unit.files[MAIN as usize], Statements::default());
    statements.visit_body(&file.parse(MAIN)?.body);
    let checked = |range| {
        let span = file.span(range);
        let (before, after) = (&file.source.text[..span.start], &file.source.text[span.end..]);
        let rest = after.split(['\r', '\n']).next().unwrap_or_default().trim();
        if (before.is_empty() || before.ends_with(['\r', '\n'])) && (rest.is_empty() || rest.starts_with('#'))
        {
            return Ok(span);
        }
        let error = ModelError::new("this `expect` cannot be rewritten")
            .help("put it on a line of its own, outside any block");
        Err(unit.locate(error, Some(Place { file: MAIN, range })))
    };
    statements.0.into_iter().map(checked).collect()
}
