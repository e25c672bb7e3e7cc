//! Traces, samples, graphs and hand-made runs.

use unavez_engine::{
    Action, Limits, NoGraph, Outlook, Program, Property, Replayed, Report, Sampling, Schedule, Verdict,
    check, graph, replay, sample, simulate,
};

use crate::{example, load, one_thread};

const RETRY: &str = include_str!("../../../../tests/peers/retry.once");

fn unkeyed_retry() -> String {
    RETRY.replace("if req.id not in self.done:", "if True:")
}

#[test]
fn the_report_does_not_depend_on_threads() {
    let orphaning = RETRY.replace("return choose(pending) if pending else None", "return None");
    let models = [load(RETRY), load(&unkeyed_retry()), load(&orphaning)];
    let examples =
        unavez_models::ALL.iter().filter(|model| !model.path.contains('/')).map(|model| load(model.text));
    for model in models.into_iter().chain(examples) {
        assert_eq!(check(&model, &Limits { threads: 4, ..Limits::default() }), check(&model, &one_thread()));
    }
}

#[test]
fn a_stuck_trace_goes_on_into_the_loop_that_repeats() {
    let model = load(&RETRY.replace("return choose(pending) if pending else None", "return None"));
    let report = check(&model, &one_thread()).unwrap();
    let finding = report.findings.iter().find(|finding| finding.faults == ["crash"]).unwrap();
    assert_eq!((&finding.property, finding.trace.len()), (&Property::Stuck, 3));
    assert_eq!(finding.request.as_deref(), Some("order-0"));
    let repeated = &finding.epilogue[finding.loops_from.unwrap()..];
    assert_eq!(
        repeated.last().unwrap().action,
        Action::Return { answer: Some(unavez_engine::Answer::Retry) }
    );
}

#[test]
fn sampling_shrinks_a_failure_in_bounds_too_large_to_exhaust() {
    let large =
        unkeyed_retry().replace("OPERATIONS = 3", "OPERATIONS = 12").replace("WORKERS = 2", "WORKERS = 6");
    let (model, sampling) = (load(&large), Sampling { seed: 3, runs: 40 });
    let report = sample(&model, &sampling, &Limits { threads: 3, ..Limits::default() }).unwrap();
    let shortest = &check(&load(&unkeyed_retry()), &one_thread()).unwrap().findings[0];
    assert_eq!(
        (&report.findings[0].property, report.findings[0].trace.len()),
        (&shortest.property, shortest.trace.len())
    );
    assert_eq!(Ok(report), sample(&model, &sampling, &one_thread()));
}

#[test]
fn sampling_finds_each_set_of_faults_that_breaks_a_small_model() {
    for name in ["check_then_act", "mark_then_act", "reserve_act_record", "lease_and_lookup"] {
        let sets =
            |report: Report| report.findings.into_iter().map(|f| (f.property, f.faults)).collect::<Vec<_>>();
        let sampled = sample(&example(name), &Sampling::default(), &one_thread()).unwrap();
        assert_eq!(sets(sampled), sets(check(&example(name), &one_thread()).unwrap()), "{name}");
    }
}

#[test]
fn sampling_judges_invariants() {
    let text =
        "t = Table()\n@job\ndef fill():\n    t.put(1, 1)\n@invariant\ndef empty():\n    return not t.rows\n";
    let report = sample(&load(text), &Sampling { seed: 0, runs: 1 }, &one_thread()).unwrap();
    assert_eq!(report.findings[0].property, Property::Invariant("empty".to_owned()));
}

#[test]
fn sampling_a_sound_design_is_inconclusive() {
    let report =
        sample(&example("reconcile_with_key"), &Sampling { seed: 1, runs: 200 }, &one_thread()).unwrap();
    assert_eq!(report.verdict(), Verdict::Inconclusive);
}

#[test]
fn a_trace_runs_clean_on_a_repair_and_diverges_on_another_design() {
    let trace = &check(&load(&unkeyed_retry()), &one_thread()).unwrap().findings[0].trace;
    assert!(matches!(replay(&load(RETRY), trace, &one_thread()), Ok(Replayed::Clean(_))));
    let other = load(&RETRY.replace("if not provider.find(req):", "if True:"));
    assert!(matches!(replay(&other, trace, &one_thread()), Ok(Replayed::Diverged { .. })));
}

#[test]
fn a_recorded_run_is_judged_as_the_search_judged_it() {
    for example in unavez_models::ALL.iter().filter(|model| !model.path.contains('/')) {
        let model = load(example.text);
        for finding in check(&model, &one_thread()).unwrap().findings {
            let steps = [finding.trace.clone(), finding.epilogue.clone()].concat();
            let judgement = Schedule::from(steps).judge(model.spec());
            assert_eq!(judgement.end.requests, finding.end.requests, "{}", example.path);
            if finding.property.is_safety() && finding.request.is_some() {
                let harm =
                    |it: &unavez_engine::Finding| (it.property.clone(), it.of.clone(), it.request.clone());
                assert!(judgement.findings.iter().any(|it| harm(it) == harm(&finding)), "{}", example.path);
            }
        }
    }
}

#[test]
fn a_steered_run_can_be_searched_from_where_it_stands() {
    let report = simulate(&example("check_then_act"), &one_thread(), |mut run| {
        let second = run.choices().into_iter().nth(1).unwrap();
        run.take(&second)?;
        assert_eq!(run.outlook(1000), Outlook::Open);
        run.check()
    });
    for finding in report.unwrap().findings {
        assert_eq!(finding.request.as_deref(), Some("order-2"));
    }
}

#[test]
fn the_graph_marks_the_shortest_failure_and_refuses_to_grow_past_its_limit() {
    let text = "pay = Provider()\nrequest('x')\nassume_no('duplicate', 'lost-request', 'lost-reply', 'late-request')\n\
                @handler(does=[pay])\ndef serve(req):\n    pay.act(req)\n    return DONE\n";
    let whole = graph(&load(text), 100, &one_thread()).unwrap().unwrap();
    assert_eq!(whole.edge_weights().filter(|arrow| arrow.bad).count(), 5);
    assert!(whole.node_weights().any(|node| node.violated == [Property::DuplicateAction]));
    assert_eq!(
        graph(&load(text), whole.node_count() - 1, &one_thread()).unwrap().err(),
        Some(NoGraph::TooLarge)
    );
}
