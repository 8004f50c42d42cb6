/* Making a model smaller without changing its answers. */
#ifndef PGMB_INFER_REDUCE_SIMPLIFY_H
#define PGMB_INFER_REDUCE_SIMPLIFY_H

#include "infer/core/job.h"

/* All of it is scratch memory of the job, or borrowed from the source. */
typedef struct pgmb_reduction {
    const pgmb_model *source;
    /* The same variables, with only the states that are left; one with a single state is in no
     * scope. Factor f is what is left of the source's factor f. Tables of ones follow, so that
     * every other variable is in a small factor and there are at least two factors. */
    pgmb_model model;
    const size_t *state_offsets; /* of the source */
    uint32_t *states;            /* at each variable's offset: the source's states that are left */
    double log_offset;           /* taken out of the log tables, to bring their largest near zero */
} pgmb_reduction;

typedef struct pgmb_simplification {
    pgmb_evidence evidence;
    bool keeps_states;    /* that zeros rule out: derivatives at zero entries depend on them */
    uint32_t first_whole; /* factors from this one on keep the axes along which they are constant */
} pgmb_simplification;

/* Fails the job as impossible if a variable has no state left. */
pgmb_reduction pgmb_simplify(pgmb_job *job, const pgmb_model *model, pgmb_simplification how);

/* The usual: by the evidence, and as far as it goes. */
static inline pgmb_reduction pgmb_simplify_fully(pgmb_job *job, const pgmb_model *model,
                                                 pgmb_evidence evidence)
{
    return pgmb_simplify(job, model, (pgmb_simplification){evidence, .first_whole = PGMB_NONE});
}

static inline const uint32_t *pgmb_states_left(const pgmb_reduction *reduction, uint32_t variable)
{
    return reduction->states + reduction->state_offsets[variable];
}

/* Lists the entries of a source factor that have only states that are left, and returns how many.
 * For a whole factor, that is where each entry of the reduced one came from. */
size_t pgmb_entries_left(const pgmb_reduction *reduction, const pgmb_factor *factor,
                         size_t *entries);

/* Keeps the first state of one axis of a factor, and takes its variable out of the scope. */
void pgmb_drop_axis(pgmb_job *job, pgmb_factor *factor, uint32_t axis, size_t stride,
                    size_t extent);

/* Turns a traced assignment of the reduced model into one of the source, in place. */
void pgmb_restore_states(const pgmb_reduction *reduction, uint32_t *assignment);

#endif
