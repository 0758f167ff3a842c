/* From a file's bytes to the two members that the kernel reads. */
#include "index.h"

#define REWRITE_IT "Rewrite it with `textcnn upgrade OLD.textcnn -o NEW.textcnn`."

enum { STORED = 0 };
static const char BROKEN[] = "the file is truncated or damaged. Copy it again.";
/* In the order of the index's checksums. */
static const char *const DEFINING[] = {"manifest.json", "tokenizer.json", "model.onnx",
                                       "head.onnx",     "explain.onnx",   "probes.json"};

/* The kernel reads no JSON. This shows that the index was made from the members beside it. */
static bool is_current(textcnn_text zip, textcnn_members members) {
    Index index = textcnn_open_index(members);
    textcnn_int32s checksums = read_int32s(&index, "checksums");
    bool current = checksums.count == COUNT_OF(DEFINING);
    for (size_t at = 0; current && at < checksums.count; at++) {
        textcnn_zip_entry entry;
        current = textcnn_find_entry(zip, DEFINING[at], &entry) &&
                  entry.checksum == (uint32_t)checksums.values[at];
    }
    textcnn_close_index(&index);
    return current;
}

const char *textcnn_find_members(textcnn_text zip, textcnn_members *members) {
    if (zip.size < 4 || memcmp(zip.bytes, "PK\3\4", 4))
        return "not a textcnn model. `textcnn train` writes one.";
    if (zip.size > TEXTCNN_MAX_FILE_BYTES) return "the file is past the limit of 512 MiB.";
    textcnn_zip_entry index, graph;
    if (!textcnn_find_entry(zip, "model.onnx", &graph))
        return "not a textcnn model, or a truncated one. Copy it again.";
    if (!textcnn_find_entry(zip, "kernel.bin", &index))
        return "the model is of an earlier format. " REWRITE_IT;
    if (index.method != STORED || graph.method != STORED)
        return "the model was unzipped and compressed again. " REWRITE_IT;
    if (textcnn_crc32(index.stored) != index.checksum) return BROKEN;
    if (textcnn_index_version(index.stored) > NEWEST_FORMAT)
        return "the model is of a newer format. Upgrade textcnn.";
    if (textcnn_crc32(graph.stored) != graph.checksum) return BROKEN;
    *members = (textcnn_members){index.stored, graph.stored};
    return is_current(zip, *members) ? NULL : "the model was changed after export. " REWRITE_IT;
}
