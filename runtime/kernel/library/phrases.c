#include "phrases.h"

#include "../utf8.h"

enum {
    CANDIDATE_PHRASES = 400,
    MOST_WIDENING = 12, /* characters; scripts without spaces have no word ends to find */
};
static const double FAINTEST_PHRASE = 0.03; /* as a share of the strongest */

typedef enum { NO_WORD, WORD_LETTER, APOSTROPHE } Role;

/* A text by its characters. `roles` has one more at each end, so `roles[n]` is before place n. */
typedef struct {
    uint32_t *byte_places;
    uint8_t *roles;
} Characters;

static void read_characters(textcnn_text text, Characters characters) {
    uint8_t *roles = characters.roles;
    size_t count = 0;
    for (size_t at = 0; at < text.size;) {
        Decoded next = decode(text.bytes + at, text.bytes + text.size);
        bool is_apostrophe = next.code_point == '\'' || next.code_point == 0x2019;
        at += next.size;
        characters.byte_places[++count] = (uint32_t)at;
        if (is_apostrophe) roles[count] = APOSTROPHE;
        if (textcnn_is_letter(next.code_point)) roles[count] = WORD_LETTER;
    }
    /* "don't" is three tokens, but one word to a reader. */
    for (size_t at = 1; at <= count; at++) {
        bool is_between_letters = roles[at - 1] == WORD_LETTER && roles[at + 1] == WORD_LETTER;
        if (roles[at] == APOSTROPHE && !is_between_letters) roles[at] = NO_WORD;
    }
}

/* Returns the nearest word's end in that direction, in bytes. */
static size_t word_boundary(Characters characters, size_t from, bool forwards) {
    for (size_t distance = 0; distance < MOST_WIDENING; distance++) {
        size_t place = forwards ? from + distance : from - distance;
        if (!characters.roles[place] || !characters.roles[place + 1])
            return characters.byte_places[place];
    }
    return characters.byte_places[from];
}

static int compare_places(const void *one, const void *other) {
    const textcnn_phrase *a = one, *b = other;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static int compare_strengths(const void *one, const void *other) {
    const textcnn_phrase *a = one, *b = other;
    if (a->contribution != b->contribution) return a->contribution > b->contribution ? -1 : 1;
    return compare_places(one, other);
}

/* Widens windows to whole words, and sums those that then coincide, in the order of the text. */
static Spans in_whole_words(Characters characters, Spans windows) {
    textcnn_phrase *spans = windows.items;
    size_t widened = 0, distinct = 0;
    for (size_t at = 0; at < windows.count; at++) {
        textcnn_phrase span = spans[at];
        if (span.end <= span.start || !__builtin_isfinite(span.contribution)) continue;
        span.start = word_boundary(characters, span.start, false);
        span.end = word_boundary(characters, span.end, true);
        spans[widened++] = span;
    }
    qsort(spans, widened, sizeof *spans, compare_places);
    for (size_t at = 0; at < widened; at++) {
        if (distinct && !compare_places(&spans[distinct - 1], &spans[at]))
            spans[distinct - 1].contribution += spans[at].contribution;
        else spans[distinct++] = spans[at];
    }
    return (Spans){spans, distinct};
}

/* Sums all that lie inside one of the words. */
static double total_within(Spans words, const textcnn_phrase *phrase) {
    const textcnn_phrase *span =
        bsearch(phrase, words.items, words.count, sizeof *phrase, compare_places);
    while (span > words.items && span[-1].start == phrase->start) span--;
    double total = 0;
    for (; span < words.items + words.count && span->start < phrase->end; span++)
        if (span->end <= phrase->end) total += span->contribution;
    return total;
}

static bool overlaps_any(Spans chosen, textcnn_phrase phrase) {
    for (size_t at = 0; at < chosen.count; at++)
        if (phrase.start < chosen.items[at].end && chosen.items[at].start < phrase.end) return true;
    return false;
}

static void choose_phrases(Spans words, textcnn_phrase *candidates, Spans *chosen) {
    size_t room = chosen->count;
    size_t count = least(words.count, room > CANDIDATE_PHRASES ? room : CANDIDATE_PHRASES);
    memcpy(candidates, words.items, words.count * sizeof *candidates);
    qsort(candidates, words.count, sizeof *candidates, compare_strengths);
    for (size_t at = 0; at < count; at++)
        candidates[at].contribution = total_within(words, &candidates[at]);
    qsort(candidates, count, sizeof *candidates, compare_strengths);

    chosen->count = 0;
    for (size_t at = 0; at < count && chosen->count < room; at++) {
        double faintest = chosen->count ? FAINTEST_PHRASE * chosen->items[0].contribution : 0;
        if (candidates[at].contribution <= faintest) break;
        if (!overlaps_any(*chosen, candidates[at])) chosen->items[chosen->count++] = candidates[at];
    }
}

textcnn_status textcnn_strongest_phrases(textcnn_text text, Spans windows, Spans *phrases) {
    Characters characters = {
        .byte_places = textcnn_allocate(text.size + 1, sizeof(uint32_t)),
        .roles = textcnn_allocate(text.size + 2, 1),
    };
    textcnn_phrase *candidates = textcnn_allocate(windows.count, sizeof *candidates);
    bool has_memory = characters.byte_places && characters.roles && candidates;
    if (has_memory) {
        read_characters(text, characters);
        choose_phrases(in_whole_words(characters, windows), candidates, phrases);
    }
    textcnn_release(characters.byte_places);
    textcnn_release(characters.roles);
    textcnn_release(candidates);
    return has_memory ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
}
