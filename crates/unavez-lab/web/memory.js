/** What the browser remembers between visits. Where it refuses to, the lab works all the same. */

/** @type {Map<string, string>} */
const thisVisit = new Map();

/** @param {string} key */
export function recall(key) {
  try {
    return thisVisit.get(key) ?? localStorage.getItem(`unavez.${key}`);
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {string} value
 */
export function remember(key, value) {
  thisVisit.set(key, value);
  try {
    localStorage.setItem(`unavez.${key}`, value);
  } catch {
    // It lasts for this visit only.
  }
}

/** @param {string} key */
export function forget(key) {
  thisVisit.delete(key);
  try {
    localStorage.removeItem(`unavez.${key}`);
  } catch {
    // Then it was never stored.
  }
}
