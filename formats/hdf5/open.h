/* An open file of ours. One of a single model is a bundle with one member and no names. */
#ifndef PGMB_FORMATS_HDF5_OPEN_H
#define PGMB_FORMATS_HDF5_OPEN_H

#include "formats/common/bundle.h"
#include "formats/hdf5/layout.h"
#include "io/source.h"

enum {
    PGMB_PIECE_LENGTH = 4 << 20 /* items that are read between two looks at the deadline */
};

typedef struct pgmb_stored_column {
    pgmb_hdf5_column dataset; /* zeroed if the file has none */
    size_t address;           /* of its items in the file, or 0 if HDF5 must decode them */
    const uint64_t *offsets;  /* NULL outside of a bundle */
} pgmb_stored_column;

struct pgmb_bundle {
    pgmb_hdf5 file;
    int descriptor;    /* or -1, and then the file is... */
    const char *bytes; /* ...in memory */
    pgmb_input input;
    pgmb_stored_column columns[PGMB_MODEL_COLUMNS];
    const char **names; /* NULL for a single model */
    size_t count;
    pgmb_arena arena;
};

/* Given a bundle that is zeroed but for a descriptor of -1. Borrows the source's name and, unless
 * it has a path, its bytes. Release it even after a failure. */
pgmb_status pgmb_bundle_open_source(pgmb_bundle *bundle, const pgmb_source *source,
                                    pgmb_error *err);
void pgmb_bundle_release(pgmb_bundle *bundle);

#endif
