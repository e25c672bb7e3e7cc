//! Proves where code cannot see the order of a collection.
//!
//! Demand flows backwards, from each use of a value to the variable or attribute that it came from. A use
//! that is not known to ignore order sees all of it, and that includes every way in which a value can get a
//! second home: an argument, a result, a store. So an attribute that no use looks at in order can be stored
//! sorted, and a comprehension whose result is not looked at in order needs no order for its opaque keys.
//! A model that [keeps dead variables](crate::Model::keeping_dead_variables) forgets no order, and the tests
//! compare the two.

use std::ops::BitOr;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, CmpOp, Comprehension, Expr, ExprContext, Operator, Stmt, UnaryOp};
use ruff_text_size::TextRange;

/// After this many passes over a function, all its variables count as seen.
const MOST_PASSES: usize = 8;
/// Built-ins that change nothing and call nothing, unless they get a `key`.
#[rustfmt::skip]
const PURE_FUNCTIONS: [&str; 20] = [
    "abs", "all", "any", "bool", "float", "frozenset", "int", "isinstance", "len", "list", "max", "min",
    "operation", "range", "round", "running", "set", "sorted", "sum", "tuple",
];
/// Methods of collections and strings that change nothing.
const PURE_METHODS: [&str; 7] = ["count", "endswith", "get", "items", "keys", "startswith", "values"];

/// A bit for each depth at which the order of a dict can be seen: the value itself, the values in it, and so
/// on. Below the last bit, all can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depths(u8);

impl Depths {
    pub const ALL: Self = Self(u8::MAX);
    const NONE: Self = Self(0);

    pub fn top(self) -> bool {
        self.0 & 1 == 1
    }

    /// The same for an item of the value.
    pub fn inside(self) -> Self {
        Self(self.0 >> 1 | 0x80)
    }

    /// The same for a collection of such values, whose own order may be seen too.
    fn around(self, top: bool) -> Self {
        Self(self.0 << 1 | u8::from(top))
    }
}

impl BitOr for Depths {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What the uses of a value can see of it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Demand {
    /// The order of its items, if it is a sequence.
    sequence: bool,
    dicts: Depths,
}

const EVERYTHING: Demand = Demand { sequence: true, dicts: Depths::ALL };
const NOTHING: Demand = Demand { sequence: false, dicts: Depths::NONE };
/// What `==` sees.
const CONTENTS: Demand = positions(Depths::NONE);

const fn positions(dicts: Depths) -> Demand {
    Demand { sequence: true, dicts }
}

/// The demand of a loop that sees this much of each item.
fn visiting(item: Depths, ordered: bool) -> Demand {
    Demand { sequence: ordered, dicts: item.around(ordered) }
}

/// What one file can see.
#[derive(Default)]
pub struct Visibility<'a> {
    /// For each name of an attribute.
    pub attributes: HashMap<&'a str, Depths>,
    /// The clauses of comprehensions whose order can matter.
    pub ordered: HashSet<TextRange>,
    /// Every name that the file binds, and that may therefore not be the built-in.
    bound: HashSet<&'a str>,
    /// By name, for the outermost function that is open and those in it.
    variables: Option<HashMap<&'a str, Demand>>,
    changed: bool,
    gave_up: bool,
    /// Whether this is a service's code or a predicate, where `x.get(...)` cannot be a call to a service.
    calls_no_service: bool,
}

impl<'a> Visibility<'a> {
    pub fn of(body: &'a [Stmt]) -> Self {
        let mut bound = Bound::default();
        bound.visit_body(body);
        let mut visibility = Self { bound: bound.0, ..Self::default() };
        visibility.visit_body(body);
        visibility
    }

    fn function(&mut self, def: &'a ast::StmtFunctionDef) {
        let is_predicate = |it: &ast::Decorator| matches!(&it.expression, Expr::Name(name) if name.id == "invariant" || name.id == "eventually");
        def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        self.visit_parameters(&def.parameters);
        let outer = self.calls_no_service;
        self.calls_no_service |= def.decorator_list.iter().any(is_predicate);
        self.variables = Some(HashMap::default());
        for pass in 0..=MOST_PASSES {
            (self.changed, self.gave_up) = (false, pass == MOST_PASSES);
            def.body.iter().rev().for_each(|stmt| self.visit_stmt(stmt));
            if !self.changed {
                break;
            }
        }
        (self.variables, self.gave_up, self.calls_no_service) = (None, false, outer);
    }

    /// What can be seen of a value that is assigned to this target.
    fn target(&mut self, target: &'a Expr) -> Demand {
        match (target, &self.variables) {
            (Expr::Name(name), Some(variables)) if !self.gave_up => {
                variables.get(name.id.as_str()).copied().unwrap_or(NOTHING)
            }
            (Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }), _) => {
                visiting(elts.iter().fold(Depths::NONE, |all, part| all | self.target(part).dicts), true)
            }
            _ => {
                self.expr(target, NOTHING);
                EVERYTHING
            }
        }
    }

    fn expr(&mut self, expr: &'a Expr, demand: Demand) {
        let dicts = demand.dicts;
        match expr {
            Expr::Name(name) if let Some(variables) = &mut self.variables => {
                let known = variables.entry(&name.id).or_default();
                let both = Demand { sequence: known.sequence || demand.sequence, dicts: known.dicts | dicts };
                self.changed |= std::mem::replace(known, both) != both;
            }
            Expr::Attribute(it) => {
                let known = self.attributes.entry(&it.attr).or_default();
                *known = *known | if it.ctx == ExprContext::Del { Depths::NONE } else { dicts };
                self.visit_expr(&it.value);
            }
            Expr::Subscript(it) => {
                let item = if it.ctx == ExprContext::Del { Depths::NONE } else { dicts };
                self.expr(
                    &it.value,
                    positions(if it.slice.is_slice_expr() { item } else { item.around(false) }),
                );
                self.visit_expr(&it.slice);
            }
            Expr::Compare(it) => {
                let membership = matches!(*it.ops, [CmpOp::In | CmpOp::NotIn]);
                self.expr(&it.left, CONTENTS);
                it.comparators
                    .iter()
                    .for_each(|it| self.expr(it, if membership { NOTHING } else { CONTENTS }));
            }
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => self.expr(&it.operand, NOTHING),
            Expr::BinOp(it) if matches!(it.op, Operator::Sub | Operator::BitAnd | Operator::BitXor) => {
                [&it.left, &it.right].into_iter().for_each(|operand| self.expr(operand, NOTHING));
            }
            Expr::BoolOp(it) => it.values.iter().for_each(|value| self.expr(value, demand)),
            Expr::If(it) => {
                self.expr(&it.test, NOTHING);
                [&it.body, &it.orelse].into_iter().for_each(|value| self.expr(value, demand));
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                elts.iter().for_each(|item| self.expr(item, positions(dicts.inside())));
            }
            Expr::ListComp(it) => self.rounds(&[&it.elt], &it.generators, demand),
            Expr::SetComp(it) => self.rounds(&[&it.elt], &it.generators, NOTHING),
            // Whoever holds a generator can stop it halfway.
            Expr::Generator(it) => self.rounds(&[&it.elt], &it.generators, positions(dicts)),
            Expr::DictComp(it) => {
                let entry: Vec<&Expr> = it.key.as_deref().into_iter().chain([&*it.value]).collect();
                self.rounds(&entry, &it.generators, positions(dicts));
            }
            Expr::Call(call) => self.call(call, demand),
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn call(&mut self, call: &'a ast::ExprCall, Demand { sequence, dicts }: Demand) {
        let ast::Arguments { args, keywords, .. } = &call.arguments;
        if let Expr::Attribute(method) = &*call.func {
            let receiver = match method.attr.as_str() {
                "get" | "pop" | "setdefault" => dicts.around(false),
                "keys" => Depths::NONE.around(dicts.top()),
                "values" => dicts,
                "items" => dicts.inside().inside().around(dicts.top()),
                "add" | "append" | "clear" | "count" | "discard" | "extend" | "remove" | "update" => {
                    Depths::NONE
                }
                _ => Depths::ALL,
            };
            self.expr(&method.value, positions(receiver));
            return self.visit_arguments(&call.arguments);
        }
        let first = match self.built_in(call).filter(|_| args.len() == 1) {
            Some("all" | "any" | "bool" | "frozenset" | "len" | "set" | "sum" | "wait") => NOTHING,
            Some("choose" | "max" | "min") => visiting(dicts, false),
            Some("sorted" | "_any_order") => visiting(dicts.inside(), false),
            Some("list" | "tuple") => visiting(dicts.inside(), sequence),
            _ => {
                self.visit_expr(&call.func);
                return self.visit_arguments(&call.arguments);
            }
        };
        match &args[0] {
            Expr::Generator(it) => self.rounds(&[&it.elt], &it.generators, first),
            other => self.expr(other, first),
        }
        keywords.iter().for_each(|keyword| self.visit_expr(&keyword.value));
    }

    /// The built-in that a call goes to, unless it has a keyword that could make order matter.
    fn built_in(&self, call: &'a ast::ExprCall) -> Option<&'a str> {
        let harmless =
            |it: &ast::Keyword| it.arg.as_ref().is_some_and(|arg| arg == "default" || arg == "reverse");
        let name = call.func.as_name_expr()?.id.as_str();
        (!self.bound.contains(name) && call.arguments.keywords.iter().all(harmless)).then_some(name)
    }

    fn rounds(&mut self, entry: &[&'a Expr], clauses: &'a [Comprehension], demand: Demand) {
        let tests = || clauses.iter().flat_map(|clause| &clause.ifs);
        let repeated =
            tests().chain(clauses[1..].iter().map(|clause| &clause.iter)).chain(entry.iter().copied());
        let ordered = demand.sequence || { repeated }.any(|expr| self.has_effects(expr));
        entry.iter().for_each(|part| self.expr(part, positions(demand.dicts.inside())));
        tests().for_each(|test| self.expr(test, NOTHING));
        for clause in clauses.iter().rev() {
            self.ordered.extend(ordered.then_some(clause.range));
            let item = self.target(&clause.target);
            self.expr(&clause.iter, visiting(item.dicts, ordered));
        }
    }

    /// Whether one round of a comprehension could affect the next, or the world.
    fn has_effects(&self, expr: &'a Expr) -> bool {
        any_over_expr(expr, |expr: &Expr| match expr {
            Expr::Call(call) => match &*call.func {
                Expr::Attribute(method) => {
                    let on_self = matches!(&*method.value, Expr::Name(name) if name.id == "self");
                    let on_super = method.value.as_call_expr().is_some_and(|it| it.arguments.is_empty());
                    !self.calls_no_service
                        || on_self
                        || on_super
                        || !PURE_METHODS.contains(&method.attr.as_str())
                }
                Expr::Name(name) => {
                    let name = name.id.as_str();
                    self.bound.contains(name)
                        || !PURE_FUNCTIONS.contains(&name)
                        || !call.arguments.keywords.is_empty()
                }
                _ => true,
            },
            _ => matches!(expr, Expr::Named(_) | Expr::Lambda(_)),
        })
    }
}

impl<'a> Visitor<'a> for Visibility<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.expr(expr, EVERYTHING);
    }

    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(def) if self.variables.is_none() => self.function(def),
            Stmt::ClassDef(_) => {
                let outer = std::mem::replace(&mut self.calls_no_service, true);
                visitor::walk_stmt(self, stmt);
                self.calls_no_service = outer;
            }
            Stmt::Assign(ast::StmtAssign { targets, value, .. }) => {
                for target in targets {
                    let demand = self.target(target);
                    self.expr(value, demand);
                }
            }
            Stmt::For(it) => {
                self.visit_body(&it.body);
                self.visit_body(&it.orelse);
                let item = self.target(&it.target);
                self.expr(&it.iter, visiting(item.dicts, true));
            }
            Stmt::If(it) => {
                let others = it.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
                for (test, body) in [(Some(&*it.test), &it.body)].into_iter().chain(others) {
                    test.into_iter().for_each(|test| self.expr(test, NOTHING));
                    self.visit_body(body);
                }
            }
            Stmt::While(it) => {
                self.expr(&it.test, NOTHING);
                self.visit_body(&it.body);
                self.visit_body(&it.orelse);
            }
            Stmt::Assert(it) => {
                self.expr(&it.test, NOTHING);
                it.msg.iter().for_each(|message| self.expr(message, CONTENTS));
            }
            Stmt::Expr(it) => self.expr(&it.value, NOTHING),
            _ => visitor::walk_stmt(self, stmt),
        }
    }
}

/// Collects the names that are bound in any scope, but for those of methods.
#[derive(Default)]
struct Bound<'a>(HashSet<&'a str>);

impl<'a> Visitor<'a> for Bound<'a> {
    fn visit_body(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            match stmt {
                Stmt::ClassDef(def) => {
                    self.0.insert(&def.name);
                    def.body.iter().for_each(|member| self.visit_stmt(member));
                }
                _ => {
                    self.0.extend(stmt.as_function_def_stmt().map(|def| def.name.as_str()));
                    self.visit_stmt(stmt);
                }
            }
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.extend(
            expr.as_name_expr().filter(|name| name.ctx != ExprContext::Load).map(|it| it.id.as_str()),
        );
        visitor::walk_expr(self, expr);
    }

    fn visit_parameter(&mut self, parameter: &'a ast::Parameter) {
        self.0.insert(&parameter.name);
    }

    fn visit_alias(&mut self, alias: &'a ast::Alias) {
        self.0.insert(alias.asname.as_ref().unwrap_or(&alias.name));
    }
}
