/** Code in colour, with a marker where each attempt stands. */

/** @import { CodeLine, Marks } from "../types.js" */
import { h } from "../dom.js";
import { t } from "../language.js";

const KEYWORDS =
  "and|as|assert|break|class|continue|def|del|elif|else|except|finally|for|from|if|import|in|is|lambda|" +
  "not|or|pass|raise|return|try|while";
const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/.source,
    /(?<string>"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/.source,
    `(?<keyword>@\\w+|\\b(?:${KEYWORDS})\\b)`,
    /(?<constant>\b(?:\d+|None|True|False|[A-Z][A-Z_]+)\b)/.source,
  ].join("|"),
  "g",
);
/** As many as `code.css` has. */
const COLOURS = 6;
const SIGNS = { added: "+", removed: "−" };

/**
 * The pieces of each line.
 * @param {string} text
 */
function coloured(text) {
  /** @type {(Node | string)[][]} */
  const lines = [[]];
  const add = (/** @type {string} */ piece, kind = "") =>
    piece.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push(kind ? h("span", { class: kind }, part) : part);
    });
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    add(text.slice(done, match.index));
    add(match[0], Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0]);
    done = match.index + match[0].length;
  }
  add(text.slice(done));
  return lines;
}

/**
 * An attempt's letter, in its colour.
 * @param {string} name
 */
export function badge(name) {
  return h("span", { class: `badge colour-${(name.charCodeAt(name.length - 1) - 65) % COLOURS}` }, name);
}

/**
 * @param {CodeLine[]} lines
 * @param {Marks} marks
 */
export function codeLines(lines, { attempts = [], notes = [], wrong }) {
  const pieces = coloured(lines.map((line) => line.text).join("\n"));
  const noted = new Map(notes.filter(({ place }) => place.file === null).map((it) => [it.place.line, it]));
  const rows = lines.map(({ number, text, change }, index) => {
    const here = attempts.filter(({ site }) => site.file === 0 && site.line === number);
    const note = noted.get(number);
    const kinds = [here.length && "next", note?.kind, change, number === wrong && "wrong", !text && "blank"];
    const code = h(
      "code",
      {},
      change ? h(change === "added" ? "ins" : "del", {}, pieces[index]) : pieces[index],
    );
    code.style.setProperty("--indent", String(text.length - text.trimStart().length));
    return h(
      "div",
      { class: ["row", ...kinds.filter(Boolean)].join(" "), "data-line": number },
      h(
        "span",
        { class: "markers" },
        here.map(({ attempt }) => badge(attempt.name)),
        change && SIGNS[change],
      ),
      h("span", { class: "number", "aria-hidden": true }, number),
      code,
      note?.text && h("span", { class: "note" }, note.text),
    );
  });
  return h("div", { class: "rows", translate: "no" }, rows);
}

/**
 * Code to read.
 * @param {CodeLine[]} lines
 * @param {Marks} [marks]
 */
export function listing(lines, marks = {}) {
  const frame = { class: "code listing", tabindex: 0, role: "group", "aria-label": t.board.code };
  return h("div", frame, codeLines(lines, marks));
}
