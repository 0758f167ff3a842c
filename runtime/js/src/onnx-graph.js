// The little of ONNX's protobuf that we read ourselves: a graph's constant tensors.

// For each kind of message, its fields that can lead to a tensor, by their numbers in onnx.proto.
const CHILDREN = {
  model: { 7: "graph", 20: "training", 25: "function" },
  training: { 1: "graph", 2: "graph" },
  function: { 7: "node", 11: "attribute" },
  graph: { 1: "node", 5: "tensor", 15: "sparse" },
  node: { 5: "attribute" },
  attribute: { 5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse" },
  sparse: { 1: "tensor", 2: "tensor" },
};
const [ELEMENT_TYPE, NAME, RAW_DATA, EXTERNAL_DATA, DATA_LOCATION] = [2, 8, 9, 13, 14];
const [FLOAT32, INT8] = [1, 3];
const [VARINT, SIZED] = [0, 2];
const FIXED_SIZES = { 1: 8, 5: 4 };

/** Returns the float32 and int8 tensors by name, flat. Throws for data that are in another file. */
export function graphConstants(graph) {
  const constants = new Map();
  for (const tensor of tensors(graph, "model")) {
    const fields = new Map(fieldsOf(tensor));
    if (fields.has(EXTERNAL_DATA) || fields.get(DATA_LOCATION)) {
      throw new Error("it names external data, and a model may hold only its own members");
    }
    const [type, raw] = [fields.get(ELEMENT_TYPE), fields.get(RAW_DATA)];
    if (!(raw instanceof Uint8Array)) continue;
    const name = new TextDecoder().decode(fields.get(NAME));
    if (type === INT8) constants.set(name, new Int8Array(raw.buffer, raw.byteOffset, raw.length));
    // A copy, because a tensor may start at any byte of its graph.
    if (type === FLOAT32) constants.set(name, new Float32Array(new Uint8Array(raw).buffer));
  }
  return constants;
}

function* tensors(message, kind) {
  for (const [number, value] of fieldsOf(message)) {
    const child = CHILDREN[kind][number];
    if (child && value instanceof Uint8Array)
      yield* child === "tensor" ? [value] : tensors(value, child);
  }
}

function* fieldsOf(message) {
  let at = 0;
  function varint() {
    for (let [value, place] = [0, 0]; place < 10 && at < message.length; place++) {
      value += (message[at] & 0x7f) * 128 ** place;
      if (message[at++] < 0x80) return value;
    }
    throw new Error("it is no ONNX graph");
  }
  while (at < message.length) {
    const tag = varint();
    const [number, wireType] = [Math.floor(tag / 8), tag % 8];
    const isKnown = wireType === VARINT || wireType === SIZED || wireType in FIXED_SIZES;
    if (!(number > 0 && number < 2 ** 29 && isKnown)) throw new Error("it is no ONNX graph");
    if (wireType === VARINT) {
      yield [number, varint()];
      continue;
    }
    const size = wireType === SIZED ? varint() : FIXED_SIZES[wireType];
    if (at + size > message.length) throw new Error("it ends too soon");
    yield [number, message.subarray(at, (at += size))];
  }
}
