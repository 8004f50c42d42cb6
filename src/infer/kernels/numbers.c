#include "infer/kernels/numbers.h"

#include <fenv.h>
#include <stdatomic.h>

const void *pgmb_number_one(pgmb_numbers numbers)
{
    static const double one = 1;
    static const double log_one = 0;
    static const pgmb_wide wide_one = {0.5, 1};
    if (pgmb_are_wide(numbers))
        return &wide_one;
    return numbers == PGMB_LOGS ? &log_one : &one;
}

typedef struct watch {
    pgmb_parallel_body *body;
    void *context;
    atomic_bool underflowed;
} watch;

/* Each thread has its own floating-point flags, and any thread may take any index. */
static void run_watched(void *context, size_t index, size_t worker)
{
    watch *w = context;
    if (fetestexcept(FE_UNDERFLOW))
        feclearexcept(FE_UNDERFLOW);
    w->body(w->context, index, worker);
    if (fetestexcept(FE_UNDERFLOW))
        w->underflowed = true;
}

void pgmb_parallel_arithmetic(size_t count, size_t n_threads, pgmb_parallel_body *body,
                              void *context)
{
    watch w = {body, context, fetestexcept(FE_UNDERFLOW) != 0};
    pgmb_parallel_for(count, n_threads, run_watched, &w);
    if (w.underflowed)
        feraiseexcept(FE_UNDERFLOW);
}
