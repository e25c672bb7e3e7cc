/** A learner's go at one challenge: the run, and the help that they have had. It outlives a visit. */

/** @import { Bilingual, Lesson, Summary } from "./types.js" */
import * as api from "./api.js";
import { Player } from "./player.js";
import { earn } from "./progress.js";

export class Session {
  /** What the checker said of this very point of the run. @type {{ undo: number, then: number[] } | null} */
  advice = null;
  /** What a search found instead of a way to win. @type {Bilingual<Summary> | null} */
  proof = null;
  /** Why the last call for help had no answer. @type {unknown} */
  trouble = null;
  /** Called after each change of the run. @type {Player["changed"]} */
  changed = () => {};
  #isAsking = false;

  /**
   * @param {Lesson} lesson
   * @param {URLSearchParams} fields The session, as `fields` gave it.
   */
  constructor(lesson, fields) {
    this.lesson = lesson;
    this.hinted = fields.has("hint");
    /** The way that the checker showed, which earns nothing. */
    this.shown = fields.get("shown");
    this.wantsProof = fields.has("proof");
    this.player = new Player({ challenge: lesson.id }, fields);
    this.player.changed = (cause) => {
      const { path, scene } = this.player;
      if (cause !== "refresh") Object.assign(this, { advice: null, trouble: null });
      // Whoever begins again by hand makes the run their own.
      if (cause === "choice" && path.length === 1) this.shown = null;
      if (cause === "choice" && scene?.won && !this.isShown) earn("solved", lesson);
      this.changed(cause);
    };
  }

  /** The session, for the page's address. */
  get fields() {
    return {
      hint: Number(this.hinted),
      proof: Number(this.wantsProof),
      shown: this.shown,
      ...this.player.fields,
    };
  }

  get isShown() {
    return this.shown === this.player.path.join(".");
  }

  /** The lesson's words first; after that, the checker's next step from here. */
  async hint() {
    const isFirst = !this.hinted && this.lesson.hint;
    this.hinted = true;
    if (isFirst) return;
    const { path } = this.player;
    const way = await this.#way(path);
    if (way && path === this.player.path) this.advice = way;
  }

  async shortest() {
    const way = await this.#way([]);
    if (!way) return;
    this.shown = way.then.join(".");
    await this.player.load({ path: way.then, focus: null });
  }

  /** Asks again for the proof that an address says was on show. */
  async restoreProof() {
    if (this.wantsProof && !this.proof) await this.#way([]);
  }

  /**
   * Asks for a way to win, and keeps the reason if there is none.
   * @param {number[]} path
   */
  async #way(path) {
    if (this.#isAsking) return null;
    Object.assign(this, { trouble: null });
    this.#isAsking = true;
    try {
      const hint = await api.hint(this.player.subject, path);
      if (hint.kind === "way") return hint;
      if (hint.summary.en.verdict === "holds" && !this.wantsProof) earn("solved", this.lesson);
      Object.assign(this, { proof: hint.summary, wantsProof: true });
    } catch (error) {
      this.trouble = error;
    } finally {
      this.#isAsking = false;
    }
    return null;
  }
}
