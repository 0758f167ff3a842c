// The public interface; index.d.ts documents it.

import { TextCNNError } from "./errors.js";
import { Graph } from "./graph.js";
import { bytesOf, readModelFile } from "./model-file.js";

export { TextCNNError };

const MAX_TEXT_BYTES = 16 * 2 ** 20;
const TOLERANCE = 1e-4;

export async function load(source, { wasmPaths } = {}) {
  const bytes = await bytesOf(source);
  try {
    const { members, ...parts } = readModelFile(bytes);
    return new Model(parts, await Graph.open(members, parts.manifest.branches, wasmPaths));
  } catch (cause) {
    if (cause instanceof TextCNNError) throw cause;
    const reason = cause.message?.includes("no available backend")
      ? "onnxruntime-web's WebAssembly did not load. Check wasmPaths"
      : "the model is truncated or damaged. Copy it again";
    throw new TextCNNError(`${reason} (${cause.message}).`, { cause });
  }
}

class Model {
  #manifest;
  #tokenizer;
  #probes;
  #graph;

  constructor({ manifest, tokenizer, probes }, graph) {
    [this.#manifest, this.#tokenizer, this.#probes] = [manifest, tokenizer, probes];
    this.#graph = graph;
    this.labels = Object.freeze(manifest.labels);
    this.task = manifest.task;
  }

  async classify(texts, { minScore, maxTokens } = {}) {
    if (this.task === "numeric") {
      throw new TextCNNError("this model predicts a number, and has no labels. Use predict.");
    }
    if (minScore != null && !(minScore >= 0 && minScore <= 1)) {
      throw new TextCNNError(`minScore must be between 0 and 1, not ${minScore}.`);
    }
    return this.#each(texts, maxTokens, (scores) => this.#prediction(scores, minScore));
  }

  async predict(texts, { maxTokens } = {}) {
    if (this.task !== "numeric") {
      throw new TextCNNError("this model gives labels, not a number. Use classify.");
    }
    return this.#each(texts, maxTokens, ([value]) => value);
  }

  async #each(texts, maxTokens, answer) {
    if (maxTokens != null && !(Number.isInteger(maxTokens) && maxTokens >= 1)) {
      throw new TextCNNError(`maxTokens must be a whole number, 1 or more, not ${maxTokens}.`);
    }
    const one = typeof texts === "string" || !texts?.[Symbol.iterator];
    const all = one ? [texts] : [...texts];
    all.forEach(checkText);
    const answers = [];
    for (const text of all) {
      const ids = this.#tokenizer.encode(text, maxTokens ?? Infinity);
      answers.push(answer(await this.#graph.probabilities(ids)));
    }
    return one ? answers[0] : answers;
  }

  async verify() {
    let [wrongIds, maxDifference] = [0, 0];
    for (const { text, ids, probabilities } of this.#probes) {
      const ours = [...this.#tokenizer.encode(text)];
      if (ours.join() !== ids.join()) wrongIds++;
      (await this.#graph.probabilities(ours)).forEach((score, at) => {
        maxDifference = Math.max(maxDifference, Math.abs(score - probabilities[at]));
      });
    }
    const scale = Math.max(...(this.#manifest.value_range ?? [1]).map(Math.abs));
    const ok = !wrongIds && maxDifference <= TOLERANCE * scale;
    return { ok, probes: this.#probes.length, wrongIds, maxDifference };
  }

  release() {
    return this.#graph.release();
  }

  #prediction(scores, minScore) {
    const { labels: names, thresholds, task } = this.#manifest;
    const order = [...names.keys()].sort((a, b) => scores[b] - scores[a]);
    const labels = (task === "multi-label" ? order : order.slice(0, 1))
      .filter((at) => scores[at] >= (minScore ?? thresholds[at]))
      .map((at) => names[at]);
    const ranked = new Map(order.map((at) => [names[at], scores[at]]));
    return { label: labels[0] ?? null, score: scores[order[0]], labels, scores: ranked };
  }
}

function checkText(text, position) {
  if (typeof text !== "string") {
    throw new TextCNNError(`the value at position ${position} is ${typeof text}, not text.`);
  }
  const mayBeOver = text.length > MAX_TEXT_BYTES / 3;
  if (mayBeOver && (text.length > MAX_TEXT_BYTES || new Blob([text]).size > MAX_TEXT_BYTES)) {
    throw new TextCNNError(`the text at position ${position} is over the limit of 16 MiB.`);
  }
}
