/* Enumerating every assignment, as a check on the other engines. */
#ifndef PGMB_INFER_ENGINES_BRUTE_BRUTE_H
#define PGMB_INFER_ENGINES_BRUTE_BRUTE_H

#include "infer/core/job.h"

pgmb_solve pgmb_engine_brute;

#endif
