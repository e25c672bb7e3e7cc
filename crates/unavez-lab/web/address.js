/** The page's address, `#view/place?name=value`. It holds what a reload or another reader needs. */

/** @typedef {Record<string, string | number | false | null | undefined>} Fields */

/** The most bytes of a model that an address may unpack to. */
const MOST_BYTES = 1 << 20;
/** The most characters of an address that every browser takes. */
const LONGEST = 500_000;

/** Tells this page's entries in the history from those of the page before a reload. */
const load = Math.random();
/** What the entries stand for. @type {object[]} */
const owners = [];
/** The address that the view on show was given, or has written since. */
let current = "";

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** `owner` is the object that wrote this entry, if it is still around: it knows better than the fields. */
export function read() {
  current = location.hash;
  const [path = "", query] = current.slice(1).split(/\?(.*)/);
  const [view, ...place] = decoded(path).split("/");
  const owner = history.state?.load === load ? owners[history.state.owner] : undefined;
  return { view, place: place.join("/"), fields: new URLSearchParams(query), owner };
}

/**
 * @param {string} view
 * @param {string} place
 */
export const addressOf = (view, place) => `#${view}/${place.split("/").map(encodeURIComponent).join("/")}`;

/**
 * Replaces the address, without its empty fields, and says whether it could.
 * @param {string} address
 * @param {Fields} fields
 * @param {object} owner
 */
export function write(address, fields, owner) {
  // The user has gone elsewhere, and the page is about to hear of it.
  if (location.hash !== current) return false;
  const filled = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const whole = filled.length ? `${address}?${new URLSearchParams(filled)}` : address;
  if (!owners.includes(owner)) owners.push(owner);
  try {
    history.replaceState(
      { load, owner: owners.indexOf(owner) },
      "",
      whole.length > LONGEST ? address : whole,
    );
  } catch {
    // Browsers limit how often. The next change catches up.
  }
  current = location.hash;
  return current === whole;
}

/** The choices of a run, as a field has them. @param {string | null} field */
export const numbers = (field) => (field?.match(/\d{1,9}/g) ?? []).map(Number);

/** A text as letters that a chat leaves alone. @param {string} text */
export async function pack(text) {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** It throws if the letters were cut short or changed. @param {string} letters */
export async function unpack(letters) {
  const binary = atob(letters.replaceAll("-", "+").replaceAll("_", "/"));
  const packed = new Blob([Uint8Array.from(binary, (char) => char.charCodeAt(0))]).stream();
  const reader = packed.pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks = [];
  let room = MOST_BYTES;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    room -= part.value.length;
    if (room < 0) throw new RangeError("too large");
    chunks.push(part.value);
  }
  return new Blob(chunks).text();
}
