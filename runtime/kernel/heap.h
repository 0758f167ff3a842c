/* Keeping the best k of some scores. Of equal ones, the earlier is better. */
#ifndef TEXTCNN_HEAP_H
#define TEXTCNN_HEAP_H

#include "internal.h"

static inline bool is_better(const float *scores, int32_t label, int32_t other) {
    return scores[label] > scores[other] || (scores[label] == scores[other] && label < other);
}

/* The best labels so far, with the worst of them on top. */
typedef struct {
    const float *scores;
    int32_t *labels;
    size_t count, capacity;
} Heap;

static inline void replace_top(Heap *heap, int32_t label) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        const int32_t *pair = heap->labels + child;
        child += child + 1 < heap->count && is_better(heap->scores, pair[0], pair[1]);
        if (!is_better(heap->scores, label, heap->labels[child])) break;
        heap->labels[at] = heap->labels[child];
    }
    heap->labels[at] = label;
}

static inline void offer(Heap *heap, int32_t label) {
    if (heap->count == heap->capacity) {
        if (is_better(heap->scores, label, heap->labels[0])) replace_top(heap, label);
        return;
    }
    size_t at = heap->count++;
    for (; at && is_better(heap->scores, heap->labels[(at - 1) / 2], label); at = (at - 1) / 2)
        heap->labels[at] = heap->labels[(at - 1) / 2];
    heap->labels[at] = label;
}

static inline void sort_best_first(Heap heap) {
    while (heap.count > 1) {
        int32_t worst = heap.labels[0], last = heap.labels[--heap.count];
        replace_top(&heap, last);
        heap.labels[heap.count] = worst;
    }
}

#endif
