/* Samples, reduced to all that a likelihood needs. Learning and the task grad share it. */
#ifndef PGMB_INFER_CORE_SAMPLE_COUNTS_H
#define PGMB_INFER_CORE_SAMPLE_COUNTS_H

#include "base/hash_table.h"
#include "infer/core/job.h"

/* A complete sample selects one entry of each table, so those are only counted. Each distinct
 * incomplete one is kept once, as an evidence case, since it costs inference. */
typedef struct pgmb_sample_counts {
    const pgmb_model *model;
    const size_t *first_entries; /* of each factor, among the counts */
    double *counts;
    size_t n_samples;

    size_t n_incomplete;
    pgmb_evidence *incomplete;
    double *weights;      /* of each, over all of its occurrences */
    size_t *first_sample; /* where each first occurs */

    pgmb_observation *observations; /* of the sample at hand */
    pgmb_hash_table positions;      /* in `incomplete` */
} pgmb_sample_counts;

/* Start from one that has the first four members, and is otherwise zeroed. */

/* Returns the first factor whose selected entry is zero, or PGMB_NONE. */
uint32_t pgmb_count_complete(pgmb_sample_counts *tally, const uint32_t *states, double weight);

/* The samples come in ascending order. What is kept is scratch memory of the job. */
void pgmb_count_incomplete(pgmb_job *job, pgmb_sample_counts *tally, size_t sample,
                           const uint32_t *states, double weight);

#endif
