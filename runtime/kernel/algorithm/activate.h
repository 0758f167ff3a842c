/* From logits to probabilities, in place. A row is padded to whole vectors. */

/* e^x = 2^n * e^r, where n is the whole number nearest x / ln 2, and e^r comes from its series. */
INLINE Floats exponential(Floats x) {
    const float log2_e = 1.44269504f, ln2_high = 0.693359375f, ln2_low = -2.12194440e-4f;
    const float shifter = 12582912; /* adding 1.5 * 2^23 leaves a whole number in the low bits */
    x = floats_min(all_lanes(87), floats_max(all_lanes(-87), x));
    Floats shifted = x * log2_e + shifter, n = shifted - shifter;
    Floats r = x - n * ln2_high - n * ln2_low;
    const float series[] = {1 / 720.f, 1 / 120.f, 1 / 24.f, 1 / 6.f, 1 / 2.f, 1, 1};
    Floats sum = all_lanes(1 / 5040.f);
    for (int term = 0; term < 7; term++) sum = multiply_add(sum, r, all_lanes(series[term]));
    return sum * (Floats)(((Bits)shifted + 127) << 23);
}

INLINE void sigmoid(float *row, size_t labels) {
    for (size_t at = 0; at < labels; at += FLOAT_LANES)
        store_floats(row + at, 1 / (1 + exponential(-load_floats(row + at))));
}

INLINE void softmax(float *row, size_t labels, bool is_open) {
    Floats tops = load_floats(row), sums = all_lanes(0);
    for (size_t at = FLOAT_LANES; at < labels; at += FLOAT_LANES)
        tops = floats_max(tops, load_floats(row + at));
    float top = is_open ? 0 : tops[0];
    for (int lane = 0; lane < FLOAT_LANES; lane++) top = tops[lane] > top ? tops[lane] : top;
    /* What underflows is raised a little, since denormal numbers are very slow to divide. */
    for (size_t at = 0; at < labels; at += FLOAT_LANES) {
        Floats powers = exponential(floats_max(all_lanes(-70), load_floats(row + at) - top));
        store_floats(row + at, powers);
        sums += powers;
    }
    float total = is_open ? exponential(all_lanes(-top))[0] : 0;
    for (int lane = 0; lane < FLOAT_LANES; lane++) total += sums[lane];
    for (size_t at = 0; at < labels; at += FLOAT_LANES)
        store_floats(row + at, load_floats(row + at) / total);
}
