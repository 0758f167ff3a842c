#include "../kernel/sets/portable.c"
