/** The worker that runs the checker. `crates/unavez-lab-wasm` has the other side. It can import nothing. */

/** WebAssembly never gives memory back, so a worker that has grown past this is not used again. */
const ROOMY = 96 << 20;

/**
 * @typedef {{ memory: WebAssembly.Memory, input: (length: number) => number, open: () => void,
 *   ask: () => void }} Checker
 */

/** @type {Promise<Checker>} */
let starting;
/** @type {Checker} */
let checker;
/** The address that stays valid for as long as the page wants the search to go on. */
let lease = "";

/** @param {string} text */
function write(text) {
  const bytes = new TextEncoder().encode(text);
  const start = checker.input(bytes.length) >>> 0;
  new Uint8Array(checker.memory.buffer, start, bytes.length).set(bytes);
}

const page = {
  now: () => performance.now(),
  /** @type {(start: number, length: number) => void} */
  post(start, length) {
    const { buffer } = checker.memory;
    const message = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, start >>> 0, length)));
    self.postMessage({ ...message, fit: buffer.byteLength < ROOMY && !message.panicked });
  },
  is_wanted() {
    const request = new XMLHttpRequest();
    try {
      request.open("GET", lease, false);
      request.send();
    } catch {
      return false;
    }
    return request.status === 200;
  },
};

/** @param {{ module: WebAssembly.Module, library: string }} parts */
async function start({ module, library }) {
  checker = /** @type {Checker} */ ((await WebAssembly.instantiate(module, { page })).exports);
  write(library);
  checker.open();
  return checker;
}

self.addEventListener("message", async ({ data }) => {
  if (data.module) return void (starting = start(data));
  try {
    await starting;
    lease = data.lease;
    write(data.question);
    checker.ask();
  } catch (error) {
    self.postMessage({ refusal: { kind: "failed", detail: `the checker has stopped: ${error}` } });
  }
});
