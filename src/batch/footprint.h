/* How much memory a loaded model takes to answer, apart from the engine's large tables. */
#ifndef PGMB_BATCH_FOOTPRINT_H
#define PGMB_BATCH_FOOTPRINT_H

#include "infer/infer.h"

enum {
    /* An answer, its text, that text compressed or read back, and room for the buffers to grow. */
    PGMB_WRITTEN_BYTES_PER_BYTE = 8
};

/* Far above any memory, and far below overflow. */
#define PGMB_MOST_FOOTPRINT_BYTES ((size_t)1 << 50)

/* It depends only on the model and on the tasks, so plans may depend on it. */
typedef struct pgmb_footprint {
    size_t model_bytes;
    size_t scratch_bytes; /* of one call to the engine */
    size_t case_bytes;    /* a record, on its way to the output */
    bool is_open_ended;   /* the records also hold cliques, whose size only a plan tells */
} pgmb_footprint;

pgmb_footprint pgmb_footprint_of(const pgmb_model *model, const pgmb_request *request);

#endif
