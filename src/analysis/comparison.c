#include "analysis/comparison.h"

#include "base/error.h"
#include "results/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static pgmb_status add_model(pgmb_comparison *comparison, const char *name, pgmb_error *err)
{
    name = pgmb_arena_text(&comparison->arena, name, strlen(name));
    if (!name || !pgmb_array_push(&comparison->models, (pgmb_compared_model){.name = name}))
        return pgmb_fail_memory(err);
    return PGMB_OK;
}

/* Keeps the first note of the gravest outcome, for the last model. */
static pgmb_status conclude(pgmb_comparison *comparison, pgmb_outcome outcome, const char *note,
                            pgmb_error *err)
{
    pgmb_compared_model *model = &comparison->models.items[comparison->models.count - 1];
    if (outcome < model->outcome || (outcome == model->outcome && model->note))
        return PGMB_OK;
    model->outcome = outcome;
    model->note = *note ? pgmb_arena_text(&comparison->arena, note, strlen(note)) : NULL;
    return model->note || !*note ? PGMB_OK : pgmb_fail_memory(err);
}

static pgmb_status add_case(pgmb_comparison *comparison, const pgmb_record *record,
                            const pgmb_expected *expected, pgmb_error *err)
{
    pgmb_compared_model *model = &comparison->models.items[comparison->models.count - 1];
    pgmb_difference difference;
    pgmb_difference_measure(record, expected, comparison->tolerance, &comparison->finder,
                            &difference);
    model->n_cases++;
    pgmb_errors_add(&model->errors, &difference.errors);
    if (!*difference.note || (record->case_index == 0 && record->run.n_cases <= 1))
        return conclude(comparison, difference.outcome, difference.note, err);
    pgmb_error note;
    pgmb_error_format(&note, NULL, 0, "case %" PRIu64 ": %s", record->case_index, difference.note);
    return conclude(comparison, difference.outcome, note.message, err);
}

static pgmb_status compare_records(pgmb_comparison *comparison, pgmb_result_reader *results,
                                   pgmb_reference *reference, pgmb_error *err)
{
    const pgmb_record *record;
    PGMB_TRY(pgmb_result_reader_next(results, &record, err));
    while (record) {
        PGMB_TRY(add_model(comparison, pgmb_record_path(record), err));
        const pgmb_compared_model *model = &comparison->models.items[comparison->models.count - 1];
        pgmb_expected expected;
        do {
            PGMB_TRY(pgmb_reference_find(reference, record, &expected, err));
            PGMB_TRY(add_case(comparison, record, &expected, err));
            PGMB_TRY(pgmb_result_reader_next(results, &record, err));
        } while (record && pgmb_record_continues(record, model->name));
        if (expected.n_cases > model->n_cases)
            PGMB_TRY(conclude(comparison, PGMB_MISSING, "the reference has more cases", err));
    }
    for (;;) {
        const char *name;
        PGMB_TRY(pgmb_reference_next_unused(reference, &name, err));
        if (!name)
            return PGMB_OK;
        PGMB_TRY(add_model(comparison, name, err));
        PGMB_TRY(conclude(comparison, PGMB_MISSING, "in the reference, and not here", err));
    }
}

pgmb_status pgmb_compare(pgmb_comparison *comparison, const char *results_path,
                         const char *reference_path, pgmb_error *err)
{
    pgmb_result_reader *results = NULL;
    pgmb_reference *reference = NULL;
    comparison->models.count = 0;
    pgmb_arena_reset(&comparison->arena);
    pgmb_status status = pgmb_result_reader_open(results_path, &results, err);
    if (status == PGMB_OK)
        status = pgmb_reference_open(reference_path, &reference, err);
    if (status == PGMB_OK)
        status = compare_records(comparison, results, reference, err);
    pgmb_reference_free(reference);
    pgmb_result_reader_free(results);
    return status;
}

void pgmb_comparison_free(pgmb_comparison *comparison)
{
    pgmb_model_finder_free(&comparison->finder);
    pgmb_arena_free(&comparison->arena);
    free(comparison->models.items);
}
