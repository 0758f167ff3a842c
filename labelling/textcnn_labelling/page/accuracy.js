// The one accuracy: the latest model's, on the rows that measure.

import { call, server } from "./api.js";
import { box, counted, fill, note, percent } from "./dom.js";

/** @typedef {{rows: number, share: number, interval: number[]}} Accuracy */

export function accuracyFigure() {
  const element = box("stack tight accuracy", note("Measuring…"));

  async function reload() {
    /** @type {{model: string | null, accuracy: Accuracy | null}} */
    const { model, accuracy } = await call("accuracy");
    if (!accuracy) return fill(element, note(`Not known yet: ${server.state.measured ? "train a model" : "it takes random rows, under Measure, and a model"}.`));
    const [low, high] = accuracy.interval.map(percent);
    const basis = `${counted(accuracy.rows, "random row")} that you labelled without a suggestion, and that it never learned`;
    fill(element, box("figure", percent(accuracy.share)), note(`The accuracy of ${model}. Very likely ${low} to ${high}, by ${basis}.`));
  }

  reload();
  return { element, reload };
}
