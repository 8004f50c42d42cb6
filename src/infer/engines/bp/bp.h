/* Loopy belief propagation. */
#ifndef PGMB_INFER_ENGINES_BP_BP_H
#define PGMB_INFER_ENGINES_BP_BP_H

#include "infer/core/job.h"

pgmb_solve pgmb_engine_bp;

#endif
