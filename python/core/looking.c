/* Looking at a model, and reading a user's words for its variables and states. */
#include "core.h"

#include <string.h>

static const pgmb_model *only_model(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    return PyArg_ParseTuple(args, "O", &handle) ? py_borrow(call, handle, PY_MODEL) : NULL;
}

static PyObject *describe(py_call *call, PyObject *args)
{
    const pgmb_model *model = only_model(call, args);
    if (!model)
        return NULL;
    return Py_BuildValue("NIInn", py_str(pgmb_model_name(model)), pgmb_model_variable_count(model),
                         pgmb_model_factor_count(model), (Py_ssize_t)pgmb_model_case_count(model),
                         (Py_ssize_t)pgmb_model_sample_count(model));
}

/* Their names, or else their number. */
static PyObject *states_of(const pgmb_model *model, uint32_t variable)
{
    uint32_t count = pgmb_model_cardinality(model, variable);
    if (!pgmb_model_state_name(model, variable, 0))
        return PyLong_FromUnsignedLong(count);
    PyObject *names = PyList_New(count);
    for (uint32_t s = 0; names && s < count; s++)
        py_fill(&names, s, py_str(pgmb_model_state_name(model, variable, s)));
    return names;
}

static PyObject *variables(py_call *call, PyObject *args)
{
    const pgmb_model *model = only_model(call, args);
    if (!model)
        return NULL;
    uint32_t count = pgmb_model_variable_count(model);
    PyObject *list = PyList_New(count);
    for (uint32_t v = 0; list && v < count; v++) {
        PyObject *name = py_str(pgmb_model_variable_name(model, v));
        py_fill(&list, v, Py_BuildValue("NN", name, states_of(model, v)));
    }
    return list;
}

static PyObject *indices_of(const uint32_t *indices, size_t count)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++)
        py_fill(&list, i, PyLong_FromUnsignedLong(indices[i]));
    return list;
}

static PyObject *factor(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    uint32_t index = 0;
    if (!PyArg_ParseTuple(args, "OI", &handle, &index))
        return NULL;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    if (!model)
        return NULL;
    if (index >= pgmb_model_factor_count(model))
        return PyErr_Format(PyExc_IndexError, "the model has no factor %u", index);
    const pgmb_factor *found = pgmb_model_factor(model, index);
    PyObject *table = found->table
                          ? py_lend(handle, found->table, found->n_entries * sizeof(double))
                          : Py_NewRef(Py_None);
    return Py_BuildValue("NNNN", indices_of(found->scope, found->arity), table,
                         PyBool_FromLong(found->is_conditional), PyBool_FromLong(found->is_log));
}

/* Unlike pgmb_model_factor, it makes no full table. */
static PyObject *scope_at(const pgmb_model *model, uint32_t index)
{
    pgmb_sparse_factor sparse;
    if (pgmb_model_sparse_factor(model, index, &sparse))
        return indices_of(sparse.scope, sparse.arity);
    pgmb_noisy_max noisy;
    if (pgmb_model_noisy_max(model, index, &noisy))
        return indices_of(noisy.scope, noisy.arity);
    const pgmb_factor *dense = pgmb_model_factor(model, index);
    return indices_of(dense->scope, dense->arity);
}

static PyObject *scopes(py_call *call, PyObject *args)
{
    const pgmb_model *model = only_model(call, args);
    if (!model)
        return NULL;
    uint32_t count = pgmb_model_factor_count(model);
    PyObject *list = PyList_New(count);
    for (uint32_t f = 0; list && f < count; f++)
        py_fill(&list, f, scope_at(model, f));
    return list;
}

static PyObject *case_at(const pgmb_model *model, size_t index)
{
    pgmb_evidence evidence = pgmb_model_case(model, index);
    pgmb_likelihoods likelihoods = pgmb_model_case_likelihoods(model, index);
    PyObject *list = PyList_New((Py_ssize_t)(evidence.count + likelihoods.count));
    for (size_t i = 0; list && i < evidence.count; i++) {
        pgmb_observation seen = evidence.observations[i];
        py_fill(&list, i, Py_BuildValue("II", seen.variable, seen.state));
    }
    for (size_t i = 0; list && i < likelihoods.count; i++) {
        pgmb_likelihood item = likelihoods.items[i];
        size_t size = pgmb_model_cardinality(model, item.variable) * sizeof(double);
        py_fill(&list, evidence.count + i,
                Py_BuildValue("Iy#", item.variable, item.weights, (Py_ssize_t)size));
    }
    return list;
}

static PyObject *cases(py_call *call, PyObject *args)
{
    const pgmb_model *model = only_model(call, args);
    if (!model)
        return NULL;
    size_t count = pgmb_model_case_count(model);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++)
        py_fill(&list, i, case_at(model, i));
    return list;
}

static PyObject *samples(py_call *call, PyObject *args)
{
    const pgmb_model *model = only_model(call, args);
    if (!model)
        return NULL;
    size_t count = pgmb_model_sample_count(model);
    size_t row_size = pgmb_model_variable_count(model) * sizeof(uint32_t);
    PyObject *rows = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(count * row_size));
    for (size_t i = 0; rows && i < count; i++)
        memcpy(PyByteArray_AsString(rows) + i * row_size, pgmb_model_sample(model, i), row_size);
    return rows;
}

/* ---- Words ---- */

typedef struct words {
    const pgmb_model *model;
    const char *variable;
    const char *state;
} words;

static bool parse_words(py_call *call, PyObject *args, words *given)
{
    PyObject *handle = NULL;
    *given = (words){.state = ""};
    if (PyArg_ParseTuple(args, "Os|s", &handle, &given->variable, &given->state))
        given->model = py_borrow(call, handle, PY_MODEL);
    return given->model != NULL;
}

static bool find_variable(py_call *call, const words *given, uint32_t *variable)
{
    return py_check(call,
                    pgmb_model_variable_named(given->model, given->variable, variable, &call->err));
}

static PyObject *variable_named(py_call *call, PyObject *args)
{
    words given;
    uint32_t variable = 0;
    if (!parse_words(call, args, &given) || !find_variable(call, &given, &variable))
        return NULL;
    return Py_BuildValue("II", variable, pgmb_model_cardinality(given.model, variable));
}

static PyObject *states(py_call *call, PyObject *args)
{
    words given;
    uint32_t variable = 0;
    if (!parse_words(call, args, &given) || !find_variable(call, &given, &variable))
        return NULL;
    return states_of(given.model, variable);
}

static PyObject *observe(py_call *call, PyObject *args)
{
    words given;
    pgmb_observation seen;
    if (!parse_words(call, args, &given) ||
        !py_check(call,
                  pgmb_model_observe(given.model, given.variable, given.state, &seen, &call->err)))
        return NULL;
    return Py_BuildValue("II", seen.variable, seen.state);
}

static PyObject *weigh(py_call *call, PyObject *args)
{
    words given;
    uint32_t variable = 0;
    if (!parse_words(call, args, &given) || !find_variable(call, &given, &variable))
        return NULL;
    uint32_t count = pgmb_model_cardinality(given.model, variable);
    double *weights = py_allocate(call, count, sizeof *weights);
    if (!weights ||
        !py_check(call, pgmb_model_weigh(given.model, variable, given.state, weights, &call->err)))
        return NULL;
    return PyBytes_FromStringAndSize((char *)weights, (Py_ssize_t)(count * sizeof *weights));
}

py_function py_looking_functions[] = {
    PY_FUNCTION(describe),
    PY_FUNCTION(variables),
    PY_FUNCTION(factor),
    PY_FUNCTION(scopes),
    PY_FUNCTION(cases),
    PY_FUNCTION(samples),
    PY_FUNCTION(variable_named),
    PY_FUNCTION(states),
    PY_FUNCTION(observe),
    PY_FUNCTION(weigh),
    {0},
};
