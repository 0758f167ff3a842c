// For a network that the kernel does not cover: its graphs in ONNX Runtime, which loads only then.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { GRAPHS } from "./archive.js";
import { bestFirst } from "./ranking.js";
import { windowsIn } from "./manifest.js";
import { graphConstants } from "./onnx-graph.js";

/** @import { Archive } from "./archive.js" */
/** @import { Branch, Manifest } from "./manifest.js" */
/** @import { Tokenizer } from "./tokenizer.js" */
/** @typedef {Record<string, Float32Array>} Outputs */

const PIECE_TOKENS = 4096;

/**
 * What a mean filter's sum is divided by, in a text with at least one whole window.
 * @param {Branch} branch
 * @param {number} tokens
 */
const divisor = ({ field, smoothing }, tokens) => tokens + 1 - field + smoothing;

/**
 * @param {Uint8Array} graph
 * @param {Uint8Array | null} lender
 */
function sessionOf(graph, lender) {
  graphConstants(graph, lender); // refuses data from anywhere else
  const externalData = lender ? [{ path: "model.onnx", data: lender }] : [];
  return inTurn(() => InferenceSession.create(graph, { logSeverityLevel: 4, externalData }));
}

/** @type {Promise<unknown>} */
let last = Promise.resolve();

/**
 * ONNX Runtime has one stack for all its sessions, and calls that overlap would corrupt it.
 * @template Result
 * @param {() => Promise<Result>} call
 */
function inTurn(call) {
  const result = last.then(call);
  last = result.catch(() => {});
  return result;
}

export class OnnxBackend {
  name = /** @type {const} */ ("onnx");
  #tokenizer;
  #branches;
  #filters; // the branch of each pooled value
  #overlap;
  #model;
  #head;
  #openExplainer;
  /** @type {Promise<InferenceSession> | undefined} From the first explanation on. */
  #explainer;

  /**
   * @param {Archive} archive
   * @param {Manifest} manifest
   * @param {Tokenizer} tokenizer
   * @param {string} [wasmPaths]
   */
  static async open(archive, manifest, tokenizer, wasmPaths) {
    env.wasm.numThreads ??= 1;
    if (wasmPaths) env.wasm.wasmPaths = wasmPaths;
    // Copies, since the caller may reuse the file's bytes.
    const [graph, headGraph, explainingGraph] = GRAPHS.map((name) => new Uint8Array(archive.member(name)));
    const backend = new OnnxBackend(manifest.branches, tokenizer, {
      model: await sessionOf(graph, null),
      head: await sessionOf(headGraph, graph),
      openExplainer: () => sessionOf(explainingGraph, graph),
    });
    await backend.#checkFits(tokenizer.tokenCount - 1, manifest.labels.length);
    return backend;
  }

  /**
   * @param {Branch[]} branches
   * @param {Tokenizer} tokenizer
   * @param {{model: InferenceSession, head: InferenceSession, openExplainer: () => Promise<InferenceSession>}} sessions
   */
  constructor(branches, tokenizer, { model, head, openExplainer }) {
    this.#branches = branches;
    this.#tokenizer = tokenizer;
    this.#model = model;
    this.#head = head;
    this.#openExplainer = openExplainer;
    this.#filters = branches.flatMap((branch) => Array.from({ length: branch.filters }, () => branch));
    this.#overlap = branches.reduce((most, { field }) => Math.max(most, field), 1) - 1;
  }

  /**
   * @param {number} lastToken
   * @param {number} labels
   */
  async #checkFits(lastToken, labels) {
    try {
      const { pooled } = await run(this.#model, [lastToken]);
      const { logits } = await this.#runHead(pooled);
      if (pooled.length !== this.#filters.length || logits.length !== labels) throw new Error("sizes");
    } catch (cause) {
      await this.release();
      throw new Error("its graphs do not fit its manifest and tokenizer", { cause });
    }
  }

  /**
   * @param {string[]} texts
   * @param {number} maxTokens
   * @param {number} k
   */
  async topK(texts, maxTokens, k) {
    return (await this.score(texts, maxTokens)).map((scores) => {
      const labels = bestFirst(scores, k);
      return { labels, scores: Float32Array.from(labels, (at) => scores[at]) };
    });
  }

  /**
   * @param {string[]} texts
   * @param {number} maxTokens
   */
  async score(texts, maxTokens) {
    const scores = [];
    for (const text of texts)
      scores.push(await this.#scoreIds(this.#tokenizer.encode(text, maxTokens)));
    return scores;
  }

  /** @param {Int32Array} ids */
  async #scoreIds(ids) {
    const [first, ...others] = this.#pieces(ids);
    const outputs = await run(this.#model, first);
    if (!others.length) return outputs.probabilities;

    const highest = outputs.pooled;
    const totals = this.#filters.map((filter, at) => highest[at] * divisor(filter, first.length));
    for (const piece of others) {
      const pooled = (await run(this.#model, piece)).pooled;
      const shared = (await run(this.#model, piece.subarray(0, this.#overlap))).pooled;
      this.#filters.forEach((filter, at) => {
        highest[at] = Math.max(highest[at], pooled[at]);
        totals[at] += pooled[at] * divisor(filter, piece.length);
        if (filter.field <= this.#overlap)
          totals[at] -= shared[at] * divisor(filter, this.#overlap);
      });
    }
    const combined = Float32Array.from(this.#filters, (filter, at) =>
      filter.pooling === "mean" ? totals[at] / divisor(filter, ids.length) : highest[at],
    );
    return (await this.#runHead(combined)).probabilities;
  }

  /** @param {Float32Array} pooled */
  #runHead(pooled) {
    return outputsOf(this.#head, { pooled: new Tensor("float32", pooled, [1, pooled.length]) });
  }

  /** @param {Int32Array | number[]} ids */
  async #explain(ids) {
    return run(await (this.#explainer ??= this.#openExplainer()), ids);
  }

  /**
   * Returns a label's weight for each filter, and then its bias.
   * @param {number} label
   */
  async headRow(label) {
    const [outputs, filters] = [await this.#explain([0]), this.#filters.length];
    const weights = outputs["head.weight"].subarray(label * filters, (label + 1) * filters);
    return [...weights, outputs["head.bias"][label]];
  }

  /**
   * Yields each branch's [windows, filters] for the windows that count, some at a time.
   * @param {Int32Array} ids
   */
  async *featureMaps(ids) {
    for (const [number, piece] of this.#pieces(ids).entries()) {
      const outputs = await this.#explain(piece);
      yield this.#branches.map((branch, position) => {
        const seenBefore = number ? this.#overlap + 1 - branch.field : 0;
        return outputs[`branch${position}.feature_map`].subarray(
          seenBefore * branch.filters,
          windowsIn(branch, piece.length) * branch.filters,
        );
      });
    }
  }

  async release() {
    for (const session of [this.#model, this.#head, await this.#explainer])
      await inTurn(async () => session?.release());
  }

  /** @param {Int32Array} ids */
  #pieces(ids) {
    const pieces = [];
    for (
      let start = 0;
      !start || start + this.#overlap < ids.length;
      start += PIECE_TOKENS - this.#overlap
    ) {
      pieces.push(ids.subarray(start, start + PIECE_TOKENS));
    }
    return pieces;
  }
}

/**
 * @param {InferenceSession} session
 * @param {Int32Array | number[]} ids
 */
function run(session, ids) {
  const shape = [1, ids.length];
  const feed = {
    input_ids: new Tensor("int64", BigInt64Array.from(ids, BigInt), shape),
    padding_mask: new Tensor("int64", new BigInt64Array(ids.length).fill(1n), shape),
  };
  return outputsOf(session, feed);
}

/**
 * @param {InferenceSession} session
 * @param {Record<string, Tensor>} feed
 */
async function outputsOf(session, feed) {
  const outputs = Object.entries(await inTurn(() => session.run(feed)));
  return /** @type {Outputs} */ (Object.fromEntries(outputs.map(([name, { data }]) => [name, data])));
}
