//! Displays, comprehensions and generator expressions.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{self as ast, Comprehension, Expr};
use ruff_text_size::{Ranged, TextRange};

use super::code::{Op, Signature, Slot};
use super::scope::names_bound_by;
use super::{Compiler, refusals};
use crate::value::{Kind, Res};

impl<'a> Compiler<'a> {
    pub(super) fn sequence(&mut self, kind: Kind, items: &'a [Expr], at: TextRange) -> Res<()> {
        let plain = items.iter().take_while(|item| !item.is_starred_expr()).count();
        items[..plain].iter().try_for_each(|item| self.expr(item))?;
        if plain == items.len() {
            self.emit(Op::Build(kind, plain as u32), at);
            return Ok(());
        }
        self.emit(Op::Build(Kind::List, plain as u32), at);
        self.spread(&items[plain..])?;
        self.emit(Op::Convert(kind), at);
        Ok(())
    }

    /// Adds items, some of them starred, to the list on the stack.
    pub(super) fn spread(&mut self, items: &'a [Expr]) -> Res<()> {
        for item in items {
            if let Expr::Starred(starred) = item {
                self.expr(&starred.value)?;
                self.emit(Op::Drain(None), item);
                self.emit(Op::Extend, item);
            } else {
                self.expr(item)?;
                self.emit(Op::Append(1), item);
            }
        }
        Ok(())
    }

    pub(super) fn dict(&mut self, dict: &'a ast::ExprDict) -> Res<()> {
        let plain = dict.items.iter().take_while(|item| item.key.is_some()).count();
        for item in &dict.items[..plain] {
            item.key.iter().chain([&item.value]).try_for_each(|part| self.expr(part))?;
        }
        if plain == dict.items.len() {
            self.emit(Op::Build(Kind::Dict, 2 * plain as u32), dict);
            return Ok(());
        }
        self.emit(Op::Build(Kind::List, 2 * plain as u32), dict);
        for item in &dict.items[plain..] {
            item.key.iter().chain([&item.value]).try_for_each(|part| self.expr(part))?;
            self.emit(if item.key.is_some() { Op::Append(2) } else { Op::ExtendPairs }, &item.value);
        }
        self.emit(Op::Convert(Kind::Dict), dict);
        Ok(())
    }

    /// A comprehension runs in its function's own frame, with variables of its own.
    pub(super) fn comprehension(
        &mut self,
        kind: Kind,
        entry: &[&'a Expr],
        clauses: &'a [Comprehension],
        at: TextRange,
    ) -> Res<()> {
        let first = self.iterator(&clauses[0])?;
        self.emit(Op::Build(Kind::List, 0), at);
        self.rounds(first, clauses, entry, Op::Append(entry.len() as u32))?;
        self.emit(Op::Convert(kind), at);
        Ok(())
    }

    /// A generator expression is a function of its first iterator.
    pub(super) fn generator(&mut self, expr: &'a ast::ExprGenerator) -> Res<()> {
        let first = self.iterator(&expr.generators[0])?;
        self.open_function("generator", expr.range);
        let parameter = self.hidden();
        let function = self.current();
        function.is_expression = true;
        function.code.is_generator = true;
        function.code.signature = Signature { positional: 1, named: 1, ..Signature::default() };
        self.rounds(parameter, &expr.generators, &[&expr.elt], Op::Yield)?;
        self.emit(Op::Finish, expr);
        let code = self.close_function();
        [Op::Closure(code), Op::Load(first), Op::Call(1)].into_iter().for_each(|op| self.emit(op, expr));
        Ok(())
    }

    fn iterator(&mut self, clause: &'a Comprehension) -> Res<Slot> {
        if clause.is_async {
            return self.fail(clause, refusals::asynchronous());
        }
        if any_over_expr(&clause.iter, Expr::is_named_expr) {
            return self.refuse(
                &clause.iter,
                "`:=` cannot be in what a comprehension loops over",
                "assign it before",
            );
        }
        self.expr(&clause.iter)?;
        let iterator = self.hidden();
        self.emit(Op::Iter { ordered: self.ordered.contains(&clause.range) }, &clause.iter);
        self.emit(Op::Store(iterator), &clause.iter);
        Ok(iterator)
    }

    /// The nested loops of a comprehension, which evaluate `entry` and hand it to `sink`.
    fn rounds(&mut self, first: Slot, clauses: &'a [Comprehension], entry: &[&'a Expr], sink: Op) -> Res<()> {
        let outer = self.current().inner.len();
        let members = std::mem::take(&mut self.current().members);
        for name in clauses.iter().flat_map(|clause| names_bound_by(&clause.target)) {
            let slot = self.current().variable(name);
            self.current().inner.push((name, slot));
            self.emit(Op::Reset(slot), entry[0]);
        }
        let mut loops = Vec::new();
        for clause in clauses {
            let iterator = if loops.is_empty() { first } else { self.iterator(clause)? };
            let [start, done] = self.loop_head(iterator, &clause.target, clause.iter.range())?;
            let again = self.label();
            for test in &clause.ifs {
                self.expr(test)?;
                self.emit(Op::JumpIf(false, again), test);
            }
            loops.push(([start, again, done], clause));
        }
        entry.iter().try_for_each(|part| self.expr(part))?;
        self.emit(sink, entry[0]);
        for ([start, again, done], clause) in loops.into_iter().rev() {
            self.bind(again);
            self.emit(Op::Jump(start), clause);
            self.bind(done);
        }
        self.current().inner.truncate(outer);
        self.current().members = members;
        Ok(())
    }
}
