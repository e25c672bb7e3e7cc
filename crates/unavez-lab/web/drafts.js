/** Finds the draft that an address means, and keeps the address up with it. */

/** @import { Origin } from "./types.js" */
/** @import { Visit } from "./main.js" */
import { pack, unpack, write } from "./address.js";
import * as api from "./api.js";
import { Draft } from "./draft.js";
import { Refusal } from "./errors.js";

/** The latest draft of each model. @type {Map<string, Draft>} */
const latest = new Map();
/** The edited drafts whose text no address holds. @type {Set<Draft>} */
const unwritten = new Set();

const keyOf = (/** @type {Origin} */ { from, name, id }) => `${from}/${id ?? name}`;

addEventListener("beforeunload", (event) => {
  const isUnsaved = (/** @type {Draft} */ draft) => draft.isEdited && (draft.isFile || unwritten.has(draft));
  if ([...latest.values()].some(isUnsaved)) event.preventDefault();
});

/**
 * @param {Origin} origin
 * @param {Visit} visit
 */
export async function draftFor(origin, { fields, owner }) {
  const known = owner instanceof Draft ? owner : fields.size === 0 && latest.get(keyOf(origin));
  const draft = known || (await restore(origin, fields));
  latest.set(keyOf(origin), draft);
  return draft;
}

/**
 * @param {Origin} origin
 * @param {URLSearchParams} fields
 */
async function restore(origin, fields) {
  const [base, text] = await Promise.all([api.text(origin), textIn(fields)]);
  if (origin.from === "link") return new Draft(origin, { ...base, text: text ?? "" }, text, fields);
  if (origin.from !== "file" || text === undefined || text === base.text)
    return new Draft(origin, base, text, fields);
  // The disk wins over a text that was never edited, and an edit keeps the version that it began from.
  const version = fields.get("edits");
  return version ? new Draft(origin, { ...base, version }, text, fields) : new Draft(origin, base);
}

/** @param {URLSearchParams} fields */
async function textIn(fields) {
  const letters = fields.get("text");
  if (letters === null) return undefined;
  return unpack(letters).catch(() => {
    throw new Refusal({ kind: "damaged-link" });
  });
}

/**
 * The model of an address that names none of this lab's, such as somebody else's file.
 * @param {Visit} visit
 * @returns {Origin}
 */
export function linked({ place, fields }) {
  const name = place.split("/").at(-1) || "model";
  try {
    return { from: "link", name, changes: JSON.parse(fields.get("changes") ?? "{}") };
  } catch {
    throw new Refusal({ kind: "damaged-link" });
  }
}

/**
 * Puts a draft in the address: its run, and its text unless every lab has that. Says whether it fits.
 * @param {string} address
 * @param {Draft} draft
 * @param {AbortSignal} left
 */
export async function record(address, draft, left) {
  const { origin, base, text, isEdited, isFile } = draft;
  const isForeign = isFile || origin.from === "link";
  if (isEdited) unwritten.add(draft);
  const letters = (isEdited || isForeign) && (await pack(text));
  if (left.aborted || draft.text !== text) return false;
  const fields = {
    file: origin.id,
    edits: isFile && isEdited && base.version,
    changes: isForeign && Object.keys(base.changes).length > 0 && JSON.stringify(base.changes),
    text: letters,
    ...(draft.isSynced && draft.player.fields),
  };
  const fits = write(address, fields, draft);
  if (fits) unwritten.delete(draft);
  return fits;
}
