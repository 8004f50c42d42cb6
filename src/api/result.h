/* The inside of a pgmb_result, which solver.c fills and result.c reads. */
#ifndef PGMB_API_RESULT_H
#define PGMB_API_RESULT_H

#include "base/array.h"
#include "solver/solver.h"

/* The arenas keep their chunks between calls; the arrays' counts never shrink. */
typedef PGMB_ARRAY(pgmb_arena) pgmb_arenas;

struct pgmb_result {
    PGMB_ARRAY(pgmb_answer) answers;
    PGMB_ARRAY(pgmb_case) cases;
    pgmb_arenas case_arenas; /* what those point to, per block of cases */
    pgmb_arenas kept;        /* what the answers point to, per block of cases */
    pgmb_arenas scratch;     /* per thread */
};

#endif
