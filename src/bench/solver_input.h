/* The plain UAI files that put a question to another solver. */
#ifndef PGMB_BENCH_SOLVER_INPUT_H
#define PGMB_BENCH_SOLVER_INPUT_H

#include "bench/rescaling.h"
#include "bench/solver_output.h"

typedef struct pgmb_input_paths {
    const char *model;
    const char *evidence;
    const char *query;
} pgmb_input_paths;

typedef struct pgmb_input_options {
    bool reads_evidence;  /* the solver is told of the evidence file */
    const char *original; /* the UAI file that the model has just been read from; or NULL */
} pgmb_input_options;

/* Rounded rows are divided, as for our engines, and likelihoods become factors. So do observations,
 * for a solver that is not told of the evidence file. An original that needs no change, and that
 * any solver can read, is copied. */
pgmb_status pgmb_write_solver_input(const pgmb_question *question, const pgmb_input_paths *paths,
                                    pgmb_input_options options, pgmb_arena *arena,
                                    pgmb_rescaling *rescaling, pgmb_error *err);

#endif
