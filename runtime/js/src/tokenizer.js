// Texts to token ids, as docs/format.md specifies.

const SPACE = "\\x00-\\x20\\x7f-\u00a0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff";
const LETTER =
  "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0588\u058b-\u060b\u060e-\u061a\u0620-\u06d3" +
  "\u06d5-\u0963\u0966-\u135f\u1369-\u167f\u1681-\u1fff\u2c00-\u2dff\u3041-\u30fa" +
  "\u30fc-\u30ff\ua000-\ud7a3\u{10000}-\u{1efff}";
const PATTERN = `[${LETTER}]{1,64}|[^${SPACE}]`;
const WORD = new RegExp(PATTERN, "gu");
const MOST_WORDS_REMEMBERED = 100_000;
const utf8 = new TextEncoder();

export class Tokenizer {
  // Maps, not objects: "constructor" is a word too.
  #ids;
  #merges;
  #lowercase;
  #markers;
  #memo = new Map();

  constructor({ model, normalizer, pre_tokenizer, post_processor }) {
    if (pre_tokenizer.pattern.Regex !== PATTERN) throw new Error("unsupported pre_tokenizer");
    this.#ids = new Map(Object.entries(model.vocab));
    this.#lowercase = normalizer.normalizers.length > 1;
    this.#markers = post_processor ? [this.#ids.get("<s>"), this.#ids.get("</s>")] : [];
    if (model.type === "BPE") {
      this.#merges = new Map(model.merges.map(([left, right], rank) => [`${left} ${right}`, rank]));
    }
  }

  get size() {
    return this.#ids.size;
  }

  /** Yields a text's ids; `maxTokens` does not count the start and end tokens. */
  *encode(text, maxTokens = Infinity) {
    let normal = text.toWellFormed().normalize("NFKC");
    if (this.#lowercase) normal = normal.toLowerCase().replaceAll("ς", "σ");
    yield* this.#markers.slice(0, 1);
    let left = maxTokens;
    for (const [word] of normal.matchAll(WORD)) {
      const ids = this.#remembered(word);
      yield* ids.slice(0, left);
      if ((left -= ids.length) <= 0) break;
    }
    yield* this.#markers.slice(1);
  }

  #remembered(word) {
    if (this.#ids.has(word)) return [this.#ids.get(word)];
    if (!this.#merges) return [this.#ids.get("<unk>")];
    if (!this.#memo.has(word)) {
      if (this.#memo.size >= MOST_WORDS_REMEMBERED) this.#memo.clear();
      // A copy of the word, because a slice would keep its whole text alive.
      this.#memo.set([...word].join(""), this.#merged(word));
    }
    return this.#memo.get(word);
  }

  #merged(word) {
    const asByte = (byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;
    const tokens = [...word].flatMap((character) =>
      this.#ids.has(character) ? character : Array.from(utf8.encode(character), asByte),
    );
    for (;;) {
      const ranks = tokens
        .slice(1)
        .map((right, at) => this.#merges.get(`${tokens[at]} ${right}`) ?? Infinity);
      const best = Math.min(...ranks);
      if (best === Infinity) return tokens.map((token) => this.#ids.get(token));
      const at = ranks.indexOf(best);
      tokens.splice(at, 2, tokens[at] + tokens[at + 1]);
    }
  }
}
