/* The tokenizer and the network, from an index. */
#include "index.h"

textcnn_status textcnn_tokenizer_open(textcnn_text bytes, const textcnn_instruction_set *set,
                                      textcnn_tokenizer **made) {
    Index index = textcnn_open_index((textcnn_members){.index = bytes});
    Vocabulary vocabulary;
    vocabulary.spellings = read_bytes(&index, "token.bytes");
    vocabulary.spelling_ends = read_int32s(&index, "token.ends");
    vocabulary.merges = read_int32s(&index, "merges");
    vocabulary.byte_ids = read_int32s(&index, "byte_ids");
    vocabulary.folds = read_int32s(&index, "folds");
    vocabulary.unknown = read_number(&index, "unknown");
    vocabulary.start = read_number(&index, "start");
    vocabulary.end = read_number(&index, "end");
    vocabulary.lowercase = read_number(&index, "lowercase");
    vocabulary.drops_invisible = read_number(&index, "drops_invisible");
    vocabulary.marks_ends = read_number(&index, "marks_ends");
    vocabulary.drops_noise = textcnn_has_array(&index, "drops_noise");
    if (!index.status) index.status = textcnn_tokenizer_new(&vocabulary, set, made);
    textcnn_close_index(&index);
    return index.status;
}

/* `shape` has its pooling, width and smoothing. */
static void read_branch(Index *index, size_t position, const int32_t *shape,
                        BranchWeights *branch) {
    require(index, all_below((textcnn_int32s){shape, 3}, INT32_MAX) && shape[0] <= TEXTCNN_BAG);
    if (index->status) return;
    branch->pooling = (textcnn_pooling)shape[0];
    branch->width = (size_t)shape[1];
    branch->smoothing = (size_t)shape[2];
    branch->weight = read_floats(index, "branch.weight", position);
    branch->bias = read_floats(index, "branch.bias", position);
    branch->step = read_floats(index, "branch.step", position);
}

static void read_head(Index *index, Weights *weights) {
    weights->head_bias = read_floats(index, "head.bias", 0);
    if (textcnn_has_array(index, "head.step")) {
        weights->head_step = read_floats(index, "head.step", 0);
        weights->head_bytes = read_int8s(index, "head.weight");
    } else {
        weights->head_weight = read_floats(index, "head.weight", 0);
    }
    if (textcnn_has_array(index, "shortlists"))
        weights->shortlists = read_int32s(index, "shortlists");
}

textcnn_status textcnn_network_open(textcnn_members members, const textcnn_tokenizer *tokenizer,
                                    textcnn_network **made) {
    Index index = textcnn_open_index(members);
    textcnn_int32s shapes = read_int32s(&index, "branches");
    require(&index, shapes.count % 3 == 0 && shapes.count <= index.entries);
    size_t count = index.status ? 0 : shapes.count / 3;
    BranchWeights *branches = textcnn_allocate(count, sizeof *branches);
    if (!branches) index.status = TEXTCNN_NO_MEMORY;
    for (size_t at = 0; at < count && !index.status; at++)
        read_branch(&index, at, shapes.values + 3 * at, &branches[at]);

    Weights weights = {.branches = branches, .branch_count = count};
    weights.embedding = read_int8s(&index, "embedding");
    read_head(&index, &weights);
    if (!index.status) index.status = textcnn_network_new(&weights, tokenizer, made);
    textcnn_release(branches);
    textcnn_close_index(&index);
    return index.status;
}
