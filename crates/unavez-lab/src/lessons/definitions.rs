//! What the names at the top level of a model mean, apart from layout and comments.

use std::collections::BTreeSet;

use ruff_python_ast::comparable::{ComparableExpr, ComparableStmt};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprContext, Parameter, PySourceType, Stmt, StmtAssert};

/// The top level of a model that loads.
pub struct Definitions<'a> {
    text: &'a str,
    body: Vec<Stmt>,
}

/// A statement that has a say in what a name means.
#[derive(PartialEq)]
enum Part<'a> {
    /// The module and the name in it.
    Import(Option<&'a str>, &'a str),
    Code(Box<ComparableStmt<'a>>),
}

impl<'a> Definitions<'a> {
    pub fn of(text: &'a str) -> Self {
        let parsed = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
        Self { text, body: parsed.into_syntax().body.into_iter().collect() }
    }

    pub fn has(&self, name: &str) -> bool {
        !self.meaning(name).is_empty()
    }

    /// Whether both models define the name alike, and all that its definition uses.
    pub fn agree(&self, other: &Definitions, name: &str) -> bool {
        self.meaning(name) == other.meaning(name)
    }

    /// The text of each `assert` that the other model does not have.
    pub fn asserts_missing_from(&self, other: &Definitions) -> Vec<String> {
        let (own, others) = (Mentions::within(&self.body).asserts, Mentions::within(&other.body).asserts);
        let others = Vec::from_iter(others.iter().map(|it| ComparableExpr::from(&it.test)));
        let missing = own.into_iter().filter(|it| !others.contains(&ComparableExpr::from(&it.test)));
        missing.map(|assert| self.text[assert.range].to_owned()).collect()
    }

    fn meaning<'s>(&'s self, name: &'s str) -> Vec<Part<'s>> {
        let (mut parts, mut seen, mut waiting) = (Vec::new(), BTreeSet::from([name]), vec![name]);
        while let Some(name) = waiting.pop() {
            for stmt in &self.body {
                if let Stmt::ImportFrom(import) = stmt {
                    let aliases =
                        import.names.iter().filter(|it| it.asname.as_ref().unwrap_or(&it.name) == name);
                    parts.extend(aliases.map(|alias| Part::Import(import.module.as_deref(), &alias.name)));
                    continue;
                }
                let Mentions { read, bound, changed, .. } = Mentions::within(std::slice::from_ref(stmt));
                let (defines, locals) = match stmt {
                    Stmt::FunctionDef(def) => (&def.name == name, bound),
                    Stmt::ClassDef(class) => (&class.name == name, bound),
                    _ => (bound.contains(name) || changed.contains(name), BTreeSet::new()),
                };
                if defines {
                    parts.push(Part::Code(Box::new(stmt.into())));
                    waiting.extend(read.difference(&locals).filter(|&&used| seen.insert(used)));
                }
            }
        }
        parts
    }
}

/// What some statements do with names.
#[derive(Default)]
struct Mentions<'a> {
    read: BTreeSet<&'a str>,
    bound: BTreeSet<&'a str>,
    /// Those with an attribute or an entry that is assigned, or a method that is called for its effect.
    changed: BTreeSet<&'a str>,
    asserts: Vec<&'a StmtAssert>,
}

impl<'a> Mentions<'a> {
    fn within(body: &'a [Stmt]) -> Self {
        let mut mentions = Self::default();
        mentions.visit_body(body);
        mentions
    }
}

impl<'a> Visitor<'a> for Mentions<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Assert(assert) => self.asserts.push(assert),
            Stmt::Expr(alone) => {
                let callee = alone.value.as_call_expr().map(|call| &*call.func);
                self.changed.extend(callee.filter(|callee| callee.is_attribute_expr()).and_then(root));
            }
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx == ExprContext::Load => drop(self.read.insert(&name.id)),
            Expr::Name(name) => drop(self.bound.insert(&name.id)),
            Expr::Attribute(it) if it.ctx != ExprContext::Load => self.changed.extend(root(expr)),
            Expr::Subscript(it) if it.ctx != ExprContext::Load => self.changed.extend(root(expr)),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }

    fn visit_parameter(&mut self, parameter: &'a Parameter) {
        self.bound.insert(&parameter.name);
    }
}

/// The `a` of `a.b[c]`.
fn root(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(it) => root(&it.value),
        Expr::Subscript(it) => root(&it.value),
        _ => None,
    }
}
