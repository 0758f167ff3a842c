// The public interface; index.d.ts documents it.

import { bytesOf } from "./archive.js";
import { openEngine, verify } from "./engine.js";
import { TextCNNError } from "./errors.js";
import { explain } from "./explanation.js";
import { bestFirst } from "./ranking.js";

/** @import { Engine } from "./engine.js" */
/** @import { ClassifyOptions, Label, LoadOptions } from "./index.js" */

/**
 * @template Answer
 * @typedef {(texts: string[], maxTokens: number) => Promise<Answer[]>} Answering
 */

export { TextCNNError };

const MAX_TEXT_BYTES = 16 * 2 ** 20;
// WebAssembly's memory never shrinks, so it gets this much of a call at a time.
const CHARACTERS_AT_ONCE = 2 ** 17;

/**
 * @param {Uint8Array | ArrayBuffer | URL | string} source
 * @param {LoadOptions} options
 */
export async function load(source, { wasmPaths } = {}) {
  const bytes = await bytesOf(source);
  try {
    return new Model(await openEngine(bytes, wasmPaths));
  } catch (cause) {
    if (cause instanceof TextCNNError || !(cause instanceof Error)) throw cause;
    throw new TextCNNError(`${whyNotLoaded(cause)} (${cause.message}).`, { cause });
  }
}

/** @param {Error} error */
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
  /** @type {Engine | null} */
  #loaded;

  /** @param {Engine} engine */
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

  /**
   * @param {string | Iterable<string>} texts
   * @param {ClassifyOptions} options
   */
  async classify(texts, { minScore, maxTokens } = {}) {
    this.#needLabels();
    if (minScore != null && !(minScore >= 0 && minScore <= 1)) {
      throw new TextCNNError(`minScore must be between 0 and 1, not ${minScore}.`);
    }
    return this.#each(texts, maxTokens, async (group, limit) => {
      const { backend, decider } = this.#engine;
      const rows = await backend.score(group, limit);
      const chosen = decider.decide(rows, minScore);
      return rows.map((scores, at) => this.#prediction(scores, decider.isBlank(group[at]) ? [] : chosen[at]));
    });
  }

  /**
   * @param {string | Iterable<string>} texts
   * @param {number} k
   * @param {{maxTokens?: number}} options
   */
  async topK(texts, k, { maxTokens } = {}) {
    this.#needLabels();
    if (!Number.isInteger(k) || k < 1) {
      throw new TextCNNError(`k must be a whole number, 1 or more, not ${k}.`);
    }
    return this.#each(texts, maxTokens, async (group, limit) => {
      const rows = await this.#engine.backend.topK(group, limit, Math.min(k, this.labels.length));
      return rows.map(({ labels, scores }) =>
        labels.map((at, place) => ({ label: this.labels[at], score: scores[place] })),
      );
    });
  }

  /**
   * @param {string | Iterable<string>} texts
   * @param {{maxTokens?: number}} options
   */
  async predict(texts, { maxTokens } = {}) {
    if (this.task !== "numeric") {
      throw new TextCNNError("this model gives labels, not a number. Use classify.");
    }
    return this.#each(texts, maxTokens, this.#scored(([value], text) => (this.#engine.decider.isBlank(text) ? NaN : value)));
  }

  /**
   * @param {string} text
   * @param {{label?: Label, maxTokens?: number}} options
   */
  async explain(text, { label, maxTokens } = {}) {
    const [scores] = await this.#all([text], maxTokens, this.#scored((each) => each));
    const [chosen] = this.task === "single-label" ? this.#engine.decider.decide([scores]) : [[]];
    const answer = chosen[0] ?? bestFirst(scores, 1)[0];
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

  /**
   * @template Answer
   * @param {(scores: Float32Array, text: string) => Answer} answer
   * @returns {Answering<Answer>}
   */
  #scored(answer) {
    return async (group, limit) => {
      const rows = await this.#engine.backend.score(group, limit);
      return rows.map((scores, at) => answer(scores, group[at]));
    };
  }

  /**
   * Gives one answer for one text, and a list for several.
   * @template Answer
   * @param {string | Iterable<string>} texts
   * @param {number | undefined} maxTokens
   * @param {Answering<Answer>} answer
   */
  async #each(texts, maxTokens, answer) {
    if (typeof texts !== "string" && texts?.[Symbol.iterator]) {
      return this.#all([...texts], maxTokens, answer);
    }
    return (await this.#all([/** @type {string} */ (texts)], maxTokens, answer))[0];
  }

  /**
   * @template Answer
   * @param {string[]} texts
   * @param {number | undefined} maxTokens
   * @param {Answering<Answer>} answer
   */
  async #all(texts, maxTokens, answer) {
    if (maxTokens != null && !(Number.isInteger(maxTokens) && maxTokens >= 1)) {
      throw new TextCNNError(`maxTokens must be a whole number, 1 or more, not ${maxTokens}.`);
    }
    texts.forEach(checkText);
    const answers = [];
    for (const group of groupsOf(texts, this.labels.length)) {
      for (const each of await answer(group, maxTokens ?? Infinity)) answers.push(each);
    }
    return answers;
  }

  #needLabels() {
    if (this.task === "numeric") {
      throw new TextCNNError("this model predicts a number, and has no labels. Use predict.");
    }
  }

  /**
   * @param {Float32Array} scores
   * @param {number[]} chosen
   */
  #prediction(scores, chosen) {
    const names = this.labels;
    const labels = chosen.map((at) => names[at]);
    const scored = (this.task === "single-label" ? chosen[0] : null) ?? bestFirst(scores, 1)[0];
    /** @type {Map<Label, number> | undefined} */
    let ranked;
    return {
      label: labels[0] ?? null,
      score: scores[scored],
      labels,
      // Ranking every label costs more than scoring the text, and few callers look at it.
      get scores() {
        return (ranked ??= new Map(bestFirst(scores, Infinity).map((at) => [names[at], scores[at]])));
      },
      set scores(other) {
        ranked = other;
      },
    };
  }
}

/**
 * A text's scores take room too.
 * @param {string[]} texts
 * @param {number} labels
 */
function* groupsOf(texts, labels) {
  let [start, size] = [0, 0];
  for (let at = 0; at < texts.length; at++) {
    size += texts[at].length + labels;
    if (size < CHARACTERS_AT_ONCE && at < texts.length - 1) continue;
    yield texts.slice(start, at + 1);
    [start, size] = [at + 1, 0];
  }
}

/**
 * @param {unknown} text
 * @param {number} position
 */
function checkText(text, position) {
  if (typeof text !== "string") {
    throw new TextCNNError(`the value at position ${position} is ${typeof text}, not text.`);
  }
  const mayBeOver = text.length > MAX_TEXT_BYTES / 3;
  if (mayBeOver && (text.length > MAX_TEXT_BYTES || new Blob([text]).size > MAX_TEXT_BYTES)) {
    throw new TextCNNError(`the text at position ${position} is over the limit of 16 MiB.`);
  }
}
