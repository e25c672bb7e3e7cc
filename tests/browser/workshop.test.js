import assert from "node:assert/strict";
import { test } from "node:test";
import { LOCALES, downloads, key, shows, start } from "./lab.js";

const WORDS = {
  en: { send: "Send", retry: "Retry", verify: "Verify", reset: "Reset" },
  es: { send: "Enviar", retry: "Reintentar", verify: "Verificar", reset: "Reiniciar" },
};
const CASES = {
  normal: [
    { press: "send", counters: "1 1 0", confirmation: true, en: "Confirmed", es: "Confirmado" },
    { press: "retry", counters: "2 1 0", confirmation: true, en: "reused", es: "reutilizada" },
  ],
  changed: [
    { press: "send", counters: "1 1 0", confirmation: true, en: "Confirmed", es: "Confirmado" },
    { press: "retry", counters: "2 1 0", confirmation: true, en: "Rejected", es: "Rechazado" },
  ],
  lost: [
    { press: "send", counters: "1 1 0", confirmation: false, en: "No confirmation", es: "Sin confirmación" },
    { press: "retry", counters: "2 1 0", confirmation: false, en: "Held", es: "En espera" },
    { press: "verify", counters: "2 1 1", confirmation: true, en: "Record found", es: "Registro encontrado" },
    { press: "retry", counters: "3 1 1", confirmation: true, en: "reused", es: "reutilizada" },
  ],
};

const presses = (page, count) => page.locator(`.bench[data-presses="${count}"]`).waitFor();
const counters = async (page) => (await page.locator("[data-counter]").allTextContents()).join(" ");

for (const [lang, locale] of Object.entries(LOCALES)) {
  test(`every case of the first lesson, in the browser's language: ${locale}`, async (t) => {
    const page = await (await start(t)).open("", { locale });
    const press = (name) => page.getByRole("button", { name: WORDS[lang][name], exact: true }).click();
    for (const [scenario, rows] of Object.entries(CASES)) {
      await key(page, `scenario-${scenario}`).check();
      await page.locator(`.bench[data-scenario="${scenario}"]`).waitFor();
      for (const [index, row] of rows.entries()) {
        await press(row.press);
        await presses(page, index + 1);
        assert.equal(await counters(page), row.counters);
        assert.equal(await page.locator(`[data-confirmation="${row.confirmation}"]`).count(), 1);
        await shows(page, ".reply b", row[lang]);
        const spoken = await page.getByRole("status").textContent();
        assert.equal(spoken.match(/(?<=: )\d+/g).join(" "), row.counters);
      }
      await press("reset");
      await presses(page, 0);
      assert.equal(await counters(page), "0 0 0");
    }
  });
}

test("a prediction is judged, and switching language keeps the presses", async (t) => {
  const page = await (await start(t)).open();
  await key(page, "actions-1").check();
  await key(page, "send").click();
  await shows(page, ".reply", "prediction was right");
  await key(page, "actions-2").check();
  await key(page, "retry").click();
  await shows(page, ".reply", "Not what you predicted");
  await key(page, "es").click();
  await shows(page, ".reply", "No es lo que predijiste");
  assert.equal(await counters(page), "2 1 0");
  await page.reload();
  await shows(page, "h1", "¿Más intentos");
});

test("quick presses in a silly order are all counted", async (t) => {
  const page = await (await start(t)).open();
  await presses(page, 0);
  await page.evaluate(() => {
    for (const name of ["retry", "verify", "send", "send", "retry"]) {
      document.querySelector(`[data-key="${name}"]`).click();
    }
  });
  await presses(page, 5);
  assert.equal(await counters(page), "3 1 1");
  await shows(page, ".journal", "Nothing to retry");
});

test("the sheet downloads", async (t) => {
  const page = await (await start(t)).open();
  assert.match((await downloads(page, "sheet-comma", 1))["cases.csv"], /^\ufeff[^]*Retención de claves/);
});

test("half a prediction is told which half, and why", async (t) => {
  const page = await (await start(t)).open();
  for (const name of ["actions-2", "reply-confirmed"]) await key(page, name).check();
  await key(page, "send").click();
  await shows(page, ".reply", /✗ 2 actions. The total is 1: a new key leads to one action.*✓ “confirmed”/);
  await shows(page, ".journal td", "✗ 2 actions · ✓ “confirmed”");
  await key(page, "es").click();
  await shows(page, "[role=status]", "✗ 2 acciones");
});
