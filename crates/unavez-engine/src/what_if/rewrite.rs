//! The changes that need memory of their own, as a program around the user's.
//!
//! What they remember travels in [`bundle`]s with the variables, calls and states that it belongs to.

use super::bundle::{bundle, inner, parts, plain};
use super::script::Script;
use crate::counterfactual::{CallSite, Change, ChangeKind};
use crate::env::Env;
use crate::error::ModelError;
use crate::program::{Attempts, Halt, Labels, Opaque, Packed, Program, Served, Services, Stop, View};
use crate::spec::Spec;
use crate::trace::{Field, Outcome};
use crate::value::Value;

pub struct Rewritten<'a> {
    program: &'a dyn Program,
    calls: &'a [CallSite],
    /// The service of the first call.
    service: usize,
    /// To put a call off, the reply that its caller goes on with meanwhile. `None` makes it harmless instead.
    assumed: Option<&'a Packed>,
    /// Whether a repeat is known by its operation alone, whatever else it passes.
    by_request: bool,
}

/// How far an attempt is with a call that it has put off.
const WAITING: &[u8] = b"waiting";
const AT_LAST: &[u8] = b"at last";
const SENT: &[u8] = b"sent";

impl<'a> Rewritten<'a> {
    /// Only a call that returns nothing can be put off: what follows cannot depend on it.
    pub fn new(program: &'a dyn Program, change: &'a Change, script: &'a Script) -> Option<Self> {
        let service = program.spec().services.iter().position(|it| it.name == change.calls[0].service)?;
        let assumed = if change.kind == ChangeKind::Reordered {
            Some(script.reply_to(&change.calls[0])?)
        } else {
            None
        };
        Some(Self {
            program,
            calls: &change.calls,
            service,
            assumed,
            by_request: script.repeats_with_other_arguments(&change.calls[0]),
        })
    }

    /// The arguments of the call at a stop, if it is this one of the change's.
    fn arguments(&self, stop: &Stop, wanted: &CallSite) -> Option<Vec<Value>> {
        let Stop::Call { service, call, site, .. } = stop else { return None };
        let is_there = *site == wanted.site && self.spec().services[*service].name == wanted.service;
        let (method, arguments) =
            is_there.then(|| self.program.show_call(*service, call.view(), &|_| Value::Absent))?;
        (method == wanted.method).then_some(arguments)
    }

    /// Keeps the attempt's operation with its variables, and gives the harmless call an idempotency key.
    fn keyed(&self, mut stop: Stop, operation: &[u8]) -> Stop {
        let arguments = self.arguments(&stop, &self.calls[0]);
        if let Stop::Call { call, local, inert, .. } = &mut stop {
            *local = bundle(&[local.view(), plain(operation)]);
            if let Some(arguments) = arguments {
                // Random values are left out, and the requests of one operation count as one.
                let leaves =
                    arguments.iter().flat_map(Value::parts).filter(|it| it.children().next().is_none());
                let leaves = leaves.filter(|leaf| !self.by_request || matches!(leaf, Value::Request(_)));
                let named = |leaf: &Value| match leaf {
                    Value::Request(label) => self.spec().request(label).map(|it| it.id.clone() + &it.payload),
                    _ => None,
                };
                let key: Vec<_> =
                    leaves.map(|leaf| named(leaf).map_or_else(|| leaf.clone(), Value::Request)).collect();
                let key = [operation, format!("{key:?}").as_bytes()].concat();
                (*call, *inert) = (bundle(&[call.view(), plain(&key)]), false);
            }
        }
        stop
    }

    /// Skips the first call of the change for now, if another call follows it.
    fn put_off(&self, stop: Stop, assumed: &Packed, env: &mut dyn Env) -> Result<Stop, Halt> {
        let (Stop::Call { call, local, .. }, Some(_)) = (&stop, self.arguments(&stop, &self.calls[0])) else {
            return Ok(stop);
        };
        Ok(match self.program.resume(local.view(), Some(assumed.view()), env)? {
            next @ Stop::Call { .. } => self.carrying(next, local, call),
            _ => stop,
        })
    }

    fn carrying(&self, mut stop: Stop, caller: &Packed, call: &Packed) -> Stop {
        let stage = if self.arguments(&stop, &self.calls[1]).is_some() { AT_LAST } else { WAITING };
        if let Stop::Call { local, .. } = &mut stop {
            *local = bundle(&[local.view(), plain(stage), caller.view(), call.view()]);
        }
        stop
    }

    fn resume_reordered(
        &self,
        local: View,
        reply: Option<View>,
        assumed: &Packed,
        env: &mut dyn Env,
    ) -> Result<Stop, Halt> {
        let succeeded = reply
            .filter(|&it| matches!(self.program.show_reply(it, &|_| Value::Absent), Outcome::Returned(_)));
        let stop = match (&parts(local)[..], succeeded) {
            ([local, stage, _, earlier], Some(_)) if stage.bytes == SENT => {
                self.program.resume(local.view(), Some(earlier.view()), env)?
            }
            // The failure of the call that was put off shows where it was written.
            ([_, stage, caller, _], None) if stage.bytes == SENT => {
                self.program.resume(caller.view(), reply, env)?
            }
            ([local, stage, caller, call], Some(reply)) => {
                let next =
                    (stage.bytes == WAITING).then(|| self.program.resume(local.view(), Some(reply), env));
                if let Some(next @ Stop::Call { .. }) = next.transpose()? {
                    return Ok(self.carrying(next, caller, call));
                }
                let local = bundle(&[local.view(), plain(SENT), caller.view(), reply]);
                return Ok(Stop::Call {
                    service: self.service,
                    call: call.clone(),
                    local,
                    site: self.calls[0].site,
                    inert: false,
                });
            }
            // If a call before it fails, it is never made.
            (parts, _) => self.program.resume(parts[0].view(), reply, env)?,
        };
        self.put_off(stop, assumed, env)
    }
}

/// A service's state, with the keys and replies that it remembers.
fn with_memory(state: Packed, memory: &[Packed]) -> Packed {
    if memory.is_empty() {
        state
    } else {
        bundle(&Vec::from_iter([&state].into_iter().chain(memory).map(Packed::view)))
    }
}

impl Program for Rewritten<'_> {
    fn spec(&self) -> &Spec {
        self.program.spec()
    }

    fn predicate(&self, predicate: usize, states: &[View], env: &mut dyn Env) -> Result<bool, Halt> {
        let states: Vec<Packed> = states.iter().copied().map(inner).collect();
        self.program.predicate(predicate, &Vec::from_iter(states.iter().map(Packed::view)), env)
    }
}

impl Attempts for Rewritten<'_> {
    fn start(&self, role: usize, request: Option<usize>, env: &mut dyn Env) -> Result<Stop, Halt> {
        let stop = self.program.start(role, request, env)?;
        match self.assumed {
            Some(assumed) => self.put_off(stop, assumed, env),
            None => Ok(self.keyed(stop, request.map_or("", |at| &self.spec().requests[at].id).as_bytes())),
        }
    }

    fn resume(&self, local: View, reply: Option<View>, env: &mut dyn Env) -> Result<Stop, Halt> {
        if let Some(assumed) = self.assumed {
            return self.resume_reordered(local, reply, assumed, env);
        }
        let parts = parts(local);
        Ok(self.keyed(self.program.resume(parts[0].view(), reply, env)?, &parts[1].bytes))
    }

    fn show_local(&self, local: View, labels: Labels) -> Vec<Field> {
        self.program.show_local(inner(local).view(), labels)
    }
}

impl Services for Rewritten<'_> {
    fn serve(&self, service: usize, state: View, call: View, env: &mut dyn Env) -> Result<Served, Halt> {
        let (mut memory, call) = (parts(state), parts(call));
        let state = memory.remove(0);
        if let Some(known) = memory.chunks(2).find(|entry| Some(&entry[0]) == call.get(1)) {
            return Ok(Served {
                reply: Some(known[1].clone()),
                state: with_memory(state, &memory),
                error_if_late: None,
            });
        }
        let served = self.program.serve(service, state.view(), call[0].view(), env)?;
        let succeeded = |it: &&Packed| {
            matches!(self.program.show_reply(it.view(), &|_| Value::Absent), Outcome::Returned(_))
        };
        if let Some(key) = call.get(1)
            && let Some(reply) = served.reply.as_ref().filter(succeeded)
        {
            let at = 2 * memory.chunks(2).take_while(|entry| entry[0].bytes < key.bytes).count();
            memory.splice(at..at, [key.clone(), reply.clone()]);
        }
        Ok(Served { state: with_memory(served.state, &memory), ..served })
    }

    fn event(&self, service: usize, event: usize, state: View, env: &mut dyn Env) -> Result<Packed, Halt> {
        let parts = parts(state);
        Ok(with_memory(self.program.event(service, event, parts[0].view(), env)?, &parts[1..]))
    }

    fn disconnect(&self, service: usize, closed: Opaque, late: Option<View>) -> Result<Packed, ModelError> {
        self.program.disconnect(service, closed, late.map(inner).as_ref().map(Packed::view))
    }

    fn show_call(&self, service: usize, call: View, labels: Labels) -> (String, Vec<Value>) {
        self.program.show_call(service, inner(call).view(), labels)
    }

    fn show_reply(&self, reply: View, labels: Labels) -> Outcome {
        self.program.show_reply(reply, labels)
    }

    fn show_state(&self, service: usize, state: View, labels: Labels) -> Vec<Field> {
        self.program.show_state(service, inner(state).view(), labels)
    }
}
