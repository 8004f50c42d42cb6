#include "infer/contract/readout.h"

#include "base/array.h"

void pgmb_read_out(const pgmb_reduction *r, const pgmb_evaluation *e, uint32_t variable,
                   pgmb_belief_run beliefs, double *per_state)
{
    bool maximise = pgmb_maximises(e->arithmetic);
    double *row = per_state + r->state_offsets[variable];
    const uint32_t *states = pgmb_states_left(r, variable);
    size_t n_left = r->model.cardinalities[variable];
    for (size_t s = 0;
         n_left < r->source->cardinalities[variable] && s < r->source->cardinalities[variable]; s++)
        row[s] = maximise ? -INFINITY : 0;
    if (maximise) {
        for (size_t s = 0; s < n_left; s++)
            row[states[s]] = pgmb_wide_log(beliefs.first[s * beliefs.stride]) + r->log_offset;
        return;
    }
    /* The total is the same but for rounding; dividing by the sum makes a certain state exactly 1.
     */
    double top = -INFINITY;
    for (size_t s = 0; s < n_left; s++) {
        pgmb_wide belief = beliefs.first[s * beliefs.stride];
        top = PGMB_MAX(top, belief.mantissa == 0 ? -INFINITY : belief.exponent);
    }
    double noise = pgmb_wide_value((pgmb_wide){e->noise.mantissa, e->noise.exponent - top});
    double sum = 0;
    for (size_t s = 0; s < n_left; s++) {
        pgmb_wide belief = beliefs.first[s * beliefs.stride];
        double share = pgmb_wide_value((pgmb_wide){belief.mantissa, belief.exponent - top});
        row[states[s]] = share > noise ? share : 0;
        sum += share;
    }
    for (size_t s = 0; s < n_left; s++)
        row[states[s]] /= sum;
}

void pgmb_read_out_derivatives(pgmb_job *job, const pgmb_reduction *r, const pgmb_evaluation *e,
                               double weight, double *derivatives)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (uint32_t f = 0; f < r->source->n_factors; f++) {
        const pgmb_factor *factor = &r->model.factors[f];
        size_t *entries = PGMB_SCRATCH(job, size_t, factor->n_entries);
        pgmb_entries_left(r, &r->source->factors[f], entries);
        for (size_t i = 0; i < factor->n_entries; i++) {
            pgmb_wide slope = e->adjoints[e->offsets[f] + i];
            if (factor->is_log)
                slope = pgmb_wide_multiply(slope, pgmb_factor_entry(factor, i));
            derivatives[entries[i]] += weight * pgmb_wide_ratio(slope, e->total);
        }
        derivatives += r->source->factors[f].n_entries;
        pgmb_job_rewind(job, mark);
    }
}
