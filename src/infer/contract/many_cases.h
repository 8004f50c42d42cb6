/* Many cases on one plan, a case to a vector lane.
 *
 * The case becomes one more variable of the model, summed only at the root, so that it is the
 * fastest axis of every table. Each variable gets a table over itself and the case, which is 1
 * where the case allows the state, or its likelihood; the belief of that table is every case's
 * marginal. */
#ifndef PGMB_INFER_CONTRACT_MANY_CASES_H
#define PGMB_INFER_CONTRACT_MANY_CASES_H

#include "infer/contract/readout.h"

/* A double holds a log of this size to within 1e-10. */
#define PGMB_REMOTE_LOG 1e6

/* All of it is scratch memory of the job. */
typedef struct pgmb_many_cases {
    pgmb_reduction reduction; /* without evidence */
    pgmb_model model;         /* the reduced factors, the variables' tables, the case's table */
    pgmb_plan plan;
    uint32_t *indicators;   /* per variable: its table's factor, or PGMB_NONE if it has one state */
    pgmb_indices queried;   /* the request's query, or else every variable */
    uint32_t first_queried; /* the first factor that is the table of one of those */
    size_t most_cases;      /* at a time */
    size_t n_cases;         /* that are loaded */
    double *case_logs;  /* the case's table: 0, or -inf for a case that simplification refutes */
    double *log_scales; /* per case: the log of what was divided out of its likelihoods */
} pgmb_many_cases;

/* False if these cases are better planned one by one: they are few, or the model is wide and their
 * evidence may narrow it. With `whole`, the factors stay whole and keep their zeros. */
bool pgmb_many_cases_open(pgmb_job *job, const pgmb_model *model, size_t n_cases, bool whole,
                          pgmb_many_cases *many);

/* Loads as many of the cases as fit. */
void pgmb_many_cases_load(pgmb_many_cases *many, const pgmb_evidence *cases, size_t n_cases);

/* Evaluates the loaded cases, with the adjoints of the factors from `first_wanted` on. Strict
 * doubles that underflow give way to wide numbers. False if a case would keep more digits alone. */
bool pgmb_many_cases_evaluate(pgmb_job *job, const pgmb_many_cases *many,
                              pgmb_arithmetic arithmetic, uint32_t first_wanted,
                              pgmb_evaluation *evaluation);

static inline uint32_t pgmb_many_cases_case_factor(const pgmb_many_cases *many)
{
    return many->model.n_factors - 1;
}

/* Whether a case's log value is so far from the tables' largest that logs of that size lose digits.
 * Alone, the case would have its tables centred after its evidence. */
static inline bool pgmb_many_cases_is_remote(const pgmb_many_cases *many, double log_value)
{
    return isfinite(log_value) && fabs(log_value - many->reduction.log_offset) > PGMB_REMOTE_LOG;
}

/* The total of one loaded case. */
pgmb_wide pgmb_many_cases_total(const pgmb_many_cases *many, const pgmb_evaluation *evaluation,
                                size_t lane);

/* Answers `pr`, `mar`, `map` and `maxmar` of the request for every case, with the request's
 * likelihoods and for its query alone, and sets each status to OK or IMPOSSIBLE. False, with the
 * answers to be discarded, if the cases are better planned one by one. */
bool pgmb_many_cases_answer(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                            size_t n_cases, pgmb_answer *answers);

#endif
