// Training the model, and trying it.

import { call, server, showFailure } from "./api.js";
import { box, button, chip, fill, form, h, note, openDialog, percent } from "./dom.js";

/** @import { View } from "./api.js" */
/** @typedef {{state: string, command: string, lines: string[]}} Run */
/** @typedef {{run: Run | null, model: {path: string, command: string} | null}} Training */

/** @type {Record<string, string>} */
const STATES = { running: "Training…", done: "Trained.", failed: "Training failed.", cancelled: "Cancelled." };
const LINES_SHOWN = 8;

/** @returns {View} */
export function model() {
  const [log, result] = [box("stack tight"), box("stack")];
  const train = button("Train", () => update("POST"), { primary: true });
  const cancel = button("Cancel", () => update("DELETE"));
  let shownPath = "";

  async function update(method = "GET") {
    /** @type {Training} */
    const { run, model } = await call("training", method);
    if (method !== "GET") showFailure("");
    const isRunning = run?.state === "running";
    [train.disabled, cancel.hidden] = [isRunning, !isRunning];
    const lines = run && [`$ ${run.command}`, ...run.lines.slice(-LINES_SHOWN)].join("\n");
    if (log.lastChild?.textContent !== lines || isRunning !== Boolean(log.querySelector("progress"))) {
      fill(log, run && [h("strong", { role: "status" }, STATES[run.state]), isRunning && h("progress", {}), h("pre", {}, lines)]);
    }
    if (model && model.path !== shownPath) fill(result, trial(model.path), use(model.command));
    shownPath = model?.path ?? "";
  }

  cancel.hidden = true;
  update();
  const about = note(`It learns from ${server.state.output}, in a few minutes. Each model gets a new name.`);
  return {
    element: box("stack", h("h1", {}, "Get the model"), box("card stack", box("line", train, cancel, about), log), result),
    poll: update,
  };
}

/** @param {string} path */
function trial(path) {
  const text = h("input", { className: "grow", dir: "auto", placeholder: "A text of your own", ariaLabel: "Text to try", required: true });
  const answer = h("div", { className: "stack tight", role: "status" });
  async function ask() {
    /** @type {{labels: string[], scores: [string, number][], phrases: string[]}} */
    const { labels, scores, phrases } = await call("trial", "POST", { text: text.value });
    fill(
      answer,
      h("strong", { dir: "auto" }, labels.join(", ") || "No label"),
      box("line", phrases.length > 0 && note("because of"), phrases.map(chip)),
      box("bars", ...scores.map(([name, value]) => [h("bdi", {}, name), h("progress", { value, ariaLabel: name }), note(percent(value))])),
    );
  }
  const heading = box("line", h("h2", { className: "grow" }, `Try ${path}`), button("Its report", report));
  return box("card stack", heading, form("line", ask, text, h("button", {}, "Try it")), answer);
}

async function report() {
  const frame = h("iframe", { title: "The report" });
  frame.setAttribute("sandbox", "");
  frame.srcdoc = await call("report");
  const caution = note("On the rows that it learned from, so its figures flatter. It shows what is still confused; Progress has the accuracy.");
  openDialog("The report", caution, frame).style.width = "94vw";
}

/** @param {string} command */
const use = (command) => box("card stack", h("h2", {}, "Score your texts"), h("pre", {}, command));
