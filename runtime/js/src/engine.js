// A loaded model file: its manifest, its tokenizer, and the back end that suits it.

import { Archive } from "./archive.js";
import { Decider } from "./decider.js";
import { TextCNNError } from "./errors.js";
import { Kernel, KernelRefusal } from "./kernel.js";
import { checkedManifest } from "./manifest.js";
import { NativeBackend } from "./native-backend.js";
import { Tokenizer } from "./tokenizer.js";

/** @import { Manifest } from "./manifest.js" */
/** @import { OnnxBackend } from "./onnx-backend.js" */
/** @typedef {{text: string, ids: number[], labels?: number[], probabilities: number[]}} Probe */
/**
 * @typedef {object} Engine
 * @property {Manifest} manifest
 * @property {Probe[]} probes
 * @property {Tokenizer} tokenizer
 * @property {Decider} decider
 * @property {NativeBackend | OnnxBackend} backend
 */

const TOLERANCE = 1e-4;
const MAX_TABLE_BYTES = 2 ** 30;
const MEMBERS_WORDS = 4;

/**
 * @param {Uint8Array} bytes
 * @param {string} [wasmPaths]
 * @returns {Promise<Engine>}
 */
export async function openEngine(bytes, wasmPaths) {
  const kernel = await Kernel.open();
  const archive = new Archive(kernel, bytes);
  const manifest = checkedManifest(archive.json("manifest.json"));
  const backend = openFile(kernel, bytes, manifest) ?? (await openOldFile(kernel, archive, manifest));
  const [probes, tokenizer] = [archive.json("probes.json"), new Tokenizer(kernel)];
  const engine = { manifest, probes, tokenizer, decider: new Decider(kernel, manifest) };
  if (backend === "native") {
    const native = { ...engine, backend: new NativeBackend(kernel, manifest) };
    // The kernel reads the graph's weights, not its operators. The probes show the rest.
    if ((await verify(native)).ok) return native;
  }
  const { OnnxBackend } = await import("./onnx-backend.js");
  return { ...engine, backend: await OnnxBackend.open(archive, manifest, tokenizer, wasmPaths) };
}

/**
 * Gives null for a file whose index is missing or stale.
 * @param {Kernel} kernel
 * @param {Uint8Array} bytes
 * @param {Manifest} manifest
 */
function openFile(kernel, bytes, manifest) {
  return kernel.scope(() => {
    const [zip, members] = [kernel.words(kernel.array(bytes)), kernel.reserve(4 * MEMBERS_WORDS)];
    return kernel.call("find_members", zip, members) ? openParts(kernel, members, manifest) : null;
  });
}

/**
 * @param {Kernel} kernel
 * @param {Archive} archive
 * @param {Manifest} manifest
 */
async function openOldFile(kernel, archive, manifest) {
  archive.checkIndex();
  const { derivedIndex } = await import("./derived-index.js");
  const index = derivedIndex(archive, manifest);
  return kernel.scope(() => openParts(kernel, kernel.words([...kernel.array(index), 0, 0]), manifest));
}

/**
 * Opens the tokenizer and, if it can, the network. Returns the back end that is needed.
 * @param {Kernel} kernel
 * @param {number} members
 * @param {Manifest} manifest
 */
function openParts(kernel, members, { folded, branches, labels, filters }) {
  kernel.must("open_tokenizer", members);
  const columns = branches.reduce((sum, each) => sum + each.width * each.filters, 0);
  if (folded && 4 * kernel.call("token_count") * columns > MAX_TABLE_BYTES) {
    throw new TextCNNError("the model folds past the limit of 1 GiB. Export it with --no-fold.");
  }
  try {
    kernel.must("open_network", members);
  } catch (error) {
    if (error instanceof KernelRefusal) return "onnx";
    throw error;
  }
  const fits = kernel.call("label_count") === labels.length && kernel.call("filter_count") === filters;
  return fits ? "native" : "onnx";
}

/** @param {Engine} engine */
export async function verify({ manifest, probes, tokenizer, backend }) {
  let [wrongIds, maxDifference] = [0, 0];
  for (const { text, ids, labels, probabilities } of probes) {
    if (tokenizer.encode(text, Infinity).join() !== ids.join()) wrongIds++;
    const [scores] = await backend.score([text], Infinity);
    probabilities.forEach((expected, at) => {
      maxDifference = Math.max(maxDifference, Math.abs(scores[labels?.[at] ?? at] - expected));
    });
  }
  const ok = probes.length > 0 && !wrongIds && maxDifference <= TOLERANCE * manifest.scale;
  return { ok, probes: probes.length, wrongIds, maxDifference };
}
