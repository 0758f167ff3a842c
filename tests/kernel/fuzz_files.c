/* Seeded fuzzing of textcnn.h, for the sanitizers to watch:  fuzz_files ROUNDS SECONDS FILE...
 *
 * Each round spoils a file, opens it, and uses what opens. Mostly it mends the checksums, as a
 * hostile writer would. It goes on until both the rounds and the seconds are spent.
 */
#define _GNU_SOURCE
#include <time.h>

#include "chance.h"

enum { HEADER_BYTES = 16, ENTRY_BYTES = 64, NAME_BYTES = 40, DIRECTORY_BYTES = 500, TEXTS = 3 };

typedef struct {
    uint8_t *bytes;
    size_t size;
} Bytes;

static Bytes read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    expect(file && !fseek(file, 0, SEEK_END), "a file opens");
    Bytes whole = {.size = (size_t)ftell(file)};
    rewind(file);
    expect(fread(whole.bytes = malloc(whole.size), whole.size, 1, file), "a file is read");
    fclose(file);
    return whole;
}

static uint32_t word_at(const uint8_t *place) {
    uint32_t word;
    memcpy(&word, place, sizeof word);
    return word;
}

static void spoil_word(uint8_t *place) {
    const uint32_t edges[] = {0,          1,          2,          3,          6,         11,
                              0xFFFF,     0x10000,    0x110000,   0x40000000, INT32_MAX, 0x80000000,
                              UINT32_MAX, 0x7F800000, 0x7FC00000, 0x7E000000};
    uint32_t word = word_at(place);
    switch (below(4)) {
    case 0: word = edges[below(COUNT_OF(edges))]; break;
    case 1: word += (uint32_t)below(9) - 4; break;
    case 2: word = (uint32_t)below(600); break;
    default: word ^= 1u << below(32);
    }
    memcpy(place, &word, sizeof word);
}

static Bytes member_of(Bytes file, const char *name) {
    textcnn_zip_entry entry;
    expect(textcnn_find_entry((textcnn_text){file.bytes, file.size}, name, &entry), name);
    return (Bytes){(uint8_t *)entry.stored.bytes, entry.stored.size};
}

/* Picks a word of an array's entry, or of its data. */
static uint8_t *place_in_array(Bytes index, Bytes graph) {
    uint8_t *entry = index.bytes + HEADER_BYTES + below(word_at(index.bytes + 12)) * ENTRY_BYTES;
    const uint8_t *fields = entry + NAME_BYTES;
    size_t words = word_at(fields + 12) * word_at(fields + 20) / 4;
    if (below(2) || !words) return entry + (below(8) ? NAME_BYTES + 4 * below(6) : 0);
    Bytes member = word_at(fields + 4) ? graph : index;
    return member.bytes + least(word_at(fields + 8) + 4 * below(words), member.size - 4);
}

static void replace_checksum(Bytes within, uint32_t old, Bytes member) {
    uint32_t new = textcnn_crc32((textcnn_text){member.bytes, member.size});
    uint8_t *place = memmem(within.bytes, within.size, &old, sizeof old);
    if (place) memcpy(place, &new, sizeof new);
}

static void spoil_members(Bytes file) {
    Bytes index = member_of(file, "kernel.bin"), graph = member_of(file, "model.onnx");
    Bytes directory = {file.bytes + file.size - DIRECTORY_BYTES, DIRECTORY_BYTES};
    uint32_t of_index = textcnn_crc32((textcnn_text){index.bytes, index.size});
    uint32_t of_graph = textcnn_crc32((textcnn_text){graph.bytes, graph.size});
    /* Without its probes' objection, a spoiled network gets to score. */
    const uint8_t *entry = memmem(index.bytes, index.size, "probe.tolerance", 15);
    const float any = __builtin_inff();
    if (entry && below(4)) memcpy(index.bytes + word_at(entry + NAME_BYTES + 8), &any, sizeof any);

    uint8_t *places[3];
    size_t count = 1 + below(COUNT_OF(places));
    for (size_t at = 0; at < count; at++)
        places[at] = below(50) ? place_in_array(index, graph) : index.bytes + 4 * below(4);
    for (size_t at = 0; at < count; at++) spoil_word(places[at]);
    replace_checksum(index, of_graph, graph);
    replace_checksum(directory, of_graph, graph);
    replace_checksum(directory, of_index, index);
}

static void use(const textcnn_model *model) {
    size_t sizes[TEXTS], labels = textcnn_label_count(model), k = 1 + below(labels + 2), found;
    char *texts[TEXTS];
    for (size_t at = 0; at < TEXTS; at++) {
        sizes[at] = below(below(30) ? 100 : 30000);
        texts[at] = (char *)fill_with_text(malloc(sizes[at]), sizes[at]);
    }
    const char *const *given = (const char *const *)texts;
    float *all = malloc(TEXTS * labels * sizeof(float)),
          *scores = malloc(TEXTS * k * sizeof(float));
    int32_t *best = malloc(TEXTS * k * sizeof(int32_t));
    expect(!textcnn_predict_proba(model, given, sizes, TEXTS, all), "a model scores");
    if (!(below(2) ? textcnn_top_k : textcnn_classify)(model, given, sizes, TEXTS, k, best, scores))
        for (size_t at = 0; at < TEXTS * k; at++)
            expect(best[at] == TEXTCNN_NO_LABEL ||
                       strlen(textcnn_label(model, best[at], NULL)) < 9999,
                   "a label has a name");

    textcnn_phrase *phrases = malloc(k * sizeof *phrases);
    int32_t label = (int32_t)below(labels + 1) - 1;
    expect(!textcnn_explain(model, texts[0], sizes[0], label, below(2), phrases, k, &found),
           "a model explains");
    for (size_t at = 0; at < found; at++)
        expect(phrases[at].start < phrases[at].end && phrases[at].end <= sizes[0],
               "a phrase lies in its text");
    for (size_t at = 0; at < TEXTS; at++) free(texts[at]);
    free(all), free(scores), free(best), free(phrases);
}

/* Returns whether the file opened. It has exactly its size on the heap. */
static bool run_round(Bytes sound) {
    size_t way = below(10), size = way == 0 ? below(sound.size) : sound.size;
    Bytes file = {memcpy(malloc(size), sound.bytes, size), size};
    if (way == 1) spoil_word(file.bytes + below(size - 4));
    if (way == 2 || way == 3) spoil_word(file.bytes + size - 4 - below(DIRECTORY_BYTES));
    if (way > 3) spoil_members(file);
    size_t error_size = below(100);
    char *error = calloc(error_size, 1);
    textcnn_model *model = textcnn_open_bytes(file.bytes, file.size, error, error_size);
    free(file.bytes);
    if (model) use(model);
    else expect(error_size < 2 || strlen(error), "a refusal has a reason");
    bool opened = model;
    textcnn_close(model);
    free(error);
    return opened;
}

int main(int count, char **arguments) {
    expect(count > 3, "it is given files");
    size_t rounds = strtoul(arguments[1], NULL, 10), round = 0, opened = 0;
    for (time_t end = time(NULL) + atol(arguments[2]); round < rounds || time(NULL) < end;
         round++) {
        seed_with(round);
        Bytes sound = read_file(arguments[3 + below((size_t)count - 3)]);
        opened += run_round(sound);
        free(sound.bytes);
    }
    expect(opened > round / 10 && opened < round * 3 / 4, "some files opened, and some did not");
    printf("ok: %zu spoiled files, of which %zu opened\n", round, opened);
    return 0;
}
