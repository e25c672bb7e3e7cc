/** Where a run stands: what the sender knows, what really happened, and what the services hold. */

/** @import { Scene, Snapshot, Standing } from "../types.js" */
import { h, panel } from "../dom.js";
import { t } from "../language.js";

/** @param {Standing} standing */
function knowledge({ answers, given_up }) {
  return answers.join(", ") || (given_up ? t.state.givenUp : t.state.noAnswer);
}

/** @param {Standing} standing */
function reality({ actions, escalated }) {
  const count = (/** @type {string} */ service) => actions.filter((acted) => acted === service).length;
  const facts = [...new Set(actions)].map((service) => t.state.acted(service, count(service)));
  return [...facts, ...(escalated ? [t.state.escalated] : [])].join(", ") || t.state.nothing;
}

/**
 * The requests that something has happened to, for a screen reader.
 * @param {Snapshot} state
 */
export function spokenAccounts({ requests }) {
  const touched = requests.filter(({ answers, actions }) => answers.length + actions.length > 0);
  return touched
    .map((standing) => `${standing.request}: ${knowledge(standing)}, ${reality(standing)}.`)
    .join(" ");
}

/** @param {Scene} scene */
export function accounts({ state: { requests }, story }) {
  if (requests.length === 0) return null;
  const heads = [t.state.request, t.state.knows, t.state.happened].map((head) =>
    h("th", { scope: "col" }, head),
  );
  const row = (/** @type {Standing} */ standing) => {
    const { request, answers, actions, escalated } = standing;
    const isHarmed = story?.accounts.some((account) => account.harmed && account.request === request);
    // In a run that fails, nothing is shown as good.
    const done = actions.length || escalated ? (story ? "told" : "done") : "quiet";
    return h(
      "tr",
      { class: isHarmed && "harmed" },
      h("th", { scope: "row" }, isHarmed && "✗ ", h("code", {}, request)),
      h("td", { class: answers.length ? "told" : "quiet" }, knowledge(standing)),
      h("td", { class: done }, reality(standing)),
    );
  };
  return h(
    "table",
    { class: "accounts" },
    h("thead", {}, h("tr", {}, heads)),
    h("tbody", {}, requests.map(row)),
  );
}

/**
 * @param {Snapshot} state
 * @param {{ brief?: boolean }} [options] A brief one leaves out the attributes that hold nothing.
 */
export function services({ services, in_flight }, { brief } = {}) {
  const entry = (/** @type {string} */ name, /** @type {HTMLElement[]} */ facts) =>
    h(
      "div",
      {},
      h("dt", {}, name),
      h("dd", {}, facts.length ? facts : h("span", { class: "quiet" }, t.state.empty)),
    );
  const fact = (/** @type {string} */ text, isEmpty = false) =>
    h("code", { class: isEmpty && "quiet" }, text);
  const empty = /^(\{\}|\[\]|set\(\)|False|None)$/;
  const held = services.map(([service, fields]) =>
    entry(
      service,
      fields
        .filter(({ value }) => !brief || !empty.test(value))
        .map(({ name, value }) => fact(`${name} = ${value}`, empty.test(value))),
    ),
  );
  const late = in_flight.map((call) => fact(`${call.service}.${call.method}(${call.arguments.join(", ")})`));
  return panel(
    "services",
    t.state.services,
    h("dl", {}, held, late.length > 0 && entry(t.state.inFlight, late)),
  );
}
