// The server's routes, and its latest state. views.py makes these shapes.

/** @typedef {{id: number, name: string, description: string, rows: number, inherited: boolean}} Label */
/**
 * @typedef {object} State
 * @property {string} output
 * @property {number} rows
 * @property {number} answered
 * @property {number} measured
 * @property {number} texts
 * @property {number} encoded
 * @property {number} grouped
 * @property {boolean} several
 * @property {Label[]} labels
 * @property {string | null} model
 * @property {string | null} failure
 * @property {string | null} notice
 */
/**
 * @typedef {object} Row
 * @property {string} key
 * @property {string} text
 * @property {boolean} isCut
 * @property {[string, string][]} fields
 * @property {number} copies
 * @property {number[] | null} labels
 * @property {string | null} chatModel
 * @property {{labels: number[], rows: number}[]} rivals
 * @property {number[]} [suggested]
 */
/** @typedef {{keys: string[], rows: number}} Found */
/**
 * A step of the page. It hears of the state whenever that is fetched again.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(event: KeyboardEvent) => boolean} [press] tells whether the key meant something
 * @property {() => unknown} [poll]
 * @property {() => unknown} [reload] shows the answers as they are after an undo
 */

/** A failure that the person is told of. */
export class Failure extends Error {}

/** The server has turned a change down, mostly because the page showed something out of date. */
export class Refusal extends Failure {}

export const NOT_RUNNING = "textcnn label is not running. Your earlier answers are saved: run the same command again.";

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
    throw new Failure(NOT_RUNNING);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const reason = answer?.error ?? `the server failed, with status ${response.status}.`;
  const message = method === "GET" ? reason[0].toUpperCase() + reason.slice(1) : `Not done: ${reason}`;
  throw response.status === 409 ? new Refusal(message) : new Failure(message);
}

let statesTaken = 0;

/** @param {State} state */
export function takeState(state) {
  server.state = state;
  statesTaken++;
  server.onState();
}

export async function refreshState() {
  const [before, state] = [statesTaken, await call("state")];
  if (before === statesTaken) takeState(state);
}

/** @param {number} id */
export const nameOf = (id) => server.state.labels.find((label) => label.id === id)?.name ?? "";
