/* The inside of a pgmb_result. */
#ifndef PGMB_API_RESULT_H
#define PGMB_API_RESULT_H

#include "results/record_list.h"
#include "solver/solver.h"

/* The arenas keep their chunks between calls; the arrays' counts never shrink. */
typedef PGMB_ARRAY(pgmb_arena) pgmb_arenas;

/* It holds either the answers of a query, or whole records. */
struct pgmb_result {
    PGMB_ARRAY(pgmb_answer) answers;
    PGMB_ARRAY(pgmb_case) cases;
    const pgmb_model *model; /* that was queried; only ever compared, since it may be gone */
    pgmb_record common;      /* what the query's records share */
    pgmb_arena arena;        /* what that points to */
    pgmb_arenas case_arenas; /* what the cases point to, per block of them */
    pgmb_arenas kept;        /* and what the answers do */
    pgmb_arenas scratch;     /* per thread */

    pgmb_record_list stored; /* of files, or of a batch */
};

void pgmb_result_clear(pgmb_result *result);
/* NULL past the last. */
const pgmb_answer *pgmb_result_answer(const pgmb_result *result, size_t index);
/* The index is in range. A query's record is made in `room`. */
const pgmb_record *pgmb_result_record(const pgmb_result *result, size_t index, pgmb_record *room);

#endif
