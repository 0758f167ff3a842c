/* The little of a zip that the kernel reads: its directory, and checksums. It inflates nothing. */
#include "index.h"

enum { END_MARK = 0x06054B50, DIRECTORY_MARK = 0x02014B50, MEMBER_MARK = 0x04034B50 };
enum { END_BYTES = 22, DIRECTORY_BYTES = 46, MEMBER_BYTES = 30, LONGEST_COMMENT = 0xFFFF };

static size_t uint16_at(const uint8_t *bytes) { return bytes[0] | (size_t)bytes[1] << 8; }

static bool has_record(textcnn_text zip, uint64_t at, size_t size, uint32_t mark) {
    return at + size <= zip.size && uint32_at(zip.bytes + at) == mark;
}

/* Returns the zip's size if it has none. */
static uint64_t find_directory(textcnn_text zip) {
    size_t farthest = least(zip.size, END_BYTES + LONGEST_COMMENT);
    for (size_t back = END_BYTES; back <= farthest; back++)
        if (has_record(zip, zip.size - back, END_BYTES, END_MARK))
            return uint32_at(zip.bytes + zip.size - back + 16);
    return zip.size;
}

static bool read_entry(textcnn_text zip, const uint8_t *record, textcnn_zip_entry *entry) {
    uint64_t start = uint32_at(record + 42);
    if (!has_record(zip, start, MEMBER_BYTES, MEMBER_MARK)) return false;
    start += MEMBER_BYTES + uint16_at(zip.bytes + start + 26) + uint16_at(zip.bytes + start + 28);
    uint32_t stored_size = uint32_at(record + 20);
    if (start + stored_size > zip.size) return false;
    *entry = (textcnn_zip_entry){
        .stored = {zip.bytes + start, stored_size},
        .method = (uint32_t)uint16_at(record + 10),
        .checksum = uint32_at(record + 16),
        .size = uint32_at(record + 24),
    };
    return true;
}

bool textcnn_find_entry(textcnn_text zip, const char *name, textcnn_zip_entry *entry) {
    const uint8_t *found = NULL; /* of a name that is there twice, the last, as in Python */
    for (uint64_t at = find_directory(zip); has_record(zip, at, DIRECTORY_BYTES, DIRECTORY_MARK);) {
        const uint8_t *record = zip.bytes + at;
        size_t name_size = uint16_at(record + 28);
        at += DIRECTORY_BYTES + name_size + uint16_at(record + 30) + uint16_at(record + 32);
        if (at > zip.size) return false;
        if (name_size == strlen(name) && !memcmp(record + DIRECTORY_BYTES, name, name_size))
            found = record;
    }
    return found && read_entry(zip, found, entry);
}

/* Sixteen bytes a step, since a model's start-up waits for this. Table n holds the remainder of a
 * byte that has n more after it. */
uint32_t textcnn_crc32(textcnn_text text) {
    enum { STEP = 16 };
    uint32_t tables[STEP][256], sum = UINT32_MAX;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8 * STEP; bit++) {
            remainder = remainder >> 1 ^ (0xEDB88320u & -(remainder & 1));
            tables[bit / 8][byte] = remainder;
        }
    }
    size_t at = 0;
    for (; at + STEP <= text.size; at += STEP) {
        uint32_t first = uint32_at(text.bytes + at) ^ sum;
        sum = 0;
        for (size_t place = 4; place < STEP; place++)
            sum ^= tables[STEP - 1 - place][text.bytes[at + place]];
        for (size_t place = 0; place < 4; place++)
            sum ^= tables[STEP - 1 - place][first >> 8 * place & 0xFF];
    }
    for (; at < text.size; at++) sum = sum >> 8 ^ tables[0][(sum ^ text.bytes[at]) & 0xFF];
    return ~sum;
}
