/* Reading a whole input into memory. Gzip is recognised by content. */
#ifndef PGMB_IO_SOURCE_H
#define PGMB_IO_SOURCE_H

#include "base/deadline.h"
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

/* The start of a regular file, plain or gzipped, in the caller's room. Empty for anything else. */
pgmb_source pgmb_path_head(const char *path, char *room, size_t room_size);

/* In part of a source. A carriage return counts unless a line feed follows it. */
size_t pgmb_count_line_breaks(const char *start, const char *end);
/* The line, from 1, that holds the byte `at`. It counts from the start: for messages only. */
size_t pgmb_source_line(const pgmb_source *source, const char *at);
/* Whether it starts with HDF5's signature. */
bool pgmb_source_is_hdf5(const pgmb_source *source);
/* The same for a regular file, plain or gzipped, of which it reads only the start. */
bool pgmb_path_is_hdf5(const char *path);

#endif
