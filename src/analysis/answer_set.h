/* One side of a comparison: results, or a tree of other solvers' answer files. */
#ifndef PGMB_ANALYSIS_ANSWER_SET_H
#define PGMB_ANALYSIS_ANSWER_SET_H

#include "results/record.h"

typedef struct pgmb_answer_set pgmb_answer_set;

/* What a set says of one case. It is lent until the set's next call. */
typedef struct pgmb_case_answer {
    const char *name; /* of the model, below its root */
    uint64_t case_index;
    uint64_t n_cases;          /* of the model, or 0 if unknown */
    const pgmb_record *record; /* NULL if the set says nothing of the case */
    const char *fault;         /* why a file that might have cannot be read, or NULL */

    /* Answer files give no evidence, no values of assignments, and no claim to be exact. Their
     * record has a query only if a .MMAP file names its variables. */
    bool is_from_files;
    double log_z_rounding; /* of a solver's printed numbers */
    double marginal_rounding;
} pgmb_case_answer;

/* Borrows `path`. A set is either read in turn, or looked up. */
pgmb_status pgmb_answer_set_open(const char *path, pgmb_answer_set **set, pgmb_error *err);
/* Accepts NULL. */
void pgmb_answer_set_free(pgmb_answer_set *set);

/* The next case; its name is NULL at the end. */
pgmb_status pgmb_answer_set_next(pgmb_answer_set *set, pgmb_case_answer *next, pgmb_error *err);

/* Results in the same order as what is looked up are read in flat memory. */
pgmb_status pgmb_answer_set_find(pgmb_answer_set *set, const char *name, uint64_t case_index,
                                 pgmb_case_answer *found, pgmb_error *err);
/* After the last look-up, lends in turn the name of each model with an answer that was never looked
 * up; NULL at the end. */
pgmb_status pgmb_answer_set_next_unused(pgmb_answer_set *set, const char **name, pgmb_error *err);

#endif
