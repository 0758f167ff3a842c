// The fast back end: the kernel.

import { tokenLimit } from "./kernel.js";
import { windowsIn } from "./manifest.js";

/** @import { Kernel } from "./kernel.js" */
/** @import { Manifest } from "./manifest.js" */

// As kernel.h has them.
const ACTIVATIONS = { numeric: 0, "single-label": 1, "multi-label": 2 };
const OPEN_SOFTMAX = 3;
const WINDOWS_AT_ONCE = 4096;

export class NativeBackend {
  name = /** @type {const} */ ("native");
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

  /**
   * Returns each text's scores.
   * @param {string[]} texts
   * @param {number} maxTokens
   */
  score(texts, maxTokens) {
    return this.#answers(texts, maxTokens, this.#manifest.labels.length, false).map(({ scores }) => scores);
  }

  /**
   * Returns each text's best labels, by position, and their scores.
   * @param {string[]} texts
   * @param {number} maxTokens
   * @param {number} k at most the number of labels
   */
  topK(texts, maxTokens, k) {
    return this.#answers(texts, maxTokens, k, true);
  }

  /**
   * @param {string[]} texts
   * @param {number} maxTokens
   * @param {number} width
   * @param {boolean} isRanked
   */
  #answers(texts, maxTokens, width, isRanked) {
    const [kernel, size] = [this.#kernel, texts.length * width];
    const activation = this.#manifest.none_of_these ? OPEN_SOFTMAX : ACTIVATIONS[this.#manifest.task];
    return kernel.scope(() => {
      const [scoresAt, labelsAt] = [kernel.reserve(4 * size), isRanked ? kernel.reserve(4 * size) : 0];
      const answers = kernel.words([scoresAt, labelsAt, width]);
      kernel.must("score", kernel.texts(texts), texts.length, tokenLimit(maxTokens), activation, answers);
      const scores = kernel.view(Float32Array, scoresAt, size).slice();
      const labels = kernel.view(Int32Array, labelsAt, isRanked ? size : 0);
      return texts.map((_, row) => ({
        scores: scores.subarray(row * width, (row + 1) * width),
        labels: isRanked ? [...labels.subarray(row * width, (row + 1) * width)] : [],
      }));
    });
  }

  /**
   * Yields each branch's [windows, filters] for the windows that count, some at a time.
   * @param {Int32Array} ids
   */
  *featureMaps(ids) {
    for (let first = 0; first <= ids.length; first += WINDOWS_AT_ONCE) {
      yield this.#manifest.branches.map((branch, position) => {
        const windows = Math.min(windowsIn(branch, ids.length) - first, WINDOWS_AT_ONCE);
        if (windows <= 0) return new Float32Array();
        const piece = ids.subarray(first, first + windows + branch.field - 1);
        return this.#featureMap(position, piece, windows * branch.filters);
      });
    }
  }

  /**
   * @param {number} position
   * @param {Int32Array} ids
   * @param {number} size
   */
  #featureMap(position, ids, size) {
    const kernel = this.#kernel;
    return kernel.scope(() => {
      const address = kernel.reserve(4 * size);
      kernel.must("feature_map", position, ...kernel.array(ids), 0, address, size);
      return kernel.view(Float32Array, address, size).slice();
    });
  }

  /**
   * Returns a label's weight for each filter, and then its bias.
   * @param {number} label
   */
  headRow(label) {
    const [kernel, size] = [this.#kernel, this.#manifest.filters + 1];
    return kernel.scope(() => {
      const address = kernel.reserve(4 * size);
      kernel.call("head_row", label, address);
      return [...kernel.view(Float32Array, address, size)];
    });
  }

  release() {}
}
