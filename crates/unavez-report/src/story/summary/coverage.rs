//! How far a complete search that found nothing can be trusted, and what it met.

use std::collections::{BTreeMap, BTreeSet};

use unavez_engine::{MAX_FAULTS, Report, Site, Spec};

use crate::style::{FrontEnd, Lang, Style};
use crate::words::Noun;

pub(super) fn notes(spec: &Spec, report: &Report, style: &Style) -> Vec<String> {
    let lang = style.lang;
    let more = match style.front_end {
        _ if report.any_number_of_faults => lang.any_number_of_faults(),
        FrontEnd::CommandLine | FrontEnd::Live if spec.max_faults < MAX_FAULTS => {
            format!("{} {}", lang.more_faults_untried(), lang.try_faults(spec.max_faults + 1))
        }
        _ => lang.more_faults_untried(),
    };
    let list = |kinds: &[String]| if kinds.is_empty() { lang.none_of_them() } else { kinds.join(", ") };
    let mut notes = vec![more, lang.faults_met(list(&report.faults_met))];
    notes.extend(
        (!report.faults_not_met.is_empty()).then(|| lang.faults_not_met(list(&report.faults_not_met))),
    );
    notes.extend(uncaught(spec, report, false, lang).map(|list| lang.uncaught_without_fault(list)));
    notes.extend(uncaught(spec, report, true, lang).map(|list| lang.uncaught_after_fault(list)));
    notes.push(if report.may_need_a_person { lang.person_needed() } else { lang.no_person_needed() });
    if !report.unreached.is_empty() {
        notes.push(lang.unreached(places(spec, &report.unreached, lang)));
    } else if !spec.statements.is_empty() {
        notes.push(lang.all_reached());
    }
    notes
}

/// `Timeout in charge (lines 9 and 11), Declined in charge (line 11)`.
fn uncaught(spec: &Spec, report: &Report, needs_fault: bool, lang: Lang) -> Option<String> {
    let mut sites: BTreeMap<[&str; 2], Vec<Site>> = BTreeMap::new();
    for uncaught in report.uncaught.iter().filter(|uncaught| uncaught.needs_fault == needs_fault) {
        sites.entry([&uncaught.role, &uncaught.exception]).or_default().extend(uncaught.site);
    }
    let entries = Vec::from_iter(sites.into_iter().map(|([role, exception], sites)| {
        let what = lang.exception_in(exception, role);
        if sites.is_empty() { what } else { format!("{what} ({})", places(spec, &sites, lang)) }
    }));
    (!entries.is_empty()).then(|| entries.join(", "))
}

/// `lines 4 and 9-11; line 2 of shared.once`.
fn places(spec: &Spec, sites: &[Site], lang: Lang) -> String {
    let mut files: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
    for site in sites {
        files.entry(site.file).or_default().insert(site.line);
    }
    let places = files.into_iter().map(|(file, lines)| {
        let lines = Vec::from_iter(lines);
        let ranges = lines.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        });
        let place = format!("{} {}", lang.noun(Noun::Line, lines.len() as u64), lang.all_of(ranges));
        match spec.sources.get(file as usize).filter(|_| file > 0) {
            Some(source) => lang.in_file(place, &source.name),
            None => place,
        }
    });
    places.collect::<Vec<_>>().join("; ")
}
