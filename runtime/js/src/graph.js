// Running a model's graphs on token ids, in overlapping pieces when there are many.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

const PIECE_TOKENS = 4096;

/** What a mean filter's sum is divided by, in a text with at least one whole window. */
const divisor = ({ field, smoothing }, tokens) => tokens + 1 - field + smoothing;

export class Graph {
  #model;
  #head;
  #filters; // for each pooled value: its branch's receptive field, and how it is pooled
  #overlap;

  static async open(members, branches, wasmPaths) {
    env.wasm.numThreads ??= 1;
    if (wasmPaths) env.wasm.wasmPaths = wasmPaths;
    const graph = new Graph();
    graph.#model = await InferenceSession.create(members["model.onnx"], { logSeverityLevel: 4 });
    graph.#head = await InferenceSession.create(members["head.onnx"], { logSeverityLevel: 4 });
    graph.#filters = branches.flatMap(({ width, depth, filters, pooling, smoothing }) =>
      Array(filters).fill({ field: depth * (width - 1) + 1, mean: pooling === "mean", smoothing }),
    );
    graph.#overlap = graph.#filters.reduce((most, { field }) => Math.max(most, field), 1) - 1;
    return graph;
  }

  async probabilities(ids) {
    const pieces = this.#pieces(ids);
    const first = pieces.next().value;
    const outputs = await this.#run(first);
    if (first.length < PIECE_TOKENS) return outputs.probabilities.data;

    const highest = outputs.pooled.data;
    const totals = this.#filters.map((filter, at) => highest[at] * divisor(filter, first.length));
    let tokens = first.length;
    for (const piece of pieces) {
      const pooled = (await this.#run(piece)).pooled.data;
      const shared = (await this.#run(piece.slice(0, this.#overlap))).pooled.data;
      tokens += piece.length - this.#overlap;
      this.#filters.forEach((filter, at) => {
        highest[at] = Math.max(highest[at], pooled[at]);
        totals[at] += pooled[at] * divisor(filter, piece.length);
        if (filter.field <= this.#overlap) totals[at] -= shared[at] * divisor(filter, this.#overlap);
      });
    }
    const combined = Float32Array.from(this.#filters, (filter, at) =>
      filter.mean ? totals[at] / divisor(filter, tokens) : highest[at],
    );
    const pooled = new Tensor("float32", combined, [1, combined.length]);
    return (await this.#head.run({ pooled })).probabilities.data;
  }

  async release() {
    await this.#model.release();
    await this.#head.release();
  }

  *#pieces(ids) {
    let piece = [];
    for (const id of ids) {
      if (piece.length === PIECE_TOKENS) {
        yield piece;
        piece = piece.slice(PIECE_TOKENS - this.#overlap);
      }
      piece.push(id);
    }
    yield piece;
  }

  #run(ids) {
    const shape = [1, ids.length];
    return this.#model.run({
      input_ids: new Tensor("int64", BigInt64Array.from(ids, BigInt), shape),
      padding_mask: new Tensor("int64", new BigInt64Array(ids.length).fill(1n), shape),
    });
  }
}
