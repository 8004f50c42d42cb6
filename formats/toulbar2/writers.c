#include "formats/toulbar2/writers.h"

#include "formats/common/bayesian/spelling.h"
#include "formats/common/costs.h"
#include "formats/common/exceptions.h"
#include "formats/common/remarks.h"
#include "io/numbers.h"
#include "io/sink.h"
#include "model/names.h"
#include "model/shared_tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CFN_DECIMALS = 12,
    LARGEST_SMALL_ARITY = 3 /* toulbar2 has other code for tables of more variables */
};

typedef struct writer {
    const pgmb_model *model;
    pgmb_sink *sink;
    pgmb_arena arena;
    pgmb_costs costs;
    int64_t bound;
    int64_t forbidden; /* the cost that stands for a zero */
    uint32_t *owners;  /* per factor: the first that has its table, in a form that can be shared */
    uint32_t *marks;   /* per owner: PGMB_NONE unless it is shared; else the format's to use */
    pgmb_spelling names;
} writer;

/* toulbar2 shares tables of two or three variables of the same sizes. Each owner's mark becomes
 * the last factor that shares its table. */
static pgmb_status find_sharing(writer *out, pgmb_error *err)
{
    const pgmb_model *model = out->model;
    out->owners = pgmb_table_owners(model);
    out->marks = pgmb_arena_alloc(&out->arena, model->n_factors, sizeof *out->marks);
    if (!out->owners || !out->marks)
        return pgmb_fail_memory(err);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        if (factor->arity < 2 || factor->arity > LARGEST_SMALL_ARITY ||
            !pgmb_same_shape(model, factor, &model->factors[out->owners[f]]))
            out->owners[f] = f;
        out->marks[out->owners[f]] = out->owners[f] == f ? PGMB_NONE : f;
    }
    return PGMB_OK;
}

static pgmb_status finish(writer *out, pgmb_status status)
{
    free(out->owners);
    pgmb_arena_free(&out->arena);
    return status;
}

/* ---- wcsp ---- */

static void write_number(pgmb_sink *sink, uint64_t number, char after)
{
    pgmb_sink_unsigned(sink, number);
    pgmb_sink_char(sink, after);
}

static uint64_t lifted_cost(const writer *out, uint32_t f, double log_value)
{
    if (log_value == -INFINITY)
        return (uint64_t)out->forbidden;
    return (uint64_t)(pgmb_cost_of(&out->costs, log_value) + out->costs.lifts[f]);
}

/* A shared table's mark becomes its number, from 1. */
static void write_wcsp_function(writer *out, uint32_t f, uint32_t *n_shared)
{
    pgmb_sink *sink = out->sink;
    const pgmb_factor *factor = &out->model->factors[f];
    if (out->owners[f] == f && out->marks[f] != PGMB_NONE) {
        out->marks[f] = ++*n_shared;
        pgmb_sink_char(sink, '-');
    }
    write_number(sink, factor->arity, ' ');
    for (uint32_t i = 0; i < factor->arity; i++)
        write_number(sink, factor->scope[i], ' ');
    double usual = pgmb_usual_entry(out->model, f);
    if (factor->arity == 0) /* It can list no tuple. */
        usual = factor->table[factor->n_entries - 1];
    write_number(sink, lifted_cost(out, f, usual), ' ');
    if (out->owners[f] != f || factor->arity == 0) {
        pgmb_sink_text(sink, factor->arity ? "-" : "");
        write_number(sink, factor->arity ? out->marks[out->owners[f]] : 0, '\n');
        return;
    }
    pgmb_exceptions walk;
    pgmb_exceptions_start(&walk, out->model, f, usual);
    write_number(sink, pgmb_exceptions_count(&walk), '\n');
    while (pgmb_exceptions_next(&walk)) {
        for (uint32_t i = 0; i < factor->arity; i++)
            write_number(sink, walk.states[i], ' ');
        write_number(sink, lifted_cost(out, f, walk.entry), '\n');
    }
}

/* The name is one word. A single letter could pass for the mark of a DIMACS line. */
static void write_wcsp_name(const pgmb_model *model, pgmb_sink *sink)
{
    const char *name = model->name ? model->name : "";
    bool is_word = strspn(name, PGMB_LETTERS) > 0 && !name[strspn(name, PGMB_WORD_BYTES ".-")];
    pgmb_sink_text(sink, is_word && name[1] ? name : "problem");
}

static void write_wcsp_problem(writer *out)
{
    const pgmb_model *model = out->model;
    out->forbidden = out->bound = pgmb_cost_bound(&out->costs, model) + out->costs.total_lift;
    uint32_t most_states = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        most_states = PGMB_MAX(most_states, model->cardinalities[v]);
    write_wcsp_name(model, out->sink);
    pgmb_sink_printf(out->sink, " %u %u %u %" PRId64 "\n", model->n_variables, most_states,
                     model->n_factors, out->bound);
    pgmb_sink_indices(out->sink, model->cardinalities, model->n_variables, " ");
    pgmb_sink_char(out->sink, '\n');
    uint32_t n_shared = 0;
    for (uint32_t f = 0; f < model->n_factors && !out->sink->failure; f++)
        write_wcsp_function(out, f, &n_shared);
}

pgmb_status pgmb_write_wcsp(const pgmb_model *model, const pgmb_write_options *options,
                            pgmb_sink *sink, pgmb_error *err)
{
    writer out = {.model = model, .sink = sink};
    pgmb_status status = find_sharing(&out, err);
    if (status == PGMB_OK)
        status = pgmb_choose_whole_costs(&out.costs, model, &out.arena, options->note, err);
    if (status == PGMB_OK)
        write_wcsp_problem(&out);
    return finish(&out, status);
}

/* ---- cfn ---- */

/* toulbar2 misreads a cost with more decimals than the bound, or with an exponent. */
static void write_decimal(const writer *out, int64_t units)
{
    char *text = pgmb_sink_reserve(out->sink, 2 * (size_t)PGMB_NUMBER_SIZE);
    if (!text)
        return;
    uint64_t scale = (uint64_t)out->costs.scale;
    uint64_t magnitude = (uint64_t)llabs(units);
    *text = '-';
    char *end = pgmb_print_unsigned(text + (units < 0), magnitude / scale);
    if (scale > 1) {
        /* The point replaces the leading 1 that keeps the fraction's zeros. */
        char *point = end;
        end = pgmb_print_unsigned(point, scale + magnitude % scale);
        *point = '.';
    }
    out->sink->size += (size_t)(end - text);
}

static void write_cfn_cost(const writer *out, double log_value)
{
    write_decimal(out,
                  log_value == -INFINITY ? out->forbidden : pgmb_cost_of(&out->costs, log_value));
}

static void write_quoted(pgmb_sink *sink, const char *name)
{
    pgmb_sink_char(sink, '"');
    pgmb_sink_text(sink, name);
    pgmb_sink_char(sink, '"');
}

static void write_cfn_variables(const writer *out)
{
    const pgmb_model *model = out->model;
    pgmb_sink *sink = out->sink;
    pgmb_sink_text(sink, model->variable_names ? "\"variables\": {" : "\"variables\": [");
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_sink_text(sink, v ? ",\n  " : "\n  ");
        if (model->variable_names) {
            write_quoted(sink, out->names.variables[v]);
            pgmb_sink_text(sink, ": ");
        }
        pgmb_name_list states = pgmb_state_list(model, v);
        if (!states.names)
            pgmb_sink_unsigned(sink, states.count);
        for (uint32_t s = 0; states.names && s < states.count; s++) {
            pgmb_sink_text(sink, s ? ", " : "[");
            write_quoted(sink, out->names.states[v][s]);
        }
        pgmb_sink_text(sink, states.names ? "]" : "");
    }
    pgmb_sink_text(sink, model->variable_names ? "},\n" : "],\n");
}

static void write_cfn_tuples(const writer *out, uint32_t f)
{
    pgmb_exceptions walk;
    pgmb_exceptions_start(&walk, out->model, f, pgmb_usual_entry(out->model, f));
    pgmb_sink_text(out->sink, "\"defaultcost\": ");
    write_cfn_cost(out, walk.default_entry);
    pgmb_sink_text(out->sink, ", \"costs\": [");
    for (bool is_first = true; pgmb_exceptions_next(&walk); is_first = false) {
        if (!is_first)
            pgmb_sink_char(out->sink, ',');
        for (uint32_t i = 0; i < walk.factor->arity; i++)
            write_number(out->sink, walk.states[i], ',');
        write_cfn_cost(out, walk.entry);
    }
    pgmb_sink_char(out->sink, ']');
}

/* toulbar2 counts the least cost of a full table twice, unless that table is small. */
static void write_cfn_table(const writer *out, uint32_t f)
{
    const pgmb_factor *factor = &out->model->factors[f];
    if (pgmb_kind_of(out->model, f) == PGMB_SPARSE || factor->arity > LARGEST_SMALL_ARITY) {
        write_cfn_tuples(out, f);
        return;
    }
    pgmb_sink_text(out->sink, "\"costs\": [");
    for (size_t i = 0; i < factor->n_entries; i++) {
        if (i > 0)
            pgmb_sink_char(out->sink, ',');
        write_cfn_cost(out, factor->table[i]);
    }
    pgmb_sink_char(out->sink, ']');
}

/* A function can only borrow the table of a later one. */
static void write_cfn_function(const writer *out, uint32_t f)
{
    pgmb_sink *sink = out->sink;
    const pgmb_factor *factor = &out->model->factors[f];
    pgmb_sink_text(sink, f ? ",\n  \"f" : "\n  \"f");
    pgmb_sink_unsigned(sink, f);
    pgmb_sink_text(sink, "\": {\"scope\": [");
    for (uint32_t i = 0; i < factor->arity; i++) {
        pgmb_sink_text(sink, i ? ", " : "");
        if (out->model->variable_names)
            write_quoted(sink, out->names.variables[factor->scope[i]]);
        else
            pgmb_sink_unsigned(sink, factor->scope[i]);
    }
    pgmb_sink_text(sink, "], ");
    uint32_t lender = out->marks[out->owners[f]];
    if (lender == PGMB_NONE || lender == f)
        write_cfn_table(out, f);
    else
        pgmb_sink_printf(sink, "\"costs\": \"f%u\"", lender);
    pgmb_sink_char(sink, '}');
}

static void write_cfn_network(writer *out)
{
    /* Older versions of toulbar2 do not read `inf`, so a zero costs more than all gains make up. */
    out->bound = pgmb_cost_bound(&out->costs, out->model);
    out->forbidden = PGMB_MAX(out->bound, 0) + out->costs.total_lift + out->costs.scale;
    pgmb_sink_printf(out->sink, "{\"problem\": {\"name\": \"%s\", \"mustbe\": \"<",
                     out->names.network);
    write_decimal(out, out->bound);
    pgmb_sink_text(out->sink, "\"},\n");
    write_cfn_variables(out);
    pgmb_sink_text(out->sink, "\"functions\": {");
    for (uint32_t f = 0; f < out->model->n_factors && !out->sink->failure; f++)
        write_cfn_function(out, f);
    pgmb_sink_text(out->sink, "}}\n");
}

/* toulbar2 splits even a quoted name at these bytes, and takes others for the start of a number. */
static bool is_cfn_name(const char *name)
{
    return pgmb_name_is_quotable(name) && !strpbrk(name, " /#[]{}:,") &&
           !strchr(PGMB_DIGITS "+-.", *name);
}

pgmb_status pgmb_write_cfn(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err)
{
    static const pgmb_name_rules rules = {
        .network = is_cfn_name, .variable = is_cfn_name, .state = is_cfn_name};
    writer out = {.model = model, .sink = sink};
    pgmb_status status = find_sharing(&out, err);
    if (status == PGMB_OK)
        status = pgmb_choose_costs(&out.costs, model, MOST_CFN_DECIMALS, &out.arena, err);
    if (status == PGMB_OK)
        status = pgmb_spell(&out.names, model, &rules, &out.arena, options->note, err);
    if (status == PGMB_OK && !out.costs.is_exact)
        pgmb_add_note(options->note, "costs round the logs to %d decimals", out.costs.n_decimals);
    if (status == PGMB_OK)
        write_cfn_network(&out);
    return finish(&out, status);
}
