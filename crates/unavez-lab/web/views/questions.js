/** The end of the course: what a team should ask of its own system. */

/** @import { Visit } from "../main.js" */
import { h } from "../dom.js";
import { t } from "../language.js";
import { sheetLinks } from "../parts/sheet.js";

/** @param {Visit} visit */
export function questions({ lessons }) {
  const item = (/** @type {typeof t.questions.list[number]} */ { ask, why, lesson }) => {
    const number = lessons.findIndex(({ id }) => id === lesson) + 1;
    const title = `${t.challenge.short(number)}: ${lessons[number - 1]?.title}`;
    const link = h("a", { href: `#challenges/${lesson}` }, title);
    return h("li", { class: "panel" }, h("h2", {}, ask), h("p", {}, why), link);
  };
  return h(
    "div",
    { class: "questions" },
    h(
      "div",
      { class: "intro" },
      h("div", {}, h("p", { class: "kicker" }, t.questions.kicker), h("h1", {}, t.questions.title)),
      h("p", { class: "lead" }, t.questions.lead),
    ),
    h("ol", {}, t.questions.list.map(item)),
    h(
      "div",
      { class: "onwards" },
      sheetLinks(),
      h("a", { class: "button primary", href: "#explorer" }, t.questions.explore),
    ),
  );
}
