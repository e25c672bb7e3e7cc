//! Commands and events as a trace shows them.

use unavez_engine::{Call, Outcome, Value};
use unavez_protocol::machine::{Command, Event};
use unavez_protocol::{Key, Record, Request, Write};

use crate::{Row, operation};

pub fn id(key: &Key) -> String {
    format!("{}/{}", key.account(), key.id())
}

pub fn label(request: &Request) -> String {
    format!("{} ({})", id(&request.key), operation(request).1)
}

/// The request as the engine has it. The bank may decline it.
pub fn declared(request: &Request) -> unavez_engine::Request {
    let (label, id, payload) = (label(request), id(&request.key), operation(request).1.to_owned());
    unavez_engine::Request { label, id, payload, may_reject: true, ..Default::default() }
}

fn row(record: &Record) -> String {
    format!("{:?}", Row(record.clone()))
}

pub fn show(command: &Command) -> Call {
    let (service, method, arguments) = match command {
        Command::Insert(record) => ("store", "insert", vec![id(&record.key), row(record)]),
        Command::Replace { record, .. } => ("store", "replace", vec![id(&record.key), row(record)]),
        Command::Load(key) => ("store", "load", vec![id(key)]),
        Command::ListDue { .. } => ("store", "list_due", Vec::new()),
        Command::Act(call) => ("payments", "act", vec![label(&call.request)]),
        Command::Search(request) => ("payments", "search", vec![id(&request.key)]),
        Command::Notify(case) => ("desk", "notify", vec![id(&case.key)]),
    };
    Call {
        service: service.into(),
        method: method.into(),
        arguments: arguments.into_iter().map(Value::Symbol).collect(),
    }
}

pub fn outcome(event: &Event) -> Outcome {
    Outcome::Returned(Value::Symbol(match event {
        Event::Wrote(Write::Refused(stored)) => format!("refused by {}", row(stored)),
        Event::Loaded(stored) => stored.as_ref().map_or("None".to_owned(), row),
        Event::Listed(due) => format!("[{}]", due.iter().map(row).collect::<Vec<_>>().join(", ")),
        Event::Acted(outcome) => unavez_protocol::State::from(outcome.clone()).name().to_owned(),
        Event::Searched(receipt) => receipt.is_some().to_string(),
        _ => "()".to_owned(),
    }))
}
