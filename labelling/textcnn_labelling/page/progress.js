// Knowing when to stop.

import { accuracyFigure } from "./accuracy.js";
import { call, server } from "./api.js";
import { box, button, counted, fill, h, note } from "./dom.js";

/** @import { View } from "./api.js" */

const WEAKEST = 8;

/**
 * @param {() => unknown} measure opens the rows that measure
 * @returns {View}
 */
export function progress(measure) {
  const weakest = box("weakest", note("Measuring…"));
  const { labels } = server.state;

  call("doubts").then((/** @type {{recall: Record<number, number>}} */ { recall }) => {
    const weak = labels.filter(({ id, rows, inherited }) => recall[id] < 0.8 || !(rows || inherited));
    weak.sort((one, other) => (recall[one.id] ?? 0) - (recall[other.id] ?? 0));
    const lines = weak.slice(0, WEAKEST).map(({ id, name, rows }) => bar(name, recall[id] ?? 0, rows ? counted(rows, "row") : "no rows"));
    fill(weakest, lines.length ? box("bars", ...lines) : note("No label is weak so far."));
  });

  const most = Math.max(1, ...labels.map(({ rows }) => rows));
  const sizes = [...labels].sort((one, other) => other.rows - one.rows).map(({ name, rows }) => bar(name, rows / most, counted(rows, "row")));
  return {
    element: box(
      "stack",
      h("h1", {}, "How far along"),
      box("card stack", h("h2", {}, "Accuracy"), accuracyFigure().element, box("line", button("Label random rows", measure, { primary: true }))),
      box("card stack", h("h2", {}, "The weakest labels"), note("The suggestions miss most of these labels' own rows. Label more of them."), weakest),
      box("card stack", h("h2", {}, "Rows for each label"), sizes.length ? box("bars", ...sizes) : note("No labels yet.")),
    ),
  };
}

/**
 * @param {string} name
 * @param {number} value
 * @param {string} caption
 */
const bar = (name, value, caption) => [h("bdi", {}, name), h("progress", { value, ariaLabel: name }), note(caption)];
