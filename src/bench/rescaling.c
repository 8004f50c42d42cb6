#include "bench/rescaling.h"

#include "base/sum.h"

#include <math.h>

/* The exponential of a log up to this size, of either sign, is a normal double. */
static const double MOST_LOG = 708;

typedef struct log_range {
    double least;
    double most;
} log_range;

static double log_entry(const pgmb_factor *factor, size_t index)
{
    return factor->is_log ? factor->table[index] : log(factor->table[index]);
}

/* Of the entries that are not zero; from 0 to 0 if there are none. */
static log_range range_of(const pgmb_factor *factor)
{
    log_range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < factor->n_entries; i++) {
        double entry = log_entry(factor, i);
        if (isfinite(entry))
            range = (log_range){fmin(range.least, entry), fmax(range.most, entry)};
    }
    return isfinite(range.most) ? range : (log_range){0, 0};
}

static bool is_out_of_range(const pgmb_model *model)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (!model->factors[f].is_log)
            continue;
        log_range range = range_of(&model->factors[f]);
        if (range.least < -MOST_LOG || range.most > MOST_LOG)
            return true;
    }
    return false;
}

static pgmb_status choose_divisor(const pgmb_model *model, pgmb_task task, double *divisor,
                                  pgmb_error *err)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        log_range range = range_of(&model->factors[f]);
        while (range.most / *divisor - range.least / *divisor > MOST_LOG)
            *divisor *= 2;
        if (*divisor > 1 && task != PGMB_TASK_MAP)
            return pgmb_fail(err, PGMB_ERROR,
                             "the costs or logs of factor %u differ by %g, but values in UAI can "
                             "differ by a factor of exp(%g) at most; only the task map allows "
                             "scaling them",
                             f, range.most - range.least, MOST_LOG);
    }
    return PGMB_OK;
}

pgmb_status pgmb_rescale_tables(pgmb_model *view, pgmb_task task, pgmb_arena *arena,
                                pgmb_rescaling *rescaling, pgmb_error *err)
{
    *rescaling = (pgmb_rescaling){.divisor = 1};
    if (!is_out_of_range(view))
        return PGMB_OK;
    PGMB_TRY(choose_divisor(view, task, &rescaling->divisor, err));
    pgmb_factor *factors = pgmb_arena_copy(arena, view->factors, view->n_factors, sizeof *factors);
    if (!factors)
        return pgmb_fail_memory(err);
    pgmb_sum shift = {0};
    for (uint32_t f = 0; f < view->n_factors; f++) {
        const pgmb_factor *given = &view->factors[f];
        double *table = pgmb_arena_alloc(arena, given->n_entries, sizeof *table);
        if (!table)
            return pgmb_fail_memory(err);
        double most = range_of(given).most;
        for (size_t i = 0; i < given->n_entries; i++)
            table[i] = exp((log_entry(given, i) - most) / rescaling->divisor);
        factors[f] = (pgmb_factor){given->scope, table, given->n_entries, .arity = given->arity};
        pgmb_sum_add(&shift, most);
    }
    view->factors = factors;
    rescaling->log_shift = pgmb_sum_value(shift);
    return PGMB_OK;
}
