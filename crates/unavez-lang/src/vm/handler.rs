//! `@handler`: which requests a function receives, and what its answers promise.

use unavez_engine::{Alternative, Promised, Promises, RoleKind};

use super::Machine;
use super::args::Args;
use crate::value::{Kind, Res, Value, refuse};

impl Machine<'_> {
    pub(super) fn handler(&mut self, args: &Args) -> Res<Value> {
        let parameters = ["", "does", "workers", "may_repeat", "receives", "later", "may", "undoes"];
        let [function, does, workers, may_repeat, receives, later, may, undoes] =
            self.bind(args, 1, parameters)?;
        if does == Value::Unbound && undoes == Value::Unbound {
            let message = "the handler needs `does=[...]`, the services whose action DONE promises";
            return Err(refuse(
                message,
                "write `@handler(does=[payments])`, or `does=[]` if it promises none",
            ));
        }
        let promises = Promises {
            does: self.promised(does, "does")?,
            later: self.promised(later, "later")?,
            undoes: self.promised(undoes, "undoes")?,
            may: self.services_in(may, "may")?,
            may_repeat: self.services_in(may_repeat, "may_repeat")?,
        };
        let actions: Vec<&Alternative> = promises.actions().flat_map(|promised| &promised.0).collect();
        self.heap.spend(actions.len() * actions.len())?;
        if (0..actions.len()).any(|at| actions[..at].contains(&actions[at])) {
            let help = "name it once; for two actions of one service, write `part(mail, \"receipt\"), part(mail, \"shipped\")`";
            return Err(refuse("an action is promised twice", help));
        }
        let role = self.world.roles.len();
        self.role(RoleKind::Handler, function, workers.or(Value::Int(2)), args)?;
        self.world.to_mut().roles[role].spec.promises = promises;
        self.route(receives, role).map(|()| function)
    }

    /// Hands the listed requests to a role, or with `Unbound` all that no other gets.
    fn route(&mut self, receives: Value, role: usize) -> Res<()> {
        let name = |this: &Self, role: usize| this.world.roles[role].spec.name.clone();
        if receives == Value::Unbound {
            let Some(other) = self.world.to_mut().default_handler.replace(role) else { return Ok(()) };
            return Err(refuse(
                format!(
                    "with several handlers, say which requests go to `{}` and which to `{}`",
                    name(self, other),
                    name(self, role)
                ),
                "declare a request, as in `refund = request(\"order-1\", path=\"/refund\")`, and write \
                 `@handler(receives=[refund], ...)`; one handler may leave it out, and gets the rest",
            ));
        }
        let help = "write `order = request(\"order-1\")` above, and `receives=[order]`";
        if !matches!(receives.kind(), Some(Kind::List | Kind::Tuple | Kind::Set))
            || !self.heap.truth(receives)
        {
            return self.wrong("`receives` must be a list of at least one request", receives, help);
        }
        for value in self.heap.copied(receives.id())? {
            let Value::Request(request) = value else {
                return self.wrong("`receives` lists requests", value, help);
            };
            let earlier = self.world.to_mut().requests[request as usize].handler.replace(role);
            if let Some(other) = earlier.filter(|&other| other != role) {
                return Err(refuse(
                    format!("the request {} already goes to `{}`", self.show(value), name(self, other)),
                    "to reach both handlers, declare a second request with the same id: `request(\"order-1\", via=\"webhook\")`",
                ));
            }
        }
        Ok(())
    }

    fn promised(&mut self, list: Value, option: &str) -> Res<Vec<Promised>> {
        if !matches!(list, Value::Unbound | Value::Obj(Kind::List, _)) {
            let help = format!("write `{option}=[a, b]` for both, or `{option}=[(a, b)]` for either");
            return self.wrong(&format!("`{option}` must be a list"), list, &help);
        }
        let mut promised = Vec::new();
        for entry in self.heap.parts(list).to_vec() {
            let members = match self.heap.parts(entry) {
                members @ [_, ..] if entry.is(Kind::Tuple) => members.to_vec(),
                _ => vec![entry],
            };
            self.heap.spend(members.len())?;
            promised.push(Promised(
                members.into_iter().map(|it| self.alternative(it, option)).collect::<Res<_>>()?,
            ));
        }
        Ok(promised)
    }

    fn alternative(&mut self, value: Value, option: &str) -> Res<Alternative> {
        if !value.is(Kind::Part) {
            return Ok(Alternative { service: self.service_index(value, option)?, part: None });
        }
        let row = self.heap.copied(value.id())?;
        Ok(Alternative {
            service: self.service_index(row[0], option)?,
            part: Some(self.part_name(&row[1..])?),
        })
    }

    fn services_in(&self, list: Value, option: &str) -> Res<Vec<usize>> {
        if !matches!(list, Value::Unbound | Value::Obj(Kind::List | Kind::Tuple | Kind::Set, _)) {
            return self.wrong(
                &format!("`{option}` must be a list"),
                list,
                &format!("write `{option}=[mail]`"),
            );
        }
        self.heap.parts(list).iter().map(|&value| self.service_index(value, option)).collect()
    }

    fn service_index(&self, value: Value, option: &str) -> Res<usize> {
        let help = match value {
            Value::Service(service) => return Ok(service as usize),
            Value::Obj(Kind::Part, _) => "name the service itself, which covers all its parts",
            Value::Str(_) if !option.starts_with("may") => {
                "name the variable of `payments = Provider()`; for one of several actions, write `part(mail, \"receipt\")`"
            }
            _ => "name the variable of `payments = Provider()`",
        };
        self.wrong(&format!("`{option}` lists services"), value, help)
    }

    /// `part(service, name, ...)`
    pub(super) fn part(&mut self, args: &Args) -> Res<Value> {
        match args.unnamed()? {
            row @ [Value::Service(_), names @ ..]
                if !names.is_empty() && names.iter().all(|&it| self.heap.is_key(it)) =>
            {
                self.heap.make(Kind::Part, row)
            }
            _ => Err(refuse(
                "`part` takes a service, then at least one name that could be a key",
                "write `does=[part(mail, \"receipt\")]`, and act with `mail.act((req, \"receipt\"))`",
            )),
        }
    }
}
