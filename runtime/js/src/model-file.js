// Reading a .textcnn file.

import { unzipSync } from "fflate";
import { crc32 } from "./crc32.js";
import { TextCNNError } from "./errors.js";
import { checkedManifest } from "./manifest.js";
import { graphConstants } from "./onnx-graph.js";
import { Vocabulary } from "./vocabulary.js";

const MAX_UNPACKED_BYTES = 512 * 2 ** 20;
const MAX_TABLE_BYTES = 2 ** 30;
const GRAPHS = ["model.onnx", "head.onnx", "explain.onnx"];
const MEMBERS = ["manifest.json", "tokenizer.json", ...GRAPHS, "probes.json"];

export async function bytesOf(source) {
  if (source instanceof Uint8Array) return source;
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  try {
    const response = await fetch(source);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    const advice = "For a local file, pass its bytes.";
    throw new TextCNNError(`cannot fetch ${source} (${cause.message}). ${advice}`, { cause });
  }
}

/** Throws TextCNNError for a foreign, newer or oversized file, and others for a damaged one. */
export function readModelFile(bytes) {
  if (bytes[0] !== 0x50 || bytes[1] !== 0x4b) throw new TextCNNError("not a textcnn model.");
  let unpacked = 0;
  const filter = ({ name, originalSize }) => {
    if ((unpacked += originalSize) > MAX_UNPACKED_BYTES) {
      throw new TextCNNError("the model unpacks past the limit of 512 MiB.");
    }
    return MEMBERS.includes(name);
  };
  const members = unzipSync(bytes, { filter });
  const json = (name) => JSON.parse(new TextDecoder().decode(members[name]));
  const manifest = checkedManifest(members["manifest.json"] && json("manifest.json"));
  checkSums(bytes, members);
  const vocabulary = new Vocabulary(json("tokenizer.json"));
  const columns = manifest.branches.reduce((sum, each) => sum + each.width * each.filters, 0);
  if (manifest.folded && 4 * vocabulary.tokens.length * columns > MAX_TABLE_BYTES) {
    throw new TextCNNError("the model folds past the limit of 1 GiB. Export it with --no-fold.");
  }
  const constants = Object.fromEntries(GRAPHS.map((name) => [name, graphConstants(members[name])]));
  return { manifest, vocabulary, constants, probes: json("probes.json"), members };
}

/** fflate does not check a zip's CRC-32s, and a damaged weight would go unnoticed. */
function checkSums(bytes, members) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let end = bytes.length - 22;
  while (view.getUint32(end, true) !== 0x06054b50) end--;
  const stored = new Map();
  for (let at = view.getUint32(end + 16, true); view.getUint32(at, true) === 0x02014b50;) {
    const [name, extra, comment] = [28, 30, 32].map((field) => view.getUint16(at + field, true));
    const member = new TextDecoder().decode(bytes.subarray(at + 46, at + 46 + name));
    stored.set(member, view.getInt32(at + 16, true));
    at += 46 + name + extra + comment;
  }
  for (const name of MEMBERS) {
    if (!members[name]) throw new Error(`${name} is missing`);
    if (crc32(members[name]) !== stored.get(name)) throw new Error(`bad checksum for ${name}`);
  }
}
