#ifdef __x86_64__
#ifndef TARGET /* a test defines it, and the intrinsics, to run this on any processor */
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512bw,avx2,fma,bmi,bmi2,popcnt")))
#endif

#define VECTOR_BYTES 64
#include "../algorithm/vectors.h"

INLINE Bytes bytes_max(Bytes a, Bytes b) { return (Bytes)_mm512_max_epu8((__m512i)a, (__m512i)b); }

INLINE uint64_t top_bits(Bytes bytes) { return _mm512_movepi8_mask((__m512i)bytes); }

INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }

#include "../algorithm/algorithm.h"
const textcnn_instruction_set textcnn_avx512 = INSTRUCTION_SET("AVX-512");
#endif
