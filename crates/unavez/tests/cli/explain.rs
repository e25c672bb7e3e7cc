//! `unavez explain`.

use unavez_report::{Lang, TopicKind, topics};

use crate::project::Project;

const SERVICES: [&str; 4] = ["Table", "Provider", "Queue", "Operator"];

#[test]
fn every_topic_is_listed_and_has_a_model_and_a_trace() {
    let project = Project::with(&[]);
    let list = project.run("explain").exits(0).stdout;
    for topic in topics(Lang::En) {
        assert!(list.contains(topic.name), "{}", topic.name);
        let ran = project.run(&format!("explain {}", topic.name)).exits(0).prints("def ").prints("needs: ");
        if topic.kind == TopicKind::Cause {
            ran.prints("The repair");
        }
    }
}

#[test]
fn a_cause_shows_the_bug_and_its_repair() {
    insta::assert_snapshot!(Project::with(&[]).run("explain unstable-key").exits(0).stdout);
}

#[test]
fn every_service_and_contract_shows_its_methods_and_a_model() {
    let project = Project::with(&[]);
    let contracts = unavez_lang::LIBRARY.iter().map(|(name, _)| *name).filter(|name| *name != "prelude");
    for name in SERVICES.into_iter().chain(contracts) {
        project.run("explain").prints(name);
        let page = project.run(&format!("explain {name}")).exits(0);
        // It has no service, but the exceptions that the contracts of AWS share.
        if name != "botocore" {
            page.prints("Methods").prints("unavez new");
        }
    }
    project
        .run("explain table")
        .prints("insert(key, row, lease=False, does=None)")
        .prints("lease_runs_out")
        .prints("pause");
}

#[test]
fn a_name_may_be_spelt_as_reports_and_files_spell_it() {
    let project = Project::with(&[]);
    assert_eq!(project.run("explain Lost_Update").exits(0), project.run("explain lost-update"));
    assert_eq!(project.run("explain invariant:balanced").exits(0), project.run("explain invariant"));
}

#[test]
fn an_exception_or_a_fault_leads_to_what_defines_it() {
    let project = Project::with(&[]);
    project
        .run("explain KeyMismatch")
        .exits(0)
        .prints("Provider (a service)")
        .prints("KeyMismatch(Exception)");
    project.run("explain ReadTimeoutError").prints("import ClientError, ").prints("(BotoCoreError, Timeout)");
    project.run("explain failover").exits(0).prints("redis (a contract)");
}

#[test]
fn an_unknown_name_suggests_near_ones() {
    let project = Project::with(&[]);
    project.run("explain check-then-insrt").refuses("`check-then-insert`");
    project.run("explain lease").refuses("`expired-lease`");
    project.run("explain zzz").refuses("unavez explain");
}

#[test]
fn json_has_a_line_for_each_meaning() {
    let lines = Project::with(&[]).run("explain stale-read --format json").exits(0).json_lines();
    assert_eq!(Vec::from_iter(lines.iter().map(|line| &line["kind"])), ["cause", "fault"]);
}

#[test]
fn the_heading_of_a_finding_and_the_name_of_a_method_are_topics() {
    let project = Project::with(&[]);
    for topic in topics(Lang::En) {
        let found = project.run(&format!("explain \"{}\" --format json", topic.title)).exits(0).json_lines();
        assert!(found.iter().any(|line| line["name"] == topic.name), "{}", topic.title);
    }
    assert_eq!(project.run("explain Table.insert").exits(0), project.run("explain Table"));
    assert_eq!(project.run("explain create_charge").exits(0), project.run("explain stripe"));
    project.run("explain Table.create_charge").refuses("no topic");
}

#[test]
fn a_built_in_is_found_by_its_name_or_one_of_its_options() {
    let project = Project::with(&[]);
    project.run("explain @job").exits(0).prints("job(workers=1").prints("starts over and over");
    project.run("explain ACCEPTED").exits(0).prints("a person will take over");
    project.run("explain request").exits(0).prints("may_reject=False, after=None, **fields)");
    assert_eq!(project.run("explain may_repeat").exits(0), project.run("explain handler"));
}
