/* toulbar2's weighted constraint problems. A file is a name, the number of variables, the largest
 * domain, the number of cost functions and an upper bound; the domain sizes; and for each function
 * its arity, scope, default cost, number of tuples, and each tuple's states and cost.
 *
 * A negative arity marks a table for sharing, and -j tuples stands for the j-th such table. A cost
 * c becomes the log -c, and one that reaches the bound becomes -inf. */
#include "base/error.h"
#include "formats/common/registry.h"
#include "formats/common/tables.h"
#include "formats/common/tuples.h"
#include "formats/toulbar2/arithmetic.h"
#include "formats/toulbar2/cutoff.h"
#include "formats/toulbar2/writers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const pgmb_syntax syntax = {.line_comment = "#"};

typedef struct header {
    pgmb_span name;
    uint32_t n_variables;
    uint32_t n_functions;
    uint64_t bound;
} header;

typedef struct shared_table {
    uint32_t factor;
    double rest; /* the log of its default cost */
} shared_table;

typedef struct wcsp_reader {
    pgmb_scanner scanner;
    pgmb_model *model;
    header header;
    PGMB_ARRAY(shared_table) shared; /* those that are marked for sharing */
    pgmb_tuples tuples;              /* of the function being read */
} wcsp_reader;

static pgmb_status read_header(pgmb_scanner *scanner, header *out)
{
    /* Not a token: a '#' inside the name starts no comment. */
    pgmb_scan_peek(scanner);
    out->name = (pgmb_span){scanner->cursor, strcspn(scanner->cursor, " \t\r\n")};
    scanner->cursor += out->name.length;
    uint64_t largest_domain = 0;
    PGMB_TRY(
        pgmb_scan_u32(scanner, "a number of variables", PGMB_MAX_VARIABLES, &out->n_variables));
    PGMB_TRY(pgmb_scan_unsigned(scanner, "the largest domain size", UINT64_MAX, &largest_domain));
    PGMB_TRY(
        pgmb_scan_u32(scanner, "a number of cost functions", PGMB_MAX_FACTORS, &out->n_functions));
    return pgmb_scan_unsigned(scanner, "an upper bound", UINT64_MAX, &out->bound);
}

static pgmb_status read_domains(wcsp_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    for (uint32_t v = 0; v < reader->header.n_variables; v++) {
        if (pgmb_scan_accept(scanner, '-'))
            return pgmb_scan_fail(scanner,
                                  "variable %u has a negative domain size: interval variables are "
                                  "not supported",
                                  v);
        uint32_t size = 0;
        PGMB_TRY(pgmb_scan_u32(scanner, "a domain size", PGMB_MAX_STATES, &size));
        pgmb_status status = pgmb_model_add_variable(reader->model, NULL, size, NULL, scanner->err);
        PGMB_TRY(pgmb_scan_locate(scanner, scanner->token.text, status));
    }
    return PGMB_OK;
}

static pgmb_status read_cost(wcsp_reader *reader, double *log_value)
{
    uint64_t cost = 0;
    PGMB_TRY(pgmb_scan_unsigned(&reader->scanner, "a cost (a whole number, not negative)",
                                UINT64_MAX, &cost));
    *log_value = cost >= reader->header.bound ? -INFINITY : 0 - (double)cost;
    return PGMB_OK;
}

/* A default cost of -1 is followed by the keyword of a function that has no table. */
static pgmb_status read_arithmetic(wcsp_reader *reader, pgmb_factor *factor)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan(scanner));
    if (!pgmb_token_is(scanner->token, "-1"))
        return pgmb_scan_unexpected(scanner, "a default cost that is not negative");
    PGMB_TRY(pgmb_scan_name(scanner, "the keyword of a cost function"));
    const pgmb_arithmetic_function *function = NULL;
    PGMB_TRY(pgmb_find_arithmetic(scanner, &function));
    PGMB_TRY(pgmb_read_arithmetic(scanner, function, (double)reader->header.bound, reader->model,
                                  factor));
    return pgmb_scan_locate(scanner, scanner->token.text,
                            pgmb_model_adopt_factor(reader->model, factor, scanner->err));
}

static pgmb_status read_tuple(wcsp_reader *reader)
{
    pgmb_tuples *tuples = &reader->tuples;
    uint32_t *states = pgmb_tuples_next(tuples);
    if (!states)
        return pgmb_fail_memory(reader->scanner.err);
    for (size_t i = 0; i < tuples->scope.count; i++) {
        uint32_t size = reader->model->cardinalities[tuples->scope.items[i]];
        PGMB_TRY(pgmb_scan_u32(&reader->scanner, "a state", size - 1, &states[i]));
    }
    double log_value = 0;
    PGMB_TRY(read_cost(reader, &log_value));
    pgmb_tuples_add(tuples, log_value, reader->scanner.token.text);
    return PGMB_OK;
}

static pgmb_status read_table(wcsp_reader *reader, double rest)
{
    pgmb_scanner *scanner = &reader->scanner;
    uint64_t n_tuples = 0;
    PGMB_TRY(pgmb_scan_unsigned(scanner, "a number of tuples", UINT64_MAX, &n_tuples));
    const char *at = scanner->token.text;
    reader->tuples.default_entry = rest;
    for (uint64_t i = 0; i < n_tuples; i++)
        PGMB_TRY(read_tuple(reader));
    return pgmb_tuples_add_factor(scanner, &reader->tuples, at, reader->model);
}

/* The shared table brings its own default cost, which replaces *rest. On more than three variables
 * toulbar2 takes the new default instead, so the two must agree. */
static pgmb_status reuse_table(wcsp_reader *reader, const pgmb_factor *factor, double *rest)
{
    const uint32_t most_arity_with_own_default = 3;
    pgmb_scanner *scanner = &reader->scanner;
    uint64_t number = 0;
    PGMB_TRY(pgmb_scan_unsigned(scanner, "the number of a shared table", UINT64_MAX, &number));
    if (number == 0 || number > reader->shared.count)
        return pgmb_scan_fail(
            scanner, "there is no shared table %" PRIu64 ": %zu are defined so far, counted from 1",
            number, reader->shared.count);
    shared_table original = reader->shared.items[number - 1];
    if (!pgmb_same_shape(reader->model, &reader->model->factors[original.factor], factor))
        return pgmb_scan_fail(
            scanner, "shared table %" PRIu64 " has other domain sizes than this scope", number);
    if (factor->arity > most_arity_with_own_default && *rest != original.rest)
        return pgmb_scan_fail(
            scanner,
            "shared table %" PRIu64
            " has another default cost; on four or more variables, the two must be the same",
            number);
    *rest = original.rest;
    pgmb_status status = pgmb_model_share_factor(reader->model, original.factor, factor->scope,
                                                 factor->arity, scanner->err);
    return pgmb_scan_locate(scanner, scanner->token.text, status);
}

static pgmb_status read_scope(wcsp_reader *reader, pgmb_factor *factor)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_tuples *tuples = &reader->tuples;
    pgmb_tuples_clear(tuples);
    PGMB_TRY(pgmb_scan_u32(scanner, "a cost function's arity", PGMB_MAX_VARIABLES, &factor->arity));
    for (uint32_t i = 0; i < factor->arity; i++) {
        uint32_t variable = 0;
        PGMB_TRY(pgmb_scan_u32(scanner, "a variable", UINT32_MAX, &variable));
        if (!pgmb_array_push(&tuples->scope, variable))
            return pgmb_fail_memory(scanner->err);
    }
    factor->scope = tuples->scope.items;
    return pgmb_scan_locate(
        scanner, scanner->token.text,
        pgmb_model_check_scope(reader->model, factor->scope, factor->arity, scanner->err));
}

static pgmb_status read_function(wcsp_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_factor factor = {.is_log = true};
    bool is_shared = pgmb_scan_accept(scanner, '-');
    PGMB_TRY(read_scope(reader, &factor));
    if (pgmb_scan_peek(scanner) == '-' && is_shared)
        return pgmb_scan_fail(scanner, "only a table can be shared");
    if (pgmb_scan_peek(scanner) == '-')
        return read_arithmetic(reader, &factor);
    double rest = 0;
    PGMB_TRY(read_cost(reader, &rest));
    if (pgmb_scan_accept(scanner, '-'))
        PGMB_TRY(reuse_table(reader, &factor, &rest));
    else
        PGMB_TRY(read_table(reader, rest));
    shared_table table = {reader->model->n_factors - 1, rest};
    if (is_shared && !pgmb_array_push(&reader->shared, table))
        return pgmb_fail_memory(scanner->err);
    return PGMB_OK;
}

/* Past 2^53 an allowed cost can round to the bound, and must stay allowed. */
static double log_of_bound(uint64_t bound)
{
    double log_bound = -(double)bound;
    return (double)(bound - 1) == (double)bound ? nextafter(log_bound, -INFINITY) : log_bound;
}

static pgmb_status read_problem(wcsp_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(read_header(scanner, &reader->header));
    char name[PGMB_MAX_NAME_BYTES + 1];
    size_t length = PGMB_MIN(reader->header.name.length, PGMB_MAX_NAME_BYTES);
    memcpy(name, reader->header.name.text, length);
    name[length] = '\0';
    PGMB_TRY(pgmb_scan_locate(scanner, reader->header.name.text,
                              pgmb_model_set_name(reader->model, name, scanner->err)));
    PGMB_TRY(read_domains(reader));
    for (uint32_t f = 0; f < reader->header.n_functions; f++)
        PGMB_TRY(read_function(reader));
    PGMB_TRY(pgmb_scan_end(scanner));
    return pgmb_set_cutoff(reader->model, log_of_bound(reader->header.bound), 1, scanner->err);
}

static pgmb_status wcsp_read(const pgmb_source *source, const pgmb_read_options *options,
                             pgmb_model *model, pgmb_error *err)
{
    (void)options;
    wcsp_reader reader = {.model = model, .tuples.is_log = true};
    pgmb_scanner_init(&reader.scanner, source, &syntax, err);
    pgmb_status status = read_problem(&reader);
    free(reader.shared.items);
    pgmb_tuples_free(&reader.tuples);
    return status;
}

/* There is no magic word, but the first line is a name and four numbers. */
static int wcsp_probe(const pgmb_source *source)
{
    pgmb_error ignored;
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &syntax, &ignored);
    header first;
    if (read_header(&scanner, &first) != PGMB_OK)
        return PGMB_PROBE_NO;
    const char *line_end = first.name.text + strcspn(first.name.text, "\r\n");
    bool is_whole_line = scanner.cursor + strspn(scanner.cursor, " \t") == line_end;
    /* Four numbers outweigh a name that happens to be another format's keyword. */
    bool is_word = strspn(first.name.text, "0123456789") == 0;
    return is_whole_line ? PGMB_PROBE_POSSIBLE + is_word : PGMB_PROBE_NO;
}

const pgmb_format pgmb_format_wcsp = {
    .name = "wcsp",
    .summary = "toulbar2 weighted constraint problem",
    .suffixes = {".wcsp"},
    .keeps = PGMB_KEEPS_LOGS | PGMB_KEEPS_SPARSE,
    .probe = wcsp_probe,
    .read = wcsp_read,
    .write = pgmb_write_wcsp,
};
