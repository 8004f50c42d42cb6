/* Solvers, their clique trees and their calls; and batches. */
#include "core.h"

/* ---- Clique trees ---- */

static bool set_clique(py_call *call, PyObject *pair, pgmb_clique *clique)
{
    PyObject *variables = NULL, *factors = NULL;
    if (!PyArg_Parse(pair, "(OO)", &variables, &factors))
        return false;
    clique->variables = py_array(call, variables, sizeof(uint32_t), &clique->n_variables);
    if (clique->variables)
        clique->factors = py_array(call, factors, sizeof(uint32_t), &clique->n_factors);
    return clique->factors != NULL;
}

static PyObject *new_skeleton(py_call *call, PyObject *args)
{
    PyObject *handle = NULL, *list = NULL, *buffer = NULL;
    if (!PyArg_ParseTuple(args, "OO!O", &handle, &PyList_Type, &list, &buffer))
        return NULL;
    size_t count = (size_t)PyList_Size(list), n_ends = 0;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    const pgmb_clique_edge *edges =
        model ? py_array(call, buffer, sizeof(uint32_t), &n_ends) : NULL;
    pgmb_clique *cliques = edges ? py_allocate(call, count, sizeof *cliques) : NULL;
    if (!cliques)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!set_clique(call, PyList_GetItem(list, (Py_ssize_t)i), &cliques[i]))
            return NULL;
    pgmb_skeleton *skeleton = NULL;
    pgmb_status status =
        pgmb_skeleton_new(model, cliques, count, edges, n_ends / 2, &skeleton, &call->err);
    return py_own(call, status, PY_SKELETON, skeleton);
}

static PyObject *read_skeleton(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "Oy", &handle, &path))
        return NULL;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    if (!model)
        return NULL;
    pgmb_skeleton *skeleton = NULL;
    py_leave(call);
    pgmb_status status = pgmb_skeleton_read(model, path, &skeleton, &call->err);
    return py_own(call, status, PY_SKELETON, skeleton);
}

/* ---- Solvers ---- */

static bool set_model_options(py_call *call, const pgmb_model *model, PyObject *dict,
                              pgmb_solver_options *options)
{
    PyObject *query = py_given(dict, "query");
    PyObject *samples = py_given(dict, "samples");
    PyObject *skeleton = py_given(dict, "skeleton");
    if (query)
        options->query = py_array(call, query, sizeof(uint32_t), &options->n_query);
    if (samples && !PyErr_Occurred())
        options->samples = py_samples(call, model, samples, &options->n_samples);
    if (skeleton && !PyErr_Occurred())
        options->skeleton = py_borrow(call, skeleton, PY_SKELETON);
    return !PyErr_Occurred();
}

static PyObject *new_solver(py_call *call, PyObject *args)
{
    PyObject *handle = NULL, *dict = NULL;
    if (!PyArg_ParseTuple(args, "OO", &handle, &dict))
        return NULL;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    pgmb_solver_options options = {0};
    if (!model || !py_solver_options(call, dict, &options) ||
        !set_model_options(call, model, dict, &options))
        return NULL;
    pgmb_solver *solver = NULL;
    py_leave(call);
    pgmb_status status = pgmb_solver_new(model, &options, &solver, &call->err);
    return py_own(call, status, PY_SOLVER, solver);
}

/* Where cases may fail alone, only a call that gives no record at all raises an exception. */
static PyObject *ask(py_call *call, PyObject *handle, pgmb_call *question, bool may_fail_alone)
{
    pgmb_solver *solver = py_borrow(call, handle, PY_SOLVER);
    pgmb_result *result = NULL;
    if (!solver || !py_check(call, pgmb_result_new(&result, &call->err)))
        return NULL;
    question->monitor.cancellation = py_leave_until_interrupt(call);
    pgmb_status status = pgmb_solver_call(solver, question, result, &call->err);
    bool goes_on = may_fail_alone && pgmb_result_count(result) > 0;
    PyObject *answers = py_own(call, goes_on ? PGMB_OK : status, PY_RESULT, result);
    return answers ? Py_BuildValue("Ns", answers, pgmb_status_name(status)) : NULL;
}

static PyObject *query(py_call *call, PyObject *args)
{
    PyObject *solver = NULL, *of_model = NULL, *observations = NULL, *weights = NULL;
    int only_plans = 0;
    if (!PyArg_ParseTuple(args, "OOOOp", &solver, &of_model, &observations, &weights, &only_plans))
        return NULL;
    const pgmb_model *model = py_borrow(call, of_model, PY_MODEL);
    pgmb_evidence evidence;
    pgmb_likelihoods likelihoods;
    if (!model || !py_evidence(call, model, observations, weights, &evidence, &likelihoods))
        return NULL;
    pgmb_call question = {&evidence, 1, .only_plans = only_plans, .likelihoods = &likelihoods};
    return ask(call, solver, &question, only_plans);
}

static PyObject *query_rows(py_call *call, PyObject *args)
{
    PyObject *solver = NULL, *cases = NULL;
    if (!PyArg_ParseTuple(args, "OO", &solver, &cases))
        return NULL;
    pgmb_call question = {.rows = py_borrow(call, cases, PY_CASES)};
    return question.rows ? ask(call, solver, &question, true) : NULL;
}

/* ---- Batches ---- */

static bool set_batch_options(py_call *call, PyObject *dict, pgmb_batch_options *options)
{
    const py_option list[] = {
        PY_OPTION(*options, output.path),
        PY_OPTION(*options, output.format),
        PY_OPTION(*options, output.wide),
        PY_OPTION(*options, output.force),
        PY_OPTION(*options, output.resume),
        PY_OPTION(*options, evidence_path),
        PY_OPTION(*options, cases_path),
        PY_OPTION(*options, samples_path),
        PY_OPTION(*options, skeleton_path),
        PY_OPTION(*options, no_evidence),
        PY_OPTION(*options, shard),
        PY_OPTION(*options, n_shards),
        PY_OPTION(*options, repeats),
        PY_OPTION(*options, label),
        {0},
    };
    return py_set_options(dict, list) && py_solver_options(call, dict, &options->solver) &&
           py_file_options(dict, &options->files) && py_column_options(dict, &options->columns);
}

static PyObject *run(py_call *call, PyObject *args)
{
    PyObject *sequence = NULL, *dict = NULL;
    if (!PyArg_ParseTuple(args, "OO", &sequence, &dict))
        return NULL;
    size_t n_paths = 0;
    const char **paths = py_texts(call, sequence, &n_paths);
    pgmb_batch_options options = {0};
    if (!paths || !set_batch_options(call, dict, &options))
        return NULL;
    pgmb_result *result = NULL;
    if (!options.output.path && !py_check(call, pgmb_result_new(&result, &call->err)))
        return NULL;
    pgmb_batch_report report;
    options.monitor.cancellation = py_leave_until_interrupt(call);
    pgmb_status status = pgmb_batch_run(paths, n_paths, &options, result, &report, &call->err);
    PyObject *records = result ? py_own(call, status, PY_RESULT, result) : py_none(call, status);
    if (!records)
        return NULL;
    return Py_BuildValue("N(nnnn)", records, (Py_ssize_t)report.n_records,
                         (Py_ssize_t)report.n_failed, (Py_ssize_t)report.n_reused,
                         (Py_ssize_t)report.n_skipped);
}

py_function py_solver_functions[] = {
    PY_FUNCTION(new_skeleton),
    PY_FUNCTION(read_skeleton),
    PY_FUNCTION(new_solver),
    PY_FUNCTION(query),
    PY_FUNCTION(query_rows),
    PY_FUNCTION(run),
    {0},
};
