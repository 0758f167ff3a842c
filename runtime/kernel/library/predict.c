/* From texts to scores, and from scores to labels. */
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
    size_t size = sizes ? sizes[row] : strlen(texts[row]);
    return textcnn_is_blank((textcnn_text){(const uint8_t *)texts[row], size});
}

int textcnn_predict_proba(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                          size_t count, float *scores) {
    if (!model || (count && (!texts || !scores))) return TEXTCNN_BAD_ARGUMENT;
    textcnn_status status = textcnn_all_scores(model, texts, sizes, count, scores);
    for (size_t row = 0; model->task == TEXTCNN_NUMERIC && !status && row < count; row++)
        if (is_blank(texts, sizes, row)) scores[row] = __builtin_nanf("");
    return status;
}

static void write_row(const textcnn_model *model, const float *all, bool has_text,
                      textcnn_answers row) {
    size_t count = has_text ? textcnn_decide(thresholds_of(model), all, row.labels, row.width) : 0;
    for (size_t at = 0; at < row.width; at++) {
        if (at >= count) row.labels[at] = TEXTCNN_NO_LABEL;
        row.scores[at] = at < count ? all[row.labels[at]] : 0;
    }
    if (!count) row.scores[0] = all[textcnn_best_label(all, model->label_count)];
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
            textcnn_answers own =
                textcnn_answers_from((textcnn_answers){scores, labels, k}, first + row);
            write_row(model, all + row * model->label_count, !is_blank(texts, sizes, first + row),
                      own);
        }
    }
    textcnn_release(all);
    return status;
}
