// For a network that the kernel does not cover: its graphs in ONNX Runtime, which loads only then.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { windowsIn } from "./manifest.js";

const PIECE_TOKENS = 4096;

/** What a mean filter's sum is divided by, in a text with at least one whole window. */
const divisor = ({ field, smoothing }, tokens) => tokens + 1 - field + smoothing;
const sessionOf = (graph) => inTurn(() => InferenceSession.create(graph, { logSeverityLevel: 4 }));

let last = Promise.resolve();

/** ONNX Runtime has one stack for all its sessions, and calls that overlap would corrupt it. */
function inTurn(call) {
  const result = last.then(call);
  last = result.catch(() => {});
  return result;
}

export class OnnxBackend {
  name = "onnx";
  #tokenizer;
  #branches;
  #filters; // the branch of each pooled value
  #overlap;
  #model;
  #head;
  #explainingGraph;
  #explainer; // a promise, from the first explanation on

  static async open({ members, manifest, vocabulary }, tokenizer, wasmPaths) {
    env.wasm.numThreads ??= 1;
    if (wasmPaths) env.wasm.wasmPaths = wasmPaths;
    const backend = new OnnxBackend();
    const branches = (backend.#branches = manifest.branches);
    backend.#tokenizer = tokenizer;
    backend.#filters = branches.flatMap((branch) => Array(branch.filters).fill(branch));
    backend.#overlap = branches.reduce((most, { field }) => Math.max(most, field), 1) - 1;
    backend.#model = await sessionOf(members["model.onnx"]);
    backend.#head = await sessionOf(members["head.onnx"]);
    backend.#explainingGraph = members["explain.onnx"];
    await backend.#checkFits(vocabulary.tokens.length - 1, manifest.labels.length);
    return backend;
  }

  async #checkFits(lastToken, labels) {
    try {
      const { pooled } = await run(this.#model, [lastToken]);
      const { logits } = await this.#runHead(pooled);
      if (pooled.size !== this.#filters.length || logits.size !== labels) throw new Error("sizes");
    } catch (cause) {
      await this.release();
      throw new Error("its graphs do not fit its manifest and tokenizer", { cause });
    }
  }

  async score(texts, maxTokens) {
    const scores = [];
    for (const text of texts)
      scores.push(await this.#scoreIds(this.#tokenizer.encode(text, maxTokens)));
    return scores;
  }

  async #scoreIds(ids) {
    const [first, ...others] = this.#pieces(ids);
    const outputs = await run(this.#model, first);
    if (!others.length) return outputs.probabilities.data;

    const highest = outputs.pooled.data;
    const totals = this.#filters.map((filter, at) => highest[at] * divisor(filter, first.length));
    for (const piece of others) {
      const pooled = (await run(this.#model, piece)).pooled.data;
      const shared = (await run(this.#model, piece.subarray(0, this.#overlap))).pooled.data;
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
    const pooled = new Tensor("float32", combined, [1, combined.length]);
    return (await this.#runHead(pooled)).probabilities.data;
  }

  #runHead(pooled) {
    return inTurn(() => this.#head.run({ pooled }));
  }

  /** Yields each branch's [windows, filters] for the windows that count, some at a time. */
  async *featureMaps(ids) {
    const explainer = await (this.#explainer ??= sessionOf(this.#explainingGraph));
    for (const [number, piece] of this.#pieces(ids).entries()) {
      const outputs = await run(explainer, piece);
      yield this.#branches.map((branch, position) => {
        const seenBefore = number ? this.#overlap + 1 - branch.field : 0;
        const { data } = outputs[`branch${position}.feature_map`];
        return data.subarray(
          seenBefore * branch.filters,
          windowsIn(branch, piece.length) * branch.filters,
        );
      });
    }
  }

  async release() {
    for (const session of [this.#model, this.#head, await this.#explainer])
      await inTurn(() => session?.release());
  }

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

function run(session, ids) {
  const shape = [1, ids.length];
  const feed = {
    input_ids: new Tensor("int64", BigInt64Array.from(ids, BigInt), shape),
    padding_mask: new Tensor("int64", new BigInt64Array(ids.length).fill(1n), shape),
  };
  return inTurn(() => session.run(feed));
}
