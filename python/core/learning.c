/* New models: learned from samples, or generated. */
#include "core.h"

static bool set_learn_options(PyObject *dict, pgmb_learn_options *options)
{
    const py_option list[] = {
        PY_OPTION(*options, prior),
        PY_OPTION(*options, prior_weight),
        PY_OPTION(*options, l2),
        PY_OPTION(*options, tie),
        PY_OPTION(*options, warm_start),
        PY_OPTION(*options, tolerance),
        PY_OPTION(*options, max_iterations),
        PY_OPTION(*options, seed),
        {0},
    };
    return py_set_options(dict, list) && py_limits(dict, &options->limits);
}

static bool set_samples(py_call *call, const pgmb_model *model, PyObject *dict,
                        pgmb_learn_options *options)
{
    PyObject *samples = py_given(dict, "samples");
    PyObject *weights = py_given(dict, "weights");
    if (samples)
        options->samples = py_samples(call, model, samples, &options->n_samples);
    size_t n_samples = samples ? options->n_samples : pgmb_model_sample_count(model);
    size_t n_weights = 0;
    if (weights && !PyErr_Occurred())
        options->weights = py_array(call, weights, sizeof(double), &n_weights);
    if (options->weights && n_weights != n_samples)
        PyErr_Format(PyExc_ValueError, "there are %zu weights for %zu samples", n_weights,
                     n_samples);
    return !PyErr_Occurred();
}

/* What the library says of a model that is only approximate. */
static PyObject *remark_of(const py_call *call, pgmb_status status)
{
    return py_str(status == PGMB_APPROXIMATE ? call->err.message : "");
}

static PyObject *learn(py_call *call, PyObject *args)
{
    static const char *const methods[] = {
        [PGMB_LEARN_COUNTING] = "counting", [PGMB_LEARN_EM] = "em", [PGMB_LEARN_LBFGS] = "lbfgs"};
    PyObject *handle = NULL, *dict = NULL;
    if (!PyArg_ParseTuple(args, "OO", &handle, &dict))
        return NULL;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    pgmb_learn_options options = {0};
    if (!model || !set_learn_options(dict, &options) || !set_samples(call, model, dict, &options))
        return NULL;
    pgmb_model *learned = NULL;
    pgmb_learn_report report = {0};
    options.cancellation = py_leave_until_interrupt(call);
    pgmb_status status = pgmb_learn(model, &options, &learned, &report, &call->err);
    PyObject *made = py_own(call, status, PY_MODEL, learned);
    if (!made)
        return NULL;
    return Py_BuildValue("NN(sndd)", made, remark_of(call, status), methods[report.method],
                         (Py_ssize_t)report.iterations, report.log_likelihood, report.residual);
}

static bool set_generate_options(PyObject *dict, pgmb_generate_options *options)
{
    const py_option list[] = {
        PY_OPTION(*options, size[0]),
        PY_OPTION(*options, size[1]),
        PY_OPTION(*options, size[2]),
        PY_OPTION(*options, states),
        PY_OPTION(*options, seed),
        PY_OPTION(*options, index),
        PY_OPTION(*options, has_names),
        PY_OPTION(*options, potential),
        PY_OPTION(*options, coupling),
        PY_OPTION(*options, is_attractive),
        PY_OPTION(*options, field),
        PY_OPTION(*options, degree),
        PY_OPTION(*options, width),
        PY_OPTION(*options, parents),
        PY_OPTION(*options, loci),
        PY_OPTION(*options, deterministic),
        PY_OPTION(*options, n_cases),
        PY_OPTION(*options, observed),
        PY_OPTION(*options, n_samples),
        PY_OPTION(*options, missing),
        {0},
    };
    return py_set_options(dict, list);
}

static PyObject *generate(py_call *call, PyObject *args)
{
    unsigned family = 0;
    PyObject *dict = NULL;
    if (!PyArg_ParseTuple(args, "IO", &family, &dict))
        return NULL;
    pgmb_generate_options options = pgmb_generate_defaults(family);
    if (!set_generate_options(dict, &options))
        return NULL;
    pgmb_model *model = NULL;
    options.cancellation = py_leave_until_interrupt(call);
    pgmb_status status = pgmb_generate(&options, &model, &call->err);
    PyObject *made = py_own(call, status, PY_MODEL, model);
    return made ? Py_BuildValue("NN", made, remark_of(call, status)) : NULL;
}

py_function py_learning_functions[] = {PY_FUNCTION(learn), PY_FUNCTION(generate), {0}};
