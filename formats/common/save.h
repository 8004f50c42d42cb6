/* From a model to a file, with the files that go beside it. Thread-safe. */
#ifndef PGMB_FORMATS_COMMON_SAVE_H
#define PGMB_FORMATS_COMMON_SAVE_H

#include "io/compression.h"
#include "model/answer.h"

/* Zeroed options go by the path's suffix. */
typedef struct pgmb_save_options {
    const pgmb_format *format;
    pgmb_compression compression; /* for a path without the suffix of one */
    pgmb_indices query;           /* for FILE.query */
    unsigned kept_sidecars;       /* of pgmb_sidecar: those that are in place already */
    bool force;                   /* a sidecar that says something else may be changed or removed */
    bool rewrites_sidecars;       /* even without `force`, one may be changed, though not removed */
    bool offers_force;            /* the command has --force, so a message may advise it */
    bool offers_no_evidence;      /* the command has --no-evidence, likewise */
    pgmb_write_options write; /* its note, if not NULL, is set to "" or to a line for the user */
} pgmb_save_options;

/* Writes the model, or stdout for "-", with its sidecars. What the format cannot hold is refused,
 * with the reason and a format that can. So is, without `force`, a path whose sidecars would have
 * to change. No file changes after a refusal. */
pgmb_status pgmb_save(const pgmb_model *model, const char *path, const pgmb_save_options *options,
                      pgmb_error *err);

/* The model alone, to any sink, with its tables converted to a kind that the format keeps. */
pgmb_status pgmb_write_model(const pgmb_model *model, const pgmb_format *format,
                             const pgmb_write_options *options, pgmb_sink *sink, pgmb_error *err);

#endif
