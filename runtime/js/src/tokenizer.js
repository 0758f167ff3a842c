// Texts to token ids, in the kernel.

import { tokenLimit } from "./kernel.js";

/** @import { Kernel } from "./kernel.js" */

const BLOCK_WORDS = 5; // ids, starts, ends, count, is_last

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
    return this.#columns(text, maxTokens, 1)[0];
  }

  /**
   * Also gives where each token starts and ends, in code points.
   * @param {string} text
   * @param {number} maxTokens
   */
  locate(text, maxTokens) {
    const [ids, starts, ends] = this.#columns(text, maxTokens, 3);
    return { ids, starts, ends };
  }

  /**
   * @param {string} text
   * @param {number} maxTokens
   * @param {number} wanted
   */
  #columns(text, maxTokens, wanted) {
    const kernel = this.#kernel;
    /** @type {Int32Array[][]} */
    const columns = Array.from({ length: wanted }, () => []);
    kernel.scope(() => {
      const block = kernel.reserve(4 * BLOCK_WORDS);
      kernel.must("begin_text", kernel.texts([text]), tokenLimit(maxTokens), Number(wanted > 1));
      for (let isLast = false; !isLast;) {
        kernel.call("next_block", block);
        const words = kernel.view(Uint32Array, block, BLOCK_WORDS);
        columns.forEach((parts, at) =>
          parts.push(kernel.view(Int32Array, words[at], words[3]).slice()),
        );
        isLast = Boolean(words[4] & 0xff);
      }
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
