/* From Python's values to C's, and back. */
#include "core.h"

#include <string.h>

PyObject *py_keep(py_call *call, PyObject *object)
{
    bool is_kept = object && PyList_Append(call->kept, object) == 0;
    Py_XDECREF(object);
    return is_kept ? object : NULL;
}

void *py_allocate(py_call *call, size_t count, size_t size)
{
    if (count >= PY_SSIZE_T_MAX / size)
        return PyErr_NoMemory();
    size_t n_bytes = (count + 1) * size;
    PyObject *room = py_keep(call, PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)n_bytes));
    return room ? memset(PyByteArray_AsString(room), 0, n_bytes) : NULL;
}

void *py_array(py_call *call, PyObject *object, size_t element_size, size_t *count)
{
    /* The memoryview holds the buffer for the rest of the call. */
    PyObject *holder = py_keep(call, PyMemoryView_FromObject(object));
    Py_buffer view;
    if (!holder || PyObject_GetBuffer(holder, &view, PyBUF_C_CONTIGUOUS) < 0)
        return NULL;
    void *elements = view.buf;
    bool fits = (size_t)view.itemsize == element_size;
    *count = (size_t)view.len / element_size;
    PyBuffer_Release(&view);
    if (fits)
        return elements;
    PyErr_Format(PyExc_TypeError, "expected an array of elements of %zu bytes", element_size);
    return NULL;
}

static bool text_of(PyObject *object, const char **text)
{
    return PyArg_Parse(object, PyBytes_Check(object) ? "y" : "s", text);
}

const char **py_texts(py_call *call, PyObject *sequence, size_t *count)
{
    PyObject *items = py_keep(call, PySequence_Tuple(sequence));
    if (!items)
        return NULL;
    *count = (size_t)PyTuple_Size(items);
    const char **texts = (const char **)py_allocate(call, *count, sizeof *texts);
    for (size_t i = 0; texts && i < *count; i++)
        if (!text_of(PyTuple_GetItem(items, (Py_ssize_t)i), &texts[i]))
            return NULL;
    return texts;
}

PyObject *py_str(const char *text)
{
    if (!text)
        return Py_NewRef(Py_None);
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

void py_fill(PyObject **list, size_t index, PyObject *item)
{
    if (item)
        PyList_SetItem(*list, (Py_ssize_t)index, item);
    else
        Py_CLEAR(*list);
}

/* ---- Options ---- */

PyObject *py_given(PyObject *dict, const char *name)
{
    PyObject *value = PyDict_GetItemString(dict, name);
    return value == Py_None ? NULL : value;
}

static bool whole_of(PyObject *value, uint64_t most, uint64_t *whole)
{
    PyObject *integer = PyNumber_Index(value);
    if (!integer)
        return false;
    *whole = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    return !PyErr_Occurred() && *whole <= most;
}

static bool set_option(const py_option *option, PyObject *value)
{
    uint64_t whole = 0;
    switch (option->type) {
    case PY_FLAG:
        *(bool *)option->member = PyObject_IsTrue(value) > 0;
        return !PyErr_Occurred();
    case PY_UINT32:
        if (!whole_of(value, UINT32_MAX, &whole))
            return false;
        *(uint32_t *)option->member = (uint32_t)whole;
        return true;
    case PY_UINT64:
        return whole_of(value, UINT64_MAX, option->member);
    case PY_REAL:
        return PyArg_Parse(value, "d", option->member);
    default:
        return text_of(value, (const char **)option->member);
    }
}

bool py_set_options(PyObject *dict, const py_option *options)
{
    static const char *const expected[] = {
        [PY_FLAG] = "True or False",
        [PY_UINT32] = "an integer from 0 to 2**32 - 1",
        [PY_UINT64] = "an integer from 0 to 2**64 - 1",
        [PY_REAL] = "a number",
        [PY_TEXT] = "a string",
    };
    for (const py_option *option = options; option->name; option++) {
        PyObject *value = py_given(dict, option->name);
        if (!value || set_option(option, value))
            continue;
        bool is_mistyped = PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_TypeError);
        PyErr_Clear();
        PyErr_Format(is_mistyped ? PyExc_TypeError : PyExc_ValueError, "%s must be %s, not %R",
                     option->name, expected[option->type], value);
        return false;
    }
    return true;
}
