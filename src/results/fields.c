#include "results/fields.h"

#include "base/array.h"
#include "infer/engines/engines.h"

#include <string.h>

static bool is_ours(const pgmb_record *record)
{
    return !record->run.solver.command;
}

static bool has_width(const pgmb_record *record)
{
    return is_ours(record) && pgmb_answer_has_width(&record->answer);
}

static bool has_process(const pgmb_record *record)
{
    return record->run.solver.peak_bytes > 0;
}

// clang-format off
#define AT(name, member, type, form) \
    .key = (name), .offset = offsetof(pgmb_record, member), \
    .size = sizeof(((pgmb_record *)0)->member), \
    .element = PGMB_ELEMENT_##type, .shape = PGMB_SHAPE_##form
#define SINGLE(name, member, type, how) AT(name, member, type, SINGLE), .storage = PGMB_STORED_##how
#define RUN(...) {.object = "run", SINGLE(__VA_ARGS__)}
#define RUN_IF(test, ...) {.object = "run", SINGLE(__VA_ARGS__), .is_known = (test)}
#define MEANS(what, noun, words) .meaning = PGMB_MEANS_##what, .quantity = (noun), .title = (words)
#define NUMBER(name, how, words) {SINGLE(#name, answer.name, REAL, how), MEANS(NUMBER, #name, words)}
#define ANSWER(name, type, form, ...) {AT(#name, answer.name, type, form), MEANS(__VA_ARGS__)}
#define CLIQUE(tree, name, member, type, what, words) \
    {.object = #tree, .list = "cliques", AT(name, answer.tree.member, type, ROWS), \
     MEANS(what, #tree "." name, words)}
#define CLIQUE_TREE(tree, words) \
    CLIQUE(tree, "scope", scopes, INDEX, VARIABLES, words ": variables of each clique"), \
    CLIQUE(tree, "factors", factors, INDEX, TABLES, words ": factors of each clique"), \
    CLIQUE(tree, "log_potential", log_potentials, REAL, TABLES, words ": initial log potentials"), \
    CLIQUE(tree, "belief", beliefs, REAL, TABLES, words ": calibrated beliefs"), \
    {.object = #tree, AT("messages", answer.tree.messages, INDEX, ROWS), \
     MEANS(TABLES, #tree ".message", words ": messages in order (from, to)")}, \
    {.object = #tree, AT("message_scopes", answer.tree.message_scopes, INDEX, ROWS), \
     MEANS(VARIABLES, #tree ".message_scope", words ": variables of each message")}, \
    {.object = #tree, AT("message_tables", answer.tree.message_tables, REAL, ROWS), \
     MEANS(TABLES, #tree ".message_table", words ": table of each message")}

const pgmb_field pgmb_fields[] = {
    {SINGLE("model", model, TEXT, PLAIN)},
    {SINGLE("case", case_index, COUNT, PLAIN)},
    {SINGLE("id", id, TEXT, PLAIN)},
    {SINGLE("status", answer.status, TEXT, STATUS)},
    {SINGLE("message", answer.message, TEXT, PLAIN)},
    {SINGLE("variables", n_variables, INDEX, PLAIN)},
    {SINGLE("factors", n_factors, INDEX, PLAIN)},
    {SINGLE("seconds", seconds, REAL, PLAIN)},
    {AT("evidence", evidence, INDEX, PAIRS)},
    {AT("likelihoods", likelihoods, REAL, ROWS), .storage = PGMB_STORED_KEYED},
    {AT("interventions", interventions, INDEX, PAIRS)},
    {AT("kept_columns", kept_columns, TEXT, PAIRS), .storage = PGMB_STORED_KEYED},
    {SINGLE("target", target, REAL, WHOLE)},
    {AT("query", query, INDEX, LIST)},
    {AT("variable_names", variable_names, TEXT, LIST), .meaning = PGMB_MEANS_NAMES},
    {AT("state_names", state_names, TEXT, ROWS), .meaning = PGMB_MEANS_NAMES},

    NUMBER(log_z, OPTIONAL, "log Z"),
    NUMBER(log_z_lower, OPTIONAL, "lower bound on log Z"),
    NUMBER(log_z_upper, OPTIONAL, "upper bound on log Z"),
    NUMBER(log_z_std_error, OPTIONAL, "standard error of log Z"),
    NUMBER(marginal_std_error, OPTIONAL, "typical standard error of a marginal"),
    NUMBER(converged, FLAG, "converged"),
    ANSWER(marginals, REAL, ROWS, PER_STATE, "marginal", "marginals"),
    {SINGLE("prediction", answer.prediction, REAL, WHOLE), MEANS(TARGET_STATE, "prediction", "prediction")},
    {SINGLE("truth", answer.truth, REAL, WHOLE), MEANS(TARGET_STATE, "truth", "truth")},
    NUMBER(map_log_value, OPTIONAL, "MAP log value"),
    NUMBER(map_log_upper, OPTIONAL, "upper bound on the MAP log value"),
    ANSWER(map_assignment, INDEX, LIST, ASSIGNMENT, "map_assignment", "MAP assignment"),
    ANSWER(top_log_values, REAL, LIST, RANKED, "top_log_value", "log values of the best assignments"),
    ANSWER(top_assignments, INDEX, ROWS, ASSIGNMENT, "top_assignment", "best assignments"),
    ANSWER(max_marginals, REAL, ROWS, PER_STATE, "max_marginal", "log max-marginals"),
    NUMBER(log_likelihood, OPTIONAL, "log-likelihood"),
    ANSWER(gradients, REAL, ROWS, TABLES, "gradient", "gradient of each factor"),
    CLIQUE_TREE(clique_tree, "clique tree"),
    CLIQUE_TREE(max_clique_tree, "max-sum clique tree"),
    {AT("joint_shape", joint_shape, INDEX, LIST)},
    ANSWER(joint, REAL, LIST, QUERY_TABLE, "joint", "joint posterior"),
    ANSWER(max_joint, REAL, LIST, QUERY_TABLE, "max_joint", "log max-marginal"),
    NUMBER(mmap_log_value, OPTIONAL, "marginal MAP log value"),
    NUMBER(mmap_log_upper, OPTIONAL, "upper bound on the marginal MAP log value"),
    ANSWER(mmap_assignment, INDEX, LIST, QUERY_STATES, "mmap_assignment", "marginal MAP assignment"),
    ANSWER(samples, INDEX, ROWS, ASSIGNMENT, "sample", "samples"),

    RUN_IF(is_ours, "engine", answer.effort.engine, TEXT, ENGINE),
    RUN("read_seconds", run.read_seconds, REAL, PLAIN),
    RUN("plan_seconds", answer.effort.plan_seconds, REAL, PLAIN),
    RUN("solve_seconds", answer.effort.solve_seconds, REAL, PLAIN),
    RUN("repeats", run.repeats, INDEX, NONZERO),
    RUN("spread_seconds", run.spread_seconds, REAL, NONZERO),
    RUN_IF(has_width, "width", answer.effort.width, INDEX, PLAIN),
    RUN("work", answer.effort.work, REAL, PLAIN),
    RUN("memory_bytes", answer.effort.memory_bytes, REAL, PLAIN),
    RUN("iterations", answer.effort.iterations, INDEX, NONZERO),
    RUN("ibound", answer.effort.ibound, INDEX, NONZERO),
    {.object = "run", AT("trace", answer.trace, REAL, ROWS)},
    RUN("solver", run.solver.command, TEXT, PLAIN),
    RUN_IF(has_process, "cpu_seconds", run.solver.cpu_seconds, REAL, PLAIN),
    RUN("peak_bytes", run.solver.peak_bytes, COUNT, NONZERO),
    RUN_IF(has_process, "exit_status", run.solver.exit_status, INDEX, PLAIN),
    RUN("stderr", run.solver.stderr_tail, TEXT, PLAIN),
    RUN("rounding", run.solver.rounding, REAL, NONZERO),
    RUN("path", run.path, TEXT, PLAIN),
    RUN("bayesian", run.is_bayesian, REAL, FLAG),
    RUN("evidence_file", run.evidence_file, TEXT, PLAIN),
    RUN("input_hash", run.input_hash, TEXT, PLAIN),
    RUN("model_hash", run.model_hash, TEXT, PLAIN),
    RUN("position", run.position, COUNT, PLAIN),
    RUN("cases", run.n_cases, COUNT, NONZERO),
    RUN("shard", run.shard, INDEX, NONZERO),
    RUN("shards", run.n_shards, INDEX, NONZERO),
    RUN("batch_hash", run.batch_hash, TEXT, PLAIN),
    RUN("label", run.label, TEXT, PLAIN),
    RUN("host", run.host, TEXT, PLAIN),
    RUN("cpu", run.cpu, TEXT, PLAIN),
    RUN("isa", run.isa, TEXT, PLAIN),
    RUN("threads", run.threads, INDEX, NONZERO),
    RUN("version", run.version, TEXT, PLAIN),
    RUN("options", run.options, TEXT, PLAIN),
};
// clang-format on

_Static_assert(PGMB_COUNT(pgmb_fields) == PGMB_N_FIELDS, "PGMB_N_FIELDS must count the table");

/* Lists and rows are laid out alike whatever their element, and are copied through these. */
typedef struct any_list {
    const void *values;
    size_t count;
} any_list;

typedef struct any_rows {
    const void *values;
    const size_t *offsets;
    size_t n_rows;
} any_rows;

size_t pgmb_element_size(pgmb_field_element element)
{
    static const size_t sizes[] = {
        [PGMB_ELEMENT_TEXT] = sizeof(const char *),
        [PGMB_ELEMENT_REAL] = sizeof(double),
        [PGMB_ELEMENT_INDEX] = sizeof(uint32_t),
        [PGMB_ELEMENT_COUNT] = sizeof(uint64_t),
    };
    return sizes[element];
}

static bool get_single(const pgmb_field *field, const void *member, pgmb_field_value *value)
{
    bool always = field->storage == PGMB_STORED_PLAIN;
    switch (field->storage) {
    case PGMB_STORED_STATUS:
        value->single.text = pgmb_status_name(*(const pgmb_status *)member);
        return true;
    case PGMB_STORED_ENGINE:
        value->single.text = pgmb_engine_name(*(const pgmb_engine *)member);
        return true;
    case PGMB_STORED_OPTIONAL:
    case PGMB_STORED_FLAG:
    case PGMB_STORED_WHOLE:
        value->single.real = ((const pgmb_real *)member)->value;
        return ((const pgmb_real *)member)->present;
    default:
        break;
    }
    switch (field->element) {
    case PGMB_ELEMENT_TEXT:
        value->single.text = *(const char *const *)member;
        return value->single.text != NULL;
    case PGMB_ELEMENT_REAL:
        value->single.real = *(const double *)member;
        return always || value->single.real != 0;
    case PGMB_ELEMENT_INDEX:
        value->single.count = *(const uint32_t *)member;
        return always || value->single.count != 0;
    default:
        value->single.count = *(const uint64_t *)member;
        return always || value->single.count != 0;
    }
}

bool pgmb_field_get_member(const pgmb_field *field, const void *member, pgmb_field_value *value)
{
    *value = (pgmb_field_value){0};
    if (field->shape == PGMB_SHAPE_SINGLE)
        return get_single(field, member, value);
    if (field->shape == PGMB_SHAPE_ROWS) {
        any_rows rows;
        memcpy(&rows, member, sizeof rows);
        if (!rows.values && !rows.offsets)
            return false;
        value->elements = rows.values;
        value->n_elements = rows.n_rows > 0 ? rows.offsets[rows.n_rows] : 0;
        value->offsets = rows.offsets;
        value->n_rows = rows.n_rows;
        return true;
    }
    any_list list;
    memcpy(&list, member, sizeof list);
    value->elements = list.values;
    value->n_elements = field->shape == PGMB_SHAPE_PAIRS ? 2 * list.count : list.count;
    return field->shape == PGMB_SHAPE_PAIRS ? list.count > 0 : list.values != NULL;
}

bool pgmb_field_get(const pgmb_field *field, const pgmb_record *record, pgmb_field_value *value)
{
    return pgmb_field_get_member(field, (const char *)record + field->offset, value) &&
           (!field->is_known || field->is_known(record));
}

/* Whether no record of its model comes before it in the file. Shards take turns at a model's blocks
 * of cases, so each shard starts with one of the first n_shards blocks. */
static bool is_first_in_file(const pgmb_record *record)
{
    return record->case_index % PGMB_SHARD_BLOCK == 0 &&
           record->case_index / PGMB_SHARD_BLOCK < PGMB_MAX(record->run.n_shards, 1);
}

bool pgmb_field_get_stored(const pgmb_field *field, const pgmb_record *record,
                           pgmb_field_value *value)
{
    if (field->meaning == PGMB_MEANS_NAMES && !is_first_in_file(record))
        return false;
    return pgmb_field_get(field, record, value);
}

static bool set_status(pgmb_status *status, const char *name)
{
    for (*status = PGMB_OK; *status <= PGMB_ERROR; ++*status) {
        if (strcmp(name, pgmb_status_name(*status)) == 0)
            return true;
    }
    return false;
}

static bool is_index(double real)
{
    return real >= 0 && real < UINT32_MAX && real == (uint32_t)real;
}

static bool has_keys(const pgmb_field_value *rows)
{
    for (size_t row = 0; row < rows->n_rows; row++)
        if (rows->offsets[row] == rows->offsets[row + 1] ||
            !is_index(((const double *)rows->elements)[rows->offsets[row]]))
            return false;
    return true;
}

static bool set_single(const pgmb_field *field, void *member, const pgmb_field_value *value)
{
    if (field->storage == PGMB_STORED_STATUS)
        return set_status(member, value->single.text);
    if (field->storage == PGMB_STORED_ENGINE)
        return pgmb_engine_named(value->single.text, member);
    if (field->storage == PGMB_STORED_WHOLE && !is_index(value->single.real))
        return false;
    if (field->storage == PGMB_STORED_OPTIONAL || field->storage == PGMB_STORED_FLAG ||
        field->storage == PGMB_STORED_WHOLE)
        *(pgmb_real *)member = pgmb_real_of(value->single.real);
    else if (field->element == PGMB_ELEMENT_TEXT)
        *(const char **)member = value->single.text;
    else if (field->element == PGMB_ELEMENT_REAL)
        *(double *)member = value->single.real;
    else if (field->element == PGMB_ELEMENT_COUNT)
        *(uint64_t *)member = value->single.count;
    else if (value->single.count <= UINT32_MAX)
        *(uint32_t *)member = (uint32_t)value->single.count;
    else
        return false;
    return true;
}

bool pgmb_field_set(const pgmb_field *field, pgmb_record *record, const pgmb_field_value *value)
{
    void *member = (char *)record + field->offset;
    if (field->shape == PGMB_SHAPE_SINGLE)
        return set_single(field, member, value);
    if (field->shape == PGMB_SHAPE_ROWS) {
        any_rows rows = {value->elements, value->offsets, value->n_rows};
        memcpy(member, &rows, sizeof rows);
        return field->storage != PGMB_STORED_KEYED || has_keys(value);
    }
    size_t width = field->shape == PGMB_SHAPE_PAIRS ? 2 : 1;
    any_list list = {value->elements, value->n_elements / width};
    memcpy(member, &list, sizeof list);
    return value->n_elements % width == 0;
}
