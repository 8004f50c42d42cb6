/* Tables as logs. */
#ifndef PGMB_INFER_KERNELS_LOGS_H
#define PGMB_INFER_KERNELS_LOGS_H

#include "pgmbatch.h"

/* Writes the logs of a factor's entries. Returns whether any entry is zero. */
bool pgmb_write_logs(const pgmb_factor *factor, double *logs);

#endif
