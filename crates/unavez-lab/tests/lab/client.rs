//! Starts a lab and talks to it.

use std::path::Path;

use serde_json::{Value, json};
use unavez_lab::{Lab, Settings};
use ureq::http::Response;
use ureq::{Agent, Body};

pub struct Client {
    pub address: String,
    pub agent: Agent,
}

impl Client {
    pub fn start(settings: Settings) -> Self {
        let lab = Lab::bind(settings).unwrap();
        let address = lab.address();
        std::thread::spawn(|| lab.serve());
        Self {
            address,
            agent: Agent::config_builder().http_status_as_error(false).proxy(None).build().into(),
        }
    }

    pub fn plain() -> Self {
        Self::start(Settings::default())
    }

    pub fn with_model(path: &Path) -> Self {
        Self::start(Settings { model: Some(path.to_owned()), ..Settings::default() })
    }

    pub fn get(&self, path: &str) -> Response<Body> {
        self.agent.get(format!("{}{path}", self.address)).call().unwrap()
    }

    pub fn post(&self, name: &str, body: &Value) -> Response<Body> {
        let request = self.agent.post(format!("{}api/{name}", self.address));
        request.content_type("application/json").send(body.to_string()).unwrap()
    }

    /// The answer to a request that must succeed.
    pub fn ask(&self, name: &str, body: &Value) -> Value {
        let response = self.post(name, body);
        let (status, answer) = (response.status(), last_line(response));
        assert_eq!(status, 200, "{answer}");
        answer
    }

    pub fn lessons(&self, lang: &str) -> Vec<Value> {
        list(&self.ask("contents", &json!({}))["lessons"][lang]).to_vec()
    }

    /// The origin of the file that it was started on.
    pub fn file(&self) -> Value {
        self.ask("contents", &json!({}))["origins"][0].take()
    }

    /// A request about a text that was typed over that file.
    pub fn over_file(&self, text: &str) -> Value {
        json!({ "subject": { "draft": { "origin": self.file(), "text": text } } })
    }

    /// What a check finds, in English.
    pub fn check(&self, request: &Value) -> Value {
        let mut last = self.ask("check", request);
        assert!(last["result"]["en"].is_object(), "{last}");
        last["result"]["en"].take()
    }
}

pub fn text(response: Response<Body>) -> String {
    response.into_body().read_to_string().unwrap()
}

pub fn last_line(response: Response<Body>) -> Value {
    serde_json::from_str(text(response).lines().last().unwrap()).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// A request about a text that was typed over a built-in model.
pub fn draft(text: &str, path: &Value) -> Value {
    let origin = json!({ "from": "example", "name": "no_guard" });
    json!({ "subject": { "draft": { "origin": origin, "text": text } }, "path": path })
}

pub fn example(name: &str) -> &'static str {
    unavez_models::find(name).unwrap().text
}
