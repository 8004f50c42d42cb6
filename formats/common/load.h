/* From a path to a model, with the files that lie beside it. Thread-safe. */
#ifndef PGMB_FORMATS_COMMON_LOAD_H
#define PGMB_FORMATS_COMMON_LOAD_H

#include "base/deadline.h"
#include "formats/common/sidecar.h"

/* Zeroed options detect the format, set no limits and read no sidecars. */
typedef struct pgmb_load_options {
    const pgmb_format *format;
    pgmb_read_options read;
    unsigned sidecars;      /* of pgmb_sidecar: what to look for, if the model itself holds none */
    bool notes_case_faults; /* a bad case in FILE.evid then fails no other */
    size_t memory_bytes;    /* a larger input is PGMB_TOO_LARGE */
    const pgmb_deadline *deadline;
    struct pgmb_training *training; /* see training.h; or NULL */
} pgmb_load_options;

/* Free it with pgmb_model_free(model): the other pointers are into the model's arena. */
typedef struct pgmb_loaded {
    pgmb_model *model;
    const pgmb_format *format;
    uint64_t hash;             /* of the content of the model and of the sidecars that were read */
    const char *evidence_path; /* the sidecar that gave the cases, or NULL */
    pgmb_case_faults case_faults;
    pgmb_indices query; /* from FILE.query; `values` is NULL if there is none */
} pgmb_loaded;

/* "-" is stdin. PGMB_NOT_A_MODEL is for a file that a directory walk skips. A bundle of several
 * models is an error here: see bundle.h. On failure *loaded is zeroed. */
pgmb_status pgmb_load(const char *path, const pgmb_load_options *options, pgmb_loaded *loaded,
                      pgmb_error *err);

#endif
