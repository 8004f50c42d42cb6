#include "io/compression.h"

#include "base/array.h"
#include "io/sink.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

/* Digits hardly compress, so higher levels take much longer for a few percent. */
const pgmb_codec pgmb_codecs[] = {
    [PGMB_PLAIN] = {"plain", "", ARCHIVE_FILTER_NONE, NULL},
    [PGMB_GZIP] = {"gzip", ".gz", ARCHIVE_FILTER_GZIP, NULL},
    [PGMB_XZ] = {"xz", ".xz", ARCHIVE_FILTER_XZ, "1"},
    [PGMB_BZIP2] = {"bzip2", ".bz2", ARCHIVE_FILTER_BZIP2, "9"},
    [PGMB_ZSTD] = {"zstd", ".zst", ARCHIVE_FILTER_ZSTD, "1"},
};

enum {
    GZIP_LEVEL = 1,
    LARGEST_GZIP_BYTES = 32 << 20, /* in one member, between two looks at the deadline */
    /* What cannot be compressed is stored, with 5 bytes for each 64K and 18 for the frame. */
    BYTES_PER_ADDED_BYTE = 1 << 10,
    FRAME_BYTES = 64
};

static bool starts_with(const char *bytes, size_t size, const char *mark)
{
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

/* Text could start with "BZh". After it come the level, and then a block or the end. */
static bool is_bzip2(const char *bytes, size_t size)
{
    const size_t after_level = sizeof "BZh9" - 1;
    return size > after_level && starts_with(bytes, size, "BZh") &&
           (starts_with(bytes + after_level, size - after_level, "1A") ||
            starts_with(bytes + after_level, size - after_level, "\027r"));
}

pgmb_compression pgmb_compression_of(const char *bytes, size_t size)
{
    if (starts_with(bytes, size, "\037\213"))
        return PGMB_GZIP;
    if (starts_with(bytes, size, "\3757zXZ"))
        return PGMB_XZ;
    /* The second is the skippable frame that pzstd puts first. */
    if (starts_with(bytes, size, "(\265/\375") || starts_with(bytes, size, "P*M\030"))
        return PGMB_ZSTD;
    return is_bzip2(bytes, size) ? PGMB_BZIP2 : PGMB_PLAIN;
}

static bool write_gzip_member(pgmb_sink *sink, const char *bytes, uint32_t size)
{
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = GZIP_LEVEL;
    stream.gzip_flag = IGZIP_GZIP;
    stream.end_of_stream = true;
    stream.next_in = (uint8_t *)bytes;
    stream.avail_in = size;
    stream.avail_out = size + size / BYTES_PER_ADDED_BYTE + FRAME_BYTES;
    stream.next_out = (uint8_t *)pgmb_sink_reserve(sink, stream.avail_out);
    if (!stream.next_out || isal_deflate_stateless(&stream) != COMP_OK)
        return false;
    sink->size += stream.total_out;
    return true;
}

static bool write_gzip(pgmb_sink *sink, const char *bytes, size_t size)
{
    for (; size > LARGEST_GZIP_BYTES; size -= LARGEST_GZIP_BYTES, bytes += LARGEST_GZIP_BYTES)
        if (!pgmb_sink_goes_on(sink) || !write_gzip_member(sink, bytes, LARGEST_GZIP_BYTES))
            return false;
    return write_gzip_member(sink, bytes, (uint32_t)size);
}

static la_ssize_t pass_to_sink(struct archive *writer, void *sink, const void *bytes, size_t size)
{
    (void)writer;
    pgmb_sink_write(sink, bytes, size);
    return (la_ssize_t)size;
}

static bool start_writer(struct archive *writer, const pgmb_codec *codec, pgmb_sink *sink)
{
    return archive_write_add_filter(writer, codec->filter) == ARCHIVE_OK &&
           archive_write_set_filter_option(writer, NULL, "compression-level", codec->level) ==
               ARCHIVE_OK &&
           archive_write_set_format_raw(writer) == ARCHIVE_OK &&
           archive_write_set_bytes_per_block(writer, 0) == ARCHIVE_OK &&
           archive_write_open(writer, sink, NULL, pass_to_sink, NULL) == ARCHIVE_OK;
}

static bool write_by_libarchive(pgmb_sink *sink, const pgmb_codec *codec, const char *bytes,
                                size_t size)
{
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    bool is_started = writer && entry && start_writer(writer, codec, sink);
    if (is_started)
        archive_entry_set_filetype(entry, AE_IFREG);
    bool is_written = is_started && archive_write_header(writer, entry) == ARCHIVE_OK &&
                      archive_write_data(writer, bytes, size) == (la_ssize_t)size &&
                      archive_write_close(writer) == ARCHIVE_OK;
    archive_entry_free(entry);
    archive_write_free(writer);
    return is_written;
}

void pgmb_sink_compress(pgmb_sink *sink, pgmb_compression compression, const void *bytes,
                        size_t size)
{
    const char *text = size ? bytes : "";
    bool is_written = compression == PGMB_GZIP
                          ? write_gzip(sink, text, size)
                          : write_by_libarchive(sink, &pgmb_codecs[compression], text, size);
    if (!is_written && !sink->failure)
        sink->failure = ENOMEM;
}
