/** What the checker concluded: about one run, or about all of them. */

/** @import { Advised, Story, Summary } from "../types.js" */
/** @import { Child } from "../dom.js" */
import { button, capital, h, prose } from "../dom.js";
import { t } from "../language.js";

/**
 * A notice that takes the focus when it appears.
 * @param {string} tone
 * @param {string} kicker
 * @param {string} title
 * @param {...Child} children
 */
export function outcome(tone, kicker, title, ...children) {
  const heading = h(
    "h3",
    { tabindex: -1, "data-key": "outcome" },
    h("small", {}, kicker),
    " ",
    capital(title),
  );
  return h("div", { class: `notice outcome ${tone}` }, heading, ...children);
}

/**
 * @param {Story} story
 * @param {boolean} withRemedy
 */
export function explanation({ harm, why, remedy }, withRemedy) {
  return [
    h("p", { class: "harm" }, prose(harm)),
    h("p", {}, prose(why)),
    withRemedy && remedy && h("p", {}, h("b", {}, t.board.remedy), " ", prose(remedy)),
  ];
}

/**
 * The change that the checker has tried on a failing run, or the button that asks for one.
 * @param {Story} story
 * @param {Advised | undefined} advised
 * @param {() => unknown} ask
 */
export function whatIf(story, advised, ask) {
  // With timing, the check gives thresholds instead.
  if (story.lines[0]?.time) return null;
  if (!advised) return h("div", { class: "toolbar" }, button("what-if", { act: ask }, t.board.askWhatIf));
  const { what_if } = advised.story;
  const words = what_if ? `${what_if.sentence} ${what_if.how}` : t.board.noWhatIf;
  return h("p", { class: "tried", tabindex: -1, "data-key": "what-if" }, prose(words));
}

/** @param {Summary} summary */
export function grounds({ meaning, scope }) {
  return [
    meaning.map((text) => h("p", {}, prose(text))),
    h(
      "ul",
      { class: "scope" },
      scope.map((text) => h("li", {}, prose(text))),
    ),
  ];
}
