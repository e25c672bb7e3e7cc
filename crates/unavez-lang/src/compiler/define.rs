//! Functions, lambdas, classes and their decorators.

use ruff_python_ast::{self as ast, Expr, ExprContext, Parameters, Stmt};
use ruff_text_size::{Ranged, TextRange};
use unavez_engine::ModelError;

use super::code::{ClassDef, Op, Signature, Slot};
use super::scope::{bound_names, names_bound_by};
use super::stmt::does_nothing;
use super::{Compiler, refusals};
use crate::suggest::nearest_or_all;
use crate::value::{Kind, Res, Value};

const FUNCTION_DECORATORS: [&str; 5] = ["handler", "job", "task", "invariant", "eventually"];
const SPECIAL_METHODS: [&str; 5] = ["__init__", "__enter__", "__exit__", "__client__", "__disconnect__"];

/// A decorator's name, and its arguments if it has brackets.
fn parts(decorator: &ast::Decorator) -> (&str, Option<&ast::Arguments>) {
    let (callee, arguments) = match &decorator.expression {
        Expr::Call(call) => (&*call.func, Some(&call.arguments)),
        other => (other, None),
    };
    (callee.as_name_expr().map_or("", |name| &name.id), arguments)
}

impl<'a> Compiler<'a> {
    fn wrong_decorator<T>(&self, decorator: &ast::Decorator, allowed: &[&str]) -> Res<T> {
        let (name, _) = parts(decorator);
        let error = match name {
            "event" => {
                ModelError::new("`@event` belongs on a method of a service").help("use `@job` on a function")
            }
            "service" => {
                ModelError::new("`@service` belongs on a class").help("write `class Name:` under it")
            }
            _ if FUNCTION_DECORATORS.contains(&name) => {
                ModelError::new(format!("`@{name}` belongs on a function at the top level"))
                    .help("move the function out of the class or function around it")
            }
            _ => ModelError {
                help: nearest_or_all(name, allowed, "the decorators that can stand here are:"),
                ..ModelError::new("this decorator is not supported")
            },
        };
        self.fail(decorator, error)
    }

    pub(super) fn function_statement(&mut self, def: &'a ast::StmtFunctionDef) -> Res<()> {
        if self.class.is_some() && def.name.starts_with("__") {
            return self.refuse(
                &def.name,
                "in a class, only a method's name can start with `__`",
                "use a plain name",
            );
        }
        if let [_, second, ..] = &def.decorator_list[..] {
            return self.refuse(
                second,
                "a function can have only one decorator",
                "let two functions share a helper",
            );
        }
        let Some(decorator) = def.decorator_list.first() else {
            self.function(def)?;
            return self.name(&def.name, ExprContext::Store, def.name.range);
        };
        let (name, arguments) = parts(decorator);
        if !FUNCTION_DECORATORS.contains(&name) || !self.at_top_level() {
            return self.wrong_decorator(decorator, &FUNCTION_DECORATORS);
        }
        if arguments.is_some_and(|arguments| !arguments.args.is_empty()) {
            let help = "name each one, as in `@handler(does=[payments], workers=2)`";
            return self.refuse(decorator, format!("`@{name}` takes only keyword arguments"), help);
        }
        // A declaration is a call of a built-in, with the function as its first argument.
        self.emit(Op::Const(self.around.built_ins[name]), decorator);
        self.function(def)?;
        self.arguments(1, &[], arguments.map_or(&[], |arguments| &arguments.keywords), decorator.range)?;
        self.name(&def.name, ExprContext::Store, def.name.range)
    }

    fn function(&mut self, def: &'a ast::StmtFunctionDef) -> Res<()> {
        if def.is_async {
            return self.fail(&def.name, refusals::asynchronous());
        }
        self.open_with_parameters(&def.name, def.name.range, Some(&def.parameters))?;
        for name in bound_names(&def.body) {
            self.current().declare(name);
        }
        self.body(&def.body)?;
        self.emit(Op::Finish, TextRange::empty(def.end()));
        let code = self.close_function();
        self.emit(Op::Closure(code), &def.name);
        Ok(())
    }

    pub(super) fn lambda(&mut self, lambda: &'a ast::ExprLambda) -> Res<()> {
        self.open_with_parameters("lambda", lambda.range, lambda.parameters.as_deref())?;
        for name in names_bound_by(&lambda.body) {
            self.current().declare(name);
        }
        self.expr(&lambda.body)?;
        self.emit(Op::Return, lambda);
        let code = self.close_function();
        self.emit(Op::Closure(code), lambda);
        Ok(())
    }

    /// Evaluates the defaults, then opens the function.
    fn open_with_parameters(
        &mut self,
        name: &str,
        at: TextRange,
        parameters: Option<&'a Parameters>,
    ) -> Res<()> {
        let Some(parameters) = parameters else {
            self.open_function(name, at);
            return Ok(());
        };
        if let Some(keywords) = &parameters.kwarg {
            return self.refuse(
                &**keywords,
                "`**` parameters are not supported",
                "name each one, or take a dict",
            );
        }
        let mut signature = Signature {
            positional_only: parameters.posonlyargs.len(),
            positional: parameters.posonlyargs.len() + parameters.args.len(),
            named: parameters.iter_non_variadic_params().count(),
            variadic: parameters.vararg.is_some(),
            defaults: Vec::new(),
        };
        for (slot, parameter) in parameters.iter_non_variadic_params().enumerate() {
            if let Some(default) = &parameter.default {
                self.expr(default)?;
                signature.defaults.push(slot as Slot);
            }
        }
        self.open_function(name, at);
        self.current().code.signature = signature;
        let named = parameters.iter_non_variadic_params().map(|named| &named.parameter);
        for parameter in named.chain(parameters.vararg.as_deref()) {
            if !self.current().declare(&parameter.name) {
                return self.refuse(parameter, "two parameters have this name", "rename one");
            }
        }
        Ok(())
    }

    pub(super) fn class_statement(&mut self, def: &'a ast::StmtClassDef) -> Res<()> {
        if !self.at_top_level() {
            return self.refuse(
                &def.name,
                "a class must be defined at the top level",
                "move it out of the function",
            );
        }
        match def.arguments.as_deref().map(|arguments| (&arguments.args[..], arguments.keywords.is_empty())) {
            None | Some(([], true)) => self.emit(Op::Const(Value::Unbound), &def.name),
            Some(([base], true)) if self.is_built_in(base, "object") => {
                self.emit(Op::Const(Value::Unbound), base)
            }
            Some(([base], true)) => self.expr(base)?,
            Some((bases, true)) => {
                bases.iter().try_for_each(|base| self.expr(base))?;
                self.emit(Op::Build(Kind::Tuple, bases.len() as u32), &def.name);
            }
            Some(_) => return self.refuse(&def.name, "a class takes no keywords", "name only its bases"),
        }
        self.service_options(def)?;
        let index = self.unit.classes.len();
        let decorated = !def.decorator_list.is_empty();
        let built_in = self.is_built_in_file();
        self.unit.classes.push(ClassDef {
            name: def.name.to_string(),
            built_in,
            decorated,
            members: Vec::new(),
        });
        self.class = Some(index as u32);
        for stmt in def.body.iter().filter(|stmt| !does_nothing(stmt)) {
            if let Some((name, is_event)) = self.member(stmt)? {
                let slot = self.hidden();
                // A constructor under another name could run again, which `inert` rules out.
                if name != "__init__" {
                    self.current().members.insert(name, slot);
                }
                self.emit(Op::Dup(1), stmt);
                self.emit(Op::Store(slot), stmt);
                let name = self.unit.intern(name);
                self.unit.classes[index].members.push((name, is_event));
            }
        }
        self.class = None;
        self.current().members.clear();
        self.emit(Op::Class(index as u32), def.decorator_list.first().map_or(def.name.range, Ranged::range));
        self.name(&def.name, ExprContext::Store, def.name.range)
    }

    /// Pushes each option of `@service(...)`, or `Unbound`.
    fn service_options(&mut self, def: &'a ast::StmtClassDef) -> Res<()> {
        let mut options = [None; 2];
        for decorator in &def.decorator_list {
            match parts(decorator) {
                ("service", None) => {}
                ("service", Some(arguments)) => {
                    options = ["ordered", "local"].map(|name| arguments.find_keyword(name));
                    if arguments.len() > options.iter().flatten().count() {
                        let help = "its options are `ordered=True` and `local=True`";
                        return self.refuse(decorator, "`@service` has no such option", help);
                    }
                }
                _ => return self.wrong_decorator(decorator, &["service"]),
            }
        }
        for option in options {
            match option {
                Some(keyword) => self.expr(&keyword.value)?,
                None => self.emit(Op::Const(Value::Unbound), &def.name),
            }
        }
        Ok(())
    }

    /// Pushes what a statement of a class defines. Returns its name, and whether it is an event.
    fn member(&mut self, stmt: &'a Stmt) -> Res<Option<(&'a str, bool)>> {
        let (target, value) = match stmt {
            Stmt::Pass(_) | Stmt::AnnAssign(ast::StmtAnnAssign { value: None, .. }) => return Ok(None),
            Stmt::FunctionDef(def) => {
                return self.method(def).map(|is_event| Some((def.name.as_str(), is_event)));
            }
            Stmt::Assign(it) if it.targets.len() == 1 => (it.targets[0].as_name_expr(), Some(&*it.value)),
            Stmt::AnnAssign(it) => (it.target.as_name_expr(), it.value.as_deref()),
            _ => (None, None),
        };
        let (Some(target), Some(value)) = (target, value) else {
            return self.refuse(
                stmt,
                "a class can hold only methods and constants",
                "move this into `__init__`",
            );
        };
        self.check_member_name(&target.id, target.range)?;
        self.expr(value)?;
        Ok(Some((&target.id, false)))
    }

    fn method(&mut self, def: &'a ast::StmtFunctionDef) -> Res<bool> {
        self.check_member_name(&def.name, def.name.range)?;
        let parameters = &def.parameters;
        if parameters.posonlyargs.is_empty() && parameters.args.is_empty() {
            return self.refuse(&def.name, "a method's first parameter is the service itself", "add `self`");
        }
        for decorator in &def.decorator_list {
            if !matches!(parts(decorator), ("event", arguments) if arguments.is_none_or(|it| it.is_empty())) {
                return self.wrong_decorator(decorator, &["event"]);
            }
            let needs_more = parameters.iter_non_variadic_params().skip(1).any(|it| it.default.is_none());
            if needs_more || def.name.starts_with("__") {
                let help = "take only `self`, and pick what it happens to with `choose(...)`";
                return self.refuse(
                    decorator,
                    "an event happens by itself, so nobody can pass it arguments",
                    help,
                );
            }
        }
        self.function(def)?;
        Ok(!def.decorator_list.is_empty())
    }

    /// CPython gives names that start with `__` a meaning of their own.
    pub(super) fn check_member_name(&self, name: &str, at: TextRange) -> Res<()> {
        if name.starts_with("__") && !SPECIAL_METHODS.contains(&name) {
            let help = format!("use a plain name; the only special ones are {}", SPECIAL_METHODS.join(", "));
            return self.refuse(at, format!("`{name}` is not supported"), help);
        }
        Ok(())
    }
}
