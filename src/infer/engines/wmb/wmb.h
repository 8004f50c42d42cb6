/* Weighted mini-buckets. */
#ifndef PGMB_INFER_ENGINES_WMB_WMB_H
#define PGMB_INFER_ENGINES_WMB_WMB_H

#include "infer/core/job.h"

pgmb_solve pgmb_engine_wmb;

#endif
