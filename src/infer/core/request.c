#include "infer/core/request.h"

void pgmb_workspace_free(pgmb_workspace *workspace)
{
    pgmb_arena_free(&workspace->answers);
    pgmb_arena_free(&workspace->scratch);
}

pgmb_request pgmb_default_request(void)
{
    return (pgmb_request){.tasks = PGMB_TASK_MAR,
                          .sample_count = 1,
                          .max_work = PGMB_DEFAULT_MAX_WORK,
                          .memory_bytes = pgmb_default_memory_bytes(),
                          .n_threads = 1};
}

pgmb_limit pgmb_limit_worth_raising(pgmb_limit limit, double needed)
{
    /* Days of a large machine, and all of its memory. */
    static const double within_reach[] = {[PGMB_LIMIT_WORK] = 0x1p54, [PGMB_LIMIT_MEMORY] = 0x1p42};
    return needed <= within_reach[limit] ? limit : PGMB_LIMIT_NONE;
}
