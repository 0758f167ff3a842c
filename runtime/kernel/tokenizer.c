/* A vocabulary, checked and put into hash tables; and the workspace that reads texts with it. */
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

int32_t textcnn_find_token(const textcnn_tokenizer *tokenizer, const uint8_t *bytes, size_t size) {
    size_t mask = ((size_t)1 << tokenizer->token_bits) - 1;
    for (size_t at = token_slot(tokenizer, bytes, size);; at = (at + 1) & mask) {
        int32_t id = tokenizer->token_slots[at] - 1;
        if (id < 0) return id;
        textcnn_text spelling = spelling_of(tokenizer, (size_t)id);
        if (spelling.size == size && !memcmp(spelling.bytes, bytes, size)) return id;
    }
}

static bool is_sound(const textcnn_vocabulary *vocabulary) {
    size_t tokens = vocabulary->spelling_ends.count;
    if (!tokens || tokens > MOST_ENTRIES) return false;
    if (vocabulary->merges.count % 3 || vocabulary->merges.count / 3 > MOST_ENTRIES) return false;
    int32_t last_end = 0;
    for (size_t id = 0; id < tokens; last_end = vocabulary->spelling_ends.values[id++])
        if (vocabulary->spelling_ends.values[id] < last_end) return false;
    if ((size_t)last_end != vocabulary->spellings.size) return false;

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

static textcnn_status fill_tokenizer(textcnn_tokenizer *tokenizer,
                                     const textcnn_vocabulary *vocabulary) {
    size_t tokens = tokenizer->tokens = vocabulary->spelling_ends.count;
    tokenizer->unknown = vocabulary->unknown;
    tokenizer->start = vocabulary->start;
    tokenizer->end = vocabulary->end;
    tokenizer->lowercase = vocabulary->lowercase;
    tokenizer->token_bits = bits_for(tokens);
    tokenizer->spellings = textcnn_allocate(vocabulary->spellings.size, 1);
    tokenizer->spelling_bounds = textcnn_allocate(tokens + 1, sizeof(int32_t));
    tokenizer->token_slots = textcnn_allocate((size_t)1 << tokenizer->token_bits, sizeof(int32_t));
    tokenizer->merged_ids = textcnn_allocate(vocabulary->merges.count / 3 + 1, sizeof(int32_t));
    tokenizer->character_ids = textcnn_allocate(REPLACEMENT, sizeof(int32_t));
    if (!tokenizer->spellings || !tokenizer->spelling_bounds || !tokenizer->token_slots ||
        !tokenizer->merged_ids || !tokenizer->character_ids)
        return TEXTCNN_NO_MEMORY;
    if (vocabulary->spellings.size)
        memcpy(tokenizer->spellings, vocabulary->spellings.bytes, vocabulary->spellings.size);
    memcpy(tokenizer->spelling_bounds + 1, vocabulary->spelling_ends.values,
           tokens * sizeof(int32_t));
    if (vocabulary->unknown == -1)
        memcpy(tokenizer->byte_ids, vocabulary->byte_ids.values, sizeof tokenizer->byte_ids);
    return index_tokens(tokenizer) ? textcnn_index_merges(tokenizer, vocabulary->merges)
                                   : TEXTCNN_BAD_SIZE;
}

textcnn_status textcnn_tokenizer_new(const textcnn_vocabulary *vocabulary, textcnn_host host,
                                     const textcnn_instruction_set *set, textcnn_tokenizer **made) {
    if (!is_sound(vocabulary)) return TEXTCNN_BAD_SIZE;
    textcnn_tokenizer *tokenizer = textcnn_allocate(1, sizeof *tokenizer);
    if (!tokenizer) return TEXTCNN_NO_MEMORY;
    tokenizer->set = set;
    tokenizer->host = host;
    textcnn_status status = fill_tokenizer(tokenizer, vocabulary);
    if (status) textcnn_tokenizer_free(tokenizer);
    else *made = tokenizer;
    return status;
}

void textcnn_tokenizer_free(textcnn_tokenizer *tokenizer) {
    if (!tokenizer) return;
    textcnn_release(tokenizer->spellings);
    textcnn_release(tokenizer->spelling_bounds);
    textcnn_release(tokenizer->token_slots);
    textcnn_release(tokenizer->merge_slots);
    textcnn_release(tokenizer->merge_seeds);
    textcnn_release(tokenizer->merged_ids);
    textcnn_release(tokenizer->character_ids);
    textcnn_release(tokenizer);
}

textcnn_workspace *textcnn_workspace_new(const textcnn_tokenizer *tokenizer) {
    textcnn_workspace *workspace = textcnn_allocate(1, sizeof *workspace);
    if (!workspace) return NULL;
    workspace->tokenizer = tokenizer;
    workspace->words = textcnn_allocate_table(1 << WORD_MEMO_BITS, sizeof(WordMemo));
    if (workspace->words) return workspace;
    textcnn_workspace_free(workspace);
    return NULL;
}

void textcnn_workspace_free(textcnn_workspace *workspace) {
    if (!workspace) return;
    textcnn_release(workspace->words);
    textcnn_release(workspace->of_bytes);
    textcnn_release(workspace->of_tokens);
    textcnn_release(workspace->scratch);
    textcnn_release(workspace);
}

textcnn_status textcnn_begin_text(textcnn_workspace *workspace, textcnn_text text,
                                  size_t max_tokens, bool with_offsets) {
    if (with_offsets) {
        if (text.size > INT32_MAX) return TEXTCNN_BAD_SIZE;
        if (!workspace->of_bytes) workspace->of_bytes = textcnn_allocate(1, sizeof(Offsets));
        if (!workspace->of_tokens) workspace->of_tokens = textcnn_allocate(1, sizeof(Offsets));
        if (!workspace->of_bytes || !workspace->of_tokens) return TEXTCNN_NO_MEMORY;
    }
    workspace->host_failed = false;
    workspace->cursor = (Cursor){
        .at = text.bytes,
        .end = text.size ? text.bytes + text.size : text.bytes,
        .tokens_left = max_tokens,
        .with_offsets = with_offsets,
    };
    return TEXTCNN_OK;
}

textcnn_status textcnn_next_block(textcnn_workspace *workspace, textcnn_block *block) {
    return workspace->tokenizer->set->next_block(workspace, block);
}
