/** Starts a lab and a browser for the tests. `run` says in the environment which of each. */

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
// Later versions of Playwright send a command that Firefox ESR does not have.
import { chromium, firefox } from "playwright-core";

/** With `SITE`, the tests run against copies of that static site; with `FIREFOX`, in that browser. */
export const { UNAVEZ, CHROMIUM, FIREFOX, SITE, SITE_WRITER } = process.env;
assert(UNAVEZ && (CHROMIUM || FIREFOX), "set UNAVEZ and CHROMIUM, or use tests/browser/run");

export const SERVER_ONLY = { skip: Boolean(SITE) && "a site has no file and no server" };
export const SITE_ONLY = { skip: !SITE && "it is about the site" };

export const LOCALES = { en: "en-US", es: "es-AR" };
export const SCREENS = {
  phone: { width: 360, height: 740 },
  laptop: { width: 1366, height: 768 },
  projector: { width: 1920, height: 1080 },
};
/** How long anything may take on a busy machine, in milliseconds. */
const PATIENCE = Number(process.env.PATIENCE ?? 90_000);
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** A folder that goes away with the test, and has these files. */
export function scratch(test, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "unavez-lab-"));
  test.after(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

async function serveLab(port, args) {
  const server = spawn(UNAVEZ, ["lab", "--port", port, "--no-open", ...args], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  let said = "";
  server.stderr.on("data", (text) => (said += text));
  const ended = once(server, "close");
  const [address] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
  assert.match(String(address), /^http:\/\/127\.0\.0\.1:\d+/, said);
  return { address, pid: server.pid, stop: () => (server.kill("SIGKILL"), ended) };
}

/** Hands out the site's files and does nothing else, under a path that is not the root. */
async function serveSite(test, port, [option, lessons]) {
  const folder = option === "--lessons" ? scratch(test) : SITE;
  if (folder !== SITE) execFileSync(SITE_WRITER, [folder, join(SITE, "checker.wasm"), lessons]);
  const server = createServer(async ({ url }, response) => {
    const name = url.match(/^\/any\/path\/([\w/-]+\.\w+)?$/)?.[0].slice("/any/path/".length);
    const file = name === undefined ? "missing" : name || "index.html";
    const bytes = await readFile(join(folder, file)).catch(() => null);
    response
      .writeHead(bytes ? 200 : 404, { "Content-Type": TYPES[extname(file)] ?? "text/plain" })
      .end(bytes);
  });
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { address: `http://127.0.0.1:${server.address().port}/any/path/`, stop };
}

/** One browser serves all the tests of a file, since starting it takes longer than most of them. */
let launch;
const downloadsPath = mkdtempSync(join(tmpdir(), "unavez-downloads-"));
after(async () => {
  await (await launch)?.close();
  rmSync(downloadsPath, { recursive: true, force: true });
});

/** A lab whose pages end with the test, which fails if one has thrown or broken the policy. */
export async function start(test, ...args) {
  const serve = (port, args) => (SITE ? serveSite(test, port, args) : serveLab(port, args));
  const complaints = [];
  launch ??= FIREFOX
    ? firefox.launch({ channel: "moz-firefox", executablePath: FIREFOX, downloadsPath })
    : chromium.launch({ executablePath: CHROMIUM });
  const browser = await launch;
  let server = await serve("0", args);
  const { address, pid } = server;
  test.after(async () => {
    for (const context of browser.contexts()) await context.close();
    await server.stop();
    assert.deepEqual(complaints, []);
  });

  /** A page in a profile of its own, at a place of the lab or at a whole address. */
  async function open(place = "", options = {}) {
    const page = await browser.newPage({ locale: LOCALES.en, viewport: SCREENS.laptop, ...options });
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => {
      if (/Content.Security.Policy|Trusted/.test(message.text())) complaints.push(message.text());
    });
    page.on("request", (request) => {
      if (/^https?:/.test(request.url()) && !request.url().startsWith(address))
        complaints.push(request.url());
    });
    await page.goto(URL.canParse(place) ? place : `${address}#${place}`);
    return page;
  }

  /** Serves something else at the same address. */
  async function restart(...args) {
    await server.stop();
    server = await serve(new URL(address).port, args);
  }
  return { open, restart, stop: () => server.stop(), address, pid };
}

/** The control with this `data-key`. */
export const key = (page, name) => page.locator(`[data-key="${name}"]`);

/** Waits until the run on show has this many steps. */
export const steps = (page, count) => page.locator(`.controls[data-steps="${count}"]`).waitFor();

/** Waits until the editor's check is in this state. */
export const check = (page, state) => page.locator(`[data-check="${state}"]`).waitFor();

/** Presses the move of this mover that has these words, and waits for its step. */
export async function move(page, mover, words) {
  const before = Number(await page.locator(".controls").getAttribute("data-steps"));
  await page.locator(`[data-mover="${mover}"] .move`, { hasText: words }).first().click();
  await steps(page, before + 1);
}

/** Makes moves that are written as "mover words". */
export async function play(page, moves) {
  for (const words of moves) await move(page, ...words.split(/ (.*)/, 2));
}

/** Waits until an element has these words. */
export const shows = (page, selector, words) => page.locator(selector, { hasText: words }).first().waitFor();

/** By how many pixels the page is wider than the room that the screen and its scroll bar leave. */
export const overflow = (page, { width }) =>
  page.evaluate((width) => {
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth - Math.min(clientWidth, width);
  }, width);

/** Firefox's driver cannot say that a click is the second of two, so there it is one click. */
export const doubleClick = (locator, delay) => (FIREFOX ? locator.click() : locator.dblclick({ delay }));

/** Waits until a condition is true. */
export async function until(condition, what = String(condition)) {
  for (const end = Date.now() + PATIENCE; !(await condition()); await sleep(50))
    assert.ok(Date.now() < end, `never true: ${what}`);
}

/** Presses a control, and gives the texts of this many downloads by their names. */
export async function downloads(page, control, count) {
  const files = {};
  const keep = async (it) => (files[it.suggestedFilename()] = readFileSync(await it.path(), "utf8"));
  // Playwright hears of no download in Firefox, which writes each under its own name.
  const look = () => {
    for (const name of readdirSync(downloadsPath).filter((name) => !name.endsWith(".part"))) {
      const text = readFileSync(join(downloadsPath, name), "utf8");
      if (text) files[name] = text;
    }
  };
  for (const name of readdirSync(downloadsPath)) rmSync(join(downloadsPath, name));
  if (!FIREFOX) page.on("download", keep);
  await key(page, control).click();
  await until(() => (FIREFOX && look(), Object.keys(files).length === count), `${count} downloads`);
  page.off("download", keep);
  return files;
}

/** The text of the diagram on show. */
export async function drawn(page) {
  const source = await page.locator(".history img").getAttribute("src");
  return decodeURIComponent(source.slice(source.indexOf(",") + 1));
}

/** Loads the page anew, whatever it says about unsaved edits. */
export async function reload(page) {
  const accept = (dialog) => dialog.accept();
  page.on("dialog", accept);
  await page.reload();
  page.off("dialog", accept);
}
