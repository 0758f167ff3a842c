/* Splitting words into tokens. One word's merges would each wait for the look-ups of the last, so
 * several words take turns. */

static const uint32_t NO_MERGE = UINT32_MAX;

INLINE void add_symbol(Symbols *symbols, NewWord *word, int32_t id, size_t end) {
    int place = word->first + word->count++;
    symbols->ids[place] = id;
    symbols->ends[place] = (uint16_t)end;
    symbols->next[place] = (int16_t)(place + 1);
    symbols->previous[place + 1] = (int16_t)place;
}

INLINE void spell_out(const textcnn_tokenizer *tokenizer, Symbols *symbols, NewWord *word,
                      const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        Decoded next = decode(bytes + at, bytes + size);
        int32_t id = next.code_point < REPLACEMENT
                         ? tokenizer->character_ids[next.code_point] - 1
                         : textcnn_find_token(tokenizer, bytes + at, next.size);
        if (id >= 0) add_symbol(symbols, word, id, at + next.size);
        for (size_t byte = at; id < 0 && byte < at + next.size; byte++)
            add_symbol(symbols, word, tokenizer->byte_ids[bytes[byte]], byte + 1);
        at += next.size;
    }
}

INLINE Lookup *send_for(const textcnn_tokenizer *tokenizer, const Symbols *symbols, int left,
                        int right, int first, Lookup *lookup) {
    uint64_t pair = pair_of(symbols->ids[left], symbols->ids[right]);
    *lookup = (Lookup){pair, slot_of_pair(tokenizer, pair), left, left - first};
    __builtin_prefetch(lookup->slot);
    return lookup + 1;
}

INLINE void rank_pairs(Symbols *symbols, const Lookup *end) {
    for (const Lookup *lookup = symbols->lookups; lookup < end; lookup++) {
        uint32_t rank = rank_in(lookup->slot, lookup->pair);
        symbols->order[lookup->symbol] =
            (rank - 1) << 8 | (uint32_t)lookup->place | -(uint32_t)!rank;
    }
}

/* Gives a word of at most MAX_WORD characters its symbols, and sends for their pairs. */
INLINE Lookup *begin_word(const textcnn_tokenizer *tokenizer, Symbols *symbols, NewWord *begun,
                          const uint8_t *bytes, Lookup *lookups) {
    NewWord word = *begun;
    size_t size = word.marked_size;
    int32_t whole = textcnn_find_token(tokenizer, bytes, size);
    if (whole < 0 && tokenizer->unknown < 0) spell_out(tokenizer, symbols, &word, bytes, size);
    else add_symbol(symbols, &word, whole >= 0 ? whole : tokenizer->unknown, size);
    begun->count = word.count;

    int last = word.first + word.count - 1;
    symbols->previous[word.first] = (int16_t)word.first;
    symbols->ids[last + 1] = NO_TOKEN; /* which merges with none */
    memset(symbols->order + last, 0xFF, ORDER_LANES * sizeof(uint32_t));
    for (int left = word.first; left < last; left++)
        lookups = send_for(tokenizer, symbols, left, left + 1, word.first, lookups);
    return lookups;
}

INLINE uint32_t earlier(uint32_t a, uint32_t b) { return a < b ? a : b; }

INLINE uint32_t earliest(const uint32_t *order, int count) {
    uint32_t lanes[ORDER_LANES], first = NO_MERGE;
    memcpy(lanes, order, sizeof lanes);
    for (int base = ORDER_LANES; base < count; base += ORDER_LANES)
        for (int lane = 0; lane < ORDER_LANES; lane++)
            lanes[lane] = earlier(lanes[lane], order[base + lane]);
    for (int lane = 0; lane < ORDER_LANES; lane++) first = earlier(first, lanes[lane]);
    return first;
}

typedef struct {
    int first, count;
    uint32_t order; /* of its next merge */
} Merging;

INLINE Lookup *merge(const textcnn_tokenizer *tokenizer, Symbols *symbols, Merging word,
                     Lookup *lookups) {
    int left = word.first + (int)(word.order & 0xFF), right = symbols->next[left];
    int before = symbols->previous[left], after = symbols->next[right];
    symbols->ids[left] = tokenizer->merged_ids[(word.order >> 8) + 1];
    symbols->ends[left] = symbols->ends[right];
    symbols->next[left] = (int16_t)after;
    symbols->previous[after] = (int16_t)left;
    symbols->order[right] = NO_MERGE;
    /* A word's first token is its own `before`, and the second rank then writes over the first. */
    lookups = send_for(tokenizer, symbols, before, left, word.first, lookups);
    return send_for(tokenizer, symbols, left, after, word.first, lookups);
}

FUNCTION void merge_words(const textcnn_tokenizer *restrict tokenizer, Symbols *restrict symbols,
                          Lookup *lookups) {
    Merging words[WORDS_AT_ONCE];
    int count = 0;
    for (int at = 0; at < symbols->word_count; at++) {
        words[count] = (Merging){symbols->words[at].first, symbols->words[at].count, 0};
        count += symbols->words[at].count > 1;
    }
    while (count) {
        rank_pairs(symbols, lookups);
        int unfinished = 0;
        for (int at = 0; at < count; at++) {
            Merging word = words[at];
            word.order = earliest(symbols->order + word.first, word.count);
            words[unfinished] = word;
            unfinished += word.order != NO_MERGE;
        }
        count = unfinished;
        lookups = symbols->lookups;
        for (int at = 0; at < count; at++) lookups = merge(tokenizer, symbols, words[at], lookups);
    }
}
