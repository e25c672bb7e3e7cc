//! Every link within the repository leads to a file, and to a heading if it names one.

use std::fs;
use std::path::Path;

use crate::{FENCE, pages};

/// The lines outside fenced blocks.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    let mut fenced = false;
    text.lines().filter(move |line| {
        fenced ^= line.starts_with(FENCE);
        !fenced
    })
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = |c: &char| c.is_alphanumeric() || [' ', '-', '_'].contains(c);
    String::from_iter(heading.trim_start_matches('#').trim().chars().filter(kept))
        .to_lowercase()
        .replace(' ', "-")
}

fn broken_links(page: &Path, text: &str) -> Vec<String> {
    let outside_code = prose(text).flat_map(|line| line.split('`').step_by(2));
    let links = outside_code.flat_map(|part| part.split("](").skip(1)).filter_map(|it| it.split(')').next());
    let leads_somewhere = |link: &&str| {
        let (file, heading) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
        let has_heading = |text: String| prose(&text).any(|it| it.starts_with('#') && anchor(it) == heading);
        link.contains("://")
            || target.exists() && (heading.is_empty() || fs::read_to_string(target).is_ok_and(has_heading))
    };
    links.filter(|link| !leads_somewhere(link)).map(|link| format!("{}: {link}", page.display())).collect()
}

#[test]
fn no_link_is_broken() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let broken = pages(&root).flat_map(|page| broken_links(&page, &fs::read_to_string(&page).unwrap()));
    assert_eq!(Vec::from_iter(broken), [""; 0]);

    let text = "[a](ci.md#junit), [`b`](ci.md#no-such-heading) and [c](no-such-page.md), but not `f[0](x)`";
    assert_eq!(broken_links(&root.join("docs/page.md"), text).len(), 2);
}
