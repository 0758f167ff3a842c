// The server's routes, and its latest state. views.py makes these shapes.

/** @typedef {{id: number, name: string, description: string, rows: number}} Label */
/**
 * @typedef {object} State
 * @property {string} output
 * @property {number} texts
 * @property {number} answered
 * @property {number} measured
 * @property {number} encoded
 * @property {number} grouped
 * @property {boolean} several
 * @property {Label[]} labels
 * @property {string | null} model
 * @property {number | null} undo
 * @property {string | null} failure
 */
/** @typedef {{key: string, text: string, copies: number, labels: number[] | null, suggested?: number[]}} Row */
/** @typedef {{rows: Row[], more: boolean}} Rows */
/**
 * A step of the page. It hears of the state whenever that is fetched again.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(key: string) => boolean} [press] tells whether the key meant something
 * @property {() => unknown} [poll]
 */

/** A failure that the person is told of. */
export class Failure extends Error {}

export const server = {
  /** @type {State} */
  state: /** @type {any} */ (null),
  onState() {},
};

/**
 * @param {string} route
 * @param {string} method
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(route, method = "GET", body) {
  const headers = { authorization: `Bearer ${location.hash.slice(1)}`, "content-type": "application/json" };
  const response = await fetch(`/api/${route}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Failure("textcnn label is not running. Your earlier answers are saved: run the same command again.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const reason = answer?.error ?? `the server failed, with status ${response.status}.`;
  throw new Failure(method === "GET" ? reason[0].toUpperCase() + reason.slice(1) : `Not done: ${reason}`);
}

let changes = 0;

/**
 * Resolves once the change is on disk.
 * @param {string} route
 * @param {string} method
 * @param {object} [body]
 */
export async function change(route, method, body) {
  server.state = await call(route, method, body);
  changes++;
  showFailure("");
  server.onState();
}

export async function refreshState() {
  const [before, state] = [changes, await call("state")];
  if (before === changes) server.state = state;
  server.onState();
}

/** @param {string} message */
export function showFailure(message) {
  const inDialog = [...document.querySelectorAll("dialog .failure")].at(-1);
  const place = /** @type {HTMLElement} */ (inDialog ?? document.getElementById("failure"));
  place.textContent = message;
  place.hidden = !message;
}

/** @param {number} id */
export const nameOf = (id) => server.state.labels.find((label) => label.id === id)?.name ?? "";
