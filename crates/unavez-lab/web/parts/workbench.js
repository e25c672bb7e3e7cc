/** An editor, its check and its run, side by side. */

/** @import { Advised, Export, Finding, Position } from "../types.js" */
/** @import { Draft } from "../draft.js" */
/** @import { Visit } from "../main.js" */
/** @import { Exercise } from "./checker.js" */
import * as api from "../api.js";
import { announce, button, download, h, keyed, redraw, reveal } from "../dom.js";
import { record } from "../drafts.js";
import { lang, t } from "../language.js";
import { advance, controls, history } from "./board.js";
import { Checker } from "./checker.js";
import { Editor } from "./editor.js";
import { FileBar } from "./filebar.js";
import { moves } from "./moves.js";
import { accounts, services } from "./state.js";
import { mistakeOf, trouble } from "./trouble.js";
import { explanation, outcome, whatIf } from "./verdict.js";

/** How long after the last key the model is loaded again, in milliseconds. */
const PAUSE = 500;

export class Workbench {
  #mistake = h("div", { class: "slot" });
  #history = h("div", { class: "slot" });
  #exported = h("div", { class: "slot" });
  #play = h("div", { class: "slot" });
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {Draft} draft
   * @param {string} address
   * @param {Visit} visit
   * @param {Exercise} [exercise]
   */
  constructor(draft, address, { left, isRedrawn }, exercise) {
    this.draft = draft;
    this.exercise = exercise;
    this.record = () => record(address, draft, left);
    this.bar = new FileBar(draft, { reverted: () => exercise || draft.runCheck(), record: this.record });
    this.editor = new Editor({ edited: (text) => this.#edited(text), check: () => this.#check() });
    this.checker = new Checker(draft, { check: () => this.#check(), load: (it) => this.#load(it) }, exercise);
    const keys = h("p", { class: "quiet keys", id: "keys" }, t.explorer.keys(draft.isFile));
    const source = h("section", { class: "panel source" }, this.bar.element, this.editor.element, keys);
    this.element = h(
      "div",
      { class: "board" },
      h("div", { class: "column" }, source, this.#history),
      h("div", { class: "column" }, this.#mistake, this.checker.element, this.#play),
    );
    this.#listen(left);
    this.editor.show(draft.text);
    this.bar.draw();
    this.checker.draw();
    this.#drawRun();
    void this.#arrive(isRedrawn, left);
  }

  /** @param {AbortSignal} left */
  #listen(left) {
    const { draft } = this;
    draft.player.changed = (cause) => {
      if (left.aborted) return;
      advance(this.element, draft.player, cause, () => this.#drawRun());
      void this.record();
    };
    draft.checkChanged = () => {
      if (left.aborted) return;
      this.checker.draw();
      if (draft.check.kind === "done" && draft.player.focus) this.#drawRun();
      else if (draft.check.kind !== "running" || !draft.check.progress) this.#drawMarks();
    };
    draft.diskChanged = () => {
      if (left.aborted) return;
      this.editor.show(draft.text);
      this.bar.draw();
      this.checker.draw();
      this.#drawMarks();
      void this.record();
    };
    const save = (/** @type {KeyboardEvent} */ event) => {
      if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey) || event.altKey) return;
      event.preventDefault();
      if (!event.repeat) void this.bar.keep();
    };
    addEventListener("keydown", save, { signal: left });
    if (draft.isFile) addEventListener("focus", () => this.#returned(), { signal: left });
    left.addEventListener("abort", () => left.reason === "redrawn" || draft.dropCheck());
  }

  /**
   * Only a model that has no verdict is checked unasked.
   * @param {boolean} isRedrawn
   * @param {AbortSignal} left
   */
  async #arrive(isRedrawn, left) {
    const { draft } = this;
    // A learner who types while the checker loads has not asked for a check.
    const hasWork = !this.exercise || draft.isEdited;
    await this.record();
    const isWanted = () => !isRedrawn && !left.aborted && hasWork;
    if (draft.check.kind !== "none" || !isWanted()) await draft.revalidate();
    if (isWanted() && ["none", "outdated"].includes(draft.check.kind)) await draft.runCheck();
  }

  /** The user may come from an editor. The click that brings them back must find its button still there. */
  #returned() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.draft.revalidate(), PAUSE);
  }

  /** @param {string} text */
  #edited(text) {
    const { draft } = this;
    draft.edit(text);
    this.bar.draw(null);
    void this.record();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => draft.isSynced || draft.sync(), PAUSE);
    if (draft.isSynced) this.#drawMarks();
  }

  /** @returns {Promise<void>} */
  async #check() {
    const { draft, checker, exercise } = this;
    const running = draft.runCheck();
    reveal(checker.element);
    await running;
    if (draft.check.kind !== "done" && draft.check.kind !== "failed") return;
    const { result } = checker;
    if (exercise && result?.summary.verdict === "holds") exercise.accepted();
    if (exercise && result?.findings[0]) return this.#load(result.findings[0]);
    reveal(this.element.querySelector(".trouble") ?? checker.element);
  }

  /** @param {Finding} finding */
  async #load({ position }) {
    await this.draft.player.load(position ?? { path: [], focus: null });
    keyed(this.element, "outcome")?.focus({ preventScroll: true });
    reveal(this.element.querySelector(".trouble") ?? this.#play.querySelector(".outcome"));
  }

  /**
   * The run's what-if: that of the check, if the run is one of its findings.
   * @returns {Advised | undefined}
   */
  get #advised() {
    const { position, advice } = this.draft.player;
    const name = (/** @type {Position | null} */ it) =>
      it?.focus && `${it.path} ${it.focus.property} ${it.focus.of}`;
    const isOnShow = (/** @type {Finding} */ finding) =>
      position.focus && name(finding.position) === name(position);
    return this.checker.result?.findings.find(isOnShow) ?? advice?.[lang];
  }

  /** The markers of the attempts, the lines of a failing run, and the model's error at its line. */
  #drawMarks() {
    const { check, player, isSynced } = this.draft;
    const failed = check.kind === "failed" ? check.trouble : null;
    const error = (isSynced ? player.trouble : null) ?? failed;
    const mistake = mistakeOf(error);
    const wrong = mistake?.file ? null : mistake?.line;
    const scene = isSynced ? player.scene : null;
    this.editor.mark({
      attempts: scene?.state.attempts,
      notes: scene ? (this.#advised ?? scene).notes : [],
      wrong,
    });
    const box = trouble(error);
    if (box && wrong)
      box.append(button("go-to", { act: () => this.editor.goTo(wrong) }, t.explorer.goTo(wrong)));
    redraw(this.#mistake, box);
  }

  #drawRun() {
    const { player } = this.draft;
    const { scene } = player;
    this.#drawMarks();
    redraw(this.#exported);
    const saving =
      player.path.length > 0 &&
      h("div", { class: "toolbar" }, button("trace", { act: () => this.#export() }, t.explorer.trace));
    redraw(this.#history, scene && history(scene, saving, this.#exported));
    const kicker = this.exercise ? t.fix.broken : t.explorer.broken;
    const story =
      scene?.story &&
      outcome(
        "bad",
        kicker,
        scene.story.title,
        explanation(scene.story, true),
        whatIf(scene.story, this.#advised, () => player.advise()),
      );
    redraw(
      this.#play,
      scene && [controls(player, scene, story, moves(player, scene), accounts(scene)), services(scene.state)],
    );
  }

  async #export() {
    const { subject, position } = this.draft.player;
    const box = await api.exported(subject, position).then(handOver, trouble);
    redraw(this.#exported, box);
    reveal(box);
  }
}

/** @param {Export} exported */
function handOver({ files, command, unsaved }) {
  for (const [name, text] of Object.entries(files)) download(name, text);
  const words = t.explorer.replay(Object.keys(files).length, unsaved);
  announce(words);
  return h(
    "div",
    { class: "notice" },
    h("p", {}, words),
    h("p", {}, h("code", { class: "command" }, command)),
  );
}
