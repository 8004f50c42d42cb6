/* Writing a model in a format that holds only Bayesian networks. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_EXPORT_H
#define PGMB_FORMATS_COMMON_BAYESIAN_EXPORT_H

#include "formats/common/bayesian/dag.h"
#include "formats/common/bayesian/spelling.h"
#include "io/sink.h"

#define PGMB_KEEPS_NETWORK                                                                         \
    (PGMB_KEEPS_VALUES | PGMB_KEEPS_VARIABLE_NAMES | PGMB_KEEPS_STATE_NAMES |                      \
     PGMB_KEEPS_CONDITIONAL)

typedef struct pgmb_export {
    const pgmb_model *model;
    pgmb_sink *sink;
    pgmb_dag dag;
    pgmb_spelling names;
} pgmb_export;

/* Refuses a model that is not a Bayesian network; else spells its names and calls `write`. The
 * model's tables hold values, not logs. */
pgmb_status pgmb_export_network(const pgmb_model *model, const pgmb_name_rules *rules,
                                void (*write)(const pgmb_export *out),
                                const pgmb_write_options *options, pgmb_sink *sink,
                                pgmb_error *err);

/* Writes names with `separator` between them. */
void pgmb_export_states(const pgmb_export *out, uint32_t variable, const char *separator);
void pgmb_export_parents(const pgmb_export *out, const pgmb_factor *table, const char *separator);
/* Writes "( child | parents )", or "( child )". */
void pgmb_export_family(const pgmb_export *out, const pgmb_factor *table, const char *separator);

/* Steps the parents' states to those of the next row. Returns how many of them wrapped around. */
uint32_t pgmb_next_row(const pgmb_model *model, const pgmb_factor *table, uint32_t *states);

#endif
