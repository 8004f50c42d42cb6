/* Judging the runs against each other: by the values of their assignments if there are any, and
 * otherwise by their errors. */
#include "analysis/benchmark.h"

static pgmb_trial *trial_at(const pgmb_benchmark *benchmark, size_t r, size_t model)
{
    const pgmb_benchmark_run *run = &benchmark->runs.items[r];
    return pgmb_trial_of(run, model)->was_run ? &run->trials.items[model] : NULL;
}

static size_t count_valued(const pgmb_benchmark_run *run, pgmb_objective objective)
{
    size_t count = 0;
    for (size_t m = 0; m < run->trials.count; m++)
        count += run->trials.items[m].values[objective].n_cases > 0;
    return count;
}

/* Chooses whether runs are ranked by MAP or by marginal MAP: whichever more trials have. */
static void choose_maximum(pgmb_benchmark *benchmark)
{
    size_t n_map = 0;
    size_t n_mmap = 0;
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        n_map += count_valued(&benchmark->runs.items[r], PGMB_OBJECTIVE_MAP);
        n_mmap += count_valued(&benchmark->runs.items[r], PGMB_OBJECTIVE_MMAP);
    }
    benchmark->has_maxima = n_map + n_mmap > 0;
    benchmark->maximum = n_mmap >= n_map ? PGMB_OBJECTIVE_MMAP : PGMB_OBJECTIVE_MAP;
}

/* A run that has no answer at all loses everywhere. One that has only times, or only answers to
 * another task, cannot be judged. */
static bool can_be_ranked(const pgmb_benchmark *benchmark, const pgmb_benchmark_run *run)
{
    bool has_answers = false;
    bool has_errors = false;
    for (size_t m = 0; m < run->trials.count; m++) {
        const pgmb_trial *trial = &run->trials.items[m];
        has_answers |= trial->was_run && pgmb_status_is_answer(trial->status);
        has_errors |= trial->measures[PGMB_MEASURE_ERROR].present;
    }
    if (!has_answers)
        return run->setting && (benchmark->has_maxima || benchmark->reference_path);
    return benchmark->has_maxima ? count_valued(run, benchmark->maximum) > 0 : has_errors;
}

/* Sums over different cases say nothing of each other, and nor does an assignment without a value.
 */
static pgmb_trial *contestant(const pgmb_benchmark *benchmark, size_t r, size_t model)
{
    pgmb_trial *trial = trial_at(benchmark, r, model);
    if (!trial || !benchmark->runs.items[r].is_ranked || trial->has_unscored)
        return NULL;
    bool has_all_cases = trial->n_cases == benchmark->models.items[model].n_cases;
    return has_all_cases || !pgmb_status_is_answer(trial->status) ? trial : NULL;
}

/* ---- Gaps ---- */

static bool is_refuted_by(const pgmb_benchmark *benchmark, const pgmb_trial *trial,
                          pgmb_case_sum best)
{
    pgmb_case_sum upper = trial->uppers[benchmark->maximum];
    if (trial->status == PGMB_OK || trial->status == PGMB_IMPOSSIBLE)
        return pgmb_case_sum_exceeds(best, trial->values[benchmark->maximum], benchmark->tolerance);
    return upper.n_cases == trial->n_cases && best.n_cases == upper.n_cases &&
           pgmb_case_sum_exceeds(best, upper, benchmark->tolerance);
}

static void measure_gaps(pgmb_benchmark *benchmark, size_t model)
{
    pgmb_objective maximum = benchmark->maximum;
    pgmb_case_sum *best = &benchmark->models.items[model].known[maximum];
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        const pgmb_trial *trial = contestant(benchmark, r, model);
        if (trial && pgmb_case_sum_exceeds(trial->values[maximum], *best, (pgmb_real){0, true}))
            *best = trial->values[maximum];
    }
    for (size_t r = 0; r < benchmark->runs.count && best->n_cases > 0; r++) {
        pgmb_trial *trial = contestant(benchmark, r, model);
        if (!trial)
            continue;
        pgmb_case_sum own = trial->values[maximum];
        bool is_behind = pgmb_case_sum_exceeds(*best, own, benchmark->tolerance);
        if (own.n_cases == best->n_cases)
            trial->measures[PGMB_MEASURE_GAP] = pgmb_real_of(is_behind ? best->sum - own.sum : 0);
        trial->is_refuted |= is_refuted_by(benchmark, trial, *best);
    }
}

/* ---- Wins, ties and losses ---- */

/* Higher is better. Errors that agree with the reference are all alike. */
static pgmb_case_sum score_of(const pgmb_benchmark *benchmark, const pgmb_trial *trial)
{
    pgmb_real error = trial->measures[PGMB_MEASURE_ERROR];
    if (!pgmb_is_answered(benchmark, trial))
        return (pgmb_case_sum){0};
    if (benchmark->has_maxima)
        return trial->values[benchmark->maximum];
    pgmb_case_sum score = {0};
    pgmb_case_sum_add(&score,
                      (pgmb_real){trial->outcome == PGMB_AGREE ? 0 : -error.value, error.present});
    return score;
}

static pgmb_placing rank_of(const pgmb_benchmark *benchmark, size_t r, size_t model)
{
    pgmb_case_sum own = score_of(benchmark, contestant(benchmark, r, model));
    pgmb_placing rank = PGMB_RANK_NONE;
    for (size_t other = 0; other < benchmark->runs.count; other++) {
        const pgmb_trial *rival = other != r ? contestant(benchmark, other, model) : NULL;
        if (!rival)
            continue;
        pgmb_case_sum theirs = score_of(benchmark, rival);
        if (pgmb_case_sum_exceeds(theirs, own, benchmark->tolerance))
            return PGMB_RANK_LOSS;
        if (!pgmb_case_sum_exceeds(own, theirs, benchmark->tolerance))
            rank = PGMB_RANK_TIE;
        else if (rank == PGMB_RANK_NONE)
            rank = PGMB_RANK_WIN;
    }
    return own.n_cases > 0 ? rank : PGMB_RANK_NONE;
}

static void note_trial(pgmb_benchmark *benchmark, pgmb_benchmark_run *run, const pgmb_trial *trial)
{
    benchmark->has_ranks |= trial->rank != PGMB_RANK_NONE;
    benchmark->has_refuted |= trial->is_refuted;
    for (size_t k = 0; k < PGMB_N_MEASURES; k++)
        run->has_measure[k] |= trial->measures[k].present;
}

void pgmb_benchmark_rank(pgmb_benchmark *benchmark)
{
    choose_maximum(benchmark);
    for (size_t r = 0; r < benchmark->runs.count; r++)
        benchmark->runs.items[r].is_ranked = can_be_ranked(benchmark, &benchmark->runs.items[r]);
    for (size_t m = 0; m < benchmark->models.count; m++) {
        if (benchmark->has_maxima)
            measure_gaps(benchmark, m);
        for (size_t r = 0; r < benchmark->runs.count; r++) {
            pgmb_trial *trial = contestant(benchmark, r, m);
            if (trial)
                trial->rank = rank_of(benchmark, r, m);
            note_trial(benchmark, &benchmark->runs.items[r],
                       pgmb_trial_of(&benchmark->runs.items[r], m));
        }
    }
}
