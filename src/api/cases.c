#include "api/cases.h"

#include "base/float_mode.h"
#include "learn/inputs.h"
#include "solver/csv_cases.h"

#include <stdlib.h>

static const pgmb_column_options DEFAULTS;

/* Gives the caller cases that were opened with that status, or frees them. */
static pgmb_status hand_over(pgmb_cases *fresh, pgmb_status status,
                             const pgmb_column_options *options, pgmb_cases **cases,
                             pgmb_error *err)
{
    if (status == PGMB_OK)
        status = pgmb_check_ignored_columns(options, (const pgmb_csv *[]){&fresh->csv}, 1, err);
    if (status == PGMB_OK)
        *cases = fresh;
    else
        pgmb_cases_free(fresh);
    return status;
}

pgmb_status pgmb_cases_read(const char *path, const pgmb_column_options *options,
                            pgmb_cases **cases, pgmb_error *err)
{
    *cases = NULL;
    options = options ? options : &DEFAULTS;
    size_t path_size = strlen(path) + 1;
    pgmb_cases *fresh = calloc(1, sizeof *fresh + path_size);
    if (!fresh)
        return pgmb_fail_memory(err);
    memcpy(fresh->path, path, path_size);
    pgmb_status status = pgmb_csv_open(&fresh->csv, fresh->path, options, err);
    return hand_over(fresh, status, options, cases, err);
}

pgmb_status pgmb_cases_new(const pgmb_case_column *columns, size_t n_columns, size_t n_rows,
                           const pgmb_column_options *options, pgmb_cases **cases, pgmb_error *err)
{
    *cases = NULL;
    options = options ? options : &DEFAULTS;
    pgmb_cases *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    pgmb_status status = pgmb_csv_of_columns(&fresh->csv, columns, n_columns, n_rows, options, err);
    return hand_over(fresh, status, options, cases, err);
}

void pgmb_cases_free(pgmb_cases *cases)
{
    if (cases)
        pgmb_csv_close(&cases->csv);
    free(cases);
}

size_t pgmb_cases_count(const pgmb_cases *cases)
{
    return cases->csv.n_rows;
}

bool pgmb_cases_unknown_columns(const pgmb_cases *cases, const pgmb_model *model, pgmb_error *note)
{
    return pgmb_name_unknown_columns(&cases->csv, model, note);
}

pgmb_status pgmb_cases_to_samples(const pgmb_cases *cases, const pgmb_model *model,
                                  uint32_t *states, pgmb_error *err)
{
    pgmb_arena arena = {0};
    pgmb_binding binding;
    pgmb_status status = pgmb_bind(&binding, &cases->csv, model, &arena, err);
    if (status == PGMB_OK)
        status = pgmb_read_sample_rows(&binding, 0, cases->csv.n_rows, &arena, states, err);
    pgmb_arena_free(&arena);
    return status;
}

pgmb_status pgmb_cases_to_weights(const pgmb_cases *cases, double *weights, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    return pgmb_read_weights(&cases->csv, weights, err);
}
