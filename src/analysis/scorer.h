/* The value of another solver's assignment, which takes the model itself. */
#ifndef PGMB_ANALYSIS_SCORER_H
#define PGMB_ANALYSIS_SCORER_H

#include "formats/common/bundle.h"
#include "infer/infer.h"
#include "results/record.h"

/* Set the first two members and zero the rest. It keeps the last model that it read. */
typedef struct pgmb_scorer {
    const char *models_root; /* NULL if the models are where the records say */
    pgmb_load_options load;

    char *loaded_path;
    pgmb_model lowered;
    pgmb_loaded loaded;
    char *bundle_path;
    pgmb_bundle *bundle;
    size_t next_member;
    pgmb_workspace workspace;
} pgmb_scorer;

/* The log of the model's product, summed over the assignments that agree with the record's evidence
 * and give `states` to `variables` (with no variables, to 0, 1, 2...). */
pgmb_status pgmb_scorer_value(pgmb_scorer *scorer, const pgmb_record *record,
                              pgmb_indices variables, pgmb_indices states, double *log_value,
                              pgmb_error *err);
void pgmb_scorer_free(pgmb_scorer *scorer);

#endif
