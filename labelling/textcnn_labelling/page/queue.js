// Labelling one row after another: those that teach most or, to measure, those that chance draws.

import { call, change, server } from "./api.js";
import { confirmMany } from "./dialogs.js";
import { box, button, counted, fill, h, note, prose } from "./dom.js";
import { picker } from "./picker.js";

/** @import { Row, View } from "./api.js" */

/**
 * @param {boolean} blind
 * @returns {View}
 */
export function queue(blind) {
  const [work, hint] = [box("stack", box("empty", "Choosing a row…")), note("")];
  /** @type {(key: string) => boolean} */
  let press = () => false;
  let isBusy = false;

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
    } finally {
      isBusy = false;
    }
  }

  /** @param {Row | null} row */
  function show(row) {
    const measuring = `Random rows, with no suggestions. You have answered ${server.state.measured}; 100 give ±10 points.`;
    fill(hint, blind ? measuring : "These rows teach the most. The likeliest labels come first.");
    press = () => false;
    if (!row) return fill(work, box("card empty", "No row is left. Train the model."));
    const labels = picker({ suggested: row.suggested }, (choice) =>
      then(() => change("answers", "POST", { keys: [row.key], blind, ...choice })),
    );
    const skip = () => then(() => change("skips", "POST", { key: row.key }));
    const many = async () => {
      const { rows } = await call(`like?key=${row.key}`);
      confirmMany("Rows like this one", rows, () => then(async () => {}), { suggested: row.suggested });
    };
    const text = prose("card text asked", row.text);
    text.tabIndex = 0;
    const copies = row.copies > 1 && note(`${counted(row.copies, "row")} have this text.`);
    const tools = box("line", button("Skip", skip, { key: "S" }), !blind && button("Many like this", many, { key: "M" }), copies);
    fill(work, text, labels.element, tools);
    press = (key) => {
      if (key === "s") skip();
      else if (key === "m" && !blind) many();
      else return labels.press(key);
      return true;
    };
    if (!server.state.labels.length) labels.search.focus();
  }

  then(async () => {});
  const title = h("h1", {}, blind ? "Measure the accuracy" : "Which label fits?");
  return { element: box("stack", box("stack tight", title, hint), work), press: (key) => press(key) };
}
