/** Asks the checker compiled to WebAssembly. Each question has a worker to itself. */

/** @import { Send } from "../types.js" */
import { Refusal, Unreachable } from "../errors.js";

/** Workers that have nothing to do. @type {Worker[]} */
const idle = [];
/** @type {Promise<() => Worker> | undefined} */
let loading;

/** @param {string} name */
async function get(name) {
  const response = await fetch(new URL(name, import.meta.url), { cache: "no-cache" });
  if (!response.ok) throw new Unreachable();
  return response;
}

/** Fetches all that a worker needs, so that starting one later takes no network. */
async function load() {
  const [bytes, library, script] = await Promise.all([
    get("../checker.wasm").then((response) => response.arrayBuffer()),
    get("../library.json").then((response) => response.text()),
    get("worker.js").then((response) => response.text()),
  ]).catch(() => {
    loading = undefined;
    throw new Unreachable();
  });
  const module = await WebAssembly.compile(bytes);
  const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const policy = Reflect.get(window, "trustedTypes")?.createPolicy("worker", {
    createScriptURL: () => address,
  });
  return () => {
    const worker = new Worker(policy?.createScriptURL("") ?? address);
    worker.postMessage({ module, library });
    return worker;
  };
}

/** @type {Send} */
export async function send(name, body, { signal, report, enough } = {}) {
  const spawn = await (loading ??= load());
  signal?.throwIfAborted();
  const worker = idle.pop() ?? spawn();
  // A busy worker reads no messages, and a static host cannot allow shared memory. So the worker
  // looks at this address now and then, and ends its search once the address is revoked.
  const lease = URL.createObjectURL(new Blob());
  const over = new AbortController();
  const until = { signal: over.signal };
  enough?.addEventListener("abort", () => URL.revokeObjectURL(lease), until);
  if (enough?.aborted) URL.revokeObjectURL(lease);
  let isFit = false;
  try {
    const { result, refusal, fit } = await new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason), until);
      worker.addEventListener("error", ({ message }) => reject(new Error(message)), until);
      const hear = (/** @type {MessageEvent} */ { data }) =>
        data.progress ? report?.(data.progress) : resolve(data);
      worker.addEventListener("message", hear, until);
      worker.postMessage({ question: JSON.stringify([name, body]), lease });
    });
    isFit = fit;
    if (refusal) throw new Refusal(refusal);
    return result;
  } finally {
    over.abort();
    URL.revokeObjectURL(lease);
    if (isFit) idle.push(worker);
    else worker.terminate();
  }
}
