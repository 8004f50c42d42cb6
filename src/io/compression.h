/* The kinds of compression, and writing them. stream.h reads them.
 *
 * Gzip goes through ISA-L, and the others through libarchive. The gzip of libarchive is several
 * times slower, and does not check the CRC, so that damaged digits would pass unseen. */
#ifndef PGMB_IO_COMPRESSION_H
#define PGMB_IO_COMPRESSION_H

#include "pgmbatch_format.h"

typedef enum pgmb_compression {
    PGMB_PLAIN,
    PGMB_GZIP,
    PGMB_XZ,
    PGMB_BZIP2,
    PGMB_ZSTD,
    PGMB_N_COMPRESSIONS
} pgmb_compression;

typedef struct pgmb_codec {
    const char *name;
    const char *suffix; /* "" for PGMB_PLAIN */
    int filter;         /* libarchive's number for it */
    const char *level;  /* at which libarchive writes it */
} pgmb_codec;

extern const pgmb_codec pgmb_codecs[PGMB_N_COMPRESSIONS];

enum {
    PGMB_COMPRESSION_MARK_BYTES = 6
};

/* By the first PGMB_COMPRESSION_MARK_BYTES bytes of a file. */
pgmb_compression pgmb_compression_of(const char *bytes, size_t size);

/* Writes the bytes as one compressed block. Such blocks join into a valid file, so workers can
 * compress into their own memory sinks. */
void pgmb_sink_compress(pgmb_sink *sink, pgmb_compression compression, const void *bytes,
                        size_t size);

#endif
