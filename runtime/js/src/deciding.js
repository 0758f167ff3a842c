// From scores to labels, which go by their positions. Of equal scores, the earlier label is better.

/** @import { Manifest } from "./manifest.js" */

/**
 * @param {Float32Array} scores
 * @param {number[]} labels
 */
const sortedBestFirst = (scores, labels) => labels.sort((a, b) => scores[b] - scores[a] || a - b);

/**
 * Keeps at most twice k at a time, so the work grows only in step with the labels.
 * @param {Float32Array} scores
 * @param {number} k
 * @param {(label: number) => boolean} counts
 */
export function bestFirst(scores, k, counts = () => true) {
  /** @type {number[]} */
  const kept = [];
  let toBeat = -Infinity;
  for (let label = 0; label < scores.length; label++) {
    if (scores[label] <= toBeat || !counts(label) || kept.push(label) < 2 * k) continue;
    sortedBestFirst(scores, kept).length = k;
    toBeat = scores[kept[k - 1]];
  }
  return sortedBestFirst(scores, kept).slice(0, k);
}

/**
 * Returns the labels that are the model's answer, best first.
 * @param {Float32Array} scores
 * @param {Manifest} manifest
 * @param {number} [minScore]
 */
export function chosenLabels(scores, { task, thresholds, own_thresholds }, minScore) {
  const own = (minScore == null && own_thresholds) || [];
  /** @param {number} label */
  const passes = (label) => scores[label] >= (minScore ?? own[label] ?? thresholds[label]);
  if (task === "multi-label") return bestFirst(scores, Infinity, passes);
  const byOwn = own.length ? bestFirst(scores, 1, (at) => own[at] != null && passes(at)) : [];
  return byOwn.length ? byOwn : bestFirst(scores, 1, (at) => own[at] == null).filter(passes);
}

// eslint-disable-next-line no-control-regex -- Python takes these four separators for white space
const BLANK = /^[\p{White_Space}\x1c-\x1f]*$/u;

/** @param {string} text */
export const isBlank = (text) => BLANK.test(text);
