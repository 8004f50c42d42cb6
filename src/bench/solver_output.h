/* Finding the last complete answer in what a solver has written, among lines of other text. */
#ifndef PGMB_BENCH_SOLVER_OUTPUT_H
#define PGMB_BENCH_SOLVER_OUTPUT_H

#include "analysis/solutions.h"
#include "model/model.h"

/* What the solver is asked. */
typedef struct pgmb_question {
    pgmb_task task; /* pr, mar, map or mmap */
    const pgmb_model *model;
    pgmb_evidence evidence;
    pgmb_likelihoods likelihoods;
    pgmb_indices query; /* for mmap, in ascending order */
} pgmb_question;

/* Where a variable's state is in an answer to map or mmap; SIZE_MAX if it has none. */
size_t pgmb_place_in_answer(const pgmb_question *question, uint32_t variable);

typedef struct pgmb_solver_output {
    const char *text;    /* ends at its first NUL */
    bool is_answer_file; /* and so a lone number in it is an answer to pr */
    bool may_be_cut;     /* the solver did not end by itself */
} pgmb_solver_output;

/* A zeroed one has no answer. Free it with pgmb_solutions_free(&memory). */
typedef struct pgmb_last_answer {
    /* It fits the model and the evidence. The states of mmap are in the order of the query. */
    const pgmb_solution *solution;
    bool is_final; /* no incomplete attempt follows it */
    pgmb_solutions memory;
} pgmb_last_answer;

/* Replaces the answer. If there is none, it fails with what is wrong with the last attempt, and
 * leaves the answer as it was. */
pgmb_status pgmb_find_last_answer(pgmb_solver_output output, const pgmb_question *question,
                                  pgmb_last_answer *answer, pgmb_error *err);

#endif
