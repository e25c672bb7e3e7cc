/** A model in the editor: its text as edited, its run, and its check. It outlives a visit. */

/** @import { CheckAnswer, Origin, Progress, Text } from "./types.js" */
import * as api from "./api.js";
import { Unreachable } from "./errors.js";
import { Player } from "./player.js";

/**
 * @typedef {{ kind: "none" | "outdated" | "cancelled" }
 *   | { kind: "running", progress: Progress | null, drop: AbortController, enough: AbortController }
 *   | { kind: "done", answer: CheckAnswer } | { kind: "failed", trouble: unknown }} Check
 */

export class Draft {
  /** @type {Check} */
  check = { kind: "none" };
  /** Whether the user's file has changed on disk, under edits that were made here. */
  hasDiverged = false;
  /** Called when `check` changes. */
  checkChanged = () => {};
  /** Called when the disk has news, which may have replaced the text. */
  diskChanged = () => {};

  /**
   * @param {Origin} origin
   * @param {Text} base The text that was last read or saved.
   * @param {string} [text]
   * @param {URLSearchParams} [run]
   */
  constructor(origin, base, text = base.text, run) {
    this.origin = origin;
    this.base = base;
    this.text = text;
    this.player = new Player(this.subject, run);
  }

  get subject() {
    return { draft: { origin: this.origin, text: this.text } };
  }

  get isFile() {
    return this.origin.from === "file";
  }

  get isEdited() {
    return this.text !== this.base.text;
  }

  /** Whether the run is one of the present text. */
  get isSynced() {
    const { subject } = this.player;
    return "draft" in subject && subject.draft.text === this.text;
  }

  /** The name of its file, without the folder or the extension. */
  get stem() {
    return this.origin.name.replace(/^.*\//, "").replace(/\.once$/, "");
  }

  /**
   * Takes a new text. No verdict on the old one stays on show.
   * @param {string} text
   */
  edit(text) {
    this.text = text;
    this.#outdate();
  }

  /** Brings the run up to the text and to what it imports. If they have changed, the run starts over. */
  sync() {
    return this.isSynced ? this.player.refresh() : this.player.open(this.subject);
  }

  /** Looks at the disk, where an editor may have changed the file or what it imports. */
  async revalidate() {
    // What keeps it from being read shows when the user asks for something.
    if (await this.#reread().catch(() => false)) this.#outdate();
    await this.sync();
    const { check, player } = this;
    if (player.trouble instanceof Unreachable) return;
    if (check.kind === "done" && check.answer.stamp && check.answer.stamp !== player.scene?.stamp)
      this.#outdate();
  }

  async runCheck() {
    const [drop, enough] = [new AbortController(), new AbortController()];
    this.#become({ kind: "running", progress: null, drop, enough });
    const report = (/** @type {Progress} */ progress) => {
      if (drop.signal.aborted) return;
      this.check = { kind: "running", progress, drop, enough };
      this.checkChanged();
    };
    try {
      await this.#reread();
      const watch = { signal: drop.signal, enough: enough.signal, report };
      const [answer] = await Promise.all([api.check(this.subject, watch), this.sync()]);
      if (!drop.signal.aborted) this.#become({ kind: "done", answer });
    } catch (trouble) {
      if (drop.signal.aborted) return;
      this.#become(trouble instanceof Unreachable ? { kind: "cancelled" } : { kind: "failed", trouble });
    }
  }

  /** Ends the check, and keeps what it has found so far. */
  stopCheck() {
    if (this.check.kind === "running" && this.check.progress) this.check.enough.abort();
    else this.dropCheck();
  }

  /** Ends the check, and wants nothing of it. */
  dropCheck() {
    if (this.check.kind === "running") this.#become({ kind: "cancelled" });
  }

  async save() {
    const { origin, base, text } = this;
    this.base = { ...base, text, version: await api.save(origin, base.version, text) };
    this.hasDiverged = false;
    this.diskChanged();
  }

  /** Drops the edits, for the text that the model has now. */
  async revert() {
    if (this.isFile) this.base = await api.text(this.origin);
    this.hasDiverged = false;
    this.edit(this.base.text);
    this.diskChanged();
  }

  /** Takes what the file holds now, unless that would lose edits. Says whether the text has changed. */
  async #reread() {
    if (!this.isFile) return false;
    const { base } = this;
    const disk = await api.text(this.origin);
    const { text, isEdited, hasDiverged } = this;
    // A save got in between, and knows better.
    if (this.base !== base || (disk.version === base.version && !hasDiverged)) return false;
    this.hasDiverged = disk.version !== base.version && isEdited && disk.text !== text;
    if (!this.hasDiverged) Object.assign(this, { base: disk, text: isEdited ? text : disk.text });
    this.diskChanged();
    return this.text !== text;
  }

  #outdate() {
    if (this.check.kind !== "none") this.#become({ kind: "outdated" });
  }

  /** @param {Check} check */
  #become(check) {
    if (this.check.kind === "running") this.check.drop.abort();
    this.check = check;
    this.checkChanged();
  }
}
