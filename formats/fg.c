/* libDAI's factor graphs. A file is the number of factors, and then for each its arity, labels,
 * cardinalities, number of listed entries, and that many `index value` pairs. The first label is
 * fastest, and entries that are not listed are zero.
 *
 * Variables exist only through the factors and are ordered by label, so the model is built once the
 * whole file has been read. */
#include "base/error.h"
#include "formats/common/registry.h"
#include "formats/common/tables.h"
#include "io/numbers.h"
#include "io/sink.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const pgmb_syntax syntax = {.line_comment = "#"};

typedef struct block {
    const char *at;
    const double *table;
    uint32_t n_entries;
    uint32_t arity;
} block;

typedef struct fg_reader {
    pgmb_scanner scanner;
    pgmb_model *model;
    PGMB_ARRAY(block) blocks;
    PGMB_ARRAY(uint64_t) labels;        /* of all scopes, end to end */
    PGMB_ARRAY(uint32_t) cardinalities; /* beside each of those */
    PGMB_ARRAY(double) entries;         /* of the current block, in the file's order */
    pgmb_arena scratch;
} fg_reader;

/* A block up to its entries. */
static pgmb_status read_heading(pgmb_scanner *scanner, uint64_t *labels, pgmb_table_shape *shape,
                                uint64_t *n_listed)
{
    uint32_t arity = 0;
    PGMB_TRY(pgmb_scan_u32(scanner, "a factor's number of variables", PGMB_MAX_ARITY, &arity));
    for (uint32_t i = 0; i < arity; i++)
        PGMB_TRY(pgmb_scan_unsigned(scanner, "a variable's label", UINT64_MAX, &labels[i]));
    pgmb_shape_clear(shape);
    for (uint32_t i = 0; i < arity; i++) {
        uint64_t size = 0;
        PGMB_TRY(pgmb_scan_unsigned(scanner, "a cardinality", PGMB_MAX_STATES, &size));
        PGMB_TRY(pgmb_scan_locate(scanner, scanner->token.text,
                                  pgmb_shape_add_axis(shape, size, scanner->err)));
    }
    return pgmb_scan_unsigned(scanner, "a number of entries", shape->n_entries, n_listed);
}

static pgmb_status read_entries(pgmb_scanner *scanner, uint64_t n_listed, size_t n_entries,
                                double *entries)
{
    /* NaN is no valid entry, so it marks the ones that are not yet listed. */
    for (size_t i = 0; i < n_entries; i++)
        entries[i] = NAN;
    for (uint64_t i = 0; i < n_listed; i++) {
        uint64_t index = 0;
        double value = 0;
        PGMB_TRY(pgmb_scan_unsigned(scanner, "an entry's index", n_entries - 1, &index));
        PGMB_TRY(pgmb_scan_entries(scanner, 1, false, &value));
        if (!isnan(entries[index]) && entries[index] != value)
            return pgmb_scan_fail(scanner, "this entry was listed before, with another value");
        entries[index] = value;
    }
    for (size_t i = 0; i < n_entries; i++)
        entries[i] = isnan(entries[i]) ? 0 : entries[i];
    return PGMB_OK;
}

static pgmb_status read_block(fg_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_scan_peek(scanner);
    const char *at = scanner->cursor;
    uint64_t labels[PGMB_MAX_ARITY];
    pgmb_table_shape shape;
    uint64_t n_listed = 0;
    PGMB_TRY(read_heading(scanner, labels, &shape, &n_listed));

    double *table = NULL;
    PGMB_TRY(pgmb_scan_locate(scanner, at,
                              pgmb_new_expanded_table(scanner->source, reader->model,
                                                      shape.n_entries, &table, scanner->err)));
    if (!pgmb_array_reserve(&reader->entries, shape.n_entries) ||
        !pgmb_array_push(&reader->blocks,
                         (block){at, table, (uint32_t)shape.n_entries, shape.arity}))
        return pgmb_fail_memory(scanner->err);
    for (uint32_t i = 0; i < shape.arity; i++)
        if (!pgmb_array_push(&reader->labels, labels[i]) ||
            !pgmb_array_push(&reader->cardinalities, shape.sizes[i]))
            return pgmb_fail_memory(scanner->err);
    PGMB_TRY(read_entries(scanner, n_listed, shape.n_entries, reader->entries.items));
    pgmb_table_from_first_fastest(&shape, reader->entries.items, table);
    return pgmb_check_held(scanner, PGMB_BYTES_OF(reader->blocks) + PGMB_BYTES_OF(reader->labels) +
                                        PGMB_BYTES_OF(reader->cardinalities));
}

/* The distinct labels in ascending order, or NULL if memory runs out. */
static uint64_t *sort_labels(fg_reader *reader, size_t *n_distinct)
{
    size_t count = reader->labels.count;
    uint64_t *sorted = pgmb_arena_alloc(&reader->scratch, count, sizeof *sorted);
    bool *is_used = pgmb_arena_alloc(&reader->scratch, count, sizeof *is_used);
    if (!sorted || !is_used)
        return NULL;
    /* Labels are nearly always small enough to be ticked off. Only the others need a sort, which
     * they get at the far end of the array. */
    memset(is_used, 0, count * sizeof *is_used);
    size_t first_large = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t label = reader->labels.items[i];
        if (label < count)
            is_used[label] = true;
        else
            sorted[--first_large] = label;
    }
    qsort(sorted + first_large, count - first_large, sizeof *sorted, pgmb_compare_u64);
    size_t n = 0;
    for (size_t label = 0; label < count; label++)
        if (is_used[label])
            sorted[n++] = label;
    for (size_t i = first_large; i < count; i++)
        if (n == 0 || sorted[i] != sorted[n - 1])
            sorted[n++] = sorted[i];
    *n_distinct = n;
    return sorted;
}

static uint32_t rank_of(uint64_t label, const uint64_t *sorted, size_t count)
{
    uint64_t without_gaps = label - sorted[0];
    if (without_gaps < count && sorted[without_gaps] == label)
        return (uint32_t)without_gaps;
    const uint64_t *found = bsearch(&label, sorted, count, sizeof label, pgmb_compare_u64);
    return (uint32_t)(found - sorted);
}

/* Fills the scopes, end to end, and each variable's cardinality, which starts as 0. */
static pgmb_status rank_scopes(const fg_reader *reader, const uint64_t *sorted, size_t n_variables,
                               uint32_t *scopes, uint32_t *cardinalities)
{
    size_t next = 0;
    for (size_t f = 0; f < reader->blocks.count; f++) {
        const block *factor = &reader->blocks.items[f];
        for (size_t end = next + factor->arity; next < end; next++) {
            uint32_t variable = rank_of(reader->labels.items[next], sorted, n_variables);
            uint32_t size = reader->cardinalities.items[next];
            if (cardinalities[variable] != 0 && cardinalities[variable] != size)
                return pgmb_source_fail(reader->scanner.source, factor->at, reader->scanner.err,
                                        "variable %" PRIu64
                                        " has %u states in this factor, but %u earlier",
                                        sorted[variable], size, cardinalities[variable]);
            cardinalities[variable] = size;
            scopes[next] = variable;
        }
    }
    return PGMB_OK;
}

/* Labels that are not simply the indices become names. */
static pgmb_status add_variables(const fg_reader *reader, const uint64_t *labels, size_t count,
                                 const uint32_t *cardinalities)
{
    bool has_gaps = count > 0 && labels[count - 1] != count - 1;
    for (size_t v = 0; v < count; v++) {
        char name[PGMB_NUMBER_SIZE + 1];
        *pgmb_print_unsigned(name, labels[v]) = '\0';
        pgmb_status status = pgmb_model_add_variable(reader->model, has_gaps ? name : NULL,
                                                     cardinalities[v], NULL, reader->scanner.err);
        PGMB_TRY(pgmb_scan_locate(&reader->scanner, NULL, status));
    }
    return PGMB_OK;
}

static pgmb_status build_model(fg_reader *reader)
{
    size_t n_variables = 0;
    const uint64_t *sorted = sort_labels(reader, &n_variables);
    uint32_t *scope = pgmb_arena_alloc(&reader->scratch, reader->labels.count, sizeof *scope);
    uint32_t *sizes = pgmb_arena_alloc(&reader->scratch, n_variables, sizeof *sizes);
    if (!sorted || !scope || !sizes)
        return pgmb_fail_memory(reader->scanner.err);
    memset(sizes, 0, n_variables * sizeof *sizes);
    PGMB_TRY(rank_scopes(reader, sorted, n_variables, scope, sizes));
    PGMB_TRY(add_variables(reader, sorted, n_variables, sizes));
    for (size_t f = 0; f < reader->blocks.count; f++) {
        const block *read = &reader->blocks.items[f];
        pgmb_factor factor = {.scope = scope,
                              .arity = read->arity,
                              .table = read->table,
                              .n_entries = read->n_entries};
        pgmb_status status = pgmb_model_adopt_factor(reader->model, &factor, reader->scanner.err);
        PGMB_TRY(pgmb_scan_locate(&reader->scanner, read->at, status));
        scope += read->arity;
    }
    return PGMB_OK;
}

static pgmb_status read_graph(fg_reader *reader)
{
    uint32_t n_factors = 0;
    PGMB_TRY(pgmb_scan_u32(&reader->scanner, "a number of factors", PGMB_MAX_FACTORS, &n_factors));
    for (uint32_t f = 0; f < n_factors; f++)
        PGMB_TRY(read_block(reader));
    PGMB_TRY(pgmb_scan_end(&reader->scanner));
    return build_model(reader);
}

static pgmb_status fg_read(const pgmb_source *source, const pgmb_read_options *options,
                           pgmb_model *model, pgmb_error *err)
{
    (void)options;
    fg_reader reader = {.model = model};
    pgmb_scanner_init(&reader.scanner, source, &syntax, err);
    pgmb_status status = read_graph(&reader);
    free(reader.blocks.items);
    free(reader.labels.items);
    free(reader.cardinalities.items);
    free(reader.entries.items);
    pgmb_arena_free(&reader.scratch);
    return status;
}

/* There is no magic word, but the count has a line to itself, and a block's heading follows. */
static int fg_probe(const pgmb_source *source)
{
    pgmb_error ignored;
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &syntax, &ignored);
    uint64_t count = 0;
    if (pgmb_scan_unsigned(&scanner, "", UINT64_MAX, &count) != PGMB_OK ||
        !strchr("\r\n#", scanner.cursor[strspn(scanner.cursor, " \t")]))
        return PGMB_PROBE_NO;
    if (count == 0)
        return pgmb_scan_peek(&scanner) == '\0' ? PGMB_PROBE_POSSIBLE : PGMB_PROBE_NO;
    uint64_t labels[PGMB_MAX_ARITY];
    pgmb_table_shape shape;
    bool fits = read_heading(&scanner, labels, &shape, &count) == PGMB_OK;
    return fits ? PGMB_PROBE_POSSIBLE : PGMB_PROBE_NO;
}

/* ---- Writing ---- */

typedef struct fg_writer {
    const pgmb_model *model;
    pgmb_sink *sink;
    bool names_are_labels;
    double *entries; /* room for the largest table */
} fg_writer;

static bool names_can_be_labels(const pgmb_model *model)
{
    if (!pgmb_names_are_numbers(model))
        return false;
    for (uint32_t v = 1; v < model->n_variables; v++)
        if (pgmb_name_number(model, v - 1) > pgmb_name_number(model, v))
            return false;
    return true;
}

/* Zeros are listed too: however large a table is, the file is then large enough to read back. */
static void write_block(const fg_writer *writer, const uint32_t *scope, uint32_t arity,
                        size_t n_entries)
{
    pgmb_sink *sink = writer->sink;
    pgmb_sink_char(sink, '\n');
    pgmb_sink_unsigned(sink, arity);
    pgmb_sink_char(sink, '\n');
    for (uint32_t i = 0; i < arity; i++) {
        pgmb_sink_text(sink, i > 0 ? " " : "");
        pgmb_sink_unsigned(
            sink, writer->names_are_labels ? pgmb_name_number(writer->model, scope[i]) : scope[i]);
    }
    pgmb_sink_char(sink, '\n');
    for (uint32_t i = 0; i < arity; i++) {
        pgmb_sink_text(sink, i > 0 ? " " : "");
        pgmb_sink_unsigned(sink, writer->model->cardinalities[scope[i]]);
    }
    pgmb_sink_char(sink, '\n');
    pgmb_sink_unsigned(sink, n_entries);
    pgmb_sink_char(sink, '\n');
    for (size_t i = 0; i < n_entries; i++) {
        pgmb_sink_unsigned(sink, i);
        pgmb_sink_char(sink, ' ');
        pgmb_sink_double(sink, writer->entries[i]);
        pgmb_sink_char(sink, '\n');
    }
}

/* A variable that is in no factor gets a table of ones, or it would vanish. */
static void write_blocks(const fg_writer *writer, const bool *is_used)
{
    const pgmb_model *model = writer->model;
    size_t n_blocks = model->n_factors;
    for (uint32_t v = 0; v < model->n_variables; v++)
        n_blocks += !is_used[v];
    pgmb_sink_printf(writer->sink, "%zu\n", n_blocks);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        pgmb_table_to_first_fastest(model, factor, factor->scope, writer->entries);
        write_block(writer, factor->scope, factor->arity, factor->n_entries);
    }
    for (uint32_t v = 0; v < model->n_variables; v++) {
        if (is_used[v])
            continue;
        for (uint32_t state = 0; state < model->cardinalities[v]; state++)
            writer->entries[state] = 1;
        write_block(writer, &v, 1, model->cardinalities[v]);
    }
}

static pgmb_status fg_write(const pgmb_model *model, const pgmb_write_options *options,
                            pgmb_sink *sink, pgmb_error *err)
{
    bool *is_used = calloc((size_t)model->n_variables + 1, sizeof *is_used);
    if (!is_used)
        return pgmb_fail_memory(err);
    size_t largest = 1;
    for (uint32_t v = 0; v < model->n_variables; v++)
        largest = PGMB_MAX(largest, model->cardinalities[v]);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        largest = PGMB_MAX(largest, model->factors[f].n_entries);
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            is_used[model->factors[f].scope[i]] = true;
    }
    fg_writer writer = {model, sink, names_can_be_labels(model), calloc(largest, sizeof(double))};
    pgmb_status status = writer.entries ? PGMB_OK : pgmb_fail_memory(err);
    if (status == PGMB_OK)
        write_blocks(&writer, is_used);
    if (model->variable_names && !writer.names_are_labels)
        pgmb_error_format(options->note, NULL, 0, "fg drops the names of variables");
    free(writer.entries);
    free(is_used);
    return status;
}

const pgmb_format pgmb_format_fg = {
    .name = "fg",
    .summary = "libDAI factor graph",
    .suffixes = {".fg"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_VARIABLE_NAMES, /* those that can be labels */
    .probe = fg_probe,
    .read = fg_read,
    .write = fg_write,
};
