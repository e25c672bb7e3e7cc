/** What a press brings is in view and can be read, on any screen. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  FIREFOX,
  LOCALES,
  SERVER_ONLY,
  overflow,
  UNAVEZ,
  check,
  drawn,
  key,
  play,
  scratch,
  shows,
  start,
  until,
} from "./lab.js";
import { BROKEN, CHARGE_TWICE } from "./models.js";

const PHONE = { width: 390, height: 720 };
const SHORT_LAPTOP = { width: 1366, height: 657 };

/** Waits until the start of an element is on the screen, with nothing but the page having scrolled. */
function inView(page, selector) {
  const isSeen = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= -1 && Math.min(bottom, top + 100) <= innerHeight + 1;
  };
  return until(() => page.locator(selector).first().evaluate(isSeen), `${selector} is in view`);
}

for (const viewport of [PHONE, SHORT_LAPTOP]) {
  test(`at ${viewport.width}×${viewport.height}, each result and each error comes into view`, async (t) => {
    const { open } = await start(t);
    const lesson = await open("workshop", { viewport });
    await key(lesson, "send").click();
    await inView(lesson, '[data-reply="done"]');

    const page = await open("challenges/01-no-guard", { viewport });
    await play(page, CHARGE_TWICE.slice(0, 3));
    await inView(page, ".last");
    await key(page, "hint").click();
    await inView(page, ".hint");
    await key(page, "hint").click();
    await inView(page, ".mover .hint");
    await inView(page, ".pointed");
    await page.locator(".pointed").click();
    await inView(page, ".outcome");

    const explorer = await open("explorer/example/reconcile_with_operator", { viewport });
    await check(explorer, "holds");
    await key(explorer, "source").fill(`${BROKEN})`);
    await explorer.keyboard.press("Control+Enter");
    await inView(explorer, ".trouble");
    await key(explorer, "source").fill(BROKEN);
    await explorer.keyboard.press("Control+Enter");
    await inView(explorer, ".verdict.violated");
    await key(explorer, "finding-0").click();
    await inView(explorer, ".outcome");
  });
}

test("on a phone a diagram is legible, and in Spanish it explains its English", async (t) => {
  const page = await (await start(t)).open("challenges/06-lease", { viewport: PHONE, locale: LOCALES.es });
  await key(page, "shortest").click();
  await page.locator(".outcome").waitFor();
  const scale = await page
    .locator(".history img")
    .evaluate((image) => image.clientWidth / image.getAttribute("width"));
  assert.ok(12 * scale >= 11, `its text has ${12 * scale} px`);
  const words = (await drawn(page)).replace(/<[^>]*>/g, " ").replace(/\s+/g, " ");
  for (const meaning of [/True: verdadero/, /pause: /, /insert: escribir/]) assert.match(words, meaning);
});

test("on a phone the HTML report is legible, and has a far invariant's source", SERVER_ONLY, async (t) => {
  const invariant = "@invariant\ndef never_paid():\n    return len(payments.done) == 0\n";
  const long = BROKEN.replace("act(req)", `act(req)  # ${"a remark that wraps ".repeat(4)}`);
  const folder = scratch(t, { "long.once": `${long}${"# more\n".repeat(60)}${invariant}` });
  const { stdout } = spawnSync(UNAVEZ, ["check", "long.once", "--format", "html"], { cwd: folder });
  writeFileSync(join(folder, "report.html"), stdout);
  const page = await (
    await start(t)
  ).open(pathToFileURL(join(folder, "report.html")).href, { viewport: PHONE });
  await shows(page, ".source .broken", "len(payments.done) == 0");
  assert.ok((await overflow(page, PHONE)) <= 0);
  const scale = await page
    .locator("svg")
    .first()
    .evaluate((svg) => svg.getScreenCTM().a);
  assert.ok(scale > 0.95, String(scale));
  const lefts = await page
    .locator("td", { hasText: "a remark" })
    .first()
    .evaluate((cell) => {
      const range = document.createRange();
      range.setStart(cell.firstChild, "    ".length);
      range.setEndAfter(cell.firstChild);
      return [...range.getClientRects()].map(({ left }) => left);
    });
  assert.ok(lefts.length > 1 && lefts.every((left) => left >= lefts[0]), String(lefts));
});

const EMULATES_COLOURS = { skip: Boolean(FIREFOX) && "Firefox cannot be told to force colours" };

test("with forced colours, what is selected still stands out", EMULATES_COLOURS, async (t) => {
  const page = await (await start(t)).open("workshop", { forcedColors: "active" });
  const look = (element) => {
    const { backgroundColor, borderBottomColor } = getComputedStyle(element);
    return `${backgroundColor} ${borderBottomColor}`;
  };
  async function differ(...selectors) {
    const looks = await Promise.all(selectors.map((it) => page.locator(it).first().evaluate(look)));
    assert.notEqual(...looks, selectors[0]);
  }
  await page.locator(".bench").waitFor();
  await differ(".chip :checked + span", ".chip :not(:checked) + span");
  await differ('.languages [aria-pressed="true"]', '.languages [aria-pressed="false"]');
  await differ("header [aria-current=page]", "header nav a:not([aria-current=page])");
  await key(page, "challenges").click();
  await page.locator(".controls").waitFor();
  await differ(".trail [aria-current=step]", ".trail a:not([aria-current=step])");
});
