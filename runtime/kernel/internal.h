/* What the kernel's files share. */
#ifndef TEXTCNN_INTERNAL_H
#define TEXTCNN_INTERNAL_H

#include <stdlib.h>
#include <string.h>

#include "kernel.h"

#if !defined(__BYTE_ORDER__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the kernel needs a little-endian processor, and gcc or clang"
#endif

/* The kernel says itself where a multiplication and an addition are fused. gcc knows from -std. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    LINE = 64,     /* bytes in a cache line, and in the widest vector */
    MAX_WORD = 64, /* characters, as the format fixes it */
    MAX_WORD_BYTES = 4 * MAX_WORD,
    MAX_CLUSTER = 8192,                   /* characters */
    MAX_PARTS = 4 * MAX_CLUSTER,          /* characters, once decomposed */
    MAX_CLUSTER_BYTES = 16 * MAX_CLUSTER, /* once normalised */
    BLOCK = 4096,                         /* normalised bytes that are split at a time */
    BLOCK_ROOM = BLOCK + MAX_CLUSTER_BYTES + 4 * LINE,
    BLOCK_TOKENS = 2 * BLOCK_ROOM, /* one for each byte, and for each mark of a word's end */
    KEY_BYTES = 16,                /* the longest word or cluster that a memo holds */
    MEMO_IDS = 7,
    ORDER_LANES = 16,
    WORDS_AT_ONCE = 32, /* in BPE */
    SYMBOL_ROOM = 2048,
    WORD_MEMO_BITS = 17,
    CLUSTER_MEMO_BITS = 13,
    TEXTS_AT_ONCE = 32, /* in the linear layer */
    MOST_IDLE_WORKSPACES = 64,
};

typedef struct {
    const int8_t *values;
    size_t count;
} textcnn_int8s;
typedef struct {
    const float *values;
    size_t count;
} textcnn_floats;

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static inline bool all_below(textcnn_int32s ids, size_t tokens) {
    for (size_t at = 0; at < ids.count; at++)
        if (ids.values[at] < 0 || (size_t)ids.values[at] >= tokens) return false;
    return true;
}

/* Tells whether these are where strings end, which lie end to end and fill the bytes. */
static inline bool are_ends_of(textcnn_int32s ends, textcnn_text strings) {
    int32_t last_end = 0;
    for (size_t at = 0; at < ends.count; last_end = ends.values[at++])
        if (ends.values[at] < last_end) return false;
    return (size_t)last_end == strings.size;
}

/* Zeroed and aligned to a line, with a line to spare after it, so that vectors may read on. */
void *textcnn_allocate(size_t count, size_t item_size);
/* The same, on large pages where the system has them: look-ups land all over a table, and would
 * keep missing the processor's cache of pages. */
void *textcnn_allocate_table(size_t count, size_t item_size);
void textcnn_release(void *memory);

/* ---- The tokenizer ---- */

/* What each byte of normalised text is. Zero is white space. */
enum { LETTER = 0x80, BEGINS_ALONE = 0x40, NOT_SPACE = 0x20 };

/* A merge is left << 42 | right << 21 | rank, with ranks from 1, so that 0 is an empty slot. */
enum { ID_BITS = 21, ID_MASK = (1 << ID_BITS) - 1, NO_TOKEN = ID_MASK };

/* A letter, and the one or two that stand for it. */
typedef struct {
    uint32_t letter, first, second;
} Fold;

typedef struct {
    textcnn_text spellings;       /* of all tokens, end to end */
    textcnn_int32s spelling_ends; /* one for each token */
    textcnn_int32s merges;        /* left, right and merged id of each, the earliest first */
    textcnn_int32s byte_ids;      /* 256 for BPE, and none for whole words */
    textcnn_int32s folds;         /* the three numbers of each, by rising letter */
    int32_t unknown;              /* for whole words; else -1 */
    int32_t start, end;           /* both -1 if texts get no markers */
    bool lowercase, drops_invisible, marks_ends, drops_noise;
} Vocabulary;

textcnn_status textcnn_tokenizer_new(const Vocabulary *vocabulary,
                                     const textcnn_instruction_set *set, textcnn_tokenizer **made);

struct textcnn_tokenizer {
    const textcnn_instruction_set *set;
    textcnn_workspace **idle; /* all that ever changes, and only by atomic exchanges */
    Fold *folds;
    size_t fold_count;
    size_t tokens;
    uint8_t *spellings;
    int32_t *spelling_bounds; /* [tokens + 1] */
    int32_t *token_slots;     /* a hash table of id + 1, by spelling */
    uint64_t *merge_slots;    /* a perfect hash table: see merges.c */
    uint16_t *merge_seeds;
    int32_t *merged_ids; /* by rank */
    int token_bits, merge_bits;
    int32_t *character_ids; /* id + 1 of each character below U+FFFD */
    int32_t byte_ids[256], unknown, start, end;
    bool lowercase, drops_invisible, marks_ends, drops_noise;
};

void textcnn_prefetch_token(const textcnn_tokenizer *tokenizer, const uint8_t *bytes, size_t size);
/* Returns the id of a spelling, or -1. */
int32_t textcnn_find_token(const textcnn_tokenizer *tokenizer, const uint8_t *bytes, size_t size);

static inline uint64_t pair_of(int32_t left, int32_t right) {
    return (uint64_t)left << ID_BITS | (uint64_t)right;
}

static inline uint64_t hash_pair(uint64_t pair) {
    uint64_t hash = pair * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 29;
}

static inline size_t merge_bucket(const textcnn_tokenizer *tokenizer, uint64_t hash) {
    return (size_t)(hash >> (64 - (tokenizer->merge_bits - 2)));
}

static inline uint64_t *merge_slot(const textcnn_tokenizer *tokenizer, uint64_t hash,
                                   uint16_t seed) {
    uint64_t multiplier = (2u * seed + 1) * 0xC2B2AE3D27D4EB4Fu;
    return &tokenizer->merge_slots[hash * multiplier >> (64 - tokenizer->merge_bits)];
}

/* Returns the one slot where a pair's merge can be. */
static inline const uint64_t *slot_of_pair(const textcnn_tokenizer *tokenizer, uint64_t pair) {
    uint64_t hash = hash_pair(pair);
    return merge_slot(tokenizer, hash, tokenizer->merge_seeds[merge_bucket(tokenizer, hash)]);
}

/* Returns a pair's rank, or 0 if it never merges. That is a toss-up, so it takes no branch. */
static inline uint32_t rank_in(const uint64_t *slot, uint64_t pair) {
    return *slot & ID_MASK & -(uint64_t)(*slot >> ID_BITS == pair);
}

textcnn_status textcnn_index_merges(textcnn_tokenizer *tokenizer, textcnn_int32s merges);

/* ---- The workspace ---- */

/* Up to 16 bytes, filled up with zeros. */
typedef struct {
    uint64_t low, high;
} Key;

typedef struct {
    Key key;
    uint16_t ids[MEMO_IDS];
    uint8_t count, high_bits; /* the 17th of each id */
} WordMemo;

typedef struct {
    Key key;
    uint8_t normal[40], kinds[39], size; /* the longest normal form of one character has 33 */
} ClusterMemo;

typedef struct {
    uint8_t normal[4]; /* its normal form, if that is one character */
    uint32_t size : 3; /* of that; else 0 */
    uint32_t joins_previous : 1;
    uint32_t is_plain
        : 1;             /* it stays that one character, unless marks around it are out of order */
    uint32_t plane : 11; /* from 1; 0 marks an empty slot */
    uint32_t kind : 8;
    uint32_t last_class : 8; /* the combining class that its decomposition ends in */
} Character;

/* A word that no memo holds. Its ids are to go into a gap among the block's. */
typedef struct {
    uint32_t start, size, marked_size, gap;
    const Key *key;   /* to remember it by, or NULL */
    int first, count; /* of its symbols */
} NewWord;

/* Two neighbours, whose slot is on its way from memory. */
typedef struct {
    uint64_t pair;
    const uint64_t *slot;
    int symbol, place; /* of the left one: among all symbols, and in its word */
} Lookup;

/* Words while they are merged: linked lists, in which a token keeps its first symbol's place. */
typedef struct {
    /* For a token and its successor, (rank - 1) << 8 | place in the word: the least merges first.
     */
    uint32_t order[SYMBOL_ROOM];
    int32_t ids[SYMBOL_ROOM];
    int16_t next[SYMBOL_ROOM], previous[SYMBOL_ROOM];
    uint16_t ends[SYMBOL_ROOM]; /* in the word's bytes */
    NewWord words[WORDS_AT_ONCE];
    Lookup lookups[SYMBOL_ROOM];
    int word_count, used;
} Symbols;

/* One character of a decomposed cluster. */
typedef struct {
    uint32_t point;
    uint16_t place;
    uint8_t combining;
} Part;

/* Bytes to leave out. A space takes their place, unless they only stretch a letter. */
typedef struct {
    const uint8_t *start, *end;
    bool is_stretch;
} Noise;

/* Finds the first from `at` on. If there is none, it starts and ends where the text does. */
Noise textcnn_find_noise(textcnn_text text, const uint8_t *at);

/* Where a workspace is in its text. */
typedef struct {
    textcnn_text text;
    const uint8_t *at, *end; /* what is left before the noise, or else of the text */
    Noise noise;
    size_t held;        /* bytes of an unfinished word, at the start of `normal` */
    size_t tokens_left; /* of max_tokens */
    int32_t characters; /* read so far, and the end of the last token: both for offsets */
    int32_t last_end;
    bool begun, with_offsets;
} Cursor;

typedef struct {
    int32_t starts[BLOCK_TOKENS], ends[BLOCK_TOKENS];
} Offsets;

struct textcnn_workspace {
    ClusterMemo clusters[1 << CLUSTER_MEMO_BITS];
    Character characters[0x10000]; /* by the low 16 bits */
    Symbols symbols;
    uint8_t normal[BLOCK_ROOM], kinds[BLOCK_ROOM];
    Key word_keys[BLOCK_ROOM];
    uint32_t word_starts[BLOCK_ROOM], word_ends[BLOCK_ROOM];
    /* A block's ids come after room for the last ids of the block before it. */
    int32_t ids[TEXTCNN_MAX_WIDTH + BLOCK_TOKENS];
    Part parts[MAX_PARTS];
    const textcnn_tokenizer *tokenizer;
    WordMemo *words; /* two slots to a line; a word is in either */
    Cursor cursor;
    Offsets *of_bytes, *of_tokens; /* made when first needed */
    void *scratch;                 /* for scoring */
    size_t scratch_size;
};

void textcnn_workspace_free(textcnn_workspace *workspace);

bool textcnn_is_letter(uint32_t point);
/* Tells whether normalising may merge or swap this character with the one before it. */
bool textcnn_joins_previous(const textcnn_tokenizer *tokenizer, uint32_t point);
/* Tells whether it joins the one before it only in name: it neither decomposes nor composes. */
bool textcnn_is_inert(const textcnn_tokenizer *tokenizer, uint32_t point);
uint8_t textcnn_last_class(textcnn_workspace *workspace, uint32_t point);
/* Writes a cluster, a character with those that join it, as far as it fits. Returns the size. */
size_t textcnn_normalize(textcnn_workspace *workspace, textcnn_text cluster, uint8_t *normal,
                         size_t capacity);

/* Normalise, and remember the result. */
Character textcnn_learn_character(textcnn_workspace *workspace, uint32_t code_point);
/* This one also writes the cluster at `size` in `normal` and `kinds`, and returns its size. */
size_t textcnn_learn_cluster(textcnn_workspace *workspace, textcnn_text cluster, size_t size,
                             ClusterMemo *memo);

/* ---- The network ---- */

typedef enum { TEXTCNN_MAX, TEXTCNN_MAX_RELU, TEXTCNN_BAG } textcnn_pooling;

typedef struct {
    textcnn_pooling pooling;
    size_t width, smoothing;
    textcnn_floats weight;     /* [dimensions, width * filters] */
    textcnn_floats bias, step; /* [filters] */
} BranchWeights;

typedef struct {
    textcnn_int8s embedding; /* [tokens, dimensions] */
    const BranchWeights *branches;
    size_t branch_count;
    textcnn_floats head_weight; /* [labels, the filters of all branches] */
    textcnn_floats head_bias;   /* [labels] */
    textcnn_int8s head_bytes;   /* in place of `head_weight`, and then with a step for each label */
    textcnn_floats head_step;
    textcnn_int32s shortlists; /* [tokens, any number of labels], or none */
} Weights;

textcnn_status textcnn_network_new(const Weights *weights, const textcnn_tokenizer *tokenizer,
                                   textcnn_network **made);

/* A table has a row for each token, and a last one for padding. A row holds the token's terms,
 * `stride` bytes for each offset, raised so that none is negative. */
typedef struct {
    textcnn_pooling pooling;
    size_t width, filters, smoothing;
    size_t stride, row_bytes;
    size_t first_filter; /* among the pooled values */
    size_t first_lane;   /* in the pooling's state, where each branch fills whole lines */
    uint8_t *table;
    float *zero; /* what a window's sum is raised by */
    float *step, *bias;
} Branch;

/* The labels that each token makes likely, and the linear layer by label, to score only those. */
typedef struct {
    int32_t *labels; /* [tokens, length], or NULL */
    size_t length, row_bytes;
    uint8_t *rows; /* of signed bytes, each filling whole lines */
    float *steps;
} Shortlists;

struct textcnn_network {
    const textcnn_tokenizer *tokenizer;
    Branch *branches;
    size_t branch_count, filters, lanes, labels;
    size_t label_stride;
    float *head_weight; /* [filters, label_stride] */
    float *head_bias;
    Shortlists shortlists;
};

/* Lanes after the last label hold this logit, which adds nothing to a softmax. */
#define LOGIT_OF_NO_LABEL (-1e30f)

/* The mask rule. */
static inline size_t window_count(const Branch *branch, size_t tokens) {
    return tokens >= branch->width ? tokens - branch->width + 1 : tokens + 1;
}

/* A filter's response to a window whose terms, as whole numbers, have this sum. */
static inline float response(const Branch *branch, size_t filter, float sum) {
    float linear = sum * branch->step[filter] + branch->bias[filter];
    float floor = branch->pooling == TEXTCNN_MAX_RELU ? 0 : -__builtin_inff();
    return linear > floor ? linear : floor;
}

/* out[rows, columns] = inputs[rows, depth] x weights[depth, columns] + bias. The rows of weights
 * and of out are `stride` long, a multiple of 16. */
typedef struct {
    const float *inputs, *weights, *bias;
    float *out;
    size_t rows, depth, columns, stride;
} Product;

/* ---- What is compiled once for each instruction set: see algorithm/ ---- */

struct textcnn_instruction_set {
    const char *name;
    void (*next_block)(textcnn_workspace *, textcnn_block *);
    textcnn_status (*fold)(Branch *, textcnn_int8s embedding, size_t tokens, const float *weight);
    textcnn_status (*score)(const textcnn_network *, textcnn_workspace *, const textcnn_text *,
                            size_t count, size_t max_tokens, textcnn_activation, textcnn_answers);
    textcnn_status (*score_ids)(const textcnn_network *, textcnn_workspace *, textcnn_int32s,
                                textcnn_activation, float *scores);
};

extern const textcnn_instruction_set textcnn_portable, textcnn_avx2, textcnn_avx512, textcnn_neon,
    textcnn_simd128;

#endif
