//! Literals, operators and f-strings.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, ConversionFlag, Expr, ExprContext, Operator, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use super::code::Op;
use super::{Compiler, refusals};
use crate::value::{Kind, Name, Res, Value};

/// The value of a number literal, with its minus sign: the lowest number has no positive twin.
fn integer(expr: &Expr) -> Option<i64> {
    let (literal, sign) = match expr {
        Expr::UnaryOp(it) if it.op == UnaryOp::USub => (&*it.operand, -1),
        _ => (expr, 1),
    };
    let size = literal.as_number_literal_expr()?.value.as_int()?.as_u64()?;
    i64::try_from(i128::from(size) * sign).ok()
}

impl<'a> Compiler<'a> {
    pub(super) fn expr(&mut self, expr: &'a Expr) -> Res<()> {
        let op = match expr {
            Expr::NoneLiteral(_) => Op::Const(Value::None),
            Expr::BooleanLiteral(it) => Op::Const(Value::Bool(it.value)),
            _ if let Some(n) = integer(expr) => Op::Const(Value::Int(n)),
            Expr::NumberLiteral(ast::ExprNumberLiteral { value: ast::Number::Float(x), .. }) => {
                Op::Const(Value::float(*x)?)
            }
            Expr::StringLiteral(it) => return self.literal(it.value.to_str(), it.range),
            Expr::FString(it) => return self.f_string(it),
            Expr::Name(it) => return self.name(&it.id, ExprContext::Load, it.range),
            Expr::Named(it) => return self.walrus(it),
            Expr::BoolOp(it) => return self.short_circuit(it),
            Expr::Compare(it) => return self.comparison(it),
            Expr::If(it) => return self.choice(it),
            Expr::Lambda(it) => return self.lambda(it),
            Expr::Call(it) => return self.call(it),
            Expr::Attribute(it) => return self.attribute(it),
            Expr::Tuple(it) => return self.sequence(Kind::Tuple, &it.elts, it.range),
            Expr::List(it) => return self.sequence(Kind::List, &it.elts, it.range),
            Expr::Set(it) => return self.sequence(Kind::Set, &it.elts, it.range),
            Expr::Dict(it) => return self.dict(it),
            Expr::ListComp(it) => {
                return self.comprehension(Kind::List, &[&it.elt], &it.generators, it.range);
            }
            Expr::SetComp(it) => return self.comprehension(Kind::Set, &[&it.elt], &it.generators, it.range),
            Expr::DictComp(ast::ExprDictComp { key: Some(key), value, generators, range, .. }) => {
                return self.comprehension(Kind::Dict, &[key, value], generators, *range);
            }
            Expr::Generator(it) => return self.generator(it),
            Expr::UnaryOp(it) => {
                self.expr(&it.operand)?;
                Op::Unary(it.op)
            }
            Expr::BinOp(it) => {
                self.check_operator(it.op, it.range)?;
                self.expr(&it.left)?;
                self.expr(&it.right)?;
                Op::Binary(it.op)
            }
            Expr::Subscript(it) => {
                self.expr(&it.value)?;
                self.expr(&it.slice)?;
                Op::Index
            }
            Expr::Slice(it) => {
                for part in [&it.lower, &it.upper, &it.step] {
                    self.expr_or_none(part.as_deref(), it.range)?;
                }
                Op::Build(Kind::Slice, 3)
            }
            _ => return self.fail(expr, refusals::expression(expr)),
        };
        self.emit(op, expr);
        Ok(())
    }

    pub(super) fn expr_or_none(&mut self, expr: Option<&'a Expr>, at: TextRange) -> Res<()> {
        match expr {
            Some(expr) => self.expr(expr)?,
            None => self.emit(Op::Const(Value::None), at),
        }
        Ok(())
    }

    pub(super) fn check_operator(&self, op: Operator, at: TextRange) -> Res<()> {
        match op {
            Operator::MatMult => self.refuse(at, "the operator `@` is not supported", "use `*`"),
            _ => Ok(()),
        }
    }

    fn literal(&mut self, text: &str, at: TextRange) -> Res<()> {
        if !self.naming_faults && !self.around.intrinsic && !self.unit.strings.contains(text) {
            self.unit.strings.insert(text.to_owned());
        }
        self.text(text, at)
    }

    fn walrus(&mut self, expr: &'a ast::ExprNamed) -> Res<()> {
        let name = expr.target.as_name_expr().map_or("", |name| &name.id);
        let function = self.functions.iter().rposition(|function| !function.is_expression).unwrap_or(0);
        let mut loop_variables = self.functions[function..].iter().flat_map(|function| &function.inner);
        if loop_variables.any(|(variable, _)| *variable == name) {
            return self.refuse(
                expr,
                "`:=` cannot assign to a comprehension's own variable",
                "use another name",
            );
        }
        if self.class.is_some() && function == 0 {
            return self.refuse(
                expr,
                "`:=` is not supported in the body of a class",
                "use a plain assignment",
            );
        }
        self.expr(&expr.value)?;
        self.emit(Op::Dup(1), expr);
        self.store(&expr.target, false)
    }

    fn short_circuit(&mut self, expr: &'a ast::ExprBoolOp) -> Res<()> {
        let end = self.label();
        for (at, value) in expr.values.iter().enumerate() {
            if at > 0 {
                self.emit(Op::JumpOrPop(expr.op == BoolOp::Or, end), expr);
            }
            self.expr(value)?;
        }
        self.bind(end);
        Ok(())
    }

    fn comparison(&mut self, expr: &'a ast::ExprCompare) -> Res<()> {
        let (failed, end) = (self.label(), self.label());
        self.expr(&expr.left)?;
        for (at, (&op, right)) in expr.ops.iter().zip(&expr.comparators).enumerate() {
            let chained = at + 1 < expr.ops.len();
            if matches!(op, CmpOp::Is | CmpOp::IsNot)
                && matches!(right, Expr::StringLiteral(_) | Expr::NumberLiteral(_))
            {
                return self.refuse(
                    expr,
                    "`is` has no reliable answer for a string or a number",
                    "use `==` or `!=`",
                );
            }
            self.expr(right)?;
            if chained {
                self.emit(Op::Dup(1), expr);
                self.emit(Op::Bury(2), expr);
            }
            self.emit(Op::Compare(if op == CmpOp::NotIn { CmpOp::In } else { op }), expr);
            if op == CmpOp::NotIn {
                self.emit(Op::Unary(UnaryOp::Not), expr);
            }
            if chained {
                self.emit(Op::JumpIf(false, failed), expr);
            }
        }
        if expr.ops.len() > 1 {
            self.emit(Op::Jump(end), expr);
            self.bind(failed);
            self.emit(Op::Pop, expr);
            self.emit(Op::Const(Value::Bool(false)), expr);
            self.bind(end);
        }
        Ok(())
    }

    fn choice(&mut self, expr: &'a ast::ExprIf) -> Res<()> {
        let (otherwise, end) = (self.label(), self.label());
        self.expr(&expr.test)?;
        self.emit(Op::JumpIf(false, otherwise), expr);
        self.expr(&expr.body)?;
        self.emit(Op::Jump(end), expr);
        self.bind(otherwise);
        self.expr(&expr.orelse)?;
        self.bind(end);
        Ok(())
    }

    pub(super) fn attribute_name(&mut self, name: &ast::Identifier) -> Res<Name> {
        self.check_member_name(name, name.range)?;
        Ok(self.unit.intern(name))
    }

    fn attribute(&mut self, expr: &'a ast::ExprAttribute) -> Res<()> {
        let name = self.attribute_name(&expr.attr)?;
        let op = match (&*expr.value, self.class) {
            (Expr::Call(call), Some(class))
                if call.arguments.is_empty()
                    && matches!(&self.functions[..], [_, method] if method.code.signature.positional > 0)
                    && self.is_built_in(&call.func, "super") =>
            {
                self.emit(Op::Load(0), call);
                Op::Super(class, name)
            }
            (object, _) => {
                self.expr(object)?;
                Op::Attr(name)
            }
        };
        self.emit(op, &expr.attr);
        Ok(())
    }

    fn f_string(&mut self, expr: &'a ast::ExprFString) -> Res<()> {
        let mut count = 0;
        for part in &expr.value {
            count += match part {
                ast::FStringPart::Literal(literal) => self.text(&literal.value, literal).map(|()| 1)?,
                ast::FStringPart::FString(inner) => self.pieces(&inner.elements)?,
            };
        }
        self.emit(Op::Concat(count), expr);
        Ok(())
    }

    /// Pushes the pieces of an f-string or of a format specification, and counts them.
    fn pieces(&mut self, elements: &'a ast::InterpolatedStringElements) -> Res<u32> {
        let mut count = 0;
        for element in elements {
            count += match element {
                ast::InterpolatedStringElement::Literal(literal) => {
                    self.text(&literal.value, literal).map(|()| 1)?
                }
                ast::InterpolatedStringElement::Interpolation(field) => self.field(field)?,
            };
        }
        Ok(count)
    }

    fn field(&mut self, field: &'a ast::InterpolatedElement) -> Res<u32> {
        if let Some(debug) = &field.debug_text {
            self.text(debug.as_str(), field)?;
        }
        self.expr(&field.expression)?;
        let conversion = match field.conversion {
            ConversionFlag::Ascii => return self.refuse(field, "`!a` is not supported", "use `!r`"),
            ConversionFlag::None if field.debug_text.is_some() && field.format_spec.is_none() => Some('r'),
            flag => flag.to_char(),
        };
        let pieces = field.format_spec.as_ref().map_or(Ok(0), |spec| self.pieces(&spec.elements))?;
        self.emit(Op::Concat(pieces), field);
        self.emit(Op::Format(conversion), field.range());
        Ok(1 + u32::from(field.debug_text.is_some()))
    }
}
