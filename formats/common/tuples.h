/* Collecting the tuples of a sparse table as a file lists them. They become a full table if that
 * is not much larger than the list, and otherwise a sparse factor. */
#ifndef PGMB_FORMATS_COMMON_TUPLES_H
#define PGMB_FORMATS_COMMON_TUPLES_H

#include "io/scanner.h"
#include "model/structure.h"

/* Starts zeroed. A reader fills the scope, and then adds each tuple. */
typedef struct pgmb_tuples {
    PGMB_ARRAY(uint32_t) scope;
    PGMB_ARRAY(uint32_t) states;
    PGMB_ARRAY(double) entries;
    PGMB_ARRAY(const char *) at; /* where each tuple stands in the source */
    double default_entry;
    bool is_log;
} pgmb_tuples;

/* Empties it for the next table. */
void pgmb_tuples_clear(pgmb_tuples *tuples);
void pgmb_tuples_free(pgmb_tuples *tuples);

/* Room for the states of the next tuple, or NULL if memory runs out. */
uint32_t *pgmb_tuples_next(pgmb_tuples *tuples);
/* Ends that tuple, whose states are in range. */
void pgmb_tuples_add(pgmb_tuples *tuples, double entry, const char *at);

/* It borrows the arrays. */
pgmb_sparse_factor pgmb_tuples_view(const pgmb_tuples *tuples);

/* Whether to store a full table over a scope that has been checked. */
bool pgmb_is_best_dense(const pgmb_model *model, const uint32_t *scope, uint32_t arity,
                        size_t n_tuples);

/* These fail at a tuple that contradicts an earlier one, or else at `at`. The first fills a new
 * table of the model. The second adds a factor of whichever kind is best. */
pgmb_status pgmb_tuples_expand(const pgmb_scanner *scanner, const pgmb_tuples *tuples,
                               const char *at, pgmb_model *model, pgmb_factor *factor);
pgmb_status pgmb_tuples_add_factor(const pgmb_scanner *scanner, const pgmb_tuples *tuples,
                                   const char *at, pgmb_model *model);

#endif
