//! Each bug gets its name, in many shapes, and what only resembles it gets none.

use unavez_engine::{Finding, Sampling, sample};
use unavez_report::{Cause, Lang, Style, diagnose, story, text_finding};

use crate::support::{EXAMPLES, SHAPES, cause_name, corpus, limits};

#[test]
fn every_shape_gets_its_cause() {
    let mut wrong = Vec::new();
    for shape in SHAPES.iter() {
        let checked = &shape.checked;
        if checked.report.findings.is_empty() {
            wrong.push(format!("{} holds", checked.name));
        }
        for finding in checked.report.findings.iter().filter(|f| cause_name(checked.spec(), f) != shape.cause)
        {
            let told = text_finding(checked.spec(), finding, &Style::rust());
            wrong.push(format!("{} should be {}:\n{told}", checked.name, shape.cause));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_cause_has_several_shapes() {
    for cause in Cause::ALL {
        let shapes = SHAPES.iter().filter(|shape| shape.cause == cause.name()).count();
        assert!(shapes >= 3, "{cause} has {shapes}");
        assert_eq!(serde_json::to_value(cause).unwrap(), cause.name());
    }
}

#[test]
fn the_built_in_models_get_these_causes() {
    let row = |finding: &Finding, cause| {
        format!("  {} [{}]: {cause}\n", finding.property, finding.faults.join(" "))
    };
    let table = EXAMPLES.iter().map(|checked| {
        let rows =
            checked.report.findings.iter().zip(checked.causes()).map(|(finding, cause)| row(finding, cause));
        format!("{}\n{}", checked.name, rows.collect::<String>())
    });
    insta::assert_snapshot!(table.collect::<String>());
}

#[test]
fn an_argument_cites_the_steps_that_it_rests_on() {
    for checked in corpus() {
        for finding in &checked.report.findings {
            let Some(diagnosis) = diagnose(checked.spec(), finding, Lang::En) else { continue };
            for lang in Lang::ALL {
                let story = story(checked.spec(), finding, lang);
                let numbers: Vec<usize> =
                    story.why.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
                let cited: Vec<usize> =
                    story.lines.iter().filter(|line| line.cited).map(|line| line.number).collect();
                assert_eq!((story.cause, cited.len()), (Some(diagnosis.cause), diagnosis.steps.len()));
                assert!(
                    cited.iter().all(|number| numbers.contains(number)),
                    "{}: {}",
                    checked.name,
                    story.why
                );
            }
        }
    }
}

#[test]
fn a_random_run_gets_no_cause_that_the_shortest_runs_do_not() {
    let mut named = 0;
    for checked in corpus() {
        let report = sample(&checked.model, &Sampling { seed: 1, runs: 40 }, &limits()).unwrap();
        for finding in &report.findings {
            let Some(cause) = unavez_report::cause(checked.spec(), finding) else { continue };
            let told = text_finding(checked.spec(), finding, &Style::rust());
            assert!(checked.causes().contains(&cause.name()), "{}: {told}", checked.name);
            named += 1;
        }
    }
    assert!(named > 100, "only {named} runs got a name");
}

#[test]
fn each_public_report_gets_the_cause_in_its_first_line() {
    let reports = unavez_models::ALL.iter().filter(|it| it.path.starts_with("causes/reports/"));
    let mut count = 0;
    for report in reports {
        let cause = report.text.lines().next().and_then(|line| line.strip_prefix("# Cause: ")).unwrap();
        let causes = crate::support::example(report.path).causes();
        assert!(
            !causes.is_empty() && causes.iter().all(|found| *found == cause),
            "{}: {causes:?}",
            report.path
        );
        count += 1;
    }
    assert!(count >= 10);
}
