#include "io/sink.h"

#include "base/array.h"
#include "base/error.h"
#include "io/numbers.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_BYTES = 4 << 10,
    /* A file's buffer is written out at about this size, compressed as one block. */
    FLUSH_BYTES = 1 << 20
};

static void note_failure(pgmb_sink *sink, int failure)
{
    if (!sink->failure)
        sink->failure = failure;
}

static void write_out(pgmb_sink *sink, const char *bytes, size_t size)
{
    while (size > 0 && !sink->failure) {
        ssize_t written = write(sink->file.descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            sink->failure = errno;
        }
    }
}

pgmb_status pgmb_sink_open(pgmb_sink *sink, const char *path, pgmb_compression compression,
                           pgmb_error *err)
{
    *sink = (pgmb_sink){.compression = compression};
    return pgmb_atomic_open(&sink->file, path, err);
}

static void write_out_compressed(pgmb_sink *sink)
{
    pgmb_sink packed = {0};
    pgmb_sink_compress(&packed, sink->compression, sink->bytes, sink->size);
    note_failure(sink, packed.failure);
    write_out(sink, packed.bytes, packed.size);
    free(packed.bytes);
}

void pgmb_sink_flush(pgmb_sink *sink)
{
    /* Even an empty compressed file needs one block. */
    if (!sink->file.name || (sink->size == 0 && sink->has_flushed))
        return;
    if (sink->compression != PGMB_PLAIN)
        write_out_compressed(sink);
    else
        write_out(sink, sink->bytes, sink->size);
    sink->flushed_size += sink->size;
    sink->size = 0;
    sink->has_flushed = true;
}

char *pgmb_sink_reserve(pgmb_sink *sink, size_t size)
{
    if (sink->bytes && size <= sink->capacity - sink->size)
        return sink->bytes + sink->size;
    if (sink->capacity >= FLUSH_BYTES) {
        pgmb_sink_flush(sink);
        pgmb_atomic_write_back(&sink->file);
    }
    size_t wanted = PGMB_MAX(sink->size + size, FIRST_BYTES);
    if (wanted > sink->capacity && !pgmb_array_grow(&sink->bytes, &sink->capacity, wanted, 1))
        note_failure(sink, ENOMEM);
    return sink->failure ? NULL : sink->bytes + sink->size;
}

void pgmb_sink_write(pgmb_sink *sink, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && pgmb_sink_goes_on(sink);) {
        size_t piece = PGMB_MIN(size - done, FLUSH_BYTES);
        char *room = pgmb_sink_reserve(sink, piece);
        if (!room)
            return;
        memcpy(room, (const char *)bytes + done, piece);
        sink->size += piece;
        done += piece;
    }
}

void pgmb_sink_text(pgmb_sink *sink, const char *text)
{
    pgmb_sink_write(sink, text, strlen(text));
}

void pgmb_sink_printf(pgmb_sink *sink, const char *format, ...)
{
    /* The first attempt finds the length, if the text does not fit. */
    for (size_t size = 1; pgmb_sink_reserve(sink, size);) {
        size_t room = sink->capacity - sink->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(sink->bytes + sink->size, room, format, arguments);
        va_end(arguments);
        if (length < 0) {
            note_failure(sink, errno);
            return;
        }
        if ((size_t)length < room) {
            sink->size += (size_t)length;
            return;
        }
        size = (size_t)length + 1;
    }
}

void pgmb_sink_unsigned(pgmb_sink *sink, uint64_t value)
{
    char *room = pgmb_sink_reserve(sink, PGMB_NUMBER_SIZE);
    if (room)
        sink->size += (size_t)(pgmb_print_unsigned(room, value) - room);
}

void pgmb_sink_double(pgmb_sink *sink, double value)
{
    char *room = pgmb_sink_reserve(sink, PGMB_NUMBER_SIZE);
    if (room)
        sink->size += (size_t)(pgmb_print_double(room, value) - room);
}

/* Quicker than pgmb_sink_text for a byte or two. */
static void separate(pgmb_sink *sink, const char *separator)
{
    for (; *separator; separator++)
        pgmb_sink_char(sink, *separator);
}

void pgmb_sink_doubles(pgmb_sink *sink, const double *values, size_t count, const char *separator)
{
    for (size_t i = 0; i < count && pgmb_sink_goes_on(sink); i++) {
        separate(sink, i ? separator : "");
        pgmb_sink_double(sink, values[i]);
    }
}

void pgmb_sink_indices(pgmb_sink *sink, const uint32_t *values, size_t count, const char *separator)
{
    for (size_t i = 0; i < count && pgmb_sink_goes_on(sink); i++) {
        separate(sink, i ? separator : "");
        pgmb_sink_unsigned(sink, values[i]);
    }
}

pgmb_status pgmb_sink_check(const pgmb_sink *sink, pgmb_error *err)
{
    if (sink->failure == ENOMEM)
        return pgmb_fail_memory(err);
    if (sink->failure)
        return pgmb_fail_at(err, sink->file.name, 0, "cannot write: %s", strerror(sink->failure));
    return PGMB_OK;
}

pgmb_status pgmb_sink_commit(pgmb_sink *sink, pgmb_error *err)
{
    pgmb_sink_flush(sink);
    pgmb_status status = pgmb_sink_check(sink, err);
    if (status == PGMB_OK)
        status = pgmb_atomic_commit(&sink->file, err);
    pgmb_sink_free(sink);
    return status;
}

void pgmb_sink_free(pgmb_sink *sink)
{
    pgmb_atomic_discard(&sink->file);
    free(sink->bytes);
    *sink = (pgmb_sink){0};
}
