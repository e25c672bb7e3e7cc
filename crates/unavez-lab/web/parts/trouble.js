/** Says why something did not work. */

import { h, prose } from "../dom.js";
import { Refusal, Unreachable } from "../errors.js";
import { lang, t } from "../language.js";
import { diagram } from "./diagram.js";

/** @param {unknown} error */
export function mistakeOf(error) {
  return error instanceof Refusal ? error.mistake : undefined;
}

/**
 * A notice, if there is an error. That the lab does not answer is for the sign to say, which also clears it.
 * @param {unknown} error
 */
export function trouble(error) {
  if (!(error instanceof Error) || error instanceof Unreachable) return null;
  const kind = error instanceof Refusal ? error.kind : "failed";
  const box = { class: "notice bad trouble", role: "alert", "data-trouble": kind };
  const mistake = mistakeOf(error);
  if (!mistake) return h("div", box, h("p", {}, Reflect.get(t.trouble.kinds, kind) ?? error.message));
  const { message, help, file, line, code } = mistake;
  return h(
    "div",
    box,
    h("p", {}, h("b", {}, t.trouble.at(file, line)), " ", h("span", { lang: "en" }, prose(message))),
    file && code && h("p", {}, h("code", {}, code)),
    help && h("p", { class: "help", lang: "en" }, prose(help)),
    mistake.diagram && [h("p", {}, t.trouble.run), diagram(mistake.diagram[lang])],
  );
}
