/** The head of a challenge: its words, and the way through the course. */

/** @import { Lesson } from "../types.js" */
import { addressOf } from "../address.js";
import { announce, button, h, paragraphs, prose, redraw } from "../dom.js";
import { t } from "../language.js";
import { clear, has } from "../progress.js";

/**
 * @param {Lesson[]} lessons
 * @param {Lesson} lesson
 * @param {{ task: string, story: string? }} words
 */
export function intro(lessons, lesson, { task, story }) {
  const number = t.challenge.number(lessons.indexOf(lesson) + 1, lessons.length);
  return h(
    "div",
    { class: "intro" },
    h("div", {}, h("p", { class: "kicker" }, `${number} · ${lesson.title}`), h("h1", {}, prose(task))),
    trail(lessons, lesson),
    story && h("div", { class: "lead" }, paragraphs(story)),
  );
}

/**
 * @param {Lesson[]} lessons
 * @param {Lesson} current
 */
function trail(lessons, current) {
  const feats = (/** @type {Lesson} */ lesson) =>
    /** @type {const} */ (["solved", "fixed"]).filter((feat) => has(feat, lesson));
  const stop = (/** @type {Lesson} */ lesson, /** @type {number} */ index) => {
    const name = `${index + 1}. ${lesson.title}${feats(lesson)
      .map((feat) => ` (${t.challenge[feat]})`)
      .join("")}`;
    const attributes = {
      href: addressOf("challenges", lesson.id),
      class: feats(lesson).join(" "),
      title: name,
      "aria-label": name,
      "aria-current": lesson === current && "step",
      "data-key": `lesson-${lesson.id}`,
    };
    return h("a", attributes, index + 1);
  };
  const nav = h("nav", { class: "trail", "aria-label": t.nav.challenges });
  const act = () => {
    if (!confirm(t.challenge.sure)) return;
    clear(lessons);
    redraw(nav, lessons.map(stop));
    announce(t.challenge.cleared);
  };
  const hasProgress = lessons.some((lesson) => feats(lesson).length > 0);
  redraw(nav, lessons.map(stop), hasProgress && button("clear", { act, class: "link" }, t.challenge.clear));
  return nav;
}

/**
 * The link to whatever follows a challenge.
 * @param {Lesson[]} lessons
 * @param {Lesson} lesson
 */
export function onwards(lessons, lesson) {
  const next = lessons[lessons.indexOf(lesson) + 1];
  const href = next ? addressOf("challenges", next.id) : "#questions";
  const words = next ? t.challenge.next(next.title) : t.challenge.finish;
  return h("a", { class: "button primary", href, "data-key": "next" }, words);
}
