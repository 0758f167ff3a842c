/* The table of merges. Scripts without spaces search it for every character, so it is as small as
 * can be, and a search reads one slot: pairs hash to buckets of about four, and each bucket has a
 * seed that sends all of its pairs to slots of their own. */
#include "internal.h"

enum { LARGEST_BUCKET = 32, MOST_TRIES_A_MERGE = 2000 };

typedef struct {
    uint64_t *merges;  /* by rank */
    uint32_t *next;    /* by rank: the next one in its bucket, or 0 */
    uint32_t *first;   /* by bucket */
    uint32_t *sizes;   /* by bucket */
    size_t tries_left; /* a file made to collide is refused in linear time */
} Buckets;

static bool try_seed(textcnn_tokenizer *tokenizer, const Buckets *buckets, size_t bucket,
                     uint16_t seed) {
    uint64_t *taken[LARGEST_BUCKET];
    size_t count = 0;
    for (uint32_t rank = buckets->first[bucket]; rank; rank = buckets->next[rank]) {
        uint64_t *slot = merge_slot(tokenizer, hash_pair(buckets->merges[rank] >> ID_BITS), seed);
        if (*slot) {
            while (count) *taken[--count] = 0;
            return false;
        }
        *slot = buckets->merges[rank];
        taken[count++] = slot;
    }
    tokenizer->merge_seeds[bucket] = seed;
    return true;
}

static bool place_buckets(textcnn_tokenizer *tokenizer, Buckets *buckets, size_t count) {
    /* The largest go first, while there is room. */
    for (uint32_t size = LARGEST_BUCKET; size; size--)
        for (size_t bucket = 0; bucket < count; bucket++) {
            if (buckets->sizes[bucket] != size) continue;
            for (uint16_t seed = 0; !try_seed(tokenizer, buckets, bucket, seed); seed++)
                if (seed == UINT16_MAX || !buckets->tries_left--) return false;
        }
    return true;
}

static bool fill_buckets(textcnn_tokenizer *tokenizer, Buckets *buckets, textcnn_int32s merges) {
    for (uint32_t rank = 1; rank <= merges.count / 3; rank++) {
        const int32_t *ids = merges.values + 3 * (rank - 1);
        uint64_t pair = pair_of(ids[0], ids[1]);
        size_t bucket = merge_bucket(tokenizer, hash_pair(pair));
        tokenizer->merged_ids[rank] = ids[2];
        buckets->merges[rank] = pair << ID_BITS | rank;
        buckets->next[rank] = buckets->first[bucket];
        buckets->first[bucket] = rank;
        if (++buckets->sizes[bucket] > LARGEST_BUCKET) return false;
    }
    return true;
}

textcnn_status textcnn_index_merges(textcnn_tokenizer *tokenizer, textcnn_int32s merges) {
    size_t count = merges.count / 3;
    tokenizer->merge_bits = 8;
    while ((size_t)1 << tokenizer->merge_bits < count + count / 24) tokenizer->merge_bits++;
    size_t slots = (size_t)1 << tokenizer->merge_bits, bucket_count = slots / 4;
    tokenizer->merge_slots = textcnn_allocate(slots, sizeof(uint64_t));
    tokenizer->merge_seeds = textcnn_allocate(bucket_count, sizeof(uint16_t));
    Buckets buckets = {
        .merges = textcnn_allocate(count + 1, sizeof(uint64_t)),
        .next = textcnn_allocate(count + 1 + 2 * bucket_count, sizeof(uint32_t)),
        .tries_left = count * MOST_TRIES_A_MERGE,
    };
    textcnn_status status = TEXTCNN_NO_MEMORY;
    if (tokenizer->merge_slots && tokenizer->merge_seeds && buckets.merges && buckets.next) {
        buckets.first = buckets.next + count + 1;
        buckets.sizes = buckets.first + bucket_count;
        bool placed = fill_buckets(tokenizer, &buckets, merges) &&
                      place_buckets(tokenizer, &buckets, bucket_count);
        status = placed ? TEXTCNN_OK : TEXTCNN_BAD_ARGUMENT;
    }
    textcnn_release(buckets.merges);
    textcnn_release(buckets.next);
    return status;
}
