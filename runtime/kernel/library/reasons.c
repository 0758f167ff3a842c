/* A whole model's phrases, with their places in bytes. */
#include "../utf8.h"
#include "model.h"

static textcnn_status find_answer_or_best(const textcnn_model *model, textcnn_workspace *workspace,
                                          textcnn_text text, int32_t *label) {
    float *scores = textcnn_allocate(model->label_count, sizeof(float));
    if (!scores) return TEXTCNN_NO_MEMORY;
    textcnn_answers answers = {scores, NULL, model->label_count};
    textcnn_status status = textcnn_score(model->network, workspace, &text, 1, TEXTCNN_ALL_TOKENS,
                                          activation_of(model), answers);
    bool has_one =
        model->task != TEXTCNN_NUMERIC && textcnn_decide(thresholds_of(model), scores, label, 1);
    if (!has_one) *label = textcnn_best_label(scores, model->label_count);
    textcnn_release(scores);
    return status;
}

static textcnn_status count_in_bytes(textcnn_text text, textcnn_phrase *phrases, size_t count) {
    uint32_t *places = textcnn_allocate(text.size + 1, sizeof *places), *place = places;
    if (!places) return TEXTCNN_NO_MEMORY;
    for (size_t at = 0; at < text.size; *++place = (uint32_t)at)
        at += decode(text.bytes + at, text.bytes + text.size).size;
    for (textcnn_phrase *phrase = phrases; phrase < phrases + count; phrase++) {
        phrase->start = places[phrase->start];
        phrase->end = places[phrase->end];
    }
    textcnn_release(places);
    return TEXTCNN_OK;
}

int textcnn_explain(const textcnn_model *model, const char *bytes, size_t size, int32_t label,
                    bool against, textcnn_phrase *phrases, size_t capacity, size_t *count) {
    if (!model || (size && !bytes) || (capacity && !phrases) || !count) return TEXTCNN_BAD_ARGUMENT;
    if (label != TEXTCNN_NO_LABEL && !textcnn_label(model, label, NULL))
        return TEXTCNN_BAD_ARGUMENT;
    if (size > TEXTCNN_MAX_TEXT_BYTES) return TEXTCNN_TEXT_TOO_LONG;
    textcnn_text text = {(const uint8_t *)bytes, size};
    textcnn_workspace *workspace = textcnn_borrow_workspace(model->tokenizer);
    textcnn_status status = workspace ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
    if (!status && label == TEXTCNN_NO_LABEL)
        status = find_answer_or_best(model, workspace, text, &label);
    textcnn_question question = {label, against, TEXTCNN_ALL_TOKENS, activation_of(model)};
    size_t found = capacity;
    if (!status)
        status = textcnn_find_phrases(model->network, workspace, text, question, phrases, &found);
    textcnn_return_workspace(workspace);
    if (!status && found) status = count_in_bytes(text, phrases, found);
    *count = status ? 0 : found;
    return status;
}
