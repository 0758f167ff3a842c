#ifdef __wasm_simd128__
#include <wasm_simd128.h>

#define VECTOR_BYTES 16
#define TARGET
#include "../algorithm/vectors.h"

INLINE Bytes bytes_max(Bytes a, Bytes b) { return (Bytes)wasm_u8x16_max((v128_t)a, (v128_t)b); }

INLINE uint64_t top_bits(Bytes bytes) { return wasm_i8x16_bitmask((v128_t)bytes); }

INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }

#include "../algorithm/algorithm.h"
const textcnn_instruction_set textcnn_simd128 = INSTRUCTION_SET("SIMD128");
#endif
