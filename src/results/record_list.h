/* Records in memory, with all that they point to. */
#ifndef PGMB_RESULTS_RECORD_LIST_H
#define PGMB_RESULTS_RECORD_LIST_H

#include "base/array.h"
#include "results/record.h"

/* A zeroed one is empty. */
typedef struct pgmb_record_list {
    PGMB_ARRAY(pgmb_record) records;
    bool drops_shard_marks; /* for the shards of a run that are all joined */
    pgmb_arena arena;
} pgmb_record_list;

pgmb_status pgmb_record_list_add(pgmb_record_list *list, const pgmb_record *record,
                                 pgmb_error *err);
/* Keeps some of the memory, for reuse. */
void pgmb_record_list_clear(pgmb_record_list *list);
void pgmb_record_list_free(pgmb_record_list *list);

#endif
