/* JSON Lines, a line at a time. */
#include "results/decoder.h"

#include "base/array.h"
#include "base/error.h"
#include "io/source.h"
#include "model/limits.h"
#include "results/jsonl_record.h"

#include <stdlib.h>
#include <string.h>

enum {
    READ_BYTES = 64 << 10
};

typedef struct jsonl_reader {
    const char *path;
    pgmb_stream *stream;
    size_t line_number;
    PGMB_ARRAY(char) buffer;
    size_t start; /* of what is unread in the buffer */
} jsonl_reader;

static pgmb_status open_jsonl(void *state, const char *path, pgmb_error *err)
{
    jsonl_reader *reader = state;
    reader->path = path;
    if (pgmb_stream_open(path, NULL, &reader->stream, err) != PGMB_OK)
        return pgmb_fail_at(err, path, 0, "%s", err->message);
    return pgmb_array_reserve(&reader->buffer, READ_BYTES) ? PGMB_OK : pgmb_fail_memory(err);
}

static pgmb_status read_more(jsonl_reader *reader, size_t *added, pgmb_error *err)
{
    size_t kept = reader->buffer.count - reader->start;
    if (kept > PGMB_MAX_INFLATED_BYTES)
        return pgmb_fail_at(err, reader->path, reader->line_number,
                            "the line is longer than %zu bytes; keep such results in HDF5",
                            PGMB_MAX_INFLATED_BYTES);
    if (reader->start > 0)
        memmove(reader->buffer.items, reader->buffer.items + reader->start, kept);
    reader->start = 0;
    reader->buffer.count = kept;
    if (!pgmb_array_reserve(&reader->buffer, kept + READ_BYTES + 1))
        return pgmb_fail_memory(err);

    if (pgmb_stream_read(reader->stream, reader->buffer.items + kept, READ_BYTES, added, err) !=
        PGMB_OK)
        return pgmb_fail_at(err, reader->path, 0, "%s", err->message);
    reader->buffer.count += *added;
    return PGMB_OK;
}

/* With its newline, if it has one, or else room for a byte after it. A length of 0 is the end. */
static pgmb_status read_line(jsonl_reader *reader, char **line, size_t *length, pgmb_error *err)
{
    reader->line_number++;
    size_t unsearched = reader->buffer.count - reader->start;
    const char *end;
    for (;;) {
        end = reader->buffer.items + reader->buffer.count;
        const char *newline = memchr(end - unsearched, '\n', unsearched);
        if (newline) {
            end = newline + 1;
            break;
        }
        PGMB_TRY(read_more(reader, &unsearched, err));
        end = reader->buffer.items + reader->buffer.count;
        if (unsearched == 0)
            break;
    }
    *line = reader->buffer.items + reader->start;
    *length = (size_t)(end - *line);
    reader->start += *length;
    return PGMB_OK;
}

static pgmb_status next_jsonl(void *state, pgmb_record *record, pgmb_arena *arena, pgmb_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    jsonl_reader *reader = state;
    char *line = NULL;
    size_t length = 0;
    while (length == 0) {
        PGMB_TRY(read_line(reader, &line, &length, err));
        if (length == 0)
            return PGMB_OK;
        for (; length > 0 && *line && (strchr(" \t\r\n", *line) || strchr(byte_order_mark, *line));
             length--)
            line++;
    }
    if (*line != '{')
        return pgmb_fail_at(err, reader->path, reader->line_number,
                            "not a result record; results are read from HDF5 and JSON Lines");

    length -= line[length - 1] == '\n';
    line[length] = '\0';
    pgmb_status status = pgmb_parse_json_record(line, length, record, arena, err);
    if (status == PGMB_ERROR)
        return pgmb_fail_at(err, reader->path, reader->line_number, "%s", err->message);
    return status;
}

static bool had_no_bytes(void *state)
{
    const jsonl_reader *reader = state;
    return pgmb_stream_is_empty(reader->stream);
}

static void release_jsonl(void *state)
{
    jsonl_reader *reader = state;
    pgmb_stream_close(reader->stream);
    free(reader->buffer.items);
}

const pgmb_decoder pgmb_decoder_jsonl = {
    .state_size = sizeof(jsonl_reader),
    .open = open_jsonl,
    .next = next_jsonl,
    .had_no_bytes = had_no_bytes,
    .release = release_jsonl,
};
