/* The slow way of normalising: asking the host about a character or a cluster, once. */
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

/* The kind of a character's first byte. Its other bytes have the same, less BEGINS_ALONE. */
static uint8_t kind_of(uint32_t point) {
    if (is_in(LETTERS, sizeof LETTERS / sizeof(Range), point)) return LETTER | NOT_SPACE;
    return is_in(SPACES, sizeof SPACES / sizeof(Range), point) ? 0 : BEGINS_ALONE | NOT_SPACE;
}

static size_t ask_host(textcnn_workspace *workspace, textcnn_text cluster, uint8_t *normal,
                       size_t capacity) {
    const textcnn_host *host = &workspace->tokenizer->host;
    ptrdiff_t size = -1;
    if (!workspace->host_failed) size = host->normalize(host->context, cluster, normal, capacity);
    if (size < 0 || (size_t)size > capacity) workspace->host_failed = true;
    return workspace->host_failed ? 0 : (size_t)size;
}

Character textcnn_learn_character(textcnn_workspace *workspace, uint32_t code_point) {
    const textcnn_host *host = &workspace->tokenizer->host;
    uint8_t raw[4], normal[128]; /* the longest normal form of one character has 33 bytes */
    size_t size = ask_host(workspace, (textcnn_text){raw, encode(code_point, raw)}, normal, 128);
    int joins = workspace->host_failed ? -1 : host->joins_previous(host->context, code_point);
    Character character = {.joins_previous = joins > 0, .plane = (uint8_t)((code_point >> 16) + 1)};
    Decoded first = size ? decode(normal, normal + size) : (Decoded){0, 1};
    if (first.size == size) {
        character.size = (uint8_t)encode(first.code_point, character.normal);
        character.kind = kind_of(first.code_point);
    }
    if (joins < 0) workspace->host_failed = true;
    else workspace->characters[code_point & 0xFFFF] = character;
    return character;
}

size_t textcnn_learn_cluster(textcnn_workspace *workspace, textcnn_text cluster, size_t size,
                             ClusterMemo *memo) {
    /* Encoded afresh, so that the host never sees bad UTF-8. */
    textcnn_text sound = {workspace->cluster, 0};
    for (const uint8_t *at = cluster.bytes, *end = at + cluster.size; at < end;) {
        Decoded next = decode(at, end);
        if (sound.size + 4 > sizeof workspace->cluster) break;
        sound.size += encode(next.code_point, workspace->cluster + sound.size);
        at += next.size;
    }
    uint8_t *normal = workspace->normal + size, *kinds = workspace->kinds + size;
    size_t added = ask_host(workspace, sound, normal, MAX_CLUSTER_BYTES);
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
