/* UTF-8, one character at a time. */
#ifndef TEXTCNN_UTF8_H
#define TEXTCNN_UTF8_H

#include "internal.h"

enum { REPLACEMENT = 0xFFFD };

typedef struct {
    uint32_t code_point, size;
} Decoded;

static inline bool continues(uint8_t byte) { return (byte & 0xC0) == 0x80; }

static inline uint32_t three_byte_point(const uint8_t *at) {
    return (at[0] & 0x0Fu) << 12 | (at[1] & 0x3Fu) << 6 | (at[2] & 0x3Fu);
}

/* An encoded surrogate is one U+FFFD, and so is each byte that begins no character. */
static inline Decoded decode(const uint8_t *at, const uint8_t *end) {
    uint32_t first = at[0];
    if (first < 0x80) return (Decoded){first, 1};
    if (first >= 0xE0 && first < 0xF0) {
        if (end - at >= 3 && continues(at[1]) && continues(at[2])) {
            uint32_t point = three_byte_point(at);
            if (point >= 0x800) return (Decoded){point >> 11 == 0x1B ? REPLACEMENT : point, 3};
        }
    } else if (first >= 0xC2 && first < 0xE0) {
        if (end - at >= 2 && continues(at[1]))
            return (Decoded){(first & 0x1F) << 6 | (at[1] & 0x3Fu), 2};
    } else if (first >= 0xF0 && first < 0xF5) {
        if (end - at >= 4 && continues(at[1]) && continues(at[2]) && continues(at[3])) {
            uint32_t point = (first & 0x07) << 18 | (at[1] & 0x3Fu) << 12 | (at[2] & 0x3Fu) << 6 |
                             (at[3] & 0x3Fu);
            if (point >= 0x10000 && point <= 0x10FFFF) return (Decoded){point, 4};
        }
    }
    return (Decoded){REPLACEMENT, 1};
}

static inline size_t encode(uint32_t point, uint8_t *out) {
    static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t at = size - 1; at > 0; at--, point >>= 6)
        out[at] = (uint8_t)(0x80 | (point & 0x3F));
    out[0] = (uint8_t)(leads[size] | point);
    return size;
}

/* As Python's `str.isspace` has it. */
static inline bool is_white_space(uint32_t point) {
    if (point < 0x80) return (point >= '\t' && point <= '\r') || (point >= 0x1C && point <= ' ');
    return point == 0x85 || point == 0xA0 || point == 0x1680 ||
           (point >= 0x2000 && point <= 0x200A) || point == 0x2028 || point == 0x2029 ||
           point == 0x202F || point == 0x205F || point == 0x3000;
}

/* Skips up to `count` characters. */
static inline const uint8_t *skip_characters(const uint8_t *at, const uint8_t *end, size_t count) {
    for (; at < end && count; count--) at += decode(at, end).size;
    return at;
}

#endif
