// A loaded model file: its manifest, its tokenizer, and the back end that suits it.

import { Kernel } from "./kernel.js";
import { readModelFile } from "./model-file.js";
import { NativeBackend } from "./native-backend.js";
import { Tokenizer } from "./tokenizer.js";

const TOLERANCE = 1e-4;

export async function openEngine(bytes, wasmPaths) {
  const file = readModelFile(bytes);
  const { manifest, probes, vocabulary } = file;
  const kernel = await Kernel.open(vocabulary);
  const tokenizer = new Tokenizer(kernel, vocabulary);
  const [weight, bias] = ["weight", "bias"].map((name) =>
    file.constants["explain.onnx"].get(`stored.head.${name}`),
  );
  const engine = { manifest, probes, tokenizer, head: { weight, bias } };
  engine.backend = NativeBackend.open(kernel, file);
  // The kernel reads the graph's weights, not its operators. The probes show the rest.
  if (engine.backend && (await verify(engine)).ok) return engine;
  const { OnnxBackend } = await import("./onnx-backend.js");
  return { ...engine, backend: await OnnxBackend.open(file, tokenizer, wasmPaths) };
}

export async function verify({ manifest, probes, tokenizer, backend }) {
  let [wrongIds, maxDifference] = [0, 0];
  for (const { text, ids, probabilities } of probes) {
    if (tokenizer.encode(text, Infinity).join() !== ids.join()) wrongIds++;
    const [scores] = await backend.score([text], Infinity);
    scores.forEach((score, at) => {
      maxDifference = Math.max(maxDifference, Math.abs(score - probabilities[at]));
    });
  }
  const ok = probes.length > 0 && !wrongIds && maxDifference <= TOLERANCE * manifest.scale;
  return { ok, probes: probes.length, wrongIds, maxDifference };
}
