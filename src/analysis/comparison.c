#include "analysis/comparison.h"

#include "base/error.h"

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

static pgmb_status add_case(pgmb_comparison *comparison, const pgmb_case_answer *ours,
                            const pgmb_case_answer *theirs, pgmb_error *err)
{
    pgmb_compared_model *model = &comparison->models.items[comparison->models.count - 1];
    pgmb_difference difference;
    pgmb_difference_measure(ours, theirs, comparison->tolerance, &comparison->finder, &difference);
    model->n_cases++;
    pgmb_errors_add(&model->errors, &difference.errors);
    model->standing |= difference.standing;
    if (difference.gain.present)
        model->gain = pgmb_real_of(model->gain.value + difference.gain.value);
    for (size_t i = 0; i < PGMB_N_OBJECTIVES; i++)
        pgmb_case_sum_add(&model->reference_values[i], difference.reference_values[i]);
    /* The first refutation says more than any other disagreement. */
    if (difference.refuted && !model->refuted)
        model->note = NULL;
    model->refuted |= difference.refuted;

    if (!*difference.note || (ours->case_index == 0 && ours->n_cases <= 1))
        return conclude(comparison, difference.outcome, difference.note, err);
    pgmb_error note;
    pgmb_error_format(&note, NULL, 0, "case %" PRIu64 ": %s", ours->case_index, difference.note);
    return conclude(comparison, difference.outcome, note.message, err);
}

/* Takes the cases of the model whose first one is given, and leaves the next model's there. */
static pgmb_status compare_model(pgmb_comparison *comparison, pgmb_answer_set *results,
                                 pgmb_answer_set *reference, pgmb_case_answer *ours,
                                 pgmb_error *err)
{
    PGMB_TRY(add_model(comparison, ours->name, err));
    const pgmb_compared_model *model = &comparison->models.items[comparison->models.count - 1];
    pgmb_case_answer theirs;
    do {
        PGMB_TRY(pgmb_answer_set_find(reference, ours->name, ours->case_index, &theirs, err));
        PGMB_TRY(add_case(comparison, ours, &theirs, err));
        PGMB_TRY(pgmb_answer_set_next(results, ours, err));
    } while (ours->name && ours->case_index > 0 && strcmp(ours->name, model->name) == 0);
    if (theirs.is_from_files && theirs.n_cases > model->n_cases)
        return conclude(comparison, PGMB_MISSING, "the reference has more cases", err);
    return PGMB_OK;
}

static pgmb_status compare_sets(pgmb_comparison *comparison, pgmb_answer_set *results,
                                pgmb_answer_set *reference, pgmb_error *err)
{
    pgmb_case_answer ours;
    PGMB_TRY(pgmb_answer_set_next(results, &ours, err));
    while (ours.name)
        PGMB_TRY(compare_model(comparison, results, reference, &ours, err));
    for (;;) {
        const char *name;
        PGMB_TRY(pgmb_answer_set_next_unused(reference, &name, err));
        if (!name)
            return PGMB_OK;
        PGMB_TRY(add_model(comparison, name, err));
        PGMB_TRY(conclude(comparison, PGMB_MISSING, "in the reference, and not here", err));
    }
}

pgmb_status pgmb_compare(pgmb_comparison *comparison, const char *results_path,
                         const char *reference_path, pgmb_error *err)
{
    pgmb_answer_set *results = NULL;
    pgmb_answer_set *reference = NULL;
    comparison->models.count = 0;
    pgmb_arena_reset(&comparison->arena);
    comparison->finder.answer_paths[0] = results_path;
    comparison->finder.answer_paths[1] = reference_path;
    pgmb_status status = pgmb_answer_set_open(results_path, &results, err);
    if (status == PGMB_OK)
        status = pgmb_answer_set_open(reference_path, &reference, err);
    if (status == PGMB_OK)
        status = compare_sets(comparison, results, reference, err);
    pgmb_answer_set_free(reference);
    pgmb_answer_set_free(results);
    return status;
}

void pgmb_comparison_free(pgmb_comparison *comparison)
{
    pgmb_model_finder_free(&comparison->finder);
    pgmb_arena_free(&comparison->arena);
    free(comparison->models.items);
}
