#include "../kernel/sets/avx2.c"
