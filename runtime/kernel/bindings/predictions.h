/* For python.c: a single-label model's answers as `Prediction`s, made as prediction.py makes them.
 * For one short text, that file takes twice as long as the scoring. */

enum { COUNT_OF_SLOTS = 5 };
static const char *const SLOTS[COUNT_OF_SLOTS] = {"label", "score", "labels", "_names", "_packed"};
static PyObject *slot_names[COUNT_OF_SLOTS];

typedef struct {
    PyObject *type, *names, *thresholds; /* the last two are tuples, with an item for each label */
} Answering;

static bool intern_slot_names(void) {
    for (size_t at = 0; at < COUNT_OF_SLOTS; at++)
        if (!(slot_names[at] = PyUnicode_InternFromString(SLOTS[at]))) return false;
    return true;
}

static bool is_blank(PyObject *text) {
    for (Py_ssize_t at = 0, length = PyUnicode_GetLength(text); at < length; at++)
        if (!is_white_space(PyUnicode_ReadChar(text, at))) return false;
    return true;
}

static PyObject *prediction_of(Answering answering, PyObject *text, const float *scores,
                               Py_ssize_t labels) {
    Py_ssize_t best = 0;
    float highest = scores[0];
    for (Py_ssize_t at = 1; at < labels; at++)
        if (scores[at] > highest) highest = scores[best = at];
    PyObject *name = PyTuple_GetItem(answering.names, best);
    PyObject *threshold = name && text ? PyTuple_GetItem(answering.thresholds, best) : NULL;
    if (!threshold) return NULL;
    bool passes = scores[best] >= PyFloat_AsDouble(threshold) && !is_blank(text);
    if (PyErr_Occurred()) return NULL;

    PyObject *passing = PyList_New(passes);
    if (passing && passes) PyList_SetItem(passing, 0, Py_NewRef(name));
    PyObject *values[COUNT_OF_SLOTS] = {
        Py_NewRef(passes ? name : Py_None),
        PyFloat_FromDouble(scores[best]),
        passing,
        Py_NewRef(answering.names),
        PyBytes_FromStringAndSize((const char *)scores, labels * (Py_ssize_t)sizeof *scores),
    };
    PyObject *prediction = PyType_GenericAlloc((PyTypeObject *)answering.type, 0);
    for (size_t at = 0; at < COUNT_OF_SLOTS; at++) {
        if (prediction &&
            (!values[at] || PyObject_GenericSetAttr(prediction, slot_names[at], values[at])))
            Py_CLEAR(prediction);
        Py_XDECREF(values[at]);
    }
    return prediction;
}

static PyObject *network_classify(PyObject *object, PyObject *arguments) {
    Network *self = (Network *)object;
    Texts texts;
    int activation;
    Py_ssize_t labels = (Py_ssize_t)textcnn_network_labels(self->network);
    Answering answering;
    if (!PyArg_ParseTuple(arguments, "O!iO!O!O!", &PyList_Type, &texts.strings, &activation,
                          &PyType_Type, &answering.type, &PyTuple_Type, &answering.names,
                          &PyTuple_Type, &answering.thresholds))
        return NULL;
    Py_ssize_t count = PyList_Size(texts.strings);
    texts.count = (size_t)count;
    float *scores = PyMem_Calloc(texts.count, (size_t)labels * sizeof *scores);
    if (!scores) return PyErr_NoMemory();
    textcnn_answers answers = {scores, NULL, (size_t)labels};
    textcnn_status status = score_into(self, &texts, -1, activation, answers);
    PyObject *predictions = status ? raise_for(status) : PyList_New(count);
    for (Py_ssize_t at = 0; predictions && at < count; at++) {
        PyObject *prediction = prediction_of(answering, PyList_GetItem(texts.strings, at),
                                             scores + at * labels, labels);
        if (prediction) PyList_SetItem(predictions, at, prediction);
        else Py_CLEAR(predictions);
    }
    PyMem_Free(scores);
    return predictions;
}
