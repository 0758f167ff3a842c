// Splitting a logit among windows of the text: logit = bias + sum of pooled * weight.
//
// Places are counted in code points, as the kernel gives them, until they are handed out.

import { filterCount, windowsIn } from "./manifest.js";
import { inWholeWords, strongestPhrases } from "./phrases.js";

/** @import { Engine } from "./engine.js" */
/** @import { Span, Explanation } from "./index.js" */
/** @import { Branch } from "./manifest.js" */

/**
 * Returns one label's weights and bias. Of two rival labels, each is a margin over the other.
 * @param {Engine} engine
 * @param {number} label
 */
async function linearLayer({ manifest, backend }, label) {
  const isMargin = manifest.task === "single-label" && manifest.labels.length === 2 && !manifest.none_of_these;
  const rival = isMargin ? await backend.headRow(1 - label) : [];
  const row = (await backend.headRow(label)).map((value, at) => value - (rival[at] ?? 0));
  return { weights: row.slice(0, -1), bias: row[manifest.filters] };
}

/** Collects one branch's windows. Each max filter has a winner; a mean is shared out by window. */
class Pooling {
  #seen = 0;
  /** @type {number[]} */
  #shares = [];

  /**
   * @param {Branch} branch
   * @param {number} firstFilter
   * @param {number[]} weights
   */
  constructor(branch, firstFilter, weights) {
    this.branch = branch;
    this.firstFilter = firstFilter;
    this.weights = weights.slice(firstFilter, firstFilter + branch.filters);
    this.highest = Array(branch.filters).fill(-Infinity);
    this.winners = Array(branch.filters).fill(0);
  }

  /** @param {Float32Array} featureMap */
  add(featureMap) {
    const { filters, pooling } = this.branch;
    for (let start = 0; start < featureMap.length; start += filters, this.#seen++) {
      let share = 0;
      for (let filter = 0; filter < filters; filter++) {
        const response = featureMap[start + filter];
        share += response * this.weights[filter];
        if (response <= this.highest[filter]) continue;
        [this.highest[filter], this.winners[filter]] = [response, this.#seen];
      }
      if (pooling === "mean") this.#shares.push(share);
    }
  }

  /** @param {{ids: Int32Array, starts: Int32Array, ends: Int32Array}} tokens */
  spans({ ids, starts, ends }) {
    /** @type {(first: number, contribution: number, filter: number | null) => Span} */
    const span = (first, contribution, filter) => {
      const end = ends[Math.min(first + this.branch.field, ids.length) - 1] ?? 0;
      return { start: starts[first] ?? end, end, contribution, filter };
    };
    if (this.branch.pooling === "max") {
      return this.winners.map((first, at) =>
        span(first, this.highest[at] * this.weights[at], this.firstFilter + at),
      );
    }
    const divisor = windowsIn(this.branch, ids.length) + this.branch.smoothing;
    /** @type {Span[]} */
    const spans = [];
    this.#shares.forEach((share, first) => {
      const [last, next] = [spans.at(-1), span(first, share / divisor, null)];
      // The bytes of one character share a span.
      if (last?.start === next.start && last.end === next.end) last.contribution += next.contribution;
      else spans.push(next);
    });
    return spans;
  }
}

/**
 * `label` is a position among the model's labels.
 * @param {Engine} engine
 * @param {string} text
 * @param {{label: number, score: number, maxTokens: number}} answer
 * @returns {Promise<Explanation>}
 */
export async function explain(engine, text, { label, score, maxTokens }) {
  const { branches, labels } = engine.manifest;
  const tokens = engine.tokenizer.locate(text, maxTokens);
  const { weights, bias } = await linearLayer(engine, label);
  const poolings = branches.map(
    (branch, at) => new Pooling(branch, filterCount(branches.slice(0, at)), weights),
  );
  for await (const maps of engine.backend.featureMaps(tokens.ids)) {
    poolings.forEach((pooling, at) => pooling.add(maps[at]));
  }
  const spans = poolings.flatMap((pooling) => pooling.spans(tokens));
  spans.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));

  const characters = Array.from(text);
  const places = [0];
  characters.forEach((character, at) => places.push(places[at] + character.length));
  /** @param {string} character */
  const isLetter = (character) => engine.tokenizer.isLetter(character);
  /** @param {Span} span */
  const inUtf16 = (span) => ({ ...span, start: places[span.start], end: places[span.end] });
  return {
    text,
    label: labels[label],
    score,
    logit: spans.reduce((sum, span) => sum + span.contribution, bias),
    bias,
    spans: spans.map(inUtf16),
    phrases: (count = 3, { against = false } = {}) =>
      strongestPhrases(inWholeWords(characters, spans, isLetter), count, against ? -1 : 1).map(inUtf16),
  };
}
