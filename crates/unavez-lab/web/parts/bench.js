/** What the first lesson shows of the engine's answer. */

/** @import { Bench, Entry, Reply } from "../types.js" */
import { h, panel } from "../dom.js";
import { t } from "../language.js";

/** A prediction: the number of actions, the sort of reply, or both. */
/** @typedef {{ actions?: string, reply?: keyof typeof t.workshop.guess.replies }} Guess */

const COUNTERS = /** @type {const} */ (["attempts", "actions", "verifications"]);

/** The prediction that each reply bears out. @type {Record<Reply, keyof typeof t.workshop.guess.replies>} */
const SORTS = {
  done: "confirmed",
  reused: "confirmed",
  found: "confirmed",
  rejected: "rejected",
  held: "held",
  silence: "nothing",
  "not-found": "nothing",
  "too-early": "nothing",
};

/**
 * Each part of a prediction: what was picked, whether it came true, and if not, what did and why.
 * @param {Guess | undefined} guess
 * @param {Entry} entry
 */
export function judge({ actions, reply } = {}, entry) {
  const { guess: words, judged } = t.workshop;
  const parts = [];
  if (actions) {
    const isRight = Number(actions) === entry.actions;
    const truth = `${judged.actionsWere(entry.actions)} ${judged.why[entry.reply]}`;
    parts.push({ pick: judged.actions(Number(actions)), isRight, truth });
  }
  if (reply) {
    const truth = `${judged.replyWas(words.replies[SORTS[entry.reply]])} ${judged.whyReply[entry.reply]}`;
    parts.push({ pick: judged.reply(words.replies[reply]), isRight: reply === SORTS[entry.reply], truth });
  }
  return parts.map((part) => ({ ...part, pick: `${part.isRight ? "✓" : "✗"} ${part.pick}` }));
}

/** @param {Bench} bench */
export function counters(bench) {
  const counter = (/** @type {typeof COUNTERS[number]} */ name) => {
    const rose = bench[name] > (bench.log.at(-2)?.[name] ?? 0);
    const value = h("dd", { "data-counter": name }, bench[name]);
    return h(
      "div",
      { class: `panel ${name}${rose ? " rose" : ""}` },
      h("dt", {}, t.workshop.counters[name]),
      value,
    );
  };
  return h("dl", { class: "counters" }, COUNTERS.map(counter));
}

/** @param {Bench} bench */
export function sender({ log, attempts, confirmation }) {
  const w = t.workshop;
  const confirmed = log.some(({ reply }) => reply === "done" || reply === "reused");
  const doubt = confirmation ? w.knows.found : w.knows.unsure;
  const knowledge = confirmed ? w.knows.confirmed : attempts ? doubt : w.knows.nothing;
  return panel(
    "side",
    w.senderSide,
    h("p", { class: "fact" }, knowledge),
    log.some(({ reply }) => reply === "rejected") && h("p", {}, w.knows.rejected),
    h(
      "p",
      { class: `pill ${confirmation ? "yes" : "no"}`, "data-confirmation": String(confirmation) },
      w.confirmation(confirmation),
    ),
  );
}

/** @param {Bench} bench */
export function destination({ prepared }) {
  const w = t.workshop;
  const boxes = (/** @type {string} */ units) =>
    Array.from({ length: Number(units) }, () => h("span", { class: "box" }));
  return panel(
    "side",
    w.destinationSide,
    prepared.length
      ? prepared.map((units) => h("p", { class: "fact" }, w.prepared(units)))
      : h("p", { class: "fact" }, w.idle),
    h("div", { class: "shelf", "aria-hidden": true }, prepared.flatMap(boxes)),
  );
}

/**
 * @param {Bench} bench
 * @param {Guess[]} guesses
 */
export function journal({ log }, guesses) {
  const w = t.workshop;
  const row = (/** @type {Entry} */ entry, /** @type {number} */ index) => {
    const picks = judge(guesses[index], entry).map(({ pick }) => pick);
    const units = entry.units && h("span", { class: "quiet" }, ` · ${w.units(entry.units)}`);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, w.presses[entry.press], units),
      h("td", {}, w.replies[entry.reply].title),
      COUNTERS.map((name) => h("td", { class: "count" }, entry[name])),
      h("td", {}, picks.join(" · ") || "—"),
    );
  };
  const head = (/** @type {string} */ text, kind = "") => h("th", { scope: "col", class: kind }, text);
  const heads = [
    head(w.columns.press),
    head(w.columns.result),
    COUNTERS.map((name) => head(w.counters[name], "count")),
    head(w.columns.guess),
  ];
  const table = h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, log.map(row)));
  return h("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": w.journal }, table);
}
