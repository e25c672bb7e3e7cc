/** Saving, downloading, sharing and dropping the editor's text. Only Save writes to the user's file. */

/** @import { Draft } from "../draft.js" */
import { announce, button, download, h, redraw, reveal } from "../dom.js";
import { t } from "../language.js";
import { trouble } from "./trouble.js";

export class FileBar {
  element = h("div", { class: "filebar" });
  /** What came of the last press. @type {HTMLElement | null} */
  #notice = null;
  #isSaving = false;

  /**
   * @param {Draft} draft
   * @param {{ reverted: () => unknown, record: () => Promise<boolean> }} owner
   */
  constructor(draft, owner) {
    this.draft = draft;
    this.owner = owner;
  }

  draw(notice = this.#notice) {
    const { isFile, isEdited, hasDiverged } = this.draft;
    this.#notice = notice;
    const tools = h(
      "div",
      { class: "toolbar" },
      isFile && button("save", { act: () => this.keep(), off: !isEdited, title: "Ctrl+S" }, t.explorer.save),
      button("download", { act: () => this.#download() }, t.explorer.download),
      button("link", { act: () => this.#share() }, t.explorer.link),
      button(
        "revert",
        { act: () => this.#revert(), off: !isFile && !isEdited },
        isFile ? t.explorer.reload : t.explorer.revert,
      ),
    );
    const edited = isEdited && h("span", { class: "edited" }, ` · ${t.explorer.edited}`);
    const warning = hasDiverged && h("p", { class: "notice warn diverged" }, t.explorer.diverged);
    redraw(
      this.element,
      h("div", { class: "heading" }, h("h2", {}, t.board.code, edited), tools),
      notice ?? warning,
    );
  }

  /** Saves the user's file, or downloads any other model. */
  async keep() {
    const { draft } = this;
    if (!draft.isFile) return this.#download();
    if (this.#isSaving || !draft.isEdited) return;
    this.#isSaving = true;
    await draft.save().then(
      () => this.#say("good saved", t.explorer.saved(draft.origin.name)),
      (error) => this.#show(trouble(error)),
    );
    this.#isSaving = false;
  }

  #download() {
    download(`${this.draft.stem}.once`, this.draft.text);
  }

  async #share() {
    if (!(await this.owner.record())) return this.#say("warn", t.explorer.tooLong);
    try {
      await navigator.clipboard.writeText(location.href);
      this.#say("good copied", t.explorer.copied);
    } catch {
      this.#say("warn copied", t.explorer.copyByHand);
    }
  }

  async #revert() {
    if (this.draft.isEdited && !confirm(t.explorer.sure)) return;
    try {
      await this.draft.revert();
      this.draw(null);
      await this.draft.sync();
      this.owner.reverted();
    } catch (error) {
      this.#show(trouble(error));
    }
  }

  /**
   * @param {string} kinds
   * @param {string} text
   */
  #say(kinds, text) {
    this.#show(h("p", { class: `notice ${kinds}` }, text));
    announce(text);
  }

  /** @param {HTMLElement | null} notice */
  #show(notice) {
    this.draw(notice);
    reveal(notice);
  }
}
