/* Other solvers' answers, in the files of the UAI competitions: .PR, .MAR, .MAP, .MPE and .MMAP.
 *
 * A file has sections, each a task's word and then a solution, or a count and a solution per case.
 * Of several attempts, parted by -BEGIN-, the last counts. */
#ifndef PGMB_ANALYSIS_SOLUTIONS_H
#define PGMB_ANALYSIS_SOLUTIONS_H

#include "base/arena.h"
#include "base/array.h"
#include "model/answer.h"
#include "pgmbatch_format.h"

/* What is said of one case. */
typedef struct pgmb_solution {
    pgmb_real log_z; /* natural */
    pgmb_real_rows marginals;
    pgmb_indices map_assignment;
    pgmb_indices mmap_assignment;
    pgmb_indices mmap_variables; /* none if the file gave only states */
    /* How far rounding to the printed digits can have moved them. */
    double log_z_rounding;
    double marginal_rounding;
} pgmb_solution;

/* Zeroed, it is empty. */
typedef struct pgmb_solutions {
    PGMB_ARRAY(pgmb_solution) cases;
    pgmb_arena arena;
} pgmb_solutions;

bool pgmb_path_is_solution(const char *path);
/* The task that a section's first word names, or 0. */
pgmb_task pgmb_task_of_heading(const char *word, size_t length);
/* Adds what the file says to the cases, so the files of one model can be read in turn. */
pgmb_status pgmb_solutions_read(pgmb_solutions *solutions, const pgmb_source *source,
                                pgmb_error *err);
/* Likewise where numbers before any task's word are of this task, whatever the source's name. */
pgmb_status pgmb_solutions_read_task(pgmb_solutions *solutions, const pgmb_source *source,
                                     pgmb_task task, pgmb_error *err);
/* Leaves it empty. */
void pgmb_solutions_free(pgmb_solutions *solutions);

#endif
