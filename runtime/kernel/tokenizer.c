/* A vocabulary, checked and put into hash tables. */
#include "utf8.h"

enum {
    MOST_ENTRIES = ID_MASK,
    MOST_PROBES = 1024, /* more than this only come from a file made to collide */
};

static size_t token_slot(const textcnn_tokenizer *tokenizer, const uint8_t *bytes, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t eight;
        memcpy(&eight, bytes + at, 8); /* both callers' buffers have room after them */
        if (size - at < 8) eight &= ~(uint64_t)0 >> (64 - 8 * (size - at));
        hash = ((hash >> 29) ^ hash ^ eight) * 0x9E3779B97F4A7C15u;
    }
    return (size_t)(hash >> (64 - tokenizer->token_bits));
}

static textcnn_text spelling_of(const textcnn_tokenizer *tokenizer, size_t id) {
    const int32_t *bounds = tokenizer->spelling_bounds + id;
    return (textcnn_text){tokenizer->spellings + bounds[0], (size_t)(bounds[1] - bounds[0])};
}

void textcnn_prefetch_token(const textcnn_tokenizer *tokenizer, const uint8_t *bytes, size_t size) {
    __builtin_prefetch(&tokenizer->token_slots[token_slot(tokenizer, bytes, size)]);
}

int32_t textcnn_find_token(const textcnn_tokenizer *tokenizer, const uint8_t *bytes, size_t size) {
    size_t mask = ((size_t)1 << tokenizer->token_bits) - 1;
    for (size_t at = token_slot(tokenizer, bytes, size);; at = (at + 1) & mask) {
        int32_t id = tokenizer->token_slots[at] - 1;
        if (id < 0) return id;
        textcnn_text spelling = spelling_of(tokenizer, (size_t)id);
        if (spelling.size == size && !memcmp(spelling.bytes, bytes, size)) return id;
    }
}

/* ASCII is normalised without a look at the folds, and NUL would end a key of the memos. */
static bool are_folds(textcnn_int32s numbers) {
    if (numbers.count % 3 || !all_below(numbers, 0x110000)) return false;
    int32_t last_letter = 0x7F;
    for (size_t at = 0; at < numbers.count; last_letter = numbers.values[at], at += 3)
        if (numbers.values[at] <= last_letter || !numbers.values[at + 1]) return false;
    return true;
}

static bool is_sound(const Vocabulary *vocabulary) {
    size_t tokens = vocabulary->spelling_ends.count;
    if (!tokens || tokens > MOST_ENTRIES || !are_folds(vocabulary->folds)) return false;
    if (vocabulary->merges.count % 3 || vocabulary->merges.count / 3 > MOST_ENTRIES) return false;
    if (!are_ends_of(vocabulary->spelling_ends, vocabulary->spellings)) return false;

    int32_t markers[] = {vocabulary->start, vocabulary->end};
    bool no_markers = markers[0] == -1 && markers[1] == -1;
    if (!no_markers && !all_below((textcnn_int32s){markers, 2}, tokens)) return false;
    if (!all_below(vocabulary->merges, tokens)) return false;
    if (vocabulary->unknown != -1)
        return all_below((textcnn_int32s){&vocabulary->unknown, 1}, tokens);
    return vocabulary->byte_ids.count == 256 && all_below(vocabulary->byte_ids, tokens);
}

/* Most searches are for something absent, and end soonest in a sparse table. */
static int bits_for(size_t entries) {
    int bits = 4;
    while ((size_t)1 << bits < entries * 5 / 2) bits++;
    return bits;
}

static bool index_tokens(textcnn_tokenizer *tokenizer) {
    size_t mask = ((size_t)1 << tokenizer->token_bits) - 1;
    for (size_t id = 0; id < tokenizer->tokens; id++) {
        textcnn_text spelling = spelling_of(tokenizer, id);
        size_t at = token_slot(tokenizer, spelling.bytes, spelling.size);
        for (int probes = 0; tokenizer->token_slots[at]; at = (at + 1) & mask)
            if (++probes > MOST_PROBES) return false;
        tokenizer->token_slots[at] = (int32_t)id + 1;
        if (!spelling.size) continue;
        Decoded first = decode(spelling.bytes, spelling.bytes + spelling.size);
        /* A damaged spelling decodes as U+FFFD too, so that one is always searched for. */
        if (first.size == spelling.size && first.code_point < REPLACEMENT)
            tokenizer->character_ids[first.code_point] = (int32_t)id + 1;
    }
    return true;
}

static textcnn_status fill_tokenizer(textcnn_tokenizer *tokenizer, const Vocabulary *vocabulary) {
    size_t tokens = tokenizer->tokens = vocabulary->spelling_ends.count;
    tokenizer->unknown = vocabulary->unknown;
    tokenizer->start = vocabulary->start;
    tokenizer->end = vocabulary->end;
    tokenizer->lowercase = vocabulary->lowercase;
    tokenizer->drops_invisible = vocabulary->drops_invisible;
    tokenizer->marks_ends = vocabulary->marks_ends;
    tokenizer->drops_noise = vocabulary->drops_noise;
    tokenizer->fold_count = vocabulary->folds.count / 3;
    tokenizer->token_bits = bits_for(tokens);
    tokenizer->idle = textcnn_allocate(MOST_IDLE_WORKSPACES, sizeof *tokenizer->idle);
    tokenizer->folds = textcnn_allocate(tokenizer->fold_count, sizeof(Fold));
    tokenizer->spellings = textcnn_allocate(vocabulary->spellings.size, 1);
    tokenizer->spelling_bounds = textcnn_allocate(tokens + 1, sizeof(int32_t));
    tokenizer->token_slots = textcnn_allocate((size_t)1 << tokenizer->token_bits, sizeof(int32_t));
    tokenizer->merged_ids = textcnn_allocate(vocabulary->merges.count / 3 + 1, sizeof(int32_t));
    tokenizer->character_ids = textcnn_allocate(REPLACEMENT, sizeof(int32_t));
    if (!tokenizer->spellings || !tokenizer->spelling_bounds || !tokenizer->token_slots ||
        !tokenizer->merged_ids || !tokenizer->character_ids || !tokenizer->idle ||
        !tokenizer->folds)
        return TEXTCNN_NO_MEMORY;
    memcpy(tokenizer->folds, vocabulary->folds.values, tokenizer->fold_count * sizeof(Fold));
    memcpy(tokenizer->spellings, vocabulary->spellings.bytes, vocabulary->spellings.size);
    memcpy(tokenizer->spelling_bounds + 1, vocabulary->spelling_ends.values,
           tokens * sizeof(int32_t));
    if (vocabulary->unknown == -1)
        memcpy(tokenizer->byte_ids, vocabulary->byte_ids.values, sizeof tokenizer->byte_ids);
    return index_tokens(tokenizer) ? textcnn_index_merges(tokenizer, vocabulary->merges)
                                   : TEXTCNN_BAD_ARGUMENT;
}

textcnn_status textcnn_tokenizer_new(const Vocabulary *vocabulary,
                                     const textcnn_instruction_set *set, textcnn_tokenizer **made) {
    if (!is_sound(vocabulary)) return TEXTCNN_BAD_ARGUMENT;
    textcnn_tokenizer *tokenizer = textcnn_allocate(1, sizeof *tokenizer);
    if (!tokenizer) return TEXTCNN_NO_MEMORY;
    tokenizer->set = set;
    textcnn_status status = fill_tokenizer(tokenizer, vocabulary);
    if (status) textcnn_tokenizer_free(tokenizer);
    else *made = tokenizer;
    return status;
}

void textcnn_tokenizer_free(textcnn_tokenizer *tokenizer) {
    if (!tokenizer) return;
    for (size_t at = 0; tokenizer->idle && at < MOST_IDLE_WORKSPACES; at++)
        textcnn_workspace_free(tokenizer->idle[at]);
    textcnn_release(tokenizer->idle);
    textcnn_release(tokenizer->folds);
    textcnn_release(tokenizer->spellings);
    textcnn_release(tokenizer->spelling_bounds);
    textcnn_release(tokenizer->token_slots);
    textcnn_release(tokenizer->merge_slots);
    textcnn_release(tokenizer->merge_seeds);
    textcnn_release(tokenizer->merged_ids);
    textcnn_release(tokenizer->character_ids);
    textcnn_release(tokenizer);
}
