//! What to write instead of the parts of Python that the language leaves out.

use ruff_python_ast::{self as ast, Expr, Number, Stmt, UnaryOp};
use unavez_engine::ModelError;

fn unsupported(what: &str, help: &str) -> ModelError {
    ModelError::new(format!("{what} not supported")).help(help)
}

pub fn asynchronous() -> ModelError {
    unsupported("`async` is", "write a plain `def`, since every call to a service can already be interrupted")
}

pub fn statement(stmt: &Stmt) -> ModelError {
    match stmt {
        Stmt::Import(import) => crate::library::python_module(&import.names[0].name),
        Stmt::Global(_) => ModelError::new(
            "`global` is not supported: what the top level defines is constant",
        )
        .help("keep such state in a service: a `Memory()` for what one process remembers, or a `Table()`"),
        Stmt::Nonlocal(_) => {
            unsupported("`nonlocal` is", "return the new value, or keep it in a list or a dict")
        }
        Stmt::Match(_) => unsupported("`match` is", "use `if` and `elif`"),
        Stmt::Try(_) => unsupported("`except*` is", "use `except`"),
        Stmt::For(_) | Stmt::With(_) => asynchronous(),
        _ => unsupported("this statement is", "remove it"),
    }
}

pub fn expression(expr: &Expr) -> ModelError {
    match expr {
        Expr::Await(_) => {
            unsupported("`await` is", "remove it: every call to a service can already be interrupted")
        }
        Expr::Yield(_) | Expr::YieldFrom(_) => unsupported("`yield` is", "return a list"),
        Expr::NumberLiteral(number) if matches!(number.value, Number::Int(_)) => {
            ModelError::new("this number does not fit in 64 bits").help("small numbers show the same bugs")
        }
        Expr::NumberLiteral(_) => unsupported("complex numbers are", "use a tuple of two floats"),
        Expr::BytesLiteral(_) => unsupported("bytes are", "use a string"),
        Expr::TString(_) => unsupported("t-strings are", "use an f-string"),
        Expr::EllipsisLiteral(_) => unsupported("`...` as a value is", "use `None`"),
        Expr::Starred(_) => unsupported("`*` in this place is", "put it in a list, a tuple or a call"),
        _ => unsupported("this expression is", "remove it"),
    }
}

/// The error for a character that cannot be seen in an editor, and is no part of Python.
pub fn invisible(c: char) -> Option<ModelError> {
    let (what, help) = match c {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a non-breaking space", "replace it with a plain space"),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => ("a zero-width space", "delete it"),
        ' ' | '\t' | '\n' | '\x0c' => return None,
        _ if c.is_whitespace() => ("a special kind of space", "replace it with a plain space"),
        // Rust escapes what is not printable.
        _ if format!("a{c}").escape_debug().count() > 3 => ("an invisible character", "delete it"),
        _ => return None,
    };
    Some(
        ModelError::new(format!("U+{:04X}, {what}, can stand only in a string or a comment", u32::from(c)))
            .help(help),
    )
}

/// The error for a condition that is true whatever it says.
pub fn always_true(condition: &Expr) -> Option<ModelError> {
    let is_test = |expr: &Expr| {
        matches!(expr, Expr::Compare(_)) || expr.as_unary_op_expr().is_some_and(|it| it.op == UnaryOp::Not)
    };
    let (what, help) = match condition {
        Expr::Tuple(it) if it.elts.iter().any(|it| !it.is_starred_expr()) => (
            "a tuple",
            "join the conditions with `and`; a message belongs in `assert condition, \"message\"`",
        ),
        Expr::List(ast::ExprList { elts, .. }) | Expr::Set(ast::ExprSet { elts, .. })
            if elts.iter().any(|it| !it.is_starred_expr()) =>
        {
            ("a collection with something in it", "join the conditions with `and`")
        }
        Expr::ListComp(ast::ExprListComp { elt, .. }) | Expr::SetComp(ast::ExprSetComp { elt, .. })
            if is_test(elt) =>
        {
            ("a collection of answers", "wrap it in `all(...)` or `any(...)`")
        }
        Expr::Generator(_) => ("a generator", "wrap it in `all(...)` or `any(...)`"),
        Expr::Lambda(_) => ("a function", "write the condition itself, without `lambda:`"),
        Expr::FString(_) => ("a string", "write the condition alone"),
        Expr::StringLiteral(it) if !it.value.is_empty() => {
            ("a string", "write the condition alone, or `False`")
        }
        Expr::BoolOp(it) => return it.values.iter().find_map(always_true),
        Expr::If(it) => return always_true(&it.orelse),
        // `all((a > 0, "why") for a in items)`
        Expr::Call(call) if matches!(&*call.func, Expr::Name(name) if name.id == "all" || name.id == "any") =>
        {
            return match call.arguments.args.first()? {
                Expr::Generator(ast::ExprGenerator { elt, .. })
                | Expr::ListComp(ast::ExprListComp { elt, .. }) => always_true(elt),
                _ => None,
            };
        }
        _ => return None,
    };
    Some(ModelError::new(format!("this tests {what}, which counts as true whatever it holds")).help(help))
}

/// The error for a statement that only computes a value and drops it, where something else was meant.
pub fn without_effect(expr: &Expr) -> Option<ModelError> {
    let (what, help) = match expr {
        Expr::Compare(_) => {
            ("this comparison", "to check it, write `assert` or `return` before it; to assign, write `=`")
        }
        Expr::Generator(_) => ("this generator, which nothing runs,", "write a `for` loop"),
        _ => return None,
    };
    Some(ModelError::new(format!("{what} has no effect")).help(help))
}

/// The error for a name that Python has, or that only makes sense elsewhere.
pub fn missing_name(name: &str) -> Option<ModelError> {
    let help = match name {
        "print" => "remove it: a trace shows every call, and `assert` checks a value",
        "complex" => "use a tuple of two floats",
        "pow" => "use `**`",
        "format" => "use an f-string",
        "type" => "use `isinstance`",
        "iter" => "write `next(x for x in items)`, or loop with `for`",
        "hash" | "id" => "use the value itself as the key, or `unique()` for a random one",
        "getattr" | "setattr" | "hasattr" | "vars" => "keep such values in a dict",
        "open" | "input" | "eval" | "exec" => "model the outside world as a `@service`",
        "bytes" | "bytearray" | "chr" | "ord" => "use strings",
        "bin" | "hex" | "oct" => "use an f-string, such as `f\"{n:#x}\"`",
        "object" => "use `unique()` for a value that equals no other",
        "issubclass" | "slice" => "do without it",
        "TimeoutError" | "ConnectionError" | "OSError" | "IOError" => "a call that fails raises `Timeout`",
        "AssertionError" => {
            "a failed `assert` is a finding and cannot be caught; to fail, write `assert False`"
        }
        "OverflowError" | "RecursionError" | "MemoryError" => {
            "passing a limit is an error that cannot be caught"
        }
        "super" => "write `super().method(...)`, in a method of a service",
        "service" | "event" => "write `@service` above a class, and `@event` above one of its methods",
        "time" | "random" | "uuid" | "asyncio" | "threading" => {
            return Some(crate::library::python_module(name));
        }
        _ => return None,
    };
    Some(ModelError::new(format!("`{name}` is not available here")).help(help))
}
