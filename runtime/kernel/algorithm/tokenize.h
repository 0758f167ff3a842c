/* From normalised bytes to ids, a block at a time: split into words, and look each one up. */

/* Appends the places of a mask's bits. It writes eight at a time, some beyond the last. */
INLINE size_t list_bits(uint64_t mask, uint32_t base, uint32_t *places, size_t count) {
    size_t total = count + (size_t)__builtin_popcountll(mask);
    for (; count < total; count += 8)
        for (size_t at = 0; at < 8; at++, mask &= mask - 1)
            places[count + at] = base + (uint32_t)__builtin_ctzll(mask | (uint64_t)1 << 63);
    return total;
}

/* Lists where each run of letters and each lone character starts and ends; returns their number. */
INLINE size_t split_words(textcnn_workspace *workspace, size_t size) {
    size_t starts = 0, ends = 0;
    uint64_t letter_before = 0, solid_before = 0;
    for (size_t base = 0; base <= size; base += 64) {
        uint64_t letter = 0, alone = 0, solid = 0;
        for (size_t lane = 0; lane < 64; lane += VECTOR_BYTES) {
            Bytes kinds = load_bytes(workspace->kinds + base + lane);
            letter |= top_bits(kinds) << lane;
            alone |= top_bits(kinds + kinds) << lane;
            solid |= top_bits(kinds + kinds + kinds + kinds) << lane;
        }
        uint64_t inside = size - base >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << (size - base)) - 1;
        solid &= inside;
        uint64_t starting = ((letter & ~(letter << 1 | letter_before)) | alone) & inside;
        uint64_t ending = (solid << 1 | solid_before) & (starting | ~solid);
        starts = list_bits(starting, (uint32_t)base, workspace->word_starts, starts);
        ends = list_bits(ending, (uint32_t)base, workspace->word_ends, ends);
        letter_before = letter >> 63;
        solid_before = solid >> 63;
    }
    return starts;
}

static const uint8_t END_MARK = ' ';

/* A word of the greatest length may be a part of a longer one, and gets no mark. */
INLINE bool gets_end_mark(const textcnn_workspace *workspace, size_t start, size_t size) {
    if (!workspace->tokenizer->marks_ends || !(workspace->kinds[start] & LETTER)) return false;
    const uint8_t *word = workspace->normal + start;
    return size < MAX_WORD || skip_characters(word, word + size, MAX_WORD - 1) == word + size;
}

/* Puts a word in the second of its slots; it earns the first by coming again. */
INLINE void remember_word(textcnn_workspace *workspace, Key key, const int32_t *ids, size_t count) {
    WordMemo *slots = &workspace->words[slots_of(key, WORD_MEMO_BITS)];
    WordMemo memo = {.key = key, .count = (uint8_t)count};
    if (count > MEMO_IDS) return;
    for (size_t at = 0; at < count; at++) {
        if (ids[at] >> 17) return;
        memo.high_bits |= (uint8_t)(ids[at] >> 16 << at);
        memo.ids[at] = (uint16_t)ids[at];
    }
    slots[slots[0].count != 0] = memo;
}

INLINE void place_token(textcnn_workspace *workspace, const NewWord *word, size_t token,
                        size_t from_byte, size_t to_byte) {
    size_t first = word->start + least(from_byte, word->size - 1);
    size_t last = word->start + least(to_byte, word->size) - 1;
    workspace->of_tokens->starts[token] = workspace->of_bytes->starts[first];
    workspace->of_tokens->ends[token] = workspace->of_bytes->ends[last];
}

/* Writes a merged word's ids after `count` others; returns the new count. */
INLINE size_t write_word(textcnn_workspace *workspace, const NewWord *word, size_t count) {
    const Symbols *symbols = &workspace->symbols;
    int32_t *ids = workspace->ids + TEXTCNN_MAX_WIDTH;
    size_t before = count, from_byte = 0;
    for (int at = word->first; at < word->first + word->count; at = symbols->next[at]) {
        if (workspace->cursor.with_offsets)
            place_token(workspace, word, count, from_byte, symbols->ends[at]);
        from_byte = symbols->ends[at];
        ids[count++] = symbols->ids[at];
    }
    if (word->key) remember_word(workspace, *word->key, ids + before, count - before);
    return count;
}

/* Returns the byte that it covers, for the caller to put back. */
FUNCTION uint8_t put_end_mark(uint8_t *place) {
    uint8_t covered = *place;
    *place = END_MARK;
    return covered;
}

/* Fills the gaps among so many ids, and closes what is left of them; returns the new count. */
FUNCTION size_t finish_new_words(textcnn_workspace *workspace, size_t count) {
    Symbols *symbols = &workspace->symbols;
    int32_t *ids = workspace->ids + TEXTCNN_MAX_WIDTH;
    Lookup *lookups = symbols->lookups;
    for (int at = 0; at < symbols->word_count; at++) {
        NewWord *word = &symbols->words[at];
        uint8_t *bytes = workspace->normal + word->start;
        uint8_t next_byte = put_end_mark(bytes + word->size);
        lookups = begin_word(workspace->tokenizer, symbols, word, bytes, lookups);
        bytes[word->size] = next_byte;
    }
    merge_words(workspace->tokenizer, symbols, lookups);
    size_t written = symbols->words[0].gap;
    for (int at = 0; at < symbols->word_count; at++) {
        const NewWord *word = &symbols->words[at];
        written = write_word(workspace, word, written);
        size_t from = word->gap + word->marked_size;
        size_t to = at + 1 < symbols->word_count ? word[1].gap : count;
        if (to > from) memmove(ids + written, ids + from, (to - from) * sizeof *ids);
        written += to - from;
    }
    symbols->word_count = symbols->used = 0;
    return written;
}

/* Leaves a gap, after `count` ids, for a run of any length; returns the new count. */
FUNCTION size_t add_new_run(textcnn_workspace *workspace, size_t start, size_t end, const Key *key,
                            size_t count) {
    Symbols *symbols = &workspace->symbols;
    uint8_t *normal = workspace->normal;
    while (start < end) {
        size_t size = end - start;
        if (size > MAX_WORD)
            size =
                (size_t)(skip_characters(normal + start, normal + end, MAX_WORD) - normal) - start;
        size_t marked_size = size + gets_end_mark(workspace, start, size);
        int room = (int)round_up(marked_size + ORDER_LANES, ORDER_LANES);
        if (symbols->word_count == WORDS_AT_ONCE || symbols->used + room > SYMBOL_ROOM)
            count = finish_new_words(workspace, count);
        symbols->words[symbols->word_count++] = (NewWord){
            .start = (uint32_t)start,
            .size = (uint32_t)size,
            .marked_size = (uint32_t)marked_size,
            .gap = (uint32_t)count,
            .key = key,
            .first = symbols->used,
        };
        symbols->used += room;
        uint8_t next_byte = put_end_mark(normal + start + size);
        textcnn_prefetch_token(workspace->tokenizer, normal + start, marked_size);
        normal[start + size] = next_byte;
        count += marked_size;
        start += size;
    }
    return count;
}

/* Chinese and Japanese characters are words, and their ids are closer together than in the memo. */
INLINE int32_t id_of_lone_character(const textcnn_workspace *workspace, size_t start, size_t size) {
    if (LIKELY((size != 3) | !(workspace->kinds[start] & BEGINS_ALONE))) return -1;
    uint32_t point = three_byte_point(workspace->normal + start);
    return point < REPLACEMENT ? workspace->tokenizer->character_ids[point] - 1 : -1;
}

/* A rare word's slot is far away in memory, so all are sent for before the first is needed. */
INLINE void prefetch_words(textcnn_workspace *workspace, size_t words) {
    for (size_t word = 0; word < words; word++) {
        size_t start = workspace->word_starts[word], size = workspace->word_ends[word] - start;
        int32_t id = id_of_lone_character(workspace, start, size);
        if (id >= 0) {
            workspace->word_keys[word] = (Key){0, (uint64_t)id}; /* no word begins with NUL */
            continue;
        }
        Key key = workspace->word_keys[word] =
            key_of(workspace->normal + start, least(size, KEY_BYTES));
        __builtin_prefetch(&workspace->words[slots_of(key, WORD_MEMO_BITS)]);
    }
}

INLINE size_t encode_words(textcnn_workspace *workspace, size_t words, size_t count) {
    int32_t *ids = workspace->ids + TEXTCNN_MAX_WIDTH;
    const size_t longest_in_memo = workspace->cursor.with_offsets ? 0 : KEY_BYTES;
    const bool has_high_bits = workspace->tokenizer->tokens > 0x10000;
    prefetch_words(workspace, words);
    for (size_t word = 0; word < words; word++) {
        size_t start = workspace->word_starts[word], end = workspace->word_ends[word];
        if (UNLIKELY(end - start > longest_in_memo)) {
            count = add_new_run(workspace, start, end, NULL, count);
            continue;
        }
        Key key = workspace->word_keys[word];
        if (!key.low) {
            ids[count++] = (int32_t)key.high;
            continue;
        }
        WordMemo *slots = &workspace->words[slots_of(key, WORD_MEMO_BITS)];
        if (UNLIKELY(!same_key(slots[0].key, key))) {
            if (!same_key(slots[1].key, key)) {
                count = add_new_run(workspace, start, end, &workspace->word_keys[word], count);
                continue;
            }
            WordMemo found = slots[1];
            slots[1] = slots[0];
            slots[0] = found;
        }
        /* All of a slot's ids are copied, with its count as an eighth, and the rest written over.
         */
        uint16_t stored[MEMO_IDS + 1];
        memcpy(stored, (const uint8_t *)slots + sizeof(Key), sizeof stored);
        for (size_t at = 0; at <= MEMO_IDS; at++) ids[count + at] = stored[at];
        for (uint32_t at = 0, bits = slots[0].high_bits; has_high_bits && at <= MEMO_IDS; at++)
            ids[count + at] |= (int32_t)(bits << (16 - at) & 0x10000);
        count += slots[0].count;
    }
    return workspace->symbols.word_count ? finish_new_words(workspace, count) : count;
}

/* Returns where the block's last word starts, if the next block could go on with it. */
INLINE size_t whole_words_end(const textcnn_workspace *workspace, size_t size) {
    const uint8_t *normal = workspace->normal;
    size_t start = size;
    while (start && workspace->kinds[start - 1] & LETTER) start--;
    for (const uint8_t *next;
         (next = skip_characters(normal + start, normal + size, MAX_WORD)) < normal + size;)
        start = (size_t)(next - normal);
    return start;
}

INLINE void hold_unfinished_word(textcnn_workspace *workspace, size_t start, size_t size) {
    size_t held = workspace->cursor.held = size - start;
    if (!held) return;
    memmove(workspace->normal, workspace->normal + start, held);
    memmove(workspace->kinds, workspace->kinds + start, held);
    if (!workspace->cursor.with_offsets) return;
    Offsets *origins = workspace->of_bytes;
    memmove(origins->starts, origins->starts + start, held * sizeof(int32_t));
    memmove(origins->ends, origins->ends + start, held * sizeof(int32_t));
}

/* The markers cover no characters: they stand at the first token's start and the last one's end. */
FUNCTION void place_markers(textcnn_workspace *workspace, size_t opening, size_t tokens) {
    Offsets *offsets = workspace->of_tokens;
    size_t closing = opening + tokens;
    if (tokens) workspace->cursor.last_end = offsets->ends[closing - 1];
    if (opening) offsets->starts[0] = offsets->ends[0] = tokens ? offsets->starts[1] : 0;
    offsets->starts[closing] = offsets->ends[closing] = workspace->cursor.last_end;
}

FUNCTION void next_block(textcnn_workspace *workspace, textcnn_block *block) {
    const textcnn_tokenizer *tokenizer = workspace->tokenizer;
    Cursor *cursor = &workspace->cursor;
    int32_t *ids = workspace->ids + TEXTCNN_MAX_WIDTH;
    size_t opening = !cursor->begun && tokenizer->start >= 0, tokens;
    cursor->begun = true;
    ids[0] = tokenizer->start;
    do {
        size_t size = normalize_block(workspace);
        size_t whole = has_more(cursor) ? whole_words_end(workspace, size) : size;
        tokens = encode_words(workspace, split_words(workspace, whole), opening) - opening;
        hold_unfinished_word(workspace, whole, size);
    } while (!tokens && has_more(cursor));
    tokens = least(tokens, cursor->tokens_left);
    cursor->tokens_left -= tokens;
    bool is_last = !has_more(cursor) || !cursor->tokens_left;
    size_t closing = is_last && tokenizer->end >= 0;
    ids[opening + tokens] = tokenizer->end;
    *block = (textcnn_block){ids, NULL, NULL, opening + tokens + closing, is_last};
    if (cursor->with_offsets) {
        place_markers(workspace, opening, tokens);
        block->starts = workspace->of_tokens->starts;
        block->ends = workspace->of_tokens->ends;
    }
}
