/** The parts of a run in play that the challenges and the explorer share. */

/** @import { Scene } from "../types.js" */
/** @import { Cause, Player } from "../player.js" */
/** @import { Child } from "../dom.js" */
import { announce, button, h, isSilent, keyed, panel, reveal } from "../dom.js";
import { t } from "../language.js";
import { diagram, sentence, stepList } from "./diagram.js";
import { spokenAccounts } from "./state.js";

/**
 * The panel in which the user moves.
 * @param {Player} player
 * @param {Scene} scene
 * @param {...Child} children
 */
export function controls(player, scene, ...children) {
  const atStart = player.path.length === 0;
  const last = scene.lines.at(-1);
  return h(
    "section",
    { class: "panel controls", "data-steps": scene.lines.length },
    h("div", { class: "heading" }, h("h2", {}, t.board.yourMove), h("p", { class: "tally" }, tally(scene))),
    h(
      "div",
      { class: "toolbar" },
      button("undo", { act: () => player.shift(-1), off: atStart, repeats: true }, t.board.undo),
      button(
        "redo",
        { act: () => player.shift(1), off: player.future.length === 0, repeats: true },
        t.board.redo,
      ),
      button("restart", { act: () => player.shift(-Infinity), off: atStart }, t.board.restart),
    ),
    player.misfit && h("p", { class: "notice warn misfit" }, t.board.misfit),
    h("p", { class: "last" }, last ? [t.board.last, " ", h("code", {}, sentence(last))] : t.board.begin),
    ...children,
  );
}

/** @param {Scene} scene */
function tally({ lines, faults, faults_left }) {
  return t.board.tally(lines.length, faults, faults + faults_left);
}

/**
 * @param {Scene} scene
 * @param {...Child} children
 */
export function history(scene, ...children) {
  const steps = scene.diagram && [
    diagram(scene.diagram),
    stepList(scene.story?.lines ?? scene.lines, scene.lines.length),
  ];
  return panel("history", t.board.history, steps || h("p", { class: "empty" }, t.board.noSteps), ...children);
}

/**
 * Redraws after a step, shows and says what happened, and leaves the focus where the next key is of use.
 * @param {HTMLElement} view
 * @param {Player} player
 * @param {Cause} cause
 * @param {() => void} draw
 */
export function advance(view, player, cause, draw) {
  const moved = view.querySelector(".move:focus") !== null;
  const hadOutcome = keyed(view, "outcome") !== null;
  draw();
  const { scene } = player;
  if (cause === "advice") {
    const answer = view.querySelector(".trouble") ?? keyed(view, "what-if");
    keyed(view, "what-if")?.focus({ preventScroll: true });
    return reveal(answer);
  }
  const outcome = hadOutcome ? null : keyed(view, "outcome");
  if (cause !== "refresh")
    reveal(view.querySelector(".trouble") ?? outcome?.parentElement ?? view.querySelector(".last"));
  // Asking again is no news, but a status that was cleared, as by a change of language, is said anew.
  if (!scene || player.trouble || (cause === "refresh" && (scene.lines.length === 0 || !isSilent()))) return;
  const last = scene.lines.at(-1);
  const story = scene.story && `${scene.story.title}: ${scene.story.harm}.`;
  announce([last && `${sentence(last)}.`, `${tally(scene)}.`, spokenAccounts(scene.state), story].join(" "));
  if (!moved) return;
  const stays = view.querySelector(".move:focus");
  const next = outcome ?? stays ?? view.querySelector(".move") ?? keyed(view, "undo");
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}
