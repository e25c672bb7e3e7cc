//! What a reader sees in a terminal.

use textwrap::core::display_width;
use unavez_engine::{Action, Cut, Ending, Growth, Program, Report, Sampling, Site, Source, sample};
use unavez_lang::{Model, Options};
use unavez_report::{Lang, Style, model_error, run_error, text, text_finding, text_steps};

use crate::support::{Checked, EXAMPLES, SHAPES, corpus, example, limits, load};

#[test]
fn the_report_of_each_failing_model() {
    for checked in EXAMPLES.iter() {
        // The number of states changes with each reduction of the search.
        let report = Report { states: 100, ..checked.report.clone() };
        insta::assert_snapshot!(checked.name.as_str(), text(checked.spec(), &report, &Style::default()));
    }
}

fn told(checked: &Checked, change: impl FnOnce(&mut Report), style: &Style) -> String {
    let mut report = Report { states: 12_345, ..checked.report.clone() };
    change(&mut report);
    text(checked.spec(), &report, style)
}

#[test]
fn holds_says_what_it_rests_on() {
    let models = ["reconcile_with_key", "reconcile_with_operator", "causes/compare_and_swap"].map(example);
    insta::assert_snapshot!(models.map(|checked| told(&checked, |_| {}, &Style::default())).join("\n---\n"));
}

#[test]
fn a_search_that_was_cut_short_never_says_holds() {
    let (sound, broken) = (example("causes/stable_key"), example("causes/decline_ignored"));
    let examples = [0, 17, 4096].map(unavez_engine::Value::from).to_vec();
    let growth =
        Growth { owner: "db".into(), in_service: true, field: Some("count".into()), states: 4097, examples };
    let sampled = sample(&sound.model, &Sampling { seed: 1, runs: 20 }, &limits()).unwrap();
    let style = Style::default();
    let reports = [
        told(&sound, |report| (report.cut, report.growth) = (Some(Cut::Memory), Some(growth)), &style),
        told(&sound, |report| report.cut = Some(Cut::Timeout), &style),
        told(&sound, |report| *report = Report { states: 80, ..sampled }, &style),
        told(&broken, |report| report.cut = Some(Cut::Interrupted), &style),
    ];
    assert!(reports.iter().all(|report| !report.contains("holds")));
    insta::assert_snapshot!(reports.join("\n---\n"));
}

#[test]
fn in_spanish() {
    let models = ["check_then_insert", "reconcile_with_operator"].map(example);
    insta::assert_snapshot!(
        models.map(|checked| told(&checked, |_| {}, &Style::lab(Lang::Es))).join("\n---\n")
    );
}

#[test]
fn every_report_fits_its_width() {
    let wide = example("check_then_act").text.replace("@handler", "request(\"注文🙂\" * 30)\n@handler");
    let wide = Checked::new("wide", &wide);
    for checked in corpus().chain([&wide]) {
        for (lang, width) in [(Lang::En, 80), (Lang::Es, 80), (Lang::Es, 60), (Lang::En, 120)] {
            let report = text(checked.spec(), &checked.report, &Style { lang, width, ..Style::default() });
            let fits = |line: &str| display_width(line) <= width && !line.ends_with(' ');
            // The first line has the path of the file, which is never broken.
            assert!(report.lines().skip(1).all(fits), "{report}");
        }
    }
}

#[test]
fn more_actors_get_narrower_columns_and_then_a_list() {
    let crowd = |size: usize| {
        let source = format!(
            "db = Table()\nmax_faults(0)\nfor n in range({size}):\n    request(f\"order-{{n}}\")\n\n\
             @handler(does=[], workers=1)\ndef note(req):\n    db.put(req.id, True)\n    return DONE\n"
        );
        let model = load("crowd", &source);
        let steps = unavez_engine::simulate(&model, &limits(), |mut run| {
            while let Some(choice) = run.choices().first() {
                run.take(choice)?;
            }
            Ok(run.steps().to_vec())
        });
        let table = text_steps(model.spec(), &steps.unwrap(), &Style::default());
        assert!(table.lines().all(|line| display_width(line) <= 80), "{table}");
        let lines: Vec<&str> = table.lines().collect();
        [&lines[..4], &lines[lines.len() - 4..]].concat().join("\n")
    };
    insta::assert_snapshot!([4, 7, 30].map(crowd).join("\n\n"));
}

#[test]
fn colour_adds_only_escapes() {
    let escape = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for checked in SHAPES.iter().map(|shape| &shape.checked) {
        let coloured = text(checked.spec(), &checked.report, &Style { color: true, ..Style::default() });
        assert_ne!(coloured, checked.plain());
        assert_eq!(escape.replace_all(&coloured, ""), checked.plain());
    }
}

#[test]
fn a_rust_test_gets_rust_places_and_no_command_line_advice() {
    let checked = example("check_then_act");
    let mut spec = checked.spec().clone();
    let file = |name: &str| Source { name: name.to_owned(), ..Source::default() };
    spec.sources = vec![file("charges_once"), file("crates/shop/src/payments.rs")];
    let mut finding = checked.report.findings[1].clone();
    for step in finding.trace.iter_mut().filter(|step| step.action != Action::Start) {
        step.site = step.site.map(|site| Site { file: 1, ..site });
    }
    finding.property = unavez_engine::Property::Assertion;
    let message = "assertion `left == right` failed\n  left: 2\n right: 1".to_owned();
    finding.trace.last_mut().unwrap().ending =
        Some(Ending::Assertion { message, site: Some(Site { file: 1, line: 140 }) });
    insta::assert_snapshot!(text_finding(&spec, &finding, &Style::rust()));
}

#[test]
fn an_error_shows_its_code_and_its_run() {
    let source = "db = Table()\n\n@handler(does=[])\ndef año(req):\n\trow = db.get(req.id) or {}\n\treturn row[\"é\"]\n";
    let model = load("mistake", source);
    let shown =
        run_error(&unavez_engine::check(&model, &limits()).unwrap_err(), model.spec(), &Style::default());
    let refused = |source: &str| {
        let failure = Model::from_source("mistake.once", source, None, &Options::default()).err().unwrap();
        model_error(&failure.error, &failure.sources, &Style::default())
    };
    let placeless = model_error(&unavez_engine::ModelError::new("no").help("yes"), &[], &Style::default());
    assert_eq!(placeless, "error: no\n = help: yes\n");
    assert_eq!(refused("x = 1\r\nimport time\r\n"), refused("x = 1\nimport time"));
    insta::assert_snapshot!(format!("{shown}\n{}", refused("x = 1\nimport time\n")));
}
