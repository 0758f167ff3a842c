/* Vectors of VECTOR_BYTES, with C's own operators.
 *
 * An instruction set defines that size and TARGET, includes this, and adds the three operations
 * that have no operator: bytes_max, top_bits and multiply_add.
 */
#include "../utf8.h"

#define INLINE static inline __attribute__((always_inline)) TARGET
#define FUNCTION static __attribute__((noinline)) TARGET

enum { FLOAT_LANES = VECTOR_BYTES / 4 };

typedef uint8_t Bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t Bits __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));

INLINE Bytes load_bytes(const uint8_t *from) {
    Bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

INLINE Floats load_floats(const float *from) {
    Floats floats;
    memcpy(&floats, from, sizeof floats);
    return floats;
}

INLINE void store_bytes(uint8_t *to, Bytes bytes) { memcpy(to, &bytes, sizeof bytes); }
INLINE void store_floats(float *to, Floats floats) { memcpy(to, &floats, sizeof floats); }

INLINE Floats all_lanes(float value) { return value - (Floats){0}; }

/* Marks, with 0xFF, the bytes from `first` to `last`. */
INLINE Bytes bytes_between(Bytes bytes, uint8_t first, uint8_t last) {
    return (Bytes)(bytes - first <= (uint8_t)(last - first));
}

INLINE Floats choose(Ints condition, Floats if_so, Floats if_not) {
    return (Floats)((condition & (Ints)if_so) | (~condition & (Ints)if_not));
}

/* Gives `b` where either is not a number. */
INLINE Floats floats_max(Floats a, Floats b) { return choose(a > b, a, b); }
INLINE Floats floats_min(Floats a, Floats b) { return choose(a < b, a, b); }
