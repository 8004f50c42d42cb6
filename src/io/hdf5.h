/* HDF5, made safe for files from strangers and reproducible in what it writes.
 *
 * Every call here, and every direct call of the library, is made between pgmb_hdf5_lock and
 * pgmb_hdf5_unlock. Objects are named by their path from the root ("gm/header"). Only hard links
 * are followed; external storage, virtual datasets and filter plugins are refused. Messages read
 * "file: path: cause". */
#ifndef PGMB_IO_HDF5_H
#define PGMB_IO_HDF5_H

#include "base/arena.h"
#include "pgmbatch_format.h"

#include <hdf5.h>

/* Says that nothing else in this process uses HDF5, so that we may change its global settings: it
 * then loads no plugins, and has no exit handler. That handler crashes on a file that HDF5 failed
 * to close, as on a full disk. So without the claim, create files only in memory. Call it before
 * any thread starts. */
void pgmb_hdf5_claim(void);
bool pgmb_hdf5_is_claimed(void);

/* The one lock of the process; it is not recursive. HDF5 prints no errors while it is held. */
void pgmb_hdf5_lock(void);
void pgmb_hdf5_unlock(void);

/* A zeroed one may be closed. */
typedef struct pgmb_hdf5 {
    hid_t id;
    const char *name; /* borrowed, for messages */
} pgmb_hdf5;

/* The type in memory. Integers are read from integers of any width, and fail if out of range;
 * doubles are read from any numbers. */
typedef enum pgmb_hdf5_type {
    PGMB_HDF5_U8,
    PGMB_HDF5_U32,
    PGMB_HDF5_U64,
    PGMB_HDF5_I64,
    PGMB_HDF5_DOUBLE
} pgmb_hdf5_type;

size_t pgmb_hdf5_item_size(pgmb_hdf5_type type);

/* A dataset of one dimension. It is closed with its file, or earlier by H5Dclose(id). */
typedef struct pgmb_hdf5_column {
    hid_t id;
    pgmb_hdf5_type type;
    size_t length;
    const char *file_name;
    char path[96]; /* for messages */
} pgmb_hdf5_column;

/* Closes the file and all that is open in it. False if a write failed. */
bool pgmb_hdf5_close(pgmb_hdf5 *file);

/* ---- Reading ---- */

/* Call this first, without the lock. If the source is an HDF5 file that damage could have made
 * fatal to the library, it tries `reading` in a child process, and returns its status or says that
 * the file is damaged. After PGMB_OK, the same reading is safe to do here. */
typedef pgmb_status pgmb_hdf5_reading(const pgmb_source *source, void *context, pgmb_error *err);
pgmb_status pgmb_hdf5_try_reading(const pgmb_source *source, pgmb_hdf5_reading *reading,
                                  void *context, pgmb_error *err);
/* The same for a reading that is quick however large a file of ours is. */
pgmb_status pgmb_hdf5_try_opening(const pgmb_source *source, pgmb_hdf5_reading *opening,
                                  void *context, pgmb_error *err);

/* Whether we wrote the file with this label. It reads only the first bytes, and needs no lock. */
bool pgmb_hdf5_path_has_label(const char *path, const char *text);

pgmb_status pgmb_hdf5_open(pgmb_hdf5 *file, const pgmb_source *source, pgmb_error *err);
/* Whether there is a link of any kind at the path. */
bool pgmb_hdf5_has(const pgmb_hdf5 *file, const char *path);

pgmb_status pgmb_hdf5_open_column(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                                  pgmb_hdf5_column *column, pgmb_error *err);
/* Where the items lie in a file of this size, if they are stored just as in memory; else 0. */
size_t pgmb_hdf5_address(const pgmb_hdf5_column *column, size_t file_size);
/* Fails if the range passes the end. */
pgmb_status pgmb_hdf5_read(const pgmb_hdf5_column *column, size_t start, size_t count, void *items,
                           pgmb_error *err);
/* A whole dataset, of at most `most` items, into the arena; `items_pointer` is a `T **`. */
pgmb_status pgmb_hdf5_read_all(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                               size_t most, pgmb_arena *arena, void *items_pointer, size_t *count,
                               pgmb_error *err);

/* Attributes of the root. The text, of fixed or variable length, is copied to the arena. NULL or
 * false if there is no such attribute of that type. */
const char *pgmb_hdf5_text_attribute(const pgmb_hdf5 *file, const char *name, pgmb_arena *arena);
bool pgmb_hdf5_integer_attribute(const pgmb_hdf5 *file, const char *name, int64_t *value);

/* ---- Writing: groups are created as paths need them, and nothing carries a timestamp ---- */

enum {
    PGMB_HDF5_BLOCK_BYTES = 64 << 10 /* what is this large starts at a multiple of it */
};

/* `path` is an atomic file's temporary path, or NULL for a file in memory. */
pgmb_status pgmb_hdf5_create(pgmb_hdf5 *file, const char *path, const char *name, pgmb_error *err);
/* Closes a file in memory, and writes out its bytes. */
pgmb_status pgmb_hdf5_to_sink(pgmb_hdf5 *file, pgmb_sink *sink, pgmb_error *err);

/* A whole contiguous dataset. */
pgmb_status pgmb_hdf5_write_all(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                                const void *items, size_t count, pgmb_error *err);
/* With `chunk_length` 0, a contiguous dataset of `length` items; else a chunked one that grows. */
pgmb_status pgmb_hdf5_create_column(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                                    size_t length, size_t chunk_length, pgmb_hdf5_column *column,
                                    pgmb_error *err);
/* Extends a chunked column as needed: to append, start at column->length. */
pgmb_status pgmb_hdf5_write(pgmb_hdf5_column *column, size_t start, size_t count, const void *items,
                            pgmb_error *err);

pgmb_status pgmb_hdf5_set_text_attribute(const pgmb_hdf5 *file, const char *name, const char *text,
                                         pgmb_error *err);
/* A text attribute of fixed length, which h5py reads as bytes. A file whose first attribute is a
 * label that starts with "pgm-batch", and that has no other texts or chunks, is read without a
 * trial. */
pgmb_status pgmb_hdf5_set_label(const pgmb_hdf5 *file, const char *name, const char *text,
                                pgmb_error *err);
pgmb_status pgmb_hdf5_set_integer_attribute(const pgmb_hdf5 *file, const char *name, int64_t value,
                                            pgmb_error *err);

#endif
