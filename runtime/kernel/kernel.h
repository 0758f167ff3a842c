/* The kernel's parts, for Python and JavaScript, which put them together with ONNX Runtime for the
 * networks that it does not cover. Other programs use textcnn.h.
 *
 * Texts and model files are untrusted: every size and id is checked before it is used.
 * Threads may share a tokenizer and a network. All that changes is in a workspace, which one thread
 * uses at a time.
 */
#ifndef TEXTCNN_KERNEL_H
#define TEXTCNN_KERNEL_H

#include "textcnn.h"

/* One of the statuses of textcnn.h, or of these. */
typedef int textcnn_status;
enum {
    TEXTCNN_BAD_WEIGHTS = 100, /* one is not finite, or a window's sum could overflow a byte */
    TEXTCNN_BAD_SCORES,        /* not those of the model's probes */
};

typedef struct textcnn_instruction_set textcnn_instruction_set;
typedef struct textcnn_tokenizer textcnn_tokenizer;
typedef struct textcnn_network textcnn_network;
typedef struct textcnn_workspace textcnn_workspace;

typedef struct {
    const uint8_t *bytes;
    size_t size;
} textcnn_text;
typedef struct {
    const int32_t *values;
    size_t count;
} textcnn_int32s;

#define TEXTCNN_ALL_TOKENS SIZE_MAX

/* The instruction sets that this processor runs, the fastest first; NULL after the last. */
const textcnn_instruction_set *textcnn_instruction_set_at(size_t position);
const char *textcnn_instruction_set_name(const textcnn_instruction_set *set);

/* ---- The file ---- */

typedef struct {
    textcnn_text stored; /* as it lies in the zip */
    uint32_t method, checksum, size;
} textcnn_zip_entry;

/* Returns false if the zip has no such member, or is damaged. */
bool textcnn_find_entry(textcnn_text zip, const char *name, textcnn_zip_entry *entry);
uint32_t textcnn_crc32(textcnn_text bytes);

typedef struct {
    textcnn_text index, graph; /* kernel.bin and model.onnx */
} textcnn_members;

/* Finds and checks them in a file of format 3 or 4. Returns NULL, or else what is wrong with it. */
const char *textcnn_find_members(textcnn_text zip, textcnn_members *members);

/* ---- Tokenizing ---- */

textcnn_status textcnn_tokenizer_open(textcnn_text index, const textcnn_instruction_set *set,
                                      textcnn_tokenizer **made);
void textcnn_tokenizer_free(textcnn_tokenizer *tokenizer);

/* A workspace holds the memos, and so gets faster with use. Borrowing gives NULL without memory. */
textcnn_workspace *textcnn_borrow_workspace(const textcnn_tokenizer *tokenizer);
void textcnn_return_workspace(textcnn_workspace *workspace);

/* Some of a text's tokens, valid until the workspace is used again. */
typedef struct {
    const int32_t *ids;
    const int32_t *starts, *ends; /* in code points of the text, if offsets were asked for */
    size_t count;
    bool is_last;
} textcnn_block;

/* Begins a text, which must stay in place until its last block. Bad UTF-8 reads as U+FFFD. */
textcnn_status textcnn_begin_text(textcnn_workspace *workspace, textcnn_text text,
                                  size_t max_tokens, bool with_offsets);
void textcnn_next_block(textcnn_workspace *workspace, textcnn_block *block);

/* ---- Scoring ---- */

#define TEXTCNN_MAX_WIDTH 8

typedef enum {
    TEXTCNN_LOGITS,
    TEXTCNN_SOFTMAX,
    TEXTCNN_SIGMOID,
    TEXTCNN_OPEN_SOFTMAX, /* with one more logit, 0, for "none of these" */
} textcnn_activation;

/* Folds the weights into look-up tables. The tokenizer must outlive the network. */
textcnn_status textcnn_network_open(textcnn_members members, const textcnn_tokenizer *tokenizer,
                                    textcnn_network **made);
void textcnn_network_free(textcnn_network *network);
size_t textcnn_network_labels(const textcnn_network *network);
size_t textcnn_network_filters(const textcnn_network *network);

/* Where scores go, `width` of them a text: those of all labels or, if there are `labels` to write,
 * those of the best, best first. Places beyond the model's labels get TEXTCNN_NO_LABEL and 0. */
typedef struct {
    float *scores;
    int32_t *labels;
    size_t width;
} textcnn_answers;

static inline textcnn_answers textcnn_answers_from(textcnn_answers answers, size_t row) {
    answers.scores += row * answers.width;
    if (answers.labels) answers.labels += row * answers.width;
    return answers;
}

/* A text's answers do not depend on the others in the call. */
textcnn_status textcnn_score(const textcnn_network *network, textcnn_workspace *workspace,
                             const textcnn_text *texts, size_t count, size_t max_tokens,
                             textcnn_activation activation, textcnn_answers answers);

/* Writes [labels], for one text's ids. */
textcnn_status textcnn_score_ids(const textcnn_network *network, textcnn_workspace *workspace,
                                 textcnn_int32s ids, textcnn_activation activation, float *scores);

/* ---- Deciding ---- */

typedef struct {
    const double *usual;
    const double *own; /* NaN for a label that has none; NULL if a text may get several labels */
    size_t labels;
} textcnn_thresholds;

/* Writes the labels that a text gets, best first, and returns how many. `capacity` is not 0. */
size_t textcnn_decide(textcnn_thresholds thresholds, const float *scores, int32_t *labels,
                      size_t capacity);

/* Of equal scores, the earlier label is the better. */
int32_t textcnn_best_label(const float *scores, size_t labels);

/* Such a text gets no label. */
bool textcnn_is_blank(textcnn_text text);

/* ---- Explaining ---- */

/* Writes a label's weight for each filter, and then its bias. */
void textcnn_head_row(const textcnn_network *network, size_t label, float *row);

/* Writes [windows, filters] of one branch, from window `first` on, as many as fill `capacity`. */
textcnn_status textcnn_feature_map(const textcnn_network *network, size_t branch,
                                   textcnn_int32s ids, size_t first, float *responses,
                                   size_t capacity);

/* Writes, for each filter: its pooled value, its highest response, and the first window with it. */
textcnn_status textcnn_winners(const textcnn_network *network, textcnn_int32s ids, double *pooled,
                               double *highest, int64_t *winners);

typedef struct {
    int32_t label;
    bool against;
    size_t max_tokens;
    textcnn_activation activation; /* the model's */
} textcnn_question;

/* Writes the strongest phrases, with their places in code points. `count` comes with the room. */
textcnn_status textcnn_find_phrases(const textcnn_network *network, textcnn_workspace *workspace,
                                    textcnn_text text, textcnn_question question,
                                    textcnn_phrase *phrases, size_t *count);

#endif
