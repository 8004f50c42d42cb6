/* What surrounds every call: its temporaries, the GIL, Ctrl-C and exceptions. */
#include "core.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- Exceptions ---- */

static PyObject *exceptions[PGMB_NOT_A_MODEL + 1];

static bool add_exception(PyObject *module, pgmb_status status, const char *name, PyObject *bases,
                          const char *doc)
{
    exceptions[status] = bases ? PyErr_NewExceptionWithDoc(name, doc, bases, NULL) : NULL;
    Py_XDECREF(bases);
    return exceptions[status] &&
           PyModule_AddObjectRef(module, strchr(name, '.') + 1, exceptions[status]) == 0;
}

bool py_add_exceptions(PyObject *module)
{
    if (!add_exception(module, PGMB_OK, "pgmbatch.Error", PyTuple_Pack(1, PyExc_Exception),
                       "Any failure that the library reports."))
        return false;
    PyObject *base = exceptions[PGMB_OK];
    bool is_done =
        add_exception(module, PGMB_ERROR, "pgmbatch.InputError",
                      PyTuple_Pack(2, base, PyExc_ValueError),
                      "Bad input, or a failed read or write.") &&
        add_exception(module, PGMB_IMPOSSIBLE, "pgmbatch.ImpossibleError", PyTuple_Pack(1, base),
                      "The evidence has probability zero.") &&
        add_exception(module, PGMB_TOO_LARGE, "pgmbatch.TooLargeError", PyTuple_Pack(1, base),
                      "Past the limit of work or memory.") &&
        add_exception(module, PGMB_TIMEOUT, "pgmbatch.TimeLimitError",
                      PyTuple_Pack(2, base, PyExc_TimeoutError), "Past timeout_seconds.");
    exceptions[PGMB_NOT_A_MODEL] = exceptions[PGMB_ERROR];
    exceptions[PGMB_NO_MEMORY] = PyExc_MemoryError;
    return is_done;
}

/* ---- Ctrl-C ----
 *
 * Python's own handler only takes a note, which the main thread reads once it has the GIL. So while
 * that thread is in the library, a handler of ours goes in front, and cancels the call. */

static struct sigaction python_action;
static pgmb_cancellation *_Atomic main_cancellation;
static volatile sig_atomic_t was_interrupted;

static void on_interrupt(int number)
{
    python_action.sa_handler(number);
    was_interrupted = true;
    pgmb_cancel(main_cancellation);
}

static bool can_hear_interrupts(void)
{
    if (syscall(SYS_gettid) != getpid())
        return false;
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    /* A child that another thread forks in the middle of a call inherits our handler. */
    if (action.sa_handler != on_interrupt)
        python_action = action;
    return !(python_action.sa_flags & SA_SIGINFO) && python_action.sa_handler != SIG_DFL &&
           python_action.sa_handler != SIG_IGN;
}

/* The handler may be running on another thread even as a call ends, so no cancellation is freed.
 * One serves every call until it is used. */
static pgmb_cancellation *listen_for_interrupt(pgmb_error *err)
{
    if (!main_cancellation || was_interrupted) {
        pgmb_cancellation *fresh = NULL;
        if (pgmb_cancellation_new(&fresh, err) != PGMB_OK)
            return NULL;
        main_cancellation = fresh;
        was_interrupted = false;
    }
    struct sigaction action = python_action;
    action.sa_handler = on_interrupt;
    sigaction(SIGINT, &action, NULL);
    return main_cancellation;
}

void py_leave(py_call *call)
{
    call->thread = PyEval_SaveThread();
}

const pgmb_cancellation *py_leave_until_interrupt(py_call *call)
{
    if (can_hear_interrupts())
        call->cancellation = listen_for_interrupt(&call->err);
    py_leave(call);
    return call->cancellation;
}

/* False if Ctrl-C came meanwhile. */
static bool come_back(py_call *call)
{
    if (call->thread)
        PyEval_RestoreThread(call->thread);
    call->thread = NULL;
    if (!call->cancellation)
        return true;
    call->cancellation = NULL;
    sigaction(SIGINT, &python_action, NULL);
    if (!was_interrupted)
        return true;
    call->must_repeat = PyErr_CheckSignals() == 0;
    return false;
}

bool py_check(py_call *call, pgmb_status status)
{
    if (!come_back(call))
        return false;
    if (status == PGMB_OK || status == PGMB_APPROXIMATE)
        return true;
    PyObject *message = py_str(call->err.message);
    if (message)
        PyErr_SetObject(exceptions[status], message);
    Py_XDECREF(message);
    return false;
}

PyObject *py_none(py_call *call, pgmb_status status)
{
    return py_check(call, status) ? Py_NewRef(Py_None) : NULL;
}

/* ---- Functions ---- */

static PyObject *dispatch(PyObject *capsule, PyObject *args)
{
    const py_function *function = PyCapsule_GetPointer(capsule, NULL);
    for (;;) {
        py_call call = {.kept = PyList_New(0)};
        PyObject *value = call.kept ? function->body(&call, args) : NULL;
        Py_XDECREF(call.kept);
        if (!call.must_repeat)
            return value;
    }
}

bool py_add_functions(PyObject *module, py_function *functions)
{
    for (py_function *function = functions; function->body; function++) {
        function->method.ml_meth = dispatch;
        function->method.ml_flags = METH_VARARGS;
        PyObject *capsule = PyCapsule_New(function, NULL, NULL);
        PyObject *callable = capsule ? PyCFunction_New(&function->method, capsule) : NULL;
        int failure = PyModule_AddObjectRef(module, function->method.ml_name, callable);
        Py_XDECREF(capsule);
        Py_XDECREF(callable);
        if (failure)
            return false;
    }
    return true;
}
