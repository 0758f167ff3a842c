/* A short word or cluster as two numbers, which the memos hash and compare without a loop. */

static const uint8_t KEY_MASKS[2 * KEY_BYTES] = {
    0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
};

/* Reads all of KEY_BYTES, and keeps the first `size`. */
INLINE Key key_of(const uint8_t *bytes, size_t size) {
    Key key, mask;
    memcpy(&key, bytes, sizeof key);
    memcpy(&mask, KEY_MASKS + KEY_BYTES - size, sizeof mask);
    return (Key){key.low & mask.low, key.high & mask.high};
}

INLINE bool same_key(Key a, Key b) { return !((a.low ^ b.low) | (a.high ^ b.high)); }

/* Returns the first of the two slots where a key may be. */
INLINE size_t slots_of(Key key, int bits) {
    uint64_t hash = key.low * 0x9E3779B97F4A7C15u + key.high * 0xC2B2AE3D27D4EB4Fu;
    return (size_t)(hash >> (64 - bits)) & ~(size_t)1;
}
