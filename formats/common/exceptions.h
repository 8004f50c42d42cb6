/* For writers of sparse formats: any table as a default, and the entries that differ from it. */
#ifndef PGMB_FORMATS_COMMON_EXCEPTIONS_H
#define PGMB_FORMATS_COMMON_EXCEPTIONS_H

#include "model/limits.h"
#include "model/structure.h"

typedef struct pgmb_exceptions {
    double default_entry;
    /* The exception at hand. */
    const uint32_t *states;
    double entry;

    const pgmb_model *model;
    const pgmb_factor *factor;
    const uint32_t *tuples; /* NULL for a full table */
    size_t next;
    uint32_t counter[PGMB_MAX_ARITY];
} pgmb_exceptions;

/* These take a dense or a sparse factor. */

/* The default of a sparse factor. In a full table, the entry that most have, if there is one. */
double pgmb_usual_entry(const pgmb_model *model, uint32_t factor);

/* Starts before the first. A sparse factor must be given its own default. */
void pgmb_exceptions_start(pgmb_exceptions *walk, const pgmb_model *model, uint32_t factor,
                           double default_entry);
size_t pgmb_exceptions_count(const pgmb_exceptions *walk);
/* False after the last. */
bool pgmb_exceptions_next(pgmb_exceptions *walk);

#endif
