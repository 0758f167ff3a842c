// The best labels, by their positions. Of equal scores, the earlier label is better.

/**
 * @param {Float32Array} scores
 * @param {number[]} labels
 */
const sortedBestFirst = (scores, labels) => labels.sort((a, b) => scores[b] - scores[a] || a - b);

/**
 * Keeps at most twice k at a time, so the work grows only in step with the labels.
 * @param {Float32Array} scores
 * @param {number} k
 */
export function bestFirst(scores, k) {
  /** @type {number[]} */
  const kept = [];
  let toBeat = -Infinity;
  for (let label = 0; label < scores.length; label++) {
    if (scores[label] <= toBeat || kept.push(label) < 2 * k) continue;
    sortedBestFirst(scores, kept).length = k;
    toBeat = scores[kept[k - 1]];
  }
  return sortedBestFirst(scores, kept).slice(0, k);
}
