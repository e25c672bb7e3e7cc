//! Decides which tables watch for lost updates. Watching costs states, so a table does it only if some
//! attempt could write to it with `does` after reading it.

use foldhash::HashSet;

use super::Loader;
use crate::compiler::{Code, Op};
use crate::value::{Heap, Id, Kind, Res, Value};
use crate::vm::ACTIONS;

/// Where the user's code fetches a method.
#[derive(Clone, Copy)]
struct Use<'a> {
    code: &'a Code,
    pc: usize,
    /// The top-level value that it is a method of, if the code names one.
    receiver: Option<Value>,
}

impl Loader<'_> {
    /// `constants` are the objects that the top level has left within reach.
    pub(super) fn watch_updates(&mut self, heap: &mut Heap, constants: &HashSet<Id>) -> Res<()> {
        let (reads, writes) = (self.uses(&["get", "get_from_replica", "scan"]), self.uses(&["put"]));
        let is_watched = |&service: &u32| {
            let table = Value::Service(service);
            let has_aliases = self.has_aliases(service, heap, constants);
            let is_of_it = |it: &&Use| it.receiver.map_or(has_aliases, |receiver| receiver == table);
            let follows_a_read =
                |write: &Use| reads.iter().filter(is_of_it).any(|read| self.may_follow(heap, write, read));
            self.is_table(service) && writes.iter().filter(is_of_it).any(follows_a_read)
        };
        // Comparing every pair takes too long in a huge model, where watching is merely slower.
        let too_many = reads.len() * writes.len() > 1_000_000;
        let services = 0..self.world.services.len() as u32;
        let watched: Vec<u32> =
            services.filter(|it| if too_many { self.is_table(*it) } else { is_watched(it) }).collect();
        for service in watched {
            let (name, service) = (self.unit.intern(ACTIONS), &mut self.world.services[service as usize]);
            let entry = [Value::Name(name), heap.make(Kind::Dict, &[])?];
            heap.insert((Kind::Instance, service.attributes.id()), &entry)?;
            service.watches_updates = true;
        }
        Ok(())
    }

    fn is_table(&self, service: u32) -> bool {
        let Some(&Value::Class(table)) = self.built_ins.get("Table") else { return false };
        self.world.inherits(self.world.services[service as usize].class, table)
    }

    fn uses(&self, methods: &[&str]) -> Vec<Use<'_>> {
        let mut uses = Vec::new();
        for code in self.unit.users_functions() {
            for (pc, op) in code.ops.iter().enumerate() {
                if let Op::Attr(name) | Op::Super(_, name) = *op
                    && methods.contains(&self.unit.name(name))
                    && (self.unit.name(name) != "put"
                        || code.options_at(pc).is_none_or(|it| it.iter().any(|it| it == "does")))
                {
                    let receiver = match code.ops[pc - 1] {
                        Op::LoadGlobal(it) if !code.is_jump_target(pc) => {
                            Some(self.world.globals[it as usize])
                        }
                        _ => None,
                    };
                    uses.push(Use { code, pc, receiver });
                }
            }
        }
        uses
    }

    /// Whether a function can get hold of a service other than to call a method of it on the spot.
    fn has_aliases(&self, service: u32, heap: &Heap, constants: &HashSet<Id>) -> bool {
        let (world, value) = (&self.world, Value::Service(service));
        let passes_on = |pair: &[Op]| {
            matches!(pair[0], Op::LoadGlobal(it) if world.globals[it as usize] == value)
                && !matches!(pair[1], Op::Attr(_))
        };
        let methods = world.class_of(service).members.iter().filter(|member| member.value.is(Kind::Function));
        let stored = world.services.iter().flat_map(|it| heap.objects_in([it.attributes])).map(Value::id);
        let members = world.classes.iter().flat_map(|class| &class.members).map(|member| member.value);
        let fields = world.requests.iter().flat_map(|request| &request.fields).map(|&(_, value)| value);
        methods
            .map(|member| &self.unit.codes[heap.parts(member.value)[0].index()])
            .any(|it| self.unit.is_users(it))
            || constants.iter().copied().chain(stored).any(|id| heap.items(id).contains(&value))
            || members.chain(fields).any(|it| it == value)
            || self.unit.users_functions().any(|code| code.ops.windows(2).any(passes_on))
    }

    /// Whether one attempt could come to `write` after `read`.
    fn may_follow(&self, heap: &Heap, write: &Use, read: &Use) -> bool {
        // A handler, job or task that no code calls runs once in its attempt, and in no other's.
        let is_entry = |code: &Code| {
            let is_it = |value: Value| value.is(Kind::Function) && heap.parts(value)[0].index() == code.index;
            let names_it =
                |op: &Op| matches!(*op, Op::LoadGlobal(it) if is_it(self.world.globals[it as usize]));
            self.world.roles.iter().any(|role| is_it(role.function))
                && !self.unit.codes.iter().any(|code| code.ops.iter().any(names_it))
        };
        if !is_entry(write.code) || !is_entry(read.code) {
            return true;
        }
        // The arguments of a call come after its method, so a read on the line of the write may be one.
        let is_argument =
            |pc: usize| write.code.ops[write.pc..pc].iter().all(|op| !matches!(op, Op::Reach(_)));
        let loops_back = |op: &Op| matches!(*op, Op::Jump(to) if to as usize <= write.pc);
        write.code.index == read.code.index
            && (read.pc < write.pc || is_argument(read.pc) || read.code.ops[read.pc..].iter().any(loops_back))
    }
}
