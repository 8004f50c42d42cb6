/* libpgmbatch: many models at once. Bundles, the records of results and their files, and batches.
 */
#ifndef PGMB_PGMBATCH_BATCH_H
#define PGMB_PGMBATCH_BATCH_H

#include "pgmbatch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Bundles: an HDF5 file of many named models ---- */

typedef struct pgmb_bundle pgmb_bundle;

/* Sets *bundle to NULL, and succeeds, for any path that is not a regular file holding a bundle. A
 * single model's HDF5 file is not one: pgmb_model_read takes those. */
PGMB_API pgmb_status pgmb_bundle_open(const char *path, pgmb_bundle **bundle, pgmb_error *err);
PGMB_API void pgmb_bundle_close(pgmb_bundle *bundle);

/* Any number of threads may call these three at once. The index must be in range. */
PGMB_API size_t pgmb_bundle_count(const pgmb_bundle *bundle);
/* Lent. The names are distinct, but otherwise any text: do not trust one as a path. */
PGMB_API const char *pgmb_bundle_name(const pgmb_bundle *bundle, size_t index);
/* Reads a new model. */
PGMB_API pgmb_status pgmb_bundle_read(const pgmb_bundle *bundle, size_t index, pgmb_model **model,
                                      pgmb_error *err);

/* Writes a bundle without keeping its models in memory. One thread uses it at a time. */
typedef struct pgmb_bundle_writer pgmb_bundle_writer;

/* Never replaces a file of results. */
PGMB_API pgmb_status pgmb_bundle_create(const char *path, pgmb_bundle_writer **writer,
                                        pgmb_error *err);
/* Copies the model, under a name that no other has. After any other failure, only free the writer.
 */
PGMB_API pgmb_status pgmb_bundle_write(pgmb_bundle_writer *writer, const char *name,
                                       const pgmb_model *model, pgmb_error *err);
/* The file appears only now. Free the writer afterwards, as also to abandon it. */
PGMB_API pgmb_status pgmb_bundle_commit(pgmb_bundle_writer *writer, pgmb_error *err);
PGMB_API void pgmb_bundle_writer_free(pgmb_bundle_writer *writer);

/* ---- The fields of a record, as pgm-batch-results(5) lists them ---- */

typedef enum pgmb_field_element {
    PGMB_ELEMENT_TEXT,  /* const char * */
    PGMB_ELEMENT_REAL,  /* double */
    PGMB_ELEMENT_INDEX, /* uint32_t */
    PGMB_ELEMENT_COUNT  /* uint64_t; only ever single */
} pgmb_field_element;

typedef enum pgmb_field_shape {
    PGMB_SHAPE_SINGLE,
    PGMB_SHAPE_LIST,
    PGMB_SHAPE_PAIRS, /* a list, shown two elements at a time */
    PGMB_SHAPE_ROWS
} pgmb_field_shape;

typedef struct pgmb_field_info {
    const char *object; /* that holds it, such as "run"; NULL for the record itself */
    const char *key;
    pgmb_field_element element;
    pgmb_field_shape shape;
} pgmb_field_info;

/* Fields are numbered from 0, in an order that may change with the version. */
PGMB_API uint32_t pgmb_field_count(void);
PGMB_API pgmb_field_info pgmb_field_describe(uint32_t field);
/* The field called "log_z" or "run.width", say; or PGMB_NONE. */
PGMB_API uint32_t pgmb_field_named(const char *name);

/* A field's content. A single index comes as a count. Row i has the elements from offsets[i] up to
 * offsets[i + 1]. */
typedef struct pgmb_field_value {
    union {
        const char *text;
        double real;
        uint64_t count;
    } single;
    const void *elements; /* of any other shape */
    size_t n_elements;
    const size_t *offsets; /* of rows */
    size_t n_rows;
} pgmb_field_value;

/* False if record `index` lacks the field. The value is lent until the result is next used or
 * freed. The records of a query have no names, and of the run only what its answers cost. */
PGMB_API bool pgmb_result_field(const pgmb_result *result, size_t index, uint32_t field,
                                pgmb_field_value *value);

/* ---- Files of results ---- */

/* The fields are options of pgm-batch-run(1). */
typedef struct pgmb_output_options {
    const char *path;   /* "-" is stdout */
    const char *format; /* NULL to go by the suffix */
    bool wide;
    bool force;
    bool resume; /* of a batch */
} pgmb_output_options;

/* Replaces the result with the records of HDF5 or JSON Lines files, as pgm-batch-merge(1) joins
 * them. With `is_partial`, shards may be missing. */
PGMB_API pgmb_status pgmb_result_read(const char *const *paths, size_t n_paths, bool is_partial,
                                      pgmb_result *result, pgmb_error *err);
/* The result of a query takes its names from `model`, which may be NULL. It never replaces a model,
 * nor without `force` answers by failures. */
PGMB_API pgmb_status pgmb_result_write(const pgmb_result *result, const pgmb_model *model,
                                       const pgmb_output_options *output, pgmb_error *err);

/* ---- Batches ---- */

/* The fields are options of pgm-batch-run(1). Zero asks for the default; so does a NULL pointer. */
typedef struct pgmb_batch_options {
    /* The timeout is each model's, and the memory that of the whole batch. Samples and a skeleton
     * belong to one model, so they come from the paths below instead. */
    pgmb_solver_options solver;
    pgmb_file_options files; /* its format, and how that is read */
    pgmb_output_options output;
    pgmb_monitor monitor;

    const char *evidence_path; /* a .evid file, or a directory of them */
    const char *cases_path;
    const char *samples_path;
    const char *skeleton_path;
    pgmb_column_options columns;
    bool no_evidence;

    uint32_t shard; /* from 1 to n_shards */
    uint32_t n_shards;
    size_t repeats;
    const char *label;
} pgmb_batch_options;

typedef struct pgmb_batch_report {
    size_t n_records;
    size_t n_failed;  /* of those: neither ok, approximate nor impossible */
    size_t n_reused;  /* of those: taken from an earlier run */
    size_t n_skipped; /* files that hold no model */
} pgmb_batch_report;

/* Answers every model in the files and directory trees named. The records go to output.path, or if
 * that is NULL they replace the result; give just one of the two. A record that fails is no failure
 * of the call. `report` may be NULL. */
PGMB_API pgmb_status pgmb_batch_run(const char *const *paths, size_t n_paths,
                                    const pgmb_batch_options *options, pgmb_result *result,
                                    pgmb_batch_report *report, pgmb_error *err);

#ifdef __cplusplus
}
#endif

#endif
