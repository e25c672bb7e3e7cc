//! A reordered trace is still a run of the model, and fails in the same way.

use unavez_engine::{Finding, Outlook, Sampling, Step, sample, simulate};
use unavez_report::{Lang, story};

use crate::support::{Checked, corpus, limits};

fn switches<'a>(steps: impl Iterator<Item = &'a Step>) -> usize {
    let actors: Vec<_> = steps.map(|step| step.attempt.as_ref()).collect();
    actors.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

/// Takes exactly the steps that are shown, and returns how many switches of actor that saves.
fn follow(checked: &Checked, finding: &Finding) -> usize {
    let story = story(checked.spec(), finding, Lang::En);
    let followed = simulate(&checked.model, &limits(), |mut run| {
        for line in &story.lines {
            let choice = run.choices().into_iter().find(|choice| choice.step == line.step);
            run.take(
                &choice.unwrap_or_else(|| panic!("{}: step {} of {story:#?}", checked.name, line.number)),
            )?;
            if story.no_return == Some(line.number) && finding.property != unavez_engine::Property::NeverDone
            {
                assert!(matches!(run.outlook(usize::MAX), Outlook::Lost(_)), "{}", checked.name);
            }
        }
        assert_eq!(
            run.findings().iter().any(|it| it.property == finding.property),
            finding.property.is_safety()
        );
        assert_eq!(run.snapshot().services, finding.end.services, "{}", checked.name);
        Ok(())
    });
    followed.unwrap();
    let before = switches(finding.trace.iter().chain(&finding.epilogue));
    before.checked_sub(switches(story.lines.iter().map(|line| &line.step))).expect("it switches more often")
}

#[test]
fn the_shortest_runs_stay_real() {
    let findings = corpus().flat_map(|checked| checked.report.findings.iter().map(move |f| (checked, f)));
    assert!(findings.map(|(checked, finding)| follow(checked, finding)).sum::<usize>() > 0);
}

#[test]
fn random_runs_stay_real_and_switch_less() {
    let mut saved = 0;
    for (seed, checked) in (0..).zip(corpus()) {
        let report = sample(&checked.model, &Sampling { seed, runs: 30 }, &limits()).unwrap();
        saved += report.findings.iter().map(|finding| follow(checked, finding)).sum::<usize>();
    }
    assert!(saved > 20, "only {saved} switches were saved");
}
