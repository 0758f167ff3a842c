// The fast back end: the kernel.

import { tokenLimit } from "./kernel.js";
import { windowsIn } from "./manifest.js";

/** @import { Kernel } from "./kernel.js" */
/** @import { Manifest } from "./manifest.js" */

// As kernel.h has them.
const ACTIVATIONS = { numeric: 0, "single-label": 1, "multi-label": 2 };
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
    const [kernel, { labels, task }] = [this.#kernel, this.#manifest];
    const scores = kernel.scope(() => {
      const [list, size] = [kernel.texts(texts), texts.length * labels.length];
      const address = kernel.reserve(4 * size);
      kernel.must("score", list, texts.length, tokenLimit(maxTokens), ACTIVATIONS[task], address);
      return kernel.view(Float32Array, address, size).slice();
    });
    return texts.map((_, row) => scores.subarray(row * labels.length, (row + 1) * labels.length));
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
