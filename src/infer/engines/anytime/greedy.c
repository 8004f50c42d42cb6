#include "infer/engines/anytime/greedy.h"

#include "infer/core/indexing.h"

/* A zero counts as this, so that fewer zeros are better. */
static const double LOG_OF_ZERO = -1e100;
static const double TICKS_PER_ENTRY = 15;

enum {
    MOST_SWEEPS = 4
};

static double local_value(const pgmb_model *model, pgmb_incidence incidence, uint32_t v,
                          const uint32_t *assignment)
{
    double value = 0;
    for (size_t i = incidence.offsets[v]; i < incidence.offsets[v + 1]; i++) {
        const pgmb_factor *factor = &model->factors[incidence.factors[i]];
        size_t entry = pgmb_entry_at(model->cardinalities, pgmb_scope_of(factor), assignment);
        value += fmax(pgmb_log_entry(factor, entry), LOG_OF_ZERO);
    }
    return value;
}

static void choose_state(const pgmb_model *model, pgmb_incidence incidence, uint32_t v,
                         uint32_t *assignment)
{
    uint32_t best = 0;
    double best_value = -INFINITY;
    for (assignment[v] = 0; assignment[v] < model->cardinalities[v]; assignment[v]++) {
        double value = local_value(model, incidence, v, assignment);
        best = value > best_value ? assignment[v] : best;
        best_value = fmax(best_value, value);
    }
    assignment[v] = best;
}

void pgmb_assign_greedily(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_allowance *allowance, uint32_t *assignment)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    const uint32_t *fixed = pgmb_fixed_states(job, model, evidence);
    pgmb_incidence incidence = pgmb_incidence_of(job, model);
    for (uint32_t v = 0; v < model->n_variables; v++)
        assignment[v] = fixed[v] == PGMB_NONE ? 0 : fixed[v];
    bool has_time = true;
    for (size_t step = 0; has_time && step < (size_t)MOST_SWEEPS * model->n_variables; step++) {
        uint32_t v = (uint32_t)(step % model->n_variables);
        if (fixed[v] == PGMB_NONE)
            choose_state(model, incidence, v, assignment);
        double n_factors = (double)(incidence.offsets[v + 1] - incidence.offsets[v]);
        has_time = pgmb_allowance_spend(job, allowance,
                                        TICKS_PER_ENTRY * n_factors * model->cardinalities[v]);
    }
    pgmb_job_rewind(job, mark);
}
