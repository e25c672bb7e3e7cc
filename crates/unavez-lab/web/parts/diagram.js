/** A run as a sequence diagram, and in words. */

/** @import { Line } from "../types.js" */
import { h } from "../dom.js";
import { t } from "../language.js";

/** The diagram's pixels to one em, at full size and at the smallest that can still be read. */
const SCALE = { full: 14, least: 17 };

/**
 * Shows the lab's SVG as an image, where nothing in it can run or reach the page.
 * @param {string} svg
 */
export function diagram(svg) {
  const [width, height] = ["width", "height"].map((side) => Number(svg.match(` ${side}="(\\d+)"`)?.[1]));
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  const image = h("img", { src, alt: t.board.diagram, width, height, decoding: "sync" });
  image.style.maxWidth = `${Number(width) / SCALE.full}em`;
  image.style.minWidth = `${Number(width) / SCALE.least}em`;
  return h("div", { class: "diagram", tabindex: 0, role: "group", "aria-label": t.board.diagram }, image);
}

/** @param {Line} line */
export function sentence({ time, actor, text, result, marks }) {
  const remarks = marks.map((mark) => (mark.kind === "fault" ? `⚡ ${mark.text}` : mark.text));
  return [...(time ? [time] : []), `${actor}: ${text}${result ? ` → ${result}` : ""}`, ...remarks].join(
    " · ",
  );
}

/**
 * @param {Line[]} lines
 * @param {number} taken
 */
export function stepList(lines, taken) {
  const items = lines.map((line, index) =>
    h("li", {}, sentence(line), index >= taken && h("i", {}, ` (${t.board.ahead})`)),
  );
  const summary = h("summary", { "data-key": "steps-summary" }, t.board.inWords);
  return h("details", { class: "steps", "data-key": "steps" }, summary, h("ol", {}, items));
}
