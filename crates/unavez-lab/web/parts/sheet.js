/** The downloads of the sheet of cases. */

import * as api from "../api.js";
import { button, download, h } from "../dom.js";
import { t } from "../language.js";

export function sheetLinks() {
  const link = (/** @type {"comma" | "semicolon"} */ separator) => {
    // Only a lab that does not answer can fail here, and the sign says so.
    const act = () =>
      api.sheet(separator).then(
        (text) => download("cases.csv", text),
        () => {},
      );
    return button(`sheet-${separator}`, { act, class: "link" }, t.sheet[separator]);
  };
  return h("p", { class: "quiet" }, link("comma"), " · ", link("semicolon"));
}
