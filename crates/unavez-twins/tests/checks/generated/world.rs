//! Plays a list of moves against the machines, and has the engine judge the steps.

use std::time::Duration;

use unavez_engine::{
    self as engine, Action, Answer, Attempt, Deed, Effect, Ending, Property, RoleKind, Spec, Step, Transit,
};
use unavez_protocol::machine::{Command, Event, Machine, Next};
use unavez_protocol::*;
use unavez_twins::Design;

use super::bank::{Bank, KEY_LIFETIME};
use super::show::{id, label, outcome, show};
use crate::{answer, operation};

/// The account and the id. Equal ids under two accounts are two operations.
pub const ORDERS: [[&str; 2]; 2] = [["ana", "1"], ["ben", "1"]];
pub const PAYLOADS: [&str; 2] = ["20 EUR", "30 EUR"];
/// More than the attempts of the reconciler need.
const ROUNDS: usize = 6;

/// An index is taken modulo what there is, and a move with nothing to apply to does nothing.
#[derive(Clone, Copy, Debug)]
pub enum Move {
    Deliver {
        order: usize,
        payload: usize,
    },
    Reconcile,
    /// If `grudging`, the provider declines a call and misses in a search.
    Step {
        attempt: usize,
        transit: Transit,
        grudging: bool,
    },
    Crash {
        attempt: usize,
    },
    Arrive {
        call: usize,
    },
    Wait {
        minutes: u64,
    },
}

/// Either machine. Only a handler has a reply.
type Code = Box<dyn FnMut(Event, Time) -> Next<Option<Reply>>>;

struct Running {
    who: Attempt,
    code: Code,
    next: Next<Option<Reply>>,
}

struct Late {
    who: Attempt,
    command: Command,
    /// The policy's margin promises that no call takes longer.
    before: Time,
}

pub struct World {
    design: Design,
    policy: Policy,
    now: Time,
    records: Records,
    bank: Bank,
    running: Vec<Running>,
    late: Vec<Late>,
    /// Each of `spec.requests`.
    requests: Vec<Request>,
    spec: Spec,
    steps: Vec<Step>,
    /// The first step of each round after the moves.
    rounds: Vec<usize>,
}

/// Plays the moves, and then goes on without faults until all is settled or clearly will not be.
pub fn play(design: Design, keys: bool, moves: &[Move]) -> World {
    let policy =
        Policy { key_lifetime: keys.then_some(KEY_LIFETIME), max_attempts: 2, ..Policy::new("on-call") };
    let services =
        ["payments", "store", "desk"].map(|name| engine::Service { name: name.into(), ..Default::default() });
    let mut handler = engine::Role::new("charge", RoleKind::Handler, 2);
    handler.promises.does.push(engine::Promised::whole([0]));
    let spec = Spec { services: services.into(), roles: vec![handler], ..Spec::default() };
    let (now, records, running, late, requests, steps, rounds) = Default::default();
    let mut world = World {
        design,
        policy,
        now,
        records,
        bank: Bank::new(keys),
        running,
        late,
        requests,
        spec,
        steps,
        rounds,
    };
    moves.iter().for_each(|&one| world.make(one));
    world.finish();
    for _ in 0..ROUNDS {
        let judgement = world.judgement();
        if judgement.end.settled || judgement.is_over {
            break;
        }
        world.rounds.push(world.steps.len());
        world.make(Move::Wait { minutes: 20 });
        world.make(Move::Reconcile);
        world.finish();
        for (standing, request) in judgement.end.requests.iter().zip(world.requests.clone()) {
            if standing.answers.is_empty() {
                world.deliver(request);
                world.finish();
            }
        }
    }
    world
}

fn erased<M: Machine + 'static>(mut machine: M, reply: fn(M::Output) -> Option<Reply>) -> Code {
    Box::new(move |event, now| match machine.step(event, now) {
        Next::Run(command) => Next::Run(command),
        Next::Done(output) => Next::Done(reply(output)),
        Next::Unavailable => Next::Unavailable,
    })
}

impl World {
    fn judgement(&self) -> engine::Judgement {
        engine::Schedule::from(self.steps.clone()).judge(&self.spec)
    }

    pub fn failure(&self) -> Option<Property> {
        let judgement = self.judgement();
        let stuck = (!judgement.end.settled).then_some(Property::Stuck);
        judgement.findings.first().map(|finding| finding.property.clone()).or(stuck)
    }

    /// What fails, and the steps up to there. A run that never settles ends with its first round.
    pub fn story(&self) -> String {
        let judgement = self.judgement();
        let violation = judgement.findings.first().map(|finding| finding.trace.len());
        let shown = violation.or(self.rounds.get(1).copied()).unwrap_or(self.steps.len());
        let steps =
            unavez_report::text_steps(&self.spec, &self.steps[..shown], &unavez_report::Style::rust());
        format!("{}\n{steps}", self.failure().map_or("holds".to_owned(), |property| property.to_string()))
    }

    fn make(&mut self, one: Move) {
        let (running, late) = (self.running.len(), self.late.len());
        match one {
            Move::Deliver { order, payload } => {
                let [account, id] = ORDERS[order];
                self.deliver(Request::new(Key::new(account, "charge", id).unwrap(), PAYLOADS[payload]));
            }
            Move::Reconcile => self.start(None, erased(self.design.reconciler(&self.policy), |_| None)),
            Move::Step { attempt, transit, grudging } if running > 0 => {
                self.step(attempt % running, transit, grudging)
            }
            Move::Crash { attempt } if running > 0 => {
                let crashed = self.running.remove(attempt % running);
                self.steps.push(Step {
                    faults: vec!["crash".into()],
                    ..Step::new(Some(crashed.who), Action::Crash)
                });
            }
            Move::Arrive { call } if late > 0 => {
                let Late { who, command, before } = self.late.remove(call % late);
                if self.now < before {
                    let (event, effects) = self.serve(&command, false);
                    let action = Action::Arrive { call: show(&command), outcome: Some(outcome(&event)) };
                    self.steps.push(Step { effects, ..Step::new(Some(who), action) });
                }
            }
            Move::Wait { minutes } => self.now = self.now.plus(Duration::from_mins(minutes)),
            Move::Step { .. } | Move::Crash { .. } | Move::Arrive { .. } => {}
        }
    }

    /// The attempts take turns until all have ended, and then the late calls arrive.
    fn finish(&mut self) {
        let mut turn = 0;
        while !self.running.is_empty() {
            self.make(Move::Step { attempt: turn, transit: Transit::Delivered, grudging: false });
            turn += 1;
        }
        (0..self.late.len()).for_each(|_| self.make(Move::Arrive { call: 0 }));
    }

    fn deliver(&mut self, request: Request) {
        if !self.requests.contains(&request) {
            let (label, id, payload) = (label(&request), id(&request.key), operation(&request).1.to_owned());
            self.spec.requests.push(engine::Request { label, id, payload, ..Default::default() });
            self.requests.push(request.clone());
        }
        self.start(Some(label(&request)), erased(self.design.handler(&self.policy, request), Some));
    }

    fn start(&mut self, request: Option<String>, mut code: Code) {
        let number = self.steps.iter().filter(|step| step.action == Action::Start).count();
        let (role, kind) =
            if request.is_some() { ("charge", RoleKind::Handler) } else { ("reconcile", RoleKind::Job) };
        let who = Attempt {
            name: ('A'..='Z').cycle().nth(number).unwrap().to_string().repeat(number / 26 + 1),
            role: role.into(),
            kind,
            request,
            process: None,
        };
        let next = code(Event::Start, self.now);
        self.suspend(
            self.running.len(),
            Step::new(Some(who.clone()), Action::Start),
            Running { who, code, next },
        );
    }

    fn step(&mut self, at: usize, transit: Transit, grudging: bool) {
        let Running { who, mut code, next } = self.running.remove(at);
        let command = match next {
            Next::Run(command) => command,
            Next::Done(Some(reply)) => return self.reply(who, &reply),
            _ => unreachable!("it ended in its last step"),
        };
        // The provider's client sends no call after its deadline.
        let is_overdue = matches!(&command, Command::Act(call) if self.now > call.deadline);
        let transit = if is_overdue { Transit::LostRequest } else { transit };
        let served = matches!(transit, Transit::Delivered | Transit::LostReply)
            .then(|| self.serve(&command, grudging));
        let action = Action::Call {
            call: show(&command),
            transit,
            outcome: served.as_ref().map(|(event, _)| outcome(event)),
        };
        let (event, effects) = served.unwrap_or((Event::Failed, Vec::new()));
        if transit == Transit::LateRequest {
            self.late.push(Late { who: who.clone(), command, before: self.now.plus(self.policy.key_margin) });
        }
        let next = code(if transit == Transit::Delivered { event } else { Event::Failed }, self.now);
        self.suspend(
            at,
            Step { effects, ..Step::new(Some(who.clone()), action) },
            Running { who, code, next },
        );
    }

    fn suspend(&mut self, at: usize, mut step: Step, running: Running) {
        match running.next {
            Next::Done(None) => step.ending = Some(Ending::Finished),
            Next::Unavailable => step.ending = Some(Ending::Raised("StoreUnavailable".into())),
            _ => self.running.insert(at, running),
        }
        self.steps.push(step);
    }

    fn reply(&mut self, who: Attempt, reply: &Reply) {
        let request = &self.requests
            [self.spec.requests.iter().position(|r| Some(&r.label) == who.request.as_ref()).unwrap()];
        let is_declined =
            self.records.load(&request.key).is_some_and(|record| matches!(record.state, State::Declined(_)));
        let is_owned = self
            .judgement()
            .end
            .requests
            .iter()
            .any(|s| s.escalated && Some(&s.request) == who.request.as_ref());
        let answer = match answer(reply) {
            // Until the owner has been told, a slow refusal can still close the case.
            Answer::Accepted if !is_owned || is_declined => Answer::Retry,
            answer => answer,
        };
        let mut step = Step::new(Some(who), Action::Return { answer: Some(answer) });
        if let (Reply::Confirmed(receipt), Design::Sound) = (reply, self.design)
            && Some(receipt) != self.bank.search(request).as_ref()
        {
            step.ending =
                Some(Ending::Assertion { message: "this is not the bank's receipt".into(), site: None });
        }
        self.steps.push(step);
    }

    fn serve(&mut self, command: &Command, grudging: bool) -> (Event, Vec<Effect>) {
        let mut effects = Vec::new();
        let event = match command {
            Command::Insert(record) => Event::Wrote(self.records.insert(record)),
            Command::Replace { version, record } => {
                Event::Wrote(self.records.replace(*version, record).unwrap())
            }
            Command::Load(key) => Event::Loaded(self.records.load(key).cloned()),
            Command::ListDue { now, limit } => Event::Listed(self.records.list_due(*now, *limit)),
            Command::Act(Call { request, .. }) => {
                let served = self.bank.act(request, self.now, grudging);
                effects.extend(served.acted.then(|| Effect {
                    deed: Deed::Act,
                    request: label(request),
                    part: None,
                }));
                Event::Acted(served.outcome)
            }
            Command::Search(request) => Event::Searched(self.bank.search(request).filter(|_| !grudging)),
            Command::Notify(case) => {
                let request = self.requests.iter().find(|request| request.key == case.key);
                effects.extend(request.map(|request| Effect {
                    deed: Deed::Escalate,
                    request: label(request),
                    part: None,
                }));
                Event::Notified
            }
        };
        (event, effects)
    }
}
