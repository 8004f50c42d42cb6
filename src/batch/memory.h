/* How --memory is shared out. Thread-safe.
 *
 * After a fixed part for the program and a part for what threads keep between models, three
 * quarters are the budget for the engine's tables. The rest is the allowance for models: as they
 * are read, with the engine's scratch and their records. A model that needs more than the whole
 * allowance runs alone, and takes the difference from its tables. */
#ifndef PGMB_BATCH_MEMORY_H
#define PGMB_BATCH_MEMORY_H

#include "base/budget.h"

#include <pthread.h>

enum {
    PGMB_LEAST_MEMORY_BYTES = 32 << 20,
    PGMB_THREAD_BYTES = 2 << 20 /* that a thread may keep between models */
};

typedef struct pgmb_memory {
    size_t most_threads;
    size_t table_bytes;
    size_t allowance_bytes;
    pgmb_budget *budget;

    pthread_mutex_t lock;
    pthread_cond_t released;
    size_t claimed_bytes;
    size_t n_running; /* claims that are not waiting to grow */
    size_t n_growing;
} pgmb_memory;

/* For the whole process, which is to stay within so many bytes. */
void pgmb_tune_malloc(size_t total_bytes);

/* A zeroed one may be freed. */
pgmb_status pgmb_memory_init(pgmb_memory *memory, size_t total_bytes, pgmb_error *err);
void pgmb_memory_free(pgmb_memory *memory);

/* Changes a model's claim on the allowance, which starts and ends at 0. To grow it waits until the
 * rest leaves room, or until nothing else runs; that postpones the deadline. */
void pgmb_memory_claim(pgmb_memory *memory, size_t *claim_bytes, size_t wanted_bytes,
                       const pgmb_deadline *deadline);

/* What is left for the tables of a model with such a claim; 0 if it does not fit at all. */
size_t pgmb_memory_for_tables(const pgmb_memory *memory, size_t claim_bytes);

#endif
