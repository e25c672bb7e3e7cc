//! The steps of a run, with a column for each actor.
//!
//! A row has one step, so its text may run on under the columns to its right: where it begins says
//! whose it is. A rail marks each other attempt that is still running.

use std::collections::HashMap;

use super::INDENT;
use super::page::{Ink, Page, columns};
use crate::escape::wrap;
use crate::run::StepExt;
use crate::story::{Line, MarkKind};
use crate::words::Noun;

/// The least room for the text of the last column.
const LAST_COLUMN: usize = 26;
/// The same, if some step there would take more than three rows, or have a word broken.
const WIDE_LAST_COLUMN: usize = 40;
/// The most room for the place in the code.
const PLACE: usize = 18;
/// A column is not made narrower than this just to save a line break.
const NARROW: usize = 10;
const GAP: usize = 2;

/// Writes the table. `captions` gives what stands before a line, or after the last.
pub(super) fn write(page: &mut Page, lines: &[Line], captions: impl Fn(usize) -> Vec<String>) {
    let lang = page.style.lang;
    let step = lang.noun(Noun::Step, 1);
    let places: Vec<String> = lines.iter().map(|line| place(line, page)).collect();
    let place_width = places.iter().map(|place| columns(place)).max().unwrap_or(0);
    let clock = INDENT + columns(step).max(lines.len().to_string().len()) + GAP;
    let times = lines.iter().filter_map(|line| line.time.as_deref()).map(columns).max();
    let left = clock + times.map_or(0, |widest| widest.max(columns(&lang.time_heading())) + GAP);
    let right = page.width() - if place_width > 0 { place_width + GAP } else { 0 };
    let mut layout = Layout { clock, ..Layout::new(lines, left, right) };

    page.tab(INDENT).put(Ink::Faint, step);
    if times.is_some() {
        page.tab(clock).put(Ink::Faint, &lang.time_heading());
    }
    for lane in layout.lanes.iter().filter(|_| !layout.listed) {
        page.tab(lane.start).put(Ink::Strong, lane.heading);
    }
    page.end_line();
    for index in 0..=lines.len() {
        for caption in captions(index) {
            let rule = "─".repeat(page.width().saturating_sub(left + columns(&caption) + 4));
            page.tab(left).put(Ink::Warning, &format!("── {caption} {rule}")).end_line();
        }
        if let Some((line, place)) = lines.get(index).zip(places.get(index)) {
            layout.row(page, line, place);
        }
    }
}

/// The place of a step, without the start of a long file name.
fn place(line: &Line, page: &Page) -> String {
    let label = line.place.as_ref().map(|place| place.label(page.style.lang)).unwrap_or_default();
    let fits = label.char_indices().map(|(at, _)| &label[at..]).find(|end| columns(end) < PLACE);
    match fits {
        Some(end) if end.len() < label.len() => format!("…{end}"),
        _ => label,
    }
}

struct Lane<'a> {
    heading: &'a str,
    /// The attempt's letter, or the whole heading.
    short: &'a str,
    /// The width of its widest step.
    widest: usize,
    /// Whether some step is too long for a column of the least width.
    wordy: bool,
    start: usize,
    running: bool,
}

struct Layout<'a> {
    lanes: Vec<Lane<'a>>,
    lane_of: HashMap<&'a str, usize>,
    /// There are too many actors for columns, so each row names its own.
    listed: bool,
    /// Where the times start.
    clock: usize,
    left: usize,
    right: usize,
}

impl<'a> Layout<'a> {
    fn new(lines: &'a [Line], left: usize, right: usize) -> Self {
        let mut layout =
            Self { lanes: Vec::new(), lane_of: HashMap::new(), listed: false, clock: left, left, right };
        for line in lines {
            let lane = *layout.lane_of.entry(&line.actor).or_insert(layout.lanes.len());
            if lane == layout.lanes.len() {
                let short = line.step.who().unwrap_or(&line.actor);
                layout.lanes.push(Lane {
                    heading: &line.actor,
                    short,
                    widest: 0,
                    wordy: false,
                    start: left,
                    running: false,
                });
            }
            let marks = line.marks.iter().map(|mark| GAP + columns(&mark.label()));
            let widest = marks.chain([columns(&line.sentence())]).max().unwrap_or(0);
            layout.lanes[lane].widest = layout.lanes[lane].widest.max(widest);
            let breaks = line.text.split(' ').any(|word| columns(word) > LAST_COLUMN);
            layout.lanes[lane].wordy |= breaks || widest > 3 * LAST_COLUMN;
        }
        if !layout.spread() {
            layout.lanes.iter_mut().for_each(|lane| lane.heading = lane.short);
            layout.listed = !layout.spread();
        }
        layout
    }

    /// Gives the columns their starts, as far apart as their text needs and the page allows.
    fn spread(&mut self) -> bool {
        let Some((last, others)) = self.lanes.split_last() else { return true };
        let room = self.right - self.left;
        let stride = |lane: &Lane, most: usize| lane.widest.min(most).max(columns(lane.heading)) + GAP;
        let total = |most: usize| others.iter().map(|lane| stride(lane, most)).sum::<usize>();
        let least = if last.wordy { WIDE_LAST_COLUMN } else { LAST_COLUMN }.max(columns(last.heading));
        if total(2) + least > room {
            return false;
        }
        // Narrow columns are better than broken lines, down to a width at which they are still plain.
        let unbroken = |most: usize| {
            let starts = |lane: usize| others[..lane].iter().map(|lane| stride(lane, most)).sum::<usize>();
            let fits = |(index, lane): (usize, &Lane)| starts(index) + lane.widest <= room;
            most <= NARROW || self.lanes.iter().enumerate().all(fits)
        };
        let most =
            (2..room).take_while(|&most| total(most) + least <= room && unbroken(most)).last().unwrap_or(2);
        let mut start = self.left;
        for lane in &mut self.lanes {
            lane.start = start;
            start += stride(lane, most);
        }
        true
    }

    fn row(&mut self, page: &mut Page, line: &Line, place: &str) {
        let own = self.lane_of[&*line.actor];
        page.tab(INDENT).put(if line.cited { Ink::Strong } else { Ink::Faint }, &line.number.to_string());
        if let Some(time) = &line.time {
            page.tab(self.clock).put(Ink::Plain, time);
        }
        let start = self.lanes[own].start;
        let text = if self.listed { format!("{}: {}", line.actor, line.text) } else { line.text.clone() };
        for (index, pieces) in arrange(line, &text, self.right - start).iter().enumerate() {
            self.rails(page, 0..own);
            page.tab(start + if index > 0 { GAP } else { 0 });
            for (ink, text) in pieces {
                page.put(*ink, text);
            }
            self.rails(page, own + 1..self.lanes.len());
            if index == 0 {
                page.tab(self.right + GAP).put(Ink::Faint, place);
            }
            page.end_line();
        }
        if line.step.action == unavez_engine::Action::Start || line.step.ends_attempt() {
            self.lanes[own].running = !line.step.ends_attempt();
        }
    }

    fn rails(&self, page: &mut Page, lanes: std::ops::Range<usize>) {
        if self.listed {
            return;
        }
        for lane in &self.lanes[lanes] {
            if lane.running && page.column() + GAP <= lane.start {
                page.tab(lane.start).put(Ink::Faint, "│");
            }
        }
    }
}

/// Breaks a step's text, result and marks into rows. All but the first are indented.
fn arrange(line: &Line, text: &str, width: usize) -> Vec<Vec<(Ink, String)>> {
    let own = if line.cited { Ink::Strong } else { Ink::Plain };
    let result = line.result.iter().map(|result| (1, own, format!("→ {result}")));
    let marks = line.marks.iter().map(|mark| {
        let ink = match mark.kind {
            MarkKind::Fault => Ink::Warning,
            MarkKind::Effect => Ink::Effect,
            MarkKind::Harm => Ink::Bad,
            MarkKind::Note => Ink::Faint,
        };
        (GAP, ink, mark.label())
    });
    let mut rows: Vec<Vec<(Ink, String)>> = Vec::new();
    let mut used = width;
    for (gap, ink, text) in [(0, own, text.to_owned())].into_iter().chain(result).chain(marks) {
        if let Some(row) = rows.last_mut().filter(|_| used + gap + columns(&text) <= width) {
            used += gap + columns(&text);
            row.extend([(Ink::Plain, " ".repeat(gap)), (ink, text)]);
            continue;
        }
        for part in wrap(&text, if rows.is_empty() { 0 } else { GAP }, GAP, width) {
            used = columns(&part) + if rows.is_empty() { 0 } else { GAP };
            rows.push(vec![(ink, part)]);
        }
    }
    rows
}
