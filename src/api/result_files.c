/* The public way to read and write files of results. */
#include "api/result.h"
#include "base/float_mode.h"
#include "batch/answered.h"
#include "batch/guard.h"
#include "results/shards.h"

static pgmb_status keep_all(pgmb_shards *inputs, pgmb_record_list *list, pgmb_error *err)
{
    for (;;) {
        const pgmb_record *record = NULL;
        PGMB_TRY(pgmb_shards_next(inputs, &record, err));
        if (!record)
            return PGMB_OK;
        PGMB_TRY(pgmb_record_list_add(list, record, err));
    }
}

pgmb_status pgmb_result_read(const char *const *paths, size_t n_paths, bool is_partial,
                             pgmb_result *result, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    pgmb_result_clear(result);
    if (n_paths == 0)
        return pgmb_fail(err, PGMB_ERROR, "there is no path to read");
    result->stored.drops_shard_marks = !is_partial;
    pgmb_shards *inputs = NULL;
    pgmb_status status = pgmb_shards_open((char *const *)paths, n_paths, is_partial, &inputs, err);
    if (status == PGMB_OK)
        status = keep_all(inputs, &result->stored, err);
    pgmb_shards_free(inputs);
    if (status != PGMB_OK)
        pgmb_result_clear(result);
    return status;
}

typedef struct writing {
    const pgmb_result *result;
    pgmb_output output;
    pgmb_record named; /* for the records of a query: the model's name, and its names */
    pgmb_result_writer *writer;
    pgmb_piece piece;
    pgmb_arena arena;
} writing;

static pgmb_status take_names(writing *job, const pgmb_model *model, pgmb_error *err)
{
    job->named.model = model && model->name ? model->name : "model";
    if (!model || job->result->answers.count == 0)
        return PGMB_OK;
    if (model != job->result->model)
        return pgmb_fail(err, PGMB_ERROR, "the result is that of another model");
    if (!pgmb_record_set_model(&job->named, model, &job->arena))
        return pgmb_fail_memory(err);
    return PGMB_OK;
}

static pgmb_record named_record(const writing *job, size_t index)
{
    pgmb_record room;
    pgmb_record record = *pgmb_result_record(job->result, index, &room);
    if (!record.model) {
        record.model = job->named.model;
        record.graph = job->named.graph;
        pgmb_record_share_names(&record, &job->named);
    }
    return record;
}

static pgmb_status write_group(writing *job, size_t first, size_t count, pgmb_record *group,
                               pgmb_error *err)
{
    for (size_t i = 0; i < count; i++)
        group[i] = named_record(job, first + i);
    PGMB_TRY(pgmb_piece_prepare(&job->piece, &job->output, group, count, err));
    return pgmb_result_writer_append(job->writer, job->piece.bytes.bytes, job->piece.bytes.size,
                                     err);
}

static bool has_answers(const pgmb_result *result)
{
    for (size_t i = 0; i < pgmb_result_count(result); i++)
        if (pgmb_status_is_answer(pgmb_result_status(result, i)))
            return true;
    return false;
}

static pgmb_status write_all(writing *job, pgmb_error *err)
{
    size_t count = pgmb_result_count(job->result);
    pgmb_record *group = pgmb_arena_alloc(&job->arena, PGMB_CASE_BLOCK, sizeof *group);
    if (!group)
        return pgmb_fail_memory(err);
    if (count > 0)
        group[0] = named_record(job, 0);
    PGMB_TRY(pgmb_output_resolve_for(&job->output, count > 0 ? group : NULL, &job->arena, err));
    PGMB_TRY(pgmb_check_output(job->output.path, NULL, 0, err));
    if (!has_answers(job->result))
        PGMB_TRY(pgmb_spare_answers(&job->output, err));
    PGMB_TRY(pgmb_result_writer_open(&job->output, &job->writer, err));
    for (size_t first = 0; first < count; first += PGMB_CASE_BLOCK)
        PGMB_TRY(write_group(job, first, PGMB_MIN(count - first, PGMB_CASE_BLOCK), group, err));
    return pgmb_result_writer_finish(job->writer, err);
}

pgmb_status pgmb_result_write(const pgmb_result *result, const pgmb_model *model,
                              const pgmb_output_options *output, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    if (!output->path)
        return pgmb_fail(err, PGMB_ERROR, "the output has no path");
    writing job = {result, .output = pgmb_output_of(output)};
    pgmb_status status = take_names(&job, model, err);
    if (status == PGMB_OK)
        status = write_all(&job, err);
    pgmb_result_writer_free(job.writer);
    pgmb_piece_free(&job.piece);
    pgmb_arena_free(&job.arena);
    return status;
}
