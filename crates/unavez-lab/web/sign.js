/** The sign at the foot of the screen, for as long as the lab is slow or does not answer. */

import { fixture } from "./dom.js";
import { t } from "./language.js";

/** How long an answer may take unannounced, and the pause between two calls to a silent lab, in ms. */
const GRACE = 300;
const RETRY = 1000;

/** Sends `back` when a silent lab answers again. */
export const connection = new EventTarget();

let overdue = 0;
let isLost = false;

export function drawSign() {
  const sign = fixture("sign");
  sign.className = isLost ? "notice bad" : "notice";
  sign.textContent = isLost ? t.trouble.unreachable : overdue ? t.trouble.working : "";
}

/**
 * @template T
 * @param {Promise<T>} answer
 */
export async function waiting(answer) {
  let counted = 0;
  const timer = setTimeout(() => {
    overdue += counted = 1;
    drawSign();
  }, GRACE);
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    overdue -= counted;
    if (counted) drawSign();
  }
}

/** @param {() => Promise<unknown>} probe */
export async function lost(probe) {
  if (isLost) return;
  isLost = true;
  drawSign();
  while (isLost) {
    await new Promise((resolve) => setTimeout(resolve, RETRY));
    await probe().then(
      () => (isLost = false),
      () => {},
    );
  }
  drawSign();
  connection.dispatchEvent(new Event("back"));
}
