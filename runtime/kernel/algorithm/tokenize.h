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

/* A word of the greatest length may be a part of a longer one, and gets no mark. */
INLINE bool gets_end_mark(const textcnn_workspace *workspace, size_t start, size_t size) {
    if (!workspace->tokenizer->marks_ends || !(workspace->kinds[start] & LETTER)) return false;
    const uint8_t *word = workspace->normal + start;
    return size < MAX_WORD || skip_characters(word, word + size, MAX_WORD - 1) == word + size;
}

/* Encodes a run of any length, without the memo, after `count` tokens; returns the new count. */
FUNCTION size_t encode_run(textcnn_workspace *workspace, size_t start, size_t end, size_t count) {
    uint8_t *normal = workspace->normal;
    int32_t *ids = workspace->ids + TEXTCNN_MAX_WIDTH;
    uint16_t token_ends[MAX_WORD_BYTES];
    while (start < end) {
        size_t size = end - start;
        if (size > MAX_WORD)
            size =
                (size_t)(skip_characters(normal + start, normal + end, MAX_WORD) - normal) - start;
        size_t marked = size + gets_end_mark(workspace, start, size);
        uint8_t next_byte = normal[start + size];
        normal[start + size] = ' ';
        size_t added =
            encode_word(workspace->tokenizer, normal + start, marked, ids + count, token_ends);
        normal[start + size] = next_byte;
        for (size_t at = 0; workspace->cursor.with_offsets && at < added; at++) {
            size_t first = start + least(at ? token_ends[at - 1] : 0, size - 1);
            size_t last = start + least(token_ends[at], size) - 1;
            workspace->of_tokens->starts[count + at] = workspace->of_bytes->starts[first];
            workspace->of_tokens->ends[count + at] = workspace->of_bytes->ends[last];
        }
        count += added;
        start += size;
    }
    return count;
}

/* Puts a word in the second of its slots; it earns the first by coming again. */
INLINE void remember_word(WordMemo *slots, Key key, const int32_t *ids, size_t count) {
    WordMemo memo = {.key = key, .count = (uint8_t)count};
    if (count > MEMO_IDS) return;
    for (size_t at = 0; at < count; at++) {
        if (ids[at] >> 17) return;
        memo.high_bits |= (uint8_t)(ids[at] >> 16 << at);
        memo.ids[at] = (uint16_t)ids[at];
    }
    slots[slots[0].count != 0] = memo;
}

/* A rare word's slot is far away in memory, so all are sent for before the first is needed. */
INLINE void prefetch_words(textcnn_workspace *workspace, size_t words) {
    for (size_t word = 0; word < words; word++) {
        size_t start = workspace->word_starts[word], size = workspace->word_ends[word] - start;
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
            count = encode_run(workspace, start, end, count);
            continue;
        }
        Key key = workspace->word_keys[word];
        WordMemo *slots = &workspace->words[slots_of(key, WORD_MEMO_BITS)];
        if (UNLIKELY(!same_key(slots[0].key, key))) {
            if (!same_key(slots[1].key, key)) {
                size_t before = count;
                count = encode_run(workspace, start, end, count);
                remember_word(slots, key, ids + before, count - before);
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
    return count;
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
        size_t whole = cursor->at < cursor->end ? whole_words_end(workspace, size) : size;
        tokens = encode_words(workspace, split_words(workspace, whole), opening) - opening;
        hold_unfinished_word(workspace, whole, size);
    } while (!tokens && cursor->at < cursor->end);
    tokens = least(tokens, cursor->tokens_left);
    cursor->tokens_left -= tokens;
    bool is_last = cursor->at == cursor->end || !cursor->tokens_left;
    size_t closing = is_last && tokenizer->end >= 0;
    ids[opening + tokens] = tokenizer->end;
    *block = (textcnn_block){ids, NULL, NULL, opening + tokens + closing, is_last};
    if (cursor->with_offsets) {
        place_markers(workspace, opening, tokens);
        block->starts = workspace->of_tokens->starts;
        block->ends = workspace->of_tokens->ends;
    }
}
