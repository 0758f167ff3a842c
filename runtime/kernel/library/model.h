/* A whole model, as textcnn.h hands it out. */
#ifndef TEXTCNN_MODEL_H
#define TEXTCNN_MODEL_H

#include "../internal.h"

typedef struct {
    const char *name;
    size_t size;
    textcnn_type type;
    double threshold, own_threshold; /* the second is NaN where the label has none */
} Label;

struct textcnn_model {
    textcnn_tokenizer *tokenizer;
    textcnn_network *network;
    textcnn_task task;
    Label *labels;
    size_t label_count;
    char *names;
};

static inline textcnn_activation activation_of(const textcnn_model *model) {
    if (model->task == TEXTCNN_NUMERIC) return TEXTCNN_LOGITS;
    return model->task == TEXTCNN_MULTI_LABEL ? TEXTCNN_SIGMOID : TEXTCNN_SOFTMAX;
}

/* As textcnn_predict_proba, but a blank text too gets its number. */
int textcnn_all_scores(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                       size_t count, float *scores);
/* Of equal scores, the earlier label is the better. */
int32_t textcnn_best_label(const textcnn_model *model, const float *scores);
/* A single-label model's answer, or TEXTCNN_NO_LABEL. */
int32_t textcnn_single_answer(const textcnn_model *model, const float *scores);

#endif
