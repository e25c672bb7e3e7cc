import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import {
  SERVER_ONLY,
  UNAVEZ,
  check,
  doubleClick,
  downloads,
  drawn,
  key,
  move,
  play,
  scratch,
  shows,
  start,
  steps,
} from "./lab.js";
import { BROKEN, ENDLESS, RACE, REPAIRED, VAST, typed } from "./models.js";

/** Saves the run, and gives the printed command to a shell in the folder of the downloads. */
async function replay(t, page, files) {
  const cwd = scratch(t, await downloads(page, "trace", files));
  const command = await page.locator(".command").textContent();
  const env = { PATH: `${dirname(UNAVEZ)}:${process.env.PATH}` };
  const { status, stderr } = spawnSync("sh", ["-c", command], { cwd, env, encoding: "utf8" });
  assert.equal(stderr, "");
  return status;
}

test("edit, meet an error at its line, mend it and check again", async (t) => {
  const page = await typed(await start(t), BROKEN);
  await check(page, "violated");
  await key(page, "source").fill(BROKEN.replace("return DONE", "return DONE)"));
  await check(page, "outdated");
  await page.locator('.row.wrong[data-line="7"]').waitFor();
  await shows(page, ".trouble", "line 7");

  await key(page, "source").fill(REPAIRED);
  await page.keyboard.press("Control+Enter");
  await check(page, "holds");
  assert.equal(await page.locator(".trouble, .row.wrong").count(), 0);
});

test("Tab indents, Shift+Tab takes it back, and Escape lets Tab leave", async (t) => {
  const page = await (await start(t)).open("explorer/example/no_guard");
  const source = key(page, "source");
  await source.fill("a\nb");
  for (const [keys, text] of [
    [["Tab"], "a\nb   "],
    [["Control+a", "Tab"], "    a\n    b   "],
    [["Shift+Tab"], "a\nb   "],
    [["Escape", "Tab"], "a\nb   "],
  ]) {
    for (const pressed of keys) await page.keyboard.press(pressed);
    assert.equal(await source.inputValue(), text, String(keys));
  }
  assert.equal(await page.locator("textarea:focus").count(), 0);
});

test("a loaded finding marks its lines and its harm, and state and diagram end at one step", async (t) => {
  const page = await (await start(t)).open("explorer");
  await key(page, "model").selectOption("example/recipes/redis_lock_tempting");
  await shows(page, ".editor", "Redis");
  await key(page, "finding-0").click();
  await page.locator(".outcome").waitFor();
  const taken = Number(await page.locator(".controls").getAttribute("data-steps"));
  const picture = await drawn(page);
  assert.match(picture, /point of no return/);
  assert.equal(picture.match(/data-step=/g).length, taken);

  await key(page, "model").selectOption("example/timeout_as_failure");
  await shows(page, ".finding", "REJECTED");
  await key(page, "finding-0").click();
  await shows(page, ".editor .row", /return REJECTED.*step 3/);
  const colour = await page
    .locator(".harmed td")
    .last()
    .evaluate((cell) => getComputedStyle(cell).color);
  const [red, green] = colour.match(/\d+/g).map(Number);
  assert.ok(red > 2 * green, colour);
});

test("a what-if and its lines come with a finding, and on request with a run that was played", async (t) => {
  const page = await (await start(t)).open("explorer/example/check_then_insert");
  await key(page, "finding-0").click();
  await shows(page, ".tried", /^If .*finding 2 would remain/);
  await shows(page, ".editor .row.what-if", "ops.");

  await key(page, "restart").click();
  await steps(page, 0);
  assert.equal(await page.locator(".row.what-if").count(), 0);
  await play(page, RACE);
  await key(page, "what-if").click();
  await shows(page, ".tried", /^If /);
  await key(page, "es").click();
  await shows(page, ".tried", /^Si /);
  await shows(page, ".editor .row.what-if", "ops.");
});

test("the printed command replays a run of a built-in or edited model", async (t) => {
  const page = await typed(await start(t), BROKEN);
  await key(page, "finding-0").click();
  await shows(page, ".outcome", "acted twice");
  assert.equal(await replay(t, page, 2), 1);

  await key(page, "restart").click();
  await steps(page, 0);
  await move(page, "sender", "order-2");
  await move(page, "A", "act");
  await shows(page, ".services", "order-2");
  assert.equal(await replay(t, page, 2), 0);
});

test("the printed command finds the user's file, wherever and however named", SERVER_ONLY, async (t) => {
  const folder = join(scratch(t), "Ana's $models");
  mkdirSync(folder);
  writeFileSync(join(folder, "shared.once"), "ONE = 1\n");
  writeFileSync(join(folder, "my charge.once"), `from shared import ONE\n${BROKEN}`);
  const page = await (await start(t, join(folder, "my charge.once"))).open();
  await key(page, "finding-0").click();
  await page.locator(".outcome").waitFor();
  assert.equal(await replay(t, page, 1), 1);

  await key(page, "source").fill(
    `from shared import ONE\n${BROKEN.replace("payments.act", "payments.find(req); payments.act")}`,
  );
  await key(page, "check").click();
  await key(page, "finding-0").click();
  await page.locator(".outcome").waitFor();
  assert.equal(await replay(t, page, 3), 1);
});

test("a long check blocks no step, outlives a change of language, and Cancel ends it once", async (t) => {
  const page = await typed(await start(t), VAST);
  await shows(page, ".progress", "states");
  await move(page, "sender", "order-7");
  await key(page, "es").click();
  await shows(page, ".progress", "estados");
  await doubleClick(key(page, "check"), 100);
  await check(page, "inconclusive");
  await key(page, "en").click();
  await shows(page, ".verdict", "Inconclusive");
  await move(page, "A", "act");
  assert.equal(await page.locator(".checker").getAttribute("data-check"), "inconclusive");
});

test("an endless model is told what grows", async (t) => {
  const page = await typed(await start(t), ENDLESS);
  await check(page, "inconclusive");
  await shows(page, ".checker", "clock.now");
});

test("a model's text stays text", async (t) => {
  const markup = "</text><u id=x>&amp;</u>";
  const page = await typed(await start(t), `request("${markup}")\n${BROKEN}`);
  await key(page, "finding-0").click();
  for (const part of [".outcome", ".accounts", ".services", ".editor", ".findings"])
    await shows(page, part, markup);
  await page.locator(".history img").evaluate((image) => image.decode());
  await key(page, "source").fill(`assume_no("${markup}")\n${BROKEN}`);
  await shows(page, ".trouble", markup);
  assert.equal(await page.locator("u").count(), 0);
});
