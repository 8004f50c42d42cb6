#include "infer/kernels/logs.h"

#include "infer/core/indexing.h"
#include "infer/kernels/isa.h"

#include <float.h>

bool pgmb_write_logs(const pgmb_factor *factor, double *logs)
{
    double zero = factor->is_log ? -INFINITY : 0;
    bool has_zero = false;
    bool has_denormal = false;
    for (size_t i = 0; i < factor->n_entries; i++) {
        logs[i] = factor->table[i];
        has_zero |= logs[i] == zero;
        has_denormal |= (logs[i] > 0) & (logs[i] < DBL_MIN);
    }
    if (!factor->is_log && !has_denormal)
        pgmb_isa_current()->log_row(logs, factor->n_entries);
    else
        for (size_t i = 0; i < factor->n_entries; i++)
            logs[i] = pgmb_log_entry(factor, i);
    return has_zero;
}
