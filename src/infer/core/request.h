/* What is asked of inference, and the memory that it works in. */
#ifndef PGMB_INFER_CORE_REQUEST_H
#define PGMB_INFER_CORE_REQUEST_H

#include "base/budget.h"
#include "model/answer.h"
#include "model/model.h"

#define PGMB_DEFAULT_MAX_WORK 0x1p40

enum {
    /* Give pgmb_infer a model's cases in blocks of this many, cut at multiples of it: the last
     * digits of an answer may depend on the other cases of the call. */
    PGMB_CASE_BLOCK = 512,
    PGMB_MOST_TOP = 10000
};

typedef struct pgmb_request {
    unsigned tasks; /* pgmb_task bits */
    pgmb_engine engine;
    pgmb_engine fallback; /* for what is too large; PGMB_ENGINE_EXACT for none */

    pgmb_indices query;            /* distinct variables; none for all */
    pgmb_samples samples;          /* for grad */
    const pgmb_skeleton *skeleton; /* for the clique trees; or NULL */
    size_t sample_count;           /* how many to draw */
    size_t top;        /* how many of the best assignments to list for map; 0 for no list */
    size_t first_case; /* the index of the call's first case, which picks its random stream */
    size_t n_cases;    /* of the model, in all calls: they share the time until the deadline */
    const char *const
        *faults; /* per case of the call: why it gets an error, or NULL; may be NULL */
    const pgmb_likelihoods *likelihoods; /* per case of the call; may be NULL */
    uint64_t seed;

    uint32_t ibound;         /* 0 to choose */
    uint32_t max_iterations; /* of belief propagation; 0 for the default */
    double damping;

    /* Also find log Z, if that is cheap, so that an exact MAP can be given as a probability. */
    bool wants_log_z;

    double max_work;
    size_t memory_bytes;   /* for one model's tables; decides slicing and recomputing */
    size_t most_job_bytes; /* for those, scratch memory and answers together; 0 for no limit */
    size_t n_threads;      /* no answer depends on it */
    pgmb_deadline deadline;
} pgmb_request;

/* Contraction trees that were worth a search, by the shape of their model. Thread-safe, and of
 * bounded size. NULL if memory runs out. */
typedef struct pgmb_plan_cache pgmb_plan_cache;
pgmb_plan_cache *pgmb_plan_cache_new(void);
void pgmb_plan_cache_free(pgmb_plan_cache *cache);

/* What one thread needs to infer. Set the two shared parts, which it borrows, and zero the rest. */
typedef struct pgmb_workspace {
    pgmb_budget *budget;
    pgmb_plan_cache *plans;
    pgmb_arena answers;
    pgmb_arena scratch;
} pgmb_workspace;

void pgmb_workspace_free(pgmb_workspace *workspace);

/* The limit, or PGMB_LIMIT_NONE if no machine has so many multiply-adds or bytes. */
pgmb_limit pgmb_limit_worth_raising(pgmb_limit limit, double needed);

/* Task `mar` by the exact engine on one thread, under the default limits. */
pgmb_request pgmb_default_request(void);

#endif
