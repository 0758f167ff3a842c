/* Pooling: for each token a row of each table, a few additions and a maximum, all in bytes. */

typedef struct {
    uint8_t *highest; /* for each lane of a max branch, its highest sum so far */
    double *totals;   /* for each lane of a bag */
    size_t tokens;    /* so far */
} Pooling;

enum { MOST_VECTORS = 4, TOKENS_AHEAD = 20, BYTES_IN_A_SHORT = 256 };

/* Takes the maximum over windows, for some of a branch's filters. `width` and `vectors` are
 * constants wherever this is inlined, so the rows and the maxima stay in registers. */
INLINE void max_of_windows(const Branch *branch, size_t lane, const int32_t *ids, size_t windows,
                           uint8_t *highest, const int width, const int vectors) {
    const size_t stride = branch->stride, row_bytes = branch->row_bytes;
    const uint8_t *table = branch->table + lane, *rows[TEXTCNN_MAX_WIDTH];
    Bytes maxima[MOST_VECTORS];
    for (int v = 0; v < vectors; v++) maxima[v] = load_bytes(highest + lane + v * VECTOR_BYTES);
    for (int offset = 1; offset < width; offset++)
        rows[offset] = table + (uint32_t)*ids++ * row_bytes;
    for (size_t window = 0; window < windows; window++) {
        for (int offset = 1; offset < width; offset++) rows[offset - 1] = rows[offset];
        rows[width - 1] = table + (uint32_t)ids[window] * row_bytes;
        if (window + TOKENS_AHEAD < windows) {
            const uint8_t *ahead = table + (uint32_t)ids[window + TOKENS_AHEAD] * row_bytes;
            for (int offset = 0; offset < width; offset++)
                __builtin_prefetch(ahead + (size_t)offset * stride);
        }
        for (int v = 0; v < vectors; v++) {
            Bytes sums = load_bytes(rows[0] + v * VECTOR_BYTES);
            for (int offset = 1; offset < width; offset++)
                sums += load_bytes(rows[offset] + (size_t)offset * stride + v * VECTOR_BYTES);
            maxima[v] = bytes_max(maxima[v], sums);
        }
    }
    for (int v = 0; v < vectors; v++) store_bytes(highest + lane + v * VECTOR_BYTES, maxima[v]);
}

INLINE void max_of_width(const Branch *branch, const int32_t *ids, size_t windows, uint8_t *highest,
                         const int width) {
    for (size_t lane = 0; lane < branch->filters; lane += MOST_VECTORS * VECTOR_BYTES) {
        switch ((branch->filters - lane - 1) / VECTOR_BYTES + 1) {
        case 1: max_of_windows(branch, lane, ids, windows, highest, width, 1); break;
        case 2: max_of_windows(branch, lane, ids, windows, highest, width, 2); break;
        case 3: max_of_windows(branch, lane, ids, windows, highest, width, 3); break;
        default: max_of_windows(branch, lane, ids, windows, highest, width, MOST_VECTORS);
        }
    }
}

FUNCTION void pool_max(const Branch *branch, const int32_t *ids, size_t windows, uint8_t *highest) {
    switch (branch->width) {
    case 1: max_of_width(branch, ids, windows, highest, 1); break;
    case 2: max_of_width(branch, ids, windows, highest, 2); break;
    case 3: max_of_width(branch, ids, windows, highest, 3); break;
    case 4: max_of_width(branch, ids, windows, highest, 4); break;
    default: max_of_width(branch, ids, windows, highest, (int)branch->width);
    }
}

/* Adds up bytes as shorts, the even and the odd filters apart, which needs no widening. */
FUNCTION void pool_bag(const Branch *branch, const int32_t *ids, size_t count, double *totals) {
    const size_t row_bytes = branch->row_bytes;
    for (size_t first = 0; first < count; first += BYTES_IN_A_SHORT) {
        size_t end = least(first + BYTES_IN_A_SHORT, count);
        for (size_t lane = 0; lane < branch->filters; lane += VECTOR_BYTES) {
            Shorts even = {0}, odd = {0};
            for (size_t at = first; at < end; at++) {
                Shorts pairs =
                    (Shorts)load_bytes(branch->table + (uint32_t)ids[at] * row_bytes + lane);
                even += pairs & 0xFF;
                odd += pairs >> 8;
            }
            size_t filters = least(branch->filters - lane, VECTOR_BYTES);
            for (size_t pair = 0; 2 * pair < filters; pair++) {
                totals[lane + 2 * pair] += even[pair];
                totals[lane + 2 * pair + 1] += odd[pair];
            }
        }
    }
}

INLINE void begin_pooling(const textcnn_network *network, Pooling *pooling) {
    pooling->tokens = 0;
    memset(pooling->highest, 0, network->lanes);
    for (size_t at = 0; at < network->branch_count; at++) {
        const Branch *branch = &network->branches[at];
        if (branch->pooling == TEXTCNN_BAG)
            memset(pooling->totals + branch->first_lane, 0,
                   (branch->filters + 1) / 2 * 2 * sizeof(double));
    }
}

INLINE void prefetch_rows(const Branch *branch, const int32_t *ids, size_t count) {
    for (size_t line = 0; line < branch->row_bytes; line += LINE)
        for (size_t at = 0; at < count; at++)
            __builtin_prefetch(branch->table + (uint32_t)ids[at] * branch->row_bytes + line);
}

/* Pools the windows that end in these ids. The text's earlier ids must stand just before them. */
INLINE void pool_block(const textcnn_network *network, Pooling *pooling, const int32_t *ids,
                       size_t count) {
    for (size_t at = 0; at < network->branch_count; at++)
        prefetch_rows(&network->branches[at], ids, least(count, TOKENS_AHEAD));
    for (size_t at = 0; at < network->branch_count; at++) {
        const Branch *branch = &network->branches[at];
        size_t earlier = least(pooling->tokens, branch->width - 1), reach = earlier + count;
        uint8_t *highest = pooling->highest + branch->first_lane;
        if (branch->pooling == TEXTCNN_BAG)
            pool_bag(branch, ids, count, pooling->totals + branch->first_lane);
        else if (reach >= branch->width)
            pool_max(branch, ids - earlier, reach - branch->width + 1, highest);
    }
    pooling->tokens += count;
}

/* The mask rule: in a text too short for a whole window, all windows up to its end count. */
INLINE void pool_short_text(const textcnn_network *network, const Branch *branch,
                            const Pooling *pooling, const int32_t *ids) {
    int32_t padded[2 * TEXTCNN_MAX_WIDTH];
    for (size_t at = 0; at < 2 * TEXTCNN_MAX_WIDTH; at++)
        padded[at] = at < pooling->tokens ? ids[at] : (int32_t)network->tokenizer->tokens;
    pool_max(branch, padded, pooling->tokens + 1, pooling->highest + branch->first_lane);
}

INLINE void finish_max(Branch branch, const uint8_t *highest, float *restrict pooled) {
    for (size_t filter = 0; filter < branch.filters; filter++)
        pooled[filter] = response(&branch, filter, highest[filter] - branch.zero[filter]);
}

INLINE void finish_bag(Branch branch, const double *totals, size_t tokens, float *restrict pooled) {
    double count = (double)tokens, windows = (double)window_count(&branch, tokens);
    double each = 1 / windows;
    float smoothed = (float)(windows / (windows + (double)branch.smoothing));
    for (size_t filter = 0; filter < branch.filters; filter++) {
        float mean = (float)((totals[filter] - count * branch.zero[filter]) * each);
        pooled[filter] = response(&branch, filter, mean) * smoothed;
    }
}

/* Writes the pooled values. `ids_end` is just after the text's last ids. */
INLINE void finish_pooling(const textcnn_network *network, const Pooling *pooling,
                           const int32_t *ids_end, float *pooled) {
    for (size_t at = 0; at < network->branch_count; at++) {
        const Branch *branch = &network->branches[at];
        float *out = pooled + branch->first_filter;
        if (branch->pooling == TEXTCNN_BAG) {
            finish_bag(*branch, pooling->totals + branch->first_lane, pooling->tokens, out);
            continue;
        }
        if (pooling->tokens < branch->width)
            pool_short_text(network, branch, pooling, ids_end - pooling->tokens);
        finish_max(*branch, pooling->highest + branch->first_lane, out);
    }
}
