/* Attributing a logit to windows of the text: logit = bias + sum of pooled * weight. */
#include "model.h"
#include "phrases.h"

/* A text's way through the network. */
typedef struct {
    const textcnn_model *model;
    size_t tokens;
    int32_t *ids, *starts, *ends; /* by token */
    float *scores;                /* by label */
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
    const textcnn_network *network = attribution->model->network;
    size_t tokens = attribution->tokens, filters = network->filters;
    attribution->ids = textcnn_allocate(tokens, 3 * sizeof(int32_t));
    attribution->scores = textcnn_allocate(network->labels + filters + 1, sizeof(float));
    attribution->weights = textcnn_allocate(filters, 3 * sizeof(double));
    attribution->winners = textcnn_allocate(filters, sizeof(int64_t));
    attribution->windows.items = textcnn_allocate(tokens + filters, sizeof(textcnn_phrase));
    if (!attribution->ids || !attribution->scores || !attribution->weights) return false;
    attribution->starts = attribution->ids + tokens;
    attribution->ends = attribution->starts + tokens;
    attribution->row = attribution->scores + network->labels;
    attribution->pooled = attribution->weights + filters;
    attribution->highest = attribution->pooled + filters;
    return attribution->winners && attribution->windows.items;
}

static textcnn_status run_network(Attribution *attribution, textcnn_workspace *workspace,
                                  textcnn_text text) {
    const textcnn_model *model = attribution->model;
    textcnn_status status = textcnn_begin_text(workspace, text, TEXTCNN_ALL_TOKENS, false);
    if (status) return status;
    attribution->tokens = locate_tokens(workspace, NULL);
    if (!make_room(attribution)) return TEXTCNN_NO_MEMORY;
    status = textcnn_begin_text(workspace, text, TEXTCNN_ALL_TOKENS, true);
    if (status) return status;
    textcnn_int32s ids = {attribution->ids, locate_tokens(workspace, attribution)};
    status = textcnn_score_ids(model->network, workspace, ids, activation_of(model),
                               attribution->scores);
    if (status) return status;
    return textcnn_winners(model->network, ids, attribution->pooled, attribution->highest,
                           attribution->winners);
}

static int32_t answer_or_best(const textcnn_model *model, const float *scores) {
    int32_t answer;
    bool has_one =
        model->task != TEXTCNN_NUMERIC && textcnn_decide(thresholds_of(model), scores, &answer, 1);
    return has_one ? answer : textcnn_best_label(scores, model->label_count);
}

static void add_weights(Attribution *attribution, int32_t label, double sign) {
    const textcnn_network *network = attribution->model->network;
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
    const textcnn_network *network = attribution->model->network;
    const Branch *branch = &network->branches[position];
    textcnn_int32s alone = {attribution->ids + token, 1};
    textcnn_feature_map(network, position, alone, 0, attribution->row, branch->filters);
    double total = 0;
    for (size_t filter = 0; filter < branch->filters; filter++)
        total += attribution->row[filter] * attribution->weights[branch->first_filter + filter];
    return total / ((double)attribution->tokens + (double)branch->smoothing);
}

static void list_windows(Attribution *attribution) {
    const textcnn_network *network = attribution->model->network;
    bool has_bag = false;
    for (size_t position = 0; position < network->branch_count; position++) {
        const Branch *branch = &network->branches[position];
        size_t end = branch->first_filter + branch->filters;
        has_bag |= branch->pooling == TEXTCNN_BAG;
        if (branch->pooling == TEXTCNN_BAG) continue;
        for (size_t filter = branch->first_filter; filter < end; filter++)
            add_window(attribution, (size_t)attribution->winners[filter], branch->width,
                       attribution->pooled[filter] * attribution->weights[filter]);
    }
    for (size_t token = 0; has_bag && token < attribution->tokens; token++) {
        double share = 0;
        for (size_t position = 0; position < network->branch_count; position++)
            if (network->branches[position].pooling == TEXTCNN_BAG)
                share += share_of_bag(attribution, position, token);
        add_window(attribution, token, 1, share);
    }
}

int textcnn_explain(const textcnn_model *model, const char *bytes, size_t size, int32_t label,
                    bool against, textcnn_phrase *phrases, size_t capacity, size_t *count) {
    if (!model || (size && !bytes) || (capacity && !phrases) || !count) return TEXTCNN_BAD_ARGUMENT;
    if (label != TEXTCNN_NO_LABEL && !textcnn_label(model, label, NULL))
        return TEXTCNN_BAD_ARGUMENT;
    if (size > TEXTCNN_MAX_TEXT_BYTES) return TEXTCNN_TEXT_TOO_LONG;
    textcnn_text text = {(const uint8_t *)bytes, size};
    Attribution attribution = {.model = model};
    textcnn_workspace *workspace = textcnn_borrow_workspace(model->tokenizer);
    textcnn_status status =
        workspace ? run_network(&attribution, workspace, text) : TEXTCNN_NO_MEMORY;
    textcnn_return_workspace(workspace);

    Spans strongest = {phrases, capacity};
    double sign = against ? -1 : 1;
    if (!status) {
        if (label == TEXTCNN_NO_LABEL) label = answer_or_best(model, attribution.scores);
        add_weights(&attribution, label, sign);
        /* Of two rival labels, each one's logit is its margin over the other. */
        if (activation_of(model) == TEXTCNN_SOFTMAX && model->label_count == 2)
            add_weights(&attribution, 1 - label, -sign);
        list_windows(&attribution);
        status = textcnn_strongest_phrases(text, attribution.windows, &strongest);
    }
    *count = status ? 0 : strongest.count;
    for (size_t at = 0; at < *count; at++) phrases[at].contribution *= sign;
    textcnn_release(attribution.ids);
    textcnn_release(attribution.scores);
    textcnn_release(attribution.weights);
    textcnn_release(attribution.winners);
    textcnn_release(attribution.windows.items);
    return status;
}
