/* The kernel behind a pipe, so that Python can test a build for another processor.
 *
 * Every message is a 32-bit size and so many bytes.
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

static void send(const void *bytes, size_t size) {
    uint32_t whole = (uint32_t)size;
    fwrite(&whole, sizeof whole, 1, stdout);
    fwrite(bytes, 1, size, stdout);
    fflush(stdout);
}

static void check(textcnn_status status) {
    if (status) exit(10 + (int)status);
}

static textcnn_tokenizer *receive_tokenizer(void) {
#ifdef __x86_64__
    const textcnn_instruction_set *set = &textcnn_avx512;
#else
    const textcnn_instruction_set *set = textcnn_instruction_set_at(0);
#endif
    send(set->name, strlen(set->name));
    textcnn_tokenizer *tokenizer = NULL;
    check(textcnn_tokenizer_open(receive(), set, &tokenizer));
    return tokenizer;
}

static textcnn_network *receive_network(const textcnn_tokenizer *tokenizer) {
    textcnn_network *network = NULL;
    check(textcnn_network_open((textcnn_members){.index = receive()}, tokenizer, &network));
    return network;
}

/* For each network and text: the ids a block at a time, an empty result, and three sets of scores.
 */
int main(void) {
    enum { COPIES = 5 }; /* a tile of the linear layer, and a lone row */
    textcnn_tokenizer *tokenizer = receive_tokenizer();
    textcnn_workspace *workspace = textcnn_borrow_workspace(tokenizer);
    for (;;) {
        textcnn_network *network = receive_network(tokenizer);
        textcnn_text text = receive(), texts[COPIES] = {text, text, text, text, text};
        check(textcnn_begin_text(workspace, text, TEXTCNN_ALL_TOKENS, false));
        for (textcnn_block block = {.is_last = false}; !block.is_last;) {
            textcnn_next_block(workspace, &block);
            if (block.count) send(block.ids, block.count * sizeof(int32_t));
        }
        send("", 0);
        size_t size = COPIES * textcnn_network_labels(network) * sizeof(float);
        float *scores = malloc(size);
        for (int activation = 0; activation < 3; activation++) {
            check(textcnn_score(network, workspace, texts, COPIES, TEXTCNN_ALL_TOKENS,
                                (textcnn_activation)activation,
                                (textcnn_answers){scores, NULL, textcnn_network_labels(network)}));
            send(scores, size);
        }
        free(scores);
        textcnn_network_free(network);
    }
}
