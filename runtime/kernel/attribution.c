/* Attributing a logit to windows of the text: logit = bias + sum of pooled * weight. */
#include "phrases.h"

/* A text's way through the network. */
typedef struct {
    const textcnn_network *network;
    size_t tokens;
    int32_t *ids, *starts, *ends; /* by token */
    int32_t *entries;             /* by token: where its latest window is in the list, from 1 */
    float *row;                   /* by filter, as are the rest */
    double *weights, *pooled, *highest;
    int64_t *winners;
    Spans windows;
} Attribution;

/* Returns the number of tokens. With an attribution that has room, it writes them too. */
static size_t locate_tokens(textcnn_workspace *workspace, Attribution *attribution) {
    size_t count = 0;
    for (textcnn_block block = {.is_last = false}; !block.is_last; count += block.count) {
        textcnn_next_block(workspace, &block);
        if (!attribution) continue;
        memcpy(attribution->ids + count, block.ids, block.count * sizeof(int32_t));
        memcpy(attribution->starts + count, block.starts, block.count * sizeof(int32_t));
        memcpy(attribution->ends + count, block.ends, block.count * sizeof(int32_t));
    }
    return count;
}

static bool make_room(Attribution *attribution) {
    const textcnn_network *network = attribution->network;
    size_t tokens = attribution->tokens, filters = network->filters;
    attribution->ids = textcnn_allocate(tokens, 4 * sizeof(int32_t));
    attribution->row = textcnn_allocate(filters + 1, sizeof(float));
    attribution->weights = textcnn_allocate(filters, 3 * sizeof(double));
    attribution->winners = textcnn_allocate(filters, sizeof(int64_t));
    attribution->windows.items = textcnn_allocate(tokens + filters, sizeof(textcnn_phrase));
    if (!attribution->ids || !attribution->row || !attribution->weights) return false;
    attribution->starts = attribution->ids + tokens;
    attribution->ends = attribution->starts + tokens;
    attribution->entries = attribution->ends + tokens;
    attribution->pooled = attribution->weights + filters;
    attribution->highest = attribution->pooled + filters;
    return attribution->winners && attribution->windows.items;
}

static textcnn_status run_network(Attribution *attribution, textcnn_workspace *workspace,
                                  textcnn_text text, size_t max_tokens) {
    textcnn_status status = textcnn_begin_text(workspace, text, max_tokens, false);
    if (status) return status;
    attribution->tokens = locate_tokens(workspace, NULL);
    if (!make_room(attribution)) return TEXTCNN_NO_MEMORY;
    status = textcnn_begin_text(workspace, text, max_tokens, true);
    if (status) return status;
    textcnn_int32s ids = {attribution->ids, locate_tokens(workspace, attribution)};
    return textcnn_winners(attribution->network, ids, attribution->pooled, attribution->highest,
                           attribution->winners);
}

static void add_weights(Attribution *attribution, int32_t label, double sign) {
    const textcnn_network *network = attribution->network;
    textcnn_head_row(network, (size_t)label, attribution->row);
    for (size_t filter = 0; filter < network->filters; filter++)
        attribution->weights[filter] += sign * attribution->row[filter];
}

/* A window that holds only padding covers no characters. */
static void add_window(Attribution *attribution, size_t first, size_t width, double contribution) {
    if (first >= attribution->tokens) return;
    size_t last = least(first + width, attribution->tokens) - 1;
    attribution->windows.items[attribution->windows.count++] = (textcnn_phrase){
        (size_t)attribution->starts[first], (size_t)attribution->ends[last], contribution};
}

/* What a token adds through one bag, whose filters all read every token. */
static double share_of_bag(Attribution *attribution, size_t position, size_t token) {
    const textcnn_network *network = attribution->network;
    const Branch *branch = &network->branches[position];
    textcnn_int32s alone = {attribution->ids + token, 1};
    textcnn_feature_map(network, position, alone, 0, attribution->row, branch->filters);
    double total = 0;
    for (size_t filter = 0; filter < branch->filters; filter++)
        total += attribution->row[filter] * attribution->weights[branch->first_filter + filter];
    return total / ((double)attribution->tokens + (double)branch->smoothing);
}

/* Filters that the same window wins become one entry, so that there are few to sort. */
static void add_winning_windows(Attribution *attribution, const Branch *branch) {
    Spans *windows = &attribution->windows;
    size_t end = branch->first_filter + branch->filters, before = windows->count;
    for (size_t filter = branch->first_filter; filter < end; filter++) {
        size_t first = (size_t)attribution->winners[filter];
        double contribution = attribution->pooled[filter] * attribution->weights[filter];
        if (first >= attribution->tokens) continue;
        size_t entry = (size_t)attribution->entries[first];
        if (entry > before) windows->items[entry - 1].contribution += contribution;
        else {
            add_window(attribution, first, branch->width, contribution);
            attribution->entries[first] = (int32_t)windows->count;
        }
    }
}

static void list_windows(Attribution *attribution) {
    const textcnn_network *network = attribution->network;
    bool has_bag = false;
    for (size_t position = 0; position < network->branch_count; position++) {
        const Branch *branch = &network->branches[position];
        has_bag |= branch->pooling == TEXTCNN_BAG;
        if (branch->pooling != TEXTCNN_BAG) add_winning_windows(attribution, branch);
    }
    for (size_t token = 0; has_bag && token < attribution->tokens; token++) {
        double share = 0;
        for (size_t position = 0; position < network->branch_count; position++)
            if (network->branches[position].pooling == TEXTCNN_BAG)
                share += share_of_bag(attribution, position, token);
        add_window(attribution, token, 1, share);
    }
}

textcnn_status textcnn_find_phrases(const textcnn_network *network, textcnn_workspace *workspace,
                                    textcnn_text text, textcnn_question question,
                                    textcnn_phrase *phrases, size_t *count) {
    Spans strongest = {phrases, *count};
    *count = 0;
    if (question.label < 0 || (size_t)question.label >= network->labels)
        return TEXTCNN_BAD_ARGUMENT;
    Attribution attribution = {.network = network};
    textcnn_status status = run_network(&attribution, workspace, text, question.max_tokens);
    double sign = question.against ? -1 : 1;
    if (!status) {
        add_weights(&attribution, question.label, sign);
        /* Of two rival labels, each one's logit is its margin over the other. */
        if (question.activation == TEXTCNN_SOFTMAX && network->labels == 2)
            add_weights(&attribution, 1 - question.label, -sign);
        list_windows(&attribution);
        status = textcnn_strongest_phrases(text, attribution.windows, &strongest);
    }
    if (!status) *count = strongest.count;
    for (size_t at = 0; at < *count; at++) phrases[at].contribution *= sign;
    textcnn_release(attribution.ids);
    textcnn_release(attribution.row);
    textcnn_release(attribution.weights);
    textcnn_release(attribution.winners);
    textcnn_release(attribution.windows.items);
    return status;
}
