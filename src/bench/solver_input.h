/* The plain UAI files that put a question to another solver. */
#ifndef PGMB_BENCH_SOLVER_INPUT_H
#define PGMB_BENCH_SOLVER_INPUT_H

#include "bench/solver_output.h"

typedef struct pgmb_input_paths {
    const char *model;
    const char *evidence;
    const char *query;
} pgmb_input_paths;

/* Rounded rows are divided, as for our engines, and likelihoods become factors. So do observations,
 * for a solver that is not told of the evidence file. */
pgmb_status pgmb_write_solver_input(const pgmb_question *question, const pgmb_input_paths *paths,
                                    bool reads_evidence, pgmb_arena *arena, pgmb_error *err);

#endif
