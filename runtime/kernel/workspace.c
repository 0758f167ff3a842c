/* Workspaces, which a tokenizer lends to one call at a time. There is no lock for a fork to leave
 * held. */
#include "internal.h"

static textcnn_workspace *new_workspace(const textcnn_tokenizer *tokenizer) {
    textcnn_workspace *workspace = textcnn_allocate(1, sizeof *workspace);
    if (!workspace) return NULL;
    workspace->tokenizer = tokenizer;
    workspace->words = textcnn_allocate_table(1 << WORD_MEMO_BITS, sizeof(WordMemo));
    if (workspace->words) return workspace;
    textcnn_workspace_free(workspace);
    return NULL;
}

void textcnn_workspace_free(textcnn_workspace *workspace) {
    if (!workspace) return;
    textcnn_release(workspace->words);
    textcnn_release(workspace->of_bytes);
    textcnn_release(workspace->of_tokens);
    textcnn_release(workspace->scratch);
    textcnn_release(workspace);
}

textcnn_workspace *textcnn_borrow_workspace(const textcnn_tokenizer *tokenizer) {
    for (size_t at = 0; at < MOST_IDLE_WORKSPACES; at++) {
        textcnn_workspace *idle = __atomic_exchange_n(&tokenizer->idle[at], NULL, __ATOMIC_ACQUIRE);
        if (idle) return idle;
    }
    return new_workspace(tokenizer);
}

void textcnn_return_workspace(textcnn_workspace *workspace) {
    if (!workspace) return;
    textcnn_workspace **idle = workspace->tokenizer->idle;
    for (size_t at = 0; at < MOST_IDLE_WORKSPACES; at++) {
        textcnn_workspace *none = NULL;
        if (__atomic_compare_exchange_n(&idle[at], &none, workspace, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return;
    }
    textcnn_workspace_free(workspace);
}

textcnn_status textcnn_begin_text(textcnn_workspace *workspace, textcnn_text text,
                                  size_t max_tokens, bool with_offsets) {
    if (with_offsets) {
        if (text.size > INT32_MAX) return TEXTCNN_BAD_ARGUMENT;
        if (!workspace->of_bytes) workspace->of_bytes = textcnn_allocate(1, sizeof(Offsets));
        if (!workspace->of_tokens) workspace->of_tokens = textcnn_allocate(1, sizeof(Offsets));
        if (!workspace->of_bytes || !workspace->of_tokens) return TEXTCNN_NO_MEMORY;
    }
    const uint8_t *end = text.size ? text.bytes + text.size : text.bytes;
    bool drops_noise = workspace->tokenizer->drops_noise && text.size;
    Noise noise = drops_noise ? textcnn_find_noise(text, text.bytes) : (Noise){end, end, false};
    workspace->cursor = (Cursor){
        .text = text,
        .at = text.bytes,
        .end = noise.start,
        .noise = noise,
        .tokens_left = max_tokens,
        .with_offsets = with_offsets,
    };
    return TEXTCNN_OK;
}

void textcnn_next_block(textcnn_workspace *workspace, textcnn_block *block) {
    workspace->tokenizer->set->next_block(workspace, block);
}
