/** The explorer: edit any model, check it, and step through it. */

/** @import { Origin } from "../types.js" */
/** @import { Visit } from "../main.js" */
import { addressOf } from "../address.js";
import { h } from "../dom.js";
import { Draft } from "../draft.js";
import { draftFor, linked } from "../drafts.js";
import { t } from "../language.js";
import { Workbench } from "../parts/workbench.js";

const placeOf = (/** @type {Origin} */ { from, name }) => `${from}/${name}`;

/** The model that was open last. @type {Origin} */
let last = { from: "example", name: "check_then_act" };

/** @param {Visit} visit */
export async function explorer(visit) {
  const origin = (last = originOf(visit));
  const draft = await draftFor(origin, visit);
  visit.left.throwIfAborted();
  const title = h("div", {}, h("p", { class: "kicker" }, t.nav.explorer), h("h1", {}, t.explorer.title));
  const workbench = new Workbench(draft, addressOf("explorer", placeOf(origin)), visit);
  const head = h("div", { class: "intro" }, title, picker(visit, origin));
  return h("div", { class: "explorer" }, head, workbench.element);
}

/**
 * A file of the same name is the same file only if this lab wrote the address.
 * @param {Visit} visit
 * @returns {Origin}
 */
function originOf(visit) {
  const { origins, place, fields, owner } = visit;
  if (owner instanceof Draft) return owner.origin;
  const isMeant = (/** @type {Origin} */ { id }) => !id || !fields.has("text") || id === fields.get("file");
  const named = origins.find((origin) => placeOf(origin) === place && isMeant(origin));
  if (named) return named;
  if (fields.has("text")) return linked(visit);
  return origins.find(({ from }) => from === "file") ?? last;
}

/**
 * @param {Visit} visit
 * @param {Origin} current
 */
function picker({ origins, lessons }, current) {
  const isCurrent = (/** @type {Origin} */ it) => placeOf(it) === placeOf(current) && it.id === current.id;
  const option = (/** @type {Origin} */ origin) => {
    const lesson = origin.from === "lesson" && lessons.find(({ id }) => id === origin.name);
    const attributes = { value: placeOf(origin), selected: isCurrent(origin) };
    return h("option", attributes, lesson ? lesson.title : origin.name);
  };
  const group = (/** @type {keyof typeof t.explorer.groups} */ kind) => {
    const options = origins.filter(({ from }) => from === kind).map(option);
    return options.length > 0 && h("optgroup", { label: t.explorer.groups[kind] }, options);
  };
  const stranger = !origins.some(isCurrent) && h("option", { selected: true, disabled: true }, current.name);
  const select = h(
    "select",
    { "data-key": "model" },
    stranger,
    group("file"),
    group("lesson"),
    group("example"),
  );
  select.addEventListener("change", () => (location.hash = addressOf("explorer", select.value)));
  return h("label", { class: "picker" }, t.explorer.model, select);
}
