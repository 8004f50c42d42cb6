#include "infer/reduce/soft_evidence.h"

#include "infer/core/indexing.h"
#include "infer/core/wide.h"

pgmb_model pgmb_with_likelihoods(pgmb_job *job, const pgmb_model *model,
                                 pgmb_likelihoods likelihoods)
{
    pgmb_model whole = *model;
    if (likelihoods.count == 0)
        return whole;
    whole.factors = PGMB_SCRATCH(job, pgmb_factor, model->n_factors + likelihoods.count);
    for (uint32_t f = 0; f < model->n_factors; f++)
        whole.factors[f] = model->factors[f];
    for (size_t i = 0; i < likelihoods.count; i++) {
        const pgmb_likelihood *one = &likelihoods.items[i];
        uint32_t n_states = model->cardinalities[one->variable];
        whole.factors[whole.n_factors++] =
            (pgmb_factor){&one->variable, one->weights, n_states, .arity = 1};
        whole.total.entries += n_states;
    }
    return whole;
}

/* The rows are the answer's own, so they are moved up in place. */
static void drop_from_cliques(pgmb_index_rows *factors, uint32_t n_own)
{
    uint32_t *values = (uint32_t *)factors->values;
    size_t *offsets = (size_t *)factors->offsets;
    size_t n_kept = 0;
    size_t at = 0;
    for (size_t clique = 0; clique < factors->n_rows; clique++) {
        for (; at < offsets[clique + 1]; at++)
            if (values[at] < n_own)
                values[n_kept++] = values[at];
        offsets[clique + 1] = n_kept;
    }
}

void pgmb_drop_likelihood_factors(const pgmb_model *model, pgmb_answer *answer)
{
    answer->gradients.n_rows = PGMB_MIN(answer->gradients.n_rows, model->n_factors);
    drop_from_cliques(&answer->clique_tree.factors, model->n_factors);
    drop_from_cliques(&answer->max_clique_tree.factors, model->n_factors);
}

double pgmb_log_likelihood_of(pgmb_likelihoods likelihoods, const uint32_t *assignment)
{
    if (likelihoods.count == 0)
        return 0;
    pgmb_wide product = pgmb_wide_of(1, 0);
    for (size_t i = 0; i < likelihoods.count; i++) {
        pgmb_likelihood one = likelihoods.items[i];
        product =
            pgmb_wide_multiply(product, pgmb_wide_of(one.weights[assignment[one.variable]], 0));
    }
    return pgmb_wide_log(product);
}

bool pgmb_has_large_weight(const pgmb_model *model, pgmb_likelihoods likelihoods)
{
    for (size_t i = 0; i < likelihoods.count; i++) {
        pgmb_likelihood one = likelihoods.items[i];
        if (pgmb_largest(one.weights, model->cardinalities[one.variable]) > 1)
            return true;
    }
    return false;
}
