/* What the fuzzers share: seeded numbers and texts. */
#include <stdio.h>

#include "internal.h"

static uint64_t state;

static void seed_with(size_t round) { state = round * 0x9E3779B97F4A7C15u; }

static size_t below(size_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % limit;
}

static void expect(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

/* Characters that join, stretch, vanish and compose, with some bytes that are none. */
static uint8_t *fill_with_text(uint8_t *bytes, size_t size) {
    static const char *parts[] = {
        "a",      "b",      "refund", "A",      " ",      "'",      "\u00E9",     "\u0301",
        "\u0323", "\u0F77", "\u597D", "\u00AD", "\uFDFA", "\u0130", "\U00010401", "\xED\xA0\x80",
        "\u1100", "\u1161", "\u11A8",
    };
    size_t first = below(COUNT_OF(parts)), kinds = 1 + below(COUNT_OF(parts));
    size_t noise = 2 + below(below(4) ? 400 : 400000);
    for (size_t at = 0; at < size;) {
        const char *part = parts[(first + below(kinds)) % COUNT_OF(parts)];
        for (; *part && at < size; part++)
            bytes[at++] = below(noise) ? (uint8_t)*part : (uint8_t)below(256);
    }
    return bytes;
}
