/* What the exact engine can compute. The tasks are built from these.
 *
 * Z(e) is the sum of the product of the tables over the assignments that agree with evidence e.
 * Results are right for any finite tables. Each function may fail its job with PGMB_TOO_LARGE, and
 * fails it with PGMB_IMPOSSIBLE if Z(e) is zero, unless it says otherwise. Callers own the outputs.
 * "Per state" means every state of variable 0, then of variable 1, and so on. */
#ifndef PGMB_INFER_CONTRACT_EXACT_H
#define PGMB_INFER_CONTRACT_EXACT_H

#include "infer/core/job.h"
#include "infer/core/semiring.h"
#include "infer/reduce/simplify.h"

/* Returns log Z(e). */
double pgmb_exact_log_z(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence);

/* Writes the posterior probability per state, and returns log Z(e). With NULL `marginals` it only
 * plans, and notes the effort. */
double pgmb_exact_marginals(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                            double *marginals);

/* The same in one contraction, however many variables are barren. */
double pgmb_exact_marginals_at_once(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                                    double *marginals);

/* Its two ways, for sums or maxima. The first is false unless the model is a plain forest. */
bool pgmb_forest_states(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_semiring semiring, double *per_state, double *log_total);
double pgmb_contract_states(pgmb_job *job, const pgmb_reduction *reduction, pgmb_semiring semiring,
                            double *per_state);

/* Writes a maximiser, a state per variable of the reduction's source. */
void pgmb_contract_map(pgmb_job *job, const pgmb_reduction *reduction, uint32_t *assignment);

/* Writes the unnormalised log max-marginal per state. */
void pgmb_exact_max_marginals(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                              double *max_marginals);

/* Each is relative to the sum, or the maximum, over all variables. */
typedef enum pgmb_belief_kind {
    PGMB_PROBABILITIES, /* the very smallest may be zero */
    PGMB_LOG_SUMS,
    PGMB_LOG_MAXIMA
} pgmb_belief_kind;

/* For each scope, a table of the sum (or maximum) of the product over all other variables. The
 * tables are written one after another. Returns the log of the sum (or maximum) over all. */
double pgmb_exact_beliefs(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_belief_kind kind, pgmb_index_rows scopes, double *beliefs);

/* Writes log Z of each case, -inf for an impossible one. Over the possible cases, adds the weighted
 * sum of the derivatives of log Z by each table entry, as stored, to `derivatives`: the entries of
 * factor 0, then of factor 1, and so on. One that a double cannot hold becomes infinite. Many cases
 * share one plan. */
void pgmb_exact_derivatives(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                            const double *weights, size_t n_cases, double *log_z,
                            double *derivatives);

/* Draws independent posterior samples, a row of states each, from the given stream of the seed. */
void pgmb_exact_samples(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        uint64_t stream, size_t count, uint32_t *samples);

/* Writes every variable once, in a good order for eliminating them from the unsimplified model. It
 * answers for models of any width, in bounded time. */
void pgmb_exact_order(pgmb_job *job, const pgmb_model *model, uint32_t *order);

#endif
