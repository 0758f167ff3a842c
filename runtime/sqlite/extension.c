/* The SQLite extension: textcnn_label(model, text) and textcnn_score(model, text, label). */
#include <stdlib.h>
#include <string.h>

#include <sqlite3ext.h>

#include "textcnn.h"

static const sqlite3_api_routines *sqlite3_api;

/* With it, json_object() and its kin take a list of labels for a list, not for a string. */
enum { JSON_SUBTYPE = 'J' };
/* SQLite 3.45 began to ask for this flag, which earlier versions ignore. */
#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0x1000000
#endif

/* A model that a connection has opened, with room for one text's results. */
typedef struct Opened {
    struct Opened *next;
    char *path;
    textcnn_model *model;
    int32_t *labels;
    float *scores;
} Opened;

/* One connection's. SQLite never runs two of a connection's functions at once. */
typedef struct {
    Opened *first;
    int users; /* the functions that still hold it */
} Models;

static void free_opened(Opened *opened) {
    textcnn_close(opened->model);
    sqlite3_free(opened->path);
    free(opened->labels);
    free(opened->scores);
    free(opened);
}

static void release_models(void *pointer) {
    Models *models = pointer;
    if (--models->users) return;
    for (Opened *next; models->first; models->first = next) {
        next = models->first->next;
        free_opened(models->first);
    }
    free(models);
}

static void fail(sqlite3_context *context, const char *problem, const char *detail) {
    char *message = sqlite3_mprintf("textcnn: %s%s", problem, detail);
    if (message) sqlite3_result_error(context, message, -1);
    else sqlite3_result_error_nomem(context);
    sqlite3_free(message);
}

static bool succeeded(sqlite3_context *context, int status) {
    if (status) fail(context, textcnn_status_message(status), "");
    return !status;
}

static Opened *open_model(sqlite3_context *context, const char *path) {
    char error[1024];
    textcnn_model *model = textcnn_open(path, error, sizeof error);
    if (!model) {
        fail(context, error, "");
        return NULL;
    }
    Opened *opened = calloc(1, sizeof *opened);
    if (!opened) textcnn_close(model);
    else {
        opened->model = model;
        opened->path = sqlite3_mprintf("%s", path);
        opened->labels = calloc(textcnn_label_count(model), sizeof(int32_t));
        opened->scores = calloc(textcnn_label_count(model), sizeof(float));
        if (opened->path && opened->labels && opened->scores) return opened;
        free_opened(opened);
    }
    sqlite3_result_error_nomem(context);
    return NULL;
}

typedef struct {
    const char *bytes;
    size_t size;
} Text;

static Text text_of(sqlite3_value *value) {
    const char *bytes = (const char *)sqlite3_value_text(value);
    return (Text){bytes, (size_t)sqlite3_value_bytes(value)};
}

/* Gives NULL once the result is set: to an error, or to NULL for an argument that is NULL. */
static Opened *model_for(sqlite3_context *context, int count, sqlite3_value **arguments) {
    for (int at = 0; at < count; at++)
        if (sqlite3_value_type(arguments[at]) == SQLITE_NULL) return NULL;
    Text path = text_of(arguments[0]);
    if (!path.bytes || strlen(path.bytes) != path.size) {
        fail(context, "the first argument must be the path of a model.", "");
        return NULL;
    }
    Models *models = sqlite3_user_data(context);
    for (Opened *opened = models->first; opened; opened = opened->next)
        if (!strcmp(opened->path, path.bytes)) return opened;
    Opened *opened = open_model(context, path.bytes);
    if (!opened) return NULL;
    opened->next = models->first;
    return models->first = opened;
}

/* strtod wants the locale's decimal mark, so it is given digits and an exponent alone. */
static double number_of(const char *json) {
    size_t whole = strcspn(json, ".e"), decimals = 0;
    if (json[whole] == '.') decimals = strcspn(json + whole + 1, "e");
    const char *exponent = strchr(json, 'e');
    long shift = exponent ? (short)strtol(exponent + 1, NULL, 10) : 0;
    char plain[400];
    sqlite3_snprintf(sizeof plain, plain, "%.*s%.*se%ld", (int)whole, json, (int)decimals,
                     json + whole + 1, shift - (long)decimals);
    return strtod(plain, NULL);
}

/* A label keeps its type, so that it equals the column that it was learned from. */
static void give_label(sqlite3_context *context, const textcnn_model *model, int32_t label) {
    size_t size;
    const char *name = textcnn_label(model, label, &size);
    textcnn_type type = textcnn_label_type(model, label);
    char *end;
    long long whole = strtoll(name, &end, 10);
    if (type == TEXTCNN_BOOLEAN) sqlite3_result_int(context, !strcmp(name, "true"));
    else if (type == TEXTCNN_NUMBER && !*end && whole > INT64_MIN && whole < INT64_MAX)
        sqlite3_result_int64(context, whole);
    else if (type == TEXTCNN_NUMBER) sqlite3_result_double(context, number_of(name));
    else sqlite3_result_text64(context, name, size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void append_json(sqlite3_str *json, const textcnn_model *model, int32_t label) {
    size_t size;
    const char *name = textcnn_label(model, label, &size);
    int quotes = textcnn_label_type(model, label) == TEXTCNN_STRING;
    sqlite3_str_appendchar(json, quotes, '"');
    for (size_t at = 0; at < size; at++) {
        unsigned char byte = (unsigned char)name[at];
        if (byte < ' ' || byte == '"' || byte == '\\') sqlite3_str_appendf(json, "\\u%04x", byte);
        else sqlite3_str_appendchar(json, 1, name[at]);
    }
    sqlite3_str_appendchar(json, quotes, '"');
}

static void give_labels(sqlite3_context *context, const Opened *opened) {
    sqlite3_str *json = sqlite3_str_new(sqlite3_context_db_handle(context));
    sqlite3_str_appendall(json, "[");
    size_t count = textcnn_label_count(opened->model);
    for (size_t at = 0; at < count && opened->labels[at] != TEXTCNN_NO_LABEL; at++) {
        sqlite3_str_appendchar(json, at > 0, ',');
        append_json(json, opened->model, opened->labels[at]);
    }
    sqlite3_str_appendall(json, "]");
    char *array = sqlite3_str_finish(json);
    if (array) sqlite3_result_text(context, array, -1, sqlite3_free);
    else sqlite3_result_error_nomem(context);
    sqlite3_result_subtype(context, JSON_SUBTYPE);
}

static void label_function(sqlite3_context *context, int count, sqlite3_value **arguments) {
    Opened *opened = model_for(context, count, arguments);
    if (!opened) return;
    const textcnn_model *model = opened->model;
    textcnn_task task = textcnn_model_task(model);
    Text text = text_of(arguments[1]);
    size_t most = task == TEXTCNN_MULTI_LABEL ? textcnn_label_count(model) : 1;
    int status = task == TEXTCNN_NUMERIC
                     ? textcnn_predict_proba(model, &text.bytes, &text.size, 1, opened->scores)
                     : textcnn_classify(model, &text.bytes, &text.size, 1, most, opened->labels,
                                        opened->scores);
    if (!succeeded(context, status)) return;
    if (task == TEXTCNN_NUMERIC) sqlite3_result_double(context, opened->scores[0]);
    else if (task == TEXTCNN_MULTI_LABEL) give_labels(context, opened);
    else if (opened->labels[0] != TEXTCNN_NO_LABEL) give_label(context, model, opened->labels[0]);
}

/* SQL's TRUE and FALSE are 1 and 0. */
static int32_t find_label(const textcnn_model *model, Text wanted) {
    for (int32_t label = 0; (size_t)label < textcnn_label_count(model); label++) {
        Text name;
        name.bytes = textcnn_label(model, label, &name.size);
        if (name.size == wanted.size && !memcmp(name.bytes, wanted.bytes, name.size)) return label;
        if (textcnn_label_type(model, label) == TEXTCNN_BOOLEAN &&
            !strcmp(wanted.bytes, strcmp(name.bytes, "true") ? "0" : "1"))
            return label;
    }
    return TEXTCNN_NO_LABEL;
}

static void score_function(sqlite3_context *context, int count, sqlite3_value **arguments) {
    Opened *opened = model_for(context, count, arguments);
    if (!opened) return;
    Text text = text_of(arguments[1]), wanted = text_of(arguments[2]);
    if (!wanted.bytes) wanted = (Text){"", 0};
    int32_t label = find_label(opened->model, wanted);
    if (label == TEXTCNN_NO_LABEL) {
        fail(context, "the model has no such label: ", wanted.bytes);
        return;
    }
    int status = textcnn_predict_proba(opened->model, &text.bytes, &text.size, 1, opened->scores);
    if (succeeded(context, status)) sqlite3_result_double(context, opened->scores[label]);
}

/* SQLite makes this name from the file's. */
__attribute__((visibility("default"))) int
sqlite3_textcnnsqlite_init(sqlite3 *connection, char **error, const sqlite3_api_routines *api) {
    SQLITE_EXTENSION_INIT2(api)
    if (sqlite3_libversion_number() < 3031000) {
        *error = sqlite3_mprintf("textcnn needs SQLite 3.31 or later");
        return SQLITE_ERROR;
    }
    Models *models = calloc(1, sizeof *models);
    if (!models) return SQLITE_NOMEM;
    models->users = 2;
    /* They open files, so a database's own views, triggers and defaults may not call them.
     * SQLite holds a CHECK to that only if the function is also deterministic. */
    const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC;
    int first =
        sqlite3_create_function_v2(connection, "textcnn_label", 2, flags | SQLITE_RESULT_SUBTYPE,
                                   models, label_function, NULL, NULL, release_models);
    int second = sqlite3_create_function_v2(connection, "textcnn_score", 3, flags, models,
                                            score_function, NULL, NULL, release_models);
    return first ? first : second;
}
