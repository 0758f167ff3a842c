// The kernel's index for a file that has no current one, as those of formats 1 and 2 have none.

import { GRAPHS } from "./archive.js";
import { bytesIn } from "./kernel.js";
import { graphConstants } from "./onnx-graph.js";
import { vocabularyArrays } from "./vocabulary.js";

/** @import { Archive } from "./archive.js" */
/** @import { Branch, Manifest } from "./manifest.js" */
/** @import { Constant } from "./onnx-graph.js" */
/** @typedef {[string, Uint8Array | Int32Array | Constant]} Named */

// As docs/format.md has them.
const [MAX, MAX_RELU, BAG] = [0, 1, 2];
const [HEADER_BYTES, ENTRY_BYTES, NAME_BYTES, VERSION] = [16, 64, 40, 3];
const TYPES = { Float32Array: 1, Uint8Array: 2, Int8Array: 3, Int32Array: 6 };

/**
 * It has no network, if the kernel does not cover that.
 * @param {Archive} archive
 * @param {Manifest} manifest
 */
export function derivedIndex(archive, manifest) {
  const vocabulary = vocabularyArrays(archive.json("tokenizer.json"));
  const graphs = GRAPHS.map((name) => archive.member(name));
  const [inGraph, , named] = graphs.map((graph, at) => graphConstants(graph, at ? graphs[0] : null));
  const mayRun = manifest.folded && manifest.branches.every(isCovered);
  const network = mayRun ? networkArrays(manifest.branches, named, [...inGraph.values()]) : [];
  return packed([...vocabulary, ...network]);
}

/** @param {Branch} branch */
const isBag = ({ field, activation, pooling }) =>
  field === 1 && activation === "none" && pooling === "mean";
/** @param {Branch} branch */
const isCovered = (branch) =>
  branch.depth === 1 && branch.smoothing < 2 ** 31 && (branch.pooling === "max" || isBag(branch));

/**
 * Returns explain.onnx's weights, if they are those of model.onnx.
 * @param {Branch[]} branches
 * @param {Map<string, Constant>} named
 * @param {Constant[]} inGraph
 * @returns {Named[]}
 */
function networkArrays(branches, named, inGraph) {
  /** @param {string} name */
  const stored = (name) => named.get(`stored.${name}`) ?? new Float32Array();
  /** @param {Constant} array */
  const isInGraph = (array) => inGraph.some((other) => areEqual(array, other));
  const embeddings = [...named].filter(([name]) => name.includes("embedding"));
  if (embeddings.length !== 1) return [];

  /** @type {[string, Constant][]} */
  const others = [["embedding", embeddings[0][1]]];
  for (const name of ["head.weight", "head.bias"]) others.push([name, stored(name)]);
  for (const at of branches.keys()) {
    others.push(["branch.bias", stored(`branch${at}.layer0.bias`)]);
    others.push(["branch.step", stored(`branch${at}.step`)]);
  }
  const layers = branches.map((_, at) => stored(`branch${at}.layer0.weight`));
  const dimensions = layers[0].length / (branches[0].width * branches[0].filters);
  const layersAgree = layers.every(isInGraph) || isInGraph(sideBySide(layers, dimensions));
  if (!layersAgree || !others.every(([, array]) => isInGraph(array))) return [];

  const shapes = branches.flatMap((branch) => {
    const pooling = isBag(branch) ? BAG : branch.activation === "relu" ? MAX_RELU : MAX;
    return [pooling, branch.width, branch.smoothing];
  });
  const weights = layers.map((layer) => /** @type {Named} */ (["branch.weight", layer]));
  return [["branches", Int32Array.from(shapes)], ...weights, ...others];
}

/**
 * @param {Constant[]} matrices
 * @param {number} rows
 */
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

/**
 * @param {Constant} one
 * @param {Constant} other
 */
function areEqual(one, other) {
  if (one.length !== other.length) return false;
  for (let at = 0; at < one.length; at++) if (one[at] !== other[at]) return false;
  return true;
}

/** @param {Named[]} arrays */
function packed(arrays) {
  /** @param {number} size */
  const aligned = (size) => 8 * Math.ceil(size / 8);
  let offset = HEADER_BYTES + arrays.length * ENTRY_BYTES;
  const index = new Uint8Array(arrays.reduce((sum, [, each]) => sum + aligned(each.byteLength), offset));
  const utf8 = new TextEncoder();
  index.set(utf8.encode("textcnn"));
  index.set(bytesIn(Uint32Array.of(VERSION, arrays.length)), 8);
  arrays.forEach(([name, values], at) => {
    const [entry, type] = [HEADER_BYTES + at * ENTRY_BYTES, TYPES[values[Symbol.toStringTag]]];
    const fields = Uint32Array.of(type, 0, offset, 1, values.length, values.byteLength);
    index.set(utf8.encode(name), entry);
    index.set(bytesIn(fields), entry + NAME_BYTES);
    index.set(bytesIn(values), offset);
    offset += aligned(values.byteLength);
  });
  return index;
}
