//! Slips that Python would run without complaint, and that leave a model checking less than it seems to.

use ruff_python_ast::UnaryOp;
use unavez_engine::{ModelError, Promised};

use super::Loader;
use crate::compiler::Op;
use crate::suggest::did_you_mean;
use crate::value::{Heap, Kind, Res, Value};
use crate::world::Delivery;

impl Loader<'_> {
    pub(super) fn check_slips(&self) -> Result<(), ModelError> {
        for code in self.unit.users_functions() {
            for pc in 0..code.ops.len() {
                // After `a or b`, what follows `b` also gets `a`.
                if let Some((offset, error)) = self.dropped_or_uncalled(&code.ops[pc..])
                    && !code.is_jump_target(pc + offset + 1)
                {
                    return Err(self.unit.locate(error, Some(code.place_of(pc + offset))));
                }
            }
        }
        self.check_fields()
    }

    /// The error for these instructions, if they start with a slip, and which of them to point at.
    fn dropped_or_uncalled(&self, ops: &[Op]) -> Option<(usize, ModelError)> {
        let [Op::LoadGlobal(global), rest @ ..] = ops else { return None };
        let (name, value) = (&self.unit.globals[*global as usize], self.world.globals[*global as usize]);
        let uncalled = |name| ModelError::new(format!("`{name}` is not called here")).help("add `(...)`");
        let dropped = |keyword| {
            ModelError::new(format!("`{name}` has no effect here"))
                .help(format!("write `{keyword}` before it"))
        };
        match (value, rest) {
            (
                Value::Service(service),
                [Op::Attr(method), Op::Pop | Op::JumpIf(..) | Op::Unary(UnaryOp::Not), ..],
            ) => {
                let is_method = self.world.class_of(service).member(*method)?.is(Kind::Function);
                is_method.then(|| (1, uncalled(self.unit.name(*method))))
            }
            (
                Value::Class(class),
                [Op::Pop, ..] | [Op::Call(0), Op::Pop, ..] | [Op::Const(_), Op::Call(1), Op::Pop, ..],
            ) => (!self.world.class(class).is_service).then(|| (0, dropped("raise"))),
            (Value::Answer(_), [Op::Pop, ..]) => Some((0, dropped("return"))),
            (Value::Obj(Kind::Function, _), [Op::Pop, ..]) => Some((0, uncalled(name))),
            _ => None,
        }
    }

    /// Any keyword makes a field of a request, so `paylod=` would declare one that nothing reads.
    fn check_fields(&self) -> Result<(), ModelError> {
        for request in &self.world.requests {
            let envelope = request.fields[Delivery::FIELDS.len()..].iter().map(|(field, _)| field);
            for field in envelope.filter(|field| self.unit.find_name(field).is_none()) {
                if let Some(help) = did_you_mean(field, ["payload", "may_reject", "after"]) {
                    let error = ModelError::new(format!("nothing reads the field `{field}`")).help(help);
                    return Err(self.unit.locate(error, request.place));
                }
            }
        }
        Ok(())
    }

    /// A refund under an id of its own keeps its promise by doing nothing, since nothing stands for that id.
    pub(super) fn check_refunds(&self, heap: &Heap) -> Res<()> {
        let world = &self.world;
        for (role, handler) in world.roles.iter().enumerate().filter(|_| world.deeds.is_empty()) {
            let (own, others): (Vec<&Delivery>, Vec<_>) =
                world.requests.iter().partition(|it| it.spec.handler == role);
            let is_undone = |promised: &Promised| handler.spec.promises.undoes.contains(promised);
            let performs = |request: &&&Delivery| {
                let promises = &world.roles[request.spec.handler].spec.promises;
                promises.does.iter().chain(&promises.later).any(is_undone)
            };
            let (Some(refund), Some(original)) = (own.first(), others.iter().find(performs)) else {
                continue;
            };
            let shares_id =
                |it: &&Delivery| others.iter().any(|other| heap.equal(it.id(), other.id()).unwrap_or(true));
            if !heap.free_of_charge(|| own.iter().any(shares_id)) {
                let error = ModelError::new(format!(
                    "`{}` would have nothing to undo: no request for another handler has this id",
                    handler.spec.name
                ));
                let help = format!(
                    "a refund has the id of what it reverses, as in `request({:?}, path=\"/refund\")`",
                    original.spec.label
                );
                return Err(self.unit.locate(error.help(help), refund.place).into());
            }
        }
        Ok(())
    }
}
