/* The models of a run, in order: files, and the members of bundles. */
#ifndef PGMB_BATCH_INPUTS_H
#define PGMB_BATCH_INPUTS_H

#include "batch/pairing.h"

typedef struct pgmb_listed_bundle {
    pgmb_bundle *bundle;
    size_t file;     /* its index in the listing */
    size_t position; /* of its first member */
} pgmb_listed_bundle;

/* A zeroed one may be freed. Once found it is read-only, and threads may share it. */
typedef struct pgmb_inputs {
    pgmb_listing listing;
    PGMB_ARRAY(pgmb_listed_bundle) bundles;
    size_t count;
} pgmb_inputs;

/* One model, or what may be one. */
typedef struct pgmb_entry {
    const pgmb_found *file;
    const pgmb_bundle *bundle; /* or NULL */
    size_t member;
    const char *name; /* the path as walked, or "bundle.h5:member" */
    const char *path; /* below the root that it was found under */
} pgmb_entry;

/* The filter that finds models in a directory. */
pgmb_walk_verdict pgmb_judge_model_name(const char *name);

/* Fails only if memory runs out: what cannot be read fails when it is loaded. */
pgmb_status pgmb_inputs_find(pgmb_inputs *inputs, char *const *roots, size_t n_roots,
                             pgmb_error *err);
void pgmb_inputs_free(pgmb_inputs *inputs);

/* Of the paths below the roots, which are the same wherever a directory is mounted. */
uint64_t pgmb_inputs_hash(const pgmb_inputs *inputs);

/* False if memory runs out; the entry then has the name of its file. */
bool pgmb_inputs_entry(const pgmb_inputs *inputs, size_t position, pgmb_arena *arena,
                       pgmb_entry *entry);
/* A generous guess at the memory that loading takes, or 0 for a stream, which loads only once. */
size_t pgmb_entry_load_bytes(const pgmb_entry *entry);
/* As pgmb_pairing_load, but a file that was named is never PGMB_NOT_A_MODEL. */
pgmb_status pgmb_entry_load(const pgmb_entry *entry, const pgmb_pairing *pairing,
                            const pgmb_load_options *options, pgmb_loaded *loaded, pgmb_error *err);

#endif
