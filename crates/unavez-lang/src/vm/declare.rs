//! The declarations of the top level.

use unavez_engine::{
    Assumption, MAX_FAULTS, MAX_PROCESSES, MAX_REQUESTS, MAX_WORKERS, Predicate, PredicateKind, Request,
    Role, RoleKind,
};

use super::Machine;
use super::args::Args;
use crate::compiler::Op;
use crate::value::{Builtin, Kind, Res, Value, refuse};
use crate::world::{Budget, Declared, Delivery, Expected, Placed};

impl Machine<'_> {
    pub(super) fn declaration(builtin: Builtin) -> Option<fn(&mut Self, &Args) -> Res<Value>> {
        Some(match builtin {
            Builtin::Request => Self::request,
            Builtin::AssumeNo => Self::assume_no,
            Builtin::MaxFaults => Self::max_faults,
            Builtin::Expect => Self::expect,
            Builtin::Handler => Self::handler,
            Builtin::Part => Self::part,
            Builtin::Processes => Self::processes,
            Builtin::Timing => Self::timing,
            Builtin::Job => |this, args| this.worker(RoleKind::Job, args),
            Builtin::Task => |this, args| this.worker(RoleKind::Task, args),
            Builtin::Invariant => |this, args| this.condition(PredicateKind::Invariant, args),
            Builtin::Eventually => |this, args| this.condition(PredicateKind::Eventually, args),
            _ => return None,
        })
    }

    pub(super) fn wrong<T>(&self, what: &str, value: Value, help: &str) -> Res<T> {
        Err(refuse(format!("{what}, not {}", self.show(value)), help))
    }

    fn request(&mut self, args: &Args) -> Res<Value> {
        let named = args.names.iter().copied().zip(args.named.iter().copied());
        let (own, envelope): (Vec<_>, Vec<_>) =
            named.partition(|&(name, _)| Delivery::FIELDS.contains(&self.keyword(name)));
        let (names, named): (Vec<_>, Vec<_>) = own.into_iter().unzip();
        let [id, payload, may_reject, after] =
            self.bind(&Args { names: &names, named: &named, ..*args }, 1, Delivery::FIELDS)?;
        if self.world.requests.len() == MAX_REQUESTS {
            return Err(refuse(
                format!("a model can have at most {MAX_REQUESTS} requests"),
                "two or three show most bugs",
            ));
        }
        if !matches!(id, Value::Str(_) | Value::Int(_) | Value::Obj(Kind::Tuple, _)) || !self.heap.is_key(id)
        {
            return self.wrong(
                "a request's id is a string, a number or a tuple of them",
                id,
                "write `request(\"order-1\")`",
            );
        }
        let earlier = match after.given() {
            None => None,
            Some(Value::Request(earlier)) => Some(earlier as usize),
            Some(_) => {
                return self.wrong("`after` needs a request", after, "pass what `request(...)` returned");
            }
        };
        let may_reject = self.heap.truth(may_reject);
        let values = [id, payload.or(Value::None), Value::Bool(may_reject), after.or(Value::None)];
        let label = self.for_reader(|printer| printer.str(id))?;
        let spec = Request { label, may_reject, after: earlier, ..Request::default() };
        let mut delivery = Delivery::new(spec, values, self.place());
        delivery
            .fields
            .extend(envelope.into_iter().map(|(name, value)| (self.keyword(name).to_owned(), value)));
        let world = self.world.to_mut();
        world.declares_payload |= payload != Value::Unbound;
        world.requests.push(delivery);
        Ok(Value::Request(self.world.requests.len() as u32 - 1))
    }

    fn strings(&self, values: &[Value], help: &str) -> Res<Vec<String>> {
        let string = |&value: &Value| match value {
            Value::Str(text) => Ok(self.heap.str(text).to_owned()),
            _ => self.wrong("this argument must be a string", value, help),
        };
        values.iter().map(string).collect()
    }

    fn reason(&self, because: Value) -> Res<Option<String>> {
        Ok(self.strings(because.given().as_slice(), "write `because=\"...\"`")?.pop())
    }

    fn assume_no(&mut self, args: &Args) -> Res<Value> {
        let help = "write `assume_no(\"crash\", \"lost-reply\", at=service, because=\"...\")`";
        let [at, because] = self.bind(&Args { positional: &[], ..*args }, 0, ["at", "because"])?;
        let kinds = self.strings(args.positional, help)?;
        if kinds.is_empty() {
            return Err(refuse("`assume_no` needs at least one kind of fault", help));
        }
        let at = match at.given() {
            None => None,
            Some(Value::Service(service)) => Some(service as usize),
            Some(_) => return self.wrong("`at` needs one service", at, help),
        };
        let assumption =
            Placed { item: Assumption { kinds, at, because: self.reason(because)? }, place: self.place() };
        self.heap.spend(100)?;
        self.world.to_mut().assumptions.push(assumption);
        Ok(Value::None)
    }

    fn max_faults(&mut self, args: &Args) -> Res<Value> {
        let [n, because] = self.bind(args, 1, ["n", "because"])?;
        let faults = match n {
            Value::Int(n) if (0..=MAX_FAULTS.into()).contains(&n) => n as u32,
            _ => {
                return self.wrong(
                    &format!("`max_faults` needs a number from 0 to {MAX_FAULTS}"),
                    n,
                    "the default is 3",
                );
            }
        };
        if self.world.max_faults.is_some() {
            return Err(refuse("`max_faults` is declared twice", "keep one; `--faults` overrides it"));
        }
        self.world.to_mut().max_faults = Some(Budget { faults, because: self.reason(because)? });
        Ok(Value::None)
    }

    fn processes(&mut self, args: &Args) -> Res<Value> {
        let [n] = self.bind(args, 1, ["n"])?;
        let Value::Int(count) = n else {
            return self.wrong("`processes` needs a number", n, "the default is 2");
        };
        if !(1..=MAX_PROCESSES as i64).contains(&count) {
            return self.wrong(
                &format!("`processes` must be from 1 to {MAX_PROCESSES}"),
                n,
                "two show most races",
            );
        }
        if self.world.to_mut().processes.replace(count as usize).is_some() {
            return Err(refuse("`processes` is declared twice", "keep one"));
        }
        Ok(Value::None)
    }

    fn expect(&mut self, args: &Args) -> Res<Value> {
        let help = "write `expect(\"duplicate-action\", \"crash\", of=mail)`";
        let [of] = self.bind(&Args { positional: &[], ..*args }, 0, ["of"])?;
        if !matches!(of, Value::Unbound | Value::None | Value::Service(_) | Value::Str(_)) {
            return self.wrong("`of` needs a service", of, help);
        }
        let name = matches!(of, Value::Str(_)).then(|| self.keyword(of).to_owned());
        let service = if let Value::Service(service) = of { Some(service as usize) } else { None };
        let item = Expected { words: self.strings(args.positional, help)?, service, name };
        let expected = Placed { item, place: self.place() };
        self.heap.spend(100)?;
        self.world.to_mut().expected.push(expected);
        Ok(Value::None)
    }

    /// The name of a decorated function, which is called with this many arguments.
    fn declared_name(&self, function: Value, arguments: usize, args: &Args) -> Res<String> {
        let decorator = args.function;
        if !function.is(Kind::Function) || !self.unit.is_users(self.code_of(function)) {
            return self.wrong(
                &format!("`{decorator}` needs a function"),
                function,
                &format!("write `@{decorator}` above a `def`"),
            );
        }
        let code = self.code_of(function);
        let signature = &code.signature;
        let needs_more =
            (arguments..signature.named).any(|slot| !signature.defaults.contains(&(slot as u32)));
        if needs_more || signature.positional < arguments && !signature.variadic {
            let (takes, parameters) =
                if arguments == 1 { ("one parameter, the request", "req") } else { ("no parameters", "") };
            let help = format!("write `def {}({parameters}):`", code.name);
            return Err(refuse(format!("a function under `@{decorator}` takes {takes}"), help));
        }
        let roles = self.world.roles.iter().map(|role| &role.spec.name);
        self.heap.spend(100 + self.world.roles.len() + self.world.predicates.len())?;
        if roles.chain(self.world.predicates.iter().map(|it| &it.spec.name)).any(|name| *name == code.name) {
            return Err(refuse(
                format!("`{}` is declared twice", code.name),
                "give each function a name of its own",
            ));
        }
        Ok(code.name.clone())
    }

    pub(super) fn role(
        &mut self,
        kind: RoleKind,
        function: Value,
        workers: Value,
        args: &Args,
    ) -> Res<Value> {
        let name = self.declared_name(function, usize::from(kind == RoleKind::Handler), args)?;
        let workers = match workers {
            Value::Int(n) if (1..=MAX_WORKERS as i64).contains(&n) => n as usize,
            _ => {
                return self.wrong(
                    &format!("`workers` must be from 1 to {MAX_WORKERS}"),
                    workers,
                    "two show most races",
                );
            }
        };
        self.world.to_mut().roles.push(Declared { spec: Role::new(name, kind, workers), function });
        Ok(function)
    }

    fn worker(&mut self, kind: RoleKind, args: &Args) -> Res<Value> {
        let [function, workers, every] = match kind {
            RoleKind::Job => self.bind(args, 1, ["", "workers", "every"])?,
            _ => self
                .bind(args, 1, ["", "workers"])
                .map(|[function, workers]| [function, workers, Value::None])?,
        };
        self.role(kind, function, workers.or(Value::Int(1)), args)?;
        self.every(every).map(|()| function)
    }

    fn condition(&mut self, kind: PredicateKind, args: &Args) -> Res<Value> {
        let [function] = self.bind(args, 1, [""])?;
        let name = self.declared_name(function, 0, args)?;
        if !self.code_of(function).ops.contains(&Op::Return) {
            return Err(refuse(
                format!("`{name}` returns nothing, so it is never true"),
                "return whether the condition holds",
            ));
        }
        if let Some(error) = &self.code_of(function).true_result {
            return Err(error.clone().into());
        }
        let spec = Predicate {
            name,
            kind,
            code: String::new(),
            site: Some(self.unit.site(self.code_of(function).place)),
        };
        self.world.to_mut().predicates.push(Declared { spec, function });
        Ok(function)
    }

    /// The truth of a predicate's result, or of what `wait` is given. A value that is true only by its type is
    /// a slip.
    pub(super) fn verdict(&self, value: Value) -> Res<bool> {
        let starts_with_truth = matches!(self.heap.parts(value).first(), Some(Value::Bool(_)));
        let help = match value {
            Value::Obj(Kind::Tuple | Kind::List, _) if starts_with_truth => {
                "join the conditions with `and` or `all(...)`"
            }
            Value::Obj(kind, _) if kind.is_iterator() => "wrap it in `all(...)` or `any(...)`",
            Value::Service(_) => "look at one of its attributes, as in `db.rows`",
            _ if value.is_callable() => "call it: add `()`",
            _ => return Ok(self.heap.truth(value)),
        };
        Err(refuse(
            format!("this condition is {}, which counts as true whatever it holds", self.show(value)),
            help,
        ))
    }

    /// Checks that `--set` may put the top value in place of the one under it.
    pub(super) fn replace_constant(&self, global: u32, word: bool) -> Res<Value> {
        let (name, original, replacement) = (&self.unit.globals[global as usize], self.peek(1), self.peek(0));
        if matches!(
            original,
            Value::Service(_) | Value::Request(_) | Value::Class(_) | Value::Obj(Kind::Function, _)
        ) {
            let message = format!("`--set` cannot replace `{name}`, which is a {}", original.type_name());
            return Err(refuse(message, "it replaces constants, such as `WORKERS = 2`"));
        }
        if word && !matches!(original, Value::Str(_) | Value::None) {
            let what = format!("`--set {name}` needs a literal like {}", self.show(original));
            return self.wrong(&what, replacement, "write it as in Python: `3`, `True`, `[1, 2]`");
        }
        Ok(replacement)
    }
}
