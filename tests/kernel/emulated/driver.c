/* The kernel behind a pipe, so that Python can test a build for another processor.
 *
 * Every message is a 32-bit size and so many bytes. The driver's own begin with a letter: J and N
 * ask the host, and R is a result.
 */
#include <stdio.h>

#include "internal.h"

static textcnn_text receive(void) {
    uint32_t size;
    if (fread(&size, sizeof size, 1, stdin) != 1) exit(0);
    uint8_t *bytes = malloc(size + 1); /* kept until the process ends */
    if (!bytes || fread(bytes, 1, size, stdin) != size) exit(1);
    return (textcnn_text){bytes, size};
}

static textcnn_int32s receive_int32s(void) {
    textcnn_text message = receive();
    return (textcnn_int32s){(const void *)message.bytes, message.size / 4};
}

static textcnn_floats receive_floats(void) {
    textcnn_text message = receive();
    return (textcnn_floats){(const void *)message.bytes, message.size / 4};
}

static int32_t receive_number(void) { return receive_int32s().values[0]; }

static void send(char kind, const void *bytes, size_t size) {
    uint32_t whole = (uint32_t)size + 1;
    fwrite(&whole, sizeof whole, 1, stdout);
    putchar(kind);
    fwrite(bytes, 1, size, stdout);
    fflush(stdout);
}

static int joins_previous(void *context, uint32_t code_point) {
    (void)context;
    send('J', &code_point, sizeof code_point);
    return receive_number();
}

static ptrdiff_t normalize(void *context, textcnn_text cluster, uint8_t *normal, size_t capacity) {
    (void)context;
    send('N', cluster.bytes, cluster.size);
    textcnn_text answer = receive();
    memcpy(normal, answer.bytes, least(answer.size, capacity));
    return (ptrdiff_t)answer.size;
}

static void check(textcnn_status status) {
    if (status) exit(10 + (int)status);
}

static textcnn_tokenizer *receive_tokenizer(void) {
    textcnn_vocabulary vocabulary;
    vocabulary.spellings = receive();
    vocabulary.spelling_ends = receive_int32s();
    vocabulary.merges = receive_int32s();
    vocabulary.byte_ids = receive_int32s();
    vocabulary.unknown = receive_number();
    textcnn_int32s markers = receive_int32s();
    vocabulary.start = markers.values[0];
    vocabulary.end = markers.values[1];
    vocabulary.lowercase = receive_number();
#ifdef __x86_64__
    const textcnn_instruction_set *set = &textcnn_avx512;
#else
    const textcnn_instruction_set *set = textcnn_instruction_set_at(0);
#endif
    send('R', set->name, strlen(set->name));
    textcnn_tokenizer *tokenizer = NULL;
    check(textcnn_tokenizer_new(&vocabulary, (textcnn_host){NULL, joins_previous, normalize}, set,
                                &tokenizer));
    return tokenizer;
}

static textcnn_network *receive_network(const textcnn_tokenizer *tokenizer) {
    textcnn_branch_weights branches[8];
    textcnn_weights weights = {.branches = branches};
    textcnn_text embedding = receive();
    weights.embedding = (textcnn_int8s){(const int8_t *)embedding.bytes, embedding.size};
    weights.head_weight = receive_floats();
    weights.head_bias = receive_floats();
    weights.branch_count = least((size_t)receive_number(), 8);
    for (size_t at = 0; at < weights.branch_count; at++) {
        branches[at].pooling = (textcnn_pooling)receive_number();
        branches[at].width = (size_t)receive_number();
        branches[at].smoothing = (size_t)receive_number();
        branches[at].weight = receive_floats();
        branches[at].bias = receive_floats();
        branches[at].step = receive_floats();
    }
    textcnn_network *network = NULL;
    check(textcnn_network_new(&weights, tokenizer, &network));
    return network;
}

/* For each network and text: the ids a block at a time, an empty result, and three sets of scores.
 */
int main(void) {
    enum { COPIES = 5 }; /* a tile of the linear layer, and a lone row */
    textcnn_tokenizer *tokenizer = receive_tokenizer();
    textcnn_workspace *workspace = textcnn_workspace_new(tokenizer);
    for (;;) {
        textcnn_network *network = receive_network(tokenizer);
        textcnn_text text = receive(), texts[COPIES] = {text, text, text, text, text};
        check(textcnn_begin_text(workspace, text, TEXTCNN_ALL_TOKENS, false));
        for (textcnn_block block = {.is_last = false}; !block.is_last;) {
            check(textcnn_next_block(workspace, &block));
            if (block.count) send('R', block.ids, block.count * sizeof(int32_t));
        }
        send('R', "", 0);
        size_t size = COPIES * textcnn_label_count(network) * sizeof(float);
        float *scores = malloc(size);
        for (int activation = 0; activation < 3; activation++) {
            check(textcnn_score(network, workspace, texts, COPIES, TEXTCNN_ALL_TOKENS,
                                (textcnn_activation)activation, scores));
            send('R', scores, size);
        }
        free(scores);
        textcnn_network_free(network);
    }
}
