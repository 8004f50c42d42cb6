/* A benchmark: several runs over the same models, and what each did with each model. */
#ifndef PGMB_ANALYSIS_BENCHMARK_H
#define PGMB_ANALYSIS_BENCHMARK_H

#include "analysis/comparison.h"

/* A run's work on one model, over all its cases. */
typedef struct pgmb_trial {
    bool was_run;
    pgmb_status status; /* the worst */
    double seconds;     /* their sum, as is the work */
    pgmb_real work;
    pgmb_real spread_seconds;
    pgmb_real width; /* the largest, as is the memory */
    pgmb_real memory_bytes;
    pgmb_real error; /* against the reference: of a probability, else of log Z or the MAP value */
    pgmb_outcome outcome;
} pgmb_trial;

typedef struct pgmb_benchmark_run {
    const char *path;
    const char *label;
    size_t n_totals;               /* rows of a table that sum up the others, and are left out */
    const char *setting;           /* version, machine and options in words; or NULL */
    PGMB_ARRAY(pgmb_trial) trials; /* by the index of the model; may end early */
} pgmb_benchmark_run;

typedef struct pgmb_benchmark_model {
    const char *name;
    const char *family;
    pgmb_real n_variables;
    pgmb_real n_factors;
} pgmb_benchmark_model;

/* Set the first two members and zero the rest. */
typedef struct pgmb_benchmark {
    const char *reference_path; /* or NULL */
    pgmb_real timeout_seconds;  /* if absent, reading sets it to the longest time */

    PGMB_ARRAY(pgmb_benchmark_run) runs;
    PGMB_ARRAY(pgmb_benchmark_model) models;
    void *aliases; /* a tree of the names that models go by */
    pgmb_arena arena;
} pgmb_benchmark;

/* A run per path, which it borrows: results, or a .csv or .tsv of model, seconds and status. */
pgmb_status pgmb_benchmark_read(pgmb_benchmark *benchmark, char *const *paths, size_t count,
                                pgmb_comparison *comparison, pgmb_error *err);
void pgmb_benchmark_free(pgmb_benchmark *benchmark);

/* A zeroed trial if the run lacks the model. */
const pgmb_trial *pgmb_trial_of(const pgmb_benchmark_run *run, size_t model);
/* Whether it has an answer within the timeout; and whether that is also exact. */
bool pgmb_is_answered(const pgmb_benchmark *benchmark, const pgmb_trial *trial);
bool pgmb_is_proven(const pgmb_benchmark *benchmark, const pgmb_trial *trial);
/* Its time if proven, and else twice the timeout: what PAR2 averages. */
double pgmb_penalised_seconds(const pgmb_benchmark *benchmark, const pgmb_trial *trial);

/* For the readers: adds to the run a trial of the model with that path below its root, which is
 * new if no other run had it. `walked` is its whole path; NULL if `name` may be either, or only a
 * file's name. */
pgmb_status pgmb_benchmark_add_trial(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                     const char *name, const char *walked, size_t *model,
                                     pgmb_error *err);
/* Whether a run that has been read has a model that goes by the name. */
bool pgmb_benchmark_has_model(const pgmb_benchmark *benchmark, const char *name);
pgmb_status pgmb_benchmark_read_results(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                        pgmb_comparison *comparison, pgmb_error *err);
pgmb_status pgmb_benchmark_read_times(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                      pgmb_error *err);

#endif
