/* Reading a model only to learn its tables. A reader that finds `training` in its source puts a
 * uniform table in the place of one that is absent or unfit. */
#ifndef PGMB_FORMATS_COMMON_TRAINING_H
#define PGMB_FORMATS_COMMON_TRAINING_H

#include "io/csv.h"
#include "model/model.h"
#include "pgmbatch_format.h"

typedef struct pgmb_training {
    const pgmb_csv *samples; /* where to find the states that the file leaves out; or NULL */
    pgmb_error note;         /* what was found there, for the user; empty at first */
    bool has_placeholders;   /* so far */
} pgmb_training;

/* Whether reading a table failed in a way that does not matter. */
static inline bool pgmb_is_placeholder(const pgmb_source *source, pgmb_status status)
{
    return source->training && status == PGMB_ERROR;
}

/* Appends a uniform table over the scope of `like`, if the source may expand to one so large. Fails
 * with a bare cause. */
pgmb_status pgmb_add_placeholder(const pgmb_source *source, pgmb_model *model,
                                 const pgmb_factor *like, pgmb_error *err);

/* In training, makes a root of each variable that is the child of no table; but not where every
 * table that the file has is complete, so that a missing one is a slip. Every factor is a
 * conditional table. */
pgmb_status pgmb_add_missing_roots(const pgmb_source *source, pgmb_model *model, pgmb_error *err);

#endif
