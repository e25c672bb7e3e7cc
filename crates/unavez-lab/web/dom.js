/** Builds the page from elements and text nodes. No string is ever parsed as HTML. */

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} Attributes */

/** Whether the screen is too narrow for a diagram at its usual width. */
export const PHONE = matchMedia("(width < 48rem)");

/**
 * An element. A function is a listener for the event that its attribute names.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("aria-") && typeof value === "boolean")
      element.setAttribute(name, String(value));
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flat(2).flatMap((child) => {
    if (child === false || child === null || child === undefined) return [];
    return typeof child === "number" ? String(child) : child;
  });
}

/**
 * A button. One that is off keeps the focus, so that the keyboard does not lose its place.
 * @param {string} key Names it across redraws.
 * @param {{ act: () => unknown, off?: boolean, class?: string, title?: string?,
 *   repeats?: boolean }} options One that `repeats` may be pressed in quick succession.
 * @param {...Child} children
 */
export function button(key, { act, off = false, repeats, ...rest }, ...children) {
  const click = () => off || act();
  const attributes = { type: "button", "data-key": key, "data-repeats": repeats, "aria-disabled": off };
  return h("button", { ...attributes, click, ...rest }, ...children);
}

/**
 * Makes a double click, or a key that is held down, one press. By the second click another control
 * may lie under the pointer, so this is the page's job and not a button's.
 */
export function oncePerPress() {
  /** @type {string | null | undefined} */
  let first;
  const guard = (/** @type {Event} */ event, /** @type {boolean} */ isAgain) => {
    const control =
      event.target instanceof Element ? event.target.closest("button, a, summary, input") : null;
    const key = control?.getAttribute("data-key");
    if (!isAgain) first = key;
    if (!isAgain || !control || (key === first && control.hasAttribute("data-repeats"))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => guard(event, event.detail > 1), true);
  addEventListener("keydown", (event) => event.key === "Enter" && guard(event, event.repeat), true);
}

/**
 * Scrolls as little as it takes to show what a press has brought.
 * @param {Element | null | undefined} element
 */
export function reveal(element) {
  if (!element) return;
  const isTall = element.getBoundingClientRect().height > innerHeight;
  element.scrollIntoView({ block: isTall ? "start" : "nearest" });
}

/**
 * A titled part of a view.
 * @param {string} name Its class.
 * @param {string} title
 * @param {...Child} children
 */
export function panel(name, title, ...children) {
  return h("section", { class: `panel ${name}` }, h("h2", {}, title), ...children);
}

/**
 * Replaces an element's children. The focus and the open `details` stay with their `data-key`.
 * @param {HTMLElement} element
 * @param {...Child} children
 */
export function redraw(element, ...children) {
  const active = document.activeElement;
  const focused = element.contains(active) ? active?.getAttribute("data-key") : null;
  const open = [...element.querySelectorAll("details[open]")].map((details) =>
    details.getAttribute("data-key"),
  );
  element.replaceChildren(...nodes(children));
  for (const key of open) keyed(element, key)?.setAttribute("open", "");
  keyed(element, focused)?.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} within
 * @param {string | null | undefined} key
 * @returns {HTMLElement | null}
 */
export function keyed(within, key) {
  return key ? within.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
}

/**
 * One of the elements of `index.html`.
 * @param {string} id
 */
export function fixture(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Tells a screen reader.
 * @param {string} text
 */
export function announce(text) {
  fixture("announcer").replaceChildren(h("p", {}, text));
}

/** Whether a screen reader has been told nothing. */
export const isSilent = () => !fixture("announcer").textContent;

/**
 * A text with its `code` between backticks.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * A longer text, in which an empty line begins a paragraph.
 * @param {string} text
 */
export function paragraphs(text) {
  return text
    .trim()
    .split(/\n\s*\n/)
    .map((paragraph) => h("p", {}, prose(paragraph)));
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Hands the user a file.
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
