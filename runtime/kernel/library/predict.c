/* From texts to scores, and from scores to labels. */
#include "../heap.h"
#include "../utf8.h"
#include "model.h"

/* Returns how many of the texts from `first` on it took, or 0 with the status set. */
static size_t take_texts(const char *const *texts, const size_t *sizes, size_t first, size_t count,
                         textcnn_text *batch, textcnn_status *status) {
    size_t rows = least(count - first, TEXTS_AT_ONCE);
    for (size_t row = 0; row < rows; row++) {
        const char *text = texts[first + row];
        size_t size = sizes ? sizes[first + row] : text ? strlen(text) : 0;
        if (!text && (size || !sizes)) *status = TEXTCNN_BAD_ARGUMENT;
        if (size > TEXTCNN_MAX_TEXT_BYTES) *status = TEXTCNN_TEXT_TOO_LONG;
        batch[row] = (textcnn_text){(const uint8_t *)text, size};
    }
    return *status ? 0 : rows;
}

static int answer(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                  size_t count, textcnn_answers answers) {
    textcnn_workspace *workspace = textcnn_borrow_workspace(model->tokenizer);
    textcnn_status status = workspace ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
    for (size_t first = 0; first < count && !status; first += TEXTS_AT_ONCE) {
        textcnn_text batch[TEXTS_AT_ONCE];
        size_t rows = take_texts(texts, sizes, first, count, batch, &status);
        if (rows)
            status = textcnn_score(model->network, workspace, batch, rows, TEXTCNN_ALL_TOKENS,
                                   activation_of(model), textcnn_answers_from(answers, first));
    }
    textcnn_return_workspace(workspace);
    return status;
}

int textcnn_all_scores(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                       size_t count, float *scores) {
    return answer(model, texts, sizes, count, (textcnn_answers){scores, NULL, model->label_count});
}

static bool is_blank(const char *const *texts, const size_t *sizes, size_t row) {
    if (!texts[row]) return true;
    const uint8_t *at = (const uint8_t *)texts[row];
    const uint8_t *end = at + (sizes ? sizes[row] : strlen(texts[row]));
    for (Decoded next; at < end; at += next.size)
        if (!is_white_space((next = decode(at, end)).code_point)) return false;
    return true;
}

int textcnn_predict_proba(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                          size_t count, float *scores) {
    if (!model || (count && (!texts || !scores))) return TEXTCNN_BAD_ARGUMENT;
    textcnn_status status = textcnn_all_scores(model, texts, sizes, count, scores);
    for (size_t row = 0; model->task == TEXTCNN_NUMERIC && !status && row < count; row++)
        if (is_blank(texts, sizes, row)) scores[row] = __builtin_nanf("");
    return status;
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

static void choose_passing(const textcnn_model *model, Heap *heap) {
    if (model->task == TEXTCNN_SINGLE_LABEL) {
        int32_t answer = textcnn_single_answer(model, heap->scores);
        if (answer != TEXTCNN_NO_LABEL) offer(heap, answer);
        return;
    }
    for (int32_t label = 0; (size_t)label < model->label_count; label++)
        if (heap->scores[label] >= model->labels[label].threshold) offer(heap, label);
}

static void write_row(const textcnn_model *model, Heap heap, bool has_text, float *scores) {
    if (has_text) choose_passing(model, &heap);
    sort_best_first(heap);
    for (size_t at = 0; at < heap.capacity; at++) {
        if (at >= heap.count) heap.labels[at] = TEXTCNN_NO_LABEL;
        scores[at] = at < heap.count ? heap.scores[heap.labels[at]] : 0;
    }
    if (!heap.count) scores[0] = heap.scores[textcnn_best_label(model, heap.scores)];
}

static int check_ranking(const textcnn_model *model, const char *const *texts, size_t count,
                         textcnn_answers best) {
    if (!model || !best.width || (count && (!texts || !best.labels || !best.scores)))
        return TEXTCNN_BAD_ARGUMENT;
    return model->task == TEXTCNN_NUMERIC ? TEXTCNN_HAS_NO_LABELS : TEXTCNN_OK;
}

int textcnn_top_k(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                  size_t count, size_t k, int32_t *labels, float *scores) {
    textcnn_answers best = {scores, labels, k};
    textcnn_status status = check_ranking(model, texts, count, best);
    return status ? status : answer(model, texts, sizes, count, best);
}

int textcnn_classify(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                     size_t count, size_t k, int32_t *labels, float *scores) {
    textcnn_status status =
        check_ranking(model, texts, count, (textcnn_answers){scores, labels, k});
    if (status) return status;
    float *all = textcnn_allocate(least(count, TEXTS_AT_ONCE), model->label_count * sizeof(float));
    if (!all) return TEXTCNN_NO_MEMORY;
    for (size_t first = 0; first < count && !status; first += TEXTS_AT_ONCE) {
        size_t rows = least(count - first, TEXTS_AT_ONCE);
        status =
            textcnn_predict_proba(model, texts + first, sizes ? sizes + first : NULL, rows, all);
        for (size_t row = 0; row < rows && !status; row++) {
            size_t place = (first + row) * k;
            Heap heap = {all + row * model->label_count, labels + place, 0, k};
            write_row(model, heap, !is_blank(texts, sizes, first + row), scores + place);
        }
    }
    textcnn_release(all);
    return status;
}
