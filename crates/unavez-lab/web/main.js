/** The frame of the page: navigation, language, and which view is shown. */

/** @import { Contents, Lesson, Origin } from "./types.js" */
/** @import { Language } from "./language.js" */
import { read } from "./address.js";
import * as api from "./api.js";
import { PHONE, announce, button, fixture, h, oncePerPress, redraw } from "./dom.js";
import { LANGUAGES, lang, speak, t } from "./language.js";
import { trouble } from "./parts/trouble.js";
import { connection, drawSign } from "./sign.js";
import { challenge } from "./views/challenge.js";
import { explorer } from "./views/explorer.js";
import { fix } from "./views/fix.js";
import { questions } from "./views/questions.js";
import { workshop } from "./views/workshop.js";

/**
 * What a view is given: what the lab offers, the rest of its address, and a signal for when the user
 * leaves it. A view that is only drawn again, as in another language, goes on as it was.
 * @typedef {{ lessons: Lesson[], origins: Origin[], place: string, fields: URLSearchParams,
 *   owner: object | undefined, left: AbortSignal, isRedrawn: boolean }} Visit
 */

const VIEWS = { workshop, challenges: challenge, fix, questions, explorer };
const NAMES = /** @type {(keyof typeof VIEWS)[]} */ (Object.keys(VIEWS));
const SECTIONS = /** @type {const} */ (["workshop", "challenges", "questions", "explorer"]);

let visit = new AbortController();
/** What the lab offered when it last answered. @type {Contents | undefined} */
let contents;
/** Whether the view of the present address has been drawn. */
let isShown = false;

/** @param {string} [current] */
function drawHeader(current) {
  const link = (/** @type {typeof SECTIONS[number]} */ name) =>
    h("a", { href: `#${name}`, "data-key": name, "aria-current": name === current && "page" }, t.nav[name]);
  const choice = (/** @type {Language} */ code) => {
    const act = () => {
      speak(code);
      announce("");
      return show(isShown);
    };
    const element = button(code, { act }, LANGUAGES[code].language);
    element.lang = code;
    element.setAttribute("aria-pressed", String(code === lang));
    return element;
  };
  redraw(
    fixture("top"),
    button("skip", { class: "skip", act: () => fixture("main").focus() }, t.nav.skip),
    h("span", { class: "brand" }, h("b", {}, "unavez"), " lab"),
    h("nav", { "aria-label": t.nav.label }, SECTIONS.map(link)),
    h("div", { class: "languages", role: "group", "aria-label": t.nav.language }, choice("en"), choice("es")),
  );
}

/** @param {boolean} isRedrawn */
async function show(isRedrawn) {
  visit.abort(isRedrawn ? "redrawn" : "left");
  visit = new AbortController();
  const left = visit.signal;
  document.documentElement.lang = lang === "es" ? "es-AR" : "en";
  drawSign();
  isShown = isRedrawn;
  contents = await api.contents().catch((error) => {
    if (!contents) redraw(fixture("main"), trouble(error));
    return contents;
  });
  if (left.aborted) return;
  if (!contents) return drawHeader();
  const { lessons, origins } = contents;
  const { view, ...address } = read();
  const name =
    NAMES.find((known) => known === view) ?? (origins[0]?.from === "file" ? "explorer" : "workshop");
  const section = name === "fix" ? "challenges" : name;
  document.title = `${t.nav[section]} · unavez lab`;
  drawHeader(section);
  try {
    const element = await VIEWS[name]({ lessons: lessons[lang], origins, ...address, left, isRedrawn });
    if (left.aborted) return;
    redraw(fixture("main"), element);
    isShown = true;
  } catch (error) {
    if (!left.aborted) redraw(fixture("main"), trouble(error));
  }
}

addEventListener("hashchange", async () => {
  const staysPut = document.activeElement instanceof HTMLSelectElement;
  announce("");
  await show(false);
  if (staysPut) return;
  fixture("main").focus({ preventScroll: true });
  scrollTo(0, 0);
});
connection.addEventListener("back", () => show(isShown));
PHONE.addEventListener("change", () => show(isShown));
oncePerPress();
await show(false);
