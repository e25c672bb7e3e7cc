//! Who may talk to a lab, and how much.

use serde_json::json;
use unavez_lab::{Error, Lab, Settings};

use crate::client::{Client, draft};

#[test]
fn only_the_labs_own_host_and_origin_are_answered() {
    let lab = Client::plain();
    let own = lab.address.trim_end_matches('/');
    assert!(own.starts_with("http://127.0.0.1:"));
    for (header, value, status) in [
        ("Origin", own, 200),
        ("Host", "localhost:8080", 200),
        ("Host", "example.test", 403),
        ("Host", "localhost.example.test", 403),
        ("Host", "127.0.0.1:80@example.test", 403),
        ("Origin", "http://example.test", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
    ] {
        for path in ["", "main.js", "cases.csv"] {
            let response =
                lab.agent.get(format!("{}{path}", lab.address)).header(header, value).call().unwrap();
            assert_eq!(response.status(), status, "{header}: {value} for /{path}");
        }
    }
}

#[test]
fn a_form_cannot_post() {
    let lab = Client::plain();
    let request = lab.agent.post(format!("{}api/save", lab.address)).content_type("text/plain");
    assert_eq!(request.send(r#"{"was": "", "text": ""}"#).unwrap().status(), 415);
}

#[test]
fn a_body_has_a_limit() {
    let lab = Client::plain();
    assert_eq!(lab.post("scene", &draft(&"#".repeat(4 << 20), &json!([]))).status(), 413);
}

#[test]
fn every_reply_has_a_strict_policy_and_only_the_pages_files_are_served() {
    let lab = Client::plain();
    for (path, status) in
        [("", 200), ("main.js", 200), ("api/contents", 405), ("../Cargo.toml", 404), ("views", 404)]
    {
        let response = lab.get(path);
        let policy = response.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!(response.status(), status, "{path}");
    }
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let first = Client::plain();
    let port = first.address.trim_end_matches('/').rsplit(':').next().unwrap().parse().unwrap();
    assert!(matches!(Lab::bind(Settings { port, ..Settings::default() }), Err(Error::Bind { .. })));
}
