/* The slow way of normalising: working out a character or a cluster once, for the memos. */
#include "utf8.h"

typedef struct {
    uint32_t first, last;
} Range;

/* As docs/format.md fixes them. */
static const Range LETTERS[] = {
    {0x30, 0x39},     {0x41, 0x5A},     {0x61, 0x7A},       {0xC0, 0xD6},     {0xD8, 0xF6},
    {0xF8, 0x588},    {0x58B, 0x60B},   {0x60E, 0x61A},     {0x620, 0x6D3},   {0x6D5, 0x963},
    {0x966, 0x135F},  {0x1369, 0x167F}, {0x1681, 0x1FFF},   {0x2C00, 0x2DFF}, {0x3041, 0x30FA},
    {0x30FC, 0x30FF}, {0xA000, 0xD7A3}, {0x10000, 0x1EFFF},
};
static const Range SPACES[] = {
    {0x00, 0x20},     {0x7F, 0xA0},     {0x1680, 0x1680}, {0x2000, 0x200B}, {0x2028, 0x2029},
    {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
};

static bool is_in(const Range *ranges, size_t count, uint32_t point) {
    for (size_t at = 0; at < count; at++)
        if (point >= ranges[at].first && point <= ranges[at].last) return true;
    return false;
}

bool textcnn_is_letter(uint32_t point) { return is_in(LETTERS, COUNT_OF(LETTERS), point); }

/* The kind of a character's first byte. Its other bytes have the same, less BEGINS_ALONE. */
static uint8_t kind_of(uint32_t point) {
    if (textcnn_is_letter(point)) return LETTER | NOT_SPACE;
    return is_in(SPACES, COUNT_OF(SPACES), point) ? 0 : BEGINS_ALONE | NOT_SPACE;
}

Character textcnn_learn_character(textcnn_workspace *workspace, uint32_t code_point) {
    uint8_t raw[4], normal[16]; /* enough to tell one character from several */
    textcnn_text alone = {raw, encode(code_point, raw)};
    size_t size = textcnn_normalize(workspace, alone, normal, sizeof normal);
    Character character = {
        .joins_previous = textcnn_joins_previous(workspace->tokenizer, code_point),
        .plane = ((code_point >> 16) + 1) & 0x1F,
    };
    Decoded first = size ? decode(normal, normal + size) : (Decoded){0, 1};
    if (first.size == size) {
        character.size = encode(first.code_point, character.normal) & 7;
        character.is_plain =
            !character.joins_previous || textcnn_is_inert(workspace->tokenizer, code_point);
        character.last_class = textcnn_last_class(workspace, code_point);
        character.kind = kind_of(first.code_point);
    }
    workspace->characters[code_point & 0xFFFF] = character;
    return character;
}

size_t textcnn_learn_cluster(textcnn_workspace *workspace, textcnn_text cluster, size_t size,
                             ClusterMemo *memo) {
    uint8_t *normal = workspace->normal + size, *kinds = workspace->kinds + size;
    size_t added = textcnn_normalize(workspace, cluster, normal, MAX_CLUSTER_BYTES);
    for (size_t at = 0; at < added;) {
        Decoded next = decode(normal + at, normal + added);
        uint8_t kind = kind_of(next.code_point);
        memset(kinds + at, kind & ~BEGINS_ALONE, next.size);
        kinds[at] = kind;
        at += next.size;
    }
    if (memo && added && added <= sizeof memo->kinds) {
        memcpy(memo->normal, normal, added);
        memcpy(memo->kinds, kinds, added);
        memo->size = (uint8_t)added;
    }
    return added;
}
