/** Which challenges the learner has won and fixed. */

/** @import { Lesson } from "./types.js" */
import { forget, recall, remember } from "./memory.js";

/** @typedef {"solved" | "fixed"} Feat */

/** @type {(feat: Feat, lesson: Lesson) => boolean} */
export const has = (feat, { record }) => recall(`${feat}.${record}`) !== null;

/** @type {(feat: Feat, lesson: Lesson) => void} */
export const earn = (feat, { record }) => remember(`${feat}.${record}`, "yes");

/** @param {Lesson[]} lessons */
export function clear(lessons) {
  for (const { record } of lessons) for (const feat of ["solved", "fixed"]) forget(`${feat}.${record}`);
}
