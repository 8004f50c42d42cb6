/* Copies answers out of a result. Lending them instead would keep all of its working memory. */
#include "core.h"

static PyObject *read_results(py_call *call, PyObject *args)
{
    PyObject *sequence = NULL;
    int is_partial = 0;
    if (!PyArg_ParseTuple(args, "Op", &sequence, &is_partial))
        return NULL;
    size_t n_paths = 0;
    const char **paths = py_texts(call, sequence, &n_paths);
    pgmb_result *result = NULL;
    if (!paths || !py_check(call, pgmb_result_new(&result, &call->err)))
        return NULL;
    py_leave(call);
    pgmb_status status = pgmb_result_read(paths, n_paths, is_partial, result, &call->err);
    return py_own(call, status, PY_RESULT, result);
}

/* ---- Fields ---- */

static PyObject *single_of(pgmb_field_element element, const pgmb_field_value *value)
{
    if (element == PGMB_ELEMENT_TEXT)
        return py_str(value->single.text);
    if (element == PGMB_ELEMENT_REAL)
        return PyFloat_FromDouble(value->single.real);
    return PyLong_FromUnsignedLongLong(value->single.count);
}

static PyObject *bytes_of(const void *elements, size_t count, size_t size)
{
    return PyByteArray_FromStringAndSize(elements, (Py_ssize_t)(count * size));
}

static PyObject *elements_of(pgmb_field_element element, const pgmb_field_value *value)
{
    if (element != PGMB_ELEMENT_TEXT)
        return bytes_of(value->elements, value->n_elements,
                        element == PGMB_ELEMENT_REAL ? sizeof(double) : sizeof(uint32_t));
    const char *const *texts = (const char *const *)value->elements;
    PyObject *list = PyList_New((Py_ssize_t)value->n_elements);
    for (size_t i = 0; list && i < value->n_elements; i++)
        py_fill(&list, i, py_str(texts[i]));
    return list;
}

/* The last record that had a field, whose content the next one often has too. */
typedef struct precedent {
    pgmb_field_value value;
    PyObject *content; /* borrowed; NULL before the first */
} precedent;

/* The records of one model have the same offsets, and share them. */
static PyObject *offsets_of(const pgmb_field_value *value, const precedent *last)
{
    if (last->content && value->offsets == last->value.offsets &&
        value->n_rows == last->value.n_rows)
        return Py_NewRef(PyTuple_GetItem(last->content, 1));
    size_t count = value->n_rows > 0 ? value->n_rows + 1 : 0;
    return PyBytes_FromStringAndSize((const char *)value->offsets,
                                     (Py_ssize_t)(count * sizeof(size_t)));
}

/* Arrays of numbers are never shared, since their user may change them. */
static bool can_share(pgmb_field_info info, const pgmb_field_value *a, const pgmb_field_value *b)
{
    if (info.shape == PGMB_SHAPE_SINGLE)
        return a->single.count == b->single.count; /* the bits of any of the three kinds */
    return info.element == PGMB_ELEMENT_TEXT && a->elements == b->elements &&
           a->n_elements == b->n_elements && a->offsets == b->offsets;
}

static PyObject *content_of(pgmb_field_info info, const pgmb_field_value *value,
                            const precedent *last)
{
    if (last->content && can_share(info, value, &last->value))
        return Py_NewRef(last->content);
    if (info.shape == PGMB_SHAPE_SINGLE)
        return single_of(info.element, value);
    PyObject *elements = elements_of(info.element, value);
    if (!elements || info.shape != PGMB_SHAPE_ROWS)
        return elements;
    return Py_BuildValue("NN", elements, offsets_of(value, last));
}

/* A list with the field's content in each record, or None. */
static PyObject *column_of(const pgmb_result *result, uint32_t field)
{
    pgmb_field_info info = pgmb_field_describe(field);
    size_t count = pgmb_result_count(result);
    PyObject *list = PyList_New((Py_ssize_t)count);
    precedent last = {0};
    for (size_t i = 0; list && i < count; i++) {
        pgmb_field_value value;
        if (!pgmb_result_field(result, i, field, &value)) {
            py_fill(&list, i, Py_NewRef(Py_None));
            continue;
        }
        last = (precedent){value, content_of(info, &value, &last)};
        py_fill(&list, i, last.content);
    }
    return list;
}

static bool has_field(const pgmb_result *result, uint32_t field)
{
    pgmb_field_value value;
    for (size_t i = 0; i < pgmb_result_count(result); i++)
        if (pgmb_result_field(result, i, field, &value))
            return true;
    return false;
}

static PyObject *columns(py_call *call, PyObject *args)
{
    PyObject *handle = NULL, *wanted = NULL;
    if (!PyArg_ParseTuple(args, "OO!", &handle, &PyDict_Type, &wanted))
        return NULL;
    const pgmb_result *result = py_borrow(call, handle, PY_RESULT);
    PyObject *dict = result ? py_keep(call, PyDict_New()) : NULL;
    PyObject *name = NULL, *number = NULL;
    for (Py_ssize_t at = 0; dict && PyDict_Next(wanted, &at, &name, &number);) {
        uint32_t field = (uint32_t)PyLong_AsUnsignedLong(number);
        if (!has_field(result, field))
            continue;
        PyObject *column = py_keep(call, column_of(result, field));
        if (!column || PyDict_SetItem(dict, name, column) < 0 || PyErr_CheckSignals() < 0)
            return NULL;
    }
    return Py_XNewRef(dict);
}

/* ---- Whole arrays ---- */

static PyObject *lines(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    unsigned quantity = 0;
    int are_reals = 0;
    if (!PyArg_ParseTuple(args, "OIp", &handle, &quantity, &are_reals))
        return NULL;
    const pgmb_result *result = py_borrow(call, handle, PY_RESULT);
    if (!result)
        return NULL;
    size_t count = pgmb_result_count(result) * pgmb_result_line_length(result, quantity);
    PyObject *bytes = bytes_of(NULL, count, are_reals ? sizeof(double) : sizeof(uint32_t));
    if (!py_keep(call, bytes))
        return NULL;
    void *room = PyByteArray_AsString(bytes);
    py_leave(call);
    if (are_reals)
        pgmb_result_copy_reals(result, quantity, room);
    else
        pgmb_result_copy_indices(result, quantity, room);
    return py_check(call, PGMB_OK) ? Py_NewRef(bytes) : NULL;
}

static PyObject *scores(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    uint32_t n_states = 0;
    if (!PyArg_ParseTuple(args, "OI", &handle, &n_states))
        return NULL;
    const pgmb_result *result = py_borrow(call, handle, PY_RESULT);
    size_t n_counts = (size_t)n_states * n_states;
    size_t *confusion = result ? py_allocate(call, n_counts, sizeof *confusion) : NULL;
    if (!confusion)
        return NULL;
    pgmb_scores found = pgmb_result_scores(result, confusion, n_states);
    return Py_BuildValue("(dddnnn)N", found.accuracy, found.log_loss, found.brier,
                         (Py_ssize_t)found.n_scored, (Py_ssize_t)found.n_without_truth,
                         (Py_ssize_t)found.n_unanswered,
                         bytes_of(confusion, n_counts, sizeof *confusion));
}

py_function py_result_functions[] = {
    PY_FUNCTION(read_results), PY_FUNCTION(columns), PY_FUNCTION(lines), PY_FUNCTION(scores), {0},
};
