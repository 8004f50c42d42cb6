#include "results/writer.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "io/path.h"
#include "results/format.h"
#include "results/grid.h"
#include "results/pack.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const pgmb_result_format *const formats[] = {
    &pgmb_results_text, &pgmb_results_jsonl, &pgmb_results_csv, &pgmb_results_tsv,
    &pgmb_results_hdf5, &pgmb_results_uai,   &pgmb_results_dot,
};

const char *const pgmb_result_format_names[] = {"text", "jsonl", "csv", "tsv",
                                                "hdf5", "uai",   "dot", NULL};

struct pgmb_result_writer {
    const pgmb_output *output;
    pgmb_sink stream;
    void *state; /* the assembler's */
    pgmb_arena unpacked;
};

/* A format answers to its name and to its suffixes, each with or without ".gz" or the like. */
static bool is_called(const char *known, const char *name)
{
    size_t length = pgmb_path_plain_length(name);
    return strlen(known) == length && strncasecmp(known, name, length) == 0;
}

static bool is_chosen(const pgmb_result_format *format, const pgmb_output *output)
{
    const char *name = output->format_name;
    bool chosen = name && is_called(format->name, name);
    for (size_t i = 0; i < PGMB_COUNT(format->suffixes) && format->suffixes[i]; i++) {
        const char *suffix = format->suffixes[i];
        chosen |= name ? is_called(suffix + 1, name) : pgmb_path_has_suffix(output->path, suffix);
    }
    return chosen;
}

static pgmb_status choose_format(pgmb_output *output, pgmb_error *err)
{
    output->format = output->kept ? &pgmb_results_kept : NULL;
    if (!output->format && !output->format_name && pgmb_path_is_stream(output->path))
        output->format = &pgmb_results_text;
    for (size_t i = 0; i < PGMB_COUNT(formats) && !output->format; i++) {
        if (is_chosen(formats[i], output))
            output->format = formats[i];
    }
    if (output->format)
        return PGMB_OK;
    if (output->format_name)
        return pgmb_fail(err, PGMB_ERROR,
                         "%s: '%s' is not one of text, jsonl, csv, tsv, hdf5, uai, dot",
                         pgmb_option_name("output.format"), output->format_name);
    return pgmb_fail(
        err, PGMB_ERROR,
        "%s: the suffix names no result format; use .h5, .jsonl, .csv, .tsv, .txt or .dot "
        "(all but .h5 also with .gz, .xz, .bz2 or .zst), or give %s",
        output->path, pgmb_option_name("output.format"));
}

static pgmb_status check_destination(const pgmb_output *output, pgmb_error *err)
{
    const unsigned uai_tasks = PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_MAP | PGMB_TASK_MMAP;
    bool is_uai = output->format == &pgmb_results_uai;
    if (output->format == &pgmb_results_dot && output->tasks && !(output->tasks & PGMB_TASK_MAR))
        return pgmb_fail(err, PGMB_ERROR, "a drawing shows marginals, so it needs the task mar");
    if (!is_uai && output->format != &pgmb_results_hdf5)
        return PGMB_OK;
    if (pgmb_path_is_stream(output->path))
        return pgmb_fail(err, PGMB_ERROR, "the format %s needs %s %s", output->format->name,
                         pgmb_option_name("output.path"), is_uai ? "DIR" : "FILE");
    if (output->compression != PGMB_PLAIN)
        return pgmb_fail(err, PGMB_ERROR, "the format %s cannot be compressed",
                         output->format->name);
    if (is_uai && (output->tasks & ~uai_tasks))
        return pgmb_fail(err, PGMB_ERROR,
                         "the format uai holds only the tasks pr, mar, map and mmap; use .jsonl");
    return PGMB_OK;
}

pgmb_status pgmb_output_resolve(pgmb_output *output, pgmb_error *err)
{
    if (!output->path)
        output->path = "-";
    PGMB_TRY(choose_format(output, err));
    if (output->wide && !output->format->wide)
        return pgmb_fail(err, PGMB_ERROR, "%s is for CSV and TSV; give %s FILE.csv or %s",
                         pgmb_option_name("wide"), pgmb_option_name("output.path"),
                         pgmb_option_name("output.format"));
    if (output->format->wide && (output->wide || output->tasks == PGMB_TASK_SAMPLE))
        output->format = output->format->wide;
    output->compression = pgmb_path_compression(output->path);
    if (output->compression == PGMB_PLAIN && output->format_name)
        output->compression = pgmb_path_compression(output->format_name);
    output->is_readable = output->format->is_readable;
    return check_destination(output, err);
}

/* Sampling finds log Z on its way. */
static bool holds_only_samples(const pgmb_record *record)
{
    size_t n_answers = 0;
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        pgmb_grid grid;
        n_answers += pgmb_grid_open(&grid, &pgmb_fields[f], record);
    }
    return record->answer.samples.offsets && n_answers - record->answer.log_z.present == 1;
}

pgmb_status pgmb_output_resolve_for(pgmb_output *output, const pgmb_record *first,
                                    pgmb_arena *arena, pgmb_error *err)
{
    pgmb_texts pairs = first ? first->kept_columns : (pgmb_texts){0};
    output->kept_columns =
        (pgmb_texts){pgmb_arena_texts(arena, pairs.values, pairs.count, 2), pairs.count};
    if (!output->kept_columns.values)
        return pgmb_fail_memory(err);
    if (first && holds_only_samples(first))
        output->tasks = PGMB_TASK_SAMPLE;
    PGMB_TRY(pgmb_output_resolve(output, err));
    if (output->format == &pgmb_results_dot && first && !first->graph)
        return pgmb_fail(err, PGMB_ERROR,
                         "a drawing needs the model, which stored results lack; solve the model "
                         "again with this output");
    return PGMB_OK;
}

void pgmb_piece_free(pgmb_piece *piece)
{
    pgmb_sink_free(&piece->bytes);
    pgmb_sink_free(&piece->plain);
    pgmb_sink_free(&piece->captions);
}

static void restart(pgmb_sink *sink, const pgmb_deadline *deadline)
{
    sink->size = sink->size_at_last_look = 0;
    sink->deadline = deadline;
}

pgmb_status pgmb_piece_prepare(pgmb_piece *piece, const pgmb_output *output,
                               const pgmb_record *records, size_t count, pgmb_error *err)
{
    const pgmb_result_format *format = output->format;
    bool compress = output->compression == PGMB_GZIP && !format->assembler;
    pgmb_render render = {output, compress ? &piece->plain : &piece->bytes, &piece->captions};
    restart(&piece->bytes, piece->deadline);
    restart(&piece->plain, piece->deadline);
    if (format->render)
        format->render(&render, records, count);
    else
        pgmb_pack(records, count, render.out);
    if (compress && piece->plain.size > 0 && !piece->plain.failure)
        pgmb_sink_compress(&piece->bytes, PGMB_GZIP, piece->plain.bytes, piece->plain.size);
    if (!piece->bytes.failure && !piece->plain.failure && !piece->captions.failure)
        return PGMB_OK;
    bool is_late = piece->bytes.failure == ETIMEDOUT || piece->plain.failure == ETIMEDOUT;
    const pgmb_deadline *deadline = piece->deadline;
    pgmb_piece_free(piece);
    if (is_late)
        return pgmb_deadline_check(deadline, err);
    return pgmb_fail_memory(err);
}

/* Pieces come gzipped, so the sink itself is then a plain one. Even an empty header is written,
 * since a gzip file needs at least one member. The other compressions need longer texts than a
 * piece. */
static pgmb_status open_stream(pgmb_sink *stream, const pgmb_output *output, pgmb_error *err)
{
    bool is_gzip = output->compression == PGMB_GZIP;
    PGMB_TRY(pgmb_sink_open(stream, output->path, is_gzip ? PGMB_PLAIN : output->compression, err));
    pgmb_sink header = {0};
    if (output->format->write_header)
        output->format->write_header(output, is_gzip ? &header : stream);
    if (is_gzip)
        pgmb_sink_compress(stream, PGMB_GZIP, header.bytes ? header.bytes : "", header.size);
    pgmb_status status = pgmb_sink_check(header.failure ? &header : stream, err);
    pgmb_sink_free(&header);
    return status;
}

pgmb_status pgmb_result_writer_open(const pgmb_output *output, pgmb_result_writer **writer,
                                    pgmb_error *err)
{
    const pgmb_assembler *assembler = output->format->assembler;
    pgmb_result_writer *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    fresh->output = output;
    fresh->state = assembler ? calloc(1, assembler->state_size) : NULL;

    pgmb_status status;
    if (!assembler)
        status = open_stream(&fresh->stream, output, err);
    else if (fresh->state)
        status = assembler->open(fresh->state, output, err);
    else
        status = pgmb_fail_memory(err);
    if (status == PGMB_OK)
        *writer = fresh;
    else
        pgmb_result_writer_free(fresh);
    return status;
}

pgmb_status pgmb_result_writer_append(pgmb_result_writer *writer, const void *piece, size_t size,
                                      pgmb_error *err)
{
    const pgmb_assembler *assembler = writer->output->format->assembler;
    if (!assembler) {
        pgmb_sink_write(&writer->stream, piece, size);
        /* Someone may be watching. */
        if (!writer->stream.file.temporary_path)
            pgmb_sink_flush(&writer->stream);
        return pgmb_sink_check(&writer->stream, err);
    }
    if (assembler->append)
        return assembler->append(writer->state, piece, size, err);

    pgmb_record *records;
    size_t count;
    pgmb_arena_reset(&writer->unpacked);
    PGMB_TRY(pgmb_unpack(piece, size, &writer->unpacked, &records, &count, err));
    return assembler->append_records(writer->state, records, count, err);
}

pgmb_status pgmb_result_writer_finish(pgmb_result_writer *writer, pgmb_error *err)
{
    const pgmb_assembler *assembler = writer->output->format->assembler;
    if (assembler)
        return assembler->finish ? assembler->finish(writer->state, err) : PGMB_OK;
    /* A blank line tells a shard without records from a file that has lost its content. */
    pgmb_sink *stream = &writer->stream;
    if (stream->file.temporary_path && stream->size + stream->flushed_size == 0)
        pgmb_sink_char(stream, '\n');
    return pgmb_sink_commit(stream, err);
}

int pgmb_result_writer_errno(const pgmb_result_writer *writer)
{
    return writer ? writer->stream.failure : 0;
}

void pgmb_result_writer_free(pgmb_result_writer *writer)
{
    if (!writer)
        return;
    if (writer->state && writer->output->format->assembler->release)
        writer->output->format->assembler->release(writer->state);
    pgmb_sink_free(&writer->stream);
    pgmb_arena_free(&writer->unpacked);
    free(writer->state);
    free(writer);
}
