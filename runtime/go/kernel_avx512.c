#include "../kernel/sets/avx512.c"
