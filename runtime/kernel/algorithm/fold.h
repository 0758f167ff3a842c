/* Folding: a branch's table, from the embedding and its weights, a few tokens at a time.
 *
 * The weights lie on a grid where every sum is exact in float32, so the terms are the graph's.
 */

enum { TOKENS_AT_ONCE = 32 };
/* A term beyond this cannot fit a byte, and must not overflow on the way to finding that out. */
static const float FARTHEST_TERM = 1024;

typedef struct {
    float *weights, *halves, *inputs, *terms; /* the product: terms + 0.5, to round down from */
    float *lowest, *highest;                  /* of each column, zero included */
    size_t dimensions, columns, stride;
} Folding;

INLINE Floats round_down(Floats values) {
    values = floats_min(floats_max(values, all_lanes(-FARTHEST_TERM)), all_lanes(FARTHEST_TERM));
    Floats truncated = __builtin_convertvector(__builtin_convertvector(values, Ints), Floats);
    return choose(truncated > values, truncated - 1, truncated);
}

/* Stores a token's terms modulo 256, and notes their range. */
INLINE void store_terms(const Branch *branch, Folding *folding, float *terms, size_t token) {
    for (size_t column = 0; column < folding->columns; column += FLOAT_LANES) {
        Floats rounded = round_down(load_floats(terms + column));
        float *lowest = folding->lowest + column, *highest = folding->highest + column;
        store_floats(terms + column, rounded);
        store_floats(lowest, floats_min(load_floats(lowest), rounded));
        store_floats(highest, floats_max(load_floats(highest), rounded));
    }
    const size_t filters = branch->filters;
    for (size_t offset = 0; offset < branch->width; offset++) {
        uint8_t *restrict row = branch->table + token * branch->row_bytes + offset * branch->stride;
        for (size_t filter = 0; filter < filters; filter++)
            row[filter] = (uint8_t)(int32_t)terms[offset * filters + filter];
    }
}

INLINE void fill_table(const Branch *branch, Folding *folding, const int8_t *embedding,
                       size_t tokens) {
    const size_t dimensions = folding->dimensions;
    for (size_t first = 0; first < tokens; first += TOKENS_AT_ONCE) {
        size_t count = least(tokens - first, TOKENS_AT_ONCE);
        float *restrict inputs = folding->inputs;
        for (size_t at = 0; at < count * dimensions; at++)
            inputs[at] = embedding[first * dimensions + at];
        multiply(&(Product){
            .inputs = inputs,
            .weights = folding->weights,
            .bias = folding->halves,
            .out = folding->terms,
            .rows = count,
            .depth = dimensions,
            .columns = folding->columns,
            .stride = folding->stride,
        });
        for (size_t at = 0; at < count; at++)
            store_terms(branch, folding, folding->terms + at * folding->stride, first + at);
    }
}

/* Raises each column by its lowest term. The padding row, whose terms are zero, holds just that. */
INLINE textcnn_status raise_terms(Branch *branch, const Folding *folding, size_t tokens) {
    const size_t row_bytes = branch->row_bytes;
    uint8_t *padding = branch->table + tokens * row_bytes;
    for (size_t filter = 0; filter < branch->filters; filter++) {
        float highest_sum = 0;
        for (size_t offset = 0; offset < branch->width; offset++) {
            size_t column = offset * branch->filters + filter;
            highest_sum += folding->highest[column] - folding->lowest[column];
            branch->zero[filter] -= folding->lowest[column];
            padding[offset * branch->stride + filter] = (uint8_t)(int32_t)-folding->lowest[column];
        }
        if (highest_sum > 255) return TEXTCNN_BAD_WEIGHTS;
    }
    for (uint8_t *row = branch->table; row < padding; row += row_bytes)
        for (size_t at = 0; at < row_bytes; at++) row[at] = (uint8_t)(row[at] + padding[at]);
    return TEXTCNN_OK;
}

FUNCTION textcnn_status fold(Branch *branch, textcnn_int8s embedding, size_t tokens,
                             const float *weight) {
    size_t dimensions = embedding.count / tokens, columns = branch->width * branch->filters;
    size_t stride = round_up(columns, 16), row_size = stride * sizeof(float);
    Folding folding = {.dimensions = dimensions, .columns = columns, .stride = stride};
    folding.weights = textcnn_allocate(dimensions + 3 + TOKENS_AT_ONCE, row_size);
    folding.inputs = textcnn_allocate(dimensions, TOKENS_AT_ONCE * sizeof(float));
    textcnn_status status = TEXTCNN_NO_MEMORY;
    if (folding.weights && folding.inputs) {
        folding.halves = folding.weights + dimensions * stride;
        folding.lowest = folding.halves + stride;
        folding.highest = folding.lowest + stride;
        folding.terms = folding.highest + stride;
        for (size_t row = 0; row < dimensions; row++)
            memcpy(folding.weights + row * stride, weight + row * columns, columns * sizeof(float));
        for (size_t column = 0; column < stride; column++) folding.halves[column] = 0.5f;
        fill_table(branch, &folding, embedding.values, tokens);
        status = raise_terms(branch, &folding, tokens);
    }
    textcnn_release(folding.weights);
    textcnn_release(folding.inputs);
    return status;
}
