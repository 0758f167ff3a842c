/* For python.c: the lines of a CSV that are each one plain row. csv_records.py judges the others.
 */

typedef struct {
    const char *at, *end;
    char delimiter;
    char *unquoted; /* room for a whole line */
    bool has_text;  /* for sure, and not only white space */
} Line;

static const char *find_byte(const char *at, const char *end, char byte) {
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

static bool surely_holds_text(const char *at, const char *end) {
    for (; at < end; at++) {
        uint8_t byte = (uint8_t)*at;
        if (byte > ' ' && (byte < 0x80 || (byte >= 0xC3 && (byte < 0xE1 || byte > 0xE3))))
            return true;
    }
    return false;
}

static PyObject *cell_of(Line *line, const char *start, const char *end) {
    line->has_text = line->has_text || surely_holds_text(start, end);
    return PyUnicode_DecodeUTF8(start, end - start, "surrogatepass");
}

static PyObject *quoted_cell(Line *line) {
    char *written = line->unquoted;
    do { /* `at` is on the opening quote, or on the second of two */
        const char *start = line->at + 1, *quote = find_byte(start, line->end, '"');
        if (quote == line->end) return NULL;
        memcpy(written, start, (size_t)(quote + 1 - start));
        written += quote + 1 - start;
        line->at = quote + 1;
    } while (line->at < line->end && *line->at == '"');
    if (line->at < line->end && *line->at != line->delimiter) return NULL;
    return cell_of(line, line->unquoted, written - 1);
}

/* Moves on to the next delimiter. NULL, with no exception set, is a cell that is not plain. */
static PyObject *next_cell(Line *line) {
    const char *start = line->at, *first = start;
    while (first < line->end && *first == ' ') first++;
    if (first < line->end && *first == '"') return first == start ? quoted_cell(line) : NULL;
    line->at = find_byte(start, line->end, line->delimiter);
    return find_byte(start, line->at, '\n') < line->at ? NULL : cell_of(line, start, line->at);
}

static PyObject *cells_of(Line line, Py_ssize_t width) {
    if (width > line.end - line.at || find_byte(line.at, line.end, '\r') < line.end) return NULL;
    PyObject *cells = PyList_New(width);
    for (Py_ssize_t column = 0; cells && column < width; column++) {
        PyObject *cell = next_cell(&line);
        bool is_last = column + 1 == width;
        if (cell) PyList_SetItem(cells, column, cell);
        if (!cell || is_last != (line.at == line.end)) Py_CLEAR(cells);
        else if (!is_last) line.at++;
    }
    if (!line.has_text) Py_CLEAR(cells);
    return cells;
}

static PyObject *plain_row(PyObject *string, char delimiter, Py_ssize_t width) {
    if (!PyUnicode_CheckExact(string)) return NULL;
    textcnn_text text;
    PyObject *keeper = utf8_of(string, &text);
    if (!keeper) return NULL;
    Line line = {(const char *)text.bytes, (const char *)text.bytes + text.size, delimiter,
                 PyMem_Malloc(text.size + 1), false};
    while (line.end > line.at && (line.end[-1] == '\n' || line.end[-1] == '\r')) line.end--;
    PyObject *cells = line.unquoted ? cells_of(line, width) : PyErr_NoMemory();
    PyMem_Free(line.unquoted);
    Py_DECREF(keeper);
    return cells;
}

static PyObject *plain_rows(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *lines;
    char delimiter;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(arguments, "O!cn", &PyList_Type, &lines, &delimiter, &width)) return NULL;
    Py_ssize_t count = PyList_Size(lines);
    PyObject *rows = PyList_New(count);
    for (Py_ssize_t at = 0; rows && at < count; at++) {
        PyObject *line = PyList_GetItem(lines, at);
        PyObject *cells = line ? plain_row(line, delimiter, width) : NULL;
        if (!cells && PyErr_Occurred()) Py_CLEAR(rows);
        else PyList_SetItem(rows, at, cells ? cells : Py_NewRef(Py_None));
    }
    return rows;
}
