// From scores to the model's answer, in the kernel.

/** @import { Kernel } from "./kernel.js" */
/** @import { Manifest } from "./manifest.js" */

export class Decider {
  #kernel;
  #manifest;

  /**
   * @param {Kernel} kernel
   * @param {Manifest} manifest
   */
  constructor(kernel, manifest) {
    this.#kernel = kernel;
    this.#manifest = manifest;
  }

  /** @param {string} text */
  isBlank(text) {
    for (let at = 0; at < text.length; at++) {
      if (!this.#kernel.call("is_space", text.charCodeAt(at))) return false;
    }
    return true;
  }

  /**
   * Returns the labels of each row of scores, by their positions, best first.
   * @param {Float32Array[]} rows
   * @param {number} [minScore] replaces all thresholds
   */
  decide(rows, minScore) {
    const [kernel, { task, thresholds, own_thresholds }] = [this.#kernel, this.#manifest];
    const labels = thresholds.length;
    const usual = minScore == null ? new Float64Array(thresholds) : new Float64Array(labels).fill(minScore);
    const own = new Float64Array(labels).fill(NaN);
    if (minScore == null) own_thresholds?.forEach((each, at) => (own[at] = each ?? NaN));
    return kernel.scope(() => {
      const [[usualAt], [ownAt]] = [kernel.array(usual), task === "single-label" ? kernel.array(own) : [0]];
      const [scoresAt, chosenAt] = [kernel.reserve(4 * labels), kernel.reserve(4 * labels)];
      // Deciding reserves nothing, so these views stay valid.
      const scores = kernel.view(Float32Array, scoresAt, labels);
      const chosen = kernel.view(Int32Array, chosenAt, labels);
      return rows.map((row) => {
        scores.set(row);
        const count = kernel.call("decide", usualAt, ownAt, labels, scoresAt, chosenAt);
        return count === 1 ? [chosen[0]] : [...chosen.subarray(0, count)];
      });
    });
  }
}
