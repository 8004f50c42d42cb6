/* A benchmark: several runs over the same models, and what each did with each model. */
#ifndef PGMB_ANALYSIS_BENCHMARK_H
#define PGMB_ANALYSIS_BENCHMARK_H

#include "analysis/comparison.h"

/* What a trial may have beside its time. Each is the largest of its cases', or as noted. */
typedef enum pgmb_measure {
    PGMB_MEASURE_SPREAD, /* summed, as are CPU time and work */
    PGMB_MEASURE_CPU,
    PGMB_MEASURE_WIDTH,
    PGMB_MEASURE_WORK,
    PGMB_MEASURE_BYTES, /* planned for tables, or another solver's peak */
    PGMB_MEASURE_GAP,   /* the best known log value, less its own; summed */

    /* Against the reference. */
    PGMB_MEASURE_ERROR, /* of a probability, else of log Z or the MAP value */
    PGMB_MEASURE_MAX_ERROR,
    PGMB_MEASURE_MEAN_ERROR, /* over all probabilities */
    PGMB_MEASURE_HELLINGER,  /* the mean over all distributions */
    PGMB_MEASURE_LOG_Z_ERROR,
    PGMB_N_MEASURES
} pgmb_measure;

/* Against the other runs: better than all, as good as the best, or worse than one. */
typedef enum pgmb_placing {
    PGMB_RANK_NONE,
    PGMB_RANK_WIN,
    PGMB_RANK_TIE,
    PGMB_RANK_LOSS,
    PGMB_N_RANKS
} pgmb_placing;

/* The value that a run had reached at some time, from a row of its trace. */
typedef struct pgmb_moment {
    double seconds;
    double value;
} pgmb_moment;

/* A run's work on one model, over all its cases. */
typedef struct pgmb_trial {
    bool was_run;
    pgmb_status status; /* the worst */
    double seconds;     /* their sum */
    size_t n_cases;
    pgmb_real measures[PGMB_N_MEASURES];
    pgmb_outcome outcome;

    pgmb_case_sum values[PGMB_N_OBJECTIVES];
    pgmb_case_sum uppers[PGMB_N_OBJECTIVES];
    bool has_unscored; /* an assignment whose value could not be computed */
    bool is_refuted;   /* its proof or bound, by the reference or another run */
    pgmb_placing rank;

    /* Only a trial of one case has a trace. */
    pgmb_objective traced;
    const pgmb_moment *moments;
    size_t n_moments;
} pgmb_trial;

typedef struct pgmb_benchmark_run {
    const char *path;
    const char *label;
    size_t n_totals;               /* rows of a table that sum up the others, and are left out */
    const char *setting;           /* version, machine and options in words; or NULL */
    PGMB_ARRAY(pgmb_trial) trials; /* by the index of the model; may end early */
    bool has_measure[PGMB_N_MEASURES]; /* in any trial */
    bool is_ranked;
} pgmb_benchmark_run;

typedef struct pgmb_benchmark_model {
    const char *name;
    const char *family;
    pgmb_real n_variables;
    pgmb_real n_factors;
    size_t n_cases; /* the most that any run has */
    /* The reference's log Z, and the best maxima of the reference and the runs. */
    pgmb_case_sum known[PGMB_N_OBJECTIVES];
} pgmb_benchmark_model;

/* Set the first three members and zero the rest. */
typedef struct pgmb_benchmark {
    const char *reference_path; /* or NULL */
    pgmb_real timeout_seconds;  /* if absent, reading sets it to the longest time */
    pgmb_real tolerance;        /* of a tie, as for pgmb_slack */

    PGMB_ARRAY(pgmb_benchmark_run) runs;
    PGMB_ARRAY(pgmb_benchmark_model) models;
    pgmb_objective maximum; /* that gaps are of, if there are maxima */
    bool has_maxima;
    bool has_ranks;
    bool has_refuted;
    void *aliases; /* a tree of the names that models go by */
    pgmb_arena arena;
} pgmb_benchmark;

/* A run per path, which it borrows: results, or a .csv or .tsv of model, seconds and status. */
pgmb_status pgmb_benchmark_read(pgmb_benchmark *benchmark, char *const *paths, size_t count,
                                pgmb_comparison *comparison, pgmb_error *err);
void pgmb_benchmark_free(pgmb_benchmark *benchmark);

/* A zeroed trial if the run lacks the model. */
const pgmb_trial *pgmb_trial_of(const pgmb_benchmark_run *run, size_t model);
/* Whether an answer at this time counts. A solver that is stopped at the timeout takes a moment to
 * give what it has, so the limit is a little later. */
bool pgmb_is_in_time(const pgmb_benchmark *benchmark, double seconds);
/* Whether it is proven or has an approximate answer in time; and whether it has an exact answer
 * within the timeout itself. */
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
/* After all are read: finds the best known values, and the gaps and ranks. */
void pgmb_benchmark_rank(pgmb_benchmark *benchmark);

#endif
