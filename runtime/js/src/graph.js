// Running a model's graphs on token ids, in overlapping pieces when there are many.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

const PIECE_TOKENS = 4096;

export class Graph {
  #model;
  #head;
  #filters; // for each pooled value: its branch's receptive field, and whether it is a mean
  #overlap;

  static async open(members, branches, wasmPaths) {
    env.wasm.numThreads ??= 1;
    if (wasmPaths) env.wasm.wasmPaths = wasmPaths;
    const graph = new Graph();
    graph.#model = await InferenceSession.create(members["model.onnx"], { logSeverityLevel: 4 });
    graph.#head = await InferenceSession.create(members["head.onnx"], { logSeverityLevel: 4 });
    graph.#filters = branches.flatMap(({ width, depth, filters, pooling }) =>
      Array(filters).fill({ field: depth * (width - 1) + 1, mean: pooling === "mean" }),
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
    const totals = this.#filters.map(({ field }, at) => highest[at] * (first.length + 1 - field));
    let tokens = first.length;
    for (const piece of pieces) {
      const pooled = (await this.#run(piece)).pooled.data;
      const shared = (await this.#run(piece.slice(0, this.#overlap))).pooled.data;
      tokens += piece.length - this.#overlap;
      this.#filters.forEach(({ field }, at) => {
        highest[at] = Math.max(highest[at], pooled[at]);
        totals[at] += pooled[at] * (piece.length + 1 - field);
        totals[at] -= shared[at] * (this.#overlap + 1 - field);
      });
    }
    const combined = Float32Array.from(this.#filters, ({ field, mean }, at) =>
      mean ? totals[at] / (tokens + 1 - field) : highest[at],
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
