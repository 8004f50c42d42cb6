/* Models in files, in bytes and in bundles. */
#include "core.h"

#include <stdlib.h>

/* A converter for the format "O&" of PyArg_ParseTuple. */
static int to_file_options(PyObject *dict, void *options)
{
    return py_file_options(dict, options);
}

/* ---- Models ---- */

static PyObject *read_model(py_call *call, PyObject *args)
{
    const char *path = NULL;
    pgmb_file_options options = {0};
    PyObject *samples = Py_None;
    if (!PyArg_ParseTuple(args, "yO&|O", &path, to_file_options, &options, &samples))
        return NULL;
    if (samples != Py_None)
        options.samples = py_borrow(call, samples, PY_CASES);
    if (PyErr_Occurred())
        return NULL;
    pgmb_model *model = NULL;
    options.cancellation = py_leave_until_interrupt(call);
    pgmb_status status = pgmb_model_read_with(path, &options, &model, &call->err);
    return py_own(call, status, PY_MODEL, model);
}

static PyObject *from_bytes(py_call *call, PyObject *args)
{
    const char *bytes = NULL, *name = NULL;
    Py_ssize_t size = 0;
    pgmb_file_options options = {0};
    if (!PyArg_ParseTuple(args, "y#zO&", &bytes, &size, &name, to_file_options, &options))
        return NULL;
    pgmb_model *model = NULL;
    options.cancellation = py_leave_until_interrupt(call);
    pgmb_status status =
        pgmb_model_from_bytes(bytes, (size_t)size, name, &options, &model, &call->err);
    return py_own(call, status, PY_MODEL, model);
}

static PyObject *write_model(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    const char *path = NULL;
    pgmb_file_options options = {0};
    if (!PyArg_ParseTuple(args, "OyO&", &handle, &path, to_file_options, &options))
        return NULL;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    if (!model)
        return NULL;
    py_leave(call);
    pgmb_status status = pgmb_model_write_with(model, path, &options, &call->err);
    return py_check(call, status) ? py_str(call->err.message) : NULL;
}

static PyObject *to_bytes(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    pgmb_file_options options = {0};
    if (!PyArg_ParseTuple(args, "OO&", &handle, to_file_options, &options))
        return NULL;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    if (!model)
        return NULL;
    void *bytes = NULL;
    size_t size = 0;
    py_leave(call);
    if (!py_check(call, pgmb_model_to_bytes(model, &options, &bytes, &size, &call->err)))
        return NULL;
    PyObject *copy = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    free(bytes);
    return copy ? Py_BuildValue("NN", copy, py_str(call->err.message)) : NULL;
}

/* ---- Bundles ---- */

static PyObject *open_bundle(py_call *call, PyObject *args)
{
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    pgmb_bundle *bundle = NULL;
    py_leave(call);
    pgmb_status status = pgmb_bundle_open(path, &bundle, &call->err);
    if (!bundle)
        return py_none(call, status);
    PyObject *handle = py_keep(call, py_own(call, status, PY_BUNDLE, bundle));
    if (!handle)
        return NULL;
    PyObject *names = PyList_New((Py_ssize_t)pgmb_bundle_count(bundle));
    for (size_t i = 0; names && i < pgmb_bundle_count(bundle); i++)
        py_fill(&names, i, py_str(pgmb_bundle_name(bundle, i)));
    return Py_BuildValue("ON", handle, names);
}

static PyObject *read_member(py_call *call, PyObject *args)
{
    PyObject *handle = NULL;
    Py_ssize_t index = 0;
    if (!PyArg_ParseTuple(args, "On", &handle, &index))
        return NULL;
    const pgmb_bundle *bundle = py_borrow(call, handle, PY_BUNDLE);
    if (!bundle)
        return NULL;
    if ((size_t)index >= pgmb_bundle_count(bundle))
        return PyErr_Format(PyExc_IndexError, "the bundle has no model %zd", index);
    pgmb_model *model = NULL;
    py_leave(call);
    pgmb_status status = pgmb_bundle_read(bundle, (size_t)index, &model, &call->err);
    return py_own(call, status, PY_MODEL, model);
}

static bool write_member(py_call *call, pgmb_bundle_writer *writer, PyObject *pair)
{
    const char *name = NULL;
    PyObject *handle = NULL;
    if (!PyArg_Parse(pair, "(sO)", &name, &handle))
        return false;
    const pgmb_model *model = py_borrow(call, handle, PY_MODEL);
    if (!model)
        return false;
    py_leave(call);
    return py_check(call, pgmb_bundle_write(writer, name, model, &call->err));
}

/* Lets go of each model once it is written, so that a generator needs the memory of one. */
static PyObject *write_members(py_call *call, pgmb_bundle_writer *writer, PyObject *pairs)
{
    for (PyObject *pair = PyIter_Next(pairs); pair; pair = PyIter_Next(pairs))
        if (!py_keep(call, pair) || !write_member(call, writer, pair) ||
            PyList_SetSlice(call->kept, 0, PY_SSIZE_T_MAX, NULL) < 0)
            return NULL;
    if (PyErr_Occurred())
        return NULL;
    py_leave(call);
    return py_none(call, pgmb_bundle_commit(writer, &call->err));
}

static PyObject *write_bundle(py_call *call, PyObject *args)
{
    const char *path = NULL;
    PyObject *models = NULL;
    PyObject *pairs =
        PyArg_ParseTuple(args, "yO", &path, &models) ? PyObject_GetIter(models) : NULL;
    if (!pairs)
        return NULL;
    pgmb_bundle_writer *writer = NULL;
    py_leave(call);
    bool is_open = py_check(call, pgmb_bundle_create(path, &writer, &call->err));
    PyObject *done = is_open ? write_members(call, writer, pairs) : NULL;
    pgmb_bundle_writer_free(writer);
    Py_DECREF(pairs);
    return done;
}

py_function py_file_functions[] = {
    PY_FUNCTION(read_model),   PY_FUNCTION(from_bytes),
    PY_FUNCTION(write_model),  PY_FUNCTION(to_bytes),
    PY_FUNCTION(open_bundle),  PY_FUNCTION(read_member),
    PY_FUNCTION(write_bundle), {0},
};
