// The public interface; index.d.ts documents it.

import { openEngine, verify } from "./engine.js";
import { TextCNNError } from "./errors.js";
import { explain } from "./explanation.js";
import { bytesOf } from "./model-file.js";

export { TextCNNError };

const MAX_TEXT_BYTES = 16 * 2 ** 20;
// WebAssembly's memory never shrinks, so it gets this much of a call at a time.
const CHARACTERS_AT_ONCE = 2 ** 17;

export async function load(source, { wasmPaths } = {}) {
  const bytes = await bytesOf(source);
  try {
    return new Model(await openEngine(bytes, wasmPaths));
  } catch (cause) {
    if (cause instanceof TextCNNError) throw cause;
    throw new TextCNNError(`${whyNotLoaded(cause)} (${cause.message}).`, { cause });
  }
}

function whyNotLoaded(error) {
  if (error instanceof WebAssembly.CompileError) {
    return "WebAssembly with SIMD does not run here. A page's security policy must allow 'wasm-unsafe-eval'";
  }
  if (
    /no available backend|onnxruntime-web|dynamically imported|importing a module/i.test(
      error.message,
    )
  ) {
    return "this model needs onnxruntime-web, which did not load. Check wasmPaths";
  }
  return "the model is truncated or damaged. Copy it again";
}

class Model {
  #loaded;

  constructor(engine) {
    this.#loaded = engine;
    this.labels = Object.freeze(engine.manifest.labels);
    this.task = engine.manifest.task;
    this.backend = engine.backend.name;
  }

  get #engine() {
    if (!this.#loaded) throw new TextCNNError("this model was released. Load it again.");
    return this.#loaded;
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

  async explain(text, { label, maxTokens } = {}) {
    const [scores] = await this.#each([text], maxTokens, (each) => each);
    const { order, chosen } = this.#decide(scores);
    const answer = this.task === "single-label" ? (chosen[0] ?? order[0]) : order[0];
    const at = label == null ? answer : this.labels.map(String).indexOf(String(label));
    if (at < 0)
      throw new TextCNNError(
        `the model has no label "${label}"; it has ${this.labels.join(", ")}.`,
      );
    return explain(this.#engine, text, {
      label: at,
      score: scores[at],
      maxTokens: maxTokens ?? Infinity,
    });
  }

  async verify() {
    return verify(this.#engine);
  }

  async release() {
    const backend = this.#loaded?.backend;
    this.#loaded = null;
    await backend?.release();
  }

  async #each(texts, maxTokens, answer) {
    if (maxTokens != null && !(Number.isInteger(maxTokens) && maxTokens >= 1)) {
      throw new TextCNNError(`maxTokens must be a whole number, 1 or more, not ${maxTokens}.`);
    }
    const one = typeof texts === "string" || !texts?.[Symbol.iterator];
    const all = one ? [texts] : [...texts];
    all.forEach(checkText);
    const answers = [];
    for (const group of groupsOf(all, this.labels.length)) {
      const rows = await this.#engine.backend.score(group, maxTokens ?? Infinity);
      for (const scores of rows) answers.push(answer(scores));
    }
    return one ? answers[0] : answers;
  }

  /** Returns the labels' positions, best first: all of them, and those that are the answer. */
  #decide(scores, minScore) {
    const { thresholds, own_thresholds } = this.#engine.manifest;
    const own = (minScore == null && own_thresholds) || [];
    const order = [...this.labels.keys()].sort((a, b) => scores[b] - scores[a]);
    const passes = (at) => scores[at] >= (minScore ?? own[at] ?? thresholds[at]);
    const byOwn = order.find((at) => own[at] != null && passes(at));
    const best = byOwn ?? order.find((at) => own[at] == null);
    return { order, chosen: (this.task === "multi-label" ? order : [best]).filter(passes) };
  }

  #prediction(scores, minScore) {
    const { order, chosen } = this.#decide(scores, minScore);
    const labels = chosen.map((at) => this.labels[at]);
    const score = scores[this.task === "multi-label" ? order[0] : (chosen[0] ?? order[0])];
    const ranked = new Map(order.map((at) => [this.labels[at], scores[at]]));
    return { label: labels[0] ?? null, score, labels, scores: ranked };
  }
}

/** A text's scores take room too. */
function* groupsOf(texts, labels) {
  let [start, size] = [0, 0];
  for (let at = 0; at < texts.length; at++) {
    size += texts[at].length + labels;
    if (size < CHARACTERS_AT_ONCE && at < texts.length - 1) continue;
    yield texts.slice(start, at + 1);
    [start, size] = [at + 1, 0];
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
