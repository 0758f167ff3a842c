/* No intrinsics: the compiler uses whatever vectors the processor is sure to have. */
#define VECTOR_BYTES 16
#define TARGET
#include "../algorithm/vectors.h"

INLINE Bytes bytes_max(Bytes a, Bytes b) {
    Bytes highest;
    for (int lane = 0; lane < VECTOR_BYTES; lane++)
        highest[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return highest;
}

INLINE uint64_t top_bits(Bytes bytes) {
    const uint64_t tops = 0x8080808080808080u, gather = 0x0002040810204081u;
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    return (halves[0] & tops) * gather >> 56 | ((halves[1] & tops) * gather >> 56) << 8;
}

INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }

#include "../algorithm/algorithm.h"
const textcnn_instruction_set textcnn_portable = INSTRUCTION_SET("portable");
