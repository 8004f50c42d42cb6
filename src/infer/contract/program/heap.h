/* Finding places for tables in a block of memory that does not exist yet. Units are entries. */
#ifndef PGMB_INFER_CONTRACT_PROGRAM_HEAP_H
#define PGMB_INFER_CONTRACT_PROGRAM_HEAP_H

#include "infer/core/job.h"

typedef struct pgmb_hole {
    size_t start;
    size_t end;
} pgmb_hole;

typedef struct pgmb_heap {
    pgmb_hole *holes; /* ascending; the last never ends */
    size_t n_holes;
    size_t size; /* the furthest that any table has reached */
} pgmb_heap;

/* For at most so many tables at a time. It is scratch memory of the job. */
pgmb_heap pgmb_heap_of(pgmb_job *job, size_t most_tables);

/* Returns the start of the hole that fits best. */
size_t pgmb_heap_take(pgmb_heap *heap, size_t entries);

void pgmb_heap_give(pgmb_heap *heap, size_t start, size_t entries);

#endif
