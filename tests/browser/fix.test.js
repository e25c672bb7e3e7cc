import assert from "node:assert/strict";
import { test } from "node:test";
import { check, key, play, reload, shows, start, until } from "./lab.js";
import { CHARGE_TWICE } from "./models.js";

test("after a win the learner's code is broken again, refused or accepted", async (t) => {
  const page = await (await start(t)).open("challenges/01-no-guard");
  await play(page, CHARGE_TWICE);
  await key(page, "fix").click();
  const code = await key(page, "source").inputValue();
  assert.doesNotMatch(code, /expect/);
  async function submit(text, state) {
    await key(page, "source").fill(text);
    await key(page, "check").click();
    await check(page, state);
  }

  await submit(
    code
      .replace("    payments.act", "    if not payments.find(req):\n        payments.act")
      .replace("    return DONE", "    return REJECTED"),
    "violated",
  );
  await shows(page, ".outcome", "Not yet");
  assert.ok(await page.locator(".editor .note").count());

  await submit(`max_faults(0)\n${code}`, "weakened");
  await shows(page, ".dodges", "max_faults");
  assert.equal(await page.locator(".trail .fixed").count(), 0);

  const fixed = code.replace("act(req)", "act(req, key=req.id)");
  const before = page.url();
  await submit(fixed, "holds");
  await shows(page, ".verdict", "Accepted");
  await until(() => page.url() !== before);
  await reload(page);
  await shows(page, ".verdict", "Accepted");
  assert.equal(await page.locator(".trail .fixed").count(), 1);
  await key(page, "next").click();
  await shows(page, ".kicker", "Challenge 2");
});
