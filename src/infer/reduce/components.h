/* Cutting a model into parts that can be solved on their own. All of it is scratch memory. */
#ifndef PGMB_INFER_REDUCE_COMPONENTS_H
#define PGMB_INFER_REDUCE_COMPONENTS_H

#include "infer/core/job.h"

typedef struct pgmb_components {
    /* Per variable: the variable that stands for its component; PGMB_NONE if it does not join. */
    uint32_t *of_variable;
    uint32_t *of_factor;     /* PGMB_NONE if none of its variables joins */
    pgmb_index_rows factors; /* a row per variable: those of the component that it stands for */
} pgmb_components;

/* Factors are connected through the variables that are flagged in `joins`. */
pgmb_components pgmb_components_of(pgmb_job *job, const pgmb_model *model, const bool *joins);

/* Some factors of a model, as a model with its own numbering of their variables. */
typedef struct pgmb_submodel {
    pgmb_model model;
    uint32_t *variables; /* their indices in the whole model */
    pgmb_evidence evidence;
} pgmb_submodel;

/* Extracts submodels in time that does not depend on the size of the whole. */
typedef struct pgmb_extractor {
    const pgmb_model *model;
    const uint32_t *fixed; /* per variable: its state, or PGMB_NONE */
    uint32_t *local;
} pgmb_extractor;

pgmb_extractor pgmb_extractor_of(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence);
pgmb_submodel pgmb_extract(pgmb_job *job, const pgmb_extractor *extractor, pgmb_indices factors);

#endif
