/* Prints a model's label, its score and its strongest reason for each text.
 *
 *     make library
 *     cc examples/classify.c -Idist/include dist/lib/libtextcnn.a -lm -o classify
 *     ./classify artifacts/sentiment.textcnn "Not bad at all."
 */
#include <stdio.h>
#include <string.h>

#include <textcnn.h>

static int describe(const textcnn_model *model, const char *text) {
    int32_t label;
    float score;
    int status = textcnn_classify(model, &text, NULL, 1, 1, &label, &score);
    if (status) return status;

    textcnn_phrase reason = {0, 0, 0};
    size_t reasons;
    status = textcnn_explain(model, text, strlen(text), label, false, &reason, 1, &reasons);
    if (status) return status;

    const char *name = label == TEXTCNN_NO_LABEL ? "unsure" : textcnn_label(model, label, NULL);
    printf("%s\t%.3f\t%.*s\n", name, score, (int)(reason.end - reason.start), text + reason.start);
    return TEXTCNN_OK;
}

int main(int count, char **arguments) {
    char error[512] = "usage: classify MODEL TEXT...";
    textcnn_model *model = count > 2 ? textcnn_open(arguments[1], error, sizeof error) : NULL;
    if (!model) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    int status = TEXTCNN_OK;
    for (int at = 2; at < count && !status; at++) status = describe(model, arguments[at]);
    if (status) fprintf(stderr, "%s\n", textcnn_status_message(status));
    textcnn_close(model);
    return status != TEXTCNN_OK;
}
