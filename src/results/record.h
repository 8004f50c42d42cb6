/* A result record: what is said about one model and one case. It owns nothing that it points to.
 * Start from a zeroed record; a NULL text or list is left out of the output. */
#ifndef PGMB_RESULTS_RECORD_H
#define PGMB_RESULTS_RECORD_H

#include "base/arena.h"
#include "model/answer.h"

enum {
    PGMB_SHARD_BLOCK = 512 /* shards that share a model take turns at so many of its cases */
};

struct pgmb_case;

typedef struct pgmb_texts {
    const char *const *values;
    size_t count;
} pgmb_texts;

typedef struct pgmb_text_rows {
    const char *const *values;
    const size_t *offsets;
    size_t n_rows;
} pgmb_text_rows;

/* How another solver's process went, under `bench`. */
typedef struct pgmb_solver_process {
    const char *command; /* NULL if our own engine answered */
    double cpu_seconds;
    uint64_t peak_bytes; /* 0 if it did not start */
    uint32_t exit_status;
    const char *stderr_tail;
    double rounding; /* how far printing can have moved a probability, or log Z */
} pgmb_solver_process;

/* What describes the run and not the answer, beside the answer's own `effort`. */
typedef struct pgmb_run {
    const char *path;          /* the model below its input root; `compare` pairs by it */
    const char *evidence_file; /* where the evidence came from */
    const char *input_hash;    /* of all that decides the answer; resuming keys on it */
    const char *model_hash;    /* of the content of the model and its sidecars */
    uint64_t position;         /* the model's index over all shards; 0 if the run is not split */
    uint64_t n_cases;          /* of this model, or 0 if unknown */

    pgmb_real is_bayesian; /* 1, or absent */

    double read_seconds;
    uint32_t repeats;      /* times are medians of so many runs; 0 without --repeat */
    double spread_seconds; /* the slowest repeat less the fastest */

    uint32_t shard;         /* counted from 1; 0 if the run is not split */
    uint32_t n_shards;      /* 0 if the run is not split */
    const char *batch_hash; /* of the list of models and the options: equal in all shards */

    pgmb_solver_process solver;

    const char *label;
    const char *host;
    const char *cpu;
    const char *isa;
    uint32_t threads;
    const char *version;
    const char *options; /* as on a command line */
} pgmb_run;

typedef struct pgmb_record {
    const char *model;
    uint64_t case_index;
    const char *id;
    uint32_t n_variables;
    uint32_t n_factors;
    double seconds;
    pgmb_evidence evidence;
    pgmb_real_rows likelihoods; /* each row is a variable, and then its weights */
    pgmb_evidence interventions;
    pgmb_texts kept_columns; /* a name and a cell for each; `count` is of those pairs */
    pgmb_real target;        /* a variable */
    pgmb_indices query;
    pgmb_indices joint_shape; /* the cardinalities of the variables of `joint` */

    /* Set in every record of the model. Files hold them once, and readers hand them on. */
    pgmb_texts variable_names;
    pgmb_text_rows state_names;

    /* For drawing, while the model is at hand; else NULL. No file holds it. */
    const pgmb_model *graph;

    pgmb_answer answer;
    pgmb_run run;
} pgmb_record;

/* Sets what all the records of a solver share, but for names: call it once and copy the record. It
 * borrows only from the arena. Both are false if memory runs out. */
bool pgmb_record_set_solver(pgmb_record *record, const pgmb_solver *solver, pgmb_arena *arena);
/* Sets the names and the graph. Borrows from the model and the arena. */
bool pgmb_record_set_model(pgmb_record *record, const pgmb_model *model, pgmb_arena *arena);

/* Sets what the record says of its case, and borrows from it. */
void pgmb_record_set_case(pgmb_record *record, const struct pgmb_case *given);

/* The variable of one of the record's likelihoods, and its weights. */
static inline uint32_t pgmb_record_likelihood(const pgmb_record *record, size_t row,
                                              pgmb_reals *weights)
{
    const size_t *offsets = record->likelihoods.offsets;
    const double *values = record->likelihoods.values + offsets[row];
    *weights = (pgmb_reals){values + 1, offsets[row + 1] - offsets[row] - 1};
    return (uint32_t)values[0];
}

/* Points the record to the names of another, or to none for NULL. */
void pgmb_record_share_names(pgmb_record *record, const pgmb_record *other);

/* The model's path below its input root; its last component if the run did not say. */
const char *pgmb_record_path(const pgmb_record *record);
/* Whether it is a further case of the model of the record before it, which had that path. */
bool pgmb_record_continues(const pgmb_record *record, const char *last_path);

/* True for ok, approximate and impossible: what leaves the exit status at 0. */
bool pgmb_status_is_answer(pgmb_status status);
/* Only a plan for exact inference has a width, and one that is refused may have none yet. */
bool pgmb_answer_has_width(const pgmb_answer *answer);

#endif
