/* Texts to scores: tokenize and pool each, then take several through the linear layer together. */

typedef struct {
    Pooling pooling;
    float *pooled; /* [TEXTS_AT_ONCE, filters] */
    float *logits; /* [TEXTS_AT_ONCE, label_stride] */
} Scratch;

INLINE bool lay_out_scratch(const textcnn_network *network, textcnn_workspace *workspace,
                            Scratch *scratch) {
    size_t logits = TEXTS_AT_ONCE * network->label_stride,
           pooled = TEXTS_AT_ONCE * network->filters;
    size_t size = network->lanes * (sizeof(double) + 1) + (logits + pooled) * sizeof(float);
    if (workspace->scratch_size < size) {
        textcnn_release(workspace->scratch);
        workspace->scratch = textcnn_allocate(size, 1);
        workspace->scratch_size = workspace->scratch ? size : 0;
        if (!workspace->scratch) return false;
    }
    scratch->pooling.totals = workspace->scratch;
    scratch->logits = (float *)(scratch->pooling.totals + network->lanes);
    scratch->pooled = scratch->logits + logits;
    scratch->pooling.highest = (uint8_t *)(scratch->pooled + pooled);
    return true;
}

INLINE void pool_text(const textcnn_network *network, textcnn_workspace *workspace,
                      Pooling *pooling, float *pooled) {
    begin_pooling(network, pooling);
    for (;;) {
        textcnn_block block;
        next_block(workspace, &block);
        pool_block(network, pooling, block.ids, block.count);
        if (block.is_last) {
            finish_pooling(network, pooling, block.ids + block.count, pooled);
            return;
        }
        /* The next block's first windows begin with these. */
        memmove(workspace->ids, workspace->ids + block.count, TEXTCNN_MAX_WIDTH * sizeof(int32_t));
    }
}

FUNCTION void classify(const textcnn_network *network, const Scratch *scratch, size_t rows,
                       textcnn_activation activation, float *scores) {
    size_t labels = network->labels;
    multiply(&(Product){
        .inputs = scratch->pooled,
        .weights = network->head_weight,
        .bias = network->head_bias,
        .out = scratch->logits,
        .rows = rows,
        .depth = network->filters,
        .columns = labels,
        .stride = network->label_stride,
    });
    for (size_t row = 0; row < rows; row++) {
        float *logits = scratch->logits + row * network->label_stride;
        if (activation == TEXTCNN_SOFTMAX) softmax(logits, labels);
        if (activation == TEXTCNN_SIGMOID) sigmoid(logits, labels);
        memcpy(scores + row * labels, logits, labels * sizeof(float));
    }
}

FUNCTION textcnn_status score(const textcnn_network *network, textcnn_workspace *workspace,
                              const textcnn_text *texts, size_t count, size_t max_tokens,
                              textcnn_activation activation, float *scores) {
    Scratch scratch;
    if (!lay_out_scratch(network, workspace, &scratch)) return TEXTCNN_NO_MEMORY;
    for (size_t first = 0; first < count; first += TEXTS_AT_ONCE) {
        size_t rows = least(count - first, TEXTS_AT_ONCE);
        for (size_t row = 0; row < rows; row++) {
            float *pooled = scratch.pooled + row * network->filters;
            textcnn_status status =
                textcnn_begin_text(workspace, texts[first + row], max_tokens, false);
            if (status) return status;
            pool_text(network, workspace, &scratch.pooling, pooled);
        }
        classify(network, &scratch, rows, activation, scores + first * network->labels);
    }
    return TEXTCNN_OK;
}

FUNCTION textcnn_status score_ids(const textcnn_network *network, textcnn_workspace *workspace,
                                  textcnn_int32s ids, textcnn_activation activation,
                                  float *scores) {
    Scratch scratch;
    if (!lay_out_scratch(network, workspace, &scratch)) return TEXTCNN_NO_MEMORY;
    const int32_t *values = ids.count ? ids.values : workspace->ids; /* never a null pointer */
    begin_pooling(network, &scratch.pooling);
    pool_block(network, &scratch.pooling, values, ids.count);
    finish_pooling(network, &scratch.pooling, values + ids.count, scratch.pooled);
    classify(network, &scratch, 1, activation, scores);
    return TEXTCNN_OK;
}
