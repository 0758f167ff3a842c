/* A matrix product, for the linear layer and for folding.
 *
 * Each sum runs over its depth in order, so a row's result does not depend on the other rows. It
 * goes in blocks, since one running total of hundreds of terms rounds too much for the parity
 * check.
 */

enum { TILE_ROWS = 4, ROW_VECTORS = 10, BLOCK_DEPTH = 128 };
#ifdef __wasm__
enum { TILE_VECTORS = 2 }; /* on x86, an engine has too few registers left for three */
#else
enum { TILE_VECTORS = 3 };
#endif

/* Adds the terms from `first` up to `end` to a tile of `out`, or to the bias if they are the first.
 * `rows` and `vectors` are constants wherever this is inlined, so the sums stay in registers. */
INLINE void add_block(const Product *product, size_t row, size_t column, size_t first, size_t end,
                      const int rows, const int vectors) {
    const size_t depth = product->depth, stride = product->stride;
    const float *inputs = product->inputs + row * depth;
    const float *weights = product->weights + first * stride + column;
    Floats sums[TILE_ROWS][ROW_VECTORS];
    for (int r = 0; r < rows; r++)
        for (int v = 0; v < vectors; v++) sums[r][v] = all_lanes(0);
    for (size_t step = first; step < end; step++, weights += stride)
        for (int r = 0; r < rows; r++) {
            Floats input = all_lanes(inputs[(size_t)r * depth + step]);
            for (int v = 0; v < vectors; v++)
                sums[r][v] =
                    multiply_add(input, load_floats(weights + v * FLOAT_LANES), sums[r][v]);
        }
    for (int r = 0; r < rows; r++) {
        float *out = product->out + (row + (size_t)r) * stride + column;
        const float *so_far = first ? out : product->bias + column;
        for (int v = 0; v < vectors; v++)
            store_floats(out + v * FLOAT_LANES, sums[r][v] + load_floats(so_far + v * FLOAT_LANES));
    }
}

INLINE void multiply_tile(const Product *product, size_t row, size_t column, const int rows,
                          const int vectors) {
    for (size_t first = 0; first < product->depth; first += BLOCK_DEPTH) {
        size_t end = least(first + BLOCK_DEPTH, product->depth);
        add_block(product, row, column, first, end, rows, vectors);
    }
}

/* Covers as many columns as it can with tiles of one size; returns the first that is left. */
INLINE size_t multiply_strips(const Product *product, size_t first_row, size_t end_row,
                              size_t column, const int rows, const int vectors) {
    size_t end = round_up(product->columns, FLOAT_LANES), strip = (size_t)vectors * FLOAT_LANES;
    for (; column + strip <= end; column += strip)
        for (size_t row = first_row; row < end_row; row += (size_t)rows)
            multiply_tile(product, row, column, rows, vectors);
    return column;
}

FUNCTION void multiply(const Product *product) {
    size_t rows = product->rows, tiled = rows / TILE_ROWS * TILE_ROWS;
    size_t column = multiply_strips(product, 0, tiled, 0, TILE_ROWS, TILE_VECTORS);
    column = multiply_strips(product, 0, tiled, column, TILE_ROWS, 2);
    multiply_strips(product, 0, tiled, column, TILE_ROWS, 1);
    /* A lone row needs a wide tile to keep the processor busy. */
    column = multiply_strips(product, tiled, rows, 0, 1, ROW_VECTORS);
    column = multiply_strips(product, tiled, rows, column, 1, 4);
    column = multiply_strips(product, tiled, rows, column, 1, 2);
    multiply_strips(product, tiled, rows, column, 1, 1);
}
