/* From texts to scores, and from scores to labels. */
#include "model.h"

int textcnn_predict_proba(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                          size_t count, float *scores) {
    if (!model || (count && (!texts || !scores))) return TEXTCNN_BAD_ARGUMENT;
    textcnn_workspace *workspace = textcnn_borrow_workspace(model->tokenizer);
    textcnn_status status = workspace ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
    for (size_t first = 0; first < count && !status; first += TEXTS_AT_ONCE) {
        textcnn_text batch[TEXTS_AT_ONCE];
        size_t rows = least(count - first, TEXTS_AT_ONCE);
        for (size_t row = 0; row < rows; row++) {
            const char *text = texts[first + row];
            size_t size = sizes ? sizes[first + row] : text ? strlen(text) : 0;
            if (!text && (size || !sizes)) status = TEXTCNN_BAD_ARGUMENT;
            if (size > TEXTCNN_MAX_TEXT_BYTES) status = TEXTCNN_TEXT_TOO_LONG;
            batch[row] = (textcnn_text){(const uint8_t *)text, size};
        }
        if (!status)
            status = textcnn_score(model->network, workspace, batch, rows, TEXTCNN_ALL_TOKENS,
                                   activation_of(model), scores + first * model->label_count);
    }
    textcnn_return_workspace(workspace);
    return status;
}

static bool is_better(const float *scores, int32_t label, int32_t other) {
    return scores[label] > scores[other] || (scores[label] == scores[other] && label < other);
}

static int32_t better_of(const float *scores, int32_t best, int32_t label) {
    return best == TEXTCNN_NO_LABEL || is_better(scores, label, best) ? label : best;
}

int32_t textcnn_best_label(const textcnn_model *model, const float *scores) {
    int32_t best = 0;
    for (int32_t label = 1; (size_t)label < model->label_count; label++)
        best = better_of(scores, best, label);
    return best;
}

int32_t textcnn_single_answer(const textcnn_model *model, const float *scores) {
    int32_t by_own = TEXTCNN_NO_LABEL, best = TEXTCNN_NO_LABEL;
    for (int32_t label = 0; (size_t)label < model->label_count; label++) {
        double own = model->labels[label].own_threshold;
        if (__builtin_isnan(own)) best = better_of(scores, best, label);
        else if (scores[label] >= own) by_own = better_of(scores, by_own, label);
    }
    if (by_own != TEXTCNN_NO_LABEL || best == TEXTCNN_NO_LABEL) return by_own;
    return scores[best] >= model->labels[best].threshold ? best : TEXTCNN_NO_LABEL;
}

/* The best labels so far, with the worst of them on top. */
typedef struct {
    const float *scores;
    int32_t *labels;
    size_t count, capacity;
} Heap;

static void replace_top(Heap *heap, int32_t label) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        const int32_t *pair = heap->labels + child;
        child += child + 1 < heap->count && is_better(heap->scores, pair[0], pair[1]);
        if (!is_better(heap->scores, label, heap->labels[child])) break;
        heap->labels[at] = heap->labels[child];
    }
    heap->labels[at] = label;
}

static void offer(Heap *heap, int32_t label) {
    if (heap->count == heap->capacity) {
        if (is_better(heap->scores, label, heap->labels[0])) replace_top(heap, label);
        return;
    }
    size_t at = heap->count++;
    for (; at && is_better(heap->scores, heap->labels[(at - 1) / 2], label); at = (at - 1) / 2)
        heap->labels[at] = heap->labels[(at - 1) / 2];
    heap->labels[at] = label;
}

static void sort_best_first(Heap heap) {
    while (heap.count > 1) {
        int32_t worst = heap.labels[0], last = heap.labels[--heap.count];
        replace_top(&heap, last);
        heap.labels[heap.count] = worst;
    }
}

/* Each of these offers one text's labels to the heap. */
typedef void Chooser(const textcnn_model *model, Heap *heap);

static void choose_any(const textcnn_model *model, Heap *heap) {
    for (int32_t label = 0; (size_t)label < model->label_count; label++) offer(heap, label);
}

static void choose_passing(const textcnn_model *model, Heap *heap) {
    if (model->task == TEXTCNN_SINGLE_LABEL) {
        int32_t answer = textcnn_single_answer(model, heap->scores);
        if (answer != TEXTCNN_NO_LABEL) offer(heap, answer);
        return;
    }
    for (int32_t label = 0; (size_t)label < model->label_count; label++)
        if (heap->scores[label] >= model->labels[label].threshold) offer(heap, label);
}

static void write_row(const textcnn_model *model, Chooser *choose, Heap heap, float *scores) {
    choose(model, &heap);
    sort_best_first(heap);
    for (size_t at = 0; at < heap.capacity; at++) {
        if (at >= heap.count) heap.labels[at] = TEXTCNN_NO_LABEL;
        scores[at] = at < heap.count ? heap.scores[heap.labels[at]] : 0;
    }
    if (!heap.count) scores[0] = heap.scores[textcnn_best_label(model, heap.scores)];
}

static int rank(const textcnn_model *model, Chooser *choose, const char *const *texts,
                const size_t *sizes, size_t count, size_t k, int32_t *labels, float *scores) {
    if (!model || !k || (count && (!texts || !labels || !scores))) return TEXTCNN_BAD_ARGUMENT;
    if (model->task == TEXTCNN_NUMERIC) return TEXTCNN_HAS_NO_LABELS;
    float *all = textcnn_allocate(least(count, TEXTS_AT_ONCE), model->label_count * sizeof(float));
    textcnn_status status = all ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
    for (size_t first = 0; first < count && !status; first += TEXTS_AT_ONCE) {
        size_t rows = least(count - first, TEXTS_AT_ONCE);
        status =
            textcnn_predict_proba(model, texts + first, sizes ? sizes + first : NULL, rows, all);
        for (size_t row = 0; row < rows && !status; row++) {
            size_t place = (first + row) * k;
            Heap heap = {all + row * model->label_count, labels + place, 0, k};
            write_row(model, choose, heap, scores + place);
        }
    }
    textcnn_release(all);
    return status;
}

int textcnn_top_k(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                  size_t count, size_t k, int32_t *labels, float *scores) {
    return rank(model, choose_any, texts, sizes, count, k, labels, scores);
}

int textcnn_classify(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                     size_t count, size_t k, int32_t *labels, float *scores) {
    return rank(model, choose_passing, texts, sizes, count, k, labels, scores);
}
