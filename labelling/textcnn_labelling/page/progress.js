// Knowing when to stop.

import { call, server } from "./api.js";
import { box, button, counted, fill, h, note, percent } from "./dom.js";

/** @import { View } from "./api.js" */
/** @typedef {{rows: number, share: number, low: number, high: number}} Accuracy */

const WEAKEST = 8;

/**
 * @param {() => unknown} measure opens the rows that measure
 * @returns {View}
 */
export function progress(measure) {
  const [figure, weakest] = [box("stack tight", note("Measuring…")), box("", note("Measuring…"))];
  const { labels } = server.state;

  call("accuracy").then((/** @type {{accuracy: Accuracy | null}} */ { accuracy }) => {
    fill(figure, accuracy ? described(accuracy) : note("Not known yet. Chosen rows are harder than most, and accepted suggestions flatter, so only random rows can tell."));
  });
  call("progress").then((/** @type {{recall: Record<number, number>}} */ { recall }) => {
    const weak = labels.filter(({ id }) => !(recall[id] >= 0.8));
    weak.sort((one, other) => (recall[one.id] ?? 0) - (recall[other.id] ?? 0));
    const lines = weak.slice(0, WEAKEST).map(({ id, name, rows }) => bar(name, recall[id] ?? 0, rows ? `finds ${percent(recall[id] ?? 0)} of ${rows}` : "no rows"));
    fill(weakest, lines.length ? box("bars", ...lines) : note("No label is weak so far."));
  });

  const most = Math.max(1, ...labels.map(({ rows }) => rows));
  const sizes = [...labels].sort((one, other) => other.rows - one.rows).map(({ name, rows }) => bar(name, rows / most, counted(rows, "row")));
  return {
    element: box(
      "stack",
      h("h1", {}, "How far along"),
      box("card stack", h("h2", {}, "Accuracy"), figure, box("line", button("Label random rows", measure, { primary: true }))),
      box("card stack", h("h2", {}, "The weakest labels"), weakest),
      box("card stack", h("h2", {}, "Rows for each label"), sizes.length ? box("bars", ...sizes) : note("No labels yet.")),
    ),
  };
}

/** @param {Accuracy} accuracy */
const described = ({ rows, share, low, high }) => [
  box("figure", percent(share)),
  note(`Very likely ${percent(low)} to ${percent(high)}, by ${counted(rows, "random row")} that you labelled without a suggestion.`),
];

/**
 * @param {string} name
 * @param {number} value
 * @param {string} caption
 */
const bar = (name, value, caption) => [h("bdi", {}, name), h("progress", { value, ariaLabel: name }), note(caption)];
