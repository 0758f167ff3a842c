// Labelling one row after another: those that teach most or, to measure, those that chance draws.

import { accuracyFigure } from "./accuracy.js";
import { call, Refusal, server } from "./api.js";
import { change } from "./changes.js";
import { answer, confirmMany, showRows } from "./dialogs.js";
import { box, button, fill, h, note } from "./dom.js";
import { picker } from "./picker.js";
import { textOf } from "./rows.js";

/** @import { Row, View } from "./api.js" */

/**
 * @param {boolean} blind
 * @returns {View}
 */
export function queue(blind) {
  const [work, hint] = [box("stack", box("empty", "Choosing a row…")), note("")];
  const accuracy = blind && accuracyFigure();
  /** @type {(event: KeyboardEvent) => boolean} */
  let press = () => false;
  let isBusy = false;
  let shownKey = "";

  /**
   * A key that is pressed before the next row shows must not answer for it.
   * @param {() => Promise<unknown>} act
   */
  async function then(act) {
    if (isBusy) return;
    isBusy = true;
    try {
      await act();
      show(await call(`next?blind=${blind}`));
    } catch (error) {
      if (error instanceof Refusal && shownKey) await showAnew();
      throw error;
    } finally {
      isBusy = false;
    }
  }

  const reload = () => then(async () => {});
  let redraw = () => {};

  /** If the row is still open, the person's typing stays. */
  async function showAnew() {
    if ((await call(`rows/${shownKey}`)).labels) show(await call(`next?blind=${blind}`));
    else redraw();
  }

  /** @param {Row | null} row */
  function show(row) {
    const measuring = `Random rows, with no suggestions. You have answered ${server.state.measured}; 100 give ±10 points.`;
    fill(hint, blind ? measuring : "These rows teach the most. The likeliest labels come first.");
    if (accuracy) accuracy.reload();
    [press, shownKey] = [() => false, row?.key ?? ""];
    if (!row) return fill(work, box("card empty", "No row is left. Train the model."));
    const labels = picker({ suggested: row.suggested }, (choice) => then(() => answer([row], choice, blind)));
    const skip = () => then(() => change("skips", "POST", { key: row.key }));
    const many = async () => {
      const { keys } = await call(`like?key=${row.key}`);
      confirmMany("Rows like this one", keys, reload, { suggested: row.suggested });
    };
    const tools = box("line", button("Skip", skip, { key: "→" }), !blind && button("Many like this", many));
    fill(work, box("card", textOf(row, "text asked")), labels.element, tools);
    redraw = labels.draw;
    press = (event) => {
      const isSkip = event.key === "ArrowRight" && !(labels.search.value || event.repeat || event.altKey);
      if (isSkip) skip();
      return isSkip || labels.press(event);
    };
    labels.search.focus({ preventScroll: true });
  }

  reload();
  const title = h("h1", {}, blind ? "Measure the accuracy" : "Which label fits?");
  const check = button("Check your answers", () => showRows("The rows that measure", "lists/measuring", reload));
  const result = accuracy && box("card stack", accuracy.element, box("line", check));
  return { element: box("stack", box("stack tight", title, hint), work, result), press: (event) => press(event), reload };
}
