/* The kernel for JavaScript. An instance holds one model, which goes when the instance does.
 *
 * The host reads and writes the structures of kernel.h itself, as lists of 32-bit words.
 */
#include "../internal.h"
#include "../utf8.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

_Static_assert(sizeof(textcnn_text) == 2 * 4, "words of a text");
_Static_assert(sizeof(textcnn_zip_entry) == 5 * 4, "words of a zip's entry");
_Static_assert(sizeof(textcnn_members) == 4 * 4, "words of the members");
_Static_assert(sizeof(textcnn_answers) == 3 * 4, "words of the answers");

static textcnn_tokenizer *tokenizer;
static textcnn_workspace *workspace;
static textcnn_network *network;
static textcnn_block block;

void *EXPORT(allocate)(size_t size) { return textcnn_allocate(size, 1); }
void EXPORT(release)(void *memory) { textcnn_release(memory); }

bool EXPORT(find_entry)(const textcnn_text *zip, const char *name, textcnn_zip_entry *entry) {
    return textcnn_find_entry(*zip, name, entry);
}

uint32_t EXPORT(crc32)(const uint8_t *bytes, size_t size) {
    return textcnn_crc32((textcnn_text){bytes, size});
}

bool EXPORT(find_members)(const textcnn_text *zip, textcnn_members *members) {
    return !textcnn_find_members(*zip, members);
}

textcnn_status EXPORT(open_tokenizer)(const textcnn_members *members) {
    textcnn_status status = textcnn_tokenizer_open(members->index, &textcnn_simd128, &tokenizer);
    if (status) return status;
    workspace = textcnn_borrow_workspace(tokenizer);
    return workspace ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
}

textcnn_status EXPORT(open_network)(const textcnn_members *members) {
    return textcnn_network_open(*members, tokenizer, &network);
}

size_t EXPORT(token_count)(void) { return tokenizer->tokens; }
size_t EXPORT(label_count)(void) { return network->labels; }
size_t EXPORT(filter_count)(void) { return network->filters; }
bool EXPORT(is_letter)(uint32_t code_point) { return textcnn_is_letter(code_point); }

textcnn_status EXPORT(begin_text)(const textcnn_text *text, size_t max_tokens, bool with_offsets) {
    return textcnn_begin_text(workspace, *text, max_tokens, with_offsets);
}

size_t EXPORT(next_block)(void) {
    textcnn_next_block(workspace, &block);
    return block.count;
}

const void *EXPORT(block_ids)(void) { return block.ids; }
const void *EXPORT(block_starts)(void) { return block.starts; }
const void *EXPORT(block_ends)(void) { return block.ends; }
bool EXPORT(is_last_block)(void) { return block.is_last; }

bool EXPORT(is_space)(uint32_t code_point) { return is_white_space(code_point); }

size_t EXPORT(decide)(const double *usual, const double *own, size_t labels, const float *scores,
                      int32_t *chosen) {
    return textcnn_decide((textcnn_thresholds){usual, own, labels}, scores, chosen, labels);
}

textcnn_status EXPORT(score)(const textcnn_text *texts, size_t count, size_t max_tokens,
                             textcnn_activation activation, const textcnn_answers *answers) {
    return textcnn_score(network, workspace, texts, count, max_tokens, activation, *answers);
}

void EXPORT(head_row)(size_t label, float *row) { textcnn_head_row(network, label, row); }

textcnn_status EXPORT(feature_map)(size_t branch, const int32_t *ids, size_t count, size_t first,
                                   float *responses, size_t capacity) {
    textcnn_int32s all = {ids, count};
    return textcnn_feature_map(network, branch, all, first, responses, capacity);
}
