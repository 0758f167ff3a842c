/* Opening a model, and what it says about itself. */
#include <errno.h>
#include <stdio.h>

#include "../file/index.h"
#include "model.h"

enum { LONGEST_REASON = 200, MOST_PROBES_REPLAYED = 256 };

static textcnn_text string_at(textcnn_text strings, textcnn_int32s ends, size_t position) {
    size_t start = position ? (size_t)ends.values[position - 1] : 0;
    return (textcnn_text){strings.bytes + start, (size_t)ends.values[position] - start};
}

static textcnn_status read_labels(textcnn_model *model, Index *index) {
    size_t count = model->label_count = textcnn_network_labels(model->network);
    int32_t task = read_number(index, "task");
    textcnn_text names = read_bytes(index, "label.bytes");
    textcnn_int32s ends = read_int32s(index, "label.ends");
    textcnn_int32s types = read_int32s(index, "label.types");
    Array usual = textcnn_read_array(index, "thresholds", 0, FLOAT64);
    Array own = textcnn_read_array(index, "own_thresholds", 0, FLOAT64);
    require(index, ends.count == count && are_ends_of(ends, names));
    require(index, types.count == count && all_below(types, TEXTCNN_BOOLEAN + 1));
    require(index, usual.count == count && (!own.count || own.count == count));
    require(index, task >= 0 && task <= TEXTCNN_NUMERIC && (task != TEXTCNN_NUMERIC || count == 1));
    if (index->status) return index->status;

    model->task = (textcnn_task)task;
    model->has_none_of_these = textcnn_has_array(index, "none_of_these");
    model->labels = textcnn_allocate(count, sizeof(Label));
    model->thresholds = textcnn_allocate(count, 2 * sizeof(double));
    char *next_name = model->names = textcnn_allocate(names.size + count, 1);
    if (!model->labels || !model->thresholds || !model->names) return TEXTCNN_NO_MEMORY;
    for (size_t at = 0; at < count; at++) {
        textcnn_text name = string_at(names, ends, at);
        model->thresholds[at] = ((const double *)usual.values)[at];
        model->thresholds[count + at] =
            own.count ? ((const double *)own.values)[at] : __builtin_nan("");
        model->labels[at] = (Label){
            .name = memcpy(next_name, name.bytes, name.size),
            .size = name.size,
            .type = (textcnn_type)types.values[at],
        };
        next_name += name.size + 1;
    }
    return TEXTCNN_OK;
}

/* The kernel reads the graph's weights, not its operators. The probes show the rest. */
static textcnn_status replay_probes(const textcnn_model *model, Index *index) {
    textcnn_text texts = read_bytes(index, "probe.bytes");
    textcnn_int32s ends = read_int32s(index, "probe.ends");
    textcnn_int32s labels = read_int32s(index, "probe.labels");
    textcnn_floats expected = read_floats(index, "probe.scores", 0);
    textcnn_floats tolerance = read_floats(index, "probe.tolerance", 0);
    require(index, ends.count && ends.count <= MOST_PROBES_REPLAYED && are_ends_of(ends, texts));
    require(index, labels.count == expected.count && all_below(labels, model->label_count));
    require(index, tolerance.count == 1);
    if (index->status) return index->status;

    size_t each = labels.count / ends.count;
    float *scores = textcnn_allocate(model->label_count, sizeof(float));
    textcnn_status status = scores ? TEXTCNN_OK : TEXTCNN_NO_MEMORY;
    for (size_t probe = 0; probe < ends.count && !status; probe++) {
        textcnn_text text = string_at(texts, ends, probe);
        const char *bytes = (const char *)text.bytes;
        status = textcnn_all_scores(model, &bytes, &text.size, 1, scores);
        for (size_t at = probe * each; at < (probe + 1) * each && !status; at++) {
            float difference = __builtin_fabsf(scores[labels.values[at]] - expected.values[at]);
            if (!(difference <= tolerance.values[0])) status = TEXTCNN_BAD_SCORES;
        }
    }
    textcnn_release(scores);
    return status;
}

static textcnn_status read_model(textcnn_model *model, Index *index) {
    const textcnn_instruction_set *fastest = textcnn_instruction_set_at(0);
    textcnn_status status = index->status;
    if (!status) status = textcnn_tokenizer_open(index->members.index, fastest, &model->tokenizer);
    if (!status) status = textcnn_network_open(index->members, model->tokenizer, &model->network);
    if (!status) status = read_labels(model, index);
    if (!status) status = replay_probes(model, index);
    return status;
}

/* Where a reason for failure goes. */
typedef struct {
    const char *path; /* NULL for bytes */
    char *message;
    size_t size;
} Report;

static textcnn_model *refuse(Report report, const char *problem, const char *detail) {
    const char *path = report.path ? report.path : "", *colon = report.path ? ": " : "";
    if (report.message && report.size)
        snprintf(report.message, report.size, "%s%s%s%s", path, colon, problem, detail);
    return NULL;
}

/* The reason comes from the file, and may end up on a terminal. */
static textcnn_model *refuse_network(Report report, textcnn_text reason) {
    char plain[LONGEST_REASON + 1] = {0};
    for (size_t at = 0; at < least(reason.size, LONGEST_REASON); at++)
        plain[at] =
            reason.bytes[at] >= ' ' && reason.bytes[at] <= '~' ? (char)reason.bytes[at] : '?';
    return refuse(report, "only Python and JavaScript can run this network, because ", plain);
}

static const char *problem_of(textcnn_status status) {
    switch (status) {
    case TEXTCNN_NO_MEMORY: return textcnn_status_message(status);
    case TEXTCNN_BAD_WEIGHTS: return "its weights do not fold into bytes. Export it again.";
    case TEXTCNN_BAD_SCORES: return "it does not give its probes' scores. Try `textcnn verify`.";
    default: return "damaged: its sizes do not fit one another. Export it again.";
    }
}

static textcnn_model *open_zip(textcnn_text zip, Report report) {
    textcnn_members members;
    const char *problem = textcnn_find_members(zip, &members);
    if (problem) return refuse(report, problem, "");

    Index index = textcnn_open_index(members);
    textcnn_text not_covered = read_bytes(&index, "not_covered");
    textcnn_model *model =
        not_covered.size ? refuse_network(report, not_covered) : textcnn_allocate(1, sizeof *model);
    textcnn_status status = model ? read_model(model, &index) : TEXTCNN_NO_MEMORY;
    textcnn_close_index(&index);
    if (!status || not_covered.size) return model;
    textcnn_close(model);
    return refuse(report, problem_of(status), "");
}

textcnn_model *textcnn_open_bytes(const void *bytes, size_t size, char *error, size_t error_size) {
    return open_zip((textcnn_text){bytes, bytes ? size : 0}, (Report){NULL, error, error_size});
}

static textcnn_model *open_stream(FILE *file, Report report) {
    /* A folder fails here, before it is taken for a huge file. */
    bool is_readable = (fgetc(file) != EOF || !ferror(file)) && !fseek(file, 0, SEEK_END);
    long end = is_readable ? ftell(file) : -1;
    if (end < 0 || fseek(file, 0, SEEK_SET))
        return refuse(report, "cannot read: ", strerror(errno));
    if (end > TEXTCNN_MAX_FILE_BYTES) return refuse(report, "past the limit of 512 MiB.", "");

    uint8_t *bytes = malloc((size_t)end + 1);
    if (!bytes) return refuse(report, problem_of(TEXTCNN_NO_MEMORY), "");
    textcnn_model *model =
        open_zip((textcnn_text){bytes, fread(bytes, 1, (size_t)end, file)}, report);
    free(bytes);
    return model;
}

textcnn_model *textcnn_open(const char *path, char *error, size_t error_size) {
    Report report = {path, error, error_size};
    if (!path) return refuse(report, "the path is NULL.", "");
    FILE *file = fopen(path, "rb");
    if (!file) return refuse(report, "cannot read: ", strerror(errno));
    textcnn_model *model = open_stream(file, report);
    fclose(file);
    return model;
}

void textcnn_close(textcnn_model *model) {
    if (!model) return;
    textcnn_network_free(model->network);
    textcnn_tokenizer_free(model->tokenizer);
    textcnn_release(model->labels);
    textcnn_release(model->thresholds);
    textcnn_release(model->names);
    textcnn_release(model);
}

textcnn_task textcnn_model_task(const textcnn_model *model) {
    return model ? model->task : TEXTCNN_SINGLE_LABEL;
}

size_t textcnn_label_count(const textcnn_model *model) { return model ? model->label_count : 0; }

static Label label_at(const textcnn_model *model, int32_t label) {
    bool exists = label >= 0 && (size_t)label < textcnn_label_count(model);
    return exists ? model->labels[label] : (Label){.name = NULL};
}

const char *textcnn_label(const textcnn_model *model, int32_t label, size_t *size) {
    if (size) *size = label_at(model, label).size;
    return label_at(model, label).name;
}

textcnn_type textcnn_label_type(const textcnn_model *model, int32_t label) {
    return label_at(model, label).type;
}

const char *textcnn_status_message(int status) {
    switch (status) {
    case TEXTCNN_OK: return "no error.";
    case TEXTCNN_NO_MEMORY: return "out of memory.";
    case TEXTCNN_BAD_ARGUMENT: return "a pointer is NULL, k is 0, or there is no such label.";
    case TEXTCNN_TEXT_TOO_LONG: return "a text is over the limit of 16 MiB. Split it, or cut it.";
    case TEXTCNN_HAS_NO_LABELS: return "this model predicts a number, and has no labels.";
    default: return "unknown status.";
    }
}
