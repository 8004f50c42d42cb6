#include "results/record_list.h"

#include "base/error.h"
#include "results/format.h"
#include "results/record_copy.h"

#include <stdlib.h>

pgmb_status pgmb_record_list_add(pgmb_record_list *list, const pgmb_record *record, pgmb_error *err)
{
    /* The names can be much larger than an answer, so the cases of a model share one copy. */
    size_t count = list->records.count;
    const pgmb_record *last = count > 0 ? &list->records.items[count - 1] : NULL;
    bool shares_names = last && pgmb_record_continues(record, pgmb_record_path(last));
    pgmb_record own = *record;
    if (shares_names)
        pgmb_record_share_names(&own, NULL);
    pgmb_record copy;
    PGMB_TRY(pgmb_record_copy(&own, last, &list->arena, &copy, err));
    if (shares_names)
        pgmb_record_share_names(&copy, last);
    if (list->drops_shard_marks) {
        copy.run.shard = copy.run.n_shards = 0;
        copy.run.position = 0;
        copy.run.batch_hash = NULL;
    }
    return pgmb_array_push(&list->records, copy) ? PGMB_OK : pgmb_fail_memory(err);
}

void pgmb_record_list_clear(pgmb_record_list *list)
{
    list->records.count = 0;
    pgmb_arena_reset(&list->arena);
}

void pgmb_record_list_free(pgmb_record_list *list)
{
    free(list->records.items);
    pgmb_arena_free(&list->arena);
}

/* ---- A list as the output of a run ---- */

typedef struct keeper {
    pgmb_record_list *list;
} keeper;

static pgmb_status open_keeper(void *state, const pgmb_output *output, pgmb_error *err)
{
    (void)err;
    ((keeper *)state)->list = output->kept;
    return PGMB_OK;
}

static pgmb_status keep(void *state, const pgmb_record *records, size_t count, pgmb_error *err)
{
    for (size_t i = 0; i < count; i++)
        PGMB_TRY(pgmb_record_list_add(((keeper *)state)->list, &records[i], err));
    return PGMB_OK;
}

static const pgmb_assembler assembler = {sizeof(keeper), open_keeper, .append_records = keep};

const pgmb_result_format pgmb_results_kept = {.name = "kept", .assembler = &assembler};
