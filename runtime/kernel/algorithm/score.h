/* Texts to scores: tokenize and pool each, then take several through the linear layer together. */

typedef struct {
    Pooling pooling;
    float *pooled; /* [TEXTS_AT_ONCE, filters] */
    float *logits; /* [TEXTS_AT_ONCE, label_stride] */
    /* For shortlists. */
    uint64_t *marks; /* a bit for each label */
    int32_t *candidates;
    float *dealt;
} Scratch;

INLINE bool lay_out_scratch(const textcnn_network *network, textcnn_workspace *workspace,
                            Scratch *scratch) {
    size_t logits = TEXTS_AT_ONCE * network->label_stride,
           pooled = TEXTS_AT_ONCE * network->filters;
    size_t marks = network->label_stride / 64 + 1, dealt = network->shortlists.row_bytes;
    size_t size = network->lanes * (sizeof(double) + 1) + marks * sizeof(uint64_t) +
                  (logits + pooled + dealt + network->labels) * sizeof(float);
    if (workspace->scratch_size < size) {
        textcnn_release(workspace->scratch);
        workspace->scratch = textcnn_allocate(size, 1);
        workspace->scratch_size = workspace->scratch ? size : 0;
        if (!workspace->scratch) return false;
    }
    scratch->pooling.totals = workspace->scratch;
    scratch->logits = (float *)(scratch->pooling.totals + network->lanes);
    scratch->pooled = scratch->logits + logits;
    scratch->marks = (uint64_t *)(scratch->pooled + pooled);
    scratch->dealt = (float *)(scratch->marks + marks);
    scratch->candidates = (int32_t *)(scratch->dealt + dealt);
    scratch->pooling.highest = (uint8_t *)(scratch->candidates + network->labels);
    return true;
}

/* Returns the ids of its last block. */
INLINE textcnn_int32s pool_text(const textcnn_network *network, textcnn_workspace *workspace,
                                Pooling *pooling, float *pooled) {
    begin_pooling(network, pooling);
    for (;;) {
        textcnn_block block;
        next_block(workspace, &block);
        pool_block(network, pooling, block.ids, block.count);
        if (block.is_last) {
            finish_pooling(network, pooling, block.ids + block.count, pooled);
            return (textcnn_int32s){block.ids, block.count};
        }
        /* The next block's first windows begin with these. */
        memmove(workspace->ids, workspace->ids + block.count, TEXTCNN_MAX_WIDTH * sizeof(int32_t));
    }
}

INLINE void activate(float *logits, size_t count, textcnn_activation activation) {
    if (activation == TEXTCNN_SIGMOID) sigmoid(logits, count);
    else if (activation) softmax(logits, count, activation == TEXTCNN_OPEN_SOFTMAX);
}

/* The scores are those of the `candidates` or, without them, of all labels. */
FUNCTION void write_best(const float *scores, size_t count, const int32_t *candidates,
                         textcnn_answers best) {
    Heap heap = {scores, best.labels, 0, best.width};
    float to_beat = -__builtin_inff();
    for (size_t at = 0; at < count; at++) {
        if (LIKELY(scores[at] < to_beat)) continue;
        offer(&heap, (int32_t)at);
        if (heap.count == heap.capacity) to_beat = scores[heap.labels[0]];
    }
    sort_best_first(heap);
    for (size_t place = 0; place < best.width; place++) {
        int32_t at = place < heap.count ? best.labels[place] : TEXTCNN_NO_LABEL;
        best.scores[place] = at < 0 ? 0 : scores[at];
        best.labels[place] = at >= 0 && candidates ? candidates[at] : at;
    }
}

/* `rows` says whose answers each row of pooled values gives. */
FUNCTION void classify(const textcnn_network *network, const Scratch *scratch, const size_t *rows,
                       size_t count, textcnn_activation activation, textcnn_answers answers) {
    size_t labels = network->labels;
    multiply(&(Product){
        .inputs = scratch->pooled,
        .weights = network->head_weight,
        .bias = network->head_bias,
        .out = scratch->logits,
        .rows = count,
        .depth = network->filters,
        .columns = labels,
        .stride = network->label_stride,
    });
    for (size_t at = 0; at < count; at++) {
        float *scores = scratch->logits + at * network->label_stride;
        textcnn_answers own = textcnn_answers_from(answers, rows[at]);
        activate(scores, labels, activation);
        if (own.labels) write_best(scores, labels, NULL, own);
        else memcpy(own.scores, scores, labels * sizeof(float));
    }
}

/* Returns false if the text needs all labels scored. */
FUNCTION bool classify_by_shortlists(const textcnn_network *network, const Scratch *scratch,
                                     textcnn_int32s ids, const float *pooled,
                                     textcnn_activation activation, textcnn_answers best) {
    if (ids.count != scratch->pooling.tokens || ids.count > MOST_SHORTLISTED_TOKENS) return false;
    size_t count = list_candidates(network, ids, scratch->marks, scratch->candidates);
    if (count < best.width) return false;
    deal_to_lanes(network, pooled, scratch->dealt);
    score_candidates(network, scratch->dealt, (textcnn_int32s){scratch->candidates, count},
                     scratch->logits);
    activate(scratch->logits, count, activation);
    write_best(scratch->logits, count, scratch->candidates, best);
    return true;
}

FUNCTION textcnn_status score(const textcnn_network *network, textcnn_workspace *workspace,
                              const textcnn_text *texts, size_t count, size_t max_tokens,
                              textcnn_activation activation, textcnn_answers answers) {
    Scratch scratch;
    if (!lay_out_scratch(network, workspace, &scratch)) return TEXTCNN_NO_MEMORY;
    bool takes_shortlists =
        network->shortlists.labels && answers.labels && answers.width <= MOST_SHORTLISTED_PLACES;
    size_t rows[TEXTS_AT_ONCE], waiting = 0;
    for (size_t row = 0; row < count; row++) {
        textcnn_status status = textcnn_begin_text(workspace, texts[row], max_tokens, false);
        if (status) return status;
        float *pooled = scratch.pooled + waiting * network->filters;
        textcnn_int32s ids = pool_text(network, workspace, &scratch.pooling, pooled);
        if (takes_shortlists && classify_by_shortlists(network, &scratch, ids, pooled, activation,
                                                       textcnn_answers_from(answers, row)))
            continue;
        rows[waiting++] = row;
        if (waiting < TEXTS_AT_ONCE) continue;
        classify(network, &scratch, rows, waiting, activation, answers);
        waiting = 0;
    }
    if (waiting) classify(network, &scratch, rows, waiting, activation, answers);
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
    textcnn_answers answers = {scores, NULL, network->labels};
    classify(network, &scratch, &(size_t){0}, 1, activation, answers);
    return TEXTCNN_OK;
}
