/* libtextcnn: opens a .textcnn model and classifies texts with it.
 *
 *     char error[256];
 *     textcnn_model *model = textcnn_open("tickets.textcnn", error, sizeof error);
 *     const char *text = "I was charged twice";
 *     int32_t label;
 *     float score;
 *     if (model && !textcnn_classify(model, &text, NULL, 1, 1, &label, &score) && label >= 0)
 *         printf("%s %.2f\n", textcnn_label(model, label, NULL), score);
 *     textcnn_close(model);
 *
 * Threads may share a model. The library has no global state, prints nothing and never aborts.
 *
 * Texts are UTF-8, in which a bad byte reads as U+FFFD. `sizes` has their sizes in bytes, so a text
 * may hold NUL; with NULL for `sizes`, each ends at its first NUL. A text's results do not depend
 * on the others in the call.
 */
#ifndef TEXTCNN_H
#define TEXTCNN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef TEXTCNN_BUILDING_LIBRARY
#pragma GCC visibility push(default)
#endif
#ifdef __cplusplus
extern "C" {
#endif

#define TEXTCNN_MAX_TEXT_BYTES (16 << 20)
#define TEXTCNN_MAX_FILE_BYTES (512 << 20)

/* What the functions that return an int give. After a failure, the results are undefined. */
enum {
    TEXTCNN_OK,
    TEXTCNN_NO_MEMORY,
    TEXTCNN_BAD_ARGUMENT,
    TEXTCNN_TEXT_TOO_LONG,
    TEXTCNN_HAS_NO_LABELS, /* the model predicts a number */
};

/* Returns a sentence about a status. It is never freed. */
const char *textcnn_status_message(int status);

typedef struct textcnn_model textcnn_model;

/* Both give NULL on failure, and then write the reason to `error`, unless that is NULL. A model
 * keeps neither its file nor its bytes. */
textcnn_model *textcnn_open(const char *path, char *error, size_t error_size);
textcnn_model *textcnn_open_bytes(const void *bytes, size_t size, char *error, size_t error_size);
/* No other call on the model may be running. NULL is allowed. */
void textcnn_close(textcnn_model *model);

typedef enum { TEXTCNN_SINGLE_LABEL, TEXTCNN_MULTI_LABEL, TEXTCNN_NUMERIC } textcnn_task;
textcnn_task textcnn_model_task(const textcnn_model *model);

/* A label goes by its position, from 0. A numeric model has one, "value". */
#define TEXTCNN_NO_LABEL (-1)
size_t textcnn_label_count(const textcnn_model *model);
/* Returns its name, which ends in NUL and lasts as long as the model, or NULL if there is no such
 * label. Writes its size too, unless `size` is NULL. */
const char *textcnn_label(const textcnn_model *model, int32_t label, size_t *size);

/* What a label was in training. The name of a number or a boolean is its JSON. */
typedef enum { TEXTCNN_STRING, TEXTCNN_NUMBER, TEXTCNN_BOOLEAN } textcnn_type;
textcnn_type textcnn_label_type(const textcnn_model *model, int32_t label);

/* Writes [count, labels] probabilities or, for a numeric model, each text's number, which is NaN
 * for a blank text. */
int textcnn_predict_proba(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                          size_t count, float *scores);

/* Writes [count, k] labels and scores: each text's best k, best first, whatever the thresholds.
 * Places beyond the model's labels get TEXTCNN_NO_LABEL and 0. Among thousands of labels, the
 * search for up to ten may be approximate: `textcnn info` says so, and how well it agrees. */
int textcnn_top_k(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                  size_t count, size_t k, int32_t *labels, float *scores);

/* The model's own decision, in the same shape: up to k labels that pass their thresholds. Only a
 * multi-label model gives more than one. Where none passes, or the text is blank, the first place
 * has TEXTCNN_NO_LABEL and the highest score. */
int textcnn_classify(const textcnn_model *model, const char *const *texts, const size_t *sizes,
                     size_t count, size_t k, int32_t *labels, float *scores);

/* The bytes of a text from `start` up to `end`, and what they add to a label's logit. */
typedef struct {
    size_t start, end;
    double contribution;
} textcnn_phrase;

/* Writes the strongest phrases for a label, or against it, and how many there are. They are whole
 * words, and do not overlap. TEXTCNN_NO_LABEL stands for the model's answer, or its best label. */
int textcnn_explain(const textcnn_model *model, const char *text, size_t size, int32_t label,
                    bool against, textcnn_phrase *phrases, size_t capacity, size_t *count);

#ifdef __cplusplus
}
#endif
#ifdef TEXTCNN_BUILDING_LIBRARY
#pragma GCC visibility pop
#endif

#endif
