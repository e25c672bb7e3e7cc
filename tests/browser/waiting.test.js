/** A lab that is slow, gone, or not needed any more. */

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { SERVER_ONLY, SITE, SITE_ONLY, check, key, move, play, shows, start, steps, until } from "./lab.js";
import { CHARGE_TWICE, REPAIRED, VAST } from "./models.js";

const isClear = async (page) => (await page.locator("#sign").textContent()) === "";

test("a slow hint shows a sign, which clears", async (t) => {
  const page = await (await start(t)).open("challenges/01-no-guard");
  await key(page, "hint").click();
  // Holds back each question until `release` is called, on its way to a server or to a worker.
  await page.evaluate(() => {
    const held = new Promise((resolve) => (globalThis.release = resolve));
    for (const [owner, name] of [
      [globalThis, "fetch"],
      [Worker.prototype, "postMessage"],
    ]) {
      const send = owner[name];
      owner[name] = function (...parts) {
        return held.then(() => send.apply(this, parts));
      };
    }
  });
  await key(page, "hint").click();
  await shows(page, "#sign", "Working");
  await page.evaluate(() => globalThis.release());
  await page.locator(".pointed").waitFor();
  await until(() => isClear(page));
});

test("a move is made once, whether a refresh comes before it or after", async (t) => {
  const page = await (await start(t)).open("challenges/01-no-guard");
  await steps(page, 0);
  const lengths = await page.evaluate(async () => {
    const { Player } = await import("./player.js");
    const subject = { challenge: "01-no-guard" };
    const player = new Player(subject);
    const after = (...requests) => Promise.all(requests).then(() => player.scene.lines.length);
    return [
      await after(player.refresh()),
      await after(player.refresh(), player.take(0), player.take(0)),
      await after(player.take(0), player.refresh()),
      await after(player.open(subject), player.take(0)),
    ];
  });
  assert.deepEqual(lengths, [0, 1, 2, 0]);
});

test("a stopped lab shows a sign, which clears when it is back", SERVER_ONLY, async (t) => {
  const { open, stop, restart } = await start(t);
  const page = await open("challenges/01-no-guard");
  await move(page, "sender", "order-1");
  await stop();
  await key(page, "shortest").click();
  await shows(page, "#sign", "does not answer");
  await key(page, "es").click();
  await shows(page, "#sign", "no responde");
  await restart();
  await until(() => isClear(page));
  await shows(page, ".tally", "1 paso");
  await move(page, "A", "act");
  assert.equal(await page.locator(".trouble").count(), 0);
});

test("once loaded, the site needs no network, not even for a new worker", SITE_ONLY, async (t) => {
  const { open, stop } = await start(t);
  const page = await open("challenges/01-no-guard");
  await steps(page, 0);
  await stop();
  await play(page, CHARGE_TWICE);
  await key(page, "explorer").click();
  await check(page, "violated");
  await key(page, "source").fill(VAST);
  await key(page, "check").click();
  await shows(page, ".progress", "states");
  await key(page, "source").fill(REPAIRED);
  await key(page, "check").click();
  await check(page, "holds");
});

test("the site is under 2 MB compressed", SITE_ONLY, () => {
  const files = readdirSync(SITE, { recursive: true }).filter((name) => name.includes("."));
  const bytes = files.reduce((sum, name) => sum + gzipSync(readFileSync(join(SITE, name))).length, 0);
  assert.ok(files.includes("checker.wasm") && bytes < 2_000_000, `${bytes} bytes`);
});
