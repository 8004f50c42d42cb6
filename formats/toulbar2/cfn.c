/* toulbar2's cost function networks:
 *
 *     {problem: {name: N, mustbe: <BOUND}, variables: {NAME: DOMAIN ...},
 *      functions: {NAME: {scope: [...], defaultcost: COST, costs: [...]} ...}}
 *
 * It is looser than JSON: quotes, commas and colons are optional, {} and [] are alike, names may be
 * left out, and so may all the tags together. Comments start with # or //. A cost c becomes the log
 * -c, or c when maximising. */
#include "formats/common/registry.h"
#include "formats/toulbar2/cfn_reader.h"
#include "formats/toulbar2/cutoff.h"
#include "formats/toulbar2/writers.h"
#include "io/json.h"
#include "io/numbers.h"
#include "model/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const pgmb_syntax syntax = {.punctuation = "{}[]",
                                   .separators = ",:",
                                   .line_comment = "#",
                                   .slash_comments = true,
                                   .strings = true,
                                   .escapes = true};

static pgmb_status read_header(pgmb_cfn_reader *reader, const char **name)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_cfn_expect_opening(scanner));
    reader->has_tags = pgmb_cfn_accept_word(scanner, "problem");
    PGMB_TRY(pgmb_cfn_expect_opening(scanner));
    PGMB_TRY(pgmb_cfn_expect_tag(reader, "name"));
    PGMB_TRY(pgmb_scan_name(scanner, "the problem's name"));
    PGMB_TRY(pgmb_json_copy(scanner, &reader->scratch, name));
    PGMB_TRY(pgmb_cfn_expect_tag(reader, "mustbe"));
    PGMB_TRY(pgmb_scan(scanner));
    pgmb_token bound = scanner->token;
    if (bound.length == 0 || (bound.text[0] != '<' && bound.text[0] != '>') ||
        pgmb_parse_double(bound.text + 1, bound.length - 1, &reader->bound) != PGMB_PARSED ||
        isnan(reader->bound))
        return pgmb_scan_unexpected(scanner, "a bound such as <10.0 or >-5.0");
    pgmb_cfn_count_decimals(reader, bound);
    reader->sign = bound.text[0] == '<' ? -1 : 1;
    reader->bound *= reader->sign;
    return pgmb_cfn_expect_closing(scanner);
}

/* A name that starts like a number would be taken for an index wherever it is used. */
static pgmb_status read_name(pgmb_cfn_reader *reader, const char *what, const char **name)
{
    PGMB_TRY(pgmb_scan_name(&reader->scanner, what));
    if (pgmb_cfn_is_digit(reader->scanner.token.text[0]))
        return pgmb_scan_fail(&reader->scanner, "the name '%.*s' starts with a digit",
                              PGMB_TOKEN_TEXT(reader->scanner.token));
    return pgmb_json_copy(&reader->scanner, &reader->scratch, name);
}

static pgmb_status read_domain(pgmb_cfn_reader *reader, uint32_t *size)
{
    pgmb_scanner *scanner = &reader->scanner;
    reader->state_names.count = 0;
    if (!pgmb_cfn_accept_opening(scanner)) {
        if (pgmb_scan_accept(scanner, '-'))
            return pgmb_scan_fail(scanner,
                                  "a negative domain size: interval variables are not supported");
        return pgmb_scan_u32(scanner, "a domain size", PGMB_MAX_STATES, size);
    }
    while (!pgmb_cfn_accept_closing(scanner) && reader->state_names.count <= PGMB_MAX_STATES) {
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
    if (pgmb_cfn_starts_number(scanner))
        return scanner->cursor[strcspn(scanner->cursor, ":,{}[] \t\r\n")] == ':';
    return *scanner->cursor != '{' && *scanner->cursor != '[';
}

/* Looks ahead: the model must know from its first variable on whether they have names. */
static bool has_variable_names(pgmb_cfn_reader *reader)
{
    pgmb_scanner start = reader->scanner;
    uint32_t size = 0;
    bool found = false;
    while (!found && !pgmb_cfn_accept_closing(&reader->scanner)) {
        found = starts_variable_name(&reader->scanner);
        if (!found && read_domain(reader, &size) != PGMB_OK)
            break;
    }
    reader->scanner = start;
    return found;
}

static pgmb_status read_variables(pgmb_cfn_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_cfn_expect_tag(reader, "variables"));
    PGMB_TRY(pgmb_cfn_expect_opening(scanner));
    bool has_names = has_variable_names(reader);
    while (!pgmb_cfn_accept_closing(scanner)) {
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

static pgmb_status read_network(pgmb_cfn_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    const char *name = NULL;
    PGMB_TRY(read_header(reader, &name));
    PGMB_TRY(pgmb_scan_locate(scanner, scanner->token.text,
                              pgmb_model_set_name(reader->model, name, scanner->err)));
    PGMB_TRY(read_variables(reader));
    PGMB_TRY(pgmb_cfn_read_functions(reader));
    PGMB_TRY(pgmb_cfn_expect_closing(scanner));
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
    pgmb_cfn_reader reader = {.model = model, .tuples.is_log = true};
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
    pgmb_cfn_reader reader = {0};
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
    .keeps =
        PGMB_KEEPS_LOGS | PGMB_KEEPS_VARIABLE_NAMES | PGMB_KEEPS_STATE_NAMES | PGMB_KEEPS_SPARSE,
    .probe = cfn_probe,
    .read = cfn_read,
    .write = pgmb_write_cfn,
};
