// What a tokenizer.json holds, checked against what docs/format.md fixes.

/** @import { Named } from "./derived-index.js" */
/** @typedef {[letters: string, replacement: string]} Fold */

const SPACE = "\\x00-\\x20\\x7f-\u00a0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff";
const LETTER =
  "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0588\u058b-\u060b\u060e-\u061a\u0620-\u06d3" +
  "\u06d5-\u0963\u0966-\u135f\u1369-\u167f\u1681-\u1fff\u2c00-\u2dff\u3041-\u30fa" +
  "\u30fc-\u30ff\ua000-\ud7a3\u{10000}-\u{1efff}";
const INVISIBLE = "[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]";
const DROP_INVISIBLE = { type: "Replace", pattern: { Regex: INVISIBLE }, content: "" };
const MARK_ENDS = { type: "Replace", pattern: { Regex: `(?<=[${LETTER}])(?![${LETTER}])` }, content: " " };
const RUN = "[!-;=?-~]";
const NOISE = [
  "<(?:style|script)[^<]*(?=<)",
  "<[!/?A-Za-z][^<>]*>",
  `(?<!${RUN})(?=${RUN}*?(?:[0-9@]|://|www\\.))${RUN}+`,
  `(?<!${RUN})[!-/:=?\\[-\`|~]+(?!${RUN})`,
  "&[A-Za-z]{2,8};",
];
const DROP_NOISE = [
  { type: "Replace", pattern: { Regex: NOISE.join("|") }, content: " " },
  { type: "Replace", pattern: { Regex: "([!-~])\\1+(?=\\1)" }, content: "" },
];
const LOWERCASE = { type: "Lowercase" };
const ONE_SIGMA = { type: "Replace", pattern: { String: "ς" }, content: "σ" };

/**
 * Returns the tokenizer's part of the kernel's index.
 * @param {any} file
 * @returns {Named[]}
 */
export function vocabularyArrays(file) {
  const { model, normalizer, post_processor } = file;
  const ids = new Map(Object.entries(model.vocab)); // not an object: "constructor" is a word too
  /** @param {string} token */
  const idOf = (token) => ids.get(token) ?? fail(`it lacks the token ${token}`);
  /** @type {any[]} */
  const steps = normalizer.normalizers;
  const lowercase = steps.some((step) => same(step, LOWERCASE));
  const dropsInvisible = steps.some((step) => same(step, DROP_INVISIBLE));
  const marksEnds = steps.some((step) => same(step, MARK_ENDS));
  const dropsNoise = same(steps[0], DROP_NOISE[0]);
  /** @type {Fold[]} */
  const folds = steps
    .filter((step) => step.content && step.pattern.Regex && !same(step, MARK_ENDS) && !same(step, DROP_NOISE[0]))
    .map((step) => [step.pattern.Regex.slice(1, -1), step.content]);
  const markers = post_processor ? [idOf("<s>"), idOf("</s>")] : null;
  const settings = { lowercase, dropsInvisible, dropsNoise, marksEnds, folds, markers };
  for (const [key, expected] of Object.entries(pipeline(settings))) {
    if (!same(file[key], expected)) fail(`unsupported "${key}"`);
  }
  const isBpe = model.type !== "WordLevel";
  const [start, end] = markers ?? [-1, -1];
  return [
    ...spellings(ids),
    ["merges", mergesOf(isBpe ? model.merges : [], idOf)],
    ["byte_ids", Int32Array.from({ length: isBpe ? 256 : 0 }, (_, byte) => idOf(byteToken(byte)))],
    ["folds", foldedLetters(folds)],
    ["unknown", Int32Array.of(isBpe ? -1 : idOf("<unk>"))],
    ["start", Int32Array.of(start)],
    ["end", Int32Array.of(end)],
    ["marks_ends", Int32Array.of(Number(marksEnds))],
    ["lowercase", Int32Array.of(Number(lowercase))],
    ["drops_invisible", Int32Array.of(Number(dropsInvisible))],
    .../** @type {Named[]} */ (dropsNoise ? [["drops_noise", Int32Array.of(1)]] : []),
  ];
}

/**
 * @param {Map<string, number>} ids
 * @returns {Named[]}
 */
function spellings(ids) {
  const tokens = Array(ids.size);
  for (const [token, id] of ids) {
    const isFree = Number.isInteger(id) && id >= 0 && id < ids.size && !(id in tokens);
    tokens[isFree ? id : fail("the token ids have gaps")] = token;
  }
  const utf8 = new TextEncoder();
  const bytes = new Uint8Array(3 * tokens.reduce((sum, token) => sum + token.length, 0));
  let size = 0;
  const ends = Int32Array.from(tokens, (token) => (size += utf8.encodeInto(token, bytes.subarray(size)).written));
  return [
    ["token.bytes", bytes.subarray(0, size)],
    ["token.ends", ends],
  ];
}

/** @param {Fold[]} folds */
function foldedLetters(folds) {
  /** @param {string} text */
  const pointsOf = (text) => Array.from(text, (character) => character.codePointAt(0) ?? 0);
  const rows = folds.flatMap(([letters, replacement]) => {
    const [first, second = 0, ...more] = pointsOf(replacement);
    if (more.length) fail('unsupported "normalizer"');
    return pointsOf(letters).map((letter) => [letter, first, second]);
  });
  return Int32Array.from(rows.sort(([one], [other]) => one - other).flat());
}

/**
 * Returns the left, right and merged id of each. Of a pair listed twice, the later counts.
 * @param {string[][]} pairs
 * @param {(token: string) => number} idOf
 */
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

/** @param {{lowercase: boolean, dropsInvisible: boolean, dropsNoise: boolean, marksEnds: boolean, folds: Fold[], markers: number[] | null}} settings */
function pipeline({ lowercase, dropsInvisible, dropsNoise, marksEnds, folds, markers }) {
  const normalizers = [
    ...(dropsNoise ? DROP_NOISE : []),
    ...(dropsInvisible ? [DROP_INVISIBLE] : []),
    { type: "NFKC" },
    ...folds.map(([old, content]) => ({ type: "Replace", pattern: { Regex: `[${old}]` }, content })),
    ...(lowercase ? [LOWERCASE, ONE_SIGMA] : []),
    ...(marksEnds ? [MARK_ENDS] : []),
  ];
  const letters = marksEnds ? `[${LETTER}]{64}|[${LETTER}]+ ` : `[${LETTER}]{1,64}`;
  const pattern = { Regex: `${letters}|[^${SPACE}]` };
  return {
    version: "1.0",
    truncation: null,
    padding: null,
    added_tokens: [],
    normalizer: { type: "Sequence", normalizers },
    pre_tokenizer: { type: "Split", pattern, behavior: "Removed", invert: true },
    post_processor: markers && template(markers),
    decoder: null,
  };
}

/** @param {number[]} markers */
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

/**
 * @param {any} value
 * @param {any} expected
 * @returns {boolean}
 */
function same(value, expected) {
  if (!value || !expected || typeof expected !== "object") return value === expected;
  const keys = Object.keys(expected);
  const isAlike = typeof value === "object" && Object.keys(value).length === keys.length;
  return isAlike && keys.every((key) => same(value[key], expected[key]));
}

/** @param {number} byte */
const byteToken = (byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;

/**
 * @param {string} reason
 * @returns {never}
 */
function fail(reason) {
  throw new Error(`tokenizer.json: ${reason}`);
}
