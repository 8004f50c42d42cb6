#include "io/stream.h"

#include "base/array.h"
#include "base/error.h"
#include "io/compression.h"

#include <archive.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 64 << 10,
    FIRST_READ_BYTES = 4 << 10,   /* many a caller wants only the start */
    LARGEST_STEP_BYTES = 4 << 20, /* between two looks at the deadline */
    PIPE_WAIT_MILLISECONDS = 50
};

typedef struct gzip_reader {
    struct inflate_state state;
    struct isal_gzip_header header;
    enum {
        BETWEEN_MEMBERS,
        IN_HEADER,
        IN_DATA
    } place;
} gzip_reader;

struct pgmb_stream {
    pgmb_supplier supplier; /* zeroed if all the bytes are pending from the start */
    const pgmb_deadline *deadline;
    int descriptor;
    const char *pending; /* stored bytes that have been supplied, but not yet used */
    size_t n_pending;
    char *buffer;
    bool is_started, is_empty, is_exhausted, has_ended;
    pgmb_compression compression;
    gzip_reader *gzip;
    struct archive *filter;    /* for every other compression */
    pgmb_status supply_status; /* these two carry a supplier's failure past libarchive */
    pgmb_error supply_error;
};

/* ---- Stored bytes ---- */

static pgmb_status read_descriptor(void *context, char *room, size_t size, size_t *n_read,
                                   pgmb_error *err)
{
    const pgmb_stream *stream = context;
    for (;;) {
        if (poll(&(struct pollfd){stream->descriptor, POLLIN, 0}, 1, PIPE_WAIT_MILLISECONDS) > 0) {
            ssize_t count = read(stream->descriptor, room, size);
            *n_read = (size_t)PGMB_MAX(count, 0);
            if (count >= 0)
                return PGMB_OK;
            if (errno != EINTR && errno != EAGAIN)
                return pgmb_fail(err, PGMB_ERROR, "cannot read: %s", strerror(errno));
        }
        PGMB_TRY(pgmb_deadline_check(stream->deadline, err));
    }
}

static void close_descriptor(void *context)
{
    close(((pgmb_stream *)context)->descriptor);
}

static pgmb_status supply(pgmb_stream *stream, char *room, size_t size, size_t *n_read,
                          pgmb_error *err)
{
    *n_read = 0;
    if (stream->is_exhausted)
        return PGMB_OK;
    PGMB_TRY(stream->supplier.read(stream->supplier.context, room, size, n_read, err));
    stream->is_exhausted = *n_read == 0;
    return PGMB_OK;
}

/* Afterwards nothing is pending only at the end. */
static pgmb_status refill(pgmb_stream *stream, pgmb_error *err)
{
    PGMB_TRY(pgmb_deadline_check(stream->deadline, err));
    if (stream->n_pending > 0 || stream->is_exhausted)
        return PGMB_OK;
    stream->pending = stream->buffer;
    return supply(stream, stream->buffer, BUFFER_BYTES, &stream->n_pending, err);
}

static void use(pgmb_stream *stream, size_t count)
{
    stream->pending += count;
    stream->n_pending -= count;
}

static pgmb_status read_plain(pgmb_stream *stream, char *room, size_t size, size_t *n_read,
                              pgmb_error *err)
{
    if (stream->n_pending == 0)
        return supply(stream, room, size, n_read, err);
    *n_read = PGMB_MIN(size, stream->n_pending);
    memcpy(room, stream->pending, *n_read);
    use(stream, *n_read);
    return PGMB_OK;
}

static pgmb_status fail_damaged(const pgmb_stream *stream, pgmb_error *err)
{
    return pgmb_fail(err, PGMB_ERROR, "the %s data is damaged or cut short",
                     pgmb_codecs[stream->compression].name);
}

/* ---- Gzip ---- */

/* Tapes and tar pad a gzip file with zeros. */
static void start_next_member(pgmb_stream *stream)
{
    while (stream->n_pending > 0 && *stream->pending == '\0')
        use(stream, 1);
    if (stream->n_pending == 0)
        return;
    gzip_reader *gzip = stream->gzip;
    isal_inflate_init(&gzip->state);
    gzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gzip->header = (struct isal_gzip_header){0};
    gzip->place = IN_HEADER;
}

/* Goes as far in a member as the pending bytes and the room allow. False if it is damaged. */
static bool inflate_pending(pgmb_stream *stream, char *room, size_t size, size_t *n_read)
{
    gzip_reader *gzip = stream->gzip;
    struct inflate_state *state = &gzip->state;
    state->next_in = (uint8_t *)stream->pending;
    state->avail_in = (uint32_t)PGMB_MIN(stream->n_pending, LARGEST_STEP_BYTES);
    state->next_out = (uint8_t *)room;
    state->avail_out = (uint32_t)size;
    int result = gzip->place == IN_HEADER ? isal_read_gzip_header(state, &gzip->header)
                                          : isal_inflate(state);
    if (gzip->place == IN_HEADER && result == ISAL_DECOMP_OK)
        gzip->place = IN_DATA;
    else if (state->block_state == ISAL_BLOCK_FINISH)
        gzip->place = BETWEEN_MEMBERS;
    use(stream, (size_t)((const char *)state->next_in - stream->pending));
    *n_read = size - state->avail_out;
    return result == ISAL_DECOMP_OK || result == ISAL_END_INPUT;
}

static pgmb_status read_gzip(pgmb_stream *stream, char *room, size_t size, size_t *n_read,
                             pgmb_error *err)
{
    const gzip_reader *gzip = stream->gzip;
    for (*n_read = 0; *n_read == 0;) {
        PGMB_TRY(refill(stream, err));
        bool is_at_end = stream->n_pending == 0;
        if (gzip->place == BETWEEN_MEMBERS && is_at_end)
            break;
        if (gzip->place == BETWEEN_MEMBERS)
            start_next_member(stream);
        else if (!inflate_pending(stream, room, size, n_read) ||
                 (is_at_end && *n_read == 0 && gzip->place != BETWEEN_MEMBERS))
            return fail_damaged(stream, err);
    }
    return PGMB_OK;
}

/* ---- The others ---- */

static la_ssize_t feed_filter(struct archive *filter, void *context, const void **bytes)
{
    (void)filter;
    pgmb_stream *stream = context;
    stream->supply_status = refill(stream, &stream->supply_error);
    if (stream->supply_status != PGMB_OK)
        return -1;
    size_t count = PGMB_MIN(stream->n_pending, LARGEST_STEP_BYTES);
    *bytes = stream->pending;
    use(stream, count);
    return (la_ssize_t)count;
}

static pgmb_status fail_filter(const pgmb_stream *stream, pgmb_error *err)
{
    if (stream->supply_status != PGMB_OK)
        return pgmb_fail(err, stream->supply_status, "%s", stream->supply_error.message);
    if (archive_errno(stream->filter) == ENOMEM)
        return pgmb_fail_memory(err);
    return fail_damaged(stream, err);
}

static pgmb_status start_filter(pgmb_stream *stream, pgmb_error *err)
{
    struct archive *filter = stream->filter = archive_read_new();
    if (!filter)
        return pgmb_fail_memory(err);
    const pgmb_codec *codec = &pgmb_codecs[stream->compression];
    if (archive_read_support_filter_by_code(filter, codec->filter) != ARCHIVE_OK)
        return pgmb_fail(err, PGMB_ERROR, "libarchive was built without %s", codec->name);
    archive_read_support_format_raw(filter);
    archive_read_support_format_empty(filter);
    if (archive_read_open(filter, stream, NULL, feed_filter, NULL) != ARCHIVE_OK ||
        archive_filter_code(filter, 0) != codec->filter)
        return fail_filter(stream, err);
    struct archive_entry *entry;
    int result = archive_read_next_header(filter, &entry);
    stream->has_ended = result == ARCHIVE_EOF;
    return result == ARCHIVE_OK || stream->has_ended ? PGMB_OK : fail_filter(stream, err);
}

static pgmb_status read_filter(pgmb_stream *stream, char *room, size_t size, size_t *n_read,
                               pgmb_error *err)
{
    la_ssize_t count = archive_read_data(stream->filter, room, size);
    *n_read = (size_t)PGMB_MAX(count, 0);
    return count < 0 || stream->supply_status != PGMB_OK ? fail_filter(stream, err) : PGMB_OK;
}

/* ---- Streams ---- */

static pgmb_status start(pgmb_stream *stream, pgmb_error *err)
{
    stream->is_started = true;
    while (!stream->is_exhausted && stream->n_pending < PGMB_COMPRESSION_MARK_BYTES) {
        size_t n_read;
        PGMB_TRY(
            supply(stream, stream->buffer + stream->n_pending, FIRST_READ_BYTES, &n_read, err));
        stream->n_pending += n_read;
    }
    stream->is_empty = stream->n_pending == 0;
    stream->compression = pgmb_compression_of(stream->pending, stream->n_pending);
    if (stream->compression == PGMB_PLAIN)
        return PGMB_OK;
    if (stream->compression != PGMB_GZIP)
        return start_filter(stream, err);
    stream->gzip = malloc(sizeof *stream->gzip);
    if (!stream->gzip)
        return pgmb_fail_memory(err);
    stream->gzip->place = BETWEEN_MEMBERS;
    return PGMB_OK;
}

pgmb_status pgmb_stream_from_supplier(pgmb_supplier supplier, const pgmb_deadline *deadline,
                                      pgmb_stream **stream, pgmb_error *err)
{
    *stream = malloc(sizeof **stream + BUFFER_BYTES);
    if (!*stream) {
        if (supplier.close)
            supplier.close(supplier.context);
        return pgmb_fail_memory(err);
    }
    char *buffer = (char *)(*stream + 1);
    **stream = (pgmb_stream){supplier, deadline, .pending = buffer, .buffer = buffer};
    return PGMB_OK;
}

pgmb_status pgmb_stream_from_descriptor(int descriptor, const pgmb_deadline *deadline,
                                        pgmb_stream **stream, pgmb_error *err)
{
    pgmb_status status = pgmb_stream_from_supplier((pgmb_supplier){0}, deadline, stream, err);
    if (status != PGMB_OK) {
        close(descriptor);
        return status;
    }
    (*stream)->descriptor = descriptor;
    (*stream)->supplier = (pgmb_supplier){read_descriptor, close_descriptor, *stream};
    return PGMB_OK;
}

pgmb_status pgmb_stream_from_memory(const char *bytes, size_t size, const pgmb_deadline *deadline,
                                    pgmb_stream **stream, pgmb_error *err)
{
    PGMB_TRY(pgmb_stream_from_supplier((pgmb_supplier){0}, deadline, stream, err));
    (*stream)->pending = bytes;
    (*stream)->n_pending = size;
    (*stream)->is_exhausted = true;
    return PGMB_OK;
}

void pgmb_stream_close(pgmb_stream *stream)
{
    if (!stream)
        return;
    archive_read_free(stream->filter);
    free(stream->gzip);
    if (stream->supplier.close)
        stream->supplier.close(stream->supplier.context);
    free(stream);
}

static pgmb_status read_step(pgmb_stream *stream, char *room, size_t size, size_t *n_read,
                             pgmb_error *err)
{
    PGMB_TRY(pgmb_deadline_check(stream->deadline, err));
    if (stream->gzip)
        return read_gzip(stream, room, size, n_read, err);
    if (stream->filter)
        return read_filter(stream, room, size, n_read, err);
    return read_plain(stream, room, size, n_read, err);
}

pgmb_status pgmb_stream_read(pgmb_stream *stream, char *room, size_t size, size_t *n_read,
                             pgmb_error *err)
{
    *n_read = 0;
    if (!stream->is_started)
        PGMB_TRY(start(stream, err));
    while (*n_read < size && !stream->has_ended) {
        size_t count;
        PGMB_TRY(read_step(stream, room + *n_read, PGMB_MIN(size - *n_read, LARGEST_STEP_BYTES),
                           &count, err));
        *n_read += count;
        stream->has_ended = count == 0;
    }
    return PGMB_OK;
}

bool pgmb_stream_is_empty(const pgmb_stream *stream)
{
    return stream->is_empty;
}
