/* kernel.bin: a list of named arrays, which lie in it or in model.onnx. See docs/format.md. */
#ifndef TEXTCNN_INDEX_H
#define TEXTCNN_INDEX_H

#include "../internal.h"

enum { OLDEST_FORMAT = 3, NEWEST_FORMAT = 4 };

/* ONNX's numbers. */
typedef enum { FLOAT32 = 1, UINT8 = 2, INT8 = 3, INT32 = 6, FLOAT64 = 11 } ElementType;

typedef struct Copy Copy;

/* After a failure, `status` stays set, and every array is empty. So it is checked once, last. */
typedef struct {
    textcnn_members members;
    size_t entries, copied_bytes;
    Copy *copies;
    textcnn_status status;
} Index;

/* Dense and aligned, never NULL, and valid until the index is closed. */
typedef struct {
    const void *values;
    size_t count;
} Array;

static inline uint32_t uint32_at(const uint8_t *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

/* Returns 0 for bytes that are no index. */
uint32_t textcnn_index_version(textcnn_text index);
Index textcnn_open_index(textcnn_members members);
void textcnn_close_index(Index *index);
bool textcnn_has_array(const Index *index, const char *name);
/* A name may occur several times; `occurrence` counts from 0. */
Array textcnn_read_array(Index *index, const char *name, size_t occurrence, ElementType type);

static inline textcnn_text read_bytes(Index *index, const char *name) {
    Array array = textcnn_read_array(index, name, 0, UINT8);
    return (textcnn_text){array.values, array.count};
}

static inline textcnn_int8s read_int8s(Index *index, const char *name) {
    Array array = textcnn_read_array(index, name, 0, INT8);
    return (textcnn_int8s){array.values, array.count};
}

static inline textcnn_int32s read_int32s(Index *index, const char *name) {
    Array array = textcnn_read_array(index, name, 0, INT32);
    return (textcnn_int32s){array.values, array.count};
}

static inline textcnn_floats read_floats(Index *index, const char *name, size_t occurrence) {
    Array array = textcnn_read_array(index, name, occurrence, FLOAT32);
    return (textcnn_floats){array.values, array.count};
}

static inline void require(Index *index, bool condition) {
    if (!condition && !index->status) index->status = TEXTCNN_BAD_ARGUMENT;
}

static inline int32_t read_number(Index *index, const char *name) {
    textcnn_int32s numbers = read_int32s(index, name);
    require(index, numbers.count == 1);
    return numbers.count ? numbers.values[0] : 0;
}

#endif
