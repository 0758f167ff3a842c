/* Seeded fuzzing of the kernel's parts, for the sanitizers to watch:  fuzz_parts ROUNDS
 *
 * Each round makes a model, often spoils it, and has two threads share it on each instruction set.
 * Every array has exactly its size on the heap, so that a read past it is seen.
 */
#include <pthread.h>

#include "chance.h"

enum { TEXTS = 6, MOST_ARRAYS = 64, MOST_BRANCHES = 3 };

static void *arrays[MOST_ARRAYS];
static size_t array_count;

static void *array(size_t count, size_t item_size) {
    return arrays[array_count++] = calloc(count, item_size);
}

/* Now and then, a size or an id is wrong. */
static size_t maybe_short(size_t count) { return count && !below(150) ? below(count) : count; }
static int32_t maybe_wild(size_t id) {
    return below(4000) ? (int32_t)id : (int32_t)below(4000) - 2000;
}

static textcnn_text random_text(size_t longest) {
    size_t size = below(longest + 1);
    return (textcnn_text){fill_with_text(array(size, 1), size), size};
}

static textcnn_int32s random_ids(size_t count, size_t tokens) {
    int32_t *ids = array(count, sizeof(int32_t));
    for (size_t at = 0; at < count; at++) ids[at] = maybe_wild(below(tokens));
    return (textcnn_int32s){ids, maybe_short(count)};
}

static textcnn_floats random_floats(size_t count, float lowest) {
    const float wild[] = {1e38f, -1e38f, 300, __builtin_inff(), __builtin_nanf("")};
    float *values = array(count, sizeof(float));
    for (size_t at = 0; at < count; at++) values[at] = lowest + (float)below(9) / 8;
    if (!below(60)) values[below(count)] = wild[below(5)];
    return (textcnn_floats){values, maybe_short(count)};
}

static Vocabulary random_vocabulary(size_t tokens) {
    textcnn_text spellings = random_text(3 * tokens);
    int32_t *ends = array(tokens, sizeof(int32_t));
    for (size_t id = 0; id < tokens; id++)
        ends[id] = maybe_wild((id + 1) * spellings.size / tokens);
    size_t merge_count = below(tokens * tokens);
    textcnn_int32s merges = random_ids(3 * (merge_count %= 200), tokens);
    for (size_t at = 0; at < merges.count / 3 && below(2000); at++) { /* no pair twice, as a rule */
        ((int32_t *)merges.values)[3 * at] = (int32_t)(at % tokens);
        ((int32_t *)merges.values)[3 * at + 1] = (int32_t)(at / tokens);
    }
    int32_t *folds = array(6, sizeof(int32_t));
    for (size_t at = 0; at < 6; at++) folds[at] = maybe_wild(below(2) ? 1 + below(0x10FFFF) : 'a');
    folds[0] = maybe_wild(0xE9);
    folds[3] = maybe_wild(0x644);
    bool markers = below(2);
    return (Vocabulary){
        .spellings = spellings,
        .spelling_ends = {ends, maybe_short(tokens)},
        .merges = merges,
        .byte_ids = random_ids(256, tokens),
        .folds = {folds, maybe_short(6)},
        .unknown = below(8) ? -1 : maybe_wild(0),
        .start = markers ? maybe_wild(0) : -1,
        .end = markers ? maybe_wild(tokens - 1) : -1,
        .lowercase = below(2),
        .drops_invisible = below(2),
        .marks_ends = below(2),
    };
}

static Weights random_weights(size_t tokens) {
    size_t dimensions = 1 + below(5), count = 1 + below(MOST_BRANCHES), labels = 1 + below(100),
           all = 0;
    int8_t *embedding = array(tokens * dimensions, 1);
    for (size_t at = 0; at < tokens * dimensions; at++)
        embedding[at] = (int8_t)((int)below(11) - 5);
    BranchWeights *branches = array(count, sizeof *branches);
    for (size_t at = 0; at < count; at++) {
        textcnn_pooling pooling = (textcnn_pooling)below(below(50) ? 3 : 5);
        size_t width = pooling == TEXTCNN_BAG && below(50) ? 1 : 1 + below(below(50) ? 8 : 12);
        size_t filters = 1 + below(below(4) ? 40 : 300);
        branches[at] = (BranchWeights){pooling,
                                       width,
                                       below(9),
                                       random_floats(dimensions * width * filters, -0.5f),
                                       random_floats(filters, -0.5f),
                                       random_floats(filters, 0)};
        all += filters;
    }
    Weights weights = {.embedding = {embedding, maybe_short(tokens * dimensions)},
                       .branches = branches,
                       .branch_count = count,
                       .head_bias = random_floats(labels, -0.5f)};
    if (below(2)) {
        weights.head_weight = random_floats(labels * all, -0.5f);
        return weights;
    }
    int8_t *bytes = array(labels * all, 1);
    for (size_t at = 0; at < labels * all; at++) bytes[at] = (int8_t)((int)below(256) - 128);
    weights.head_bytes = (textcnn_int8s){bytes, maybe_short(labels * all)};
    weights.head_step = random_floats(labels, 0);
    weights.shortlists = random_ids(tokens * below(6), labels);
    return weights;
}

typedef struct {
    const textcnn_tokenizer *tokenizer;
    const textcnn_network *network;
    const textcnn_text *texts;
    textcnn_int32s ids;
    size_t tokens, max_tokens, first_window, capacity;
    textcnn_activation activation;
    uint64_t digest; /* of the ids */
} Job;

static uint64_t read_text(const Job *job, textcnn_workspace *workspace, textcnn_text text,
                          bool with_offsets) {
    uint64_t digest = 1;
    expect(!textcnn_begin_text(workspace, text, job->max_tokens, with_offsets), "a text begins");
    for (textcnn_block block = {.is_last = false}; !block.is_last;) {
        textcnn_next_block(workspace, &block);
        for (size_t at = 0; at < block.count; at++) {
            expect(block.ids[at] >= 0 && (size_t)block.ids[at] < job->tokens, "an id is a token's");
            if (with_offsets)
                expect(0 <= block.starts[at] && block.starts[at] <= block.ends[at] &&
                           (size_t)block.ends[at] <= text.size,
                       "offsets lie in the text");
            digest = digest * 31 + (uint64_t)block.ids[at];
        }
    }
    return digest;
}

enum { MOST_PLACES = 12 };

static void *run_job(void *argument) {
    Job *job = argument;
    textcnn_workspace *workspace = textcnn_borrow_workspace(job->tokenizer);
    for (size_t at = 0; at < TEXTS; at++) {
        job->digest += read_text(job, workspace, job->texts[at], false);
        read_text(job, workspace, job->texts[at], true);
    }
    if (job->network) {
        size_t labels = textcnn_network_labels(job->network),
               filters = textcnn_network_filters(job->network);
        float *scores = malloc(TEXTS * labels * sizeof(float)),
              *responses = malloc(job->capacity * sizeof(float));
        double *pooled = malloc(filters * sizeof(double)),
               *highest = malloc(filters * sizeof(double));
        int64_t *winners = malloc(filters * sizeof(int64_t));
        textcnn_score(job->network, workspace, job->texts, TEXTS, job->max_tokens, job->activation,
                      (textcnn_answers){scores, NULL, labels});
        int32_t best[TEXTS * MOST_PLACES];
        float best_scores[TEXTS * MOST_PLACES];
        size_t places = 1 + job->first_window % MOST_PLACES;
        expect(!textcnn_score(job->network, workspace, job->texts, TEXTS, job->max_tokens,
                              job->activation, (textcnn_answers){best_scores, best, places}),
               "the best labels are found");
        for (size_t at = 0; at < TEXTS * places; at++)
            expect(best[at] >= TEXTCNN_NO_LABEL && best[at] < (int32_t)labels, "each is a label");
        textcnn_score_ids(job->network, workspace, job->ids, job->activation, scores);
        textcnn_winners(job->network, job->ids, pooled, highest, winners);
        for (size_t branch = 0; branch <= MOST_BRANCHES; branch++)
            textcnn_feature_map(job->network, branch, job->ids, job->first_window, responses,
                                job->capacity);
        free(scores), free(responses), free(pooled), free(highest), free(winners);
    }
    textcnn_return_workspace(workspace);
    return NULL;
}

/* Returns whether the model was sound enough to score. */
static bool run_round(void) {
    size_t tokens = 1 + below(40);
    Vocabulary vocabulary = random_vocabulary(tokens);
    Weights weights = random_weights(tokens);
    textcnn_text texts[TEXTS];
    for (size_t at = 0; at < TEXTS; at++)
        texts[at] = random_text(at ? 150 : below(8) ? 9000 : 40000);
    Job job = {
        .texts = texts,
        .ids = random_ids(below(below(2) ? 10 : 600), tokens),
        .tokens = tokens,
        .max_tokens = below(4) ? TEXTCNN_ALL_TOKENS : below(2000),
        .first_window = below(12),
        .capacity = below(900),
        .activation = (textcnn_activation)below(4),
    };
    const textcnn_instruction_set *set;
    uint64_t digest = 0;
    bool scored = false;
    for (size_t at = 0; (set = textcnn_instruction_set_at(at)); at++) {
        textcnn_tokenizer *tokenizer;
        textcnn_network *network = NULL;
        if (textcnn_tokenizer_new(&vocabulary, set, &tokenizer)) break;
        scored = !textcnn_network_new(&weights, tokenizer, &network);
        job.tokenizer = tokenizer;
        job.network = network;
        Job own = job, other = job;
        pthread_t thread;
        expect(!pthread_create(&thread, NULL, run_job, &other), "a thread starts");
        run_job(&own);
        pthread_join(thread, NULL);
        expect(own.digest == other.digest && (!at || own.digest == digest),
               "all give the same ids");
        digest = own.digest;
        textcnn_network_free(network);
        textcnn_tokenizer_free(tokenizer);
    }
    while (array_count) free(arrays[--array_count]);
    return scored;
}

int main(int count, char **arguments) {
    size_t rounds = count > 1 ? strtoul(arguments[1], NULL, 10) : 100, scored = 0;
    for (size_t round = 0; round < rounds; round++) {
        seed_with(round);
        scored += run_round();
    }
    expect(scored > rounds / 4 && scored < rounds, "both sound and spoiled models were tried");
    printf("ok: %zu rounds of fuzzing, %zu of them on a model that loads\n", rounds, scored);
    return 0;
}
