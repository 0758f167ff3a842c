/* The insides that an explanation shows: feature maps, and the windows that win the pooling. */
#include "internal.h"

/* Writes each filter's response to one window. Past the text's end there is padding. */
static void respond(const textcnn_network *network, const Branch *branch, textcnn_int32s ids,
                    size_t window, float *restrict responses) {
    size_t filters = branch->filters;
    for (size_t filter = 0; filter < filters; filter++) responses[filter] = -branch->zero[filter];
    for (size_t offset = 0; offset < branch->width; offset++) {
        size_t at = window + offset;
        size_t row = at < ids.count ? (size_t)ids.values[at] : network->tokenizer->tokens;
        const uint8_t *terms = branch->table + row * branch->row_bytes + offset * branch->stride;
        for (size_t filter = 0; filter < filters; filter++) responses[filter] += terms[filter];
    }
    for (size_t filter = 0; filter < filters; filter++)
        responses[filter] = response(branch, filter, responses[filter]);
}

textcnn_status textcnn_feature_map(const textcnn_network *network, size_t position,
                                   textcnn_int32s ids, size_t first, float *responses,
                                   size_t capacity) {
    if (position >= network->branch_count) return TEXTCNN_BAD_ARGUMENT;
    const Branch *branch = &network->branches[position];
    size_t count = capacity / branch->filters, windows = window_count(branch, ids.count);
    if (first > windows || count > windows - first) return TEXTCNN_BAD_ARGUMENT;
    size_t start = least(first, ids.count), end = least(first + count + branch->width, ids.count);
    if (end > start &&
        !all_below((textcnn_int32s){ids.values + start, end - start}, network->tokenizer->tokens))
        return TEXTCNN_BAD_ARGUMENT;
    for (size_t at = 0; at < count; at++)
        respond(network, branch, ids, first + at, responses + at * branch->filters);
    return TEXTCNN_OK;
}

textcnn_status textcnn_winners(const textcnn_network *network, textcnn_int32s ids, double *pooled,
                               double *highest, int64_t *winners) {
    if (!all_below(ids, network->tokenizer->tokens)) return TEXTCNN_BAD_ARGUMENT;
    float *responses = textcnn_allocate(2 * network->filters, sizeof(float));
    if (!responses) return TEXTCNN_NO_MEMORY;
    float *best = responses + network->filters;
    for (size_t position = 0; position < network->branch_count; position++) {
        const Branch *branch = &network->branches[position];
        size_t first = branch->first_filter, windows = window_count(branch, ids.count);
        for (size_t filter = first; filter < first + branch->filters; filter++) {
            pooled[filter] = 0;
            best[filter] = -__builtin_inff();
            winners[filter] = 0;
        }
        for (size_t window = 0; window < windows; window++) {
            respond(network, branch, ids, window, responses + first);
            int beaten = 0; /* seldom, and this loop has no branch */
            for (size_t filter = first; filter < first + branch->filters; filter++)
                beaten |= responses[filter] > best[filter];
            for (size_t filter = first; beaten && filter < first + branch->filters; filter++) {
                if (responses[filter] <= best[filter]) continue;
                best[filter] = responses[filter];
                winners[filter] = (int64_t)window;
            }
            if (branch->pooling != TEXTCNN_BAG) continue;
            for (size_t filter = first; filter < first + branch->filters; filter++)
                pooled[filter] += responses[filter];
        }
        for (size_t filter = first; filter < first + branch->filters; filter++)
            highest[filter] = best[filter];
        double divisor = (double)windows + (double)branch->smoothing;
        for (size_t filter = first; filter < first + branch->filters; filter++)
            pooled[filter] =
                branch->pooling == TEXTCNN_BAG ? pooled[filter] / divisor : highest[filter];
    }
    textcnn_release(responses);
    return TEXTCNN_OK;
}
