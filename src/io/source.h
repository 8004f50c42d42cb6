/* Reading a whole input into memory. Compression is recognised by content, and a path may lead
 * into an archive. */
#ifndef PGMB_IO_SOURCE_H
#define PGMB_IO_SOURCE_H

#include "io/stream.h"
#include "pgmbatch_format.h"

/* A source and the memory behind it. A zeroed one may be closed. */
typedef struct pgmb_input {
    pgmb_source source;
    char *buffer;
    size_t mapped_size; /* of `buffer`, if it maps the file; else 0 */
} pgmb_input;

/* Reads a file, or stdin for "-". Borrows `path` and `deadline`, which may be NULL. Fails with
 * PGMB_TOO_LARGE if the bytes exceed `memory_bytes` (0 for no such limit), and with PGMB_ERROR past
 * the fixed limit on inputs. An HDF5 file is only mapped, so its size does not matter. */
pgmb_status pgmb_input_open(pgmb_input *input, const char *path, size_t memory_bytes,
                            const pgmb_deadline *deadline, pgmb_error *err);
/* The same for a copy of bytes in memory. Borrows `name`. */
pgmb_status pgmb_input_of_bytes(pgmb_input *input, const void *bytes, size_t size, const char *name,
                                size_t memory_bytes, const pgmb_deadline *deadline,
                                pgmb_error *err);
void pgmb_input_close(pgmb_input *input);

/* Converts the text to UTF-8, unless it is that already: see encoding.h. A zeroed input may be
 * given another's source, which it then borrows. */
pgmb_status pgmb_input_recode(pgmb_input *input, const char *encoding, pgmb_error *err);

/* The same input, to be read piece by piece. Fails with a bare cause. */
pgmb_status pgmb_stream_open(const char *path, const pgmb_deadline *deadline, pgmb_stream **stream,
                             pgmb_error *err);

/* Whether it is a regular file or a file in an archive, and then its size as stored, if `size` is
 * not NULL. */
bool pgmb_input_is_file(const char *path, size_t *size);
/* Whether there is anything of this name, even a broken link. */
bool pgmb_input_exists(const char *path);

/* The start of such a file, decompressed, in the caller's room. Empty for anything else. */
pgmb_source pgmb_path_head(const char *path, char *room, size_t room_size);

/* In part of a source. A carriage return counts unless a line feed follows it. */
size_t pgmb_count_line_breaks(const char *start, const char *end);
/* The line, from 1, that holds the byte `at`. It counts from the start: for messages only. */
size_t pgmb_source_line(const pgmb_source *source, const char *at);
/* Whether it has HDF5's signature, at its start or after a user block. */
bool pgmb_source_is_hdf5(const pgmb_source *source);
/* The same for a file, of which it reads only a few bytes. */
bool pgmb_path_is_hdf5(const char *path);

#endif
