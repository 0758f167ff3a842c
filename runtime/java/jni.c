/* The native methods of textcnn.Native. */
#include <jni.h>
#include <stdlib.h>

#include "textcnn.h"

#define METHOD(type, name) JNIEXPORT type JNICALL Java_textcnn_Native_##name
#define UNUSED __attribute__((unused))

enum { ALL_SCORES, BEST_LABELS, PASSING_LABELS };

static textcnn_model *model_of(jlong handle) { return (textcnn_model *)(intptr_t)handle; }

/* The library's messages are ASCII, which JNI's UTF-8 agrees on. */
static void throw_new(JNIEnv *java, const char *class_name, const char *message) {
    if ((*java)->ExceptionCheck(java)) return;
    jclass exception = (*java)->FindClass(java, class_name);
    if (exception) (*java)->ThrowNew(java, exception, message);
}

static void throw_for(JNIEnv *java, int status) {
    bool no_memory = status == TEXTCNN_NO_MEMORY;
    const char *class_name = no_memory ? "java/lang/OutOfMemoryError" : "textcnn/TextCnnException";
    throw_new(java, class_name, textcnn_status_message(status));
}

/* Returns a copy for the caller to free, or NULL. Holding the array would stall the collector. */
static char *copy_of(JNIEnv *java, jbyteArray array, size_t *size) {
    jsize length = (*java)->GetArrayLength(java, array);
    char *bytes = malloc((*size = (size_t)length) + 1);
    if (bytes) (*java)->GetByteArrayRegion(java, array, 0, length, (jbyte *)bytes);
    return bytes;
}

METHOD(jlong, open)(JNIEnv *java, UNUSED jclass owner, jbyteArray file) {
    char error[512];
    size_t size;
    char *bytes = copy_of(java, file, &size);
    textcnn_model *model = bytes ? textcnn_open_bytes(bytes, size, error, sizeof error) : NULL;
    if (!bytes) throw_for(java, TEXTCNN_NO_MEMORY);
    else if (!model) throw_new(java, "textcnn/TextCnnException", error);
    free(bytes);
    return (jlong)(intptr_t)model;
}

METHOD(void, close)(UNUSED JNIEnv *java, UNUSED jclass owner, jlong handle) {
    textcnn_close(model_of(handle));
}

METHOD(jint, task)(UNUSED JNIEnv *java, UNUSED jclass owner, jlong handle) {
    return (jint)textcnn_model_task(model_of(handle));
}

METHOD(jint, labelCount)(UNUSED JNIEnv *java, UNUSED jclass owner, jlong handle) {
    return (jint)textcnn_label_count(model_of(handle));
}

METHOD(jbyteArray, label)(JNIEnv *java, UNUSED jclass owner, jlong handle, jint label) {
    size_t size;
    const char *name = textcnn_label(model_of(handle), label, &size);
    jbyteArray array = (*java)->NewByteArray(java, (jsize)size);
    if (array) (*java)->SetByteArrayRegion(java, array, 0, (jsize)size, (const jbyte *)name);
    return array;
}

typedef struct {
    size_t count, width;
    char **texts;
    size_t *sizes;
    int32_t *labels;
    float *scores;
} Call;

static int copy_texts(JNIEnv *java, jobjectArray texts, Call call) {
    for (size_t at = 0; at < call.count; at++) {
        jbyteArray text = (*java)->GetObjectArrayElement(java, texts, (jsize)at);
        call.texts[at] = copy_of(java, text, &call.sizes[at]);
        (*java)->DeleteLocalRef(java, text);
        if (!call.texts[at]) return TEXTCNN_NO_MEMORY;
    }
    return TEXTCNN_OK;
}

static int answer(const textcnn_model *model, jint question, Call call) {
    const char *const *texts = (const char *const *)call.texts;
    if (question == ALL_SCORES)
        return textcnn_predict_proba(model, texts, call.sizes, call.count, call.scores);
    return (question == BEST_LABELS ? textcnn_top_k : textcnn_classify)(
        model, texts, call.sizes, call.count, call.width, call.labels, call.scores);
}

METHOD(void, ask)(JNIEnv *java, UNUSED jclass owner, jlong handle, jint question,
                  jobjectArray texts, jint width, jintArray labels, jfloatArray scores) {
    Call call = {.count = (size_t)(*java)->GetArrayLength(java, texts), .width = (size_t)width};
    size_t places = call.count * call.width;
    call.texts = calloc(call.count, sizeof *call.texts);
    call.sizes = calloc(call.count, sizeof *call.sizes);
    call.labels = calloc(places, sizeof *call.labels);
    call.scores = calloc(places, sizeof *call.scores);
    bool has_memory = call.texts && call.sizes && call.labels && call.scores;
    int status = has_memory ? copy_texts(java, texts, call) : TEXTCNN_NO_MEMORY;
    if (!status) status = answer(model_of(handle), question, call);
    if (status) throw_for(java, status);
    else {
        (*java)->SetIntArrayRegion(java, labels, 0, (jsize)places, (const jint *)call.labels);
        (*java)->SetFloatArrayRegion(java, scores, 0, (jsize)places, call.scores);
    }
    for (size_t at = 0; call.texts && at < call.count; at++) free(call.texts[at]);
    free(call.texts);
    free(call.sizes);
    free(call.labels);
    free(call.scores);
}

METHOD(jdoubleArray, explain)(JNIEnv *java, UNUSED jclass owner, jlong handle, jbyteArray text,
                              jint label, jboolean against, jint most) {
    size_t size, count = 0;
    char *bytes = copy_of(java, text, &size);
    textcnn_phrase *phrases = calloc((size_t)most + 1, sizeof *phrases);
    int status = TEXTCNN_NO_MEMORY;
    if (bytes && phrases)
        status = textcnn_explain(model_of(handle), bytes, size, label, against, phrases,
                                 (size_t)most, &count);
    if (status) throw_for(java, status);
    jdoubleArray found = status ? NULL : (*java)->NewDoubleArray(java, 3 * (jsize)count);
    for (size_t at = 0; found && at < count; at++) {
        const textcnn_phrase *phrase = &phrases[at];
        jdouble numbers[] = {(jdouble)phrase->start, (jdouble)phrase->end, phrase->contribution};
        (*java)->SetDoubleArrayRegion(java, found, 3 * (jsize)at, 3, numbers);
    }
    free(bytes);
    free(phrases);
    return found;
}
