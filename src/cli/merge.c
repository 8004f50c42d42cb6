#include "cli/cli.h"

#include "batch/answered.h"
#include "batch/guard.h"
#include "cli/scores.h"
#include "infer/infer.h"
#include "results/fields.h"
#include "results/record_list.h"
#include "results/shards.h"
#include "results/writer.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    GROUP_BYTES = 256 << 10 /* of records that are written together: enough to compress well */
};

_Static_assert((int)PGMB_SHARD_BLOCK == (int)PGMB_CASE_BLOCK, "shards are dealt whole blocks");

/* Those of `run` but a drawing, which needs the model. */
static const char *const format_names[] = {"text", "jsonl", "csv", "tsv", "hdf5", "uai", NULL};

typedef struct merger {
    pgmb_output output;
    bool is_partial;
    bool is_quiet;
    bool has_answers;
    pgmb_shards *inputs;
    pgmb_result_writer *writer;
    pgmb_record_list group;
    size_t group_bytes;
    pgmb_piece piece;
    cli_score_reader scores;
    pgmb_arena arena;
} merger;

static pgmb_status write_group(merger *merge, pgmb_error *err)
{
    pgmb_piece *piece = &merge->piece;
    if (merge->group.records.count == 0)
        return PGMB_OK;
    PGMB_TRY(pgmb_piece_prepare(piece, &merge->output, merge->group.records.items,
                                merge->group.records.count, err));
    pgmb_record_list_clear(&merge->group);
    merge->group_bytes = 0;
    return pgmb_result_writer_append(merge->writer, piece->bytes.bytes, piece->bytes.size, err);
}

/* Roughly, in bytes. The cases of a model share its names. */
static size_t size_of(const pgmb_record *record)
{
    size_t size = 0;
    for (const pgmb_field *field = pgmb_fields; field < pgmb_fields + PGMB_N_FIELDS; field++) {
        pgmb_field_value value;
        if (pgmb_field_get_stored(field, record, &value))
            size += (value.n_elements + 1) * pgmb_element_size(field->element);
    }
    return size;
}

static pgmb_status add_record(merger *merge, const pgmb_record *record, pgmb_error *err)
{
    PGMB_TRY(pgmb_record_list_add(&merge->group, record, err));
    if (merge->group.records.count > 1) /* the first has the names, and alone would fill a group */
        merge->group_bytes += size_of(record);
    return merge->group_bytes < GROUP_BYTES ? PGMB_OK : write_group(merge, err);
}

/* All inputs are open at once, and a job array can have more shards than the usual 1024 files. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static pgmb_status merge_all(merger *merge, cli_operands paths, pgmb_error *err)
{
    allow_many_files();
    merge->group.drops_shard_marks = !merge->is_partial;
    PGMB_TRY(pgmb_shards_open(paths.items, paths.count, merge->is_partial, &merge->inputs, err));
    const pgmb_record *record;
    PGMB_TRY(pgmb_shards_next(merge->inputs, &record, err));
    PGMB_TRY(pgmb_output_resolve_for(&merge->output, record, &merge->arena, err));
    PGMB_TRY(pgmb_result_writer_open(&merge->output, &merge->writer, err));
    while (record) {
        merge->has_answers |= pgmb_status_is_answer(record->answer.status);
        if (!merge->is_quiet)
            PGMB_TRY(cli_scores_read(&merge->scores, record, err));
        PGMB_TRY(add_record(merge, record, err));
        PGMB_TRY(pgmb_shards_next(merge->inputs, &record, err));
    }
    PGMB_TRY(write_group(merge, err));
    if (!merge->is_quiet && pgmb_shards_remark(merge->inputs))
        cli_message("%s", pgmb_shards_remark(merge->inputs));
    if (!merge->has_answers)
        PGMB_TRY(pgmb_spare_answers(&merge->output, err));
    return pgmb_result_writer_finish(merge->writer, err);
}

int pgmb_command_merge(int argc, char **argv)
{
    merger merge = {0};
    const cli_option options[] = {
        {"output", 'o', "FILE",
         "write to FILE: .h5, or .jsonl, .csv, .tsv or .txt, each also with .gz (default: text on "
         "standard output)",
         .text = &merge.output.path},
        {"format", 0, "NAME", "the output's format, whatever its suffix",
         .text = &merge.output.format_name, .choices = format_names},
        {"wide", 0, NULL, "in CSV and TSV, a row per case", .flag = &merge.output.wide},
        {"force", 0, NULL, "go on although earlier answers would be lost",
         .flag = &merge.output.force},
        {"partial", 0, NULL, "go on although shards are missing", .flag = &merge.is_partial},
        {"quiet", 'q', NULL, "no scores, and no note on shards without records",
         .flag = &merge.is_quiet},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "merge [options] RESULTS...",
        .description = "Join the shards of a run, change the format of results, or print them.\n"
                       "RESULTS are HDF5 or JSON Lines files; - is JSON Lines on standard input.",
        .options = options,
        .min_operands = 1,
    };
    cli_operands paths = cli_parse(&syntax, argc, argv);
    pgmb_error err;
    if (pgmb_output_resolve(&merge.output, &err) != PGMB_OK ||
        pgmb_check_output(merge.output.path, paths.items, paths.count, &err) != PGMB_OK)
        return cli_usage_error("%s", err.message);

    pgmb_status status = merge_all(&merge, paths, &err);
    cli_scores_end_reading(&merge.scores);
    if (status == PGMB_OK)
        cli_scores_print();
    pgmb_result_writer_free(merge.writer);
    pgmb_shards_free(merge.inputs);
    pgmb_piece_free(&merge.piece);
    pgmb_arena_free(&merge.arena);
    pgmb_record_list_free(&merge.group);
    return status == PGMB_OK ? CLI_SUCCESS : cli_fail(&err);
}
