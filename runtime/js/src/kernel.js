// One instance of the kernel, and moving values in and out of its memory.

import { TextCNNError } from "./errors.js";
import base64 from "./kernel-bytes.js";

const NO_MEMORY = 1;
const utf8 = new TextEncoder();
let compiled;

/** The kernel found sizes or weights that do not fit. */
export class KernelRefusal extends Error {}

export class Kernel {
  #exports;
  #lent = [];

  /** `host` answers the kernel's questions about Unicode: `joinsPrevious` and `normalize`. */
  static async open(host) {
    compiled ??= WebAssembly.compile(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
    const kernel = new Kernel();
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    const imports = {
      joins_previous: (codePoint) => host.joinsPrevious(String.fromCodePoint(codePoint)),
      normalize(cluster, size, normal, capacity) {
        const text = host.normalize(decoder.decode(kernel.view(Uint8Array, cluster, size)));
        const { read, written } = utf8.encodeInto(text, kernel.view(Uint8Array, normal, capacity));
        return read === text.length ? written : -1;
      },
    };
    kernel.#exports = (await WebAssembly.instantiate(await compiled, { host: imports })).exports;
    kernel.#exports._initialize();
    return kernel;
  }

  call(name, ...values) {
    const status = this.#exports[name](...values);
    if (status === NO_MEMORY) throw outOfMemory();
    if (status) throw new KernelRefusal(`${name} gave status ${status}`);
  }

  /** Runs `work`, and frees what it reserved. It must not wait, or calls would interleave. */
  scope(work) {
    try {
      return work();
    } finally {
      for (const address of this.#lent.splice(0)) this.#exports.release(address);
    }
  }

  reserve(bytes) {
    const address = this.#exports.allocate(bytes) >>> 0;
    if (!address) throw outOfMemory();
    this.#lent.push(address);
    return address;
  }

  /** Valid only until the next call, since memory that grows moves. */
  view(Type, address, count) {
    return new Type(this.#exports.memory.buffer, address >>> 0, count);
  }

  /** Copies a typed array in, and returns its address and its length. */
  array(values) {
    const address = this.reserve(values.byteLength);
    this.view(values.constructor, address, values.length).set(values);
    return [address, values.length];
  }

  /** Writes a structure of 32-bit words, and returns its address. */
  words(values) {
    return this.array(Int32Array.from(values))[0];
  }

  /** Writes texts as UTF-8, and returns the address of their list. */
  texts(texts) {
    const room = 3 * texts.reduce((sum, text) => sum + text.length, 0);
    const start = this.reserve(room);
    const bytes = this.view(Uint8Array, start, room);
    const list = [];
    let used = 0;
    for (const text of texts) {
      const { written } = utf8.encodeInto(text, bytes.subarray(used));
      list.push(start + used, written);
      used += written;
    }
    return this.words(list);
  }
}

/** Spells a limit as the kernel takes it. */
export const tokenLimit = (maxTokens) => (maxTokens < 2 ** 31 ? maxTokens : -1);

const outOfMemory = () => new TextCNNError("out of WebAssembly memory.");
