/** The explorer on the user's own file. */

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { SERVER_ONLY, check, doubleClick, key, reload, scratch, shows, start, until } from "./lab.js";
import { BROKEN, ENDLESS, REPAIRED, VAST } from "./models.js";

const LINUX_ONLY = process.platform === "linux" ? SERVER_ONLY : { skip: "it reads /proc" };

async function explore(t, text, ...args) {
  const folder = scratch(t, { "charge.once": text });
  const path = join(folder, "charge.once");
  const lab = await start(t, path, ...args);
  return { ...lab, folder, path, page: await lab.open() };
}

/** Waits until a process stops using the processor. */
function fallsIdle(pid) {
  const ticks = () => readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15).join();
  return until(async () => ticks() === (await sleep(1000).then(ticks)), "the search has stopped");
}

test("only Save writes the file, once for a double click, and Ctrl+S is Save", SERVER_ONLY, async (t) => {
  const { page, path } = await explore(t, BROKEN);
  await check(page, "violated");
  await key(page, "source").fill(REPAIRED);
  await page.keyboard.press("Control+Enter");
  await check(page, "holds");
  await shows(page, ".differs", "lacks your edits");
  assert.equal(readFileSync(path, "utf8"), BROKEN);
  let saves = 0;
  page.on("request", (request) => (saves += request.url().endsWith("/save")));
  await doubleClick(key(page, "save"));
  await page.locator(".saved").waitFor();
  assert.equal(readFileSync(path, "utf8"), REPAIRED);
  assert.deepEqual([saves, await page.locator(".trouble, .differs").count()], [1, 0]);

  await key(page, "source").fill(BROKEN);
  await page.keyboard.press("Control+s");
  await until(() => readFileSync(path, "utf8") === BROKEN);
});

test("Check is about what is on disk, or says that it is not", SERVER_ONLY, async (t) => {
  const { page, path } = await explore(t, REPAIRED);
  await check(page, "holds");
  writeFileSync(path, BROKEN);
  await key(page, "check").click();
  await check(page, "violated");
  assert.equal(await key(page, "source").inputValue(), BROKEN);

  await key(page, "source").fill(REPAIRED);
  writeFileSync(path, `# theirs\n${BROKEN}`);
  await key(page, "check").click();
  await check(page, "holds");
  await shows(page, ".differs", "has changed since");
});

test("a verdict or an error goes when an import changes", SERVER_ONLY, async (t) => {
  const { page, folder } = await explore(
    t,
    `from keys import key\n${BROKEN.replace("act(req)", "act(req, key(req))")}`,
  );
  const write = (result) => writeFileSync(join(folder, "keys.once"), `def key(req):\n    return ${result}\n`);
  await shows(page, ".trouble", "keys");
  write("req.id");
  await key(page, "check").click();
  await check(page, "holds");
  assert.equal(await page.locator(".trouble").count(), 0);

  write("None");
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await check(page, "outdated");
  await key(page, "check").click();
  await check(page, "violated");
});

test("somebody else's newer edit survives Save, also after a reload", SERVER_ONLY, async (t) => {
  const { page, path } = await explore(t, BROKEN);
  await key(page, "source").fill(REPAIRED);
  await until(() => page.url().includes("edits="));
  writeFileSync(path, `# theirs\n${BROKEN}`);
  for (const leave of [
    () =>
      key(page, "questions")
        .click()
        .then(() => page.goBack()),
    () => reload(page),
  ]) {
    await leave();
    assert.equal(await key(page, "source").inputValue(), REPAIRED);
    await key(page, "save").click();
    await page.locator('[data-trouble="outdated"]').waitFor();
    assert.match(readFileSync(path, "utf8"), /theirs/);
  }
  page.once("dialog", (dialog) => dialog.accept());
  await key(page, "revert").click();
  await shows(page, ".editor .row", "theirs");
});

test("a tab of the lab's earlier file saves nothing", SERVER_ONLY, async (t) => {
  const { page, path, restart } = await explore(t, BROKEN);
  await check(page, "violated");
  await key(page, "source").fill(REPAIRED);
  const other = join(scratch(t, { "charge.once": BROKEN }), "charge.once");
  await restart(other);
  await until(async () => {
    await key(page, "save").click();
    return page.locator('.filebar [data-trouble="other-file"]').count();
  });
  assert.deepEqual(
    [path, other].map((file) => readFileSync(file, "utf8")),
    [BROKEN, BROKEN],
  );
  assert.equal(await key(page, "source").inputValue(), REPAIRED);
});

test("a link to the user's file opens in a lab that lacks it, with --set", SERVER_ONLY, async (t) => {
  const text = `KEYED = True\n${BROKEN.replace("act(req)", "act(req, req.id if KEYED else None)")}`;
  const { page, open, restart } = await explore(t, text, "--set", "KEYED=False");
  await key(page, "finding-0").click();
  await until(() => page.url().includes("run="));
  const link = page.url();
  await page.close();
  await restart();
  const reader = await open(link);
  await shows(reader, ".outcome", "acted twice");
  await shows(reader, ".checker", "KEYED=False");
  assert.equal(await key(reader, "source").inputValue(), text);
  assert.equal(await key(reader, "save").count(), 0);
});

test("a search stops on Cancel and with its tab", LINUX_ONLY, async (t) => {
  const { page, pid } = await explore(t, VAST);
  await shows(page, ".progress", "states");
  await key(page, "check").click();
  await check(page, "inconclusive");
  await fallsIdle(pid);
  await key(page, "check").click();
  await shows(page, ".progress", "states");
  await page.close();
  await fallsIdle(pid);
});

test("checks that fill the memory give it back", LINUX_ONLY, async (t) => {
  const { page, pid } = await explore(t, ENDLESS, "--max-memory", "120M");
  for (let round = 0; round < 3; round++) {
    if (round > 0) await key(page, "check").click();
    await check(page, "inconclusive");
    const [, kilobytes] = readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/);
    assert.ok(Number(kilobytes) < 60_000, `${kilobytes} kB are resident`);
  }
  await key(page, "source").fill(REPAIRED);
  await key(page, "check").click();
  await check(page, "holds");
});
