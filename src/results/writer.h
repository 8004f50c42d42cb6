/* Writing results. Workers turn groups of records into pieces, in parallel, which is the costly
 * part; one thread at a time appends the pieces in input order. */
#ifndef PGMB_RESULTS_WRITER_H
#define PGMB_RESULTS_WRITER_H

#include "io/sink.h"
#include "pgmbatch_batch.h"
#include "results/record.h"

typedef struct pgmb_result_format pgmb_result_format;
typedef struct pgmb_result_writer pgmb_result_writer;

/* Ends with NULL. */
extern const char *const pgmb_result_format_names[];

typedef struct pgmb_output {
    /* What the user asked for. */
    const char *path;              /* NULL or "-" for stdout; a directory for the format "uai" */
    const char *format_name;       /* NULL to go by the suffix */
    bool wide;                     /* a row per case */
    bool force;                    /* "uai" may replace files */
    bool resuming;                 /* "uai" accepts a file that already holds what it would write */
    unsigned tasks;                /* pgmb_task bits */
    pgmb_texts kept_columns;       /* their names, for the header of a table */
    struct pgmb_record_list *kept; /* if set, the records go here instead of to a file */

    /* What pgmb_output_resolve makes of it. */
    const pgmb_result_format *format;
    pgmb_compression compression;
    bool is_readable; /* pgmb_result_reader_open takes it */
} pgmb_output;

static inline pgmb_output pgmb_output_of(const pgmb_output_options *options)
{
    return (pgmb_output){options->path, options->format, options->wide, options->force,
                         .resuming = options->resume};
}

/* Touches no file. A failure is bad usage. */
pgmb_status pgmb_output_resolve(pgmb_output *output, pgmb_error *err);

/* The same where the tasks are not known, given the first record or NULL. The output borrows from
 * the arena. */
pgmb_status pgmb_output_resolve_for(pgmb_output *output, const pgmb_record *first,
                                    pgmb_arena *arena, pgmb_error *err);

/* One per worker, zeroed at first and then reused. */
typedef struct pgmb_piece {
    pgmb_sink bytes; /* what to append; any writer of the same output and build takes it */
    pgmb_sink plain; /* before compression */
    pgmb_sink captions;
    const pgmb_deadline *deadline; /* for preparing a large piece; may be NULL */
} pgmb_piece;

void pgmb_piece_free(pgmb_piece *piece);

/* Replaces piece->bytes. A group is any run of consecutive records. It needs no writer, and threads
 * may call it at once. Fails only if memory or the piece's time runs out. */
pgmb_status pgmb_piece_prepare(pgmb_piece *piece, const pgmb_output *output,
                               const pgmb_record *records, size_t count, pgmb_error *err);

/* Nothing appears under the output's name until it is finished. Borrows `output`. */
pgmb_status pgmb_result_writer_open(const pgmb_output *output, pgmb_result_writer **writer,
                                    pgmb_error *err);
/* `piece` must start at a multiple of 8 bytes. After a failure, only free the writer. */
pgmb_status pgmb_result_writer_append(pgmb_result_writer *writer, const void *piece, size_t size,
                                      pgmb_error *err);
pgmb_status pgmb_result_writer_finish(pgmb_result_writer *writer, pgmb_error *err);
/* Why appending to a plain stream has failed, or 0. Accepts NULL. */
int pgmb_result_writer_errno(const pgmb_result_writer *writer);
/* Discards an output that was not finished. Accepts NULL. */
void pgmb_result_writer_free(pgmb_result_writer *writer);

#endif
