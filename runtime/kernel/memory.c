/* Aligned memory. */
#define _DEFAULT_SOURCE
#include "internal.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

enum { LARGE_PAGE = 2 << 20 };

/* The address that the block began at is kept just before the one that is handed out. */
static void *align_within(uint8_t *block, size_t alignment) {
    if (!block) return NULL;
    uintptr_t address = round_up((uintptr_t)block + sizeof block, alignment);
    uint8_t *aligned = block + (address - (uintptr_t)block);
    memcpy(aligned - sizeof block, &block, sizeof block);
    return aligned;
}

void *textcnn_allocate(size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) return NULL;
    return align_within(calloc(1, sizeof(void *) + LINE + size + LINE), LINE);
}

void *textcnn_allocate_table(size_t count, size_t item_size) {
#ifdef MADV_HUGEPAGE
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) return NULL;
    if (size >= LARGE_PAGE / 2) {
        size_t pages = round_up(size, LARGE_PAGE);
        void *table = align_within(malloc(sizeof(void *) + LARGE_PAGE + pages + LINE), LARGE_PAGE);
        if (!table) return NULL;
        madvise(table, pages, MADV_DONTNEED); /* malloc may hand out small pages that were in use */
        madvise(table, pages, MADV_HUGEPAGE);
        return memset(table, 0, size + LINE);
    }
#endif
    return textcnn_allocate(count, item_size);
}

void textcnn_release(void *memory) {
    void *block = NULL;
    if (memory) memcpy(&block, (uint8_t *)memory - sizeof(void *), sizeof(void *));
    free(block);
}
