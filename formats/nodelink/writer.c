/* Writing a pairwise model as a simple undirected graph. Every node gets one unary potential and
 * every pair of nodes at most one edge, so factors with the same variables are multiplied. */
#include "formats/nodelink/nodelink.h"

#include "base/error.h"
#include "formats/common/tables.h"
#include "io/escape.h"
#include "io/numbers.h"
#include "io/sink.h"
#include "model/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A factor, and the node or edge that it belongs to. A constant belongs to the first node. */
typedef struct place {
    uint32_t row;    /* the node that a potential's rows belong to */
    uint32_t column; /* the other; or, on a node, the same */
    uint32_t factor;
} place;

typedef struct potential {
    uint32_t row;
    uint32_t column;
    const double *table;
} potential;

typedef struct nodelink_writer {
    const pgmb_model *model;
    pgmb_error *err;
    bool has_numeric_ids;
    const double **unary;   /* NULL for a node without factors */
    const potential *edges; /* by factor; only the first on each edge has a table */
    bool has_multiplied;
    pgmb_arena arena;
} nodelink_writer;

/* ---- Names ---- */

/* Names that are numbers are written as numbers, unless that would make them mere positions. */
static bool has_numeric_ids(const pgmb_model *model)
{
    if (!pgmb_names_are_numbers(model))
        return false;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (pgmb_name_number(model, v) != v)
            return true;
    return false;
}

/* ---- Potentials ---- */

static place place_of(const pgmb_model *model, uint32_t f)
{
    const pgmb_factor *factor = &model->factors[f];
    if (factor->arity == 0)
        return (place){0, 0, f};
    uint32_t a = factor->scope[0];
    uint32_t b = factor->scope[factor->arity - 1];
    bool is_in_order = pgmb_nodelink_owns_rows(model->variable_names, a, b);
    return is_in_order ? (place){a, b, f} : (place){b, a, f};
}

static int compare_places(const void *left, const void *right)
{
    const place *a = left;
    const place *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return a->factor < b->factor ? -1 : 1;
}

static pgmb_status multiply_in(const nodelink_writer *writer, place at, uint32_t n_columns,
                               double *product)
{
    const pgmb_factor *factor = &writer->model->factors[at.factor];
    uint32_t n_rows = writer->model->cardinalities[at.row];
    bool is_transposed = factor->arity == 2 && factor->scope[0] != at.row;
    size_t row_stride = factor->arity == 0 ? 0 : is_transposed ? 1 : n_columns;
    size_t column_stride = is_transposed ? n_rows : 1;
    for (uint32_t row = 0; row < n_rows; row++) {
        for (uint32_t column = 0; column < n_columns; column++, product++) {
            double entry = factor->table[row * row_stride + column * column_stride];
            bool is_exact = entry == 0 || entry == 1 || *product == 0 || *product == 1;
            *product *= entry;
            if (!is_exact && !isnormal(*product))
                return pgmb_fail(writer->err, PGMB_ERROR,
                                 "factor %u must be multiplied with others on variable %s, and the "
                                 "product is beyond the range of a double",
                                 at.factor, pgmb_variable_label(writer->model, at.row).text);
        }
    }
    return PGMB_OK;
}

/* The product of some factors that have the same place. */
static pgmb_status multiply(nodelink_writer *writer, const place *places, size_t count,
                            const double **table)
{
    const pgmb_model *model = writer->model;
    const pgmb_factor *first = &model->factors[places->factor];
    *table = first->table;
    if (count == 1 && first->arity > 0 && first->scope[0] == places->row)
        return PGMB_OK;
    writer->has_multiplied |= count > 1 || first->arity == 0;
    uint32_t n_columns = first->arity == 2 ? model->cardinalities[places->column] : 1;
    size_t n_entries = (size_t)model->cardinalities[places->row] * n_columns;
    double *product = pgmb_arena_alloc(&writer->arena, n_entries, sizeof *product);
    if (!product)
        return pgmb_fail_memory(writer->err);
    for (size_t i = 0; i < n_entries; i++)
        product[i] = 1;
    for (size_t i = 0; i < count; i++)
        PGMB_TRY(multiply_in(writer, places[i], n_columns, product));
    *table = product;
    return PGMB_OK;
}

static pgmb_status gather_potentials(nodelink_writer *writer)
{
    uint32_t count = writer->model->n_factors;
    place *places = pgmb_arena_alloc(&writer->arena, count, sizeof *places);
    potential *by_factor = pgmb_arena_alloc(&writer->arena, count, sizeof *by_factor);
    if (!places || !by_factor)
        return pgmb_fail_memory(writer->err);
    for (uint32_t f = 0; f < count; f++) {
        places[f] = place_of(writer->model, f);
        by_factor[f] = (potential){places[f].row, places[f].column, NULL};
    }
    qsort(places, count, sizeof *places, compare_places);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        place first = places[start];
        while (end < count && places[end].row == first.row && places[end].column == first.column)
            end++;
        const double **table =
            first.row == first.column ? &writer->unary[first.row] : &by_factor[first.factor].table;
        PGMB_TRY(multiply(writer, places + start, end - start, table));
    }
    writer->edges = by_factor;
    return PGMB_OK;
}

static pgmb_status prepare(nodelink_writer *writer)
{
    const pgmb_model *model = writer->model;
    if (model->n_variables == 0)
        return pgmb_fail(writer->err, PGMB_ERROR, "the model has no variables");
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (model->factors[f].arity > 2)
            return pgmb_fail(writer->err, PGMB_ERROR,
                             "factor %u has %u variables, but an edge joins only two", f,
                             model->factors[f].arity);
    size_t count = model->n_variables;
    writer->unary = pgmb_arena_alloc(&writer->arena, count, sizeof *writer->unary);
    if (!writer->unary)
        return pgmb_fail_memory(writer->err);
    for (size_t v = 0; v < count; v++)
        writer->unary[v] = NULL;
    writer->has_numeric_ids = has_numeric_ids(writer->model);
    return gather_potentials(writer);
}

/* ---- Text ---- */

static void write_id(const nodelink_writer *writer, const char *before, uint32_t v, pgmb_sink *sink)
{
    pgmb_sink_text(sink, before);
    const char *name = pgmb_model_variable_name(writer->model, v);
    if (!name)
        pgmb_sink_unsigned(sink, v);
    else if (writer->has_numeric_ids)
        pgmb_sink_text(sink, name);
    else
        pgmb_write_json_string(sink, name);
}

static void write_state_names(pgmb_name_list states, pgmb_sink *sink)
{
    if (!states.names)
        return;
    for (uint32_t s = 0; s < states.count; s++) {
        pgmb_sink_text(sink, s > 0 ? ", " : ", \"state_names\": [");
        pgmb_write_json_string(sink, states.names[s]);
    }
    pgmb_sink_char(sink, ']');
}

/* Whole numbers get a point, or numpy would make integers of them. No `values` stands for ones. */
static void write_row(const double *values, size_t count, pgmb_sink *sink)
{
    pgmb_sink_char(sink, '[');
    for (size_t i = 0; i < count; i++) {
        char text[PGMB_NUMBER_SIZE + 1];
        char *end = pgmb_print_double(text, values ? values[i] : 1);
        *end = '\0';
        pgmb_sink_write(sink, text, (size_t)(end - text));
        if (!strpbrk(text, ".e"))
            pgmb_sink_text(sink, ".0");
        if (i + 1 < count)
            pgmb_sink_write(sink, ", ", 2);
    }
    pgmb_sink_char(sink, ']');
}

static void write_assignment(const pgmb_model *model, uint32_t v, pgmb_sink *sink)
{
    size_t count = model->samples.count;
    pgmb_sink_text(sink, count > 1 ? ", \"assignment\": [" : ", \"assignment\": ");
    for (size_t i = 0; i < count; i++) {
        uint32_t state = pgmb_model_sample(model, i)[v];
        pgmb_sink_text(sink, i > 0 ? ", " : "");
        if (state == PGMB_NONE)
            pgmb_sink_text(sink, "null");
        else
            pgmb_sink_unsigned(sink, state);
    }
    pgmb_sink_text(sink, count > 1 ? "]" : "");
}

static void write_nodes(const nodelink_writer *writer, pgmb_sink *sink)
{
    const pgmb_model *model = writer->model;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        write_id(writer, v > 0 ? ",\n  {\"id\": " : "\n  {\"id\": ", v, sink);
        write_state_names(pgmb_state_list(model, v), sink);
        pgmb_sink_text(sink, ", \"unary_potential\": ");
        write_row(writer->unary[v], model->cardinalities[v], sink);
        if (model->samples.count > 0)
            write_assignment(model, v, sink);
        pgmb_sink_char(sink, '}');
    }
}

static void write_edges(const nodelink_writer *writer, pgmb_sink *sink)
{
    const char *opening = "\n  {\"source\": ";
    for (uint32_t f = 0; f < writer->model->n_factors; f++) {
        potential edge = writer->edges[f];
        if (!edge.table)
            continue;
        write_id(writer, opening, edge.row, sink);
        write_id(writer, ", \"target\": ", edge.column, sink);
        pgmb_sink_text(sink, ", \"binary_potential\": [");
        size_t n_columns = writer->model->cardinalities[edge.column];
        for (uint32_t row = 0; row < writer->model->cardinalities[edge.row]; row++) {
            pgmb_sink_text(sink, row > 0 ? ", " : "");
            write_row(edge.table + row * n_columns, n_columns, sink);
        }
        pgmb_sink_text(sink, "]}");
        opening = ",\n  {\"source\": ";
    }
}

static void write_graph(const nodelink_writer *writer, pgmb_sink *sink)
{
    const pgmb_model *model = writer->model;
    bool is_uniform = true;
    for (uint32_t v = 1; v < model->n_variables; v++)
        is_uniform &= model->cardinalities[v] == model->cardinalities[0];
    pgmb_sink_text(sink, "{\"directed\": false, \"multigraph\": false, \"graph\": {");
    if (model->name) {
        pgmb_sink_text(sink, "\"name\": ");
        pgmb_write_json_string(sink, model->name);
        pgmb_sink_text(sink, is_uniform ? ", " : "");
    }
    if (is_uniform)
        pgmb_sink_printf(sink, "\"K\": %u", model->cardinalities[0]);
    pgmb_sink_text(sink, "},\n \"nodes\": [");
    write_nodes(writer, sink);
    /* By default, NetworkX looks only for "edges" since 3.6, and only for "links" before. */
    pgmb_sink_text(sink, "],\n \"edges\": [");
    write_edges(writer, sink);
    pgmb_sink_text(sink, "],\n \"links\": [");
    write_edges(writer, sink);
    pgmb_sink_text(sink, "]}\n");
}

pgmb_status pgmb_nodelink_write(const pgmb_model *model, const pgmb_write_options *options,
                                pgmb_sink *sink, pgmb_error *err)
{
    nodelink_writer writer = {.model = model, .err = err};
    pgmb_status status = prepare(&writer);
    if (status == PGMB_OK)
        write_graph(&writer, sink);
    if (status == PGMB_OK && writer.has_multiplied)
        pgmb_error_format(options->note, NULL, 0,
                          "nodelink multiplies the factors of a node or edge into one");
    pgmb_arena_free(&writer.arena);
    return status;
}
