//! A model's text stays text in every format.

use unavez_engine::{Cut, Growth, ModelError, Report, Site, Source};
use unavez_report::{
    Case, CaseResult, Lang, Overrides, Style, dot, html, json, junit, mermaid, model_error, read_saved, svg,
    text,
};

use crate::json::stored;
use crate::support::{Checked, limits};

/// As a model writes them.
const IDS: [&str; 8] = [
    r"<img src=x onerror=alert(1)>",
    r#"a\"b'c\\"#,
    r"one\ntwo\r\n```\n",
    r"\x1b[31mred\x1b]0;title\x07\x9b",
    r"\u202eevil\u2066\u2028",
    r"]]></text></svg><script>&amp;",
    r"x;end #35; %%{init}%% [a](b) `c` *d*",
    r"\x00\x7f\uffff",
];

/// A failing model with the text in its request, payload, key, fault, assumption and assertion.
fn model(id: &str) -> Checked {
    let source = format!(
        r#"
TEXT = "{id}"  # <b>

@service
class Bank:
    def __init__(self):
        self.keys = {{}}

    def pay(self, req, key):
        if key not in self.keys:
            self.keys[key] = TEXT
            effect(req)
        assert not fault("{id}"), TEXT

bank = Bank()
request(TEXT, payload=TEXT)
assume_no("duplicate", because=TEXT)
max_faults(1, because=TEXT)

@handler(does=[bank], workers=1)
def pay(req):
    bank.pay(req, req.id + f"{{unique()}}")
    return DONE
"#
    );
    let checked = Checked::new("<i>\u{1b}\u{202e}\"", &source);
    assert!(checked.causes().contains(&"unstable-key"));
    checked
}

fn assert_harmless(output: &str) {
    let steers = |c: char| {
        c.is_control() && c != '\n' || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    assert_eq!(output.chars().find(|&c| steers(c)), None, "{output}");
}

fn elements(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap_or_else(|error| panic!("{error}\n{xml}"));
    let mut names: Vec<String> =
        document.descendants().map(|node| node.tag_name().name().to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

#[test]
fn in_the_terminal() {
    for id in IDS {
        let checked = model(id);
        assert_harmless(&checked.plain());
        let owner = checked.spec().requests[0].id.clone();
        let growth = Growth {
            field: Some(owner.clone()),
            examples: vec![unavez_engine::Value::symbol(&owner)],
            owner,
            in_service: true,
            states: 9,
        };
        let cut = Report { cut: Some(Cut::Timeout), growth: Some(growth), ..Report::default() };
        assert_harmless(&text(checked.spec(), &cut, &Style::default()));
    }
    assert!(model(IDS[2]).plain().contains(r"receives one\ntwo"));
}

#[test]
fn in_an_error() {
    let text = "x = \"\u{1b}[2J\u{202e}\" +\r\n";
    let source = Source { name: "\u{1b}.once".to_owned(), text: text.to_owned(), built_in: false };
    for span in [None, Some(4..15), Some(10..11), Some(0..900), Some(text.len()..text.len())] {
        let error =
            ModelError { site: Some(Site { file: 0, line: 1 }), span, ..ModelError::new(text).help(text) };
        assert_harmless(&model_error(&error, std::slice::from_ref(&source), &Style::default()));
    }
}

#[test]
fn in_json() {
    for id in IDS {
        let checked = model(id);
        let line = json(checked.spec(), &checked.report, &Overrides::default());
        assert_harmless(&line);
        assert_eq!(line.lines().count(), 1);
        let saved = read_saved(&line).unwrap();
        assert_eq!(stored(&saved[0].runs[0].trace), stored(&checked.report.findings[0].trace));
    }
}

#[test]
fn in_html_and_svg() {
    let tags = |checked: &Checked| {
        let page = html(checked.spec(), &checked.report, &Style::default());
        assert_harmless(&page);
        elements(&page[page.find("<body>").unwrap()..page.find("</html>").unwrap()])
    };
    let usual = tags(&model("order-1"));
    for id in IDS {
        let checked = model(id);
        assert_eq!(tags(&checked), usual);
        let picture = svg(checked.spec(), &checked.report.findings[0].trace, Lang::En);
        assert_eq!(elements(&picture), ["", "g", "path", "rect", "style", "svg", "text"]);
    }
}

#[test]
fn in_mermaid() {
    let entity = regex::Regex::new(r"#\d+;|<br>").unwrap();
    let unescaped = regex::Regex::new(r"(^|[^\\])[<\[`]").unwrap();
    for id in IDS {
        let checked = model(id);
        let page = mermaid(checked.spec(), &checked.report, &Style::default());
        assert_harmless(&page);
        let mut inside = false;
        for line in page.lines() {
            if line == if inside { "```" } else { "```mermaid" } {
                inside = !inside;
            } else if inside {
                let label = line.split_once(": ").map_or("", |(_, label)| label);
                assert!(
                    !entity.replace_all(label, "").contains(['<', '>', ';', '#', '%', '`', '&', '{']),
                    "{line}"
                );
            } else {
                assert!(!unescaped.is_match(line), "{line}");
            }
        }
        assert!(!inside);
    }
}

#[test]
fn in_dot() {
    let string = regex::Regex::new(r##""(?:[^"\\&]|\\["\\l]|&amp;)*""##).unwrap();
    let skeleton = |checked: &Checked| {
        let graph = unavez_engine::graph(&checked.model, 500, &limits()).unwrap().unwrap();
        let drawn = dot(checked.spec(), &graph, Lang::En);
        assert_harmless(&drawn);
        string.replace_all(&drawn, "S").into_owned()
    };
    let usual = skeleton(&model("order-1"));
    for id in IDS {
        assert_eq!(skeleton(&model(id)), usual);
    }
}

#[test]
fn in_junit() {
    for id in IDS {
        let raw = model(id).spec().requests[0].id.clone();
        let time = std::time::Duration::ZERO;
        let case =
            Case { name: raw.clone(), result: CaseResult::Failed, message: raw.clone(), details: raw, time };
        let document = junit(&[case]);
        assert_harmless(&document);
        assert_eq!(elements(&document), ["", "failure", "testcase", "testsuite", "testsuites"]);
    }
}
