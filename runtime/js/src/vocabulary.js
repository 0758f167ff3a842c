// What a tokenizer.json holds, checked against what docs/format.md fixes.

const SPACE = "\\x00-\\x20\\x7f-\u00a0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff";
const LETTER =
  "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0588\u058b-\u060b\u060e-\u061a\u0620-\u06d3" +
  "\u06d5-\u0963\u0966-\u135f\u1369-\u167f\u1681-\u1fff\u2c00-\u2dff\u3041-\u30fa" +
  "\u30fc-\u30ff\ua000-\ud7a3\u{10000}-\u{1efff}";
const INVISIBLE = "[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]";
const [A_LETTER, ALL_INVISIBLE] = [new RegExp(`[${LETTER}]`, "u"), new RegExp(INVISIBLE, "g")];
// Marks, Hangul's vowels and finals, and the one other letter that composes.
const JOINING = /^[\p{M}\u1160-\u11ff\u{16d67}]/u;
const DROP_INVISIBLE = { type: "Replace", pattern: { Regex: INVISIBLE }, content: "" };
const LOWERCASE = { type: "Lowercase" };
const ONE_SIGMA = { type: "Replace", pattern: { String: "ς" }, content: "σ" };

export const isLetter = (character) => A_LETTER.test(character);

export class Vocabulary {
  constructor(file) {
    const { model, normalizer, post_processor } = file;
    const ids = new Map(Object.entries(model.vocab)); // not an object: "constructor" is a word too
    const idOf = (token) => ids.get(token) ?? fail(`it lacks the token ${token}`);
    this.lowercase = normalizer.normalizers.some((step) => same(step, LOWERCASE));
    this.dropsInvisible = normalizer.normalizers.some((step) => same(step, DROP_INVISIBLE));
    this.markers = post_processor ? [idOf("<s>"), idOf("</s>")] : null;
    for (const [key, expected] of Object.entries(pipeline(this))) {
      if (!same(file[key], expected)) fail(`unsupported "${key}"`);
    }
    this.tokens = Array(ids.size);
    for (const [token, id] of ids) {
      const isFree = Number.isInteger(id) && id >= 0 && id < ids.size && !(id in this.tokens);
      this.tokens[isFree ? id : fail("the token ids have gaps")] = token;
    }
    const isBpe = model.type !== "WordLevel";
    this.unknown = isBpe ? -1 : idOf("<unk>");
    this.byteIds = Int32Array.from({ length: isBpe ? 256 : 0 }, (_, byte) => idOf(byteToken(byte)));
    this.merges = mergesOf(isBpe ? model.merges : [], idOf);
  }

  normalize(text) {
    const normal = (this.dropsInvisible ? text.replace(ALL_INVISIBLE, "") : text).normalize("NFKC");
    return this.lowercase ? normal.toLowerCase().replaceAll("ς", "σ") : normal;
  }

  joinsPrevious(character) {
    return JOINING.test(character.normalize("NFKD")) || !this.normalize(character);
  }
}

/** Returns the left, right and merged id of each. Of a pair listed twice, the later counts. */
function mergesOf(pairs, idOf) {
  const merges = new Map();
  for (const [left, right] of pairs) {
    const merge = [idOf(left), idOf(right), idOf(left + right)];
    const key = merge[0] * 2 ** 26 + merge[1];
    merges.delete(key);
    merges.set(key, merge);
  }
  return Int32Array.from([...merges.values()].flat());
}

function pipeline({ lowercase, dropsInvisible, markers }) {
  const steps = [...(dropsInvisible ? [DROP_INVISIBLE] : []), { type: "NFKC" }];
  const pattern = { Regex: `[${LETTER}]{1,64}|[^${SPACE}]` };
  return {
    version: "1.0",
    truncation: null,
    padding: null,
    added_tokens: [],
    normalizer: {
      type: "Sequence",
      normalizers: steps.concat(lowercase ? [LOWERCASE, ONE_SIGMA] : []),
    },
    pre_tokenizer: { type: "Split", pattern, behavior: "Removed", invert: true },
    post_processor: markers && template(markers),
    decoder: null,
  };
}

function template(markers) {
  const names = ["<s>", "</s>"];
  const [start, end] = names.map((id) => ({ SpecialToken: { id, type_id: 0 } }));
  const [first, second] = ["A", "B"].map((id) => ({ Sequence: { id, type_id: 0 } }));
  const specials = names.map((id, at) => [id, { id, ids: [markers[at]], tokens: [id] }]);
  return {
    type: "TemplateProcessing",
    single: [start, first, end],
    pair: [start, first, second, end],
    special_tokens: Object.fromEntries(specials),
  };
}

function same(value, expected) {
  if (!value || !expected || typeof expected !== "object") return value === expected;
  const keys = Object.keys(expected);
  const isAlike = typeof value === "object" && Object.keys(value).length === keys.length;
  return isAlike && keys.every((key) => same(value[key], expected[key]));
}

const byteToken = (byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;

function fail(reason) {
  throw new Error(`tokenizer.json: ${reason}`);
}
