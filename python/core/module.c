/* The module, and its constants. */
#include "core.h"

static PyObject *task_at(unsigned index)
{
    return py_str(pgmb_task_name(1U << index));
}

static PyObject *engine_at(unsigned index)
{
    return py_str(pgmb_engine_name(index));
}

static PyObject *family_at(unsigned index)
{
    return py_str(pgmb_family_name(index));
}

static PyObject *potential_at(unsigned index)
{
    return py_str(pgmb_potential_name(index));
}

static PyObject *field_at(unsigned index)
{
    if (index >= pgmb_field_count())
        return Py_NewRef(Py_None);
    pgmb_field_info info = pgmb_field_describe(index);
    return Py_BuildValue("zsN", info.object, info.key,
                         PyBool_FromLong(info.element == PGMB_ELEMENT_REAL));
}

/* Adds a list of the items before the first None. */
static bool add_list(PyObject *module, const char *name, PyObject *(*item_at)(unsigned))
{
    PyObject *list = PyList_New(0);
    bool is_good = PyModule_AddObjectRef(module, name, list) == 0;
    bool has_ended = false;
    for (unsigned i = 0; is_good && !has_ended; i++) {
        PyObject *item = item_at(i);
        has_ended = item == Py_None;
        is_good = has_ended || (item && PyList_Append(list, item) == 0);
        Py_XDECREF(item);
    }
    Py_XDECREF(list);
    return is_good;
}

static bool add_constants(PyObject *module)
{
    return add_list(module, "TASKS", task_at) && add_list(module, "ENGINES", engine_at) &&
           add_list(module, "FAMILIES", family_at) &&
           add_list(module, "POTENTIALS", potential_at) && add_list(module, "FIELDS", field_at) &&
           PyModule_AddStringConstant(module, "VERSION", pgmb_version()) == 0 &&
           PyModule_AddIntConstant(module, "USABLE_THREADS", (long)pgmb_usable_threads()) == 0 &&
           PyModule_AddIntMacro(module, PGMB_LOG_Z) == 0 &&
           PyModule_AddIntMacro(module, PGMB_MARGINALS) == 0 &&
           PyModule_AddIntMacro(module, PGMB_MAP_ASSIGNMENT) == 0 &&
           PyModule_AddIntMacro(module, PGMB_MMAP_ASSIGNMENT) == 0;
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pgmbatch._core",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && py_add_types(module) && py_add_exceptions(module) && add_constants(module) &&
        py_add_functions(module, py_building_functions) &&
        py_add_functions(module, py_looking_functions) &&
        py_add_functions(module, py_file_functions) &&
        py_add_functions(module, py_case_functions) &&
        py_add_functions(module, py_solver_functions) &&
        py_add_functions(module, py_result_functions) &&
        py_add_functions(module, py_learning_functions))
        return module;
    Py_XDECREF(module);
    return NULL;
}
