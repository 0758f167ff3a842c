// The page's frame: its steps, its status, its keys, and what it says of failures.

import { Failure, NOT_RUNNING, refreshState, server } from "./api.js";
import { changes, drawLastChange, showFailure } from "./changes.js";
import { box, button, fill } from "./dom.js";
import { explore } from "./explore.js";
import { ignoreSecondClick, undoOrRedo } from "./keys.js";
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
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const tabs = Object.keys(STEPS).map((name) => button(name, () => open(name)));

let step = sessionStorage.getItem("step") ?? "Explore";
/** @type {View | undefined} */
let view;
let lastNotice = "";

/** @param {string} name */
function open(name) {
  [step, view] = [name, STEPS[name]()];
  sessionStorage.setItem("step", name);
  for (const tab of tabs) tab.ariaCurrent = tab.textContent === name ? "page" : null;
  showFailure("");
  fill(part("main"), view.element);
  part("main").focus({ preventScroll: true });
}

changes.onTakenBack = () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.dispatchEvent(new Event("takenback"));
  if (view?.reload) view.reload();
  else open(step);
};

server.onState = () => {
  const { answered, rows, texts, encoded, notice } = server.state;
  const reading = encoded < texts ? ` · reading, ${Math.floor((100 * encoded) / texts)}%` : "";
  setText(part("#status"), `${answered.toLocaleString("en")} of ${rows.toLocaleString("en")} rows labelled and saved${reading}`);
  if (notice && notice !== lastNotice) setText(part("#notice"), (lastNotice = notice));
};

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
function setText(element, text) {
  if (element.textContent !== text) fill(element, text);
  element.hidden = !text;
}

/** A failure of the server's own stays until it has passed. */
async function poll() {
  let failure;
  try {
    await refreshState();
    if (!view) open(step);
    await view?.poll?.();
    failure = server.state.failure ?? "";
    if ([...document.querySelectorAll(".refusal")].some((each) => each.textContent === NOT_RUNNING)) showFailure("");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    failure = error.message;
  }
  setText(part("#failure"), failure);
  if (!view) fill(part("main"));
  setTimeout(poll, MILLISECONDS_BETWEEN_POLLS);
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Failure)) return;
  event.preventDefault();
  showFailure(event.reason.message);
});

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog")) return;
  if (undoOrRedo(event) || view?.press?.(event)) event.preventDefault();
});
addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("input", () => showFailure(""));

part("#notice").onclick = () => setText(part("#notice"), "");
drawLastChange(part(".last-change"));
fill(part("nav"), tabs);
fill(part("main"), box("empty", "Opening…"));
poll();
