/* Building a model. These keep the GIL, so no other thread can start to use it meanwhile. */
#include "core.h"

static PyObject *new_model(py_call *call, PyObject *args)
{
    (void)args;
    pgmb_model *model = NULL;
    pgmb_status status = pgmb_model_new(&model, &call->err);
    return py_own(call, status, PY_MODEL, model);
}

/* A converter for the format "O&" of PyArg_ParseTuple. */
static int to_change(PyObject *handle, void *model)
{
    return (*(pgmb_model **)model = py_model_to_change(handle)) != NULL;
}

static PyObject *set_name(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "O&z", to_change, &model, &name))
        return NULL;
    return py_none(call, pgmb_model_set_name(model, name, &call->err));
}

static PyObject *add_variable(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    const char *name = NULL;
    PyObject *states = NULL;
    if (!PyArg_ParseTuple(args, "O&zO", to_change, &model, &name, &states))
        return NULL;
    size_t count = 0;
    const char **names = NULL;
    if (PyLong_Check(states))
        count = PyLong_AsSize_t(states);
    else
        names = py_texts(call, states, &count);
    if (PyErr_Occurred())
        return NULL;
    uint32_t cardinality = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
    return py_none(call, pgmb_model_add_variable(model, name, cardinality, names, &call->err));
}

static const uint32_t *scope_of(py_call *call, PyObject *buffer, uint32_t *arity)
{
    size_t count = 0;
    const uint32_t *scope = py_array(call, buffer, sizeof *scope, &count);
    *arity = (uint32_t)count;
    return scope;
}

static PyObject *add_factor(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    PyObject *scope = NULL, *table = NULL;
    int is_conditional = 0, is_log = 0;
    if (!PyArg_ParseTuple(args, "O&OOpp", to_change, &model, &scope, &table, &is_conditional,
                          &is_log))
        return NULL;
    pgmb_factor factor = {.is_log = is_log};
    factor.scope = scope_of(call, scope, &factor.arity);
    if (factor.scope)
        factor.table = py_array(call, table, sizeof(double), &factor.n_entries);
    if (!factor.table)
        return NULL;
    return py_none(call, is_conditional ? pgmb_model_add_conditional(model, &factor, &call->err)
                                        : pgmb_model_add_factor(model, &factor, &call->err));
}

static PyObject *share_factor(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    uint32_t original = 0, arity = 0;
    PyObject *buffer = NULL;
    if (!PyArg_ParseTuple(args, "O&IO", to_change, &model, &original, &buffer))
        return NULL;
    const uint32_t *scope = scope_of(call, buffer, &arity);
    if (!scope)
        return NULL;
    return py_none(call, pgmb_model_share_factor(model, original, scope, arity, &call->err));
}

static PyObject *add_sparse_factor(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    PyObject *scope = NULL, *tuples = NULL, *entries = NULL;
    pgmb_sparse_factor sparse = {0};
    int is_log = 0;
    if (!PyArg_ParseTuple(args, "O&OdOOp", to_change, &model, &scope, &sparse.default_entry,
                          &tuples, &entries, &is_log))
        return NULL;
    sparse.is_log = is_log;
    size_t n_states = 0;
    sparse.scope = scope_of(call, scope, &sparse.arity);
    if (sparse.scope)
        sparse.tuples = py_array(call, tuples, sizeof(uint32_t), &n_states);
    if (sparse.tuples)
        sparse.entries = py_array(call, entries, sizeof(double), &sparse.n_tuples);
    if (!sparse.entries)
        return NULL;
    if (n_states != sparse.n_tuples * sparse.arity)
        return PyErr_Format(PyExc_ValueError, "each tuple needs %u states", sparse.arity);
    return py_none(call, pgmb_model_add_sparse_factor(model, &sparse, &call->err));
}

static PyObject *add_noisy_max(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    PyObject *scope = NULL, *effects = NULL;
    int is_min = 0;
    if (!PyArg_ParseTuple(args, "O&OOp", to_change, &model, &scope, &effects, &is_min))
        return NULL;
    pgmb_noisy_max noisy = {.is_min = is_min};
    noisy.scope = scope_of(call, scope, &noisy.arity);
    if (noisy.scope)
        noisy.effects = py_array(call, effects, sizeof(double), &noisy.n_effects);
    if (!noisy.effects)
        return NULL;
    return py_none(call, pgmb_model_add_noisy_max(model, &noisy, &call->err));
}

static PyObject *add_case(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    PyObject *observations = NULL, *weights = NULL;
    pgmb_evidence evidence;
    pgmb_likelihoods likelihoods;
    if (!PyArg_ParseTuple(args, "O&OO", to_change, &model, &observations, &weights) ||
        !py_evidence(call, model, observations, weights, &evidence, &likelihoods))
        return NULL;
    return py_none(call, pgmb_model_add_soft_case(model, evidence, likelihoods, &call->err));
}

static PyObject *add_samples(py_call *call, PyObject *args)
{
    pgmb_model *model = NULL;
    PyObject *buffer = NULL;
    if (!PyArg_ParseTuple(args, "O&O", to_change, &model, &buffer))
        return NULL;
    size_t count = 0;
    const uint32_t *states = py_samples(call, model, buffer, &count);
    if (!states)
        return NULL;
    pgmb_status status = PGMB_OK;
    for (size_t i = 0; i < count && status == PGMB_OK; i++)
        status =
            pgmb_model_add_sample(model, states + i * pgmb_model_variable_count(model), &call->err);
    return py_none(call, status);
}

py_function py_building_functions[] = {
    PY_FUNCTION(new_model),     PY_FUNCTION(set_name),
    PY_FUNCTION(add_variable),  PY_FUNCTION(add_factor),
    PY_FUNCTION(share_factor),  PY_FUNCTION(add_sparse_factor),
    PY_FUNCTION(add_noisy_max), PY_FUNCTION(add_case),
    PY_FUNCTION(add_samples),   {0},
};
