#include "formats/common/costs.h"

#include "formats/common/remarks.h"

enum {
    BASE = 10,
    /* Finer costs would change a MAP only in a near tie, and they slow some solvers down. */
    MOST_WHOLE_COST_DECIMALS = 9
};

/* Below this every sum of whole numbers is exact in a double. */
static const double LARGEST_EXACT_TOTAL = 0x1p53;
/* toulbar2 keeps its costs below about a twentieth of what 64 signed bits hold. */
static const double LARGEST_TOTAL = 4e17;

typedef struct span {
    double least; /* the lowest finite log, and the highest; each 0 if none is on its side of 0 */
    double most;
} span;

static span span_of(const pgmb_factor *factor)
{
    span found = {0, 0};
    for (size_t i = 0; i < factor->n_entries; i++) {
        double entry = factor->table[i] > -INFINITY ? factor->table[i] : 0;
        found = (span){PGMB_MIN(found.least, entry), PGMB_MAX(found.most, entry)};
    }
    return found;
}

/* Whether it is the double nearest to a whole number of units. */
static bool is_whole(const pgmb_costs *costs, double log_value)
{
    return log_value == -INFINITY ||
           (double)pgmb_cost_of(costs, log_value) / (double)costs->scale == -log_value;
}

static void find_decimals(pgmb_costs *costs, const pgmb_model *model, double total_span,
                          int most_decimals)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        for (size_t i = 0; i < model->factors[f].n_entries; i++) {
            while (!is_whole(costs, model->factors[f].table[i])) {
                /* A bound and a forbidding cost come on top of the total. */
                double finer = (total_span + 2) * (double)costs->scale * BASE;
                if (costs->n_decimals == most_decimals || finer > LARGEST_EXACT_TOTAL) {
                    costs->is_exact = false;
                    return;
                }
                costs->n_decimals++;
                costs->scale *= BASE;
            }
        }
    }
}

pgmb_status pgmb_choose_costs(pgmb_costs *costs, const pgmb_model *model, int most_decimals,
                              pgmb_arena *arena, pgmb_error *err)
{
    *costs = (pgmb_costs){.scale = 1, .is_exact = true};
    costs->lifts = pgmb_arena_alloc(arena, model->n_factors, sizeof *costs->lifts);
    if (!costs->lifts)
        return pgmb_fail_memory(err);
    double total_span = 0;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        span found = span_of(&model->factors[f]);
        total_span += found.most - found.least;
    }
    if (!(total_span <= LARGEST_TOTAL))
        return pgmb_fail(err, PGMB_ERROR, "its costs add up to %g, more than the limit of %g",
                         total_span, LARGEST_TOTAL);

    find_decimals(costs, model, total_span, most_decimals);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        span found = span_of(&model->factors[f]);
        costs->lifts[f] = -pgmb_cost_of(costs, found.most);
        costs->total_lift += costs->lifts[f];
        costs->total_largest += pgmb_cost_of(costs, found.least);
    }
    return PGMB_OK;
}

int64_t pgmb_cost_bound(const pgmb_costs *costs, const pgmb_model *model)
{
    int64_t above_all = costs->total_largest + costs->scale;
    double cutoff = ceil(-model->log_cutoff * (double)costs->scale);
    if (!model->has_cutoff || cutoff >= (double)above_all)
        return above_all;
    return (int64_t)fmax(cutoff, -(double)costs->total_lift);
}

pgmb_status pgmb_choose_whole_costs(pgmb_costs *costs, const pgmb_model *model, pgmb_arena *arena,
                                    pgmb_error *note, pgmb_error *err)
{
    PGMB_TRY(pgmb_choose_costs(costs, model, MOST_WHOLE_COST_DECIMALS, arena, err));
    if (costs->is_exact && costs->scale == 1 && costs->total_lift == 0)
        return PGMB_OK;
    pgmb_add_note(note,
                  "costs are whole and not negative, so they %s %d decimals, and an assignment's "
                  "log value is %.*f - cost / 1e%d",
                  costs->is_exact ? "hold the logs' own" : "round the logs to", costs->n_decimals,
                  costs->n_decimals, (double)costs->total_lift / (double)costs->scale,
                  costs->n_decimals);
    if (costs->scale > 1)
        pgmb_add_note(note, "that keeps the MAP, but not pr or the marginals, which cfn keeps");
    return PGMB_OK;
}
