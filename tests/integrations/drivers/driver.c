/* Answers through textcnn.h:  driver MODEL TEXTS MODE.  languages.py has the protocol. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <textcnn.h>

enum { THREADS = 3, MOST_TEXTS = 1 << 17 };

static textcnn_model *model;
static char *texts[MOST_TEXTS];
static size_t sizes[MOST_TEXTS], count, width;

static void check(int status) {
    if (!status) return;
    fprintf(stderr, "%s\n", textcnn_status_message(status));
    exit(1);
}

static void read_texts(const char *path) {
    FILE *file = fopen(path, "rb");
    for (uint32_t size; count < MOST_TEXTS && fread(&size, sizeof size, 1, file); count++)
        sizes[count] = fread(texts[count] = malloc(size + 1), 1, size, file);
    fclose(file);
}

static void *all_scores(void *scores) {
    check(textcnn_predict_proba(model, (const char *const *)texts, sizes, count, scores));
    return NULL;
}

static void print_ranked(const char *name, size_t row, bool by_thresholds) {
    size_t k = by_thresholds ? width : 2;
    int32_t *labels = calloc(k, sizeof *labels);
    float *scores = calloc(k, sizeof *scores);
    const char *text = texts[row];
    check((by_thresholds ? textcnn_classify : textcnn_top_k)(model, &text, &sizes[row], 1, k,
                                                             labels, scores));
    printf(", \"%s\": [", name);
    for (size_t at = 0; at < k && labels[at] != TEXTCNN_NO_LABEL; at++)
        printf("%s%d", at ? ", " : "", labels[at]);
    printf("], \"%s_score\": %.9g", name, scores[0]);
    free(labels), free(scores);
}

static void print_phrases(const char *name, size_t row, bool against) {
    textcnn_phrase phrases[2];
    size_t found;
    check(textcnn_explain(model, texts[row], sizes[row], TEXTCNN_NO_LABEL, against, phrases, 2,
                          &found));
    printf(", \"%s\": [", name);
    for (size_t at = 0; at < found; at++)
        printf("%s[%zu, %zu, %.17g]", at ? ", " : "", phrases[at].start, phrases[at].end,
               phrases[at].contribution);
    printf("]");
}

int main(int given, char **arguments) {
    char error[512] = "";
    if (given != 4 || !(model = textcnn_open(arguments[1], error, sizeof error))) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    read_texts(arguments[2]);
    width = textcnn_label_count(model);
    float *scores[THREADS];
    pthread_t threads[THREADS];
    for (int at = 0; at < THREADS; at++)
        pthread_create(&threads[at], NULL, all_scores,
                       scores[at] = calloc(count, width * sizeof(float)));
    for (int at = 0; at < THREADS; at++) pthread_join(threads[at], NULL);
    for (size_t row = 0; row < count; row++) {
        printf("{\"scores\": [");
        for (size_t at = 0; at < width; at++)
            printf(isnan(scores[row % THREADS][row * width + at]) ? "%snull" : "%s%.9g",
                   at ? ", " : "", scores[row % THREADS][row * width + at]);
        printf("]");
        if (textcnn_model_task(model) != TEXTCNN_NUMERIC) {
            print_ranked("labels", row, true);
            print_ranked("top", row, false);
        }
        if (!strcmp(arguments[3], "explain")) {
            print_phrases("for", row, false);
            print_phrases("against", row, true);
        }
        puts("}");
    }
    textcnn_close(model);
    return 0;
}
