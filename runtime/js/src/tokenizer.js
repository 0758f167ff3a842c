// Texts to token ids, in the kernel.

import { tokenLimit } from "./kernel.js";

/** @import { Kernel } from "./kernel.js" */

export class Tokenizer {
  #kernel;

  /** @param {Kernel} kernel */
  constructor(kernel) {
    this.#kernel = kernel;
  }

  get tokenCount() {
    return this.#kernel.call("token_count");
  }

  /**
   * Tells whether a character continues a word.
   * @param {string} character
   */
  isLetter(character) {
    return Boolean(this.#kernel.call("is_letter", character.codePointAt(0) ?? 0));
  }

  /**
   * `maxTokens` does not count the start and end tokens.
   * @param {string} text
   * @param {number} maxTokens
   */
  encode(text, maxTokens) {
    return this.#columns(text, maxTokens, ["block_ids"])[0];
  }

  /**
   * Also gives where each token starts and ends, in code points.
   * @param {string} text
   * @param {number} maxTokens
   */
  locate(text, maxTokens) {
    const [ids, starts, ends] = this.#columns(text, maxTokens, ["block_ids", "block_starts", "block_ends"]);
    return { ids, starts, ends };
  }

  /**
   * @param {string} text
   * @param {number} maxTokens
   * @param {string[]} wanted the kernel's functions that give each column's address
   */
  #columns(text, maxTokens, wanted) {
    const kernel = this.#kernel;
    /** @type {Int32Array[][]} */
    const columns = wanted.map(() => []);
    kernel.scope(() => {
      const withOffsets = Number(wanted.length > 1);
      kernel.must("begin_text", kernel.texts([text]), tokenLimit(maxTokens), withOffsets);
      do {
        const count = kernel.call("next_block");
        wanted.forEach((column, at) =>
          columns[at].push(kernel.view(Int32Array, kernel.call(column), count).slice()),
        );
      } while (!kernel.call("is_last_block"));
    });
    return columns.map(joined);
  }
}

/** @param {Int32Array[]} parts */
function joined(parts) {
  const whole = new Int32Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
