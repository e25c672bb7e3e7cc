//! A sequence diagram as SVG.
//!
//! It has no script or id, so any number of them can stand in any page. There its lines and text
//! take the page's text colour, and each part has a class that the page may restyle. As a file or an
//! image it follows the reader's colour scheme by itself.

use textwrap::core::display_width;
use unavez_engine::{Action, Spec, Step};

use super::diagram::{Arrow, Diagram, LaneKind, Row, Tip};
use super::glossary::glossary;
use crate::escape::{markup, printable, wrap};
use crate::run::StepExt;
use crate::story::{Line, MarkKind, Story, lines};
use crate::style::Lang;
use crate::words::Noun;

/// The width of a character and the height of a line of text, in pixels.
const CHAR: f32 = 7.3;
const LINE: f32 = 16.0;
/// The room for the numbers of the steps.
const GUTTER: f32 = 34.0;
/// The height of the names above the lanes.
const HEAD: f32 = 30.0;
/// The most characters of a lane's name.
const NAME: usize = 24;
/// The room for all lanes in a narrow diagram.
const NARROW: f32 = 304.0;

const RED: &str = "#d63c42";
const AMBER: &str = "#b9770a";
const BLUE: &str = "#2f81d8";

/// `svg:root` matches nothing in a page.
const ON_ITS_OWN: &str = "<style>svg:root{color:#1e2329}@media(prefers-color-scheme:dark){svg:root{color:#e3e6ea}\
    svg:root .fault{fill:#f0b84d}svg:root .effect{fill:#79b8ff}svg:root .harm,svg:root .caption{fill:#ff8085}}</style>";

/// Any steps, in the order given.
pub fn svg(spec: &Spec, steps: &[Step], lang: Lang) -> String {
    Drawing::new(lang).steps(spec, steps)
}

/// A story, with the steps that its explanation refers to and its point of no return marked.
pub fn svg_story(story: &Story, lang: Lang) -> String {
    Drawing::new(lang).story(story, story.lines.len())
}

/// How to draw a sequence diagram.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Drawing {
    /// The language.
    pub lang: Lang,
    /// Whether to crowd the lanes, so that four of them fit a phone with their text at full size.
    pub narrow: bool,
}

impl Drawing {
    /// At the width that suits a page.
    pub fn new(lang: Lang) -> Self {
        Self { lang, narrow: false }
    }

    /// Like [`svg`].
    pub fn steps(self, spec: &Spec, steps: &[Step]) -> String {
        draw(&lines(spec, steps, self.lang), steps.len(), |_| Vec::new(), self)
    }

    /// Like [`svg_story`], for a run that has taken only this many of the story's steps.
    pub fn story(self, story: &Story, taken: usize) -> String {
        draw(&story.lines, taken, |index| story.captions(index, self.lang), self)
    }
}

fn draw(lines: &[Line], taken: usize, captions: impl Fn(usize) -> Vec<String>, how: Drawing) -> String {
    let lang = how.lang;
    let diagram = Diagram::new(lines, lang);
    let mut canvas = Canvas::new(&diagram, how.narrow);
    for index in 0..=diagram.rows.len() {
        captions(index).iter().for_each(|caption| canvas.caption(caption));
        if let Some(row) = diagram.rows.get(index) {
            if index == taken {
                canvas.text(GUTTER, &lang.not_taken_yet(), "class=\"note\" font-weight=\"bold\"");
                canvas.y += 6.0;
            }
            canvas.row(row, index < taken);
        }
    }
    let lanes = canvas.lanes(&diagram, canvas.y + 10.0);
    canvas.glossary(&glossary(lines, lang));
    let (width, height) = (canvas.width, canvas.y + 10.0);
    let title = markup(&lang.diagram_of(lang.count(lines.len() as u64, Noun::Step)));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"sequence\" role=\"img\" aria-label=\"{title}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" fill=\"currentColor\" \
         font-family=\"ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace\" font-size=\"12\">\n\
         {ON_ITS_OWN}\n{}{lanes}{}</svg>\n",
        canvas.back, canvas.front,
    )
}

struct Canvas {
    /// What lies under the lanes, and what lies over them.
    back: String,
    front: String,
    stride: f32,
    width: f32,
    /// How far down it has been drawn.
    y: f32,
    /// From where to where each attempt runs.
    lives: Vec<[Option<f32>; 2]>,
}

impl Canvas {
    fn new(diagram: &Diagram, narrow: bool) -> Self {
        let lanes = diagram.lanes.len().max(1) as f32;
        let name = diagram
            .lanes
            .iter()
            .map(|lane| display_width(&printable(&lane.name)).min(NAME))
            .max()
            .unwrap_or(0);
        let (padding, share) =
            if narrow { (10.0, NARROW / lanes) } else { (26.0, (660.0 / lanes).clamp(112.0, 240.0)) };
        let stride = (name as f32 * CHAR + padding).max(share).round();
        let lives = vec![[None; 2]; diagram.lanes.len()];
        Self {
            back: String::new(),
            front: String::new(),
            stride,
            width: GUTTER + lanes * stride,
            y: HEAD + 10.0,
            lives,
        }
    }

    fn x(&self, lane: usize) -> f32 {
        GUTTER + (lane as f32 + 0.5) * self.stride
    }

    fn lanes(&self, diagram: &Diagram, height: f32) -> String {
        let mut drawn = String::new();
        for (index, lane) in diagram.lanes.iter().enumerate() {
            let (x, half) = (self.x(index), self.stride / 2.0 - (self.stride / 30.0).round().min(6.0));
            let (class, radius, colour) = match lane.kind {
                LaneKind::Sender => ("sender", 14, "currentColor"),
                LaneKind::Attempt => ("attempt", 6, "currentColor"),
                LaneKind::Service => ("service", 2, BLUE),
            };
            let name =
                markup(wrap(&lane.name.replace(' ', "\u{a0}"), 0, 0, NAME).first().map_or("", |name| name));
            drawn += &format!(
                "<g class=\"lane {class}\"><path d=\"M{x} {HEAD}V{height:.0}\" stroke=\"currentColor\" opacity=\".18\"/>\
                 <rect x=\"{}\" y=\"1\" width=\"{}\" height=\"{}\" rx=\"{radius}\" fill=\"{colour}\" fill-opacity=\".08\" \
                 stroke=\"{colour}\" stroke-opacity=\".45\"/>\
                 <text x=\"{x}\" y=\"20\" text-anchor=\"middle\" font-weight=\"bold\">{name}</text>",
                x - half,
                half * 2.0,
                HEAD - 1.0,
            );
            if let [Some(start), end] = self.lives[index] {
                let end = end.unwrap_or(height);
                drawn += &format!(
                    "<path d=\"M{x} {start}V{end}\" stroke=\"currentColor\" stroke-width=\"6\" opacity=\".22\"/>"
                );
            }
            drawn += "</g>\n";
        }
        drawn
    }

    fn caption(&mut self, caption: &str) {
        self.y += 8.0;
        let (y, width) = (self.y, self.width);
        self.front += &format!("<path d=\"M0 {y}H{width}\" stroke=\"{RED}\" stroke-dasharray=\"6 4\"/>");
        self.text(GUTTER, caption, &format!("class=\"caption\" fill=\"{RED}\" font-weight=\"bold\""));
        self.y += 8.0;
    }

    fn glossary(&mut self, entries: &[String]) {
        if !entries.is_empty() {
            self.y += 14.0;
            self.text(GUTTER, &entries.join(" · "), "class=\"glossary\" fill-opacity=\".75\"");
        }
    }

    fn row(&mut self, row: &Row, is_taken: bool) {
        let (line, top) = (row.line, self.y);
        let left = self.x(row.arrow.map_or(row.lane, |arrow| arrow.from.min(arrow.to))) + 12.0;
        let weight = if line.cited { " font-weight=\"bold\"" } else { "" };
        let look = if is_taken { "class=\"step\"" } else { "class=\"step ahead\" opacity=\".6\"" };
        self.front += &format!("<g {look} data-step=\"{}\">", line.number);
        self.front += &format!(
            "<text x=\"24\" y=\"{}\" text-anchor=\"end\" opacity=\".65\"{weight}>{}</text>",
            top + LINE,
            line.number
        );
        self.y += 2.0;
        self.text(left, &row.label, &format!("class=\"label\"{weight}"));
        let mut moment = self.y - 4.0;
        match row.arrow {
            Some(arrow) => moment = self.arrow(arrow, matches!(line.step.action, Action::Arrive { .. })),
            None if line.step.action == Action::Crash => self.cross(self.x(row.lane), moment),
            None => self.front += &format!("<circle cx=\"{}\" cy=\"{moment}\" r=\"4\"/>", self.x(row.lane)),
        }
        for &lane in &row.also_ends {
            self.cross(self.x(lane), moment);
            self.lives[lane][1] = Some(moment);
        }
        if let Some((reply, result)) = row.reply.zip(line.result.as_ref()) {
            self.text(left, result, &format!("class=\"label\"{weight}"));
            moment = self.arrow(reply, true);
        }
        for mark in &line.marks {
            let paint = match mark.kind {
                MarkKind::Fault => format!("class=\"fault\" fill=\"{AMBER}\" font-weight=\"bold\""),
                MarkKind::Effect => format!("class=\"effect\" fill=\"{BLUE}\" font-weight=\"bold\""),
                MarkKind::Harm => format!("class=\"harm\" fill=\"{RED}\" font-weight=\"bold\""),
                MarkKind::Note => "class=\"note\" fill-opacity=\".7\"".to_owned(),
            };
            self.text(left, &mark.label(), &paint);
        }
        self.front += "</g>\n";
        self.y += 9.0;

        if line.step.action == Action::Start {
            self.lives[row.lane][0] = Some(moment);
        }
        if line.step.ends_attempt() {
            self.lives[row.lane][1] = Some(moment);
        }
        if line.cited {
            let (width, height) = (self.width, self.y - top - 2.0);
            self.back += &format!(
                "<rect class=\"cited\" y=\"{top}\" width=\"{width}\" height=\"{height}\" rx=\"5\" fill=\"{AMBER}\" opacity=\".1\"/>\n"
            );
        }
    }

    /// Text from `left` on, or from further left if it would not fit; wrapped if it still does not.
    fn text(&mut self, left: f32, text: &str, paint: &str) {
        let wanted = display_width(&printable(text)).min(44) as f32 * CHAR;
        let x = left.min(self.width - wanted - 6.0).max(GUTTER).floor();
        for part in wrap(text, 0, 0, ((self.width - x - 4.0) / CHAR) as usize) {
            self.y += LINE;
            self.front += &format!("<text x=\"{x}\" y=\"{}\" {paint}>{}</text>", self.y - 2.0, markup(&part));
        }
    }

    /// Draws an arrow under the last text, and returns its height on the page.
    fn arrow(&mut self, arrow: Arrow, dashed: bool) -> f32 {
        self.y += 5.0;
        let (y, from, to) = (self.y, self.x(arrow.from), self.x(arrow.to));
        let direction = (to - from).signum();
        let end = to - direction * if arrow.tip == Tip::Arrives { 3.0 } else { 30.0 };
        let dashes = if dashed { " stroke-dasharray=\"4 3\"" } else { "" };
        self.front +=
            &format!("<path d=\"M{from} {y}H{end}\" stroke=\"currentColor\" stroke-width=\"1.2\"{dashes}/>");
        match arrow.tip {
            Tip::Arrives => self.front += &format!("<path d=\"M{end} {y}l{} -4v8z\"/>", -direction * 9.0),
            Tip::Lost => self.cross(end, y),
            Tip::Underway => {
                self.front += &format!("<circle cx=\"{end}\" cy=\"{y}\" r=\"4\" fill=\"{AMBER}\"/>")
            }
        }
        self.y += 1.0;
        y
    }

    fn cross(&mut self, x: f32, y: f32) {
        self.front += &format!(
            "<path d=\"M{} {}l10 10m0 -10l-10 10\" stroke=\"{RED}\" stroke-width=\"2.5\"/>",
            x - 5.0,
            y - 5.0
        );
    }
}
