/** A text area that lies over its own coloured listing, so that markers and errors show at their line. */

/** @import { Marks } from "../types.js" */
import { h, redraw } from "../dom.js";
import { t } from "../language.js";
import { codeLines } from "./code.js";

const INDENT = "    ";

/** Whether the key that is down is Tab, so that a change of focus is its doing. */
let isTabbing = false;
addEventListener("keydown", ({ key }) => (isTabbing = key === "Tab"), true);
addEventListener("keyup", () => (isTabbing = false), true);

export class Editor {
  #area = h("textarea", {
    "aria-label": t.explorer.source,
    "aria-describedby": "keys",
    "data-key": "source",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    wrap: "off",
  });
  #under = h("div", { "aria-hidden": true });
  element = h("div", { class: "code editor" }, h("div", { class: "sheet" }, this.#under, this.#area));

  /** @param {{ edited: (text: string) => void, check: () => unknown }} listeners */
  constructor({ edited, check }) {
    this.#area.addEventListener("input", () => {
      this.mark({});
      edited(this.#area.value);
    });
    // The frame scrolls, never the text area, or the two layers would drift apart.
    this.#area.addEventListener("scroll", () => this.#area.scrollTo(0, 0));
    // Tab indents only once the user has clicked or typed here, and never just after Escape. So the
    // keyboard can always get past the editor.
    let isWriting = false;
    this.#area.addEventListener("pointerdown", () => (isWriting = true));
    this.#area.addEventListener("input", () => (isWriting = true));
    this.#area.addEventListener("focus", () => (isWriting ||= !isTabbing));
    this.#area.addEventListener("blur", () => (isWriting = false));
    this.#area.addEventListener("keydown", (event) => {
      const { key, shiftKey, altKey } = event;
      const isCommand = event.ctrlKey || event.metaKey;
      if (event.isComposing) return;
      if (key !== "Tab" && key !== "Shift") isWriting = key !== "Escape";
      if (key === "Tab" && isWriting && !isCommand && !altKey) this.#indent(shiftKey);
      else if (key === "Enter" && isCommand) check();
      else if (key !== "Enter" || !this.#breakLine()) return;
      event.preventDefault();
    });
  }

  /** @param {string} text */
  show(text) {
    if (this.#area.value !== text) this.#area.value = text;
    this.mark({});
  }

  /** @param {Marks} marks */
  mark(marks) {
    const lines = this.#area.value.split("\n").map((text, index) => ({ number: index + 1, text }));
    redraw(this.#under, codeLines(lines, marks));
    this.#area.setAttribute("aria-invalid", String(Boolean(marks.wrong)));
    if (document.activeElement !== this.#area) this.#reveal();
  }

  /** Scrolls the frame, and not the page, if no marked line is in it. */
  #reveal() {
    const frame = this.element.getBoundingClientRect();
    const marked = [".wrong", ".broken", ".what-if", ".next", ".used"].map((kind) =>
      this.#under.querySelectorAll(kind),
    );
    const rows = [...(marked.find(({ length }) => length) ?? [])].map((row) => row.getBoundingClientRect());
    if (!rows[0] || rows.some((row) => row.top >= frame.top && row.bottom <= frame.bottom)) return;
    this.element.scrollTop += rows[0].top - frame.top - frame.height / 2;
  }

  /** @param {number} line */
  goTo(line) {
    const before = this.#area.value.split("\n").slice(0, line).join("\n");
    this.#area.focus({ preventScroll: true });
    this.#area.setSelectionRange(before.length, before.length);
    this.#under.querySelector(`[data-line="${line}"]`)?.scrollIntoView({ block: "center" });
  }

  /**
   * Moves the selected lines in or out by one level. With no selection, moving in only types spaces.
   * @param {boolean} outwards
   */
  #indent(outwards) {
    const area = this.#area;
    const { value, selectionStart, selectionEnd } = area;
    const start = value.slice(0, selectionStart).lastIndexOf("\n") + 1;
    const isCaret = selectionStart === selectionEnd;
    if (isCaret && !outwards) {
      document.execCommand("insertText", false, INDENT.slice((selectionStart - start) % INDENT.length));
      return;
    }
    const end = `${value}\n`.indexOf("\n", isCaret ? selectionEnd : selectionEnd - 1);
    const lines = value.slice(start, end);
    const moved = outwards ? lines.replace(/^( {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
    if (moved === lines) return;
    area.setSelectionRange(start, end);
    document.execCommand(moved ? "insertText" : "delete", false, moved);
    const caret = Math.max(start, selectionStart + moved.length - lines.length);
    area.setSelectionRange(isCaret ? caret : start, isCaret ? caret : start + moved.length);
  }

  /** Starts a line as deep as Python wants it. Only `execCommand` keeps the browser's undo working. */
  #breakLine() {
    const line = this.#area.value.slice(0, this.#area.selectionStart).split("\n").at(-1) ?? "";
    const indent = (line.match(/^\s*/)?.[0] ?? "") + (line.trimEnd().endsWith(":") ? INDENT : "");
    return document.execCommand("insertText", false, `\n${indent}`);
  }
}
