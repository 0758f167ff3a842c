#include "phrases.h"

#include "utf8.h"

enum {
    CANDIDATE_PHRASES = 400,
    MOST_WIDENING = 12, /* characters; scripts without spaces have no word ends to find */
};
static const double FAINTEST_PHRASE = 0.03; /* as a share of the strongest */

typedef enum { NO_WORD, WORD_LETTER, APOSTROPHE } Role;

/* `roles` has one for each character and one more at each end, so `roles[n]` is before place n. */
static void read_roles(textcnn_text text, uint8_t *roles) {
    size_t count = 0;
    for (size_t at = 0; at < text.size;) {
        Decoded next = decode(text.bytes + at, text.bytes + text.size);
        bool is_apostrophe = next.code_point == '\'' || next.code_point == 0x2019;
        at += next.size;
        count++;
        if (is_apostrophe) roles[count] = APOSTROPHE;
        if (textcnn_is_letter(next.code_point)) roles[count] = WORD_LETTER;
    }
    /* "don't" is three tokens, but one word to a reader. */
    for (size_t at = 1; at <= count; at++) {
        bool is_between_letters = roles[at - 1] == WORD_LETTER && roles[at + 1] == WORD_LETTER;
        if (roles[at] == APOSTROPHE && !is_between_letters) roles[at] = NO_WORD;
    }
}

/* Returns the nearest word's end in that direction. */
static size_t word_boundary(const uint8_t *roles, size_t from, bool forwards) {
    for (size_t distance = 0; distance < MOST_WIDENING; distance++) {
        size_t place = forwards ? from + distance : from - distance;
        if (!roles[place] || !roles[place + 1]) return place;
    }
    return from;
}

static int compare_places(const void *one, const void *other) {
    const textcnn_phrase *a = one, *b = other;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* A word with all that lie inside it. */
typedef struct {
    textcnn_phrase phrase;
    double own; /* the word's own contribution */
} Candidate;

static bool is_stronger_alone(const Candidate *a, const Candidate *b) {
    return a->own != b->own ? a->own > b->own : compare_places(&a->phrase, &b->phrase) < 0;
}

static int compare_alone(const void *one, const void *other) {
    return is_stronger_alone(one, other) ? -1 : is_stronger_alone(other, one);
}

static bool is_stronger(const Candidate *a, const Candidate *b) {
    double first = a->phrase.contribution, second = b->phrase.contribution;
    return first != second ? first > second : is_stronger_alone(a, b);
}

/* Widens windows to whole words, and sums those that then coincide, in the order of the text. */
static Spans in_whole_words(const uint8_t *roles, Spans windows) {
    textcnn_phrase *spans = windows.items;
    size_t widened = 0, distinct = 0;
    for (size_t at = 0; at < windows.count; at++) {
        textcnn_phrase span = spans[at];
        if (span.end <= span.start || !__builtin_isfinite(span.contribution)) continue;
        span.start = word_boundary(roles, span.start, false);
        span.end = word_boundary(roles, span.end, true);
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
    const textcnn_phrase *span = phrase;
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

/* Returns how many there are. */
static size_t list_candidates(Spans words, Candidate *candidates, size_t most) {
    for (size_t at = 0; at < words.count; at++) {
        textcnn_phrase phrase = words.items[at];
        phrase.contribution = total_within(words, &words.items[at]);
        candidates[at] = (Candidate){phrase, words.items[at].contribution};
    }
    if (words.count > most) qsort(candidates, words.count, sizeof *candidates, compare_alone);
    return least(words.count, most);
}

static void choose_phrases(Spans words, Candidate *candidates, Spans *chosen) {
    size_t room = chosen->count;
    size_t count =
        list_candidates(words, candidates, room > CANDIDATE_PHRASES ? room : CANDIDATE_PHRASES);
    for (chosen->count = 0; chosen->count < room;) {
        double faintest = chosen->count ? FAINTEST_PHRASE * chosen->items[0].contribution : 0;
        const Candidate *best = NULL;
        for (const Candidate *each = candidates; each < candidates + count; each++)
            if (each->phrase.contribution > faintest && (!best || is_stronger(each, best)) &&
                !overlaps_any(*chosen, each->phrase))
                best = each;
        if (!best) return;
        chosen->items[chosen->count++] = best->phrase;
    }
}

textcnn_status textcnn_strongest_phrases(textcnn_text text, Spans windows, Spans *phrases) {
    uint8_t *roles = textcnn_allocate(text.size + 2, 1);
    Candidate *candidates = textcnn_allocate(windows.count, sizeof *candidates);
    bool has_memory = roles && candidates;
    if (has_memory) {
        read_roles(text, roles);
        choose_phrases(in_whole_words(roles, windows), candidates, phrases);
    }
    textcnn_release(roles);
    textcnn_release(candidates);
    return has_memory ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
}
