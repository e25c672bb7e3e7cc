//! A finding's `what_if`.

use serde::Serialize;
use unavez_engine::{ChangeKind, Finding, Site, Spec};

use crate::run::Run;
use crate::story::{Left, advice, preferred};
use crate::style::Lang;

#[derive(Serialize)]
pub(super) struct WhatIf<'a> {
    change: &'static str,
    file: u32,
    lines: Vec<u32>,
    calls: Vec<Call<'a>>,
    searched: bool,
    remaining: &'a [usize],
    holds: bool,
    text: String,
    how: String,
}

#[derive(Serialize)]
struct Call<'a> {
    service: &'a str,
    method: &'a str,
    #[serde(flatten)]
    site: Site,
}

pub(super) fn what_ifs<'a>(spec: &Spec, finding: &'a Finding) -> Vec<WhatIf<'a>> {
    let run = Run::new(spec, finding, Lang::En);
    let entry = |what_if: &'a unavez_engine::WhatIf| {
        let change = &what_if.change;
        let others = what_if.remaining.iter().map(|index| index + 1).collect();
        let advice = advice(&run, what_if, &Left { others, own: Vec::new() });
        let file = change.calls[0].site.file;
        let calls =
            change.calls.iter().map(|it| Call { service: &it.service, method: &it.method, site: it.site });
        WhatIf {
            change: match change.kind {
                ChangeKind::Alone => "alone",
                ChangeKind::AllOrNone => "all-or-none",
                ChangeKind::HarmlessToRepeat => "harmless-to-repeat",
                ChangeKind::Reordered => "reordered",
                ChangeKind::NeverLate => "never-late",
            },
            file,
            lines: change.passages().into_iter().filter(|it| it.0 == file).flat_map(|it| it.1).collect(),
            calls: calls.collect(),
            searched: what_if.searched,
            remaining: &what_if.remaining,
            holds: what_if.holds,
            text: advice.sentence,
            how: advice.how,
        }
    };
    preferred(spec, finding).into_iter().map(entry).collect()
}
