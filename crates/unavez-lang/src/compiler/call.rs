//! Calls.

use foldhash::HashSet;
use ruff_python_ast::{self as ast, Expr, Keyword};
use ruff_text_size::{Ranged, TextRange};

use super::Compiler;
use super::code::Op;
use crate::value::{Kind, Res};

impl<'a> Compiler<'a> {
    pub(super) fn call(&mut self, call: &'a ast::ExprCall) -> Res<()> {
        let (callee, ast::Arguments { args, keywords, .. }) = (&*call.func, &call.arguments);
        self.expr(callee)?;
        if self.is_built_in(callee, "fault") {
            match args.first().or(keywords.first().map(|keyword| &keyword.value)) {
                Some(Expr::StringLiteral(kind)) => self.current().code.faults.push(kind.value.to_string()),
                _ => self.current().code.computes_faults = true,
            }
        }
        if let [condition] = &args[..]
            && self.is_built_in(callee, "wait")
        {
            self.check_condition(condition)?;
        }
        if callee.is_attribute_expr()
            && !self.is_built_in_file()
            && args.len() < 3
            && !args.iter().any(Expr::is_starred_expr)
            && let Some(names) = keywords.iter().map(|it| Some(it.arg.as_ref()?.to_string())).collect()
        {
            let code = &mut self.current().code;
            code.keywords.push((code.ops.len() - 1, names));
        }
        let outer = self.naming_faults;
        self.naming_faults |= self.is_built_in(callee, "assume_no") || self.is_built_in(callee, "expect");
        self.arguments(0, args, keywords, call.range())?;
        self.naming_faults = outer;
        Ok(())
    }

    /// Evaluates the arguments and calls. The first `ready` of them are on the stack already.
    pub(super) fn arguments(
        &mut self,
        ready: u32,
        args: &'a [Expr],
        keywords: &'a [Keyword],
        at: TextRange,
    ) -> Res<()> {
        let mut seen = HashSet::default();
        if let Some(again) =
            keywords.iter().flat_map(|keyword| &keyword.arg).find(|name| !seen.insert(name.as_str()))
        {
            return self.refuse(again, format!("the argument `{again}` is given twice"), "remove one");
        }
        if args.iter().any(Expr::is_starred_expr) || keywords.iter().any(|keyword| keyword.arg.is_none()) {
            self.emit(Op::Build(Kind::List, ready), at);
            self.spread(args)?;
            self.emit(Op::Build(Kind::List, 0), at);
            for keyword in keywords {
                keyword.arg.iter().try_for_each(|name| self.text(name, name))?;
                self.expr(&keyword.value)?;
                self.emit(if keyword.arg.is_some() { Op::Append(2) } else { Op::ExtendPairs }, keyword);
            }
            self.emit(Op::CallSpread, at);
            return Ok(());
        }
        args.iter()
            .chain(keywords.iter().map(|keyword| &keyword.value))
            .try_for_each(|arg| self.expr(arg))?;
        let count = ready + (args.len() + keywords.len()) as u32;
        if keywords.is_empty() {
            self.emit(Op::Call(count), at);
            return Ok(());
        }
        let names = keywords.iter().flat_map(|keyword| &keyword.arg).map(|name| self.string(name, name));
        let names = names.collect::<Res<Vec<_>>>()?;
        let names = self.heap.make(Kind::Tuple, &names)?;
        self.emit(Op::Const(names), at);
        self.emit(Op::CallNamed(count), at);
        Ok(())
    }
}
