/* The value of another solver's assignment, which takes the model itself. */
#ifndef PGMB_ANALYSIS_MODEL_FINDER_H
#define PGMB_ANALYSIS_MODEL_FINDER_H

#include "formats/common/bundle.h"
#include "infer/infer.h"
#include "results/record.h"

/* Set the first two members and zero the rest. It keeps the last model that it read. */
typedef struct pgmb_model_finder {
    const char *models_root; /* NULL if the models are where the records say */
    pgmb_load_options load;

    char *loaded_path;
    pgmb_model lowered;
    pgmb_loaded loaded;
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
void pgmb_model_finder_free(pgmb_model_finder *finder);

#endif
