//! Diagrams, pages and graphs.

use std::time::Duration;

use textwrap::core::display_width;
use unavez_report::{
    Case, CaseResult, Drawing, Lang, Style, dot, html, junit, mermaid, stories, svg, svg_story,
};

use crate::support::{Checked, corpus, example, limits};

#[test]
fn a_diagram_has_every_step_and_no_text_outside_its_frame() {
    for checked in corpus() {
        for story in stories(checked.spec(), &checked.report, Lang::Es) {
            let narrow = story.lines.len() % 2 == 0;
            let picture = Drawing { lang: Lang::Es, narrow }.story(&story, story.lines.len());
            let document = roxmltree::Document::parse(&picture).unwrap();
            let number = |node: roxmltree::Node, name| node.attribute(name).unwrap().parse::<f32>().unwrap();
            let [width, height] = ["width", "height"].map(|name| number(document.root_element(), name));
            assert_eq!(
                document.descendants().filter(|node| node.has_attribute("data-step")).count(),
                story.lines.len()
            );
            for text in
                document.descendants().filter(|n| n.has_tag_name("text") && !n.has_attribute("text-anchor"))
            {
                let right = number(text, "x") + display_width(text.text().unwrap_or_default()) as f32 * 7.25;
                assert!(right <= width && number(text, "y") <= height, "{}: {:?}", checked.name, text.text());
            }
        }
    }
    assert!(roxmltree::Document::parse(&svg(example("no_guard").spec(), &[], Lang::En)).is_ok());
}

#[test]
fn a_page_stands_alone_and_sets_belief_beside_fact() {
    let checked = example("timeout_as_failure");
    let page = html(checked.spec(), &checked.report, &Style::default());
    for outside in ["<script", "<link", "src=", "url(", "@import", "href=\"http"] {
        assert!(!page.contains(outside), "{outside}");
    }
    assert!(page.contains("was told REJECTED</td><td>payments acted once</td>"));
    assert!(
        page.contains("<tr class=\"used\"><td>12</td><td style=\"--indent:8\">        return REJECTED</td><td>step 3</td></tr>")
    );
    assert_eq!(page.matches("<svg ").count(), stories(checked.spec(), &checked.report, Lang::En).len());
}

#[test]
fn a_page_that_holds_marks_the_lines_that_no_run_reached() {
    let checked = Checked::new("idle", "@task\ndef idle():\n    if len([]):\n        sleep()\n");
    let page = html(checked.spec(), &checked.report, &Style::default());
    assert!(
        page.contains("<td>4</td><td style=\"--indent:8\">        sleep()</td><td>never reached</td>"),
        "{page}"
    );
}

#[test]
fn mermaid_for_a_pull_request() {
    let checked = example("check_then_insert");
    let report = unavez_engine::Report { states: 100, ..checked.report.clone() };
    insta::assert_snapshot!(mermaid(checked.spec(), &report, &Style::default()));
}

#[test]
fn a_run_that_is_too_long_for_mermaid_is_drawn_in_parts() {
    let model = "rows = Table()\nmax_faults(0)\n\n@task\ndef fill():\n    for number in range(300):\n        \
                 rows.swap('<' * 30, '>' * 30, number)\n    assert False\n";
    let checked = Checked::new("long", model);
    let text = mermaid(checked.spec(), &checked.report, &Style::default());
    let diagrams =
        Vec::from_iter(text.split("```mermaid\n").skip(1).filter_map(|rest| rest.split("```").next()));
    assert!(diagrams.len() > 1 && diagrams.iter().all(|diagram| diagram.len() <= 50_000), "{}", text.len());
    assert!(diagrams.iter().all(|diagram| diagram.starts_with("sequenceDiagram\n    participant p0")));
    assert_eq!(diagrams.concat().matches(". swap(").count(), 300);
}

#[test]
fn only_a_spanish_diagram_explains_its_english() {
    let checked = example("timeout_as_failure");
    let [en, es] = Lang::ALL.map(|lang| svg_story(&stories(checked.spec(), &checked.report, lang)[0], lang));
    assert!(!en.contains("class=\"glossary\""));
    let words = regex::Regex::new("<[^>]*>").unwrap().replace_all(&es, " ").replace("  ", " ");
    for meaning in ["lost-reply: respuesta perdida", "REJECTED: rechazado", "Timeout: no hubo", "act: hacer"]
    {
        assert!(words.contains(meaning), "{meaning}: {words}");
    }
}

#[test]
fn a_page_gives_the_what_if_and_marks_its_lines() {
    let checked = example("check_then_insert");
    let advice = stories(checked.spec(), &checked.report, Lang::En).remove(0).what_if.unwrap();
    let page = html(checked.spec(), &checked.report, &Style::default());
    let first = page.split("<section").nth(1).unwrap();
    assert!(first.contains(&advice.sentence) && !advice.lines.is_empty());
    assert_eq!(first.matches("<tr class=\"used what-if\">").count(), advice.lines.len());
    for place in advice.lines {
        assert!(first.contains(&format!("<tr class=\"used what-if\"><td>{}</td>", place.line)));
    }
}

#[test]
fn each_process_has_a_lane_for_its_memory_and_one_when_it_crashes_idle() {
    let lanes = |name| {
        let checked = example(name);
        let text = mermaid(checked.spec(), &checked.report, &Style::default());
        Vec::from_iter(text.lines().filter_map(|line| Some(line.split_once(" as ")?.1.replace("#64;", "@"))))
    };
    assert!(
        ["mutex@1", "mutex@2"].iter().all(|lane| lanes("mutex_in_each_replica").contains(&lane.to_string()))
    );
    let model = "seen = Memory()\n\n@task\ndef note():\n    seen.put(1, 2)\n";
    let checked = Checked::new("idle", model);
    let crash = unavez_engine::Step {
        process: Some(2),
        ..unavez_engine::Step::new(None, unavez_engine::Action::Crash)
    };
    assert!(svg(checked.spec(), &[crash], Lang::En).contains(">process\u{a0}2</text>"));
}

#[test]
fn the_graph_marks_the_bad_path() {
    let checked = example("lock_order");
    let graph = unavez_engine::graph(&checked.model, 500, &limits()).unwrap().unwrap();
    let drawn = dot(checked.spec(), &graph, Lang::En);
    assert_eq!(drawn.matches(" -> ").count(), graph.edge_count());
    assert_eq!(drawn.matches("penwidth").count(), checked.report.findings[0].trace.len());
    insta::assert_snapshot!(
        drawn.lines().filter(|line| line.contains("#c22f36")).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn junit_counts_each_result() {
    let case = |name: &str, result| Case {
        name: name.to_owned(),
        result,
        message: "what".to_owned(),
        details: "first\nsecond".to_owned(),
        time: Duration::from_millis(250),
    };
    let cases = [case("a", CaseResult::Passed), case("b", CaseResult::Failed), case("c", CaseResult::Error)];
    insta::assert_snapshot!(junit(&cases));
}
