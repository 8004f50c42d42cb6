#include "results/shards.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "results/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHARDS = 1 << 24,
    MOST_LISTED = 20
};

typedef struct input {
    const char *path;
    pgmb_result_reader *reader;
    const pgmb_record *head; /* NULL once it has ended */
} input;

/* What has come of the model whose records are being lent. Shards may share its cases. */
typedef struct shared_model {
    const input *first; /* that had a record of it; NULL before the first model */
    uint64_t position;
    pgmb_error name;
    uint64_t content; /* a hash; 0 until a record tells */
    uint64_t n_cases;
    uint64_t n_records;
    bool has_failed;   /* in some shard, which then has one record for all its cases */
    bool is_bad_input; /* which every shard would have found */
} shared_model;

struct pgmb_shards {
    input *inputs;
    size_t n_inputs;
    size_t n_empty; /* files without a record, which cannot say what shard they are */
    bool may_lack_shards;
    input *current; /* whose head is lent */

    const input *first; /* that had a record; what follows describes its run */
    uint32_t n_shards;
    const char *batch_hash;
    const input **owners; /* of each shard */
    pgmb_arena arena;
    pgmb_error remark;

    shared_model model;
    pgmb_error gap; /* the first model that lacks cases */
};

static const char *batch_hash_of(const pgmb_record *record)
{
    return record->run.batch_hash ? record->run.batch_hash : "";
}

static pgmb_status adopt_run(pgmb_shards *shards, const input *first, pgmb_error *err)
{
    const char *hash = batch_hash_of(first->head);
    shards->first = first;
    shards->n_shards = first->head->run.n_shards;
    shards->batch_hash = pgmb_arena_text(&shards->arena, hash, strlen(hash));
    shards->owners = calloc((size_t)shards->n_shards + 1, sizeof *shards->owners);
    return shards->batch_hash && shards->owners ? PGMB_OK : pgmb_fail_memory(err);
}

static pgmb_status check_head(pgmb_shards *shards, const input *from, pgmb_error *err)
{
    const pgmb_run *run = &from->head->run;
    if (run->n_shards > MOST_SHARDS || run->shard > run->n_shards || !run->shard != !run->n_shards)
        return pgmb_fail_at(err, from->path, 0, "damaged: there is no shard %u/%u", run->shard,
                            run->n_shards);
    if (!shards->first)
        PGMB_TRY(adopt_run(shards, from, err));
    if (run->n_shards != shards->n_shards)
        return pgmb_fail_at(
            err, from->path, 0, "mismatched shards: its run was split in %u, and that of %s in %u",
            PGMB_MAX(run->n_shards, 1), shards->first->path, PGMB_MAX(shards->n_shards, 1));
    if (run->n_shards == 0)
        return PGMB_OK;
    if (strcmp(batch_hash_of(from->head), shards->batch_hash) != 0)
        return pgmb_fail_at(err, from->path, 0,
                            "mismatched shards: shard %u/%u ran on other models or with other "
                            "options than %s",
                            run->shard, run->n_shards, shards->first->path);
    const input **owner = &shards->owners[run->shard];
    if (*owner && *owner != from)
        return pgmb_fail(err, PGMB_ERROR, "shard %u/%u is doubled: it is in %s and in %s",
                         run->shard, run->n_shards, (*owner)->path, from->path);
    *owner = from;
    return PGMB_OK;
}

static pgmb_status advance(pgmb_shards *shards, input *from, pgmb_error *err)
{
    PGMB_TRY(pgmb_result_reader_next(from->reader, &from->head, err));
    return from->head ? check_head(shards, from, err) : PGMB_OK;
}

static pgmb_status open_inputs(pgmb_shards *shards, char *const *paths, size_t count,
                               pgmb_error *err)
{
    shards->inputs = calloc(count, sizeof *shards->inputs);
    if (!shards->inputs)
        return pgmb_fail_memory(err);
    shards->n_inputs = count;
    for (size_t i = 0; i < count; i++) {
        input *next = &shards->inputs[i];
        next->path = paths[i];
        PGMB_TRY(pgmb_result_reader_open(next->path, &next->reader, err));
        PGMB_TRY(advance(shards, next, err));
        if (next->head)
            continue;
        if (!pgmb_result_reader_had_no_bytes(next->reader))
            shards->n_empty++;
        else if (count > 1 && !shards->may_lack_shards)
            return pgmb_fail_at(err, next->path, 0,
                                "the file is empty (zero bytes), so its records may have been "
                                "lost; %s merges what there is",
                                pgmb_option_name("is_partial"));
    }
    return PGMB_OK;
}

pgmb_status pgmb_shards_open(char *const *paths, size_t count, bool may_lack_shards,
                             pgmb_shards **shards, pgmb_error *err)
{
    pgmb_shards *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    fresh->may_lack_shards = may_lack_shards;
    pgmb_status status = open_inputs(fresh, paths, count, err);
    if (status == PGMB_OK)
        *shards = fresh;
    else
        pgmb_shards_free(fresh);
    return status;
}

/* A gap is reported only at the end, where a missing shard may turn out to explain it. */
static void end_model(pgmb_shards *shards)
{
    const shared_model *model = &shards->model;
    if (model->n_records < model->n_cases && !model->has_failed && !*shards->gap.message)
        pgmb_error_format(
            &shards->gap, NULL, 0,
            "mismatched shards: they have %" PRIu64 " of the %" PRIu64
            " cases of %s; did the model change between their runs? %s merges what there is",
            model->n_records, model->n_cases, model->name.message, pgmb_option_name("is_partial"));
}

static pgmb_status check_model(pgmb_shards *shards, const input *from, pgmb_error *err)
{
    const pgmb_record *record = from->head;
    const pgmb_run *run = &record->run;
    shared_model *model = &shards->model;
    if (!model->first || run->position != model->position) {
        end_model(shards);
        *model = (shared_model){.first = from, .position = run->position};
        pgmb_error_format(&model->name, NULL, 0, "%s", record->model);
    }
    uint64_t content = run->model_hash ? strtoull(run->model_hash, NULL, 16) : 0;
    bool is_failure = run->n_cases == 1 && !pgmb_status_is_answer(record->answer.status);
    bool was_sound = run->n_cases > 1;
    if ((content && model->content && content != model->content) ||
        (was_sound && model->is_bad_input))
        return pgmb_fail_at(err, from->path, 0,
                            "mismatched shards: the content of %s was not the same as for %s; "
                            "run the outdated shards again",
                            record->model, model->first->path);
    model->content = content ? content : model->content;
    model->n_cases = PGMB_MAX(model->n_cases, run->n_cases);
    model->n_records++;
    model->has_failed |= is_failure;
    model->is_bad_input |=
        is_failure && record->case_index == 0 && record->answer.status == PGMB_ERROR;
    return PGMB_OK;
}

static pgmb_status check_complete(pgmb_shards *shards, pgmb_error *err)
{
    char list[MOST_LISTED * sizeof "16777216/16777216, "] = "";
    size_t length = 0;
    size_t n_missing = 0;
    for (uint32_t shard = 1; shard <= shards->n_shards; shard++) {
        if (!shards->owners[shard] && n_missing++ < MOST_LISTED)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%u/%u",
                                       length > 0 ? ", " : "", shard, shards->n_shards);
    }
    if (n_missing > 0)
        pgmb_error_format(&shards->remark, NULL, 0, "no records came from shard%s %s%s",
                          n_missing > 1 ? "s" : "", list,
                          n_missing > MOST_LISTED ? " and more" : "");
    if (shards->may_lack_shards)
        return PGMB_OK;
    if (n_missing <= shards->n_empty)
        return *shards->gap.message ? pgmb_fail(err, PGMB_ERROR, "%s", shards->gap.message)
                                    : PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "missing shard%s %s%s%s; %s merges what there is",
                     n_missing > 1 ? "s" : "", list, n_missing > MOST_LISTED ? " and more" : "",
                     shards->n_empty > 0 ? " (some may be the files without records)" : "",
                     pgmb_option_name("is_partial"));
}

static bool comes_before(const pgmb_record *a, const pgmb_record *b)
{
    if (a->run.position != b->run.position)
        return a->run.position < b->run.position;
    return a->case_index < b->case_index;
}

static input *earliest(pgmb_shards *shards)
{
    input *best = NULL;
    for (size_t i = 0; i < shards->n_inputs; i++) {
        input *next = &shards->inputs[i];
        if (next->head && (!best || (shards->n_shards && comes_before(next->head, best->head))))
            best = next;
    }
    return best;
}

pgmb_status pgmb_shards_next(pgmb_shards *shards, const pgmb_record **record, pgmb_error *err)
{
    input *last = shards->current;
    bool model_goes_on = false;
    if (last) {
        uint64_t next_case = last->head->case_index + 1;
        PGMB_TRY(advance(shards, last, err));
        model_goes_on = last->head && last->head->case_index == next_case;
    }
    if (!model_goes_on)
        shards->current = earliest(shards);
    *record = shards->current ? shards->current->head : NULL;
    if (*record)
        return shards->n_shards > 0 ? check_model(shards, shards->current, err) : PGMB_OK;
    end_model(shards);
    return check_complete(shards, err);
}

const char *pgmb_shards_remark(const pgmb_shards *shards)
{
    return *shards->remark.message ? shards->remark.message : NULL;
}

void pgmb_shards_free(pgmb_shards *shards)
{
    if (!shards)
        return;
    for (size_t i = 0; i < shards->n_inputs; i++)
        pgmb_result_reader_free(shards->inputs[i].reader);
    pgmb_arena_free(&shards->arena);
    free(shards->inputs);
    free(shards->owners);
    free(shards);
}
