/* Finding and reading the model behind an answer, to score an assignment. */
#ifndef PGMB_ANALYSIS_MODEL_FINDER_H
#define PGMB_ANALYSIS_MODEL_FINDER_H

#include "formats/common/bundle.h"
#include "results/record.h"
#include "solver/solver.h"

/* Set the first three members and zero the rest. It keeps the last model that it read. */
typedef struct pgmb_model_finder {
    const char *models_root; /* NULL if the models are where the records say */
    pgmb_load_options load;
    const char *answer_paths[2]; /* beside which models are sought that no record names */

    char *loaded_path;
    pgmb_loaded loaded;
    pgmb_solver summing;
    pgmb_record described;
    char *bundle_path;
    pgmb_bundle *bundle;
    size_t next_member;
    pgmb_workspace workspace;
} pgmb_model_finder;

/* The log of the model's product, summed over the assignments that agree with the record's evidence
 * and give `states` to `variables` (with no variables, to 0, 1, 2...). */
pgmb_status pgmb_model_finder_value(pgmb_model_finder *finder, const pgmb_record *record,
                                    pgmb_indices variables, pgmb_indices states, double *log_value,
                                    pgmb_error *err);
/* For a model that only answer files name: lends a record with the evidence and the query that lie
 * beside it, to give to the function above. */
pgmb_status pgmb_model_finder_describe(pgmb_model_finder *finder, const char *name,
                                       uint64_t case_index, const pgmb_record **record,
                                       pgmb_error *err);
void pgmb_model_finder_free(pgmb_model_finder *finder);

#endif
