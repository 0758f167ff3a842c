export type Label = string | number | boolean;

/** A model's answer for one text. */
export interface Prediction {
  /** The best label that passes its threshold, or null if none does. */
  label: Label | null;
  /** The highest score, passing or not; where labels have their own thresholds, that of `label`. */
  score: number;
  /** Every label that passes, best first; at most one unless the model is multi-label. */
  labels: Label[];
  /** Every label's score, best first. */
  scores: Map<Label, number>;
}

export interface Scored {
  label: Label;
  score: number;
}

export interface ClassifyOptions {
  /** Overrides the thresholds that the model stores. */
  minScore?: number;
  /** Scores only the beginning of each text. */
  maxTokens?: number;
}

/** A stretch of the text, `text.slice(start, end)`, and what it adds to the logit. */
export interface Span {
  start: number;
  end: number;
  contribution: number;
  /** The filter that this window won; null for a share of a mean, and for a phrase. */
  filter: number | null;
}

/** `logit` is `bias` plus the contributions of `spans`. With two labels it is `label`'s margin. */
export interface Explanation {
  text: string;
  label: Label;
  score: number;
  logit: number;
  bias: number;
  /** Strongest first. */
  spans: Span[];
  /** The strongest phrases for the label, or against it, in whole words and without overlaps. */
  phrases(count?: number, options?: { against?: boolean }): Span[];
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
  /** "onnx" for a network that the kernel does not cover. Only then is onnxruntime-web loaded. */
  readonly backend: "native" | "onnx";
  /** Rejects with TextCNNError for a value that is not text, or a text over 16 MiB. */
  classify(text: string, options?: ClassifyOptions): Promise<Prediction>;
  classify(texts: Iterable<string>, options?: ClassifyOptions): Promise<Prediction[]>;
  /** The k best labels, best first, whatever the thresholds. */
  topK(text: string, k: number, options?: { maxTokens?: number }): Promise<Scored[]>;
  topK(texts: Iterable<string>, k: number, options?: { maxTokens?: number }): Promise<Scored[][]>;
  /** A numeric model's number for each text. It has this in place of `classify`. */
  predict(text: string, options?: { maxTokens?: number }): Promise<number>;
  predict(texts: Iterable<string>, options?: { maxTokens?: number }): Promise<number[]>;
  /** Splits the logit of the best label, or of `label`, among the windows of the text. */
  explain(text: string, options?: { label?: Label; maxTokens?: number }): Promise<Explanation>;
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
