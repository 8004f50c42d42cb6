/* Contracting the components that have become narrow. */
#ifndef PGMB_INFER_ENGINES_COUNT_NARROW_H
#define PGMB_INFER_ENGINES_COUNT_NARROW_H

#include "infer/engines/count/counter.h"

typedef struct pgmb_contractor {
    pgmb_budget *budget;    /* of its own, since the job's block is the cache's */
    pgmb_plan_cache *plans; /* likewise, since they depend on the order that is suggested */
    size_t memory_bytes;
    double eagerness; /* 1, but in tests */
    double caution;   /* a component is priced after this many times the cost of setting it up */
    uint64_t n_contracted;
} pgmb_contractor;

/* Nothing tells in advance how long a component's search will take. So it is searched until that
 * has cost more than contracting it would, and is then contracted, which takes at most a few times
 * as long as the better way. This looks for such a component among those being counted. False if
 * the cache is too small for its result. */
bool pgmb_contract_if_due(pgmb_contractor *contractor, pgmb_counter *counter);

#endif
