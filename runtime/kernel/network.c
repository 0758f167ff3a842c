/* A network's weights, checked and laid out for scoring. */
#include <float.h>

#include "internal.h"

enum { MOST_FILTERS = 1 << 20, MOST_LABELS = 1 << 20 };
static const uint64_t MOST_TABLE_BYTES = (uint64_t)1 << 30;

static bool all_finite(textcnn_floats numbers) {
    for (size_t at = 0; at < numbers.count; at++)
        if (!(numbers.values[at] >= -FLT_MAX && numbers.values[at] <= FLT_MAX)) return false;
    return true;
}

static bool is_product(size_t count, size_t rows, size_t columns) {
    size_t product;
    return !__builtin_mul_overflow(rows, columns, &product) && count == product;
}

static size_t stride_of(const BranchWeights *weights) {
    size_t filters = weights->bias.count;
    /* A bag of a few filters stays dense, so that its whole table fits the cache. */
    return weights->pooling == TEXTCNN_BAG && filters <= 16 ? filters : round_up(filters, 32);
}

static textcnn_status check_branch(const BranchWeights *weights, size_t dimensions) {
    size_t filters = weights->bias.count;
    size_t widest = weights->pooling == TEXTCNN_BAG ? 1 : TEXTCNN_MAX_WIDTH;
    if ((unsigned)weights->pooling > TEXTCNN_BAG || weights->width < 1 || weights->width > widest)
        return TEXTCNN_BAD_ARGUMENT;
    if (filters < 1 || filters > MOST_FILTERS || weights->step.count != filters ||
        !is_product(weights->weight.count, dimensions, weights->width * filters))
        return TEXTCNN_BAD_ARGUMENT;
    if (!all_finite(weights->weight) || !all_finite(weights->bias) || !all_finite(weights->step))
        return TEXTCNN_BAD_WEIGHTS;
    /* The highest sum must give the highest response. */
    for (size_t filter = 0; filter < filters; filter++)
        if (weights->step.values[filter] < 0) return TEXTCNN_BAD_WEIGHTS;
    return TEXTCNN_OK;
}

static textcnn_status check_head(const Weights *weights, size_t tokens, size_t filters) {
    size_t labels = weights->head_bias.count, steps = weights->head_step.count;
    size_t given = steps ? weights->head_bytes.count : weights->head_weight.count;
    if (!is_product(given, labels, filters) || (steps && steps != labels))
        return TEXTCNN_BAD_ARGUMENT;
    textcnn_int32s shortlists = weights->shortlists;
    if (shortlists.count && (!steps || shortlists.count % tokens || !all_below(shortlists, labels)))
        return TEXTCNN_BAD_ARGUMENT;
    bool finite = all_finite(weights->head_weight) && all_finite(weights->head_bias) &&
                  all_finite(weights->head_step);
    return finite ? TEXTCNN_OK : TEXTCNN_BAD_WEIGHTS;
}

static textcnn_status check_weights(const Weights *weights, size_t tokens) {
    size_t dimensions = weights->embedding.count / tokens, labels = weights->head_bias.count;
    if (!dimensions || weights->embedding.count % tokens) return TEXTCNN_BAD_ARGUMENT;
    size_t filters = 0;
    uint64_t table_bytes = 0;
    for (size_t at = 0; at < weights->branch_count; at++) {
        const BranchWeights *branch = &weights->branches[at];
        textcnn_status status = check_branch(branch, dimensions);
        if (status) return status;
        filters += branch->bias.count;
        table_bytes += (uint64_t)(tokens + 1) * branch->width * stride_of(branch);
        if (filters > MOST_FILTERS || table_bytes > MOST_TABLE_BYTES) return TEXTCNN_BAD_ARGUMENT;
    }
    if (!filters || !labels || labels > MOST_LABELS) return TEXTCNN_BAD_ARGUMENT;
    return check_head(weights, tokens, filters);
}

static textcnn_status add_branch(textcnn_network *network, const BranchWeights *weights,
                                 textcnn_int8s embedding) {
    size_t filters = weights->bias.count, tokens = network->tokenizer->tokens;
    Branch *branch = &network->branches[network->branch_count++];
    *branch = (Branch){
        .pooling = weights->pooling,
        .width = weights->width,
        .filters = filters,
        .smoothing = weights->smoothing,
        .stride = stride_of(weights),
        .row_bytes = weights->width * stride_of(weights),
        .first_filter = network->filters,
        .first_lane = network->lanes,
    };
    network->filters += filters;
    network->lanes += round_up(filters, LINE);
    branch->table = textcnn_allocate_table(tokens + 1, branch->row_bytes);
    branch->zero = textcnn_allocate(3 * filters, sizeof(float));
    if (!branch->table || !branch->zero) return TEXTCNN_NO_MEMORY;
    branch->step = memcpy(branch->zero + filters, weights->step.values, filters * sizeof(float));
    branch->bias = memcpy(branch->step + filters, weights->bias.values, filters * sizeof(float));
    return network->tokenizer->set->fold(branch, embedding, tokens, weights->weight.values);
}

static float head_weight_at(const Weights *weights, size_t label, size_t place) {
    if (!weights->head_step.count) return weights->head_weight.values[place];
    return weights->head_bytes.values[place] * weights->head_step.values[label];
}

static textcnn_status add_head(textcnn_network *network, const Weights *weights) {
    size_t labels = network->labels = weights->head_bias.count;
    size_t stride = network->label_stride = round_up(labels, 16);
    network->head_weight = textcnn_allocate(network->filters, stride * sizeof(float));
    network->head_bias = textcnn_allocate(stride, sizeof(float));
    if (!network->head_weight || !network->head_bias) return TEXTCNN_NO_MEMORY;
    for (size_t label = labels; label < stride; label++)
        network->head_bias[label] = LOGIT_OF_NO_LABEL;
    memcpy(network->head_bias, weights->head_bias.values, labels * sizeof(float));
    for (size_t label = 0; label < labels; label++)
        for (size_t filter = 0; filter < network->filters; filter++)
            network->head_weight[filter * stride + label] =
                head_weight_at(weights, label, label * network->filters + filter);
    return TEXTCNN_OK;
}

static textcnn_status add_shortlists(textcnn_network *network, const Weights *weights) {
    size_t listed = weights->shortlists.count, labels = network->labels, filters = network->filters;
    if (!listed) return TEXTCNN_OK;
    Shortlists *lists = &network->shortlists;
    lists->length = listed / network->tokenizer->tokens;
    lists->row_bytes = round_up(filters, LINE);
    lists->labels = textcnn_allocate_table(listed, sizeof(int32_t));
    lists->rows = textcnn_allocate_table(labels, lists->row_bytes);
    lists->steps = textcnn_allocate(labels, sizeof(float));
    if (!lists->labels || !lists->rows || !lists->steps) return TEXTCNN_NO_MEMORY;
    memcpy(lists->labels, weights->shortlists.values, listed * sizeof(int32_t));
    memcpy(lists->steps, weights->head_step.values, labels * sizeof(float));
    for (size_t label = 0; label < labels; label++)
        memcpy(lists->rows + label * lists->row_bytes, weights->head_bytes.values + label * filters,
               filters);
    return TEXTCNN_OK;
}

textcnn_status textcnn_network_new(const Weights *weights, const textcnn_tokenizer *tokenizer,
                                   textcnn_network **made) {
    textcnn_status status = check_weights(weights, tokenizer->tokens);
    if (status) return status;
    textcnn_network *network = textcnn_allocate(1, sizeof *network);
    if (!network) return TEXTCNN_NO_MEMORY;
    network->tokenizer = tokenizer;
    network->branches = textcnn_allocate(weights->branch_count, sizeof(Branch));
    if (!network->branches) status = TEXTCNN_NO_MEMORY;
    for (size_t at = 0; at < weights->branch_count && !status; at++)
        status = add_branch(network, &weights->branches[at], weights->embedding);
    if (!status) status = add_head(network, weights);
    if (!status) status = add_shortlists(network, weights);
    if (status) textcnn_network_free(network);
    else *made = network;
    return status;
}

void textcnn_network_free(textcnn_network *network) {
    if (!network) return;
    for (size_t at = 0; at < network->branch_count; at++) {
        textcnn_release(network->branches[at].table);
        textcnn_release(network->branches[at].zero);
    }
    textcnn_release(network->branches);
    textcnn_release(network->head_weight);
    textcnn_release(network->head_bias);
    textcnn_release(network->shortlists.labels);
    textcnn_release(network->shortlists.rows);
    textcnn_release(network->shortlists.steps);
    textcnn_release(network);
}

size_t textcnn_network_labels(const textcnn_network *network) { return network->labels; }
size_t textcnn_network_filters(const textcnn_network *network) { return network->filters; }

void textcnn_head_row(const textcnn_network *network, size_t label, float *row) {
    for (size_t filter = 0; filter < network->filters; filter++)
        row[filter] = network->head_weight[filter * network->label_stride + label];
    row[network->filters] = network->head_bias[label];
}

textcnn_status textcnn_score(const textcnn_network *network, textcnn_workspace *workspace,
                             const textcnn_text *texts, size_t count, size_t max_tokens,
                             textcnn_activation activation, textcnn_answers answers) {
    if (workspace->tokenizer != network->tokenizer) return TEXTCNN_BAD_ARGUMENT;
    if (answers.labels ? !answers.width : answers.width != network->labels)
        return TEXTCNN_BAD_ARGUMENT;
    const textcnn_instruction_set *set = network->tokenizer->set;
    return set->score(network, workspace, texts, count, max_tokens, activation, answers);
}

textcnn_status textcnn_score_ids(const textcnn_network *network, textcnn_workspace *workspace,
                                 textcnn_int32s ids, textcnn_activation activation, float *scores) {
    if (!all_below(ids, network->tokenizer->tokens)) return TEXTCNN_BAD_ARGUMENT;
    return network->tokenizer->set->score_ids(network, workspace, ids, activation, scores);
}
