/** Asks `unavez lab`, over HTTP. */

/** @import { Send, Watch } from "../types.js" */
import { Refusal, Unreachable } from "../errors.js";

const TOO_LARGE = 413;

/** @type {Send} */
export async function send(name, body, watch = {}) {
  try {
    const response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: watch.signal,
    });
    const type = response.headers.get("Content-Type");
    if (response.ok) return await (type === "application/json" ? response.json() : follow(response, watch));
    if (type === "application/json") throw new Refusal(await response.json());
    const kind = response.status === TOO_LARGE ? "too-large" : "failed";
    throw new Refusal({ kind, detail: await response.text() });
  } catch (error) {
    throw error instanceof Refusal || watch.signal?.aborted ? error : new Unreachable();
  }
}

/**
 * Reads a search's reports, a line each, up to its result.
 * @param {Response} response
 * @param {Watch} watch
 */
async function follow({ body }, { report, enough }) {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const part = await reader?.read();
    if (!part || part.done) throw new Unreachable();
    const lines = (rest + part.value).split("\n");
    rest = lines.pop() ?? "";
    for (const { job, progress, refusal, result } of lines.map((line) => JSON.parse(line))) {
      if (refusal) throw new Refusal(refusal);
      if (result) return result;
      report?.(progress);
      if (enough?.aborted) await send("stop", job);
    }
  }
}
