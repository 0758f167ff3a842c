/* The linear layer for only some of many labels: those on the shortlists of a text's tokens. */

enum { MOST_SHORTLISTED_PLACES = 10, MOST_SHORTLISTED_TOKENS = 256, LABELS_AHEAD = 4 };

/* Lists each of those labels once, in rising order, and returns their number. */
INLINE size_t list_candidates(const textcnn_network *network, textcnn_int32s ids, uint64_t *marks,
                              int32_t *candidates) {
    const Shortlists *lists = &network->shortlists;
    size_t words = round_up(network->labels, 64) / 64, count = 0;
    memset(marks, 0, words * sizeof *marks);
    for (size_t at = 0; at < ids.count; at++) {
        const int32_t *list = lists->labels + (size_t)ids.values[at] * lists->length;
        for (size_t place = 0; place < lists->length; place++)
            marks[(uint32_t)list[place] / 64] |= (uint64_t)1 << (uint32_t)list[place] % 64;
    }
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = marks[word]; bits; bits &= bits - 1)
            candidates[count++] = (int32_t)(64 * word) + __builtin_ctzll(bits);
    return count;
}

/* A lane holds four weights. This puts the pooled values in the order in which they come out. */
INLINE void deal_to_lanes(const textcnn_network *network, const float *pooled, float *dealt) {
    for (size_t filter = 0; filter < network->shortlists.row_bytes; filter++) {
        size_t within = filter % VECTOR_BYTES;
        size_t place = filter - within + within % 4 * FLOAT_LANES + within / 4;
        dealt[place] = filter < network->filters ? pooled[filter] : 0;
    }
}

INLINE float product_with_bytes(const float *dealt, const uint8_t *row, size_t row_bytes) {
    Floats sums[4] = {{0}};
    for (size_t at = 0; at < row_bytes; at += VECTOR_BYTES) {
        Bits fours = (Bits)load_bytes(row + at);
        for (size_t byte = 0; byte < 4; byte++) {
            Ints weights = (Ints)(fours << (24 - 8 * byte)) >> 24;
            sums[byte] = multiply_add(__builtin_convertvector(weights, Floats),
                                      load_floats(dealt + at + byte * FLOAT_LANES), sums[byte]);
        }
    }
    Floats lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    float totals[4] = {0};
    for (int lane = 0; lane < FLOAT_LANES; lane++) totals[lane % 4] += lanes[lane];
    return (totals[0] + totals[1]) + (totals[2] + totals[3]);
}

/* Writes their logits, padded to whole vectors. */
FUNCTION void score_candidates(const textcnn_network *network, const float *dealt,
                               textcnn_int32s candidates, float *logits) {
    const Shortlists *lists = &network->shortlists;
    for (size_t at = 0; at < candidates.count; at++) {
        size_t label = (size_t)candidates.values[at];
        size_t ahead = (size_t)candidates.values[least(at + LABELS_AHEAD, candidates.count - 1)];
        for (size_t byte = 0; byte < lists->row_bytes; byte += LINE)
            __builtin_prefetch(lists->rows + ahead * lists->row_bytes + byte);
        float sum =
            product_with_bytes(dealt, lists->rows + label * lists->row_bytes, lists->row_bytes);
        logits[at] = sum * lists->steps[label] + network->head_bias[label];
    }
    for (size_t at = candidates.count; at % FLOAT_LANES; at++) logits[at] = LOGIT_OF_NO_LABEL;
}
