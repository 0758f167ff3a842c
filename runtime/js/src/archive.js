// A .textcnn file's members. The kernel reads the zip's directory, and fflate inflates.

import { inflateSync } from "fflate";
import { TextCNNError } from "./errors.js";

/** @import { Kernel } from "./kernel.js" */
/** @typedef {{start: number, storedSize: number, method: number, checksum: number, size: number}} Entry */

const MAX_UNPACKED_BYTES = 512 * 2 ** 20;
const [STORED, DEFLATED] = [0, 8];
const ENTRY_WORDS = 5;
export const GRAPHS = ["model.onnx", "head.onnx", "explain.onnx"];
const MEMBERS = ["manifest.json", "tokenizer.json", ...GRAPHS, "probes.json", "kernel.bin"];

/** @param {Uint8Array | ArrayBuffer | URL | string} source */
export async function bytesOf(source) {
  if (source instanceof Uint8Array) return source;
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  try {
    const response = await fetch(source);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : cause;
    const advice = "For a local file, pass its bytes.";
    throw new TextCNNError(`cannot fetch ${source} (${reason}). ${advice}`, { cause });
  }
}

/** Throws TextCNNError for a foreign or oversized file, and others for a damaged one. */
export class Archive {
  #kernel;
  #bytes;
  /** @type {Map<string, Entry>} */
  #entries = new Map();

  /**
   * @param {Kernel} kernel
   * @param {Uint8Array} bytes
   */
  constructor(kernel, bytes) {
    if (bytes[0] !== 0x50 || bytes[1] !== 0x4b) throw new TextCNNError("not a textcnn model.");
    this.#kernel = kernel;
    this.#bytes = bytes;
    kernel.scope(() => this.#readDirectory());
    const unpacked = [...this.#entries.values()].reduce((sum, { size }) => sum + size, 0);
    if (unpacked > MAX_UNPACKED_BYTES) {
      throw new TextCNNError("the model unpacks past the limit of 512 MiB.");
    }
  }

  #readDirectory() {
    const kernel = this.#kernel;
    const [base, length] = kernel.array(this.#bytes);
    const [zip, found] = [kernel.words([base, length]), kernel.reserve(4 * ENTRY_WORDS)];
    for (const name of MEMBERS) {
      const [cString] = kernel.array(new TextEncoder().encode(`${name}\0`));
      if (!kernel.call("find_entry", zip, cString, found)) continue;
      const [address, storedSize, method, checksum, size] = kernel.view(Uint32Array, found, ENTRY_WORDS);
      this.#entries.set(name, { start: address - base, storedSize, method, checksum, size });
    }
  }

  /** @param {string} name */
  member(name) {
    const entry = this.#entries.get(name);
    if (!entry) throw new Error(`${name} is missing`);
    if (![STORED, DEFLATED].includes(entry.method)) throw new Error("unknown compression");
    const stored = this.#bytes.subarray(entry.start, entry.start + entry.storedSize);
    const bytes =
      entry.method === STORED ? stored : inflateSync(stored, { out: new Uint8Array(entry.size) });
    const kernel = this.#kernel;
    const checksum = kernel.scope(() => kernel.call("crc32", ...kernel.array(bytes)));
    if (checksum !== entry.checksum) throw new Error(`bad checksum for ${name}`);
    return bytes;
  }

  /** Throws if the file has an index that is damaged, and not merely stale. */
  checkIndex() {
    if (this.#entries.has("kernel.bin")) this.member("kernel.bin");
  }

  /** @param {string} name */
  json(name) {
    return JSON.parse(new TextDecoder().decode(this.member(name)));
  }
}
