//! The prelude's provider, under a clock by which its keys expire.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use unavez_engine::{Packed, Value};
use unavez_lang::{Guest, Hosted, Invocation, Progress, Raised};
use unavez_protocol::{Key, Outcome, Payload, Request, Time};

use super::script::Script;
use super::show::{declared, label};
use super::world::{ORDERS, PAYLOADS, order};

pub const KEY_LIFETIME: Duration = Duration::from_hours(24);

static PROVIDER: LazyLock<Hosted> = LazyLock::new(|| {
    let orders = (0..ORDERS.len()).flat_map(|at| (0..PAYLOADS.len()).map(move |payload| order(at, payload)));
    let requests: Vec<_> = orders.map(|order| declared(&order)).collect();
    Hosted::load("bank", "hosted = Provider(declines=True)", &requests, Arc::new(PlainData)).unwrap()
});

#[derive(Debug)]
struct PlainData;

impl Guest for PlainData {
    fn show(&self, _: &str) -> Option<Value> {
        None
    }

    fn call(&self, _: &str, _: &[Value]) -> Value {
        unreachable!("no function is passed")
    }
}

pub struct Bank {
    state: Packed,
    /// When each key expires. `None` if it has no keys.
    keys: Option<BTreeMap<Key, Time>>,
}

pub fn receipt(request: &Request) -> Payload {
    label(request).into()
}

impl Bank {
    pub fn new(keys: bool) -> Self {
        Self { state: PROVIDER.declaration().0.initial.clone(), keys: keys.then(BTreeMap::new) }
    }

    /// The outcome, and whether it has acted just now.
    pub fn act(&mut self, request: &Request, now: Time, declines: bool) -> (Outcome, bool) {
        let key = self.keys.as_mut().map_or(Value::Absent, |keys| {
            let end = keys.entry(request.key.clone()).or_insert(now);
            if now >= *end {
                *end = now.plus(KEY_LIFETIME);
            }
            // A key that has expired is as good as another.
            format!("{} until {end:?}", request.key.token()).into()
        });
        let arguments = [Value::Request(label(request)), key];
        let (result, has_acted) = self.call("act", &arguments, declines);
        (
            result.map_or(Outcome::Declined("no funds".into()), |_| Outcome::Confirmed(receipt(request))),
            has_acted,
        )
    }

    pub fn search(&mut self, request: &Request, lags: bool) -> Option<Payload> {
        let (found, _) = self.call("find", &[Value::Request(label(request))], lags);
        (found == Ok(true.into())).then(|| receipt(request))
    }

    fn call(&mut self, method: &str, arguments: &[Value], has_fault: bool) -> (Result<Value, Raised>, bool) {
        let (mut script, call) =
            (Script { has_fault, has_acted: false }, Invocation { method, arguments, in_block: false });
        let Ok(Progress::Sends { call, client, .. }) =
            PROVIDER.call(&call, &Default::default(), &mut Vec::new(), &mut script)
        else {
            panic!("the client sends each call")
        };
        let served = PROVIDER.services().serve(0, self.state.view(), call.view(), &mut script).unwrap();
        let reply = served.reply.as_ref().map(Packed::view);
        let Ok(Progress::Ends(result, _)) =
            PROVIDER.go_on(client.view(), reply, &mut Vec::new(), &mut script)
        else {
            panic!("the client sends it once")
        };
        self.state = served.state;
        (result, script.has_acted)
    }
}
