/* The tables of a benchmark. */
#ifndef PGMB_ANALYSIS_SUMMARIES_H
#define PGMB_ANALYSIS_SUMMARIES_H

#include "analysis/benchmark.h"
#include "analysis/table.h"

typedef enum pgmb_summary {
    PGMB_SUMMARY_RUNS,
    PGMB_SUMMARY_QUALITY,
    PGMB_SUMMARY_FAMILIES,
    PGMB_SUMMARY_MODELS,
    PGMB_N_SUMMARIES
} pgmb_summary;

/* For its file, and its place on the page. */
const char *pgmb_summary_name(pgmb_summary summary);
/* The table of quality takes assignments, or a reference. */
bool pgmb_has_summary(const pgmb_benchmark *benchmark, pgmb_summary summary);

/* Fails only if memory runs out; the sink keeps its own failures. */
pgmb_status pgmb_summary_write(pgmb_sink *out, pgmb_table_style style, pgmb_summary summary,
                               const pgmb_benchmark *benchmark, pgmb_error *err);

#endif
