#include "io/archive_cursor.h"

#include "base/array.h"
#include "base/error.h"
#include "io/compression.h"
#include "io/stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 64 << 10
};

struct pgmb_archive_cursor {
    struct archive *reader;
    size_t position;
    locale_t utf8;       /* libarchive gives names in the encoding of the locale */
    int descriptor;      /* of a plain file, in which libarchive seeks; or -1 */
    pgmb_stream *stream; /* of a compressed one */
    char block[BLOCK_BYTES];
};

static la_ssize_t feed_reader(struct archive *reader, void *context, const void **bytes)
{
    pgmb_archive_cursor *cursor = context;
    pgmb_error err;
    size_t n_read;
    *bytes = cursor->block;
    if (pgmb_stream_read(cursor->stream, cursor->block, BLOCK_BYTES, &n_read, &err) == PGMB_OK)
        return (la_ssize_t)n_read;
    archive_set_error(reader, EIO, "%s", err.message);
    return -1;
}

static pgmb_status fail_reading(const pgmb_archive_cursor *cursor, pgmb_error *err)
{
    if (archive_errno(cursor->reader) == ENOMEM)
        return pgmb_fail_memory(err);
    const char *cause = archive_error_string(cursor->reader);
    cause = cause ? cause : "it is damaged";
    return pgmb_fail(err, PGMB_ERROR, "cannot read the archive: %.*s", (int)strcspn(cause, "\n"),
                     cause);
}

static bool is_compressed(int descriptor)
{
    char head[PGMB_COMPRESSION_MARK_BYTES];
    ssize_t size = pread(descriptor, head, sizeof head, 0);
    return size > 0 && pgmb_compression_of(head, (size_t)size) != PGMB_PLAIN;
}

static pgmb_status start_reader(pgmb_archive_cursor *cursor, pgmb_error *err)
{
    archive_read_support_format_tar(cursor->reader);
    archive_read_support_format_zip(cursor->reader);
    /* As after `cat a.tar b.tar`, whose second half would otherwise be dropped unseen. */
    archive_read_set_format_option(cursor->reader, "tar", "read_concatenated_archives", "1");
    int result, descriptor = cursor->descriptor;
    if (is_compressed(descriptor)) {
        cursor->descriptor = -1;
        PGMB_TRY(pgmb_stream_from_descriptor(descriptor, NULL, &cursor->stream, err));
        result = archive_read_open(cursor->reader, cursor, NULL, feed_reader, NULL);
    } else {
        result = archive_read_open_fd(cursor->reader, descriptor, BLOCK_BYTES);
    }
    return result == ARCHIVE_OK ? PGMB_OK : fail_reading(cursor, err);
}

pgmb_status pgmb_archive_cursor_open(const char *path, pgmb_archive_cursor **cursor,
                                     pgmb_error *err)
{
    pgmb_archive_cursor *fresh = *cursor = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    fresh->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (fresh->descriptor < 0)
        return pgmb_fail(err, PGMB_ERROR, "cannot read: %s", strerror(errno));
    fresh->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    fresh->reader = archive_read_new();
    if (!fresh->reader)
        return pgmb_fail_memory(err);
    return start_reader(fresh, err);
}

void pgmb_archive_cursor_close(pgmb_archive_cursor *cursor)
{
    if (!cursor)
        return;
    archive_read_free(cursor->reader);
    pgmb_stream_close(cursor->stream);
    if (cursor->descriptor >= 0)
        close(cursor->descriptor);
    if (cursor->utf8)
        freelocale(cursor->utf8);
    free(cursor);
}

/* The checksum of a compressed file comes after the end of the archive in it. */
static pgmb_status read_to_end(pgmb_archive_cursor *cursor, pgmb_error *err)
{
    for (size_t n_read = BLOCK_BYTES; cursor->stream && n_read == BLOCK_BYTES;)
        PGMB_TRY(pgmb_stream_read(cursor->stream, cursor->block, BLOCK_BYTES, &n_read, err));
    return PGMB_OK;
}

static pgmb_archive_header describe(struct archive_entry *entry)
{
    pgmb_archive_header header = {archive_entry_pathname(entry), archive_entry_symlink(entry),
                                  .size = SIZE_MAX};
    header.is_symbolic = header.link;
    if (!header.link)
        header.link = archive_entry_hardlink(entry);
    header.is_file = header.link || archive_entry_filetype(entry) == AE_IFREG;
    if (archive_entry_size_is_set(entry))
        header.size = (size_t)archive_entry_size(entry);
    return header;
}

pgmb_status pgmb_archive_cursor_next(pgmb_archive_cursor *cursor, pgmb_archive_header *header,
                                     pgmb_error *err)
{
    struct archive_entry *entry;
    locale_t own = uselocale(cursor->utf8);
    int result = archive_read_next_header(cursor->reader, &entry);
    bool has_entry = result == ARCHIVE_OK || result == ARCHIVE_WARN;
    *header = has_entry ? describe(entry) : (pgmb_archive_header){0};
    uselocale(own);
    cursor->position++;
    if (result == ARCHIVE_EOF)
        return read_to_end(cursor, err);
    return header->name ? PGMB_OK : fail_reading(cursor, err);
}

size_t pgmb_archive_cursor_position(const pgmb_archive_cursor *cursor)
{
    return cursor->position;
}

pgmb_status pgmb_archive_cursor_read(pgmb_archive_cursor *cursor, char *room, size_t size,
                                     size_t *n_read, pgmb_error *err)
{
    la_ssize_t count = archive_read_data(cursor->reader, room, size);
    *n_read = (size_t)PGMB_MAX(count, 0);
    return count < 0 ? fail_reading(cursor, err) : PGMB_OK;
}
