/** All that the page asks of the lab. */

/** @import { Bench, CheckAnswer, Contents, Export, Hint, Origin, Position, Press } from "./types.js" */
/** @import { Advised, Bilingual, Scenario, Scene, Subject, Text, Watch } from "./types.js" */
import { send } from "./backend.js";
import { PHONE } from "./dom.js";
import { Unreachable } from "./errors.js";
import { lang } from "./language.js";
import { lost, waiting } from "./sign.js";

/**
 * A search that reports its own progress needs no other sign of work.
 * @param {string} name
 * @param {object} body
 * @param {Watch} [watch]
 */
async function ask(name, body, watch) {
  try {
    const answer = send(name, body, watch);
    return await (watch?.report ? answer : waiting(answer));
  } catch (error) {
    if (error instanceof Unreachable) void lost(() => send("contents", {}));
    throw error;
  }
}

const reader = () => ({ lang, narrow: PHONE.matches });

/** @type {() => Promise<Contents>} */
export const contents = () => ask("contents", {});

/** @type {(origin: Origin) => Promise<Text>} */
export const text = (origin) => ask("text", origin);

/** @type {(separator: "comma" | "semicolon") => Promise<string>} */
export const sheet = (separator) => ask("sheet", { separator });

/** @type {(scenario: Scenario, presses: Press[]) => Promise<Bench>} */
export const workshop = (scenario, presses) => ask("workshop", { scenario, presses, ...reader() });

/** @type {(subject: Subject, position: Position, signal: AbortSignal) => Promise<Scene>} */
export const scene = (subject, position, signal) =>
  ask("scene", { subject, ...position, ...reader() }, { signal });

/** @type {(subject: Subject, path: number[]) => Promise<Hint>} */
export const hint = (subject, path) => ask("hint", { subject, path, ...reader() });

/** @type {(subject: Subject, position: Position) => Promise<Bilingual<Advised> | null>} */
export const advice = (subject, position) => ask("advice", { subject, ...position });

/** @type {(subject: Subject, position: Position) => Promise<Export>} */
export const exported = (subject, position) => ask("export", { subject, ...position });

/** Explores every run. @type {(subject: Subject, watch: Watch) => Promise<CheckAnswer>} */
export const check = (subject, watch) => ask("check", { subject, ...reader() }, watch);

/**
 * Writes the user's file, unless it is no longer this version, and gives the new one.
 * @type {(origin: Origin, version: string, text: string) => Promise<string>}
 */
export const save = (origin, version, text) => ask("save", { origin, version, text });
