/* Splitting one word into tokens. */

enum { ORDER_LANES = 16 };

/* A word while it is merged: a linked list, in which a token keeps its first symbol's place. */
typedef struct {
    int32_t ids[MAX_WORD_BYTES + 1];
    int32_t merged[MAX_WORD_BYTES]; /* what a token and its successor would become */
    /* For a token and its successor, (rank - 1) << 8 | place: the least of these merges first. */
    uint32_t order[MAX_WORD_BYTES + ORDER_LANES];
    int16_t next[MAX_WORD_BYTES], previous[MAX_WORD_BYTES + 1];
    uint16_t ends[MAX_WORD_BYTES]; /* in the word's bytes */
    int count;
} Symbols;

static const uint32_t NO_MERGE = UINT32_MAX;

INLINE void add_symbol(Symbols *symbols, int32_t id, size_t end) {
    int place = symbols->count++;
    symbols->ids[place] = id;
    symbols->ends[place] = (uint16_t)end;
    symbols->next[place] = (int16_t)(place + 1);
    symbols->previous[place] = (int16_t)(place ? place - 1 : 0);
}

INLINE void spell_out(const textcnn_tokenizer *tokenizer, const uint8_t *word, size_t size,
                      Symbols *symbols) {
    symbols->count = 0;
    for (size_t at = 0; at < size;) {
        Decoded next = decode(word + at, word + size);
        int32_t id = next.code_point < REPLACEMENT
                         ? tokenizer->character_ids[next.code_point] - 1
                         : textcnn_find_token(tokenizer, word + at, next.size);
        if (id >= 0) add_symbol(symbols, id, at + next.size);
        for (size_t byte = at; id < 0 && byte < at + next.size; byte++)
            add_symbol(symbols, tokenizer->byte_ids[word[byte]], byte + 1);
        at += next.size;
    }
}

INLINE uint32_t rank_pair(const textcnn_tokenizer *tokenizer, Symbols *symbols, int left) {
    int right = symbols->next[left];
    uint32_t rank = rank_of(tokenizer, pair_of(symbols->ids[left], symbols->ids[right]));
    symbols->merged[left] = tokenizer->merged_ids[rank];
    uint32_t never = -(uint32_t)(!rank | (right == symbols->count));
    return (rank - 1) << 8 | (uint32_t)left | never;
}

INLINE uint32_t earlier(uint32_t a, uint32_t b) { return a < b ? a : b; }

INLINE uint32_t earliest(const Symbols *symbols) {
    uint32_t lanes[ORDER_LANES], first = NO_MERGE;
    memcpy(lanes, symbols->order, sizeof lanes);
    for (int base = ORDER_LANES; base < symbols->count; base += ORDER_LANES)
        for (int lane = 0; lane < ORDER_LANES; lane++)
            lanes[lane] = earlier(lanes[lane], symbols->order[base + lane]);
    for (int lane = 0; lane < ORDER_LANES; lane++) first = earlier(first, lanes[lane]);
    return first;
}

INLINE void merge_all(const textcnn_tokenizer *tokenizer, Symbols *symbols) {
    int count = symbols->count;
    symbols->ids[count] = 0; /* read for the last token, to no effect */
    for (int place = 0; place < count; place++)
        symbols->order[place] = rank_pair(tokenizer, symbols, place);
    for (int place = count; place < count + ORDER_LANES; place++) symbols->order[place] = NO_MERGE;
    for (uint32_t first = earliest(symbols); first != NO_MERGE;) {
        int left = first & 0xFF, right = symbols->next[left], before = symbols->previous[left];
        symbols->ids[left] = symbols->merged[left];
        symbols->ends[left] = symbols->ends[right];
        symbols->next[left] = symbols->next[right];
        symbols->previous[symbols->next[right]] = (int16_t)left;
        /* The untouched pairs are searched while the two new ones are still being looked up. */
        symbols->order[before] = symbols->order[left] = symbols->order[right] = NO_MERGE;
        uint32_t untouched = earliest(symbols);
        symbols->order[before] = rank_pair(tokenizer, symbols, before);
        symbols->order[left] = rank_pair(tokenizer, symbols, left);
        uint32_t new_pair = earlier(symbols->order[before], symbols->order[left]);
        first = untouched;
        if (UNLIKELY(new_pair < untouched)) {
            __asm__ volatile(""); /* keeps this a branch, which the processor can run ahead of */
            first = new_pair;
        }
    }
}

/* Writes the ids of a word of at most MAX_WORD characters, and where each ends in its bytes.
 * Returns their number, which is at most the word's size. */
FUNCTION size_t encode_word(const textcnn_tokenizer *tokenizer, const uint8_t *word, size_t size,
                            int32_t *ids, uint16_t *ends) {
    int32_t whole = textcnn_find_token(tokenizer, word, size);
    if (whole >= 0 || tokenizer->unknown >= 0) {
        ids[0] = whole >= 0 ? whole : tokenizer->unknown;
        ends[0] = (uint16_t)size;
        return 1;
    }
    Symbols symbols;
    spell_out(tokenizer, word, size, &symbols);
    merge_all(tokenizer, &symbols);
    size_t count = 0;
    for (int place = 0; place < symbols.count; place = symbols.next[place], count++) {
        ids[count] = symbols.ids[place];
        ends[count] = symbols.ends[place];
    }
    return count;
}
