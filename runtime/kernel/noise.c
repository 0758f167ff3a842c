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

/* Most words are plain letters before a space, with no three alike. */
static const uint8_t *after_plain_words(const uint8_t *at, const uint8_t *end) {
    const uint8_t *word = at;
    for (; end - at > 2; at++) {
        if (!is_between(*at, '!', '~')) word = at + 1;
        else if (!is_ascii_letter(*at) || (at[0] == at[1] && at[0] == at[2])) break;
    }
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
