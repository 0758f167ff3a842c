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

/* Finds the best label. Returns -1 after an error, and else whether the text gets it. */
static int decide_on(PyObject *thresholds, PyObject *text, const float *scores, Py_ssize_t labels,
                     Py_ssize_t *best) {
    *best = textcnn_best_label(scores, (size_t)labels);
    PyObject *threshold = text ? PyTuple_GetItem(thresholds, *best) : NULL;
    bool passes = threshold && scores[*best] >= PyFloat_AsDouble(threshold) && !is_blank(text);
    return PyErr_Occurred() ? -1 : passes;
}

static PyObject *prediction_of(Answering answering, PyObject *text, const float *scores,
                               Py_ssize_t labels) {
    Py_ssize_t best;
    int passes = decide_on(answering.thresholds, text, scores, labels, &best);
    PyObject *name = passes < 0 ? NULL : PyTuple_GetItem(answering.names, best);
    if (!name) return NULL;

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

/* The caller frees them. */
static float *all_scores(Network *self, Texts *texts, int activation) {
    size_t labels = textcnn_network_labels(self->network);
    texts->count = (size_t)PyList_Size(texts->strings);
    float *scores = PyMem_Calloc(texts->count, labels * sizeof *scores);
    textcnn_answers answers = {scores, NULL, labels};
    textcnn_status status =
        scores ? score_into(self, texts, -1, activation, answers) : TEXTCNN_NO_MEMORY;
    if (!status) return scores;
    PyMem_Free(scores);
    raise_for(status);
    return NULL;
}

/* Gives a list of each text's label by its position, or of TEXTCNN_NO_LABEL. */
static PyObject *network_answers(PyObject *object, PyObject *arguments) {
    Network *self = (Network *)object;
    Texts texts;
    int activation;
    PyObject *thresholds;
    if (!PyArg_ParseTuple(arguments, "O!iO!", &PyList_Type, &texts.strings, &activation,
                          &PyTuple_Type, &thresholds))
        return NULL;
    float *scores = all_scores(self, &texts, activation);
    Py_ssize_t count = (Py_ssize_t)texts.count, best;
    Py_ssize_t labels = (Py_ssize_t)textcnn_network_labels(self->network);
    PyObject *answers = scores ? PyList_New(count) : NULL;
    for (Py_ssize_t at = 0; answers && at < count; at++) {
        PyObject *text = PyList_GetItem(texts.strings, at);
        int passes = decide_on(thresholds, text, scores + at * labels, labels, &best);
        PyObject *answer = passes < 0 ? NULL : PyLong_FromSsize_t(passes ? best : TEXTCNN_NO_LABEL);
        if (answer) PyList_SetItem(answers, at, answer);
        else Py_CLEAR(answers);
    }
    PyMem_Free(scores);
    return answers;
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
    float *scores = all_scores(self, &texts, activation);
    Py_ssize_t count = (Py_ssize_t)texts.count;
    PyObject *predictions = scores ? PyList_New(count) : NULL;
    for (Py_ssize_t at = 0; predictions && at < count; at++) {
        PyObject *prediction = prediction_of(answering, PyList_GetItem(texts.strings, at),
                                             scores + at * labels, labels);
        if (prediction) PyList_SetItem(predictions, at, prediction);
        else Py_CLEAR(predictions);
    }
    PyMem_Free(scores);
    return predictions;
}
