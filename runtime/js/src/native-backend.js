// The fast back end: the kernel, on the weights that a model's graphs hold.

import { KernelRefusal, tokenLimit } from "./kernel.js";
import { windowsIn } from "./manifest.js";

// The enums of textcnn.h.
const [MAX, MAX_RELU, BAG] = [0, 1, 2];
const ACTIVATIONS = { numeric: 0, "single-label": 1, "multi-label": 2 };
const WINDOWS_AT_ONCE = 4096;

export class NativeBackend {
  name = "native";
  #kernel;
  #manifest;

  /** Returns null for a network that the kernel does not cover. */
  static open(kernel, { manifest, constants }) {
    const weights =
      manifest.folded && manifest.branches.every(isCovered) && weightsOf(manifest, constants);
    if (!weights) return null;
    try {
      kernel.scope(() => kernel.call("open_network", writeWeights(kernel, manifest, weights)));
    } catch (error) {
      if (error instanceof KernelRefusal) return null;
      throw error;
    }
    const backend = new NativeBackend();
    [backend.#kernel, backend.#manifest] = [kernel, manifest];
    return backend;
  }

  /** Returns each text's scores. */
  score(texts, maxTokens) {
    const [kernel, { labels, task }] = [this.#kernel, this.#manifest];
    const scores = kernel.scope(() => {
      const [list, size] = [kernel.texts(texts), texts.length * labels.length];
      const address = kernel.reserve(4 * size);
      kernel.call("score", list, texts.length, tokenLimit(maxTokens), ACTIVATIONS[task], address);
      return kernel.view(Float32Array, address, size).slice();
    });
    return texts.map((_, row) => scores.subarray(row * labels.length, (row + 1) * labels.length));
  }

  /** Yields each branch's [windows, filters] for the windows that count, some at a time. */
  *featureMaps(ids) {
    for (let first = 0; first <= ids.length; first += WINDOWS_AT_ONCE) {
      yield this.#manifest.branches.map((branch, position) => {
        const windows = Math.min(windowsIn(branch, ids.length) - first, WINDOWS_AT_ONCE);
        if (windows <= 0) return new Float32Array();
        const piece = ids.subarray(first, first + windows + branch.field - 1);
        return this.#featureMap(position, piece, windows * branch.filters);
      });
    }
  }

  #featureMap(position, ids, size) {
    const kernel = this.#kernel;
    return kernel.scope(() => {
      const address = kernel.reserve(4 * size);
      kernel.call("feature_map", position, ...kernel.array(ids), 0, address, size);
      return kernel.view(Float32Array, address, size).slice();
    });
  }

  release() {}
}

const isBag = ({ field, activation, pooling }) =>
  field === 1 && activation === "none" && pooling === "mean";
const isCovered = (branch) =>
  branch.depth === 1 && branch.smoothing < 2 ** 31 && (branch.pooling === "max" || isBag(branch));

/** Returns explain.onnx's weights, if they fit the manifest and are those of model.onnx. */
function weightsOf(manifest, constants) {
  const named = constants["explain.onnx"];
  const stored = (name) => named.get(`stored.${name}`);
  const embeddings = [...named].filter(([name]) => name.includes("embedding"));
  const embedding = embeddings.length === 1 && embeddings[0][1];
  const branches = manifest.branches.map((_, at) =>
    ["layer0.weight", "layer0.bias", "step"].map((name) => stored(`branch${at}.${name}`)),
  );
  const head = ["head.weight", "head.bias"].map(stored);
  const areFloats = [...branches.flat(), ...head].every((array) => array instanceof Float32Array);
  if (!(embedding instanceof Int8Array) || !areFloats) return null;
  const columns = manifest.branches.map(({ width, filters }) => width * filters);
  const dimensions = branches[0][0].length / columns[0];
  const fits = ([weight, bias], at) =>
    weight.length === dimensions * columns[at] && bias.length === manifest.branches[at].filters;
  if (!branches.every(fits) || head[1].length !== manifest.labels.length) return null;

  const ours = [
    embedding,
    sideBySide(
      branches.map(([weight]) => weight),
      dimensions,
    ),
    ...head,
  ];
  ours.push(...branches.flatMap(([, bias, step]) => [bias, step]));
  const inGraph = [...constants["model.onnx"].values()];
  const agrees = ours.every((array) => inGraph.some((other) => areEqual(array, other)));
  return agrees ? { embedding, branches, head } : null;
}

function sideBySide(matrices, rows) {
  const whole = new Float32Array(matrices.reduce((sum, matrix) => sum + matrix.length, 0));
  for (let [row, at] = [0, 0]; row < Math.floor(rows); row++) {
    for (const matrix of matrices) {
      const columns = matrix.length / rows;
      whole.set(matrix.subarray(row * columns, (row + 1) * columns), at);
      at += columns;
    }
  }
  return whole;
}

function areEqual(one, other) {
  if (one.length !== other.length) return false;
  for (let at = 0; at < one.length; at++) if (one[at] !== other[at]) return false;
  return true;
}

/** Returns the address of a `textcnn_weights`. */
function writeWeights(kernel, manifest, { embedding, branches, head }) {
  const arrays = (list) => list.flatMap((array) => kernel.array(array));
  const words = manifest.branches.flatMap((branch, at) => {
    const pooling = isBag(branch) ? BAG : branch.activation === "relu" ? MAX_RELU : MAX;
    return [pooling, branch.width, branch.smoothing, ...arrays(branches[at])];
  });
  return kernel.words([
    ...kernel.array(embedding),
    kernel.words(words),
    branches.length,
    ...arrays(head),
  ]);
}
