/* The tokenizer's inner loop. encoders.PythonEncoder is the reference for what it must give.
 *
 * Python keeps all knowledge of Unicode: `describe` is asked once about each character, and
 * `normalize` gets any text with a character that cannot be mapped by itself. The GIL is the
 * lock. Those two callbacks may let another thread in, so no memo pointer is held across them.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <string.h>

enum { UNSEEN, SPACE, LETTER, ALONE, NEEDS_CONTEXT };
enum { FAILED = -1, DONE, NORMALIZE_FIRST };

#define CODE_POINTS 0x110000
#define MAX_WORD 64
#define MAX_WORD_IDS (4 * MAX_WORD)
#define SLOTS (1u << 19)      /* 2 MiB, kept under half full */
#define ARENA_CELLS (1u << 22) /* 16 MiB */

typedef struct {
    PyObject_HEAD
    PyObject *ids, *merges, *describe, *normalize;
    int32_t byte_ids[256], unknown, start, end;
    /* For each code point, `character << 3 | kind`: in raw text, and in normalised text. */
    uint32_t *raw, *normal;
    /* The memo. A slot points into the arena, at {letters, id count, letters..., ids...}. */
    uint32_t *slots, *arena, used, words;
} Encoder;

typedef struct {
    int32_t *ids;
    size_t length, capacity;
} Output;

static inline int append(Output *out, const int32_t *ids, size_t count) {
    if (out->length + count > out->capacity) {
        size_t capacity = 2 * out->capacity + MAX_WORD_IDS;
        int32_t *grown = PyMem_Realloc(out->ids, capacity * sizeof(int32_t));
        if (!grown) return PyErr_NoMemory(), FAILED;
        out->ids = grown;
        out->capacity = capacity;
    }
    for (size_t i = 0; i < count; i++) out->ids[out->length++] = ids[i];
    return DONE;
}

/* Takes over `key`. Gives -1 both for a missing key and, with an exception set, for a failure. */
static int64_t lookup(PyObject *dict, PyObject *key) {
    if (!key) return -1;
    PyObject *value = PyDict_GetItemWithError(dict, key);
    Py_DECREF(key);
    return value ? PyLong_AsLongLong(value) : -1;
}

static int64_t token_id(Encoder *self, const uint32_t *letters, int count) {
    return lookup(self->ids, PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, letters, count));
}

static int64_t merge_of(Encoder *self, const int32_t *pair) {
    int64_t merge = lookup(self->merges, PyLong_FromLongLong((int64_t)pair[0] << 32 | pair[1]));
    return merge < 0 ? INT64_MAX : merge;
}

static int utf8_ids(Encoder *self, uint32_t letter, int32_t *ids) {
    static const uint8_t lead[] = {0, 0x00, 0xC0, 0xE0, 0xF0};
    int count = letter < 0x80 ? 1 : letter < 0x800 ? 2 : letter < 0x10000 ? 3 : 4;
    for (int i = count - 1; i > 0; i--, letter >>= 6) ids[i] = self->byte_ids[0x80 | (letter & 0x3F)];
    ids[0] = self->byte_ids[lead[count] | letter];
    return count;
}

/* Vocabulary.encode_word. Returns the number of ids. */
static int encode_word(Encoder *self, const uint32_t *word, int length, int32_t *ids) {
    int64_t id = token_id(self, word, length);
    if (id >= 0 || self->unknown >= 0) {
        ids[0] = id >= 0 ? (int32_t)id : self->unknown;
        return 1;
    }
    int count = 0;
    for (int i = 0; i < length; i++) {
        if ((id = token_id(self, word + i, 1)) >= 0) ids[count++] = (int32_t)id;
        else count += utf8_ids(self, word[i], ids + count);
    }
    int64_t merges[MAX_WORD_IDS];
    for (int i = 0; i + 1 < count; i++) merges[i] = merge_of(self, ids + i);
    while (count > 1) {
        int best = 0;
        for (int i = 1; i + 1 < count; i++)
            if (merges[i] < merges[best]) best = i;
        if (merges[best] == INT64_MAX) break;
        ids[best] = (int32_t)(merges[best] & 0xFFFFFFFF);
        count--;
        for (int i = best + 1; i < count; i++) ids[i] = ids[i + 1];
        for (int i = best + 1; i + 1 < count; i++) merges[i] = merges[i + 1];
        if (best > 0) merges[best - 1] = merge_of(self, ids + best - 1);
        if (best + 1 < count) merges[best] = merge_of(self, ids + best);
    }
    return count;
}

static inline uint32_t mix(uint32_t hash, uint32_t letter) { return (hash ^ letter) * 0x9E3779B1u; }

static inline int emit(Encoder *self, const uint32_t *word, uint32_t length, uint32_t hash, Output *out) {
    uint32_t home = mix(hash, hash >> 15) >> 13, slot = home;
    for (; self->slots[slot]; slot = (slot + 1) % SLOTS) {
        const uint32_t *entry = self->arena + self->slots[slot];
        if (entry[0] != length) continue;
        uint32_t same = 0;
        while (same < length && entry[2 + same] == word[same]) same++;
        if (same == length) return append(out, (const int32_t *)entry + 2 + length, entry[1]);
    }
    int32_t ids[MAX_WORD_IDS];
    uint32_t count = encode_word(self, word, length, ids), cells = 2 + length + count;
    if (PyErr_Occurred()) return FAILED;
    /* A long probe also empties the memo, so that colliding words cannot make it quadratic. */
    if (self->words >= SLOTS / 2 || self->used + cells > ARENA_CELLS || (slot - home) % SLOTS > 256) {
        memset(self->slots, 0, SLOTS * sizeof(uint32_t));
        self->used = 1;
        self->words = 0;
        slot = home;
    }
    uint32_t *entry = self->arena + self->used;
    entry[0] = length;
    entry[1] = count;
    memcpy(entry + 2, word, length * sizeof(uint32_t));
    memcpy(entry + 2 + length, ids, count * sizeof(int32_t));
    self->slots[slot] = self->used;
    self->used += cells;
    self->words++;
    return append(out, ids, count);
}

static int learn_character(Encoder *self, uint32_t character) {
    unsigned int kind, raw;
    PyObject *answer = PyObject_CallFunction(self->describe, "I", character);
    int parsed = answer && PyArg_ParseTuple(answer, "II", &kind, &raw);
    Py_XDECREF(answer);
    if (!parsed) return FAILED;
    self->normal[character] = character << 3 | kind;
    self->raw[character] = raw;
    return DONE;
}

static inline Py_ALWAYS_INLINE int
split_as(Encoder *self, PyObject *text, int width, const uint32_t *table, Output *out) {
    const void *data = PyUnicode_DATA(text);
    uint32_t word[MAX_WORD], length = 0, hash = 0;
    for (Py_ssize_t at = 0, size = PyUnicode_GET_LENGTH(text); at < size; at++) {
        uint32_t character = PyUnicode_READ(width, data, at);
        if (!table[character] && learn_character(self, character)) return FAILED;
        uint32_t letter = table[character] >> 3, kind = table[character] & 7;
        if (kind == LETTER) {
            word[length++] = letter;
            hash = mix(hash, letter);
            if (length < MAX_WORD) continue;
        } else if (kind == NEEDS_CONTEXT) {
            return NORMALIZE_FIRST;
        }
        if (length && emit(self, word, length, hash, out)) return FAILED;
        length = hash = 0;
        if (kind == ALONE && emit(self, &letter, 1, mix(0, letter), out)) return FAILED;
    }
    return length ? emit(self, word, length, hash, out) : DONE;
}

static int split(Encoder *self, PyObject *text, const uint32_t *table, Output *out) {
    if (!PyUnicode_Check(text)) return PyErr_SetString(PyExc_TypeError, "expected str"), FAILED;
#if PY_VERSION_HEX < 0x030C0000
    if (PyUnicode_READY(text)) return FAILED;
#endif
    switch (PyUnicode_KIND(text)) {
    case PyUnicode_1BYTE_KIND: return split_as(self, text, PyUnicode_1BYTE_KIND, table, out);
    case PyUnicode_2BYTE_KIND: return split_as(self, text, PyUnicode_2BYTE_KIND, table, out);
    default: return split_as(self, text, PyUnicode_4BYTE_KIND, table, out);
    }
}

static int encode_text(Encoder *self, PyObject *text, Output *out) {
    if (self->start >= 0 && append(out, &self->start, 1)) return FAILED;
    size_t begin = out->length;
    int status = split(self, text, self->raw, out);
    if (status == NORMALIZE_FIRST) {
        out->length = begin;
        PyObject *normal = PyObject_CallOneArg(self->normalize, text);
        status = normal ? split(self, normal, self->normal, out) : FAILED;
        Py_XDECREF(normal);
    }
    if (status) return FAILED;
    return self->end >= 0 ? append(out, &self->end, 1) : DONE;
}

static PyObject *finish(Output *out, int status) {
    PyObject *ids = status ? NULL : PyBytes_FromStringAndSize((char *)out->ids, out->length * 4);
    PyMem_Free(out->ids);
    return ids;
}

static PyObject *encode(Encoder *self, PyObject *argument) {
    PyObject *texts = PySequence_Tuple(argument);
    if (!texts) return NULL;
    PyObject *lengths = PyBytes_FromStringAndSize(NULL, PyTuple_GET_SIZE(texts) * sizeof(int64_t));
    Output out = {0};
    int status = lengths ? DONE : FAILED;
    for (Py_ssize_t i = 0; !status && i < PyTuple_GET_SIZE(texts); i++) {
        size_t before = out.length;
        status = encode_text(self, PyTuple_GET_ITEM(texts, i), &out);
        int64_t length = (int64_t)(out.length - before);
        memcpy(PyBytes_AS_STRING(lengths) + i * sizeof length, &length, sizeof length);
    }
    PyObject *ids = finish(&out, status), *result = ids ? PyTuple_Pack(2, ids, lengths) : NULL;
    Py_XDECREF(ids);
    Py_XDECREF(lengths);
    Py_DECREF(texts);
    return result;
}

static PyObject *encode_normalized(Encoder *self, PyObject *text) {
    Output out = {0};
    return finish(&out, split(self, text, self->normal, &out));
}

static void destroy(Encoder *self) {
    Py_XDECREF(self->ids);
    Py_XDECREF(self->merges);
    Py_XDECREF(self->describe);
    Py_XDECREF(self->normalize);
    PyMem_Free(self->raw);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *ids, *merges, *byte_ids, *describe, *normalize;
    int unknown, start, end;
    if (!PyArg_ParseTuple(args, "O!O!O!iiiOO", &PyDict_Type, &ids, &PyDict_Type, &merges,
                          &PyTuple_Type, &byte_ids, &unknown, &start, &end, &describe, &normalize))
        return NULL;
    Encoder *self = (Encoder *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->ids = Py_NewRef(ids);
    self->merges = Py_NewRef(merges);
    self->describe = Py_NewRef(describe);
    self->normalize = Py_NewRef(normalize);
    self->unknown = unknown;
    self->start = start;
    self->end = end;
    self->used = 1; /* 0 marks an empty slot */
    for (Py_ssize_t i = 0; i < 256 && i < PyTuple_GET_SIZE(byte_ids); i++)
        self->byte_ids[i] = (int32_t)PyLong_AsLong(PyTuple_GET_ITEM(byte_ids, i));
    /* One zeroed block: the system commits only the pages that are touched. */
    self->raw = PyMem_Calloc(2 * CODE_POINTS + SLOTS + ARENA_CELLS, sizeof(uint32_t));
    if (!self->raw) PyErr_NoMemory();
    if (PyErr_Occurred()) {
        Py_DECREF(self);
        return NULL;
    }
    self->normal = self->raw + CODE_POINTS;
    self->slots = self->normal + CODE_POINTS;
    self->arena = self->slots + SLOTS;
    return (PyObject *)self;
}

static PyMethodDef methods[] = {
    {"encode", (PyCFunction)encode, METH_O, NULL},
    {"encode_normalized", (PyCFunction)encode_normalized, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyTypeObject EncoderType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "textcnn._encoder.NativeEncoder",
    .tp_basicsize = sizeof(Encoder),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_dealloc = (destructor)destroy,
    .tp_methods = methods,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "textcnn._encoder", .m_size = -1};

PyMODINIT_FUNC PyInit__encoder(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddType(module, &EncoderType)) Py_CLEAR(module);
    return module;
}
