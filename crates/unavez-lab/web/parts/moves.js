/** The buttons that decide who steps next, or which fault strikes. */

/** @import { Move, Mover, Scene, Suspended } from "../types.js" */
/** @import { Player } from "../player.js" */
import { button, h, prose } from "../dom.js";
import { t } from "../language.js";
import { badge } from "./code.js";

/** The move that a hint marks, and what it says beside it. @typedef {{ choice?: number, words: string }} Pointer */

/**
 * @param {Player} player
 * @param {Scene} scene
 * @param {Pointer | false} [pointer]
 */
export function moves(player, scene, pointer = false) {
  return [
    scene.movers.map((mover) => card(player, mover, scene.state.attempts, pointer)),
    scene.left_out > 0 && h("p", { class: "quiet" }, t.board.leftOut(scene.left_out)),
    scene.movers.every((mover) => mover.moves.length === 0) && h("p", { class: "quiet" }, t.board.noMoves),
    glossary(scene),
  ];
}

/**
 * @param {Player} player
 * @param {Mover} mover
 * @param {Suspended[]} attempts
 * @param {Pointer | false} pointer
 */
function card(player, mover, attempts, pointer) {
  const pointed = pointer && mover.moves.find((move) => move.position === pointer.choice);
  const id = mover.kind === "attempt" ? mover.name : mover.kind;
  const running = attempts.find(({ attempt }) => attempt.name === id);
  const name = mover.kind === "attempt" ? t.board.attempt(id) : t.board[mover.kind];
  const sorted = mover.moves.toSorted((a, b) => a.faults.length - b.faults.length);
  const buttons = sorted.map((move, index) => {
    const kinds = ["move", move.faults.length ? "fault" : "plain", move === pointed && "pointed"];
    const options = {
      act: () => player.take(move.position),
      class: kinds.filter(Boolean).join(" "),
      title: move.faults[0]?.meaning,
    };
    return button(`move-${id}-${index}`, options, label(move, mover));
  });
  return h(
    "div",
    { class: "mover", role: "group", "aria-label": name, "data-mover": id },
    h("div", { class: "who" }, running && badge(id), h("b", {}, name), running && whereabouts(running)),
    h("div", { class: "options" }, buttons),
    pointed && h("p", { class: "notice hint" }, pointer.words),
  );
}

/**
 * What each fault on offer means.
 * @param {Scene} scene
 */
function glossary({ movers }) {
  const faults = movers.flatMap((mover) => mover.moves).flatMap((move) => move.faults);
  const meanings = new Map(faults.flatMap(({ title, meaning }) => (meaning ? [[title, meaning]] : [])));
  const entries = [...meanings].map(([title, meaning]) =>
    h("p", {}, h("b", {}, `${title}: `), prose(meaning)),
  );
  const summary = h("summary", { "data-key": "glossary-summary" }, t.board.glossary);
  return entries.length > 0 && h("details", { class: "glossary", "data-key": "glossary" }, summary, entries);
}

/** @param {Suspended} running */
function whereabouts({ attempt, locals, blocked }) {
  const { role, request, process } = attempt;
  const own = locals.filter(({ value }) => value !== request).map(({ name, value }) => `${name} = ${value}`);
  const facts = [role, request, process && t.board.process(process), ...own, blocked && t.board.waits];
  return h("span", { class: "quiet" }, facts.filter(Boolean).join(" · "));
}

/**
 * A fault of an attempt is named alone, since the step that it strikes stands beside it.
 * @param {Move} move
 * @param {Mover} mover
 */
function label({ text, starts, handler, process, picks, faults }, mover) {
  const verb = mover.kind === "sender" ? t.board.deliver : t.board.start;
  const deed = starts ? h("span", {}, `${verb} `, h("code", {}, text)) : h("code", {}, text);
  const struck = faults.map((fault) => fault.title).join(" + ");
  const icon = h("span", { class: "icon", "aria-hidden": true });
  const picked = picks.length > 0 && h("code", {}, picks.join(", "));
  const where = [handler && `→ ${handler}`, process && t.board.process(process)].filter(Boolean).join(" · ");
  const rest = [picked, where && h("span", {}, where)];
  if (!struck) return [icon, deed, ...rest];
  return [icon, h("span", {}, struck), mover.kind !== "attempt" && h("code", {}, text), ...rest];
}
