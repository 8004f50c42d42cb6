/* One model of a batch, loaded, with all that the options add to it. */
#ifndef PGMB_BATCH_ITEM_H
#define PGMB_BATCH_ITEM_H

#include "batch/batch.h"
#include "batch/footprint.h"
#include "solver/solver.h"

typedef struct pgmb_batch_item {
    pgmb_batch *batch;
    pgmb_entry entry;
    pgmb_loaded loaded;
    pgmb_skeleton *skeleton; /* or NULL */
    pgmb_solver solver;
    pgmb_deadline deadline;
    double read_seconds;

    pgmb_case_source cases;
    const char *evidence_file; /* or NULL */

    /* A group is the cases of one call to the engine. Its size is a power of two, up to
     * PGMB_CASE_BLOCK, and depends only on the model, its first case and the options. */
    size_t group_cases;
    size_t most_groups; /* that may be in progress at once */
    pgmb_footprint needs;
    size_t claim_bytes;
    _Atomic double postponed_seconds;
} pgmb_batch_item;

/* Waits its turn for memory, then loads the model at a position. PGMB_NOT_A_MODEL is for a file to
 * skip. Whatever the outcome the entry is set, and the item must be closed. It must not move,
 * and it borrows from the arena. Threads may share it in between. */
pgmb_status pgmb_item_open(pgmb_batch_item *item, pgmb_batch *batch, size_t position,
                           pgmb_arena *arena, pgmb_error *err);
void pgmb_item_close(pgmb_batch_item *item);

/* Tells `noted`, unless that is NULL, of columns that are passed over or that give an answer away.
 */
void pgmb_item_note_columns(const pgmb_batch_item *item, void (*noted)(void *, const char *),
                            void *context);

/* Makes groups small enough to be done soon, so that threads share costly cases and a kill loses
 * little; and claims the memory for several to run at once. */
pgmb_status pgmb_item_divide(pgmb_batch_item *item, pgmb_workspace *workspace, pgmb_arena *arena,
                             pgmb_error *err);

/* Claims the memory that writing so many bytes of answers takes, where only inference could tell
 * their size. Fails with PGMB_TOO_LARGE. */
pgmb_status pgmb_item_claim_answers(pgmb_batch_item *item, size_t answer_bytes, pgmb_error *err);

/* Sorts the values, of which there is at least one. */
double pgmb_median(double *values, size_t count);

#endif
