#include "../kernel/sets/neon.c"
