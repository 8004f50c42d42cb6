/* Where sidecars lie, and the .samples and .query files. */
#include "formats/common/sidecar.h"

#include "base/error.h"
#include "io/numbers.h"
#include "io/path.h"
#include "io/scanner.h"
#include "io/sink.h"
#include "io/source.h"
#include "model/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const suffixes[] = {[PGMB_SIDECAR_EVIDENCE] = ".evid",
                                       [PGMB_SIDECAR_SAMPLES] = ".samples",
                                       [PGMB_SIDECAR_QUERY] = ".query"};

static const pgmb_syntax syntax = {
    .separators = ",;", .line_comment = "#", .dimacs_comments = true};

bool pgmb_path_is_sidecar(const char *path)
{
    for (size_t i = 0; i < PGMB_COUNT(suffixes); i++)
        if (suffixes[i] && pgmb_path_has_suffix(path, suffixes[i]))
            return true;
    return false;
}

/* Beside A.UAI, A.UAI.EVID stands in for a missing A.UAI.evid. */
static void follow_capitals(const char *model_path, char path[PATH_MAX], size_t suffix_start)
{
    size_t length = pgmb_path_plain_length(model_path);
    if (length == 0 || !isupper((unsigned char)model_path[length - 1]) || pgmb_input_exists(path))
        return;
    char capitals[PATH_MAX];
    size_t size = strlen(path) + 1;
    for (size_t i = 0; i < size; i++)
        capitals[i] = (char)(i < suffix_start ? path[i] : toupper((unsigned char)path[i]));
    if (pgmb_input_exists(capitals))
        memcpy(path, capitals, size);
}

bool pgmb_sidecar_path(const char *model_path, const pgmb_format *format, pgmb_sidecar sidecar,
                       int place, char path[PATH_MAX])
{
    size_t length = strlen(model_path);
    if (place >= PGMB_SIDECAR_STEM_PLACE) {
        if (sidecar != PGMB_SIDECAR_EVIDENCE || !format->has_stem_evidence)
            return false;
        length = pgmb_path_stem_length(model_path);
    } else if (place >= PGMB_N_COMPRESSIONS) {
        if (!pgmb_path_compression(model_path))
            return false;
        length = pgmb_path_plain_length(model_path);
    }
    if (snprintf(path, PATH_MAX, "%.*s%s%s", (int)length, model_path, suffixes[sidecar],
                 pgmb_codecs[place % PGMB_N_COMPRESSIONS].suffix) >= PATH_MAX)
        return false;
    follow_capitals(model_path, path, length);
    return true;
}

bool pgmb_sidecar_find(const char *model_path, const pgmb_format *format, pgmb_sidecar sidecar,
                       int first_place, char path[PATH_MAX])
{
    /* A broken link counts: it must fail, not pass for a lack of evidence. */
    for (int place = first_place; place < PGMB_SIDECAR_PLACES; place++)
        if (pgmb_sidecar_path(model_path, format, sidecar, place, path) && pgmb_input_exists(path))
            return true;
    return false;
}

/* ---- Samples ---- */

static bool line_continues(pgmb_scanner *scanner)
{
    const char *gap = scanner->cursor;
    if (!pgmb_scan_peek(scanner))
        return false;
    while (gap < scanner->cursor && *gap != '\n' && *gap != '\r')
        gap++;
    return gap == scanner->cursor;
}

static pgmb_status read_state(pgmb_scanner *scanner, uint32_t *state)
{
    PGMB_TRY(pgmb_scan(scanner));
    pgmb_token token = scanner->token;
    uint64_t number;
    if (pgmb_parse_unsigned(token.text, token.length, &number) == PGMB_PARSED &&
        number < PGMB_NONE) {
        *state = (uint32_t)number;
        return PGMB_OK;
    }
    *state = PGMB_NONE;
    if (pgmb_token_is(token, "*") || pgmb_token_is(token, "?") || pgmb_token_is(token, "NA") ||
        pgmb_token_is(token, "-1"))
        return PGMB_OK;
    return pgmb_scan_unexpected(scanner, "a state index, or * for a missing one");
}

static pgmb_status read_sample(pgmb_scanner *scanner, pgmb_model *model, uint32_t *states)
{
    size_t count = 0;
    do {
        PGMB_TRY(read_state(scanner, &states[PGMB_MIN(count, model->n_variables)]));
        count++;
    } while (line_continues(scanner));
    if (count != model->n_variables)
        return pgmb_scan_fail(scanner, "this sample has %zu states, but the model has %u variables",
                              count, model->n_variables);
    pgmb_status status = pgmb_model_add_sample(model, states, scanner->err);
    return pgmb_scan_locate(scanner, scanner->token.text, status);
}

pgmb_status pgmb_read_samples(const pgmb_source *source, pgmb_model *model, pgmb_error *err)
{
    /* The last is for the surplus of a line that is too long. */
    uint32_t *states = calloc((size_t)model->n_variables + 1, sizeof *states);
    if (!states)
        return pgmb_fail_memory(err);
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &syntax, err);
    model->samples.count = 0;
    pgmb_status status = PGMB_OK;
    while (status == PGMB_OK && pgmb_scan_peek(&scanner))
        status = read_sample(&scanner, model, states);
    free(states);
    return status == PGMB_OK ? pgmb_scan_end(&scanner) : status;
}

void pgmb_write_samples(const pgmb_model *model, pgmb_sink *sink)
{
    for (size_t i = 0; i < model->samples.count * model->n_variables; i++) {
        if (model->samples.states[i] == PGMB_NONE)
            pgmb_sink_char(sink, '*');
        else
            pgmb_sink_unsigned(sink, model->samples.states[i]);
        pgmb_sink_char(sink, (i + 1) % model->n_variables ? ' ' : '\n');
    }
}

/* ---- Queries ---- */

pgmb_status pgmb_query_check(const pgmb_model *model, pgmb_indices query, pgmb_error *err)
{
    bool *is_listed = calloc((size_t)model->n_variables + 1, sizeof *is_listed);
    if (!is_listed)
        return pgmb_fail_memory(err);
    pgmb_status status = PGMB_OK;
    for (size_t i = 0; i < query.count && status == PGMB_OK; i++) {
        uint32_t variable = query.values[i];
        if (variable >= model->n_variables)
            status = pgmb_fail(err, PGMB_ERROR,
                               "the query has variable %u, but the model has %u, counted from 0",
                               variable, model->n_variables);
        else if (is_listed[variable])
            status = pgmb_fail(err, PGMB_ERROR, "the query has variable %s twice",
                               pgmb_variable_label(model, variable).text);
        else
            is_listed[variable] = true;
    }
    free(is_listed);
    return status;
}

pgmb_status pgmb_read_query(const pgmb_source *source, pgmb_model *model, pgmb_indices *query,
                            pgmb_error *err)
{
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &syntax, err);
    uint32_t count;
    PGMB_TRY(pgmb_scan_u32(&scanner, "a variable count", model->n_variables, &count));
    uint32_t *variables = pgmb_arena_alloc(&model->arena, count, sizeof *variables);
    if (!variables)
        return pgmb_fail_memory(err);
    for (uint32_t i = 0; i < count; i++)
        PGMB_TRY(
            pgmb_scan_u32(&scanner, "a variable index", model->n_variables - 1, &variables[i]));
    PGMB_TRY(pgmb_scan_end(&scanner));
    *query = (pgmb_indices){count ? variables : NULL, count};
    return pgmb_scan_locate(&scanner, scanner.token.text, pgmb_query_check(model, *query, err));
}

void pgmb_write_query(pgmb_indices query, pgmb_sink *sink)
{
    pgmb_sink_printf(sink, query.count ? "%zu " : "%zu", query.count);
    pgmb_sink_indices(sink, query.values, query.count, " ");
    pgmb_sink_char(sink, '\n');
}
