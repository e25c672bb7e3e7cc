//! Who sends what to whom: a sequence diagram, before it has a format.

use std::collections::HashMap;

use unavez_engine::{Action, Transit};

use super::timed;
use crate::run::StepExt;
use crate::story::Line;
use crate::style::Lang;

pub(super) struct Diagram<'a> {
    /// The sender, the attempts in order of starting, then the services in order of first use.
    pub lanes: Vec<Lane>,
    pub rows: Vec<Row<'a>>,
}

pub(super) struct Lane {
    pub name: String,
    pub kind: LaneKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LaneKind {
    Sender,
    Attempt,
    Service,
}

pub(super) struct Row<'a> {
    pub line: &'a Line,
    /// The lane of whoever takes the step.
    pub lane: usize,
    /// The lanes of the other attempts that vanish in a crash.
    pub also_ends: Vec<usize>,
    pub label: String,
    /// A step that sends nothing has no arrow.
    pub arrow: Option<Arrow>,
    /// The arrow back, which bears the line's result.
    pub reply: Option<Arrow>,
}

#[derive(Clone, Copy)]
pub(super) struct Arrow {
    pub from: usize,
    pub to: usize,
    pub tip: Tip,
}

/// What becomes of a message in the step that sends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tip {
    Arrives,
    Lost,
    Underway,
}

impl<'a> Diagram<'a> {
    pub fn new(lines: &'a [Line], lang: Lang) -> Self {
        let sender = lang.sender();
        let has_sender = lines
            .iter()
            .any(|l| l.step.handles().is_some() || matches!(l.step.action, Action::GiveUp { .. }));
        // A process that crashes while idle has a lane like an attempt's.
        let acts = |line: &Line| line.step.attempt.is_some() || line.step.action == Action::Crash;
        let attempts = lines.iter().filter(|line| acts(line)).map(|line| (LaneKind::Attempt, &*line.actor));
        let services = lines.iter().filter_map(|line| Some((LaneKind::Service, line.service.as_deref()?)));
        let mut lanes = Vec::new();
        let mut index = HashMap::new();
        for (kind, name) in
            has_sender.then_some((LaneKind::Sender, &*sender)).into_iter().chain(attempts).chain(services)
        {
            index.entry((kind, name)).or_insert_with(|| {
                lanes.push(Lane { name: name.to_owned(), kind });
                lanes.len() - 1
            });
        }
        let lane_of = |line: &Line| acts(line).then(|| index[&(LaneKind::Attempt, &*line.actor)]);
        let by_attempt: HashMap<_, _> =
            lines.iter().filter_map(|line| line.step.attempt.as_ref().zip(lane_of(line))).collect();
        let rows = lines.iter().map(|line| {
            let service = line.service.as_deref().map(|name| index[&(LaneKind::Service, name)]);
            let also_ends = line.step.also_crashed.iter().filter_map(|other| by_attempt.get(other).copied());
            let row = Row::new(line, lane_of(line).or(service).unwrap_or(0), service.unwrap_or(0));
            Row { also_ends: also_ends.collect(), label: timed(line, &row.label), ..row }
        });
        Self { rows: rows.collect(), lanes }
    }
}

impl<'a> Row<'a> {
    /// `peer` is the service's lane, or else the sender's.
    fn new(line: &'a Line, lane: usize, peer: usize) -> Self {
        let step = &line.step;
        let out = |tip| Some(Arrow { from: lane, to: peer, tip });
        let back = |tip| Some(Arrow { from: peer, to: lane, tip });
        // The arrow's end says which service it is.
        let prefix = step.service().map(|service| format!("{service}.")).unwrap_or_default();
        let label = line.text.strip_prefix(&prefix).unwrap_or(&line.text).to_owned();
        let row = Self { line, lane, also_ends: Vec::new(), label, arrow: None, reply: None };
        match (&step.action, step.handles()) {
            (Action::Start, Some(request)) => {
                // The arrow says "receives". The process follows the request, where there are several.
                let rest = line.text.split_once(' ').map_or("", |(_, rest)| rest);
                let label = if rest.starts_with(request) { rest } else { request }.to_owned();
                Self { label, arrow: back(Tip::Arrives), ..row }
            }
            (Action::Return { answer: Some(answer) }, Some(_)) => Self {
                label: answer.name().to_owned(),
                arrow: out(if step.loses_answer() { Tip::Lost } else { Tip::Arrives }),
                ..row
            },
            (Action::Call { transit: Transit::Delivered, .. }, _) => {
                Self { arrow: out(Tip::Arrives), reply: line.result.as_ref().and(back(Tip::Arrives)), ..row }
            }
            (Action::Call { transit: Transit::LostReply, .. }, _) => {
                Self { arrow: out(Tip::Arrives), reply: back(Tip::Lost), ..row }
            }
            (Action::Call { transit, .. }, _) => {
                let tip = if *transit == Transit::LateRequest { Tip::Underway } else { Tip::Lost };
                Self { label: format!("{} → Timeout", row.label), arrow: out(tip), ..row }
            }
            (Action::Arrive { .. }, _) => Self { arrow: out(Tip::Arrives), ..row },
            _ => row,
        }
    }
}
