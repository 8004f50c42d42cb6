/* What a result format provides. writer.c has the list of them. */
#ifndef PGMB_RESULTS_FORMAT_H
#define PGMB_RESULTS_FORMAT_H

#include "results/writer.h"

typedef struct pgmb_render {
    const pgmb_output *output;
    pgmb_sink *out;
    pgmb_sink *captions; /* scratch for pgmb_grid_cell */
} pgmb_render;

/* The serial side of a format whose file is more than its pieces end to end. */
typedef struct pgmb_assembler {
    size_t state_size; /* the state starts zeroed */
    pgmb_status (*open)(void *state, const pgmb_output *output, pgmb_error *err);
    /* Set one of these two. The second takes the records themselves, and needs no `render`. */
    pgmb_status (*append)(void *state, const char *piece, size_t size, pgmb_error *err);
    pgmb_status (*append_records)(void *state, const pgmb_record *records, size_t count,
                                  pgmb_error *err);
    /* Either of these may be NULL. */
    pgmb_status (*finish)(void *state, pgmb_error *err);
    void (*release)(void *state); /* also after a failure to open */
} pgmb_assembler;

struct pgmb_result_format {
    const char *name;
    const char *suffixes[2];
    bool is_readable;
    char separator; /* between the cells of a table */
    void (*write_header)(const pgmb_output *output, pgmb_sink *out); /* may be NULL */
    void (*render)(const pgmb_render *render, const pgmb_record *records, size_t count);
    const pgmb_assembler *assembler; /* NULL for a plain stream */
    const pgmb_result_format *wide;  /* what --wide makes of it, or NULL */
};

extern const pgmb_result_format pgmb_results_text, pgmb_results_jsonl, pgmb_results_csv,
    pgmb_results_tsv, pgmb_results_wide_csv, pgmb_results_wide_tsv, pgmb_results_hdf5,
    pgmb_results_uai, pgmb_results_dot, pgmb_results_kept;

#endif
