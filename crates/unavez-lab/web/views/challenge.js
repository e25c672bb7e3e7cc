/** A challenge: the learner schedules a model until it breaks, or learns why it cannot. */

/** @import { CodeLine, Lesson, Scene, Summary } from "../types.js" */
/** @import { Visit } from "../main.js" */
import { addressOf, write } from "../address.js";
import { announce, button, h, keyed, panel, paragraphs, redraw, reveal } from "../dom.js";
import { Refusal } from "../errors.js";
import { lang, t } from "../language.js";
import { recall, remember } from "../memory.js";
import { advance, controls, history } from "../parts/board.js";
import { listing } from "../parts/code.js";
import { moves } from "../parts/moves.js";
import { accounts, services } from "../parts/state.js";
import { intro, onwards } from "../parts/trail.js";
import { trouble } from "../parts/trouble.js";
import { explanation, grounds, outcome, whatIf } from "../parts/verdict.js";
import { Session } from "../session.js";

/** The latest session of each lesson, by its record. @type {Map<string, Session>} */
const sessions = new Map();

/** @param {Visit} visit */
export function challenge({ lessons, place, fields, owner, left }) {
  const named = (/** @type {string | null} */ id) => lessons.find((lesson) => lesson.id === id);
  const lesson = place ? named(place) : (named(recall("challenge")) ?? lessons[0]);
  if (!lesson) throw new Refusal({ kind: "no-lesson" });
  remember("challenge", lesson.id);
  // The run of an address is not taken into another lesson that has since got the same name.
  const isForeign = (fields.get("of") ?? lesson.record) !== lesson.record;
  const own = owner instanceof Session && owner.lesson.record === lesson.record && owner;
  const session =
    own ||
    (fields.size === 0 && sessions.get(lesson.record)) ||
    new Session(lesson, isForeign ? new URLSearchParams() : fields);
  sessions.set(lesson.record, session);
  return new Challenge(lessons, lesson, session, left).element;
}

class Challenge {
  element = h("div", { class: "challenge" });

  /**
   * @param {Lesson[]} lessons
   * @param {Lesson} lesson
   * @param {Session} session
   * @param {AbortSignal} left
   */
  constructor(lessons, lesson, session, left) {
    this.lessons = lessons;
    this.lesson = lesson;
    this.session = session;
    this.left = left;
    session.changed = (cause) =>
      left.aborted || advance(this.element, session.player, cause, () => this.#draw());
    this.#draw();
    void session.restoreProof().then(() => session.player.refresh());
  }

  #draw() {
    const { lessons, lesson, session } = this;
    const { player, fields } = session;
    const of = lesson.record !== lesson.id && Object.values(fields).some(Boolean) && lesson.record;
    write(addressOf("challenges", lesson.id), { of, ...fields }, session);
    redraw(
      this.element,
      intro(lessons, lesson, lesson),
      trouble(player.trouble ?? session.trouble),
      player.scene && this.#board(player.scene),
    );
  }

  /** @param {Scene} scene */
  #board(scene) {
    const { lesson, session } = this;
    const { player, advice, proof } = session;

    const edit = h("a", { href: addressOf("explorer", `lesson/${lesson.id}`) }, t.challenge.edit);
    const code = h(
      "section",
      { class: "panel source" },
      h("div", { class: "heading" }, h("h2", {}, t.board.code), edit),
      listing(lesson.code, {
        attempts: scene.state.attempts,
        notes: scene.won ? (player.advice?.[lang] ?? scene).notes : [],
      }),
      h("p", { class: "quiet" }, t.challenge.legend),
    );
    const pointer = advice?.undo === 0 && {
      choice: advice.then[0],
      words: t.challenge.pointed(advice.then.length),
    };
    const play = controls(player, scene, this.#outcome(scene), !scene.won && moves(player, scene, pointer));
    play.append(accounts(scene) ?? "", ...(scene.won ? [] : this.#help()));
    return h(
      "div",
      { class: "board" },
      h("div", { class: "column" }, code, history(scene)),
      h(
        "div",
        { class: "column" },
        proof && this.#answer(proof[lang]),
        play,
        scene.won && this.#repair(),
        services(scene.state, { brief: true }),
      ),
    );
  }

  /** @param {Scene} scene */
  #outcome({ story, won }) {
    const { lesson, session } = this;
    if (!story) return null;
    if (!won)
      return outcome("warn", t.challenge.other, story.title, h("p", {}, t.challenge.notTheGoal(story.harm)));
    const fix = { class: "button primary", href: addressOf("fix", lesson.id), "data-key": "fix" };
    return outcome(
      "bad",
      session.isShown ? t.challenge.shown : t.challenge.won,
      story.title,
      explanation(story, !lesson.lesson),
      whatIf(story, session.player.advice?.[lang], () => session.player.advise()),
      lesson.breaks && h("div", { class: "toolbar" }, h("a", fix, t.challenge.fix)),
    );
  }

  /** @param {Summary} summary */
  #answer(summary) {
    const holds = summary.verdict === "holds";
    const title = holds ? t.challenge.unbreakable : summary.headline;
    return [
      outcome(holds ? "good" : "warn", t.challenge.checker, title, ...grounds(summary)),
      holds && this.#repair(),
    ];
  }

  #help() {
    const { lesson, session } = this;
    const { hinted, advice } = session;
    const buttons = h(
      "div",
      { class: "toolbar helpers" },
      button(
        "hint",
        { act: () => this.#ask(session.hint()) },
        hinted ? t.challenge.nextStep : t.challenge.hint,
      ),
      button("shortest", { act: () => this.#ask(session.shortest()) }, t.challenge.shortest),
    );
    const said = [hinted && lesson.hint, advice?.undo && t.challenge.goBack(advice.undo)].flatMap((text) =>
      text ? paragraphs(text) : [],
    );
    return said.length ? [buttons, h("div", { class: "notice hint" }, said)] : [buttons];
  }

  #repair() {
    const { lessons } = this;
    const { lesson, repair } = this.lesson;
    const next = lessons[lessons.indexOf(this.lesson) + 1];
    const textOf = (/** @type {CodeLine[]} */ code) =>
      code.flatMap((line) => (line.change === "removed" ? [] : line.text)).join("\n");
    const isNext = repair && next && textOf(repair) === textOf(next.code);
    return panel(
      "repair",
      isNext ? t.challenge.doubtfulRepair : repair ? t.challenge.repair : t.challenge.moral,
      lesson && paragraphs(lesson),
      repair && listing(repair),
      onwards(lessons, this.lesson),
    );
  }

  /**
   * Waits for help, and brings it into view.
   * @param {Promise<void>} help
   */
  async #ask(help) {
    const { element, session } = this;
    await help;
    if (this.left.aborted) return;
    this.#draw();
    const find = (/** @type {string} */ selector) =>
      /** @type {HTMLElement?} */ (element.querySelector(selector));
    const isOver = session.proof || session.player.scene?.won;
    const answer = find(".trouble") ?? (isOver ? find(".outcome") : (find(".mover .hint") ?? find(".hint")));
    (isOver ? keyed(element, "outcome") : find(".pointed"))?.focus({ preventScroll: true });
    if (answer?.matches(".hint")) announce(answer.textContent);
    reveal(answer?.closest(".mover") ?? answer);
  }
}
