// Splitting a logit among windows of the text: logit = bias + sum of pooled * weight.
//
// Places are counted in code points, as the kernel gives them, until they are handed out.

import { TextCNNError } from "./errors.js";
import { filterCount, windowsIn } from "./manifest.js";
import { strongestPhrases } from "./phrases.js";

/** Returns one label's weights and bias. Of two rival labels, each is a margin over the other. */
function linearLayer({ manifest, head }, label) {
  const filters = filterCount(manifest.branches);
  if (head.weight?.length !== filters * manifest.labels.length || !head.bias) {
    throw new TextCNNError(
      "the model is damaged (explain.onnx lacks its weights). Export it again.",
    );
  }
  const isMargin = manifest.task === "single-label" && manifest.labels.length === 2;
  const net = (valueOf) => valueOf(label) - (isMargin ? valueOf(1 - label) : 0);
  const weightOf = (_, filter) => net((row) => head.weight[row * filters + filter]);
  return { weights: Array.from({ length: filters }, weightOf), bias: net((row) => head.bias[row]) };
}

/** Collects one branch's windows. Each max filter has a winner; a mean is shared out by window. */
class Pooling {
  #seen = 0;
  #shares = [];

  constructor(branch, firstFilter, weights) {
    Object.assign(this, { branch, firstFilter });
    this.weights = weights.slice(firstFilter, firstFilter + branch.filters);
    this.highest = Array(branch.filters).fill(-Infinity);
    this.winners = Array(branch.filters).fill(0);
  }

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

  spans({ ids, starts, ends }) {
    const span = (first, contribution, filter) => {
      const end = ends[Math.min(first + this.branch.field, ids.length) - 1] ?? 0;
      return { start: starts[first] ?? end, end, contribution, filter };
    };
    if (this.branch.pooling === "max") {
      const won = (first, at) =>
        span(first, this.highest[at] * this.weights[at], this.firstFilter + at);
      return this.winners.map(won);
    }
    const divisor = windowsIn(this.branch, ids.length) + this.branch.smoothing;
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

/** `label` is a position among the model's labels. */
export async function explain(engine, text, { label, score, maxTokens }) {
  const { branches, labels } = engine.manifest;
  const tokens = engine.tokenizer.locate(text, maxTokens);
  const { weights, bias } = linearLayer(engine, label);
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
  for (const character of characters) places.push(places.at(-1) + character.length);
  const inUtf16 = (span) => ({ ...span, start: places[span.start], end: places[span.end] });
  return {
    text,
    label: labels[label],
    score,
    logit: spans.reduce((sum, span) => sum + span.contribution, bias),
    bias,
    spans: spans.map(inUtf16),
    phrases: (count = 3, { against = false } = {}) =>
      strongestPhrases(characters, spans, count, against ? -1 : 1).map(inUtf16),
  };
}
