/* The cost functions of a .cfn file. */
#include "formats/toulbar2/cfn_reader.h"

#include "formats/common/tables.h"
#include "formats/toulbar2/arithmetic.h"
#include "io/json.h"
#include "io/numbers.h"
#include "model/names.h"

#include <math.h>
#include <string.h>

/* Reads a member of the list, by name or by index. Where there are no names, toulbar2 makes them of
 * a letter and the index. `*index` is PGMB_NONE if there is no such member. */
static pgmb_status read_reference(pgmb_cfn_reader *reader, const char *what, pgmb_name_list list,
                                  char letter, uint32_t *index)
{
    pgmb_span word;
    PGMB_TRY(pgmb_scan_name(&reader->scanner, what));
    PGMB_TRY(pgmb_json_text(&reader->scanner, &reader->scratch, &word));
    if (list.names && !pgmb_cfn_is_digit(word.text[0])) {
        *index = pgmb_name_index_find(&reader->model->names, list, word);
        return PGMB_OK;
    }
    size_t prefix = word.text[0] == letter;
    uint64_t number = 0;
    pgmb_parsed parsed = pgmb_parse_unsigned(word.text + prefix, word.length - prefix, &number);
    *index = parsed == PGMB_PARSED && number < list.count ? (uint32_t)number : PGMB_NONE;
    return PGMB_OK;
}

static pgmb_status read_scope(pgmb_cfn_reader *reader, pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_cfn_expect_tag(reader, "scope"));
    PGMB_TRY(pgmb_cfn_expect_opening(scanner));
    pgmb_tuples *tuples = &reader->tuples;
    pgmb_tuples_clear(tuples);
    while (!pgmb_cfn_accept_closing(scanner)) {
        uint32_t variable = 0;
        PGMB_TRY(read_reference(reader, "a variable", pgmb_variable_list(reader->model), 'x',
                                &variable));
        if (variable == PGMB_NONE)
            return pgmb_scan_fail(scanner, "there is no variable '%.*s'",
                                  PGMB_TOKEN_TEXT(scanner->token));
        if (!pgmb_array_push(&tuples->scope, variable))
            return pgmb_fail_memory(scanner->err);
    }
    out->arity = (uint32_t)tuples->scope.count;
    out->scope =
        pgmb_arena_copy(&reader->scratch, tuples->scope.items, out->arity, sizeof(uint32_t));
    return out->scope ? PGMB_OK : pgmb_fail_memory(scanner->err);
}

/* `inf` forbids, whichever way the problem is optimised. */
static pgmb_status read_cost(pgmb_cfn_reader *reader, double *log_value)
{
    double cost = 0;
    PGMB_TRY(pgmb_scan_double(&reader->scanner, "a cost", &cost));
    pgmb_cfn_count_decimals(reader, reader->scanner.token);
    *log_value = cost == INFINITY ? -INFINITY : 0 + reader->sign * cost;
    if (!(*log_value < INFINITY))
        return pgmb_scan_unexpected(&reader->scanner, "a cost that is finite or inf");
    return PGMB_OK;
}

static pgmb_status new_table(pgmb_cfn_reader *reader, pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_status status =
        pgmb_model_table_size(reader->model, out->scope, out->arity, &out->n_entries, scanner->err);
    if (status == PGMB_OK)
        status = pgmb_new_expanded_table(scanner->source, reader->model, out->n_entries,
                                         &out->table, scanner->err);
    return pgmb_scan_locate(scanner, out->at, status);
}

static pgmb_status read_dense(pgmb_cfn_reader *reader, pgmb_cfn_function *out)
{
    PGMB_TRY(new_table(reader, out));
    size_t count = 0;
    for (; !pgmb_cfn_accept_closing(&reader->scanner); count++) {
        double extra = 0;
        PGMB_TRY(read_cost(reader, count < out->n_entries ? &out->table[count] : &extra));
    }
    if (count != out->n_entries)
        return pgmb_scan_fail(&reader->scanner, "this table has %zu costs, but its scope needs %zu",
                              count, out->n_entries);
    return PGMB_OK;
}

static pgmb_status read_tuple(pgmb_cfn_reader *reader, const pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    uint32_t *tuple = pgmb_tuples_next(&reader->tuples);
    if (!tuple)
        return pgmb_fail_memory(scanner->err);
    for (uint32_t i = 0; i < out->arity; i++) {
        pgmb_name_list states = pgmb_state_list(reader->model, out->scope[i]);
        uint32_t state = 0;
        PGMB_TRY(read_reference(reader, "a state", states, 'v', &state));
        if (state == PGMB_NONE)
            return pgmb_scan_fail(scanner, "variable %s has no state '%.*s'",
                                  pgmb_variable_label(reader->model, out->scope[i]).text,
                                  PGMB_TOKEN_TEXT(scanner->token));
        tuple[i] = state;
    }
    double log_value = 0;
    PGMB_TRY(read_cost(reader, &log_value));
    pgmb_tuples_add(&reader->tuples, log_value, scanner->token.text);
    return PGMB_OK;
}

static pgmb_status keep_tuples(pgmb_cfn_reader *reader, pgmb_cfn_function *out)
{
    const pgmb_tuples *tuples = &reader->tuples;
    out->n_entries = 1 + tuples->entries.count;
    out->table = pgmb_arena_alloc(&reader->scratch, out->n_entries, sizeof *out->table);
    out->tuples = pgmb_arena_copy(&reader->scratch, tuples->states.items, tuples->states.count,
                                  sizeof *out->tuples);
    if (!out->table || !out->tuples)
        return pgmb_fail_memory(reader->scanner.err);
    out->table[0] = tuples->default_entry;
    for (size_t t = 0; t < tuples->entries.count; t++)
        out->table[1 + t] = tuples->entries.items[t];
    return PGMB_OK;
}

static pgmb_status read_sparse(pgmb_cfn_reader *reader, pgmb_cfn_function *out, double rest)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_model *model = reader->model;
    reader->tuples.default_entry = rest;
    while (!pgmb_cfn_accept_closing(scanner))
        PGMB_TRY(read_tuple(reader, out));
    if (!pgmb_is_best_dense(model, out->scope, out->arity, reader->tuples.entries.count))
        return keep_tuples(reader, out);
    pgmb_factor dense;
    PGMB_TRY(pgmb_tuples_expand(scanner, &reader->tuples, out->at, model, &dense));
    out->table = (double *)dense.table;
    out->n_entries = dense.n_entries;
    return PGMB_OK;
}

/* The last token is the function's type. */
static pgmb_status read_arithmetic(pgmb_cfn_reader *reader, pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    const pgmb_arithmetic_function *function = NULL;
    PGMB_TRY(pgmb_find_arithmetic(scanner, &function));
    if (reader->sign > 0)
        return pgmb_scan_fail(scanner,
                              "an arithmetic function cannot be in a problem that maximises");
    PGMB_TRY(pgmb_cfn_expect_tag(reader, "params"));
    PGMB_TRY(pgmb_cfn_expect_opening(scanner));
    pgmb_factor factor = {.scope = out->scope, .arity = out->arity};
    PGMB_TRY(pgmb_read_arithmetic(scanner, function, INFINITY, reader->model, &factor));
    out->table = (double *)factor.table;
    out->n_entries = factor.n_entries;
    return pgmb_cfn_expect_closing(scanner);
}

/* After the scope come a table, the name of another function, or a type and its parameters. */
static pgmb_status read_body(pgmb_cfn_reader *reader, pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    double rest = NAN;
    if (reader->has_tags ? pgmb_cfn_accept_word(scanner, "defaultcost")
                         : pgmb_cfn_starts_number(scanner))
        PGMB_TRY(read_cost(reader, &rest));
    bool has_type = reader->has_tags && pgmb_cfn_accept_word(scanner, "type");
    if (!has_type)
        PGMB_TRY(pgmb_cfn_expect_tag(reader, "costs"));
    if (!has_type && pgmb_cfn_accept_opening(scanner))
        return isnan(rest) ? read_dense(reader, out) : read_sparse(reader, out, rest);
    PGMB_TRY(pgmb_scan_name(scanner, "a list of costs"));
    out->lender = scanner->token;
    if (has_type || (!reader->has_tags && strchr("{[", pgmb_scan_peek(scanner))))
        return read_arithmetic(reader, out);
    if (!isnan(rest))
        return pgmb_scan_fail(scanner, "a function that shares a table cannot have a default cost");
    return PGMB_OK;
}

pgmb_status pgmb_cfn_read_functions(pgmb_cfn_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_cfn_expect_tag(reader, "functions"));
    PGMB_TRY(pgmb_cfn_expect_opening(scanner));
    while (!pgmb_cfn_accept_closing(scanner)) {
        pgmb_cfn_function next = {.at = scanner->cursor, .name = {.text = ""}};
        if (!pgmb_cfn_accept_opening(scanner)) {
            PGMB_TRY(pgmb_scan_name(scanner, "a cost function"));
            next.name = scanner->token;
            PGMB_TRY(pgmb_cfn_expect_opening(scanner));
        }
        PGMB_TRY(read_scope(reader, &next));
        PGMB_TRY(read_body(reader, &next));
        PGMB_TRY(pgmb_cfn_expect_closing(scanner));
        PGMB_TRY(pgmb_check_held(scanner,
                                 PGMB_BYTES_OF(reader->functions) + reader->scratch.total_bytes));
        if (!pgmb_array_push(&reader->functions, next))
            return pgmb_fail_memory(scanner->err);
    }
    return PGMB_OK;
}
