/* From a text's scores to its labels, by the rule in docs/format.md. */
#include "heap.h"
#include "utf8.h"

bool textcnn_is_blank(textcnn_text text) {
    Decoded next;
    for (size_t at = 0; at < text.size; at += next.size) {
        next = decode(text.bytes + at, text.bytes + text.size);
        if (!is_white_space(next.code_point)) return false;
    }
    return true;
}

static int32_t better_of(const float *scores, int32_t best, int32_t label) {
    return best == TEXTCNN_NO_LABEL || is_better(scores, label, best) ? label : best;
}

static int32_t single_answer(textcnn_thresholds thresholds, const float *scores) {
    int32_t by_own = TEXTCNN_NO_LABEL, best = TEXTCNN_NO_LABEL;
    for (int32_t label = 0; (size_t)label < thresholds.labels; label++) {
        double own = thresholds.own[label];
        if (__builtin_isnan(own)) best = better_of(scores, best, label);
        else if (scores[label] >= own) by_own = better_of(scores, by_own, label);
    }
    if (by_own != TEXTCNN_NO_LABEL || best == TEXTCNN_NO_LABEL) return by_own;
    return scores[best] >= thresholds.usual[best] ? best : TEXTCNN_NO_LABEL;
}

size_t textcnn_decide(textcnn_thresholds thresholds, const float *scores, int32_t *labels,
                      size_t capacity) {
    if (thresholds.own) return (labels[0] = single_answer(thresholds, scores)) != TEXTCNN_NO_LABEL;
    Heap heap = {scores, labels, 0, capacity};
    for (int32_t label = 0; (size_t)label < thresholds.labels; label++)
        if (scores[label] >= thresholds.usual[label]) offer(&heap, label);
    sort_best_first(heap);
    return heap.count;
}

int32_t textcnn_best_label(const float *scores, size_t labels) {
    int32_t best = 0;
    for (int32_t label = 1; (size_t)label < labels; label++) best = better_of(scores, best, label);
    return best;
}
