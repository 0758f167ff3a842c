/* From a text's bytes to normalised bytes, each with its kind. After this, no script is special. */

/* Tells by a character's first byte: below U+0300, only the soft hyphen joins the one before it. */
INLINE bool may_join(uint8_t first_byte) { return first_byte >= 0xCC || first_byte == 0xC2; }

/* Normalises up to a vector of ASCII, from at least two such bytes, and returns how much. */
INLINE size_t normalize_ascii(textcnn_workspace *workspace, const uint8_t *at, size_t left,
                              size_t size) {
    Bytes raw = {0};
    if (LIKELY(left >= VECTOR_BYTES)) raw = load_bytes(at);
    else memcpy(&raw, at, left);
    uint8_t case_bit = workspace->tokenizer->lowercase ? 0x20 : 0;
    Bytes letter = bytes_between(raw | 0x20, 'a', 'z') | bytes_between(raw, '0', '9');
    Bytes visible = bytes_between(raw, '!', '~');
    Bytes kinds = (visible & NOT_SPACE) | (letter & LETTER) | (visible & ~letter & BEGINS_ALONE);
    store_bytes(workspace->normal + size, raw | (bytes_between(raw, 'A', 'Z') & case_bit));
    store_bytes(workspace->kinds + size, kinds);
    uint64_t beyond_ascii = top_bits(raw);
    size_t count = beyond_ascii ? (size_t)__builtin_ctzll(beyond_ascii) : least(left, VECTOR_BYTES);
    /* The last one waits, if what follows may be its accent. */
    return count - (count < left && may_join(at[count]));
}

INLINE Character describe(textcnn_workspace *workspace, uint32_t code_point) {
    Character known = workspace->characters[code_point & 0xFFFF];
    if (LIKELY(known.plane == (code_point >> 16) + 1)) return known;
    return textcnn_learn_character(workspace, code_point);
}

/* Writes a cluster that is not one character to one character, and returns its size. */
FUNCTION size_t normalize_cluster(textcnn_workspace *workspace, textcnn_text cluster, size_t size) {
    if (cluster.size > KEY_BYTES) return textcnn_learn_cluster(workspace, cluster, size, NULL);
    Key key = {0, 0};
    if (workspace->cursor.end - cluster.bytes >= KEY_BYTES)
        key = key_of(cluster.bytes, cluster.size);
    else memcpy(&key, cluster.bytes, cluster.size);
    ClusterMemo *slots = &workspace->clusters[slots_of(key, CLUSTER_MEMO_BITS)];
    ClusterMemo *memo = &slots[!same_key(slots[0].key, key)];
    if (UNLIKELY(!same_key(memo->key, key) || !memo->size)) {
        slots[1] = slots[0];
        slots[0] = (ClusterMemo){.key = key};
        return textcnn_learn_cluster(workspace, cluster, size, &slots[0]);
    }
    memcpy(workspace->normal + size, memo->normal, sizeof memo->normal);
    memcpy(workspace->kinds + size, memo->kinds, sizeof memo->kinds);
    return memo->size;
}

INLINE size_t put_character(textcnn_workspace *workspace, Character character, size_t size) {
    uint32_t kinds = character.kind | (character.kind & ~(uint32_t)BEGINS_ALONE) * 0x01010100u;
    memcpy(workspace->normal + size, character.normal, 4);
    memcpy(workspace->kinds + size, &kinds, 4);
    return character.size;
}

/* Takes characters that normalise one by one, as most in any script are, until
 * ASCII comes. It stops at the start of a cluster, and returns the new size. */
FUNCTION size_t normalize_plain(textcnn_workspace *workspace, const uint8_t **from, size_t size) {
    const uint8_t *at = *from, *cluster = at, *const end = workspace->cursor.end;
    size_t size_before_cluster = size;
    for (uint32_t last_class = 0; at < end;) {
        Decoded next = decode(at, end);
        Character character = describe(workspace, next.code_point);
        cluster = character.joins_previous ? cluster : at;
        size_before_cluster = character.joins_previous ? size_before_cluster : size;
        bool is_out_of_order = character.joins_previous & (character.last_class > 0) &
                               (character.last_class < last_class);
        if (UNLIKELY(!character.is_plain | is_out_of_order | (size >= BLOCK)) ||
            (next.code_point < 0x80 && end - at >= 2 && at[1] < 0x80)) {
            *from = cluster;
            return size_before_cluster;
        }
        size += put_character(workspace, character, size);
        at += next.size;
        last_class = character.last_class;
    }
    *from = end;
    return size;
}

/* Notes that these normalised bytes come from the text's next so many characters. */
FUNCTION void note_origin(textcnn_workspace *workspace, size_t from, size_t to, size_t characters) {
    int32_t start = workspace->cursor.characters;
    workspace->cursor.characters += (int32_t)characters;
    for (size_t at = from; at < to; at++) {
        workspace->of_bytes->starts[at] = start;
        workspace->of_bytes->ends[at] = workspace->cursor.characters;
    }
}

/* Adds to so many bytes until there is a block, or the cursor ends; returns the size of all. */
INLINE size_t normalize_to_noise(textcnn_workspace *workspace, size_t size) {
    const uint8_t *at = workspace->cursor.at, *const end = workspace->cursor.end;
    const bool with_offsets = workspace->cursor.with_offsets;
    while (at < end && size < BLOCK) {
        if (end - at >= 2 && (at[0] | at[1]) < 0x80 && !with_offsets) {
            size_t count = normalize_ascii(workspace, at, (size_t)(end - at), size);
            at += count;
            size += count;
            continue;
        }
        const uint8_t *start = at;
        if (!with_offsets) size = normalize_plain(workspace, &at, size);
        if (at > start) continue;
        Decoded first = decode(at, end);
        Character character = describe(workspace, first.code_point);
        size_t characters = 1, before = size;
        for (at += first.size; at < end && may_join(*at) && characters < MAX_CLUSTER;) {
            Decoded next = decode(at, end);
            if (!describe(workspace, next.code_point).joins_previous) break;
            at += next.size;
            characters++;
        }
        if (characters == 1 && character.size) size += put_character(workspace, character, size);
        else
            size += normalize_cluster(workspace, (textcnn_text){start, (size_t)(at - start)}, size);
        if (with_offsets) note_origin(workspace, before, size, characters);
    }
    workspace->cursor.at = at;
    return size;
}

FUNCTION size_t skip_noise(textcnn_workspace *workspace, size_t size) {
    Cursor *cursor = &workspace->cursor;
    for (; cursor->with_offsets && cursor->at < cursor->noise.end; cursor->characters++)
        cursor->at += decode(cursor->at, cursor->noise.end).size;
    if (!cursor->noise.is_stretch) {
        workspace->normal[size] = ' ';
        workspace->kinds[size++] = 0;
    }
    cursor->at = cursor->noise.end;
    cursor->noise = textcnn_find_noise(cursor->text, cursor->at);
    cursor->end = cursor->noise.start;
    return size;
}

INLINE bool has_more(const Cursor *cursor) { return cursor->at < cursor->noise.end; }

/* Adds to the held bytes until there is a block, or the text ends; returns the size of all. */
INLINE size_t normalize_block(textcnn_workspace *workspace) {
    for (size_t size = workspace->cursor.held;; size = skip_noise(workspace, size)) {
        size = normalize_to_noise(workspace, size);
        if (size >= BLOCK || !has_more(&workspace->cursor)) return size;
    }
}
