// The little of ONNX's protobuf that we read ourselves: a graph's constant tensors.

/** @typedef {Float32Array | Int8Array} Constant */
/** @typedef {[number, number | Uint8Array]} Field */

// For each kind of message, its fields that can lead to a tensor, by their numbers in onnx.proto.
/** @type {Record<string, Record<number, string>>} */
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
const [KEY, VALUE] = [1, 2]; // of an entry of external data
const MOST_LOANS_OF_A_BYTE = 4; // so that a small file cannot grow into a huge graph
const [FLOAT32, INT8] = [1, 3];
const [VARINT, SIZED] = [0, 2];
/** @type {Record<number, number>} */
const FIXED_SIZES = { 1: 8, 5: 4 };

/**
 * Returns the float32 and int8 tensors by name, flat. Only `lender`, model.onnx, may hold their data.
 * @param {Uint8Array} graph
 * @param {Uint8Array | null} lender
 * @returns {Map<string, Constant>}
 */
export function graphConstants(graph, lender) {
  const constants = new Map();
  let bytesLeft = graph.length + MOST_LOANS_OF_A_BYTE * (lender?.length ?? 0);
  for (const tensor of tensors(graph, "model")) {
    const listed = [...fieldsOf(tensor)];
    const fields = new Map(listed);
    const isExternal = listed.some(
      ([number, value]) => number === EXTERNAL_DATA || (number === DATA_LOCATION && value),
    );
    const raw = isExternal ? borrowedData(listed, lender) : fields.get(RAW_DATA);
    if (!(raw instanceof Uint8Array)) continue;
    if ((bytesLeft -= raw.length) < 0) throw new Error("it borrows too much");
    const [type, name] = [fields.get(ELEMENT_TYPE), textOf(fields.get(NAME))];
    if (type === INT8) constants.set(name, new Int8Array(raw.buffer, raw.byteOffset, raw.length));
    // A copy, because a tensor may start at any byte of its graph.
    if (type === FLOAT32) constants.set(name, new Float32Array(new Uint8Array(raw).buffer));
  }
  return constants;
}

/** @param {unknown} value */
const textOf = (value) => (value instanceof Uint8Array ? new TextDecoder().decode(value) : "");

/**
 * @param {Field[]} fields
 * @param {Uint8Array | null} lender
 */
function borrowedData(fields, lender) {
  const place = new Map();
  for (const [number, value] of fields) {
    if (number !== EXTERNAL_DATA || !(value instanceof Uint8Array)) continue;
    const entry = new Map(fieldsOf(value));
    place.set(textOf(entry.get(KEY)), textOf(entry.get(VALUE)));
  }
  const [offset, length] = [Number(place.get("offset") ?? 0), Number(place.get("length"))];
  const isWithin = lender && offset >= 0 && length > 0 && offset + length <= lender.length;
  if (place.get("location") !== "model.onnx" || !isWithin) {
    throw new Error("it names external data, and a model may hold only its own members");
  }
  return lender.subarray(offset, offset + length);
}

/**
 * @param {Uint8Array} message
 * @param {string} kind
 * @returns {Generator<Uint8Array>}
 */
function* tensors(message, kind) {
  for (const [number, value] of fieldsOf(message)) {
    const child = CHILDREN[kind][number];
    if (child && value instanceof Uint8Array)
      yield* child === "tensor" ? [value] : tensors(value, child);
  }
}

/**
 * @param {Uint8Array} message
 * @returns {Generator<Field>}
 */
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
