import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { LOCALES, SCREENS, key, move, overflow, shows, start, steps } from "./lab.js";

/** Each view in a telling state. */
const SIGHTS = {
  async workshop(page) {
    await key(page, "scenario-lost").check();
    await page.locator('[data-scenario="lost"]').waitFor();
    for (const name of ["send", "actions-2", "retry"]) await key(page, name).click();
    await page.locator('[data-presses="2"]').waitFor();
  },
  async "challenges/03-check-then-insert"(page) {
    await move(page, "sender", "order-1");
    await move(page, "A", "get");
    await move(page, "sender", /duplica/);
    await move(page, "B", "get");
    await move(page, "A", "put");
  },
  async "challenges/06-lease"(page) {
    await key(page, "shortest").click();
    await page.locator(".repair").waitFor();
  },
  async "challenges/11-unbreakable"(page) {
    await move(page, "sender", "invoice");
    await key(page, "shortest").click();
    await page.locator(".repair").waitFor();
  },
  async "explorer/example/dual_write"(page) {
    await key(page, "finding-0").click();
    await page.locator(".outcome").waitFor();
  },
  async "fix/02-lost-confirmation"(page) {
    await key(page, "check").click();
    await page.locator(".outcome").waitFor();
  },
  questions: (page) => page.locator(".questions").waitFor(),
};

/** Presses Tab or Shift+Tab until the focus is on such an element, and then Enter. */
async function reach(page, selector, words = "") {
  for (let tabs = 0; tabs < 80; tabs++) {
    if (await page.locator(`${selector}:focus`, { hasText: words }).count())
      return page.keyboard.press("Enter");
    const isAhead = await page
      .locator(selector, { hasText: words })
      .first()
      .evaluate((it) => document.activeElement.compareDocumentPosition(it) & it.DOCUMENT_POSITION_FOLLOWING);
    await page.keyboard.press(isAhead ? "Tab" : "Shift+Tab");
  }
  assert.fail(`Tab does not reach ${selector} ${words}`);
}

test("the keyboard alone plays the first lesson and wins a challenge", async (t) => {
  const page = await (await start(t)).open();
  await page.locator(".bench").waitFor();
  await reach(page, "button", "Send");
  await shows(page, '[role="status"]', "Attempts: 1. Actions: 1.");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  await shows(page, '[role="status"]', "Attempts: 2. Actions: 1.");

  await reach(page, "a", "On to the challenges");
  for (const [index, words] of ["order-1", "lost reply", "order-1", "payments.act"].entries()) {
    await steps(page, index);
    await reach(page, ".move", words);
  }
  await page.locator(".outcome h3:focus").waitFor();
  await shows(page, '[role="status"]', "payments acted twice");
  await reach(page, "a", "Next");
  await shows(page, ".kicker", "Challenge 2");
});

// With SCREENSHOTS set to a folder, this also leaves a picture of each view there.
for (const [screen, viewport] of Object.entries(SCREENS)) {
  test(`on a ${screen}, no view overflows or breaks a rule of axe`, async (t) => {
    const { open } = await start(t);
    const schemes = screen === "laptop" ? ["light", "dark"] : ["dark", "light"];
    for (const [index, [lang, locale]] of Object.entries(LOCALES).entries()) {
      for (const [place, arrange] of Object.entries(SIGHTS)) {
        const page = await open(place, { viewport, locale, colorScheme: schemes[index] });
        await arrange(page);
        const name = `${place.split("/").at(-1)}-${screen}-${lang}-${schemes[index]}`;
        const { SCREENSHOTS } = process.env;
        if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`), fullPage: true });
        assert.ok((await overflow(page, viewport)) <= 0, name);
        await page.evaluate(axe.source);
        const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
        const faults = violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`);
        assert.deepEqual(faults, [], name);
        await page.close();
      }
    }
  });
}
