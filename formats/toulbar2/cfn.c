/* toulbar2's cost function networks:
 *
 *     {problem: {name: N, mustbe: <BOUND}, variables: {NAME: DOMAIN ...},
 *      functions: {NAME: {scope: [...], defaultcost: COST, costs: [...]} ...}}
 *
 * It is looser than JSON: quotes, commas and colons are optional, {} and [] are alike, names may be
 * left out, and so may all the tags together. Comments start with # or //. A cost c becomes the log
 * -c, or c when maximising. */
#include "base/error.h"
#include "formats/common/registry.h"
#include "formats/common/tables.h"
#include "formats/common/tuples.h"
#include "formats/toulbar2/cfn_factors.h"
#include "formats/toulbar2/cutoff.h"
#include "io/json.h"
#include "io/numbers.h"
#include "model/names.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const pgmb_syntax syntax = {.punctuation = "{}[]",
                                   .separators = ",:",
                                   .line_comment = "#",
                                   .slash_comments = true,
                                   .strings = true,
                                   .escapes = true};

typedef struct cfn_reader {
    pgmb_scanner scanner;
    pgmb_model *model;
    bool has_tags;
    double sign;       /* of the log of a positive cost */
    double bound;      /* as a log: a total at or below it is forbidden */
    double n_decimals; /* the most that the bound or any cost has */
    PGMB_ARRAY(const char *) state_names;
    PGMB_ARRAY(pgmb_cfn_function) functions;
    pgmb_tuples tuples; /* of the function being read */
    pgmb_arena scratch;
} cfn_reader;

static bool accept_opening(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, '{') || pgmb_scan_accept(scanner, '[');
}

static bool accept_closing(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, '}') || pgmb_scan_accept(scanner, ']');
}

static pgmb_status expect_opening(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, '[') ? PGMB_OK : pgmb_scan_expect(scanner, '{');
}

static pgmb_status expect_closing(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, ']') ? PGMB_OK : pgmb_scan_expect(scanner, '}');
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool starts_number(pgmb_scanner *scanner)
{
    bool is_quoted = pgmb_scan_peek(scanner) == '"';
    char first = scanner->cursor[is_quoted];
    return is_digit(first) || first == '-' || first == '+' || first == '.';
}

static bool accept_word(pgmb_scanner *scanner, const char *word)
{
    const char *cursor = scanner->cursor;
    if (pgmb_scan(scanner) == PGMB_OK && pgmb_json_is(scanner->token, word))
        return true;
    scanner->cursor = cursor;
    return false;
}

static pgmb_status expect_tag(cfn_reader *reader, const char *tag)
{
    pgmb_scanner *scanner = &reader->scanner;
    if (!reader->has_tags)
        return PGMB_OK;
    PGMB_TRY(pgmb_scan(scanner));
    if (pgmb_json_is(scanner->token, tag))
        return PGMB_OK;
    char what[64];
    snprintf(what, sizeof what, "'%s' (the order of fields is fixed)", tag);
    return pgmb_scan_unexpected(scanner, what);
}

/* Of a number that has been parsed: 1.25 has two decimals, and so has 125e-2. */
static void count_decimals(cfn_reader *reader, pgmb_token number)
{
    const int base = 10;
    const char *end = number.text + number.length, *at = number.text;
    while (at < end && *at != '.' && *at != 'e' && *at != 'E')
        at++;
    double count = 0;
    if (at < end && *at == '.')
        while (++at < end && is_digit(*at))
            count++;
    if (at < end)
        count -= (double)strtol(at + 1, NULL, base);
    reader->n_decimals = PGMB_MAX(reader->n_decimals, count);
}

/* ---- The problem and its variables ---- */

static pgmb_status read_header(cfn_reader *reader, const char **name)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(expect_opening(scanner));
    reader->has_tags = accept_word(scanner, "problem");
    PGMB_TRY(expect_opening(scanner));
    PGMB_TRY(expect_tag(reader, "name"));
    PGMB_TRY(pgmb_scan_name(scanner, "the problem's name"));
    PGMB_TRY(pgmb_json_copy(scanner, &reader->scratch, name));
    PGMB_TRY(expect_tag(reader, "mustbe"));
    PGMB_TRY(pgmb_scan(scanner));
    pgmb_token bound = scanner->token;
    if (bound.length == 0 || (bound.text[0] != '<' && bound.text[0] != '>') ||
        pgmb_parse_double(bound.text + 1, bound.length - 1, &reader->bound) != PGMB_PARSED ||
        isnan(reader->bound))
        return pgmb_scan_unexpected(scanner, "a bound such as <10.0 or >-5.0");
    count_decimals(reader, bound);
    reader->sign = bound.text[0] == '<' ? -1 : 1;
    reader->bound *= reader->sign;
    return expect_closing(scanner);
}

/* A name that starts like a number would be taken for an index wherever it is used. */
static pgmb_status read_name(cfn_reader *reader, const char *what, const char **name)
{
    PGMB_TRY(pgmb_scan_name(&reader->scanner, what));
    if (is_digit(reader->scanner.token.text[0]))
        return pgmb_scan_fail(&reader->scanner, "the name '%.*s' starts with a digit",
                              PGMB_TOKEN_TEXT(reader->scanner.token));
    return pgmb_json_copy(&reader->scanner, &reader->scratch, name);
}

static pgmb_status read_domain(cfn_reader *reader, uint32_t *size)
{
    pgmb_scanner *scanner = &reader->scanner;
    reader->state_names.count = 0;
    if (!accept_opening(scanner)) {
        if (pgmb_scan_accept(scanner, '-'))
            return pgmb_scan_fail(scanner,
                                  "a negative domain size: interval variables are not supported");
        return pgmb_scan_u32(scanner, "a domain size", PGMB_MAX_STATES, size);
    }
    while (!accept_closing(scanner) && reader->state_names.count <= PGMB_MAX_STATES) {
        const char *name = NULL;
        PGMB_TRY(read_name(reader, "a state's name", &name));
        if (!pgmb_array_push(&reader->state_names, name))
            return pgmb_fail_memory(scanner->err);
    }
    *size = (uint32_t)reader->state_names.count;
    return PGMB_OK;
}

static bool starts_variable_name(pgmb_scanner *scanner)
{
    if (starts_number(scanner))
        return scanner->cursor[strcspn(scanner->cursor, ":,{}[] \t\r\n")] == ':';
    return *scanner->cursor != '{' && *scanner->cursor != '[';
}

/* Looks ahead: the model must know from its first variable on whether they have names. */
static bool has_variable_names(cfn_reader *reader)
{
    pgmb_scanner start = reader->scanner;
    uint32_t size = 0;
    bool found = false;
    while (!found && !accept_closing(&reader->scanner)) {
        found = starts_variable_name(&reader->scanner);
        if (!found && read_domain(reader, &size) != PGMB_OK)
            break;
    }
    reader->scanner = start;
    return found;
}

static pgmb_status read_variables(cfn_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(expect_tag(reader, "variables"));
    PGMB_TRY(expect_opening(scanner));
    bool has_names = has_variable_names(reader);
    while (!accept_closing(scanner)) {
        pgmb_arena_mark mark = pgmb_arena_tell(&reader->scratch);
        char implicit[PGMB_NUMBER_SIZE + 2] = "x"; /* as toulbar2 calls it */
        *pgmb_print_unsigned(implicit + 1, reader->model->n_variables) = '\0';
        const char *name = has_names ? implicit : NULL;
        if (starts_variable_name(scanner))
            PGMB_TRY(read_name(reader, "a variable's name", &name));
        uint32_t size = 0;
        PGMB_TRY(read_domain(reader, &size));
        const char **states = reader->state_names.count > 0 ? reader->state_names.items : NULL;
        PGMB_TRY(pgmb_scan_locate(
            scanner, scanner->token.text,
            pgmb_model_add_variable(reader->model, name, size, states, scanner->err)));
        pgmb_arena_rewind(&reader->scratch, mark);
    }
    return PGMB_OK;
}

/* ---- Cost functions ---- */

/* Reads a member of the list, by name or by index. Where there are no names, toulbar2 makes them of
 * a letter and the index. `*index` is PGMB_NONE if there is no such member. */
static pgmb_status read_reference(cfn_reader *reader, const char *what, pgmb_name_list list,
                                  char letter, uint32_t *index)
{
    pgmb_span word;
    PGMB_TRY(pgmb_scan_name(&reader->scanner, what));
    PGMB_TRY(pgmb_json_text(&reader->scanner, &reader->scratch, &word));
    if (list.names && !is_digit(word.text[0])) {
        *index = pgmb_name_index_find(&reader->model->names, list, word);
        return PGMB_OK;
    }
    size_t prefix = word.text[0] == letter;
    uint64_t number = 0;
    pgmb_parsed parsed = pgmb_parse_unsigned(word.text + prefix, word.length - prefix, &number);
    *index = parsed == PGMB_PARSED && number < list.count ? (uint32_t)number : PGMB_NONE;
    return PGMB_OK;
}

static pgmb_status read_scope(cfn_reader *reader, pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(expect_tag(reader, "scope"));
    PGMB_TRY(expect_opening(scanner));
    pgmb_tuples *tuples = &reader->tuples;
    pgmb_tuples_clear(tuples);
    while (!accept_closing(scanner)) {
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
static pgmb_status read_cost(cfn_reader *reader, double *log_value)
{
    double cost = 0;
    PGMB_TRY(pgmb_scan_double(&reader->scanner, "a cost", &cost));
    count_decimals(reader, reader->scanner.token);
    *log_value = cost == INFINITY ? -INFINITY : 0 + reader->sign * cost;
    if (!(*log_value < INFINITY))
        return pgmb_scan_unexpected(&reader->scanner, "a cost that is finite or inf");
    return PGMB_OK;
}

static pgmb_status new_table(cfn_reader *reader, pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_status status =
        pgmb_model_table_size(reader->model, out->scope, out->arity, &out->n_entries, scanner->err);
    if (status == PGMB_OK)
        status = pgmb_new_expanded_table(scanner->source, reader->model, out->n_entries,
                                         &out->table, scanner->err);
    return pgmb_scan_locate(scanner, out->at, status);
}

static pgmb_status read_dense(cfn_reader *reader, pgmb_cfn_function *out)
{
    PGMB_TRY(new_table(reader, out));
    size_t count = 0;
    for (; !accept_closing(&reader->scanner); count++) {
        double extra = 0;
        PGMB_TRY(read_cost(reader, count < out->n_entries ? &out->table[count] : &extra));
    }
    if (count != out->n_entries)
        return pgmb_scan_fail(&reader->scanner, "this table has %zu costs, but its scope needs %zu",
                              count, out->n_entries);
    return PGMB_OK;
}

static pgmb_status read_tuple(cfn_reader *reader, const pgmb_cfn_function *out)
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

static pgmb_status keep_tuples(cfn_reader *reader, pgmb_cfn_function *out)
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

static pgmb_status read_sparse(cfn_reader *reader, pgmb_cfn_function *out, double rest)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_model *model = reader->model;
    reader->tuples.default_entry = rest;
    while (!accept_closing(scanner))
        PGMB_TRY(read_tuple(reader, out));
    if (!pgmb_is_best_dense(model, out->scope, out->arity, reader->tuples.entries.count))
        return keep_tuples(reader, out);
    pgmb_factor dense;
    PGMB_TRY(pgmb_tuples_expand(scanner, &reader->tuples, out->at, model, &dense));
    out->table = (double *)dense.table;
    out->n_entries = dense.n_entries;
    return PGMB_OK;
}

/* After the scope come a table, the name of another function, or a type and its parameters. */
static pgmb_status read_body(cfn_reader *reader, pgmb_cfn_function *out)
{
    pgmb_scanner *scanner = &reader->scanner;
    double rest = NAN;
    if (reader->has_tags ? accept_word(scanner, "defaultcost") : starts_number(scanner))
        PGMB_TRY(read_cost(reader, &rest));
    bool has_type = reader->has_tags && accept_word(scanner, "type");
    if (!has_type)
        PGMB_TRY(expect_tag(reader, "costs"));
    if (!has_type && accept_opening(scanner))
        return isnan(rest) ? read_dense(reader, out) : read_sparse(reader, out, rest);
    PGMB_TRY(pgmb_scan_name(scanner, "a list of costs"));
    out->lender = scanner->token;
    if (has_type || (!reader->has_tags && accept_opening(scanner)))
        return pgmb_scan_fail(
            scanner,
            "the global or arithmetic cost function '%.*s' is not supported; only tables are",
            PGMB_TOKEN_TEXT(out->lender));
    if (!isnan(rest))
        return pgmb_scan_fail(scanner, "a function that shares a table cannot have a default cost");
    return PGMB_OK;
}

static pgmb_status read_functions(cfn_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(expect_tag(reader, "functions"));
    PGMB_TRY(expect_opening(scanner));
    while (!accept_closing(scanner)) {
        pgmb_cfn_function next = {.at = scanner->cursor, .name = {.text = ""}};
        if (!accept_opening(scanner)) {
            PGMB_TRY(pgmb_scan_name(scanner, "a cost function"));
            next.name = scanner->token;
            PGMB_TRY(expect_opening(scanner));
        }
        PGMB_TRY(read_scope(reader, &next));
        PGMB_TRY(read_body(reader, &next));
        PGMB_TRY(expect_closing(scanner));
        PGMB_TRY(pgmb_check_held(scanner,
                                 PGMB_BYTES_OF(reader->functions) + reader->scratch.total_bytes));
        if (!pgmb_array_push(&reader->functions, next))
            return pgmb_fail_memory(scanner->err);
    }
    return PGMB_OK;
}

static pgmb_status read_network(cfn_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    const char *name = NULL;
    PGMB_TRY(read_header(reader, &name));
    PGMB_TRY(pgmb_scan_locate(scanner, scanner->token.text,
                              pgmb_model_set_name(reader->model, name, scanner->err)));
    PGMB_TRY(read_variables(reader));
    PGMB_TRY(read_functions(reader));
    PGMB_TRY(expect_closing(scanner));
    PGMB_TRY(pgmb_scan_end(scanner));
    const double base = 10;
    double unit = pow(base, -reader->n_decimals);
    PGMB_TRY(pgmb_cfn_add_factors(scanner, reader->functions.items, reader->functions.count,
                                  reader->bound + unit / 2, reader->model));
    return pgmb_set_cutoff(reader->model, reader->bound, unit, scanner->err);
}

static pgmb_status cfn_read(const pgmb_source *source, const pgmb_read_options *options,
                            pgmb_model *model, pgmb_error *err)
{
    (void)options;
    cfn_reader reader = {.model = model, .tuples.is_log = true};
    pgmb_scanner_init(&reader.scanner, source, &syntax, err);
    pgmb_status status = read_network(&reader);
    free(reader.state_names.items);
    free(reader.functions.items);
    pgmb_tuples_free(&reader.tuples);
    pgmb_arena_free(&reader.scratch);
    return status;
}

static int cfn_probe(const pgmb_source *source)
{
    pgmb_error ignored;
    cfn_reader reader = {0};
    pgmb_scanner_init(&reader.scanner, source, &syntax, &ignored);
    const char *name = NULL;
    bool fits = read_header(&reader, &name) == PGMB_OK;
    pgmb_arena_free(&reader.scratch);
    if (!fits)
        return PGMB_PROBE_NO;
    return reader.has_tags ? PGMB_PROBE_CERTAIN : PGMB_PROBE_LIKELY;
}

const pgmb_format pgmb_format_cfn = {
    .name = "cfn",
    .summary = "toulbar2 cost function network",
    .suffixes = {".cfn"},
    .keeps = PGMB_KEEPS_LOGS | PGMB_KEEPS_VARIABLE_NAMES | PGMB_KEEPS_STATE_NAMES,
    .probe = cfn_probe,
    .read = cfn_read,
};
