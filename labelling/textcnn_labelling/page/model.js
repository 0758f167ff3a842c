// Training the model, and trying it.

import { accuracyFigure } from "./accuracy.js";
import { call } from "./api.js";
import { showFailure } from "./changes.js";
import { openDialog } from "./dialogs.js";
import { box, button, chip, fill, form, h, note, percent } from "./dom.js";

/** @import { View } from "./api.js" */
/** @typedef {{state: string, command: string, sentence: string, share: number | null}} Run */
/** @typedef {{run: Run | null, model: {path: string, command: string} | null}} Training */

/** @type {Record<string, string>} */
const STATES = { running: "Training…", done: "Trained.", failed: "Training failed.", cancelled: "Cancelled." };

/** @returns {View} */
export function model() {
  const [log, result] = [box("stack tight"), box("stack")];
  const train = button("Train", () => update("POST"), { primary: true });
  const cancel = button("Cancel", () => update("DELETE"));
  const command = h("pre", {});
  let [shownPath, shownRun] = ["", ""];

  async function update(method = "GET") {
    /** @type {Training} */
    const { run, model } = await call("training", method);
    if (method !== "GET") showFailure("");
    const isRunning = run?.state === "running";
    [train.disabled, cancel.hidden] = [isRunning, !isRunning];
    if (shownRun !== (shownRun = JSON.stringify(run))) fill(log, run && described(run));
    if (model && command.textContent !== model.command) fill(command, model.command);
    if (model && model.path !== shownPath) {
      const use = box("card stack", h("h2", {}, "Score your texts"), command);
      fill(result, box("card", accuracyFigure().element), trial(model.path), use);
    }
    shownPath = model?.path ?? "";
  }

  cancel.hidden = true;
  update();
  const about = note("It learns from all answers but those that measure, in a few minutes. Each model gets a new name.");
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
  openDialog("The report, on the rows that measure", frame).style.width = "94vw";
}

/** @param {Run} run */
function described({ state, sentence, share, command }) {
  const bar = h("progress", share === null ? {} : { value: share });
  const ending = h("details", {}, h("summary", {}, "The command"), h("pre", {}, command));
  const isOver = state === "done" || state === "cancelled";
  return [h("strong", { role: "status" }, STATES[state]), state === "running" && bar, !isOver && note(sentence), state !== "running" && ending];
}
