/* The kernel for JavaScript. An instance holds one model, which goes when the instance does.
 *
 * The host writes the structures of textcnn.h itself, as lists of 32-bit words.
 */
#include "../internal.h"

#define EXPORT(name) __attribute__((export_name(#name))) name
#define IMPORT(name) __attribute__((import_module("host"), import_name(#name))) name

_Static_assert(sizeof(textcnn_text) == 2 * 4, "words of a text");
_Static_assert(sizeof(textcnn_vocabulary) == 12 * 4, "words of a vocabulary");
_Static_assert(sizeof(textcnn_branch_weights) == 9 * 4, "words of a branch");
_Static_assert(sizeof(textcnn_weights) == 8 * 4, "words of the weights");
_Static_assert(sizeof(textcnn_block) == 5 * 4, "words of a block");

int IMPORT(joins_previous)(uint32_t code_point);
ptrdiff_t IMPORT(normalize)(const uint8_t *cluster, size_t size, uint8_t *normal, size_t capacity);

static textcnn_tokenizer *tokenizer;
static textcnn_workspace *workspace;
static textcnn_network *network;

static int host_joins_previous(void *context, uint32_t code_point) {
    (void)context;
    return joins_previous(code_point);
}

static ptrdiff_t host_normalize(void *context, textcnn_text cluster, uint8_t *normal,
                                size_t capacity) {
    (void)context;
    return normalize(cluster.bytes, cluster.size, normal, capacity);
}

void *EXPORT(allocate)(size_t size) { return textcnn_allocate(size, 1); }
void EXPORT(release)(void *memory) { textcnn_release(memory); }

textcnn_status EXPORT(open_tokenizer)(const textcnn_vocabulary *vocabulary) {
    textcnn_host host = {NULL, host_joins_previous, host_normalize};
    textcnn_status status = textcnn_tokenizer_new(vocabulary, host, &textcnn_simd128, &tokenizer);
    if (status) return status;
    workspace = textcnn_workspace_new(tokenizer);
    return workspace ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
}

textcnn_status EXPORT(open_network)(const textcnn_weights *weights) {
    return textcnn_network_new(weights, tokenizer, &network);
}

textcnn_status EXPORT(begin_text)(const textcnn_text *text, size_t max_tokens, bool with_offsets) {
    return textcnn_begin_text(workspace, *text, max_tokens, with_offsets);
}

textcnn_status EXPORT(next_block)(textcnn_block *block) {
    return textcnn_next_block(workspace, block);
}

textcnn_status EXPORT(score)(const textcnn_text *texts, size_t count, size_t max_tokens,
                             textcnn_activation activation, float *scores) {
    return textcnn_score(network, workspace, texts, count, max_tokens, activation, scores);
}

textcnn_status EXPORT(feature_map)(size_t branch, const int32_t *ids, size_t count, size_t first,
                                   float *responses, size_t capacity) {
    textcnn_int32s all = {ids, count};
    return textcnn_feature_map(network, branch, all, first, responses, capacity);
}
