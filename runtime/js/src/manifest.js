// Checking a manifest against docs/format.md, and what follows from its branches.

import { TextCNNError } from "./errors.js";

/** @import { Label } from "./index.js" */
/**
 * @typedef {object} Branch
 * @property {number} width
 * @property {number} filters
 * @property {number} depth
 * @property {"relu" | "none"} activation
 * @property {"max" | "mean"} pooling
 * @property {number} smoothing
 * @property {number} field How many tokens a window spans.
 */
/**
 * @typedef {object} Manifest
 * @property {Label[]} labels
 * @property {"single-label" | "multi-label" | "numeric"} task
 * @property {number[]} thresholds
 * @property {(number | null)[] | null} [own_thresholds]
 * @property {Branch[]} branches
 * @property {boolean} [folded]
 * @property {boolean} [none_of_these]
 * @property {number} filters Of all branches.
 * @property {number} scale The size of the outputs.
 */
/** @typedef {(value: any) => boolean} Check The value is undefined for a field that is absent. */

const FORMAT_VERSION = 4;

/** @type {(type: string) => Check} */
const isA = (type) => (value) => typeof value === type;
const [number, string, boolean] = ["number", "string", "boolean"].map(isA);
const whole = Number.isInteger;
/** @type {Check} */
const count = (value) => whole(value) && value >= 1;
/** @type {Check} */
const share = (value) => number(value) && value >= 0 && value <= 1;
/** @type {(...values: string[]) => Check} */
const oneOf =
  (...values) =>
  (value) =>
    values.includes(value);
/** @type {(check: Check) => Check} */
const optional = (check) => (value) => value === undefined || check(value);
/** @type {(check: Check) => Check} */
const nullable = (check) => (value) => value === null || check(value);
/** @type {(check: Check) => Check} */
const maybe = (check) => optional(nullable(check));
/** @type {(check: Check) => Check} */
const listOf = (check) => (value) => Array.isArray(value) && value.every(check);
/** @type {Check} */
const isObject = (value) => value?.constructor === Object;
/** @type {(fields: Record<string, Check>) => Check} */
const record = (fields) => (value) =>
  isObject(value) && Object.entries(fields).every(([name, check]) => check(value[name]));
/** @type {(fields: Record<string, Check>) => Check} */
const section = (fields) =>
  optional((value) => (isObject(value) && !Object.keys(value).length) || record(fields)(value));
/** @param {string[]} names */
const figures = (...names) => Object.fromEntries(names.map((name) => [name, optional(number)]));

const BRANCH = {
  width: count,
  filters: count,
  depth: optional(count),
  activation: optional(oneOf("relu", "none")),
  pooling: optional(oneOf("max", "mean")),
  smoothing: optional((value) => whole(value) && value >= 0),
};
const TARGET = { target: number, rows: whole, reached: boolean, precision: number };
const FIELDS = {
  format_version: whole,
  labels: listOf((label) => string(label) || boolean(label) || Number.isFinite(label)),
  task: oneOf("single-label", "multi-label", "numeric"),
  thresholds: listOf(share),
  own_thresholds: maybe(listOf(nullable(share))),
  value_range: maybe(listOf(number)),
  branches: listOf(record(BRANCH)),
  folded: optional(boolean),
  none_of_these: optional(boolean),
  name: maybe(string),
  text_columns: optional(listOf(string)),
  label_column: maybe(string),
  label_separator: maybe(string),
  weight_column: maybe(string),
  recipe: optional(isObject),
  training: section({
    rows: whole,
    unlabeled_rows: whole,
    seed: whole,
    balanced: boolean,
    continued: boolean,
    encoder: nullable(string),
  }),
  stages: maybe(
    listOf(
      record({ name: string, epochs: whole, kept: boolean, settings: isObject, teachers: isObject }),
    ),
  ),
  history: optional(
    listOf(
      record({
        epoch: whole,
        train_loss: number,
        valid_loss: number,
        ...figures("valid_accuracy"),
      }),
    ),
  ),
  validation: section({
    rows: whole,
    ...figures("accuracy", "micro_f1", "macro_f1", "calibration_error", "baseline_accuracy"),
    ...figures("folds", "spearman", "mae", "rmse"),
    target_precision: optional(record({ ...TARGET, ...figures("threshold", "answered") })),
  }),
  teacher: maybe(record({ name: string, held_out_texts: whole, agreement: number })),
  parity: section({
    texts: whole,
    tolerance: number,
    max_difference: number,
    cases: (/** @type {any} */ cases) => isObject(cases) && Object.values(cases).every(number),
  }),
};

/**
 * @param {any} stored
 * @returns {Manifest}
 */
export function checkedManifest(stored) {
  if (stored?.format !== "textcnn") throw new TextCNNError("not a textcnn model.");
  if (stored.format_version > FORMAT_VERSION) {
    throw new TextCNNError(
      `the model is in format ${stored.format_version}, and this version reads up to ` +
        `format ${FORMAT_VERSION}. Upgrade textcnn.`,
    );
  }
  for (const [name, check] of Object.entries(FIELDS)) need(check(stored[name]), `bad ${name}`);
  const { labels, task, thresholds, own_thresholds: own, value_range: range } = stored;
  const branches = stored.branches.map(completed);
  const scale = range?.length ? Math.max(...range.map(Math.abs)) : 1;
  need(labels.length && branches.length, "it needs labels and branches");
  need(thresholds.length === labels.length, "it needs a threshold for each label");
  need(new Set(labels.map(String)).size === labels.length, "a label is repeated");
  need(!own || (task === "single-label" && own.length === labels.length), "bad own_thresholds");
  need(!stored.none_of_these || task === "single-label", "bad none_of_these");
  const isSoundNumeric =
    labels.length === 1 && range?.length === 2 && scale > 0 && scale < Infinity;
  need(task !== "numeric" || isSoundNumeric, "a numeric model needs one label, and a value_range");
  return { ...stored, branches, filters: filterCount(branches), scale };
}

/**
 * @param {Partial<Branch> & {width: number, filters: number}} stored
 * @returns {Branch}
 */
function completed({
  width,
  filters,
  depth = 1,
  activation = "relu",
  pooling = "max",
  smoothing = 0,
}) {
  const field = depth * (width - 1) + 1;
  need(field <= 256, "a window may span at most 256 tokens");
  need(!smoothing || pooling === "mean", "smoothing is for mean pooling");
  return { width, filters, depth, activation, pooling, smoothing, field };
}

/**
 * @param {unknown} condition
 * @param {string} reason
 */
function need(condition, reason) {
  if (!condition) throw new Error(`its manifest: ${reason}`);
}

/**
 * The mask rule.
 * @param {Branch} branch
 * @param {number} tokens
 */
export const windowsIn = ({ field }, tokens) => (tokens >= field ? tokens - field + 1 : tokens + 1);

/** @param {Branch[]} branches */
export const filterCount = (branches) => branches.reduce((sum, { filters }) => sum + filters, 0);
