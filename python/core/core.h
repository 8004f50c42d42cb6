/* pgmbatch._core: the public C API, one function at a time, for the package in ../pgmbatch.
 *
 * It keeps to Python's stable ABI, and takes and gives arrays by the buffer protocol, so one build
 * serves every Python and NumPy. _core.pyi has the signatures. */
#ifndef PGMB_PYTHON_CORE_H
#define PGMB_PYTHON_CORE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "pgmbatch_batch.h"

/* ---- Calls (call.c) ---- */

/* One call from Python. A helper that returns NULL or false has set an exception. */
typedef struct py_call {
    PyObject *kept; /* a list of what must live as long as the call */
    pgmb_error err;
    PyThreadState *thread; /* while the GIL is released */
    pgmb_cancellation *cancellation;
    bool must_repeat; /* Ctrl-C stopped it, but the program's handler raised nothing */
} py_call;

typedef struct py_function {
    PyObject *(*body)(py_call *call, PyObject *args);
    PyMethodDef method;
} py_function;

#define PY_FUNCTION(name)                                                                          \
    {                                                                                              \
        .body = (name), .method = {.ml_name = #name }                                              \
    }

/* The last of the functions is zeroed. */
bool py_add_functions(PyObject *module, py_function *functions);
bool py_add_exceptions(PyObject *module);

/* Releases the GIL. */
void py_leave(py_call *call);
/* The same, and gives a cancellation that Ctrl-C sets, or NULL outside the main thread. */
const pgmb_cancellation *py_leave_until_interrupt(py_call *call);
/* Takes the GIL back if it was released. Raises an interrupt, or else call->err unless the status
 * comes with an answer. */
bool py_check(py_call *call, pgmb_status status);
/* None, if py_check passes. */
PyObject *py_none(py_call *call, pgmb_status status);

/* ---- What the library allocates (handle.c) ---- */

typedef enum py_kind {
    PY_MODEL,
    PY_CASES,
    PY_SKELETON,
    PY_SOLVER,
    PY_RESULT,
    PY_BUNDLE
} py_kind;

bool py_add_types(PyObject *module);
/* A handle that owns the pointer. If py_check fails, the pointer is freed instead. A solver or a
 * skeleton also takes all that the call has kept, since it points into that. */
PyObject *py_own(py_call *call, pgmb_status status, py_kind kind, void *pointer);
/* The handle's pointer, which stays valid and unchanged as long as the call. */
void *py_borrow(py_call *call, PyObject *object, py_kind kind);
/* Raises BufferError while a call, a solver or an array borrows the model. */
pgmb_model *py_model_to_change(PyObject *object);
/* A read-only buffer of the handle's memory, which borrows the handle as long as it lives. */
PyObject *py_lend(PyObject *object, const void *bytes, size_t size);

/* ---- Arguments and values (convert.c) ---- */

/* Takes over a new reference, or NULL, until the call ends. */
PyObject *py_keep(py_call *call, PyObject *object);
/* Zeroed memory that lasts as long as the call. */
void *py_allocate(py_call *call, size_t count, size_t size);
/* The elements of a contiguous buffer, in place. */
void *py_array(py_call *call, PyObject *object, size_t element_size, size_t *count);
/* The UTF-8 of a sequence of str or bytes. */
const char **py_texts(py_call *call, PyObject *sequence, size_t *count);
/* None for NULL. */
PyObject *py_str(const char *text);
/* Sets a new list's item to a new reference. If that is NULL, it clears the list instead. */
void py_fill(PyObject **list, size_t index, PyObject *item);

typedef enum py_option_type {
    PY_FLAG,
    PY_UINT32,
    PY_UINT64,
    PY_REAL,
    PY_TEXT
} py_option_type;

/* A member of a struct of options, which a dict sets by name. The last of a list is zeroed. */
typedef struct py_option {
    const char *name;
    py_option_type type;
    void *member;
} py_option;

// clang-format off
#define PY_OPTION(options, member) \
    {#member, _Generic((options).member, bool: PY_FLAG, uint32_t: PY_UINT32, uint64_t: PY_UINT64, \
                       double: PY_REAL, const char *: PY_TEXT), (void *)&(options).member}
// clang-format on

/* Leaves the members that the dict lacks or has as None. Texts are borrowed from the dict. */
bool py_set_options(PyObject *dict, const py_option *options);
/* Borrowed; NULL, with no exception, if the dict lacks it or has None. */
PyObject *py_given(PyObject *dict, const char *name);

/* ---- Options that several calls take (options.c) ---- */

bool py_file_options(PyObject *dict, pgmb_file_options *options);
bool py_column_options(PyObject *dict, pgmb_column_options *options);
bool py_limits(PyObject *dict, pgmb_limits *limits);
/* All but those that belong to one model: the query by index, the samples and the skeleton. */
bool py_solver_options(py_call *call, PyObject *dict, pgmb_solver_options *options);

/* A row of states for each sample, from a buffer of them. */
const uint32_t *py_samples(py_call *call, const pgmb_model *model, PyObject *buffer, size_t *count);
/* From a buffer of (variable, state) pairs, and a list of (variable, buffer of weights). */
bool py_evidence(py_call *call, const pgmb_model *model, PyObject *observations, PyObject *weights,
                 pgmb_evidence *evidence, pgmb_likelihoods *likelihoods);

/* ---- The module's functions ---- */

extern py_function py_building_functions[];
extern py_function py_looking_functions[];
extern py_function py_file_functions[];
extern py_function py_case_functions[];
extern py_function py_solver_functions[];
extern py_function py_result_functions[];
extern py_function py_learning_functions[];

#endif
