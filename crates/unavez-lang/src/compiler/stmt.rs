//! Simple statements and assignment.

use ruff_python_ast::{self as ast, Expr, ExprContext, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::code::{Op, Statement};
use super::{Compiler, refusals};
use crate::limits;
use crate::value::{Res, Value};

/// A docstring or `...`.
pub fn does_nothing(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Expr(it) if matches!(*it.value, Expr::StringLiteral(_) | Expr::EllipsisLiteral(_)))
}

impl<'a> Compiler<'a> {
    pub(super) fn body(&mut self, body: &'a [Stmt]) -> Res<()> {
        self.depth += 1;
        body.iter().filter(|stmt| !does_nothing(stmt)).try_for_each(|stmt| self.statement(stmt))?;
        self.depth -= 1;
        Ok(())
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Res<()> {
        if self.unit.instructions > limits::INSTRUCTIONS || self.depth > limits::NESTING {
            return self.refuse(stmt, "the model is too large to compile", "nest fewer `finally` blocks");
        }
        self.mark_reached(stmt.range());
        match stmt {
            Stmt::Pass(_) => Ok(()),
            Stmt::Expr(it) => self.expression_statement(&it.value),
            Stmt::Assign(it) => self.assignment(&it.targets, &it.value),
            Stmt::AnnAssign(it) => it
                .value
                .as_ref()
                .map_or(Ok(()), |value| self.assignment(std::slice::from_ref(&it.target), value)),
            Stmt::AugAssign(it) => self.augmented(it),
            Stmt::Delete(it) => it.targets.iter().try_for_each(|target| self.delete(target)),
            Stmt::Assert(it) => self.assertion(it),
            Stmt::ImportFrom(it) => self.import(it),
            Stmt::FunctionDef(it) => self.function_statement(it),
            Stmt::ClassDef(it) => self.class_statement(it),
            Stmt::If(it) => self.conditional(it),
            Stmt::While(it) => self.while_loop(it),
            Stmt::For(it) if !it.is_async => self.for_loop(it),
            Stmt::Break(_) | Stmt::Continue(_) => self.leave_loop(stmt),
            Stmt::Return(it) => self.return_statement(it),
            Stmt::Raise(it) => self.raise(it),
            Stmt::Try(it) if !it.is_star => self.try_statement(it),
            Stmt::With(it) if !it.is_async => self.with_statement(&it.items, &it.body),
            _ => self.fail(stmt, refusals::statement(stmt)),
        }
    }

    fn mark_reached(&mut self, range: TextRange) {
        if !self.at_top_level() && !self.is_built_in_file() {
            let statement =
                Statement { site: self.unit.site(self.place(range)), code: self.current().code.index };
            self.unit.statements.push(statement);
            self.emit(Op::Reach(self.unit.statements.len() as u32 - 1), range);
        }
    }

    fn is_in_try(&self) -> bool {
        self.functions.last().is_some_and(|function| {
            let regions = &function.code.regions;
            std::iter::successors(function.region, |&at| regions[at as usize].outer)
                .any(|at| !regions[at as usize].catches.is_empty())
        })
    }

    fn expression_statement(&mut self, expr: &'a Expr) -> Res<()> {
        match expr {
            Expr::Call(call) if !self.around.expectations && self.is_built_in(&call.func, "expect") => {}
            Expr::Yield(ast::ExprYield { value: Some(value), .. }) if self.around.intrinsic => {
                self.current().code.is_generator = true;
                self.expr(value)?;
                self.emit(Op::Yield, expr);
            }
            // Under a `try`, what it raises may be the point.
            _ if let Some(error) = refusals::without_effect(expr).filter(|_| !self.is_in_try()) => {
                return self.fail(expr, error);
            }
            _ => {
                self.expr(expr)?;
                self.emit(Op::Pop, expr);
            }
        }
        Ok(())
    }

    fn assignment(&mut self, targets: &'a [Expr], value: &'a Expr) -> Res<()> {
        self.expr(value)?;
        for (at, target) in targets.iter().enumerate() {
            if at + 1 < targets.len() {
                self.emit(Op::Dup(1), target);
            }
            self.store(target, self.at_top_level())?;
        }
        Ok(())
    }

    /// Pops a value into a target. If `settable`, a `--set` may replace the value.
    pub(super) fn store(&mut self, target: &'a Expr, settable: bool) -> Res<()> {
        match target {
            Expr::Name(name) => {
                if settable {
                    self.apply_setting(name)?;
                }
                return self.name(&name.id, ExprContext::Store, name.range);
            }
            Expr::Attribute(it) => {
                self.expr(&it.value)?;
                let name = self.attribute_name(&it.attr)?;
                self.emit(Op::StoreAttr(name), it);
            }
            Expr::Subscript(it) => {
                self.expr(&it.value)?;
                self.expr(&it.slice)?;
                self.emit(Op::StoreIndex, it);
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                if elts.iter().filter(|part| part.is_starred_expr()).count() > 1 {
                    return self.refuse(target, "only one target can have a `*`", "remove the others");
                }
                let star = elts.iter().position(Expr::is_starred_expr).map(|at| at as u32);
                self.emit(Op::Drain(star.is_none().then_some(elts.len() as u32 + 1)), target);
                self.emit(Op::Unpack { count: elts.len() as u32, star }, target);
                for part in elts {
                    self.store(part.as_starred_expr().map_or(part, |starred| &starred.value), settable)?;
                }
            }
            _ => return self.fail(target, refusals::expression(target)),
        }
        Ok(())
    }

    fn apply_setting(&mut self, name: &ast::ExprName) -> Res<()> {
        let Some(setting) = self.around.settings.iter().rfind(|setting| name.id == setting.name) else {
            return Ok(());
        };
        setting.used.set(true);
        self.borrowed_range = Some(name.range);
        match &setting.literal {
            Some(literal) => self.expr(literal)?,
            None => self.text(&setting.text, name)?,
        }
        self.borrowed_range = None;
        let global = self.global(&name.id, name.range)?;
        self.emit(Op::Override { global, word: setting.literal.is_none() }, name);
        Ok(())
    }

    fn augmented(&mut self, stmt: &'a ast::StmtAugAssign) -> Res<()> {
        self.check_operator(stmt.op, stmt.range)?;
        let (operands, load, store) = match &*stmt.target {
            Expr::Attribute(it) => {
                self.expr(&it.value)?;
                let name = self.attribute_name(&it.attr)?;
                (1, Op::Attr(name), Op::StoreAttr(name))
            }
            Expr::Subscript(it) => {
                self.expr(&it.value)?;
                self.expr(&it.slice)?;
                (2, Op::Index, Op::StoreIndex)
            }
            Expr::Name(name) => {
                self.name(&name.id, ExprContext::Load, name.range)?;
                self.expr(&stmt.value)?;
                self.emit(Op::InPlace(stmt.op), stmt);
                return self.name(&name.id, ExprContext::Store, name.range);
            }
            target => return self.fail(target, refusals::expression(target)),
        };
        self.emit(Op::Dup(operands), stmt);
        self.emit(load, &*stmt.target);
        self.expr(&stmt.value)?;
        self.emit(Op::InPlace(stmt.op), stmt);
        self.emit(Op::Bury(operands), stmt);
        self.emit(store, &*stmt.target);
        Ok(())
    }

    fn delete(&mut self, target: &'a Expr) -> Res<()> {
        match target {
            Expr::Name(name) => self.name(&name.id, ExprContext::Del, name.range)?,
            Expr::Attribute(it) => {
                self.expr(&it.value)?;
                let name = self.attribute_name(&it.attr)?;
                self.emit(Op::DeleteAttr(name), it);
            }
            Expr::Subscript(it) => {
                self.expr(&it.value)?;
                self.expr(&it.slice)?;
                self.emit(Op::DeleteIndex, it);
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                elts.iter().try_for_each(|part| self.delete(part))?;
            }
            _ => return self.fail(target, refusals::expression(target)),
        }
        Ok(())
    }

    pub(super) fn check_condition(&self, condition: &Expr) -> Res<()> {
        refusals::always_true(condition).map_or(Ok(()), |error| self.fail(condition, error))
    }

    fn assertion(&mut self, stmt: &'a ast::StmtAssert) -> Res<()> {
        if matches!(&*stmt.test, Expr::Tuple(tuple) if !tuple.elts.is_empty()) {
            let help = "remove the brackets: `assert condition, \"message\"`";
            return self.refuse(stmt, "this `assert` tests a tuple, so it can never fail", help);
        }
        self.check_condition(&stmt.test)?;
        let holds = self.label();
        self.expr(&stmt.test)?;
        self.emit(Op::JumpIf(true, holds), stmt);
        match &stmt.msg {
            Some(message) => self.expr(message)?,
            None => self.emit(Op::Const(Value::Unbound), stmt),
        }
        self.emit(Op::Fail, stmt);
        self.bind(holds);
        Ok(())
    }

    fn import(&mut self, stmt: &'a ast::StmtImportFrom) -> Res<()> {
        for alias in &stmt.names {
            let Some(&value) = self.around.imports.get(&alias.range) else {
                return self.refuse(
                    stmt,
                    "an import cannot be inside a block",
                    "move it to the top of the file",
                );
            };
            self.emit(Op::Const(value), alias);
            self.name(alias.asname.as_ref().unwrap_or(&alias.name), ExprContext::Store, alias.range)?;
        }
        Ok(())
    }
}
