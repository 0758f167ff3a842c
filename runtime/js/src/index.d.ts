export type Label = string | number | boolean;

/** A model's answer for one text. */
export interface Prediction {
  /** The best label that passes its threshold, or null if none does. */
  label: Label | null;
  /** The highest score, whether it passes or not. */
  score: number;
  /** Every label that passes, best first; at most one unless the model is multi-label. */
  labels: Label[];
  /** Every label's score, best first. */
  scores: Map<Label, number>;
}

export interface ClassifyOptions {
  /** Overrides the thresholds that the model stores. */
  minScore?: number;
  /** Scores only the beginning of each text. */
  maxTokens?: number;
}

export interface Verification {
  ok: boolean;
  probes: number;
  wrongIds: number;
  maxDifference: number;
}

export interface Model {
  readonly labels: readonly Label[];
  readonly task: "single-label" | "multi-label" | "numeric";
  /** Rejects with TextCNNError for a value that is not text, or a text over 16 MiB. */
  classify(text: string, options?: ClassifyOptions): Promise<Prediction>;
  classify(texts: Iterable<string>, options?: ClassifyOptions): Promise<Prediction[]>;
  /** A numeric model's number for each text. It has this in place of `classify`. */
  predict(text: string, options?: { maxTokens?: number }): Promise<number>;
  predict(texts: Iterable<string>, options?: { maxTokens?: number }): Promise<number[]>;
  /** Replays the model's probes, to check that this engine gives the answers of the export. */
  verify(): Promise<Verification>;
  /** Frees the model's WebAssembly memory. */
  release(): Promise<void>;
}

export interface LoadOptions {
  /** The URL of the folder with onnxruntime-web's .wasm and .mjs files, if a bundler moved them. */
  wasmPaths?: string;
}

/** Every error that a caller's input or file can cause. */
export class TextCNNError extends Error {}

/**
 * Opens a `.textcnn` file from its bytes or its URL.
 *
 *     const model = await load(await readFile("sentiment.textcnn"));
 *     const { label, score } = await model.classify("Not bad at all.");
 */
export function load(
  source: Uint8Array | ArrayBuffer | URL | string,
  options?: LoadOptions,
): Promise<Model>;
