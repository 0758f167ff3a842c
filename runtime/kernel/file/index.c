/* Finding an array in the index, and checking that it lies within its member. */
#include "index.h"

enum { HEADER_BYTES = 16, MOST_ARRAYS = 4096 };
enum { IN_INDEX, IN_GRAPH };
static const char MAGIC[8] = "textcnn";

typedef struct {
    char name[40];
    uint32_t type, member, offset, rows, columns, row_stride;
} Entry;

struct Copy {
    Copy *next;
    double values[];
};

uint32_t textcnn_index_version(textcnn_text index) {
    if (index.size < HEADER_BYTES || memcmp(index.bytes, MAGIC, sizeof MAGIC)) return 0;
    return uint32_at(index.bytes + 8);
}

Index textcnn_open_index(textcnn_members members) {
    Index index = {.members = members};
    uint32_t version = textcnn_index_version(members.index);
    require(&index, version >= OLDEST_FORMAT && version <= NEWEST_FORMAT);
    if (index.status) return index;
    size_t room = (members.index.size - HEADER_BYTES) / sizeof(Entry);
    index.entries = uint32_at(members.index.bytes + 12);
    require(&index, index.entries <= least(room, MOST_ARRAYS));
    return index;
}

void textcnn_close_index(Index *index) {
    for (Copy *next; index->copies; index->copies = next) {
        next = index->copies->next;
        free(index->copies);
    }
}

static bool find_array(const Index *index, const char *name, size_t occurrence, Entry *entry) {
    for (size_t at = 0; at < index->entries; at++) {
        memcpy(entry, index->members.index.bytes + HEADER_BYTES + at * sizeof *entry,
               sizeof *entry);
        if (!strncmp(entry->name, name, sizeof entry->name) && !occurrence--) return true;
    }
    return false;
}

bool textcnn_has_array(const Index *index, const char *name) {
    Entry entry;
    return !index->status && find_array(index, name, 0, &entry);
}

static bool lies_within(const Entry *entry, uint64_t row_bytes, textcnn_text member) {
    if (entry->row_stride < row_bytes) return false;
    uint64_t last_row = entry->offset + (uint64_t)(entry->rows - 1) * entry->row_stride;
    return last_row <= member.size && row_bytes <= member.size - last_row;
}

/* A tensor may start at any byte of its graph, and may be some columns of a wider one. */
static const void *dense_copy(Index *index, const uint8_t *first_row, const Entry *entry,
                              size_t row_bytes) {
    size_t size = entry->rows * row_bytes;
    /* Arrays that overlap must not make a small file take much memory. */
    index->copied_bytes += size;
    require(index,
            index->copied_bytes / 2 <= index->members.index.size + index->members.graph.size);
    Copy *copy = index->status ? NULL : malloc(sizeof *copy + size);
    if (!copy) {
        if (!index->status) index->status = TEXTCNN_NO_MEMORY;
        return NULL;
    }
    copy->next = index->copies;
    index->copies = copy;
    for (size_t row = 0; row < entry->rows; row++)
        memcpy((uint8_t *)copy->values + row * row_bytes, first_row + row * entry->row_stride,
               row_bytes);
    return copy->values;
}

Array textcnn_read_array(Index *index, const char *name, size_t occurrence, ElementType type) {
    static const double nothing = 0;
    const Array empty = {&nothing, 0};
    Entry entry = {.rows = 0};
    require(index, !index->status && find_array(index, name, occurrence, &entry));
    require(index, entry.type == (uint32_t)type && entry.member <= IN_GRAPH);
    if (index->status || !entry.rows || !entry.columns) return empty;

    textcnn_text member = entry.member == IN_GRAPH ? index->members.graph : index->members.index;
    size_t element_size = type == FLOAT64 ? 8 : type == FLOAT32 || type == INT32 ? 4 : 1;
    require(index, lies_within(&entry, (uint64_t)entry.columns * element_size, member));
    if (index->status) return empty;

    size_t row_bytes = entry.columns * element_size;
    const void *values = member.bytes + entry.offset;
    if ((uintptr_t)values % element_size || entry.row_stride != row_bytes)
        values = dense_copy(index, values, &entry, row_bytes);
    return values ? (Array){values, (size_t)entry.rows * entry.columns} : empty;
}
