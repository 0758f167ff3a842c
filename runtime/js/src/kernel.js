// One instance of the kernel, and moving values in and out of its memory.

import { TextCNNError } from "./errors.js";
import base64 from "./kernel-bytes.js";

const NO_MEMORY = 1;
const utf8 = new TextEncoder();
/** @type {WebAssembly.Module | Promise<WebAssembly.Module> | undefined} */
let compiled;

/** @typedef {Uint8Array | Int8Array | Int32Array | Uint32Array | Float32Array | Float64Array} Values */

/** @param {WebAssembly.Module} module */
export function useCompiled(module) {
  compiled = module;
}

/** The kernel found sizes or weights that do not fit. */
export class KernelRefusal extends Error {}

export class Kernel {
  #functions;
  #memory;
  /** @type {number[]} */
  #lent = [];

  static async open() {
    compiled ??= WebAssembly.compile(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
    return new Kernel(await WebAssembly.instantiate(await compiled));
  }

  /** @param {WebAssembly.Instance} instance */
  constructor({ exports: { memory, ...functions } }) {
    this.#memory = /** @type {WebAssembly.Memory} */ (memory);
    this.#functions = /** @type {Record<string, (...values: number[]) => number>} */ (functions);
    this.call("_initialize");
  }

  /**
   * @param {string} name
   * @param {number[]} values
   */
  call(name, ...values) {
    return this.#functions[name](...values) >>> 0;
  }

  /**
   * Calls a function that returns a status.
   * @param {string} name
   * @param {number[]} values
   */
  must(name, ...values) {
    const status = this.call(name, ...values);
    if (status === NO_MEMORY) throw outOfMemory();
    if (status) throw new KernelRefusal(`${name} gave status ${status}`);
  }

  /**
   * Runs `work`, and frees what it reserved. It must not wait, or calls would interleave.
   * @template Result
   * @param {() => Result} work
   */
  scope(work) {
    try {
      return work();
    } finally {
      for (const address of this.#lent.splice(0)) this.call("release", address);
    }
  }

  /** @param {number} bytes */
  reserve(bytes) {
    const address = this.call("allocate", bytes);
    if (!address) throw outOfMemory();
    this.#lent.push(address);
    return address;
  }

  /**
   * Valid only until the next call, since memory that grows moves.
   * @template {Values} View
   * @param {new (buffer: ArrayBuffer, address: number, count: number) => View} Type
   * @param {number} address
   * @param {number} count
   */
  view(Type, address, count) {
    return new Type(this.#memory.buffer, address, count);
  }

  /**
   * Copies a typed array in, and returns its address and its length.
   * @param {Values} values
   */
  array(values) {
    const address = this.reserve(values.byteLength);
    this.view(Uint8Array, address, values.byteLength).set(bytesIn(values));
    return [address, values.length];
  }

  /**
   * Writes a structure of 32-bit words, and returns its address.
   * @param {number[]} values
   */
  words(values) {
    return this.array(Uint32Array.from(values))[0];
  }

  /**
   * Writes texts as UTF-8, and returns the address of their list.
   * @param {string[]} texts
   */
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

/** @param {Values} values */
export const bytesIn = ({ buffer, byteOffset, byteLength }) =>
  new Uint8Array(buffer, byteOffset, byteLength);

/**
 * Spells a limit as the kernel takes it.
 * @param {number} maxTokens
 */
export const tokenLimit = (maxTokens) => (maxTokens < 2 ** 31 ? maxTokens : -1);

const outOfMemory = () => new TextCNNError("out of WebAssembly memory.");
