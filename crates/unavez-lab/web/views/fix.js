/** "Now fix it": the learner edits a challenge's code, and the checker judges it under the same faults. */

/** @import { Visit } from "../main.js" */
import { addressOf } from "../address.js";
import { h, redraw } from "../dom.js";
import { draftFor } from "../drafts.js";
import { Refusal } from "../errors.js";
import { t } from "../language.js";
import { intro, onwards } from "../parts/trail.js";
import { Workbench } from "../parts/workbench.js";
import { earn } from "../progress.js";

/** @param {Visit} visit */
export async function fix(visit) {
  const { lessons, place } = visit;
  const lesson = lessons.find(({ id, breaks }) => id === place && breaks);
  if (!lesson) throw new Refusal({ kind: "no-lesson" });
  const draft = await draftFor({ from: "fix", name: lesson.id }, visit);
  visit.left.throwIfAborted();
  const head = h("div");
  const drawHead = () => redraw(head, intro(lessons, lesson, { task: t.fix.title, story: t.fix.lead }));
  const exercise = {
    accepted() {
      earn("fixed", lesson);
      drawHead();
    },
    onwards: () => onwards(lessons, lesson),
  };
  drawHead();
  const workbench = new Workbench(draft, addressOf("fix", lesson.id), visit, exercise);
  return h("div", { class: "fix" }, head, workbench.element);
}
