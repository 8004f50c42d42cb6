/* UAI holds values, and a log beyond about 700 has none in a double. Costs often are that large. */
#ifndef PGMB_BENCH_RESCALING_H
#define PGMB_BENCH_RESCALING_H

#include "model/model.h"

/* An assignment's log value in the model is `divisor` times that in the solver's file, plus
 * `log_shift`. */
typedef struct pgmb_rescaling {
    double log_shift;
    double divisor;
} pgmb_rescaling;

/* Changes a shallow copy of a model with dense tables, if one of its logs is out of range: each
 * table is shifted to a largest log of 0. If that is not enough, all logs are divided by a power of
 * two; only map keeps its answer then, so any other task fails. New tables are in the arena. */
pgmb_status pgmb_rescale_tables(pgmb_model *view, pgmb_task task, pgmb_arena *arena,
                                pgmb_rescaling *rescaling, pgmb_error *err);

#endif
