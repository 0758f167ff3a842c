// The page's frame: its steps, its status, its keys, and what it says of failures.

import { change, Failure, refreshState, server, showFailure } from "./api.js";
import { box, button, fill } from "./dom.js";
import { explore } from "./explore.js";
import { isForThePage } from "./keys.js";
import { labels } from "./labels.js";
import { model } from "./model.js";
import { progress } from "./progress.js";
import { queue } from "./queue.js";

/** @import { View } from "./api.js" */

const MILLISECONDS_BETWEEN_POLLS = 1000;
/** @type {Record<string, () => View>} */
const STEPS = {
  Explore: explore,
  Label: () => queue(false),
  Measure: () => queue(true),
  Labels: labels,
  Progress: () => progress(() => open("Measure")),
  Model: model,
};
/** @param {string} selector */
const part = (selector) => /** @type {HTMLButtonElement} */ (document.querySelector(selector));
const tabs = Object.keys(STEPS).map((name) => button(name, () => open(name)));

let step = sessionStorage.getItem("step") ?? "Explore";
/** @type {View | undefined} */
let view;
let lastingFailure = "";

/** @param {string} name */
function open(name) {
  [step, view] = [name, STEPS[name]()];
  sessionStorage.setItem("step", name);
  for (const tab of tabs) tab.ariaCurrent = tab.textContent === name ? "page" : null;
  fill(part("main"), view.element);
  part("main").focus({ preventScroll: true });
}

async function undo() {
  if (server.state.undo === null) return;
  await change("undo", "POST", { change: server.state.undo });
  open(step);
}

server.onState = () => {
  const { answered, texts, encoded } = server.state;
  const reading = encoded < texts ? ` · reading, ${Math.floor((100 * encoded) / texts)}%` : "";
  const status = `${answered.toLocaleString("en")} of ${texts.toLocaleString("en")} labelled and saved${reading}`;
  if (part("#status").textContent !== status) fill(part("#status"), status);
  part("#undo").disabled = server.state.undo === null;
};

/** A failure of the server's own stays until it has passed. */
async function poll() {
  let failure;
  try {
    await refreshState();
    if (!view) open(step);
    await view?.poll?.();
    failure = server.state.failure ?? "";
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    failure = error.message;
  }
  if (failure || lastingFailure) showFailure(failure);
  if (!view) fill(part("main"));
  lastingFailure = failure;
  setTimeout(poll, MILLISECONDS_BETWEEN_POLLS);
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Failure)) return;
  event.preventDefault();
  showFailure(event.reason.message);
});

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog")) return;
  if (event.key === "Escape") part("main").focus({ preventScroll: true });
  if (!isForThePage(event)) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "u") undo();
  else if (view?.press?.(key)) event.preventDefault();
});

part("#undo").onclick = undo;
fill(part("nav"), tabs);
fill(part("main"), box("empty", "Opening…"));
poll();
