#ifdef __aarch64__
#include <arm_neon.h>

#define VECTOR_BYTES 16
#define TARGET
#include "../algorithm/vectors.h"

INLINE Bytes bytes_max(Bytes a, Bytes b) { return (Bytes)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b); }

INLINE uint64_t top_bits(Bytes bytes) {
    const int8x16_t places = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    uint8x16_t bits = vshlq_u8(vshrq_n_u8((uint8x16_t)bytes, 7), places);
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
    return (Floats)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

#include "../algorithm/algorithm.h"
const textcnn_instruction_set textcnn_neon = INSTRUCTION_SET("NEON");
#endif
