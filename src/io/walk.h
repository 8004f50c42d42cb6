/* Finding the files under paths named on a command line. */
#ifndef PGMB_IO_WALK_H
#define PGMB_IO_WALK_H

#include "base/arena.h"
#include "base/array.h"
#include "pgmbatch.h"

typedef enum pgmb_walk_verdict {
    PGMB_WALK_TAKE,
    PGMB_WALK_SKIP,  /* and count it */
    PGMB_WALK_IGNORE /* a sidecar, say */
} pgmb_walk_verdict;

/* Judges a file in a directory by its name. */
typedef pgmb_walk_verdict pgmb_walk_filter(const char *name);

typedef struct pgmb_found {
    const char *path;  /* as walked: "dir/sub/a.uai" */
    uint16_t below;    /* path + below is "sub/a.uai"; for a named file, its last component */
    bool is_named;     /* it was a root itself */
    bool is_alone;     /* its directory is known to hold nothing that the filter ignores */
    const char *fault; /* why a directory or an archive could not be listed; else NULL */
} pgmb_found;

enum {
    PGMB_SUFFIX_SIZE = 16,
    PGMB_SKIPPED_KINDS = 8 /* that are counted apart */
};

/* Files that were passed over. */
typedef struct pgmb_skipped {
    size_t total;
    struct {
        char suffix[PGMB_SUFFIX_SIZE];
        size_t count;
    } kinds[PGMB_SKIPPED_KINDS];
} pgmb_skipped;

/* A zeroed listing is empty. */
typedef struct pgmb_listing {
    PGMB_ARRAY(pgmb_found) files;
    PGMB_ARRAY(const char *) ignored;           /* the paths of what the filter ignored */
    PGMB_ARRAY(struct pgmb_archive *) archives; /* kept open for the paths that lead into them */
    pgmb_skipped skipped;
    pgmb_arena arena;
} pgmb_listing;

/* Appends `root` if it is not a directory (even if it is "-" or is missing: opening it says why),
 * and otherwise the regular files below it that pass the filter, depth first and with each
 * directory sorted by bytes. Symbolic links are followed, but no directory is entered twice.
 * An archive counts as a directory, and a large one comes in its own order. Fails only if memory
 * runs out. */
pgmb_status pgmb_walk(pgmb_listing *listing, const char *root, pgmb_walk_filter *filter,
                      pgmb_error *err);
/* Whether it is a directory, an archive, or a directory in an archive. */
bool pgmb_can_walk(const char *path);
void pgmb_listing_free(pgmb_listing *listing);

void pgmb_skipped_add(pgmb_skipped *skipped, const char *path);
/* Writes "skipped 3 files (2 .json, 1 .md)". */
void pgmb_skipped_describe(const pgmb_skipped *skipped, char *text, size_t size);

#endif
