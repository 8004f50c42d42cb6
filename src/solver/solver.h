/* A model and what is asked of it. The library and the batch runner both answer cases through it:
 * they open a solver, fetch cases from a source (cases.h), and answer them a block at a time. */
#ifndef PGMB_SOLVER_SOLVER_H
#define PGMB_SOLVER_SOLVER_H

#include "infer/infer.h"
#include "solver/cases.h"

/* Once open it is read-only, and threads may share it. A zeroed one may be closed. */
struct pgmb_solver {
    const char *name;        /* of the model, for messages; or NULL */
    const pgmb_model *model; /* as it was given */
    pgmb_model lowered;      /* what inference gets */
    pgmb_request request;
    pgmb_limits limits;
    pgmb_evidence common_evidence; /* added to every case */
    pgmb_likelihoods common_likelihoods;
    pgmb_evidence interventions;
    uint32_t target;   /* or PGMB_NONE */
    size_t target_row; /* its place in the query */
    bool is_bayesian;
    pgmb_arena arena;

    pgmb_workspace shared; /* the budget and plans of one that pgmb_solver_new made */
};

/* Checks the options against the model. Borrows the name, the model and the samples. Close it even
 * after a failure. */
pgmb_status pgmb_solver_open(pgmb_solver *solver, const char *name, const pgmb_model *model,
                             const pgmb_solver_options *options, pgmb_error *err);
void pgmb_solver_close(pgmb_solver *solver);

/* Consecutive cases that are answered together. */
typedef struct pgmb_case_block {
    const pgmb_case *cases;
    size_t count;   /* at most PGMB_CASE_BLOCK */
    size_t first;   /* the index of cases[0] in its source, which picks the random streams */
    size_t n_total; /* of the source: they share the time until the deadline */
    pgmb_deadline deadline;
} pgmb_case_block;

/* Fills an answer per case. Failures are in each answer's status, with advice in its message. What
 * the answers point to lives in the workspace until its next use. */
void pgmb_solver_answer(const pgmb_solver *solver, pgmb_workspace *workspace,
                        const pgmb_case_block *block, pgmb_answer *answers);

/* Likewise for one case, but only plans its tasks; see pgmb_predict. */
void pgmb_solver_plan(const pgmb_solver *solver, pgmb_workspace *workspace,
                      const pgmb_case *planned, pgmb_deadline deadline, pgmb_answer *answer);

#endif
