/* The answers of the output that a run resumes, by model, so that the run does not lose them. */
#ifndef PGMB_BATCH_EARLIER_H
#define PGMB_BATCH_EARLIER_H

#include "batch/inputs.h"
#include "results/record.h"

typedef struct pgmb_earlier_model {
    const char *name; /* as walked */
    const char *path; /* below its root */
    uint64_t content; /* the model's hash, or 0 if the records do not have it */
    size_t n_answers;
    bool is_matched;
} pgmb_earlier_model;

/* A zeroed one has no models. Once matched it is read-only, and threads may share it. */
typedef struct pgmb_earlier {
    PGMB_ARRAY(pgmb_earlier_model) models;
    const pgmb_earlier_model **by_position; /* among the inputs; NULL for a new model */
    pgmb_arena arena;
} pgmb_earlier;

/* Takes the output's records in their order. */
pgmb_status pgmb_earlier_add(pgmb_earlier *earlier, const pgmb_record *record, pgmb_error *err);

/* Finds each model among the inputs, by its name or else by its path below a root that has moved.
 * Fails, naming `output`, if one that has answers is not there. */
pgmb_status pgmb_earlier_match(pgmb_earlier *earlier, const pgmb_inputs *inputs, const char *output,
                               pgmb_error *err);

/* The answers that the model at a position had, unless its content was another. 0 stands for
 * content that is unknown. */
size_t pgmb_earlier_answers(const pgmb_earlier *earlier, size_t position, uint64_t content);

void pgmb_earlier_free(pgmb_earlier *earlier);

#endif
