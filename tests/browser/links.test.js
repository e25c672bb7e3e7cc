/** The address holds what is on show. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { check, key, play, reload, shows, start, steps, until } from "./lab.js";
import { BROKEN, CHARGE_TWICE, REPAIRED, typed } from "./models.js";

test("a reload keeps the first lesson's presses and predictions", async (t) => {
  const page = await (await start(t)).open("workshop/lost");
  for (const name of ["send", "reply-held", "retry"]) {
    await key(page, name).click();
    if (name === "send") await page.locator('[data-presses="1"]').waitFor();
  }
  await page.locator('[data-presses="2"]').waitFor();
  await page.reload();
  await shows(page, '[data-scenario="lost"][data-presses="2"] .reply', /Held.*was right/);
});

test("a challenge's run survives reload and Back, and its link earns the reader nothing", async (t) => {
  const { open } = await start(t);
  const page = await open("challenges/01-no-guard");
  await play(page, CHARGE_TWICE);
  const reader = await open(page.url());
  await shows(reader, ".outcome", "acted twice");
  assert.equal(await reader.locator(".solved").count(), 0);

  await key(page, "undo").click();
  await steps(page, 3);
  await key(page, "questions").click();
  await shows(page, "h1", "your own system");
  await page.reload();
  await page.goBack();
  await steps(page, 3);
  await key(page, "redo").click();
  await steps(page, 4);
});

test("an edited model travels with its counterexample", async (t) => {
  const lab = await start(t);
  const text = `request("año ✓")\n${BROKEN}`;
  const page = await typed(lab, text);
  await key(page, "finding-0").click();
  await until(() => page.url().includes("run="));
  assert.match(page.url(), /^[\w:/.#?&=%-]+\w$/);
  const reader = await lab.open(page.url());
  await shows(reader, ".outcome", "acted twice for año ✓");
  assert.equal(await key(reader, "source").inputValue(), text);

  await key(page, "source").fill(REPAIRED);
  await until(() => !page.url().includes("run="));
  await reload(page);
  await check(page, "holds");
  assert.equal(await key(page, "source").inputValue(), REPAIRED);
});

test("a link that is wrong says so", async (t) => {
  const { open } = await start(t);
  for (const [place, selector] of [
    ["challenges/01-no-guard?run=0.99", '[data-steps="0"] .misfit'],
    [`workshop/lost?presses=${"send.".repeat(99)}`, '[data-presses="0"]'],
    ["challenges/gone", '[data-trouble="no-lesson"]'],
    ["explorer/example/no_guard?text=eJxLTEpO", '[data-trouble="damaged-link"]'],
  ])
    await (await open(place)).locator(selector).waitFor();
});
