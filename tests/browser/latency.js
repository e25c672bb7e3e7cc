/** Measures how long the lab takes to answer a step, as its page sees it. It asserts nothing: see `docs/lab.md`. */

import { test } from "node:test";
import { start } from "./lab.js";

/** Runs in the page, and gives the milliseconds of each step in each kind of run. */
async function measure() {
  const api = await import(new URL("api.js", location.href));
  const { lessons } = await api.contents();
  async function timed(times, ask) {
    const began = performance.now();
    const answer = await ask();
    times.push(performance.now() - began);
    return answer;
  }

  /** Makes up to this many choices, spread over those on offer. */
  async function wander(times, challenge, length) {
    const path = [];
    while (path.length <= length) {
      const { movers } = await timed(times, () => api.scene({ challenge }, { path }));
      const moves = movers
        .flatMap((mover) => mover.moves)
        .filter((move) => !move.faults.length || path.length % 5 === 4);
      if (moves.length === 0) return;
      path.push(moves[(path.length * 7) % moves.length].position);
    }
  }

  const [presses, challenges, long] = [[], [], []];
  for (let count = 1; count <= 60; count++) {
    const pressed = Array.from({ length: count }, (_, index) => ["send", "retry", "verify"][index % 3]);
    await timed(presses, () => api.workshop("lost", pressed));
  }
  for (const { id } of lessons.en) await wander(challenges, id, 30);
  await wander(long, "11-unbreakable", 300);
  return {
    "first lesson, up to 60 presses": presses,
    "challenges, runs of up to 30 steps": challenges,
    "challenge 11, a run of 300 steps": long,
  };
}

test("the time of a step", async (t) => {
  const page = await (await start(t)).open();
  await page.locator(".bench").waitFor();
  for (const [what, times] of Object.entries(await page.evaluate(measure))) {
    const sorted = times.toSorted((a, b) => a - b);
    const at = (share) => sorted[Math.floor((sorted.length - 1) * share)].toFixed(1);
    t.diagnostic(`${what}: ${times.length} steps, median ${at(0.5)} ms, slowest ${at(1)} ms`);
  }
});
