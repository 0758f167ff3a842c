// Making changes, saying what each did, and taking back those of this tab.

import { call, refreshState, Refusal, takeState } from "./api.js";
import { button, fill, h } from "./dom.js";

/** @typedef {{change: number, said: string}} Step */

const STORED = `changes ${location.hash}`;
const MOST_STEPS = 500;
/** @type {{undo: Step[], redo: Step[]}} */
const steps = JSON.parse(sessionStorage.getItem(STORED) ?? '{"undo": [], "redo": []}');
let lastSaid = "";
let isTakingBack = false;

export const changes = { onTakenBack() {} };

/**
 * Resolves once the change is on disk. After a refusal, the state is fetched again.
 * @param {string} route
 * @param {string} method
 * @param {object} body
 */
export async function change(route, method, body) {
  const step = await send(route, method, body);
  steps.undo = [...steps.undo.slice(-MOST_STEPS), step];
  steps.redo = [];
  say(step.said);
}

/**
 * @param {string} route
 * @param {string} method
 * @param {object} body
 * @returns {Promise<Step>}
 */
async function send(route, method, body) {
  try {
    const { change, said, state } = await call(route, method, body);
    takeState(state);
    showFailure("");
    return { change, said };
  } catch (error) {
    if (error instanceof Refusal) await refreshState();
    throw error;
  }
}

/**
 * A step that another tab has overtaken is given up, so that the earlier ones can be reached.
 * @param {"undo" | "redo"} way
 */
export async function takeBack(way) {
  const step = steps[way].at(-1);
  if (!step || isTakingBack) return;
  isTakingBack = true;
  try {
    const { change } = await send("undo", "POST", { change: step.change });
    steps[way].pop();
    steps[way === "undo" ? "redo" : "undo"].push({ change, said: step.said });
    say(`${way === "undo" ? "Undone" : "Done again"}: ${step.said}`);
    changes.onTakenBack();
  } catch (error) {
    if (error instanceof Refusal) steps[way].pop();
    say(lastSaid);
    throw error;
  } finally {
    isTakingBack = false;
  }
}

/** @param {string} said */
function say(said) {
  lastSaid = said;
  sessionStorage.setItem(STORED, JSON.stringify(steps));
  for (const line of document.querySelectorAll(".last-change")) drawLastChange(line);
}

/** @param {Element} line */
export function drawLastChange(line) {
  const [undo, redo] = [button("Undo", () => takeBack("undo")), button("Redo", () => takeBack("redo"))];
  [undo.disabled, redo.disabled] = [!steps.undo.length, !steps.redo.length];
  fill(line, h("span", { className: "grow", role: "status" }, lastSaid || "Each change is saved at once."), undo, redo);
  return line;
}

/**
 * Shows it where the person is looking, until they go on.
 * @param {string} message
 */
export function showFailure(message) {
  const places = [...document.querySelectorAll(".refusal")].map((each) => /** @type {HTMLElement} */ (each));
  for (const place of places) {
    place.textContent = place === places.at(-1) ? message : "";
    place.hidden = !place.textContent;
  }
}
