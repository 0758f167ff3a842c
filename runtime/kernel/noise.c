/* Finding markup, addresses, numbers and stretched letters. tokenizing/noise.py defines them. */
#include "internal.h"

static bool is_between(uint8_t byte, uint8_t low, uint8_t high) {
    return (uint8_t)(byte - low) <= high - low;
}
static bool is_ascii_letter(uint8_t byte) { return is_between(byte | 0x20, 'a', 'z'); }
static bool is_of_a_run(uint8_t byte) { return is_between(byte, '!', '~') && (byte | 2) != '>'; }

static bool begins_with(const uint8_t *at, const uint8_t *end, const char *prefix) {
    for (; *prefix; prefix++, at++)
        if (at == end || *at != (uint8_t)*prefix) return false;
    return true;
}

/* Each of the next three returns where such noise ends, or NULL if none starts here. */

static const uint8_t *markup_end(const uint8_t *at, const uint8_t *end) {
    const uint8_t *next = at + 1;
    if (begins_with(at, end, "<style") || begins_with(at, end, "<script")) {
        while (next < end && *next != '<') next++;
        if (next < end) return next;
        next = at + 1;
    }
    if (next == end || !(is_ascii_letter(*next) || *next == '!' || *next == '/' || *next == '?'))
        return NULL;
    while (next < end && *next != '<' && *next != '>') next++;
    return next < end && *next == '>' ? next + 1 : NULL;
}

static const uint8_t *entity_end(const uint8_t *at, const uint8_t *end) {
    const uint8_t *next = at + 1;
    while (next < end && next - at <= 8 && is_ascii_letter(*next)) next++;
    return next - at > 2 && next < end && *next == ';' ? next + 1 : NULL;
}

static const uint8_t *noisy_run_end(const uint8_t *at, const uint8_t *end) {
    bool is_address = false, has_meaning = false;
    for (; at < end && is_of_a_run(*at); at++) {
        is_address |= is_between(*at, '0', '9') || *at == '@' || begins_with(at, end, "://") ||
                      begins_with(at, end, "www.");
        has_meaning |= is_ascii_letter(*at) || *at == ';' || *at == '{' || *at == '}';
    }
    return is_address || !has_meaning ? at : NULL;
}

static const uint8_t *noise_end(textcnn_text text, const uint8_t *at) {
    const uint8_t *end = text.bytes + text.size, *found = NULL;
    if (*at == '<') return markup_end(at, end);
    if (is_of_a_run(*at) && (at == text.bytes || !is_of_a_run(at[-1])))
        found = noisy_run_end(at, end);
    return !found && *at == '&' ? entity_end(at, end) : found;
}

typedef uint8_t Sixteen __attribute__((vector_size(16)));

/* Stops at a visible byte that is no letter or the first of three alike, or else near the end. */
static const uint8_t *next_odd_byte(const uint8_t *at, const uint8_t *end) {
    for (; end - at >= 18; at += 16) {
        Sixteen first, second, third;
        memcpy(&first, at, 16), memcpy(&second, at + 1, 16), memcpy(&third, at + 2, 16);
        Sixteen is_visible = (Sixteen)(first - '!' <= '~' - '!');
        Sixteen is_no_letter = (Sixteen)((first | 0x20) - 'a' > 'z' - 'a');
        Sixteen is_odd =
            is_visible & (is_no_letter | (Sixteen)((first == second) & (first == third)));
        uint64_t halves[2];
        memcpy(halves, &is_odd, sizeof halves);
        if (halves[0]) return at + __builtin_ctzll(halves[0]) / 8;
        if (halves[1]) return at + 8 + __builtin_ctzll(halves[1]) / 8;
    }
    return at;
}

/* Most words are plain letters before a space, with no three alike. `at` is in no word. */
static const uint8_t *after_plain_words(const uint8_t *at, const uint8_t *end) {
    const uint8_t *word = next_odd_byte(at, end);
    while (word > at && is_between(word[-1], '!', '~')) word--;
    return word;
}

Noise textcnn_find_noise(textcnn_text text, const uint8_t *at) {
    const uint8_t *const end = text.bytes + text.size;
    for (; at < end; at++) {
        if (!is_between(*at, '!', '~')) at = after_plain_words(at, end);
        if (!is_between(*at, '!', '~')) continue;
        const uint8_t *found = noise_end(text, at), *last = at;
        if (found) return (Noise){at, found, false};
        while (last + 1 < end && last[1] == *at) last++;
        /* The last of them may open a tag or an entity, and is then no part of the stretch. */
        if (last - at >= 2 && noise_end(text, last)) last--;
        if (last - at >= 2) return (Noise){at, last, true};
    }
    return (Noise){end, end, false};
}
