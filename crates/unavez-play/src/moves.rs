//! The engine's choices as moves, by who would move. They do not tell what a step will return.

use serde::Serialize;
use unavez_engine::{Action, Attempt, Choice, RoleKind, Snapshot, Spec, Step};
use unavez_report::{Lang, Line};

/// Somebody who could move.
#[derive(Debug, Serialize)]
pub struct Mover {
    /// Who it is.
    #[serde(flatten)]
    pub who: Who,
    /// What they could do. An attempt that waits has none.
    pub moves: Vec<Move>,
}

/// Whose move it would be.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Who {
    /// A running attempt.
    Attempt {
        /// Its letter.
        name: String,
    },
    /// A delivery, or giving up.
    Sender,
    /// The start of a job or a task.
    Background,
    /// Events, and calls that arrive late.
    World,
}

/// A choice, for a reader.
#[derive(Debug, Serialize)]
pub struct Move {
    /// What to add to a path to make it.
    pub position: usize,
    /// What is done; for a start or a giving up, just the request or the job.
    pub text: String,
    /// Whether it starts an attempt.
    pub starts: bool,
    /// The handler that would receive the request, where the model has several.
    pub handler: Option<String>,
    /// The process that an attempt would start in, where the model has several.
    pub process: Option<u32>,
    /// What each `choose` picks, where it has a choice.
    pub picks: Vec<String>,
    /// The faults that strike in it.
    pub faults: Vec<Fault>,
}

/// A kind of fault, for a reader.
#[derive(Debug, Serialize)]
pub struct Fault {
    /// Its name in words.
    pub title: String,
    /// What it stands for, unless the model made it up.
    pub meaning: Option<&'static str>,
}

/// The running attempts, even those that wait, and then whoever else can move.
pub fn movers(spec: &Spec, snapshot: &Snapshot, choices: &[Choice], lang: Lang) -> Vec<Mover> {
    let attempts = snapshot.attempts.iter().map(|one| Who::Attempt { name: one.attempt.name.clone() });
    let everybody = attempts.chain([Who::Sender, Who::Background, Who::World]);
    let mut movers: Vec<Mover> = everybody.map(|who| Mover { who, moves: Vec::new() }).collect();
    for (position, Choice { step, .. }) in choices.iter().enumerate() {
        let who = who(step);
        if let Some(mover) = movers.iter_mut().find(|mover| mover.who == who) {
            let lines = unavez_report::lines(spec, std::slice::from_ref(step), lang);
            mover.moves.extend(lines.into_iter().map(|line| describe(spec, position, line, lang)));
        }
    }
    movers.retain(|mover| matches!(mover.who, Who::Attempt { .. }) || !mover.moves.is_empty());
    movers
}

fn who(step: &Step) -> Who {
    match (&step.action, &step.attempt) {
        (Action::GiveUp { .. }, _) | (Action::Start, Some(Attempt { kind: RoleKind::Handler, .. })) => {
            Who::Sender
        }
        (Action::Start, _) => Who::Background,
        (Action::Arrive { .. }, _) | (_, None) => Who::World,
        (_, Some(attempt)) => Who::Attempt { name: attempt.name.clone() },
    }
}

fn describe(spec: &Spec, position: usize, line: Line, lang: Lang) -> Move {
    let Line { text, step, .. } = line;
    let is_event = matches!(step.action, Action::Event { .. });
    let starts = step.action == Action::Start;
    let started = step.attempt.as_ref().filter(|_| starts);
    let handler = started.filter(|it| it.kind == RoleKind::Handler && spec.handlers().count() > 1);
    let handler = handler.map(|attempt| attempt.role.clone());
    let process = started.and_then(|attempt| attempt.process).filter(|_| spec.processes > Some(1));
    let text = match (step.action, step.attempt) {
        (Action::Start, Some(attempt)) => attempt.request.unwrap_or(attempt.role),
        (Action::GiveUp { request }, _) => request,
        _ => text,
    };
    Move {
        position,
        starts,
        handler,
        process,
        text,
        picks: step
            .picks
            .into_iter()
            .filter(|pick| is_event || pick.among > 1)
            .map(|pick| pick.value.to_string())
            .collect(),
        faults: step.faults.iter().map(|kind| fault(kind, lang)).collect(),
    }
}

fn fault(kind: &str, lang: Lang) -> Fault {
    let topics = unavez_report::topic(kind, lang);
    let topic = topics.into_iter().find(|topic| topic.kind == unavez_report::TopicKind::Fault);
    let title = topic.map_or(kind, |topic| topic.title).to_owned();
    Fault { title, meaning: topic.map(|topic| topic.text) }
}
