/* The files of indices that go beside a model: FILE.evid, FILE.samples and FILE.query. */
#ifndef PGMB_FORMATS_COMMON_SIDECAR_H
#define PGMB_FORMATS_COMMON_SIDECAR_H

#include "io/compression.h"
#include "model/answer.h"

#include <limits.h>

typedef enum pgmb_sidecar {
    PGMB_SIDECAR_EVIDENCE = 1 << 0,
    PGMB_SIDECAR_SAMPLES = 1 << 1,
    PGMB_SIDECAR_QUERY = 1 << 2,
    PGMB_SIDECAR_ALL = (1 << 3) - 1
} pgmb_sidecar;

/* Whether the name ends like a sidecar's, compressed or not. */
bool pgmb_path_is_sidecar(const char *path);

/* The places where a model's sidecar may lie, the first winning. Each name comes plain, and then in
 * every compression: FILE.evid; then the same for FILE without its .gz; then STEM.evid. */
enum {
    PGMB_SIDECAR_STEM_PLACE = 2 * PGMB_N_COMPRESSIONS,
    PGMB_SIDECAR_PLACES = 3 * PGMB_N_COMPRESSIONS
};

/* False if this model and sidecar have no such place. */
bool pgmb_sidecar_path(const char *model_path, const pgmb_format *format, pgmb_sidecar sidecar,
                       int place, char path[PATH_MAX]);
/* The first place from `first_place` on where a file exists. */
bool pgmb_sidecar_find(const char *model_path, const pgmb_format *format, pgmb_sidecar sidecar,
                       int first_place, char path[PATH_MAX]);

/* For each case, NULL or why it cannot be answered; the model then has an empty case in its place.
 * In the model's arena, and NULL if every case is sound. */
typedef const char **pgmb_case_faults;

/* The readers check every index against the model. Evidence and samples replace the model's own;
 * the query is in the model's arena. Open the source with pgmb_input_open. Given `faults`, a bad
 * case of the 2010 form is noted there and fails no other. */
pgmb_status pgmb_read_evidence(const pgmb_source *source, pgmb_model *model,
                               pgmb_case_faults *faults, pgmb_error *err);
/* A line of states per sample; '*', '?', NA or -1 is a missing value. */
pgmb_status pgmb_read_samples(const pgmb_source *source, pgmb_model *model, pgmb_error *err);
pgmb_status pgmb_read_query(const pgmb_source *source, pgmb_model *model, pgmb_indices *query,
                            pgmb_error *err);
/* Fails, with no file or line, unless these are distinct variables of the model. */
pgmb_status pgmb_query_check(const pgmb_model *model, pgmb_indices query, pgmb_error *err);

void pgmb_write_evidence(const pgmb_evidence *cases, size_t n_cases, pgmb_sink *sink);
void pgmb_write_samples(const pgmb_model *model, pgmb_sink *sink);
void pgmb_write_query(pgmb_indices query, pgmb_sink *sink);

#endif
