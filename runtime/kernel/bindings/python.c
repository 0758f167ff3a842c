/* The kernel as the module `textcnn._kernel`, on Python's stable ABI. _kernel.pyi has its types.
 */
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>

#include "../kernel.h"
#include "../utf8.h"

enum {
    BATCH_TEXTS = 512, /* between two of these, Ctrl-C is heard */
    BATCH_BYTES = 1 << 20,
    /* Less is scored in microseconds, far sooner than a busy GIL would come back. */
    FEWEST_BYTES_WITHOUT_GIL = 1024,
    INTERRUPTED = -1, /* a status, with the exception already set */
};

typedef struct {
    PyObject_HEAD
    textcnn_tokenizer *tokenizer;
} Tokenizer;

typedef struct {
    PyObject_HEAD
    Tokenizer *owner;
    textcnn_workspace *workspace; /* NULL once the text has ended */
    PyObject *text;
} Blocks;

typedef struct {
    PyObject_HEAD
    Tokenizer *owner;
    textcnn_network *network;
} Network;

static PyObject *tokenizer_type, *blocks_type, *is_ascii;

static PyObject *raise_for(textcnn_status status) {
    if (PyErr_Occurred()) return NULL;
    if (status == TEXTCNN_NO_MEMORY) return PyErr_NoMemory();
    PyErr_SetString(PyExc_ValueError, status == TEXTCNN_BAD_WEIGHTS
                                          ? "its weights do not fold into bytes"
                                          : "its sizes do not fit one another");
    return NULL;
}

static PyObject *none_unless(textcnn_status failure) {
    return failure ? raise_for(failure) : Py_NewRef(Py_None);
}

static void free_object(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static size_t token_limit(Py_ssize_t max_tokens) {
    return max_tokens < 0 ? TEXTCNN_ALL_TOKENS : (size_t)max_tokens;
}

/* ---- Buffers and strings ---- */

static bool is_aligned(const Py_buffer *buffer, size_t item_size) {
    return !buffer->len || (uintptr_t)buffer->buf % item_size == 0;
}

/* A buffer that is out of line counts as empty, which the kernel's checks then refuse. */
static size_t count_of(const Py_buffer *buffer, size_t item_size) {
    return is_aligned(buffer, item_size) ? (size_t)buffer->len / item_size : 0;
}

static textcnn_int32s int32s_of(const Py_buffer *buffer) {
    return (textcnn_int32s){is_aligned(buffer, 4) ? buffer->buf : NULL, count_of(buffer, 4)};
}

static textcnn_text bytes_of(const Py_buffer *buffer) {
    return (textcnn_text){buffer->buf, (size_t)buffer->len};
}

static void release_buffers(Py_buffer *buffers, size_t count) {
    for (size_t at = 0; at < count; at++) PyBuffer_Release(&buffers[at]);
}

/* Finds a string's UTF-8, and returns the object that keeps it. ASCII is read in place. For other
 * strings the stable ABI offers only a copy, and this one does not stay attached to the string. */
static PyObject *utf8_of(PyObject *string, textcnn_text *text) {
    PyObject *ascii = PyObject_CallFunctionObjArgs(is_ascii, string, NULL);
    if (!ascii) return NULL;
    bool in_place = ascii == Py_True;
    Py_DECREF(ascii);
    PyObject *keeper = in_place ? Py_NewRef(string) : PyUnicode_AsUTF8String(string);
    if (!keeper && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) {
        PyErr_Clear();
        keeper = PyUnicode_AsEncodedString(string, "utf-8", "surrogatepass");
    }
    if (!keeper) return NULL;
    Py_ssize_t size = in_place ? 0 : PyBytes_Size(keeper);
    const char *bytes =
        in_place ? PyUnicode_AsUTF8AndSize(string, &size) : PyBytes_AsString(keeper);
    if (!bytes) Py_CLEAR(keeper);
    *text = (textcnn_text){(const uint8_t *)bytes, (size_t)size};
    return keeper;
}

#include "csv_lines.h"

/* ---- Tokenizer ---- */

static textcnn_workspace *borrow_workspace(Tokenizer *owner) {
    textcnn_workspace *workspace = textcnn_borrow_workspace(owner->tokenizer);
    if (!workspace) PyErr_NoMemory();
    return workspace;
}

static const textcnn_instruction_set *instruction_set_named(const char *name) {
    const textcnn_instruction_set *set;
    for (size_t at = 0; (set = textcnn_instruction_set_at(at)); at++)
        if (!strcmp(name, textcnn_instruction_set_name(set))) return set;
    PyErr_Format(PyExc_ValueError, "this processor does not run %s", name);
    return NULL;
}

static PyObject *tokenizer_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"index", "instruction_set", NULL};
    Py_buffer index;
    const char *set_name;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "y*s", names, &index, &set_name))
        return NULL;
    const textcnn_instruction_set *set = instruction_set_named(set_name);
    Tokenizer *self = set ? (Tokenizer *)PyType_GenericAlloc(type, 0) : NULL;
    textcnn_status status = TEXTCNN_NO_MEMORY;
    if (self) status = textcnn_tokenizer_open(bytes_of(&index), set, &self->tokenizer);
    PyBuffer_Release(&index);
    if (!status) return (PyObject *)self;
    Py_XDECREF((PyObject *)self);
    return raise_for(status);
}

static void tokenizer_free(PyObject *object) {
    textcnn_tokenizer_free(((Tokenizer *)object)->tokenizer);
    free_object(object);
}

/* Appends a text's ids to a bytearray that has `used` bytes; returns how many it has then, or -1.
 */
static Py_ssize_t append_ids(textcnn_workspace *workspace, PyObject *string, size_t max_tokens,
                             PyObject *ids, Py_ssize_t used) {
    textcnn_text text;
    PyObject *keeper = utf8_of(string, &text);
    if (!keeper) return -1;
    textcnn_block block = {.is_last = false};
    textcnn_status status = textcnn_begin_text(workspace, text, max_tokens, false);
    while (!status && !block.is_last) {
        textcnn_next_block(workspace, &block);
        Py_ssize_t size = (Py_ssize_t)(block.count * sizeof(int32_t));
        if (PyByteArray_Resize(ids, used + size)) status = TEXTCNN_NO_MEMORY;
        else memcpy(PyByteArray_AsString(ids) + used, block.ids, (size_t)size);
        used += size;
    }
    Py_DECREF(keeper);
    if (status) raise_for(status);
    return status ? -1 : used;
}

static PyObject *tokenizer_encode(PyObject *object, PyObject *arguments) {
    Tokenizer *self = (Tokenizer *)object;
    PyObject *texts;
    Py_ssize_t max_tokens, used = 0;
    if (!PyArg_ParseTuple(arguments, "O!n", &PyList_Type, &texts, &max_tokens)) return NULL;
    Py_ssize_t count = PyList_Size(texts);
    PyObject *ids = PyByteArray_FromStringAndSize(NULL, 0);
    PyObject *lengths = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(int64_t));
    textcnn_workspace *workspace = ids && lengths ? borrow_workspace(self) : NULL;
    for (Py_ssize_t at = 0; workspace && at < count && used >= 0; at++) {
        PyObject *string = PyList_GetItem(texts, at);
        Py_ssize_t before = used;
        used = string ? append_ids(workspace, string, token_limit(max_tokens), ids, used) : -1;
        int64_t length = (used - before) / (Py_ssize_t)sizeof(int32_t);
        memcpy(PyByteArray_AsString(lengths) + (size_t)at * sizeof length, &length, sizeof length);
    }
    textcnn_return_workspace(workspace);
    PyObject *result = workspace && used >= 0 ? PyTuple_Pack(2, ids, lengths) : NULL;
    Py_XDECREF(ids);
    Py_XDECREF(lengths);
    return result;
}

static PyObject *tokenizer_blocks(PyObject *object, PyObject *arguments) {
    PyObject *string;
    Py_ssize_t max_tokens;
    int with_offsets;
    if (!PyArg_ParseTuple(arguments, "Unp", &string, &max_tokens, &with_offsets)) return NULL;
    Blocks *blocks = (Blocks *)PyType_GenericAlloc((PyTypeObject *)blocks_type, 0);
    if (!blocks) return NULL;
    textcnn_text text;
    textcnn_status status = TEXTCNN_NO_MEMORY;
    blocks->owner = (Tokenizer *)Py_NewRef(object);
    if ((blocks->text = utf8_of(string, &text)) &&
        (blocks->workspace = borrow_workspace(blocks->owner)))
        status = textcnn_begin_text(blocks->workspace, text, token_limit(max_tokens), with_offsets);
    if (!status) return (PyObject *)blocks;
    Py_DECREF((PyObject *)blocks);
    return raise_for(status);
}

static PyObject *blocks_next(PyObject *object) {
    Blocks *self = (Blocks *)object;
    textcnn_workspace *workspace = self->workspace;
    if (!workspace) return NULL;
    self->workspace = NULL; /* making the result may let another thread in */
    textcnn_block block;
    textcnn_next_block(workspace, &block);
    Py_ssize_t size = (Py_ssize_t)(block.count * sizeof(int32_t));
    PyObject *result =
        Py_BuildValue("y#y#y#", block.ids, size, block.starts, size, block.ends, size);
    if (result && !block.is_last) self->workspace = workspace;
    else textcnn_return_workspace(workspace);
    return result;
}

static void blocks_free(PyObject *object) {
    Blocks *self = (Blocks *)object;
    textcnn_return_workspace(self->workspace);
    Py_XDECREF(self->text);
    Py_XDECREF((PyObject *)self->owner);
    free_object(object);
}

/* ---- Network ---- */

static PyObject *network_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"tokenizer", "index", "graph", NULL};
    PyObject *owner;
    Py_buffer buffers[2];
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O!y*y*", names, tokenizer_type, &owner,
                                     &buffers[0], &buffers[1]))
        return NULL;
    textcnn_members members = {bytes_of(&buffers[0]), bytes_of(&buffers[1])};
    Network *self = (Network *)PyType_GenericAlloc(type, 0);
    textcnn_status status = TEXTCNN_NO_MEMORY;
    if (self) {
        self->owner = (Tokenizer *)Py_NewRef(owner);
        Py_BEGIN_ALLOW_THREADS
        status = textcnn_network_open(members, self->owner->tokenizer, &self->network);
        /* Making the memos takes as long as a thousand short texts, and the first call is awaited.
         */
        textcnn_return_workspace(textcnn_borrow_workspace(self->owner->tokenizer));
        Py_END_ALLOW_THREADS
    }
    release_buffers(buffers, 2);
    if (!status) return (PyObject *)self;
    Py_XDECREF((PyObject *)self);
    return raise_for(status);
}

static void network_free(PyObject *object) {
    Network *self = (Network *)object;
    textcnn_network_free(self->network);
    Py_XDECREF((PyObject *)self->owner);
    free_object(object);
}

typedef struct {
    textcnn_text texts[BATCH_TEXTS];
    PyObject *keepers[BATCH_TEXTS]; /* NULL for a text in a column */
    size_t count, bytes;
} Batch;

/* Texts are a list of strings, or else Arrow's two buffers: the bytes, and int64 bounds in them. */
typedef struct {
    PyObject *strings;
    Py_buffer bytes, bounds;
    size_t count;
} Texts;

static bool add_text(Batch *batch, const Texts *texts, size_t row) {
    textcnn_text *text = &batch->texts[batch->count];
    PyObject *keeper = NULL;
    if (texts->strings) {
        PyObject *string = PyList_GetItem(texts->strings, (Py_ssize_t)row);
        if (!string || !(keeper = utf8_of(string, text))) return false;
    } else {
        const int64_t *bounds = (const int64_t *)texts->bounds.buf + row;
        int64_t start = bounds[0], end = bounds[1];
        if (start < 0 || end < start || end > texts->bytes.len) return false;
        const uint8_t *bytes = end > start ? (const uint8_t *)texts->bytes.buf + start : NULL;
        *text = (textcnn_text){bytes, (size_t)(end - start)};
    }
    batch->keepers[batch->count++] = keeper;
    batch->bytes += text->size;
    return true;
}

static textcnn_status score_into(Network *self, const Texts *texts, Py_ssize_t max_tokens,
                                 int activation, textcnn_answers answers) {
    textcnn_workspace *workspace = borrow_workspace(self->owner);
    if (!workspace) return TEXTCNN_NO_MEMORY;
    textcnn_status status = TEXTCNN_OK;
    Batch batch;
    for (size_t done = 0; done < texts->count && !status; done += batch.count) {
        batch.count = batch.bytes = 0;
        while (!status && batch.count < BATCH_TEXTS && batch.bytes < BATCH_BYTES &&
               done + batch.count < texts->count)
            if (!add_text(&batch, texts, done + batch.count)) status = TEXTCNN_BAD_ARGUMENT;
        if (!status) {
            PyThreadState *state =
                batch.bytes >= FEWEST_BYTES_WITHOUT_GIL ? PyEval_SaveThread() : NULL;
            status = textcnn_score(self->network, workspace, batch.texts, batch.count,
                                   token_limit(max_tokens), (textcnn_activation)activation,
                                   textcnn_answers_from(answers, done));
            if (state) PyEval_RestoreThread(state);
        }
        for (size_t at = 0; at < batch.count; at++) Py_XDECREF(batch.keepers[at]);
        if (!status && PyErr_CheckSignals()) status = INTERRUPTED;
    }
    textcnn_return_workspace(workspace);
    return status;
}

static PyObject *score_texts(Network *self, const Texts *texts, Py_ssize_t max_tokens,
                             int activation, const Py_buffer *scores, const Py_buffer *labels) {
    if (!texts->count) return none_unless(TEXTCNN_OK);
    size_t size = count_of(scores, 4);
    textcnn_answers answers = {scores->buf, labels->buf, size / texts->count};
    if (size % texts->count || (labels->buf && count_of(labels, 4) != size))
        return raise_for(TEXTCNN_BAD_ARGUMENT);
    return none_unless(score_into(self, texts, max_tokens, activation, answers));
}

#include "predictions.h"

static PyObject *network_score(PyObject *self, PyObject *arguments) {
    Texts texts;
    Py_ssize_t max_tokens;
    int activation;
    Py_buffer out[2] = {{0}};
    if (!PyArg_ParseTuple(arguments, "O!niw*|w*", &PyList_Type, &texts.strings, &max_tokens,
                          &activation, &out[0], &out[1]))
        return NULL;
    texts.count = (size_t)PyList_Size(texts.strings);
    PyObject *result =
        score_texts((Network *)self, &texts, max_tokens, activation, &out[0], &out[1]);
    release_buffers(out, 2);
    return result;
}

static PyObject *network_score_column(PyObject *self, PyObject *arguments) {
    Texts texts = {.strings = NULL};
    Py_ssize_t max_tokens;
    int activation;
    Py_buffer out[2] = {{0}};
    if (!PyArg_ParseTuple(arguments, "y*y*niw*|w*", &texts.bytes, &texts.bounds, &max_tokens,
                          &activation, &out[0], &out[1]))
        return NULL;
    size_t bounds = count_of(&texts.bounds, sizeof(int64_t));
    texts.count = bounds ? bounds - 1 : 0;
    PyObject *result =
        score_texts((Network *)self, &texts, max_tokens, activation, &out[0], &out[1]);
    PyBuffer_Release(&texts.bytes);
    PyBuffer_Release(&texts.bounds);
    release_buffers(out, 2);
    return result;
}

static PyObject *network_score_ids(PyObject *object, PyObject *arguments) {
    Network *self = (Network *)object;
    Py_buffer buffers[2];
    int activation;
    if (!PyArg_ParseTuple(arguments, "y*iw*", &buffers[0], &activation, &buffers[1])) return NULL;
    textcnn_status status = TEXTCNN_BAD_ARGUMENT;
    textcnn_workspace *workspace = NULL;
    if (count_of(&buffers[1], 4) == textcnn_network_labels(self->network) &&
        (workspace = borrow_workspace(self->owner))) {
        status = textcnn_score_ids(self->network, workspace, int32s_of(&buffers[0]),
                                   (textcnn_activation)activation, buffers[1].buf);
        textcnn_return_workspace(workspace);
    }
    release_buffers(buffers, 2);
    return none_unless(status);
}

static PyObject *network_feature_map(PyObject *self, PyObject *arguments) {
    Py_buffer buffers[2];
    Py_ssize_t branch, first;
    if (!PyArg_ParseTuple(arguments, "y*nnw*", &buffers[0], &branch, &first, &buffers[1]))
        return NULL;
    textcnn_status status = TEXTCNN_BAD_ARGUMENT;
    if (is_aligned(&buffers[1], 4))
        status =
            textcnn_feature_map(((Network *)self)->network, (size_t)branch, int32s_of(&buffers[0]),
                                (size_t)first, buffers[1].buf, count_of(&buffers[1], 4));
    release_buffers(buffers, 2);
    return none_unless(status);
}

static PyObject *network_winners(PyObject *self, PyObject *arguments) {
    const textcnn_network *network = ((Network *)self)->network;
    Py_buffer buffers[4];
    if (!PyArg_ParseTuple(arguments, "y*w*w*w*", &buffers[0], &buffers[1], &buffers[2],
                          &buffers[3]))
        return NULL;
    textcnn_status status = TEXTCNN_OK;
    for (int at = 1; at < 4; at++)
        if (count_of(&buffers[at], 8) != textcnn_network_filters(network))
            status = TEXTCNN_BAD_ARGUMENT;
    if (!status)
        status = textcnn_winners(network, int32s_of(&buffers[0]), buffers[1].buf, buffers[2].buf,
                                 buffers[3].buf);
    release_buffers(buffers, 4);
    return none_unless(status);
}

/* Returns a list of each phrase's start, end and contribution. */
static PyObject *phrases_of(Network *self, textcnn_workspace *workspace, PyObject *string,
                            textcnn_question question, textcnn_phrase *phrases, size_t count) {
    textcnn_text text;
    PyObject *keeper = string ? utf8_of(string, &text) : NULL;
    if (!keeper) return NULL;
    PyThreadState *state = text.size >= FEWEST_BYTES_WITHOUT_GIL ? PyEval_SaveThread() : NULL;
    textcnn_status status =
        textcnn_find_phrases(self->network, workspace, text, question, phrases, &count);
    if (state) PyEval_RestoreThread(state);
    Py_DECREF(keeper);
    PyObject *found = status ? raise_for(status) : PyList_New((Py_ssize_t)count);
    for (size_t at = 0; found && at < count; at++) {
        PyObject *phrase = Py_BuildValue("nnd", (Py_ssize_t)phrases[at].start,
                                         (Py_ssize_t)phrases[at].end, phrases[at].contribution);
        if (phrase) PyList_SetItem(found, (Py_ssize_t)at, phrase);
        else Py_CLEAR(found);
    }
    return found;
}

static PyObject *network_phrases(PyObject *object, PyObject *arguments) {
    Network *self = (Network *)object;
    PyObject *strings;
    Py_buffer buffer;
    Py_ssize_t max_tokens, room;
    int activation, against;
    if (!PyArg_ParseTuple(arguments, "O!y*nipn", &PyList_Type, &strings, &buffer, &max_tokens,
                          &activation, &against, &room))
        return NULL;
    textcnn_int32s labels = int32s_of(&buffer);
    textcnn_workspace *workspace = borrow_workspace(self->owner);
    textcnn_phrase *phrases = PyMem_Calloc((size_t)room, sizeof *phrases);
    PyObject *all = workspace && phrases ? PyList_New((Py_ssize_t)labels.count) : PyErr_NoMemory();
    for (Py_ssize_t at = 0; all && (size_t)at < labels.count; at++) {
        textcnn_question question = {labels.values[at], against, token_limit(max_tokens),
                                     (textcnn_activation)activation};
        PyObject *found = phrases_of(self, workspace, PyList_GetItem(strings, at), question,
                                     phrases, (size_t)room);
        if (found) PyList_SetItem(all, at, found);
        if (!found || PyErr_CheckSignals()) Py_CLEAR(all);
    }
    PyMem_Free(phrases);
    textcnn_return_workspace(workspace);
    PyBuffer_Release(&buffer);
    return all;
}

/* ---- The module ---- */

static PyObject *instruction_sets(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    PyObject *names = PyList_New(0);
    const textcnn_instruction_set *set;
    for (size_t at = 0; names && (set = textcnn_instruction_set_at(at)); at++) {
        PyObject *name = PyUnicode_FromString(textcnn_instruction_set_name(set));
        if (!name || PyList_Append(names, name)) Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

static PyMethodDef tokenizer_methods[] = {
    {"encode", tokenizer_encode, METH_VARARGS, NULL},
    {"blocks", tokenizer_blocks, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyMethodDef network_methods[] = {
    {"score", network_score, METH_VARARGS, NULL},
    {"classify", network_classify, METH_VARARGS, NULL},
    {"answers", network_answers, METH_VARARGS, NULL},
    {"phrases", network_phrases, METH_VARARGS, NULL},
    {"score_column", network_score_column, METH_VARARGS, NULL},
    {"score_ids", network_score_ids, METH_VARARGS, NULL},
    {"feature_map", network_feature_map, METH_VARARGS, NULL},
    {"winners", network_winners, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyMethodDef module_functions[] = {
    {"instruction_sets", instruction_sets, METH_NOARGS, NULL},
    {"plain_rows", plain_rows, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyType_Slot tokenizer_slots[] = {
    {Py_tp_new, tokenizer_new},
    {Py_tp_dealloc, tokenizer_free},
    {Py_tp_methods, tokenizer_methods},
    {0, NULL},
};
static PyType_Slot blocks_slots[] = {
    {Py_tp_iter, PyObject_SelfIter},
    {Py_tp_iternext, blocks_next},
    {Py_tp_dealloc, blocks_free},
    {0, NULL},
};
static PyType_Slot network_slots[] = {
    {Py_tp_new, network_new},
    {Py_tp_dealloc, network_free},
    {Py_tp_methods, network_methods},
    {0, NULL},
};

static PyObject *add_type(PyObject *module, const char *name, int size, PyType_Slot *slots) {
    PyType_Spec spec = {name, size, 0, Py_TPFLAGS_DEFAULT, slots};
    PyObject *type = PyType_FromSpec(&spec);
    if (type && PyModule_AddType(module, (PyTypeObject *)type)) Py_CLEAR(type);
    return type;
}

PyMODINIT_FUNC PyInit__kernel(void) {
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT,
        .m_name = "textcnn._kernel",
        .m_size = -1,
        .m_methods = module_functions,
    };
    PyObject *module = PyModule_Create(&definition);
    bool ready =
        module && intern_slot_names() &&
        (is_ascii = PyObject_GetAttrString((PyObject *)&PyUnicode_Type, "isascii")) &&
        (tokenizer_type =
             add_type(module, "textcnn._kernel.Tokenizer", sizeof(Tokenizer), tokenizer_slots)) &&
        (blocks_type = add_type(module, "textcnn._kernel.Blocks", sizeof(Blocks), blocks_slots)) &&
        add_type(module, "textcnn._kernel.Network", sizeof(Network), network_slots);
    if (!ready) Py_CLEAR(module);
    return module;
}
