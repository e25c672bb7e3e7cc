//! Resolves names to variables, cells and top-level variables.

use foldhash::HashMap;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, ExceptHandler, Expr, ExprContext, Stmt};
use ruff_text_size::TextRange;
use unavez_engine::ModelError;

use super::code::{Capture, Code, Op, Slot, Target};
use super::flow::Block;
use super::{Compiler, refusals};
use crate::suggest::did_you_mean;
use crate::value::{Builtin, Res, Value};

/// The top-level variables of one file.
#[derive(Default)]
pub struct Namespace {
    /// Those that it assigns.
    pub defined: HashMap<String, u32>,
    /// The built-ins that it uses.
    borrowed: HashMap<String, u32>,
}

/// A function that is being compiled.
#[derive(Default)]
pub struct Function<'a> {
    pub code: Code,
    pub labels: Vec<Target>,
    pub region: Option<u32>,
    pub blocks: Vec<Block<'a>>,
    /// The exception that a bare `raise` means.
    pub handling: Option<Slot>,
    /// Whether it is a generator expression, whose `:=` binds in the function around it.
    pub is_expression: bool,
    /// The variables of the comprehensions that are open, innermost last.
    pub inner: Vec<(&'a str, Slot)>,
    /// The members so far of the class that is open. Its methods do not see them.
    pub members: HashMap<&'a str, Slot>,
    locals: HashMap<&'a str, Slot>,
    /// Its variable for each captured variable of the function around it.
    captured: HashMap<Slot, Slot>,
    /// Whether each variable is a cell.
    shared: Vec<bool>,
}

impl<'a> Function<'a> {
    pub fn variable(&mut self, name: &str) -> Slot {
        self.code.variables.push(name.to_owned());
        self.shared.push(false);
        self.shared.len() as Slot - 1
    }

    /// Makes a name local; false if it was already.
    pub fn declare(&mut self, name: &'a str) -> bool {
        let fresh = !self.locals.contains_key(name);
        if fresh {
            let slot = self.variable(name);
            self.locals.insert(name, slot);
        }
        fresh
    }
}

/// Collects the names that statements bind in their own scope.
#[derive(Default)]
struct Bindings<'a>(Vec<&'a str>);

impl<'a> Visitor<'a> for Bindings<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(def) => {
                self.0.push(&def.name);
                self.visit_parameters(&def.parameters);
            }
            Stmt::ClassDef(def) => self.0.push(&def.name),
            Stmt::ImportFrom(import) => {
                self.0.extend(
                    import.names.iter().map(|alias| alias.asname.as_ref().unwrap_or(&alias.name).as_str()),
                );
            }
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx != ExprContext::Load => self.0.push(&name.id),
            Expr::Lambda(lambda) => {
                lambda.parameters.iter().for_each(|parameters| self.visit_parameters(parameters))
            }
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn visit_comprehension(&mut self, comprehension: &'a Comprehension) {
        comprehension.ifs.iter().for_each(|test| self.visit_expr(test));
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        self.0.extend(clause.name.as_ref().map(|name| name.as_str()));
        visitor::walk_except_handler(self, handler);
    }
}

pub fn bound_names(body: &[Stmt]) -> Vec<&str> {
    let mut bindings = Bindings::default();
    bindings.visit_body(body);
    bindings.0
}

/// The names that an expression binds, as a target or with `:=`.
pub fn names_bound_by(expr: &Expr) -> Vec<&str> {
    let mut bindings = Bindings::default();
    bindings.visit_expr(expr);
    bindings.0
}

impl<'a> Compiler<'a> {
    pub(super) fn open_function(&mut self, name: &str, range: TextRange) {
        let index = self.unit.codes.len();
        self.unit.codes.push(Code::default());
        let code = Code {
            index,
            name: name.to_owned(),
            place: self.place(range),
            class: self.class,
            is_intrinsic: self.around.intrinsic,
            ..Code::default()
        };
        self.functions.push(Function { code, ..Function::default() });
    }

    /// Resolves labels and cells, which are known only now, and returns the code's index.
    pub(super) fn close_function(&mut self) -> u32 {
        let Function { mut code, labels, mut shared, .. } = self.functions.pop().expect("a function is open");
        let target = |label: Target| labels[label as usize];
        for op in &mut code.ops {
            *op = match *op {
                Op::Jump(label) => Op::Jump(target(label)),
                Op::JumpIf(truth, label) => Op::JumpIf(truth, target(label)),
                Op::JumpOrPop(truth, label) => Op::JumpOrPop(truth, target(label)),
                Op::Next(slot, label) => Op::Next(slot, target(label)),
                Op::Load(slot) if shared[slot as usize] => Op::LoadCell(slot),
                Op::Store(slot) if shared[slot as usize] => Op::StoreCell(slot),
                Op::Delete(slot) if shared[slot as usize] => Op::DeleteCell(slot),
                Op::Reset(slot) if shared[slot as usize] => Op::ResetCell(slot),
                other => other,
            };
        }
        code.regions.iter_mut().for_each(|region| region.handler = target(region.handler));
        code.captures.iter().for_each(|capture| shared[capture.inner as usize] = false);
        code.cells = (0..shared.len() as Slot).filter(|&slot| shared[slot as usize]).collect();
        let index = code.index;
        self.unit.codes[index] = code;
        index as u32
    }

    pub(super) fn hidden(&mut self) -> Slot {
        self.current().variable("")
    }

    /// The variable for a name in the function at this level, capturing it from outside if need be.
    fn resolve(&mut self, name: &str, level: usize) -> Option<Slot> {
        let function = &self.functions[level];
        let inner = function.inner.iter().rev().find(|(inner, _)| *inner == name).map(|(_, slot)| slot);
        let sees_members = level + 1 == self.functions.len();
        let member = || function.members.get(name).filter(|_| sees_members);
        if let Some(&slot) = inner.or_else(member).or_else(|| function.locals.get(name)) {
            return Some(slot);
        }
        let outer = self.resolve(name, level.checked_sub(1)?)?;
        self.functions[level - 1].shared[outer as usize] = true;
        let function = &mut self.functions[level];
        Some(function.captured.get(&outer).copied().unwrap_or_else(|| {
            let inner = function.variable(name);
            function.shared[inner as usize] = true;
            function.captured.insert(outer, inner);
            function.code.captures.push(Capture { outer, inner });
            inner
        }))
    }

    pub(super) fn local(&mut self, name: &str) -> Option<Slot> {
        self.resolve(name, self.functions.len() - 1)
    }

    fn built_in(&self, name: &str) -> Option<Value> {
        // The contracts use these, and a copy of one beside the model must still load.
        let may_see = |it: Builtin| self.is_built_in_file() || it == Builtin::AnyOrder || it.hint().is_some();
        let private = || Builtin::ALL.iter().find(|it| it.name() == name && may_see(**it));
        self.around.built_ins.get(name).copied().or_else(|| private().map(|&it| Value::Builtin(it)))
    }

    /// Until it is assigned, a top-level variable has the value of the built-in that it hides.
    fn new_global(&mut self, name: &str) -> u32 {
        self.unit.globals.push(name.to_owned());
        self.globals.push(self.built_in(name).unwrap_or(Value::Unbound));
        self.globals.len() as u32 - 1
    }

    pub(super) fn define_global(&mut self, name: &str) {
        if !self.namespace.defined.contains_key(name) {
            let global = self.new_global(name);
            self.namespace.defined.insert(name.to_owned(), global);
        }
    }

    pub(super) fn global(&mut self, name: &str, at: TextRange) -> Res<u32> {
        if let Some(&global) = self.namespace.defined.get(name).or_else(|| self.namespace.borrowed.get(name))
        {
            return Ok(global);
        }
        if self.built_in(name).is_none() {
            return self.fail(at, self.undefined(name));
        }
        let global = self.new_global(name);
        self.namespace.borrowed.insert(name.to_owned(), global);
        Ok(global)
    }

    /// Whether an expression is this built-in's name, and the model has not redefined it.
    pub(super) fn is_built_in(&mut self, expr: &Expr, name: &str) -> bool {
        matches!(expr, Expr::Name(it) if it.id == name)
            && !self.namespace.defined.contains_key(name)
            && self.local(name).is_none()
    }

    fn undefined(&self, name: &str) -> ModelError {
        name.chars().find_map(refusals::invisible).or_else(|| refusals::missing_name(name)).unwrap_or_else(
            || {
                let locals = self.functions.iter().flat_map(|function| &function.code.variables);
                let known = locals.chain(self.namespace.defined.keys()).chain(self.around.built_ins.keys());
                let help = crate::library::import_hint(name).or_else(|| {
                    did_you_mean(name, known.map(String::as_str).filter(|known| !known.is_empty()))
                });
                ModelError { help, ..ModelError::new(format!("`{name}` is not defined")) }
            },
        )
    }

    pub(super) fn name(&mut self, name: &str, context: ExprContext, at: TextRange) -> Res<()> {
        let op = match (self.local(name), context) {
            (Some(slot), ExprContext::Store) => Op::Store(slot),
            (Some(slot), ExprContext::Del) => Op::Delete(slot),
            (Some(slot), _) => Op::Load(slot),
            (None, ExprContext::Store) => Op::StoreGlobal(self.global(name, at)?),
            (None, ExprContext::Del) => Op::DeleteGlobal(self.global(name, at)?),
            (None, _) => Op::LoadGlobal(self.global(name, at)?),
        };
        self.emit(op, at);
        Ok(())
    }
}
