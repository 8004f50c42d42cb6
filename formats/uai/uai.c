/* The UAI competitions' format, and toulbar2's .LG, which is the same with logs in the tables:
 * MARKOV or BAYES, the cardinalities, every scope, and then every table. */
#include "formats/common/registry.h"

#include "base/error.h"
#include "base/option_name.h"
#include "formats/common/remarks.h"
#include "formats/common/tables.h"
#include "formats/common/training.h"
#include "formats/uai/dialects.h"
#include "formats/uai/sparse.h"
#include "formats/uai/writer.h"
#include "io/scanner.h"
#include "model/conditional.h"
#include "model/limits.h"
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

static const pgmb_syntax syntax = {.line_comment = "#", .dimacs_comments = true};

typedef struct reader {
    pgmb_scanner scanner;
    pgmb_model *model;
    bool is_bayesian;
    bool is_log;
    bool is_agrum;
    bool is_sparse;
    pgmb_tuples tuples; /* of the sparse table being read */
    const char *scopes_text;
    PGMB_ARRAY(uint32_t) scopes; /* as in the file: each one's size, and then its variables */
} reader;

static pgmb_status read_kind(pgmb_scanner *scanner, bool is_sparse, bool *is_bayesian)
{
    PGMB_TRY(pgmb_scan(scanner));
    *is_bayesian = pgmb_token_is(scanner->token, is_sparse ? "SPARSEBAYES" : "BAYES");
    if (!*is_bayesian && !pgmb_token_is(scanner->token, is_sparse ? "SPARSEMARKOV" : "MARKOV"))
        return pgmb_scan_unexpected(scanner,
                                    is_sparse ? "SPARSEMARKOV or SPARSEBAYES" : "MARKOV or BAYES");
    return PGMB_OK;
}

static pgmb_status read_variables(pgmb_scanner *scanner, pgmb_model *model)
{
    uint32_t count, cardinality;
    PGMB_TRY(pgmb_scan_u32(scanner, "a variable count", PGMB_MAX_VARIABLES, &count));
    while (model->n_variables < count) {
        PGMB_TRY(pgmb_scan_u32(scanner, "a cardinality", PGMB_MAX_STATES, &cardinality));
        pgmb_status added = pgmb_model_add_variable(model, NULL, cardinality, NULL, scanner->err);
        PGMB_TRY(pgmb_scan_locate(scanner, scanner->token.text, added));
    }
    return PGMB_OK;
}

static pgmb_status read_scope(reader *in, uint32_t factor)
{
    pgmb_scanner *scanner = &in->scanner;
    uint32_t arity;
    PGMB_TRY(pgmb_scan_u32(scanner, "a scope size",
                           in->is_sparse ? in->model->n_variables : PGMB_MAX_ARITY, &arity));
    if (!pgmb_array_reserve(&in->scopes, in->scopes.count + 1 + arity))
        return pgmb_fail_memory(scanner->err);
    in->scopes.items[in->scopes.count++] = arity;
    for (uint32_t i = 0; i < arity; i++) {
        uint32_t variable;
        PGMB_TRY(pgmb_scan_u32(scanner, "a variable index", UINT32_MAX, &variable));
        if (variable >= in->model->n_variables)
            return pgmb_scan_fail(
                scanner, "factor %u refers to variable %u, but the model has %u, counted from 0",
                factor, variable, in->model->n_variables);
        in->scopes.items[in->scopes.count++] = variable;
    }
    /* aGrUM has the child fastest, and then the first parent. */
    if (in->is_agrum && in->is_bayesian && arity > 0)
        pgmb_reverse_scope(in->scopes.items + in->scopes.count - arity, arity - 1);
    return PGMB_OK;
}

static pgmb_status read_entries(reader *in, size_t count, double **table)
{
    pgmb_scanner *scanner = &in->scanner;
    pgmb_error *err = scanner->err;
    const char *position = scanner->token.text;
    /* A file that is too short fails before it fills even this much. */
    size_t room = PGMB_MIN(count, pgmb_scan_most_tokens(scanner) + 1);
    PGMB_TRY(
        pgmb_scan_locate(scanner, position, pgmb_model_new_table(in->model, room, table, err)));
    scanner->has_probabilities = in->is_bayesian;
    pgmb_status status = pgmb_scan_entries(scanner, room, in->is_log, *table);
    if (status != PGMB_ERROR)
        return status;
    bool is_negative = !in->is_log && scanner->token.length > 1 && scanner->token.text[0] == '-';
    pgmb_error_format(err, NULL, 0, "%s (in the table of factor %u)", err->message,
                      in->model->n_factors);
    if (is_negative)
        pgmb_error_format(err, NULL, 0, "%s; a file of logs needs the suffix .LG, or %s lg",
                          err->message, pgmb_option_name("format"));
    return PGMB_ERROR;
}

/* Puts an error at the line of the scope that starts so many numbers into the list. */
static pgmb_status blame_scope(reader *in, size_t n_before, pgmb_status status)
{
    if (status != PGMB_ERROR)
        return status;
    in->scanner.cursor = in->scopes_text;
    for (size_t i = 0; i <= n_before; i++)
        PGMB_TRY(pgmb_scan(&in->scanner));
    return pgmb_scan_locate(&in->scanner, in->scanner.token.text, status);
}

static pgmb_status read_table(reader *in, uint32_t *scopes, size_t start)
{
    pgmb_scanner *scanner = &in->scanner;
    pgmb_factor factor = {.scope = scopes + start + 1,
                          .arity = scopes[start],
                          .is_conditional = in->is_bayesian && scopes[start] > 0,
                          .is_log = in->is_log};
    if (in->is_sparse) {
        PGMB_TRY(blame_scope(
            in, start,
            pgmb_model_check_scope(in->model, factor.scope, factor.arity, scanner->err)));
        return pgmb_read_sparse_table(scanner, &factor, &in->tuples, in->model);
    }
    pgmb_status status = pgmb_model_table_size(in->model, factor.scope, factor.arity,
                                               &factor.n_entries, scanner->err);
    PGMB_TRY(blame_scope(in, start, status));

    const pgmb_source *source = scanner->source;
    uint64_t count = 0;
    if (!source->training || pgmb_scan_peek(scanner))
        PGMB_TRY(pgmb_scan_unsigned(scanner, "a table size", UINT64_MAX, &count));
    if (count == 0 && source->training)
        return blame_scope(in, start,
                           pgmb_add_placeholder(source, in->model, &factor, scanner->err));
    if (count != factor.n_entries)
        return pgmb_scan_fail(scanner, "factor %u has %zu entries, but its scope needs %zu",
                              in->model->n_factors, (size_t)count, factor.n_entries);
    if (in->is_agrum && !in->is_bayesian)
        PGMB_TRY(pgmb_agrum_order_scope(scanner, scopes + start + 1, factor.arity));
    double *table;
    PGMB_TRY(read_entries(in, factor.n_entries, &table));
    factor.table = table;
    return blame_scope(in, start, pgmb_model_append_factor(in->model, factor, scanner->err));
}

static pgmb_status read_tables(reader *in, uint32_t n_factors)
{
    pgmb_model *model = in->model;
    uint32_t *scopes =
        pgmb_arena_copy(&model->arena, in->scopes.items, in->scopes.count, sizeof *scopes);
    free(in->scopes.items);
    in->scopes.items = NULL;
    if (!scopes || !PGMB_MODEL_RESERVE(model, factors, n_factors))
        return pgmb_fail_memory(in->scanner.err);
    /* In a large model the cardinalities are not in cache, so those of later scopes are sent for.
     */
    const size_t lookahead = 32;
    for (size_t start = 0, ahead = 0; start < in->scopes.count; start += 1 + scopes[start]) {
        for (; ahead < PGMB_MIN(start + lookahead, in->scopes.count); ahead++)
            if (scopes[ahead] < model->n_variables)
                __builtin_prefetch(&model->cardinalities[scopes[ahead]]);
        PGMB_TRY(read_table(in, scopes, start));
    }
    return PGMB_OK;
}

static pgmb_status read_parts(reader *in)
{
    PGMB_TRY(read_kind(&in->scanner, in->is_sparse, &in->is_bayesian));
    PGMB_TRY(read_variables(&in->scanner, in->model));
    uint32_t n_factors;
    PGMB_TRY(pgmb_scan_u32(&in->scanner, "a factor count", PGMB_MAX_FACTORS, &n_factors));
    in->scopes_text = in->scanner.cursor;
    for (uint32_t f = 0; f < n_factors; f++)
        PGMB_TRY(read_scope(in, f));
    PGMB_TRY(read_tables(in, n_factors));
    return pgmb_scan_end(&in->scanner);
}

static pgmb_status check_rows(const reader *in)
{
    if (!in->is_bayesian || pgmb_first_stray_table(in->model) == PGMB_NONE)
        return PGMB_OK;
    if (!in->is_log && !in->is_agrum && !in->is_sparse && pgmb_has_pgmpy_order(in->model))
        return pgmb_undo_pgmpy_order(in->model, in->scanner.err);
    return pgmb_remark_on_stray_table(in->model, in->scanner.err);
}

static pgmb_status read_model(const pgmb_source *source, reader *in, pgmb_error *err)
{
    pgmb_scanner_init(&in->scanner, source, &syntax, err);
    pgmb_status status = read_parts(in);
    free(in->scopes.items);
    pgmb_tuples_free(&in->tuples);
    return status == PGMB_OK ? check_rows(in) : status;
}

static pgmb_status read_uai(const pgmb_source *source, const pgmb_read_options *options,
                            pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return read_model(source, &(reader){.model = model}, err);
}

static pgmb_status read_lg(const pgmb_source *source, const pgmb_read_options *options,
                           pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return read_model(source, &(reader){.model = model, .is_log = true}, err);
}

static pgmb_status read_agrum(const pgmb_source *source, const pgmb_read_options *options,
                              pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return read_model(source, &(reader){.model = model, .is_agrum = true}, err);
}

static pgmb_status read_sparse(const pgmb_source *source, const pgmb_read_options *options,
                               pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return read_model(source, &(reader){.model = model, .is_sparse = true}, err);
}

static int probe_header(const pgmb_source *source, bool is_sparse)
{
    pgmb_error ignored;
    pgmb_scanner scanner;
    bool is_bayesian;
    pgmb_scanner_init(&scanner, source, &syntax, &ignored);
    return read_kind(&scanner, is_sparse, &is_bayesian) == PGMB_ERROR ? PGMB_PROBE_NO
                                                                      : PGMB_PROBE_CERTAIN;
}

static int probe_uai(const pgmb_source *source)
{
    return probe_header(source, false);
}

static int probe_sparse(const pgmb_source *source)
{
    return probe_header(source, true);
}

/* Nothing inside tells the two apart, so only its suffix can make a file LG. */
static int probe_lg(const pgmb_source *source)
{
    return probe_uai(source) ? PGMB_PROBE_POSSIBLE : PGMB_PROBE_NO;
}

/* aGrUM's comments in a MARKOV file are unmistakable, so they outweigh the header. Those in a BAYES
 * file might be anyone's: the formats then tie, and the user must choose. */
static int probe_agrum(const pgmb_source *source)
{
    if (!memchr(source->bytes, '#', source->size))
        return PGMB_PROBE_NO;
    pgmb_error ignored;
    pgmb_scanner scanner;
    bool is_bayesian;
    pgmb_scanner_init(&scanner, source, &syntax, &ignored);
    if (read_kind(&scanner, false, &is_bayesian) != PGMB_OK)
        return PGMB_PROBE_NO;
    if (is_bayesian)
        return pgmb_may_be_agrum_bayes(&scanner) ? PGMB_PROBE_CERTAIN : PGMB_PROBE_NO;
    return pgmb_is_agrum_markov(&scanner) ? PGMB_PROBE_CERTAIN + 1 : PGMB_PROBE_NO;
}

const pgmb_format pgmb_format_uai = {
    .name = "uai",
    .summary = "UAI competition model",
    .suffixes = {".uai"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_CONDITIONAL, /* where the header is BAYES */
    .has_stem_evidence = true,
    .probe = probe_uai,
    .read = read_uai,
    .write = pgmb_write_uai,
};

const pgmb_format pgmb_format_lg = {
    .name = "lg",
    .summary = "UAI model with tables of natural logs (toulbar2)",
    .suffixes = {".LG"},
    .keeps = PGMB_KEEPS_LOGS,
    .has_stem_evidence = true,
    .probe = probe_lg,
    .read = read_lg,
    .write = pgmb_write_uai,
};

const pgmb_format pgmb_format_suai = {
    .name = "suai",
    .summary = "UAI model with sparse tables",
    .suffixes = {".suai"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_CONDITIONAL | PGMB_KEEPS_SPARSE,
    .has_stem_evidence = true,
    .probe = probe_sparse,
    .read = read_sparse,
    .write = pgmb_write_sparse_uai,
};

const pgmb_format pgmb_format_uai_agrum = {
    .name = "uai-agrum",
    .summary = "UAI model in aGrUM's order of entries",
    .suffixes = {".uai"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_CONDITIONAL,
    .has_stem_evidence = true,
    .probe = probe_agrum,
    .read = read_agrum,
};
