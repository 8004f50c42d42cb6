/* The options and arguments that several calls take. */
#include "core.h"

bool py_file_options(PyObject *dict, pgmb_file_options *options)
{
    const py_option list[] = {
        PY_OPTION(*options, format),
        PY_OPTION(*options, factors_multiply),
        PY_OPTION(*options, force),
        PY_OPTION(*options, memory_bytes),
        PY_OPTION(*options, encoding),
        PY_OPTION(*options, is_for_learning),
        {0},
    };
    return py_set_options(dict, list);
}

bool py_column_options(PyObject *dict, pgmb_column_options *options)
{
    const py_option list[] = {
        PY_OPTION(*options, id_column),
        PY_OPTION(*options, ignore_columns),
        PY_OPTION(*options, ignore_unknown_columns),
        PY_OPTION(*options, keep_columns),
        PY_OPTION(*options, weight_column),
        PY_OPTION(*options, encoding),
        PY_OPTION(*options, missing),
        {0},
    };
    return py_set_options(dict, list);
}

bool py_limits(PyObject *dict, pgmb_limits *limits)
{
    const py_option list[] = {
        PY_OPTION(*limits, n_threads),
        PY_OPTION(*limits, memory_bytes),
        PY_OPTION(*limits, max_work),
        PY_OPTION(*limits, timeout_seconds),
        {0},
    };
    return py_set_options(dict, list);
}

static bool set_texts(py_call *call, PyObject *given, const char *const **texts, size_t *count)
{
    if (given)
        *texts = py_texts(call, given, count);
    return !given || *texts;
}

bool py_solver_options(py_call *call, PyObject *dict, pgmb_solver_options *options)
{
    const py_option list[] = {
        PY_OPTION(*options, tasks),    PY_OPTION(*options, engine),
        PY_OPTION(*options, fallback), PY_OPTION(*options, query_names),
        PY_OPTION(*options, n_draws),  PY_OPTION(*options, seed),
        PY_OPTION(*options, ibound),   PY_OPTION(*options, max_iterations),
        PY_OPTION(*options, damping),  PY_OPTION(*options, target),
        PY_OPTION(*options, top),      {0},
    };
    return py_set_options(dict, list) && py_limits(dict, &options->limits) &&
           set_texts(call, py_given(dict, "observations"), &options->observations,
                     &options->n_observations) &&
           set_texts(call, py_given(dict, "interventions"), &options->interventions,
                     &options->n_interventions);
}

const uint32_t *py_samples(py_call *call, const pgmb_model *model, PyObject *buffer, size_t *count)
{
    size_t n_states = 0;
    const uint32_t *states = py_array(call, buffer, sizeof *states, &n_states);
    uint32_t n_variables = pgmb_model_variable_count(model);
    *count = n_variables > 0 ? n_states / n_variables : 0;
    return states;
}

static bool set_likelihood(py_call *call, const pgmb_model *model, PyObject *pair,
                           pgmb_likelihood *likelihood)
{
    PyObject *buffer = NULL;
    if (!PyArg_Parse(pair, "(IO)", &likelihood->variable, &buffer))
        return false;
    size_t count = 0;
    likelihood->weights = py_array(call, buffer, sizeof(double), &count);
    if (!likelihood->weights)
        return false;
    if (likelihood->variable < pgmb_model_variable_count(model) &&
        count == pgmb_model_cardinality(model, likelihood->variable))
        return true;
    PyErr_SetString(PyExc_ValueError, "a likelihood needs a weight for each state");
    return false;
}

bool py_evidence(py_call *call, const pgmb_model *model, PyObject *observations, PyObject *weights,
                 pgmb_evidence *evidence, pgmb_likelihoods *likelihoods)
{
    size_t n_numbers = 0;
    evidence->observations = py_array(call, observations, sizeof(uint32_t), &n_numbers);
    evidence->count = n_numbers / 2;
    Py_ssize_t count = evidence->observations ? PyList_Size(weights) : -1;
    pgmb_likelihood *items = count >= 0 ? py_allocate(call, (size_t)count, sizeof *items) : NULL;
    if (!items)
        return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!set_likelihood(call, model, PyList_GetItem(weights, i), &items[i]))
            return false;
    *likelihoods = (pgmb_likelihoods){items, (size_t)count};
    return true;
}
