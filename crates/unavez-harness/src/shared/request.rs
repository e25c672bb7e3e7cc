//! What the sender delivers, and how a service says which request it acted for.

use std::fmt::{self, Display};

use unavez_engine::{self as engine, Brackets, MAX_REQUESTS, ModelError, Target, Value};

/// Something that the sender delivers at least once. Requests with one id are one operation.
///
/// ```
/// # use unavez_harness::Request;
/// let created = Request::new("order-1").with_payload("20 EUR");
/// let changed = Request::new("order-1").with_payload("30 EUR").after(&created).may_reject();
/// assert_eq!(changed.id, created.id);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// Which operation it is.
    pub id: String,
    /// What it asks for. Empty unless given.
    pub payload: String,
    /// What is no part of the operation, such as the id of a webhook's event. Empty unless given.
    pub envelope: String,
    may_reject: bool,
    after: Option<String>,
}

impl Request {
    /// A request with no payload.
    pub fn new(id: impl Display) -> Self {
        let (payload, envelope) = Default::default();
        Self { id: id.to_string(), payload, envelope, may_reject: false, after: None }
    }

    /// Sets what it asks for.
    #[must_use]
    pub fn with_payload(self, payload: impl Display) -> Self {
        Self { payload: payload.to_string(), ..self }
    }

    /// Sets what tells it from another request for the same thing.
    #[must_use]
    pub fn with_envelope(self, envelope: impl Display) -> Self {
        Self { envelope: envelope.to_string(), ..self }
    }

    /// Makes refusing it legitimate.
    #[must_use]
    pub fn may_reject(self) -> Self {
        Self { may_reject: true, ..self }
    }

    /// Holds it back until an earlier request has a final answer.
    #[must_use]
    pub fn after(self, earlier: &Request) -> Self {
        Self { after: Some(earlier.label()), ..self }
    }

    /// A part of its operation, which is an action of its own: the receipt, the mail to one person.
    pub fn part(&self, name: impl Display) -> Operation {
        Operation::from(self).part(name)
    }

    fn label(&self) -> String {
        label(&self.id, &[&self.payload, &self.envelope])
    }
}

fn label(id: &str, details: &[&str]) -> String {
    let details: Vec<&str> = details.iter().copied().filter(|detail| !detail.is_empty()).collect();
    if details.is_empty() { id.to_owned() } else { format!("{id} ({})", details.join(", ")) }
}

impl From<&str> for Request {
    fn from(id: &str) -> Self {
        Self::new(id)
    }
}

/// What an action is for: a [`&Request`](Request), an `(id, payload)` pair, or an id alone if its
/// requests have one payload. A text that is no request's id names an action that nobody requested.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Operation {
    id: String,
    payload: Option<String>,
    part: Option<String>,
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = label(&self.id, &[self.payload.as_deref().unwrap_or_default()]);
        match &self.part {
            Some(part) => write!(f, "({whole}, {part:?})"),
            None => f.write_str(&whole),
        }
    }
}

impl Operation {
    /// The id of its requests.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// A part of it, which is an action of its own.
    #[must_use]
    pub fn part(self, name: impl Display) -> Self {
        Self { part: Some(name.to_string()), ..self }
    }
}

impl From<String> for Operation {
    fn from(id: String) -> Self {
        Self { id, payload: None, part: None }
    }
}

impl From<&String> for Operation {
    fn from(id: &String) -> Self {
        id.clone().into()
    }
}

impl From<&str> for Operation {
    fn from(id: &str) -> Self {
        id.to_owned().into()
    }
}

impl<I: Display, P: Display> From<(I, P)> for Operation {
    fn from((id, payload): (I, P)) -> Self {
        Self { id: id.to_string(), payload: Some(payload.to_string()), part: None }
    }
}

impl From<&Request> for Operation {
    fn from(request: &Request) -> Self {
        (&request.id, &request.payload).into()
    }
}

/// The declared requests, in order.
#[derive(Clone, Debug, Default)]
pub struct Requests(pub Vec<Request>);

impl Requests {
    /// The requests as the engine wants them.
    pub fn declare(&self) -> Result<Vec<engine::Request>, ModelError> {
        if self.0.len() > MAX_REQUESTS {
            return Err(ModelError::new(format!("there are more than {MAX_REQUESTS} requests")));
        }
        let mut declared: Vec<engine::Request> = Vec::new();
        for request in &self.0 {
            let label = request.label();
            let position = |label: &String| declared.iter().position(|earlier| earlier.label == *label);
            if position(&label).is_some() {
                return Err(ModelError::new(format!("the request {label} is declared twice"))
                    .help("every request is delivered many times anyway; `with_envelope` tells two apart"));
            }
            let missing = |earlier| {
                ModelError::new(format!("{label} comes after {earlier}, which is not declared before it"))
            };
            let after =
                request.after.as_ref().map(|earlier| position(earlier).ok_or_else(|| missing(earlier)));
            let (id, payload, may_reject) = (request.id.clone(), request.payload.clone(), request.may_reject);
            declared.push(engine::Request {
                after: after.transpose()?,
                label,
                id,
                payload,
                may_reject,
                handler: 0,
            });
        }
        Ok(declared)
    }

    /// The first request with the operation's id.
    pub fn with_id(&self, operation: &Operation) -> Result<usize, ModelError> {
        self.0.iter().position(|request| request.id == operation.id).ok_or_else(|| self.unknown(operation))
    }

    /// The first request that asks for the operation.
    pub fn asking_for(&self, operation: &Operation) -> Result<usize, ModelError> {
        let fits = |request: &Request| {
            request.id == operation.id
                && operation.payload.as_ref().is_none_or(|given| *given == request.payload)
        };
        let first = self.0.iter().position(fits).ok_or_else(|| self.unknown(operation))?;
        if self.0.iter().any(|other| fits(other) && other.payload != self.0[first].payload) {
            return Err(ModelError::new(format!("the requests for {operation:?} have different payloads"))
                .help("say which one the action is for: pass `(id, payload)` or the request"));
        }
        Ok(first)
    }

    /// The operation's request, or `None` if nobody requested it.
    fn find(&self, operation: &Operation, heeds_payload: bool) -> Result<Option<usize>, ModelError> {
        match operation.payload {
            None if self.with_id(operation).is_err() => Ok(None),
            _ if heeds_payload => self.asking_for(operation).map(Some),
            _ => self.with_id(operation).map(Some),
        }
    }

    /// The operation as the engine takes it.
    pub(crate) fn target(&self, operation: &Operation, heeds_payload: bool) -> Result<Target, ModelError> {
        let request = self.find(operation, heeds_payload)?;
        let name = match request {
            Some(_) => operation.part.as_deref().map(Value::from),
            None => Some(self.value(operation, heeds_payload)?),
        };
        Ok(Target { request, name: name.map(|name| name.to_string()), opaques: Vec::new() })
    }

    /// The operation as a model would pass it.
    pub(crate) fn value(&self, operation: &Operation, heeds_payload: bool) -> Result<Value, ModelError> {
        let request = self.find(operation, heeds_payload)?;
        let whole = request.map_or(operation.id.as_str().into(), |at| Value::Request(self.0[at].label()));
        Ok(match operation.part.as_deref() {
            Some(part) => Value::Sequence(Brackets::Tuple, vec![whole, part.into()]),
            None => whole,
        })
    }

    fn unknown(&self, operation: &Operation) -> ModelError {
        let labels: Vec<String> = self.0.iter().take(10).map(Request::label).collect();
        let help = match labels.as_slice() {
            [] => "declare it with `request`".to_owned(),
            labels => format!("the requests are: {}", labels.join(", ")),
        };
        ModelError::new(format!("no request asks for {operation:?}")).help(help)
    }
}
