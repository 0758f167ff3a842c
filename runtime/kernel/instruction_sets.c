/* Finding out which instruction sets this processor runs. */
#include "internal.h"

#ifdef __x86_64__
#include <cpuid.h>

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static size_t list_vector_sets(const textcnn_instruction_set **sets) {
    unsigned a, b, c, d, saved, unused;
    size_t count = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_FMA | bit_POPCNT))
        return 0;
    /* The system must also save the wide registers when it switches threads. */
    __asm__("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 0;
    if (!has_all(b, bit_AVX2 | bit_BMI | bit_BMI2) || !has_all(saved, 0x06)) return 0;
    if (has_all(b, bit_AVX512F | bit_AVX512BW) && has_all(saved, 0xE6))
        sets[count++] = &textcnn_avx512;
    sets[count++] = &textcnn_avx2;
    return count;
}
#elif defined(__aarch64__)
static size_t list_vector_sets(const textcnn_instruction_set **sets) {
    sets[0] = &textcnn_neon;
    return 1;
}
#else
static size_t list_vector_sets(const textcnn_instruction_set **sets) {
    (void)sets;
    return 0;
}
#endif

const textcnn_instruction_set *textcnn_instruction_set_at(size_t position) {
    const textcnn_instruction_set *sets[3];
    size_t count = list_vector_sets(sets);
    sets[count++] = &textcnn_portable;
    return position < count ? sets[position] : NULL;
}

const char *textcnn_instruction_set_name(const textcnn_instruction_set *set) { return set->name; }
