/* A whole model, as textcnn.h hands it out. */
#ifndef TEXTCNN_MODEL_H
#define TEXTCNN_MODEL_H

#include "../internal.h"

typedef struct {
    const char *name;
    size_t size;
    textcnn_type type;
} Label;

struct textcnn_model {
    textcnn_tokenizer *tokenizer;
    textcnn_network *network;
    textcnn_task task;
    bool has_none_of_these;
    Label *labels;
    size_t label_count;
    char *names;
    double *thresholds; /* the usual ones, and then the labels' own */
};

static inline textcnn_activation activation_of(const textcnn_model *model) {
    if (model->task == TEXTCNN_NUMERIC) return TEXTCNN_LOGITS;
    if (model->has_none_of_these) return TEXTCNN_OPEN_SOFTMAX;
    return model->task == TEXTCNN_MULTI_LABEL ? TEXTCNN_SIGMOID : TEXTCNN_SOFTMAX;
}

static inline textcnn_thresholds thresholds_of(const textcnn_model *model) {
    const double *own = model->thresholds + model->label_count;
    bool is_single = model->task == TEXTCNN_SINGLE_LABEL;
    return (textcnn_thresholds){model->thresholds, is_single ? own : NULL, model->label_count};
}

/* As textcnn_predict_proba, but a blank text too gets its number. */
int textcnn_all_scores(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                       size_t count, float *scores);

#endif
