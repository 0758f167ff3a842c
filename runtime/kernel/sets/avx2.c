#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_BYTES 32
#define TARGET __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#include "../algorithm/vectors.h"

INLINE Bytes bytes_max(Bytes a, Bytes b) { return (Bytes)_mm256_max_epu8((__m256i)a, (__m256i)b); }

INLINE uint64_t top_bits(Bytes bytes) { return (uint32_t)_mm256_movemask_epi8((__m256i)bytes); }

INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }

#include "../algorithm/algorithm.h"
const textcnn_instruction_set textcnn_avx2 = INSTRUCTION_SET("AVX2");
#endif
