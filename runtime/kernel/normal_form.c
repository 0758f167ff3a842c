/* Normalising a few characters, as docs/format.md has it: NFKC, folded letters, lower case. */
#include "utf8.h"

/* Code points, `stride` apart, that share a value. */
typedef struct {
    uint32_t first;
    uint16_t count, stride;
    int32_t value;
} Run;

typedef struct {
    uint32_t first, second, composite;
} Composition;

#include "unicode/tables.h"

/* Hangul's syllables are numbered by their initial, their vowel and their final, if any. */
enum { SYLLABLE = 0xAC00, INITIAL = 0x1100, VOWEL = 0x1161, NO_FINAL = 0x11A7, JAMO = 0x100 };
enum { INITIALS = 19, VOWELS = 21, FINALS = 28, SYLLABLES = INITIALS * VOWELS * FINALS };
enum { DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307, FINAL_SIGMA = 0x3C2, SIGMA = 0x3C3 };

static const Run INVISIBLE[] = {
    {0xAD, 1, 1, 1},   {0x61C, 1, 1, 1},  {0x200B, 1, 1, 1}, {0x200E, 2, 1, 1},
    {0x202A, 5, 1, 1}, {0x2060, 5, 1, 1}, {0x2066, 4, 1, 1}, {0xFEFF, 1, 1, 1},
};

static int compare_with_run(const void *key, const void *item) {
    uint32_t point = *(const uint32_t *)key;
    const Run *run = item;
    return point < run->first ? -1 : point > run->first + (run->count - 1u) * run->stride;
}

static int32_t value_in(const Run *runs, size_t count, uint32_t point) {
    const Run *run = bsearch(&point, runs, count, sizeof *runs, compare_with_run);
    return run && (point - run->first) % run->stride == 0 ? run->value : 0;
}

#define VALUE_IN(runs, point) value_in(runs, COUNT_OF(runs), point)

/* Also for structures that begin with a code point. */
static int compare_points(const void *one, const void *other) {
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

static int compare_compositions(const void *one, const void *other) {
    const Composition *a = one, *b = other;
    return a->first != b->first ? compare_points(a, b) : compare_points(&a->second, &b->second);
}

static int compare_parts(const void *one, const void *other) {
    const Part *a = one, *b = other;
    return a->combining != b->combining ? a->combining - b->combining : a->place - b->place;
}

static bool is_dropped(const textcnn_tokenizer *tokenizer, uint32_t point) {
    return tokenizer->drops_invisible && VALUE_IN(INVISIBLE, point);
}

bool textcnn_joins_previous(const textcnn_tokenizer *tokenizer, uint32_t point) {
    /* What follows a dropped character may join what came before it. */
    return is_dropped(tokenizer, point) || VALUE_IN(JOINING, point);
}

static size_t add_part(Part *parts, size_t count, uint32_t point) {
    if (count == MAX_PARTS) return count;
    parts[count] = (Part){point, (uint16_t)count, (uint8_t)VALUE_IN(COMBINING_CLASSES, point)};
    return count + 1;
}

/* Adds a character's NFKD to so many parts, and returns their new number. */
static size_t decompose(uint32_t point, Part *parts, size_t count) {
    if (point - SYLLABLE < SYLLABLES) {
        uint32_t number = point - SYLLABLE;
        count = add_part(parts, count, INITIAL + number / (VOWELS * FINALS));
        count = add_part(parts, count, VOWEL + number / FINALS % VOWELS);
        return number % FINALS ? add_part(parts, count, NO_FINAL + number % FINALS) : count;
    }
    const uint32_t *found =
        bsearch(&point, EXPANDING, COUNT_OF(EXPANDING), sizeof point, compare_points);
    if (!found)
        return add_part(parts, count, point + (uint32_t)VALUE_IN(DECOMPOSITION_SHIFTS, point));
    const uint16_t *bounds = EXPANSION_BOUNDS + (found - EXPANDING);
    for (size_t at = bounds[0]; at < bounds[1]; at++)
        count = add_part(parts, count, EXPANSIONS[at]);
    return count;
}

bool textcnn_is_inert(const textcnn_tokenizer *tokenizer, uint32_t point) {
    if (is_dropped(tokenizer, point) || point - INITIAL < JAMO) return false;
    for (size_t at = 0; at < COUNT_OF(COMPOSITIONS); at++)
        if (COMPOSITIONS[at].second == point) return false;
    return !VALUE_IN(DECOMPOSITION_SHIFTS, point) &&
           !bsearch(&point, EXPANDING, COUNT_OF(EXPANDING), sizeof point, compare_points);
}

uint8_t textcnn_last_class(textcnn_workspace *workspace, uint32_t point) {
    return workspace->parts[decompose(point, workspace->parts, 0) - 1].combining;
}

static void order_marks(Part *parts, size_t count) {
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && parts[end].combining;) end++;
        if (end - start > 1) qsort(parts + start, end - start, sizeof *parts, compare_parts);
    }
}

/* Returns 0 for two characters that do not compose. */
static uint32_t composite_of(uint32_t first, uint32_t second) {
    if (first - INITIAL < INITIALS && second - VOWEL < VOWELS)
        return SYLLABLE + ((first - INITIAL) * VOWELS + (second - VOWEL)) * FINALS;
    bool lacks_final = first - SYLLABLE < SYLLABLES && (first - SYLLABLE) % FINALS == 0;
    if (lacks_final && second - (NO_FINAL + 1) < FINALS - 1) return first + (second - NO_FINAL);
    Composition pair = {first, second, 0};
    const Composition *found =
        bsearch(&pair, COMPOSITIONS, COUNT_OF(COMPOSITIONS), sizeof pair, compare_compositions);
    return found ? found->composite : 0;
}

/* Returns how many parts are left. */
static size_t compose(Part *parts, size_t count) {
    Part *starter = NULL;
    size_t kept = 0;
    for (size_t at = 0; at < count; at++) {
        Part part = parts[at];
        bool reaches_starter =
            starter && (starter == &parts[kept - 1] || parts[kept - 1].combining < part.combining);
        uint32_t composite = reaches_starter ? composite_of(starter->point, part.point) : 0;
        if (composite) {
            starter->point = composite;
            continue;
        }
        if (!part.combining) starter = &parts[kept];
        parts[kept++] = part;
    }
    return kept;
}

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} Output;

static void put_point(Output *output, uint32_t point) {
    if (output->size + 4 <= output->capacity)
        output->size += encode(point, output->bytes + output->size);
}

static void put_cased(const textcnn_tokenizer *tokenizer, Output *output, uint32_t point) {
    if (!tokenizer->lowercase) put_point(output, point);
    else if (point == FINAL_SIGMA) put_point(output, SIGMA);
    else if (point == DOTTED_CAPITAL_I) {
        put_point(output, 'i');
        put_point(output, DOT_ABOVE);
    } else put_point(output, point + (uint32_t)VALUE_IN(LOWERCASE_SHIFTS, point));
}

static void put_folded(const textcnn_tokenizer *tokenizer, Output *output, uint32_t point) {
    const Fold *fold =
        bsearch(&point, tokenizer->folds, tokenizer->fold_count, sizeof *fold, compare_points);
    put_cased(tokenizer, output, fold ? fold->first : point);
    if (fold && fold->second) put_cased(tokenizer, output, fold->second);
}

size_t textcnn_normalize(textcnn_workspace *workspace, textcnn_text cluster, uint8_t *normal,
                         size_t capacity) {
    const textcnn_tokenizer *tokenizer = workspace->tokenizer;
    Part *parts = workspace->parts;
    size_t count = 0;
    for (const uint8_t *at = cluster.bytes, *end = at + cluster.size; at < end;) {
        Decoded next = decode(at, end);
        if (!is_dropped(tokenizer, next.code_point))
            count = decompose(next.code_point, parts, count);
        at += next.size;
    }
    order_marks(parts, count);
    count = compose(parts, count);
    Output output = {normal, 0, capacity};
    for (size_t at = 0; at < count; at++) put_folded(tokenizer, &output, parts[at].point);
    return output.size;
}
