//! Branches, loops, and the ways out of them.

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::code::{Op, Slot, Target};
use super::{Compiler, refusals};
use crate::value::Res;

/// A statement that `break`, `continue` and `return` must leave in good order.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    Loop {
        again: Target,
        end: Target,
    },
    /// `region` and `handling` are those outside the block.
    Protected {
        cleanup: Cleanup<'a>,
        region: Option<u32>,
        handling: Option<Slot>,
    },
}

/// What runs on every way out of a block.
#[derive(Clone, Copy)]
pub enum Cleanup<'a> {
    Finally(&'a [Stmt]),
    Exit(Slot, TextRange),
    /// The name of an `except ... as` ends with its clause.
    Unbind(&'a ast::Identifier),
}

/// From the start of a compound statement to the end of its condition.
fn header(stmt: impl Ranged, last: &Expr) -> TextRange {
    TextRange::new(stmt.start(), last.end())
}

impl<'a> Compiler<'a> {
    pub(super) fn conditional(&mut self, stmt: &'a ast::StmtIf) -> Res<()> {
        let end = self.label();
        let others = stmt.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        for (test, body) in [(Some(&*stmt.test), &stmt.body[..])].into_iter().chain(others) {
            let next = self.label();
            if let Some(test) = test {
                self.expr(test)?;
                self.emit(Op::JumpIf(false, next), test);
            }
            self.body(body)?;
            self.emit(Op::Jump(end), stmt);
            self.bind(next);
        }
        self.bind(end);
        Ok(())
    }

    pub(super) fn while_loop(&mut self, stmt: &'a ast::StmtWhile) -> Res<()> {
        let (start, done) = (self.label(), self.label());
        self.bind(start);
        if !matches!(&*stmt.test, Expr::BooleanLiteral(always) if always.value) {
            self.expr(&stmt.test)?;
            self.emit(Op::JumpIf(false, done), &*stmt.test);
        }
        self.loop_body([start, done], header(stmt, &stmt.test), &stmt.body, &stmt.orelse)
    }

    pub(super) fn for_loop(&mut self, stmt: &'a ast::StmtFor) -> Res<()> {
        self.expr(&stmt.iter)?;
        self.emit(Op::Iter { ordered: true }, &*stmt.iter);
        let iterator = self.hidden();
        self.emit(Op::Store(iterator), &*stmt.iter);
        let labels = self.loop_head(iterator, &stmt.target, stmt.iter.range())?;
        self.loop_body(labels, header(stmt, &stmt.iter), &stmt.body, &stmt.orelse)
    }

    /// Takes the next item into the target. Returns the label of that, and the one for the end.
    pub(super) fn loop_head(&mut self, iterator: Slot, target: &'a Expr, at: TextRange) -> Res<[Target; 2]> {
        let (start, done) = (self.label(), self.label());
        self.bind(start);
        self.emit(Op::Next(iterator, done), at);
        self.store(target, false)?;
        Ok([start, done])
    }

    fn loop_body(
        &mut self,
        [start, done]: [Target; 2],
        at: TextRange,
        body: &'a [Stmt],
        orelse: &'a [Stmt],
    ) -> Res<()> {
        let (again, end) = (self.label(), self.label());
        self.current().blocks.push(Block::Loop { again, end });
        self.body(body)?;
        self.current().blocks.pop();
        // The loop's only backward jump, which is where an endless loop is reported.
        self.bind(again);
        self.emit(Op::Jump(start), at);
        self.bind(done);
        self.body(orelse)?;
        self.bind(end);
        Ok(())
    }

    pub(super) fn leave_loop(&mut self, stmt: &'a Stmt) -> Res<()> {
        let innermost = self.current().blocks.iter().enumerate().rev().find_map(|(at, block)| match *block {
            Block::Loop { again, end } => Some((at, if stmt.is_break_stmt() { end } else { again })),
            Block::Protected { .. } => None,
        });
        let Some((depth, target)) = innermost else {
            return self.refuse(
                stmt,
                "this statement is outside any loop",
                "use `return` to leave a function",
            );
        };
        self.leave(depth, &[Op::Jump(target)], stmt.range())
    }

    pub(super) fn return_statement(&mut self, stmt: &'a ast::StmtReturn) -> Res<()> {
        if self.at_top_level() {
            return self.refuse(stmt, "`return` is outside any function", "indent it under a `def`");
        }
        if let Some(error) = stmt.value.as_deref().and_then(refusals::always_true) {
            let error = self.unit.locate(error, Some(self.place(stmt)));
            self.current().code.true_result.get_or_insert(error);
        }
        self.expr_or_none(stmt.value.as_deref(), stmt.range)?;
        if self.current().blocks.iter().all(|block| matches!(block, Block::Loop { .. })) {
            return self.leave(0, &[Op::Return], stmt.range);
        }
        let result = self.hidden();
        self.emit(Op::Store(result), stmt);
        self.leave(0, &[Op::Load(result), Op::Return], stmt.range)
    }

    /// Runs the cleanups of all blocks from `depth` on, innermost first, and then `ops`.
    fn leave(&mut self, depth: usize, ops: &[Op], at: TextRange) -> Res<()> {
        let function = self.current();
        let saved = (function.blocks.clone(), function.region, function.handling);
        while self.current().blocks.len() > depth {
            if let Some(Block::Protected { cleanup, region, handling }) = self.current().blocks.pop() {
                (self.current().region, self.current().handling) = (region, handling);
                self.clean_up(cleanup)?;
            }
        }
        ops.iter().for_each(|&op| self.emit(op, at));
        let function = self.current();
        (function.blocks, function.region, function.handling) = saved;
        Ok(())
    }
}
