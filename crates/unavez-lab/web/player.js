/** A run that the user steers: the choices made, those taken back, and what the lab says of them. */

/** @import { Advised, Bilingual, Focus, Position, Scene, Subject } from "./types.js" */
import { numbers } from "./address.js";
import * as api from "./api.js";
import { Refusal } from "./errors.js";

/**
 * Why a run has changed: the user made a choice, moved it in another way or asked for its
 * what-if, or only the page asked again.
 * @typedef {"choice" | "jump" | "advice" | "refresh"} Cause
 */

export class Player {
  /** @type {number[]} */
  path = [];
  /** The choices that Redo would make. @type {number[]} */
  future = [];
  /** The finding that the run was loaded from. @type {Focus | null} */
  focus = null;
  /** The run after `path`. @type {Scene | null} */
  scene = null;
  /** The what-if of this very run, once it was asked for. @type {Bilingual<Advised> | null} */
  advice = null;
  /** Why the last request had no result. @type {unknown} */
  trouble = null;
  /** Whether a run was dropped because it is not one of this model. */
  misfit = false;
  /** Called after each change. @type {(cause: Cause) => void} */
  changed = () => {};
  /** @type {AbortController | null} */
  #asking = null;
  /** The last request, and whether it only asked again. */
  #latest = { isRefresh: false, done: Promise.resolve() };
  /** Undo and Redo wait their turn, so that a quick run of presses loses none. */
  #queue = Promise.resolve();

  /**
   * @param {Subject} subject
   * @param {URLSearchParams} [fields] The run, as `fields` gave it.
   */
  constructor(subject, fields) {
    this.subject = subject;
    if (!fields) return;
    this.path = numbers(fields.get("run"));
    this.future = numbers(fields.get("redo"));
    const [, at, property, of] = fields.get("finding")?.match(/^(\d{1,9})\.([^.]+)(?:\.(.+))?/) ?? [];
    if (property) this.focus = { property, of: of ?? null, at: Number(at) };
  }

  /** The run, for the page's address. */
  get fields() {
    const { path, future, focus } = this;
    return {
      finding: focus && [focus.at, focus.property, focus.of ?? []].flat().join("."),
      redo: future.join("."),
      run: path.join("."),
    };
  }

  /** @returns {Position} */
  get position() {
    return { path: this.path, focus: this.focus };
  }

  /**
   * Whether the run has moved, or its model has changed, since it had this path and scene.
   * @param {number[]} path
   * @param {Scene | null} scene
   */
  #hasLeft(path, scene) {
    return path !== this.path || scene?.stamp !== this.scene?.stamp;
  }

  /**
   * Makes one of the choices on show. While they are about to change, a press means nothing.
   * A refresh seldom changes them, so a press waits to see.
   * @param {number} choice
   */
  async take(choice) {
    const { path, scene } = this;
    while (this.#asking && this.#latest.isRefresh) await this.#latest.done;
    if (this.#asking || this.#hasLeft(path, scene)) return;
    const isRedone = choice === this.future[0];
    const focus = isRedone || this.path.length >= (this.focus?.at ?? 0) ? this.focus : null;
    await this.#go({ path: [...this.path, choice], focus }, isRedone ? this.future.slice(1) : [], "choice");
  }

  /**
   * Takes steps back, or with a positive number makes them again.
   * @param {number} steps
   */
  shift(steps) {
    this.#queue = this.#queue.then(() => {
      const all = [...this.path, ...this.future];
      const length = Math.max(0, this.path.length + steps);
      return this.#go({ path: all.slice(0, length), focus: this.focus }, all.slice(length), "jump");
    });
    return this.#queue;
  }

  /** @param {Position} position */
  load(position) {
    return this.#go(position, [], "jump");
  }

  /** Asks for the smallest change that would remove what the run has broken. */
  async advise() {
    const { subject, position, scene } = this;
    const answer = await api.advice(subject, position).then(
      (advice) => ({ advice, trouble: null }),
      (trouble) => ({ trouble }),
    );
    if (this.#hasLeft(position.path, scene)) return;
    Object.assign(this, answer);
    this.changed("advice");
  }

  /**
   * Asks again, after any move that is under way. If the model is no longer the one that the run
   * was made in, it starts over.
   */
  async refresh() {
    while (this.#asking && !this.#latest.isRefresh) await this.#latest.done;
    return this.#go(this.position, this.future, "refresh");
  }

  /**
   * Starts over with another model.
   * @param {Subject} subject
   */
  open(subject) {
    Object.assign(this, { subject, path: [], future: [], focus: null, scene: null, misfit: false });
    return this.#go(this.position, this.future, "refresh");
  }

  /**
   * Moves to a position. If the lab refuses a move, the run stays where it was.
   * @param {Position} position
   * @param {number[]} future
   * @param {Cause} cause
   */
  #go(position, future, cause) {
    this.#latest = { isRefresh: cause === "refresh", done: this.#ask(position, future, cause) };
    return this.#latest.done;
  }

  /**
   * @param {Position} position
   * @param {number[]} future
   * @param {Cause} cause
   * @returns {Promise<void>}
   */
  async #ask(position, future, cause) {
    this.#asking?.abort();
    const asking = (this.#asking = new AbortController());
    const { scene, trouble } = await api.scene(this.subject, position, asking.signal).then(
      (scene) => ({ scene, trouble: null }),
      (trouble) => ({ scene: null, trouble }),
    );
    if (asking.signal.aborted) return;
    const isStale = scene ? this.scene && scene.stamp !== this.scene.stamp : trouble instanceof Refusal;
    const isAsked = cause === "refresh";
    if (!isAsked || isStale || !this.scene) this.advice = null;
    if (isAsked && isStale && (position.path.length || future.length || position.focus)) {
      Object.assign(this, { path: [], future: [], focus: null, scene: null, misfit: true });
      return this.refresh();
    }
    if (scene) Object.assign(this, position, { scene, future, misfit: this.misfit && isAsked });
    else if (isAsked && isStale) this.scene = null;
    this.trouble = trouble;
    this.#asking = null;
    this.changed(cause);
  }
}
