// Texts to token ids, in the kernel.

import { tokenLimit } from "./kernel.js";

const BLOCK_WORDS = 5; // ids, starts, ends, count, is_last

export class Tokenizer {
  #kernel;

  constructor(kernel, { tokens, merges, byteIds, unknown, markers, lowercase }) {
    this.#kernel = kernel;
    const utf8 = new TextEncoder();
    const spellings = new Uint8Array(3 * tokens.reduce((sum, token) => sum + token.length, 0));
    let size = 0;
    const ends = Int32Array.from(
      tokens,
      (token) => (size += utf8.encodeInto(token, spellings.subarray(size)).written),
    );
    kernel.scope(() => {
      const arrays = [spellings.subarray(0, size), ends, merges, byteIds];
      const fields = arrays.flatMap((array) => kernel.array(array));
      fields.push(unknown, ...(markers ?? [-1, -1]), lowercase);
      kernel.call("open_tokenizer", kernel.words(fields));
    });
  }

  /** `maxTokens` does not count the start and end tokens. */
  encode(text, maxTokens) {
    return this.#columns(text, maxTokens, 1)[0];
  }

  /** Also gives where each token starts and ends, in code points. */
  locate(text, maxTokens) {
    const [ids, starts, ends] = this.#columns(text, maxTokens, 3);
    return { ids, starts, ends };
  }

  #columns(text, maxTokens, wanted) {
    const kernel = this.#kernel;
    const columns = Array.from({ length: wanted }, () => []);
    kernel.scope(() => {
      const block = kernel.reserve(4 * BLOCK_WORDS);
      kernel.call("begin_text", kernel.texts([text]), tokenLimit(maxTokens), wanted > 1);
      for (let isLast = false; !isLast;) {
        kernel.call("next_block", block);
        const words = kernel.view(Uint32Array, block, BLOCK_WORDS);
        columns.forEach((parts, at) =>
          parts.push(kernel.view(Int32Array, words[at], words[3]).slice()),
        );
        isLast = words[4] & 0xff;
      }
    });
    return columns.map(joined);
  }
}

function joined(parts) {
  const whole = new Int32Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
