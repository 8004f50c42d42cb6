/* A handle owns an object of the library. A loan keeps a handle alive, and its model unchanged. */
#include "core.h"

typedef struct handle {
    PyObject base;
    py_kind kind;
    void *pointer;
    PyObject *kept; /* what the object points into, or NULL */
    size_t n_loans;
} handle;

typedef struct loan {
    PyObject base;
    handle *lender;
    const void *bytes;
    size_t size;
} loan;

static PyTypeObject *handle_type;
static PyTypeObject *loan_type;

static void release(py_kind kind, void *pointer)
{
    switch (kind) {
    case PY_MODEL:
        pgmb_model_free(pointer);
        break;
    case PY_CASES:
        pgmb_cases_free(pointer);
        break;
    case PY_SKELETON:
        pgmb_skeleton_free(pointer);
        break;
    case PY_SOLVER:
        pgmb_solver_free(pointer);
        break;
    case PY_RESULT:
        pgmb_result_free(pointer);
        break;
    case PY_BUNDLE:
        pgmb_bundle_close(pointer);
        break;
    }
}

static void free_handle(PyObject *object)
{
    handle *self = (handle *)object;
    release(self->kind, self->pointer);
    Py_XDECREF(self->kept);
    PyObject_Free(object);
    Py_DECREF(handle_type);
}

static void free_loan(PyObject *object)
{
    handle *lender = ((loan *)object)->lender;
    lender->n_loans--;
    Py_DECREF(lender);
    PyObject_Free(object);
    Py_DECREF(loan_type);
}

static int get_buffer(PyObject *object, Py_buffer *view, int flags)
{
    const loan *self = (loan *)object;
    return PyBuffer_FillInfo(view, object, (void *)self->bytes, (Py_ssize_t)self->size, true,
                             flags);
}

static PyTypeObject *add_type(PyObject *module, const char *name, int size, PyType_Slot *slots)
{
    PyType_Spec spec = {name, size, 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(&spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

bool py_add_types(PyObject *module)
{
    PyType_Slot of_handle[] = {{Py_tp_dealloc, free_handle}, {0}};
    PyType_Slot of_loan[] = {{Py_tp_dealloc, free_loan}, {Py_bf_getbuffer, get_buffer}, {0}};
    handle_type = add_type(module, "pgmbatch._core.Handle", sizeof(handle), of_handle);
    if (handle_type)
        loan_type = add_type(module, "pgmbatch._core.Loan", sizeof(loan), of_loan);
    return loan_type != NULL;
}

PyObject *py_own(py_call *call, pgmb_status status, py_kind kind, void *pointer)
{
    handle *self = py_check(call, status) ? (handle *)PyType_GenericAlloc(handle_type, 0) : NULL;
    if (!self) {
        release(kind, pointer);
        return NULL;
    }
    self->kind = kind;
    self->pointer = pointer;
    if (kind == PY_SOLVER || kind == PY_SKELETON)
        self->kept = Py_NewRef(call->kept);
    return &self->base;
}

static handle *handle_of(PyObject *object, py_kind kind)
{
    if (Py_IS_TYPE(object, handle_type) && ((handle *)object)->kind == kind)
        return (handle *)object;
    PyErr_SetString(PyExc_TypeError, "expected a handle of another kind");
    return NULL;
}

PyObject *py_lend(PyObject *object, const void *bytes, size_t size)
{
    loan *self = (loan *)PyType_GenericAlloc(loan_type, 0);
    if (!self)
        return NULL;
    self->lender = (handle *)Py_NewRef(object);
    self->lender->n_loans++;
    self->bytes = bytes;
    self->size = size;
    return &self->base;
}

void *py_borrow(py_call *call, PyObject *object, py_kind kind)
{
    const handle *self = handle_of(object, kind);
    return self && py_keep(call, py_lend(object, NULL, 0)) ? self->pointer : NULL;
}

pgmb_model *py_model_to_change(PyObject *object)
{
    const handle *self = handle_of(object, PY_MODEL);
    if (self && self->n_loans > 0) {
        PyErr_SetString(PyExc_BufferError, "the model is in use");
        return NULL;
    }
    return self ? self->pointer : NULL;
}
