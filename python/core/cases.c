/* Rows of cases, from a spreadsheet or from columns. */
#include "core.h"

#include <math.h>

enum {
    N_RECENT_CELLS = 251 /* a prime, since addresses are aligned */
};

/* A converter for the format "O&" of PyArg_ParseTuple. */
static int to_column_options(PyObject *dict, void *options)
{
    return py_column_options(dict, options);
}

static PyObject *own_cases(py_call *call, pgmb_status status, pgmb_cases *cases)
{
    PyObject *handle = py_own(call, status, PY_CASES, cases);
    return handle ? Py_BuildValue("Nn", handle, (Py_ssize_t)pgmb_cases_count(cases)) : NULL;
}

static PyObject *read_cases(py_call *call, PyObject *args)
{
    const char *path = NULL;
    pgmb_column_options options = {0};
    if (!PyArg_ParseTuple(args, "yO&", &path, to_column_options, &options))
        return NULL;
    pgmb_cases *cases = NULL;
    py_leave(call);
    pgmb_status status = pgmb_cases_read(path, &options, &cases, &call->err);
    return own_cases(call, status, cases);
}

static bool set_column(py_call *call, PyObject *triple, size_t n_rows, pgmb_case_column *column)
{
    PyObject *texts = NULL, *codes = NULL;
    if (!PyArg_Parse(triple, "(sOO)", &column->name, &texts, &codes))
        return false;
    size_t n_codes = 0;
    column->texts = py_texts(call, texts, &column->n_texts);
    if (column->texts)
        column->codes = py_array(call, codes, sizeof(int32_t), &n_codes);
    if (column->codes && n_codes != n_rows)
        PyErr_Format(PyExc_ValueError, "the column %s has %zu rows, not %zu", column->name, n_codes,
                     n_rows);
    return !PyErr_Occurred();
}

static PyObject *new_cases(py_call *call, PyObject *args)
{
    PyObject *list = NULL;
    Py_ssize_t n_rows = 0;
    pgmb_column_options options = {0};
    if (!PyArg_ParseTuple(args, "O!nO&", &PyList_Type, &list, &n_rows, to_column_options, &options))
        return NULL;
    size_t count = (size_t)PyList_Size(list);
    pgmb_case_column *columns = py_allocate(call, count, sizeof *columns);
    if (!columns)
        return NULL;
    for (size_t c = 0; c < count; c++)
        if (!set_column(call, PyList_GetItem(list, (Py_ssize_t)c), (size_t)n_rows, &columns[c]))
            return NULL;
    pgmb_cases *cases = NULL;
    py_leave(call);
    pgmb_status status =
        pgmb_cases_new(columns, count, (size_t)n_rows, &options, &cases, &call->err);
    return own_cases(call, status, cases);
}

static PyObject *cases_to_samples(py_call *call, PyObject *args)
{
    PyObject *of_cases = NULL, *of_model = NULL;
    if (!PyArg_ParseTuple(args, "OO", &of_cases, &of_model))
        return NULL;
    const pgmb_cases *cases = py_borrow(call, of_cases, PY_CASES);
    const pgmb_model *model = cases ? py_borrow(call, of_model, PY_MODEL) : NULL;
    if (!model)
        return NULL;
    size_t size = pgmb_cases_count(cases) * pgmb_model_variable_count(model) * sizeof(uint32_t);
    PyObject *rows = py_keep(call, PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size));
    if (!rows)
        return NULL;
    void *states = PyByteArray_AsString(rows);
    py_leave(call);
    pgmb_status status = pgmb_cases_to_samples(cases, model, states, &call->err);
    return py_check(call, status) ? Py_NewRef(rows) : NULL;
}

static PyObject *cases_to_weights(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    if (!PyArg_ParseTuple(args, "O", &handle))
        return NULL;
    const pgmb_cases *cases = py_borrow(call, handle, PY_CASES);
    size_t count = cases ? pgmb_cases_count(cases) : 0;
    double *weights = cases ? py_allocate(call, count, sizeof *weights) : NULL;
    if (!weights || !py_check(call, pgmb_cases_to_weights(cases, weights, &call->err)))
        return NULL;
    return PyBytes_FromStringAndSize((char *)weights, (Py_ssize_t)(count * sizeof *weights));
}

static PyObject *unknown_columns(py_call *call, PyObject *args)
{
    PyObject *of_cases = NULL, *of_model = NULL;
    if (!PyArg_ParseTuple(args, "OO", &of_cases, &of_model))
        return NULL;
    const pgmb_cases *cases = py_borrow(call, of_cases, PY_CASES);
    const pgmb_model *model = cases ? py_borrow(call, of_model, PY_MODEL) : NULL;
    if (!model)
        return NULL;
    return py_str(pgmb_cases_unknown_columns(cases, model, &call->err) ? call->err.message : "");
}

/* ---- Columns of Python objects ---- */

/* The cell's position in `cells`, to which it is added if it is new; or -1 for NaN. */
static int32_t code_of(PyObject *cell, PyObject *cells, PyObject *codes)
{
    if (PyFloat_Check(cell) && isnan(PyFloat_AsDouble(cell)))
        return -1;
    /* A set of states or a list of weights has no hash, and gets a position of its own. */
    bool has_hash = PyObject_Hash(cell) != -1;
    PyErr_Clear();
    PyObject *known = has_hash ? PyDict_GetItem(codes, cell) : NULL;
    if (known)
        return (int32_t)PyLong_AsLong(known);
    Py_ssize_t code = PyList_Size(cells);
    if (PyList_Append(cells, cell) == 0 && has_hash) {
        PyObject *number = PyLong_FromSsize_t(code);
        if (number)
            PyDict_SetItem(codes, cell, number);
        Py_XDECREF(number);
    }
    return (int32_t)code;
}

/* Like pandas.factorize, which would take a fifth of a prediction's time. Equal cells are mostly
 * one object, so this looks at their addresses first. */
static PyObject *factorize(py_call *call, PyObject *args)
{
    PyObject *objects = NULL, *buffer = NULL;
    if (!PyArg_ParseTuple(args, "OO", &objects, &buffer))
        return NULL;
    size_t count = 0, n_codes = 0;
    PyObject **column = (PyObject **)py_array(call, objects, sizeof(PyObject *), &count);
    int32_t *codes = column ? py_array(call, buffer, sizeof *codes, &n_codes) : NULL;
    PyObject *cells = codes ? py_keep(call, PyList_New(0)) : NULL;
    PyObject *known = cells ? py_keep(call, PyDict_New()) : NULL;
    if (!known)
        return NULL;
    struct {
        const PyObject *cell;
        int32_t code;
    } recent[N_RECENT_CELLS] = {0};
    for (size_t i = 0; i < count && i < n_codes; i++) {
        size_t slot = (uintptr_t)column[i] % N_RECENT_CELLS;
        if (recent[slot].cell != column[i]) {
            recent[slot].cell = column[i];
            recent[slot].code = code_of(column[i], cells, known);
            if (PyErr_Occurred())
                return NULL;
        }
        codes[i] = recent[slot].code;
    }
    return Py_NewRef(cells);
}

py_function py_case_functions[] = {
    PY_FUNCTION(factorize),
    PY_FUNCTION(read_cases),
    PY_FUNCTION(new_cases),
    PY_FUNCTION(cases_to_samples),
    PY_FUNCTION(cases_to_weights),
    PY_FUNCTION(unknown_columns),
    {0},
};
