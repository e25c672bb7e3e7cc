/** The first lesson: more attempts, more actions? */

/** @import { Bench, Press, Scenario } from "../types.js" */
/** @import { Guess } from "../parts/bench.js" */
/** @import { Visit } from "../main.js" */
import { addressOf, write } from "../address.js";
import * as api from "../api.js";
import { announce, button, h, isSilent, panel, redraw, reveal } from "../dom.js";
import { isRefusal } from "../errors.js";
import { t } from "../language.js";
import { counters, destination, journal, judge, sender } from "../parts/bench.js";
import { diagram } from "../parts/diagram.js";
import { sheetLinks } from "../parts/sheet.js";
import { trouble } from "../parts/trouble.js";

/** The presses that each scenario suggests. Any others work too. @type {Record<Scenario, Press[]>} */
const SCRIPTS = {
  normal: ["send", "retry"],
  changed: ["send", "retry"],
  lost: ["send", "retry", "verify", "retry"],
};
const SCENARIOS = /** @type {Scenario[]} */ (Object.keys(SCRIPTS));
/** @type {Press[]} */
const PRESSES = ["send", "retry", "verify"];
const COUNTS = ["0", "1", "2", "3"];
const REPLIES = /** @type {const} */ (["confirmed", "rejected", "held", "nothing"]);

/** It outlives a visit to another view. */
const lesson = {
  scenario: /** @type {Scenario} */ ("normal"),
  presses: /** @type {Press[]} */ ([]),
  /** What the learner predicted for each press so far. */
  guesses: /** @type {Guess[]} */ ([]),
  guess: /** @type {Guess} */ ({}),
  bench: /** @type {Bench | null} */ (null),
  trouble: /** @type {unknown} */ (null),
};
const element = h("div", { class: "workshop" });
/** Presses are answered in turn, so that quick ones are all counted. */
let queue = Promise.resolve();

/** The visit that is on show. @type {AbortSignal | undefined} */
let visit;

/** @param {Visit} visit */
export function workshop({ place, fields, owner, left }) {
  visit = left;
  const scenario = SCENARIOS.find((name) => name === place);
  if (scenario && owner !== lesson) Object.assign(lesson, { scenario, bench: null }, restored(fields));
  draw();
  enqueue(() => ({}));
  return element;
}

/**
 * The presses of an address. Each is followed by its prediction: `send.retry_1_held`.
 * @param {URLSearchParams} fields
 */
function restored(fields) {
  const entries = (fields.get("presses") ?? "").split(".").flatMap((entry) => {
    const [name, actions, reply] = entry.split("_");
    const press = PRESSES.find((known) => known === name);
    const guess = { actions: COUNTS.find((it) => it === actions), reply: REPLIES.find((it) => it === reply) };
    return press ? [{ press, guess }] : [];
  });
  return {
    presses: entries.map(({ press }) => press),
    guesses: entries.map(({ guess }) => guess),
    guess: {},
  };
}

function record() {
  const entry = (/** @type {Press} */ press, /** @type {number} */ index) =>
    [press, lesson.guesses[index]?.actions, lesson.guesses[index]?.reply].join("_").replace(/_+$/, "");
  write(addressOf("workshop", lesson.scenario), { presses: lesson.presses.map(entry).join(".") }, lesson);
}

/**
 * Makes a change once the lab has answered for it.
 * @param {() => Partial<typeof lesson>} change
 */
function enqueue(change) {
  queue = queue.then(async () => {
    const changed = change();
    try {
      const bench = await api.workshop(
        changed.scenario ?? lesson.scenario,
        changed.presses ?? lesson.presses,
      );
      Object.assign(lesson, changed, { bench, trouble: null });
    } catch (error) {
      lesson.trouble = error;
      // An address may hold more presses than the lesson takes.
      if (!lesson.bench && isRefusal(error, "invalid")) return reset();
    }
    if (visit?.aborted) return;
    draw();
    const { bench } = lesson;
    if (bench && !lesson.trouble && (changed.presses || (bench.log.length > 0 && isSilent())))
      announce(`${result(bench).join(" ")} ${t.workshop.spoken(bench)}`);
    if (changed.presses?.length || lesson.trouble) reveal(element.querySelector(".trouble, .reply"));
  });
}

/** @param {Press} pressed */
function press(pressed) {
  enqueue(() => {
    if (lesson.bench?.presses_left === 0) return {};
    return { presses: [...lesson.presses, pressed], guesses: [...lesson.guesses, lesson.guess], guess: {} };
  });
}

/** @param {Scenario} [scenario] */
function reset(scenario) {
  enqueue(() => ({ scenario: scenario ?? lesson.scenario, presses: [], guesses: [], guess: {} }));
}

/**
 * What the last press did, and how the prediction fared.
 * @param {Bench} bench
 */
function result({ log, presses_left }) {
  const last = log.at(-1);
  if (!last) return [t.workshop.ready];
  const { title, text } = t.workshop.replies[last.reply];
  const parts = judge(lesson.guesses.at(-1), last);
  const right = parts.filter(({ isRight }) => isRight).length;
  const verdict = parts.length && (right === parts.length ? "right" : right ? "half" : "wrong");
  return [
    `${title}.`,
    text,
    verdict ? t.workshop.verdicts[verdict] : "",
    ...parts.map(({ pick, isRight, truth }) => (isRight ? `${pick}.` : `${pick}. ${truth}`)),
    presses_left ? "" : t.workshop.full,
  ];
}

function draw() {
  const { bench } = lesson;
  const w = t.workshop;
  record();
  const picture = bench?.diagram && [
    h("summary", { "data-key": "inside-summary" }, w.inside),
    diagram(bench.diagram),
  ];
  redraw(
    element,
    h(
      "div",
      { class: "intro" },
      h("div", {}, h("p", { class: "kicker" }, w.kicker), h("h1", {}, w.title)),
      h("p", { class: "lead" }, w.lead),
    ),
    trouble(lesson.trouble),
    bench &&
      h(
        "div",
        { class: "bench", "data-presses": bench.log.length, "data-scenario": lesson.scenario },
        h("div", { class: "panel desk" }, scenarios(), prediction(), buttons(bench)),
        h(
          "div",
          { class: "results" },
          counters(bench),
          reply(bench),
          h("div", { class: "sides" }, sender(bench), destination(bench)),
        ),
        bench.log.length > 0 &&
          panel(
            "journal",
            w.journal,
            journal(bench, lesson.guesses),
            picture && h("details", { "data-key": "inside" }, picture),
          ),
      ),
    h("div", { class: "onwards" }, sheetLinks(), h("a", { class: "button", href: "#challenges" }, w.onwards)),
  );
}

/** @param {Bench} bench */
function reply(bench) {
  const [title, text, ...remarks] = result(bench);
  const kind = bench.log.at(-1)?.reply;
  return h(
    "p",
    { class: "notice reply", "data-reply": kind },
    kind ? h("b", {}, title) : title,
    " ",
    text,
    remarks.map((remark) => remark && h("span", { class: "remark" }, remark)),
  );
}

/**
 * @param {string} group
 * @param {string} value
 * @param {{ checked: boolean, change: () => void }} state
 * @param {string} text
 */
function radio(group, value, state, text) {
  const input = h("input", { type: "radio", name: group, value, "data-key": `${group}-${value}`, ...state });
  return h("label", { class: "chip" }, input, h("span", {}, text));
}

function scenarios() {
  const option = (/** @type {Scenario} */ name) =>
    radio(
      "scenario",
      name,
      { checked: name === lesson.scenario, change: () => reset(name) },
      t.workshop.scenarios[name].name,
    );
  return h(
    "fieldset",
    {},
    h("legend", {}, t.workshop.choose),
    h("div", { class: "chips" }, SCENARIOS.map(option)),
    h("p", { class: "quiet" }, t.workshop.scenarios[lesson.scenario].text),
  );
}

function prediction() {
  const row = (/** @type {keyof Guess} */ name, /** @type {[string, string][]} */ options) => {
    const option = (/** @type {[string, string]} */ [value, text]) => {
      const change = () => (lesson.guess = { ...lesson.guess, [name]: value });
      return radio(name, value, { checked: lesson.guess[name] === value, change }, text);
    };
    const question = t.workshop.guess[name];
    const group = { class: "chips guess", role: "radiogroup", "aria-label": question };
    return h("div", group, h("span", {}, question), options.map(option));
  };
  return h(
    "fieldset",
    {},
    h("legend", {}, t.workshop.predict),
    row(
      "actions",
      COUNTS.map((count) => [count, count]),
    ),
    row("reply", Object.entries(t.workshop.guess.replies)),
  );
}

/** @param {Bench} bench */
function buttons(bench) {
  const { scenario, presses } = lesson;
  const done = presses.reduce((count, pressed) => count + Number(pressed === SCRIPTS[scenario][count]), 0);
  const suggested = SCRIPTS[scenario][done];
  const following = SCENARIOS[SCENARIOS.indexOf(scenario) + 1];
  const one = (/** @type {Press} */ name) => {
    const options = { act: () => press(name), off: bench.presses_left === 0 };
    return button(name, { ...options, class: name === suggested ? "primary" : "" }, t.workshop.presses[name]);
  };
  const advice = suggested
    ? t.workshop.tryNext(t.workshop.presses[suggested])
    : following
      ? t.workshop.tryScenario(t.workshop.scenarios[following].name)
      : t.workshop.moral;
  return h(
    "fieldset",
    {},
    h("legend", {}, t.workshop.press),
    h(
      "div",
      { class: "presses" },
      PRESSES.map(one),
      button("reset", { act: () => reset() }, t.workshop.reset),
    ),
    h("p", { class: "quiet" }, advice),
  );
}
