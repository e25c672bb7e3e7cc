/** Why a question has no answer. */

/** @import { Mistake, Refused } from "./types.js" */

/** The lab said no. */
export class Refusal extends Error {
  /** @type {Mistake | undefined} */
  mistake;

  /** @param {Refused} refused */
  constructor({ kind, detail }) {
    super(typeof detail === "object" ? detail.message : detail);
    this.kind = kind;
    if (typeof detail === "object") this.mistake = detail;
  }
}

/** The lab said nothing. */
export class Unreachable extends Error {}

/**
 * @param {unknown} error
 * @param {Refused["kind"]} kind
 */
export const isRefusal = (error, kind) => error instanceof Refusal && error.kind === kind;
