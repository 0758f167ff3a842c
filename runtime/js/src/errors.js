export class TextCNNError extends Error {
  name = "TextCNNError";
}
