/** The editor's check: its button, its progress, and what it found. */

/** @import { Checked, Finding, Weakened } from "../types.js" */
/** @import { Draft } from "../draft.js" */
/** @import { Child } from "../dom.js" */
import { announce, button, capital, h, prose, redraw } from "../dom.js";
import { lang, t } from "../language.js";
import { mistakeOf } from "./trouble.js";
import { grounds } from "./verdict.js";

/**
 * What makes a check the judge of a learner's repair.
 * @typedef {{ accepted: () => void, onwards: () => Child }} Exercise
 */

export class Checker {
  element = h("section", { class: "panel checker" });
  #progress = h("p", { class: "progress" });
  /** @type {string | undefined} */
  #drawn;

  /**
   * @param {Draft} draft
   * @param {{ check: () => unknown, load: (finding: Finding) => unknown }} actions
   * @param {Exercise} [exercise]
   */
  constructor(draft, actions, exercise) {
    this.draft = draft;
    this.actions = actions;
    this.exercise = exercise;
  }

  /** What a finished search found. */
  get result() {
    const { check } = this.draft;
    return check.kind === "done" ? check.answer[lang] : undefined;
  }

  /** Progress changes one line only, so that Cancel is not replaced under the pointer. */
  draw() {
    const { draft, exercise } = this;
    const { check } = draft;
    const running = check.kind === "running";
    if (running) this.#progress.textContent = t.explorer.progress(check.progress);
    if (running && this.#drawn === "running") return;
    const isNews = this.#drawn !== undefined && this.#drawn !== check.kind;
    this.#drawn = check.kind;
    this.element.dataset.check =
      check.kind === "done" ? (this.result?.summary.verdict ?? "weakened") : check.kind;
    const words = exercise ? t.fix : t.explorer;
    const action = running
      ? button("check", { act: () => draft.stopCheck() }, t.explorer.cancel)
      : button("check", { act: this.actions.check, class: "primary", title: "Ctrl+Enter" }, words.check);
    redraw(this.element, h("div", { class: "heading" }, h("h2", {}, words.checker), action), this.#body());
    if (isNews && check.kind === "done") announce(this.element.querySelector(".verdict")?.textContent ?? "");
    if (isNews && check.kind === "cancelled") announce(t.explorer.states.cancelled);
  }

  #body() {
    const { check } = this.draft;
    if (check.kind === "running") return this.#progress;
    if (check.kind === "done")
      return check.answer.weakened ? dodge(check.answer.weakened) : this.result && this.#verdict(this.result);
    const state = check.kind !== "failed" ? check.kind : mistakeOf(check.trouble) ? "mistake" : "none";
    return h("p", { class: "quiet" }, t.explorer.states[state]);
  }

  /** @param {Checked} checked */
  #verdict({ summary, findings }) {
    const { draft, exercise } = this;
    const item = (/** @type {Finding} */ finding, /** @type {number} */ index) => {
      const { story, needs, alternatives } = finding;
      const words = [
        h("span", {}, h("b", {}, `${capital(story.title)}: `), story.harm),
        h("span", { class: "quiet" }, alternatives ? `${needs} · ${alternatives}` : needs),
      ];
      const act = () => this.actions.load(finding);
      return h("li", {}, button(`finding-${index}`, { act, class: "finding" }, words));
    };
    const isAccepted = exercise && summary.verdict === "holds";
    const differs = draft.isFile && draft.isEdited;
    return [
      h(
        "h3",
        { class: `verdict ${summary.verdict}` },
        isAccepted ? t.fix.accepted : capital(summary.headline),
      ),
      differs && h("p", { class: "notice warn differs" }, t.explorer.differs(draft.hasDiverged)),
      findings.length > 0 && h("ol", { class: "findings" }, findings.map(item)),
      ...grounds(summary),
      isAccepted && h("div", { class: "toolbar" }, exercise.onwards()),
    ];
  }
}

/** @param {Weakened} weakened */
function dodge({ terms, redefined, asserts }) {
  const ways = [...terms[lang], ...redefined.map(t.fix.redefined), ...asserts.map(t.fix.removed)];
  return [
    h("h3", { class: "verdict inconclusive" }, t.fix.weakened),
    h(
      "ul",
      { class: "dodges" },
      ways.map((way) => h("li", {}, prose(way))),
    ),
    h("p", { class: "quiet" }, t.fix.rule),
  ];
}
