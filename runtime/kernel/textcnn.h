/* The kernel: from UTF-8 bytes to scores. This header is all that a host's binding needs.
 *
 * Texts and model files are untrusted: every size and id is checked before it is used.
 * A tokenizer and a network never change once made, so threads may share them. All that changes
 * is in a workspace, which one thread uses at a time.
 */
#ifndef TEXTCNN_H
#define TEXTCNN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TEXTCNN_OK,
    TEXTCNN_NO_MEMORY,
    TEXTCNN_BAD_SIZE,    /* sizes or ids that do not fit one another */
    TEXTCNN_BAD_WEIGHTS, /* one is not finite, or a window's sum could overflow a byte */
    TEXTCNN_HOST_FAILED,
} textcnn_status;

typedef struct textcnn_instruction_set textcnn_instruction_set;
typedef struct textcnn_tokenizer textcnn_tokenizer;
typedef struct textcnn_network textcnn_network;
typedef struct textcnn_workspace textcnn_workspace;

typedef struct {
    const uint8_t *bytes;
    size_t size;
} textcnn_text;
typedef struct {
    const int8_t *values;
    size_t count;
} textcnn_int8s;
typedef struct {
    const int32_t *values;
    size_t count;
} textcnn_int32s;
typedef struct {
    const float *values;
    size_t count;
} textcnn_floats;

#define TEXTCNN_ALL_TOKENS SIZE_MAX

/* The instruction sets that this processor runs, the fastest first; NULL after the last. */
const textcnn_instruction_set *textcnn_instruction_set_at(size_t position);
const char *textcnn_instruction_set_name(const textcnn_instruction_set *set);

/* ---- Tokenizing ---- */

/* The host has the Unicode tables. A workspace asks once about each character, and once about
 * each cluster: a character with those that join it. Both functions give -1 for a failure. */
typedef struct {
    void *context;
    /* Tells whether normalising may merge or swap this character with the one before it. */
    int (*joins_previous)(void *context, uint32_t code_point);
    /* Writes the cluster after the model's normalising, and returns its size, which may be 0. */
    ptrdiff_t (*normalize)(void *context, textcnn_text cluster, uint8_t *normal, size_t capacity);
} textcnn_host;

typedef struct {
    textcnn_text spellings;       /* of all tokens, end to end */
    textcnn_int32s spelling_ends; /* one for each token */
    textcnn_int32s
        merges; /* left, right and merged id of each, the earliest first; no pair twice */
    textcnn_int32s byte_ids; /* 256 for BPE, and none for whole words */
    int32_t unknown;         /* for whole words; else -1 */
    int32_t start, end;      /* both -1 if texts get no markers */
    bool lowercase;
} textcnn_vocabulary;

textcnn_status textcnn_tokenizer_new(const textcnn_vocabulary *vocabulary, textcnn_host host,
                                     const textcnn_instruction_set *set, textcnn_tokenizer **made);
void textcnn_tokenizer_free(textcnn_tokenizer *tokenizer);

/* A workspace holds the memos, and so gets faster with use. Its size is fixed. */
textcnn_workspace *textcnn_workspace_new(const textcnn_tokenizer *tokenizer);
void textcnn_workspace_free(textcnn_workspace *workspace);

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
textcnn_status textcnn_next_block(textcnn_workspace *workspace, textcnn_block *block);

/* ---- Scoring ---- */

#define TEXTCNN_MAX_WIDTH 8

typedef enum { TEXTCNN_MAX, TEXTCNN_MAX_RELU, TEXTCNN_BAG } textcnn_pooling;
typedef enum { TEXTCNN_LOGITS, TEXTCNN_SOFTMAX, TEXTCNN_SIGMOID } textcnn_activation;

typedef struct {
    textcnn_pooling pooling;
    size_t width, smoothing;
    textcnn_floats weight;     /* [dimensions, width * filters] */
    textcnn_floats bias, step; /* [filters] */
} textcnn_branch_weights;

typedef struct {
    textcnn_int8s embedding; /* [tokens, dimensions] */
    const textcnn_branch_weights *branches;
    size_t branch_count;
    textcnn_floats head_weight; /* [labels, the filters of all branches] */
    textcnn_floats head_bias;   /* [labels] */
} textcnn_weights;

/* Folds the weights into look-up tables. The tokenizer must outlive the network. */
textcnn_status textcnn_network_new(const textcnn_weights *weights,
                                   const textcnn_tokenizer *tokenizer, textcnn_network **made);
void textcnn_network_free(textcnn_network *network);
size_t textcnn_label_count(const textcnn_network *network);
size_t textcnn_filter_count(const textcnn_network *network);

/* Writes [count, labels]. A text's scores do not depend on the others in the call. */
textcnn_status textcnn_score(const textcnn_network *network, textcnn_workspace *workspace,
                             const textcnn_text *texts, size_t count, size_t max_tokens,
                             textcnn_activation activation, float *scores);

/* Writes [labels], for one text's ids. */
textcnn_status textcnn_score_ids(const textcnn_network *network, textcnn_workspace *workspace,
                                 textcnn_int32s ids, textcnn_activation activation, float *scores);

/* ---- Explaining ---- */

/* Writes [windows, filters] of one branch, from window `first` on, as many as fill `capacity`. */
textcnn_status textcnn_feature_map(const textcnn_network *network, size_t branch,
                                   textcnn_int32s ids, size_t first, float *responses,
                                   size_t capacity);

/* Writes, for each filter: its pooled value, its highest response, and the first window with it. */
textcnn_status textcnn_winners(const textcnn_network *network, textcnn_int32s ids, double *pooled,
                               double *highest, int64_t *winners);

#endif
