/* libpgmbatch: exact inference in probabilistic graphical models.
 *
 * Variables, states and factors count from 0. A table lists its entries with the last variable of
 * its scope changing fastest. Logarithms are natural. The library never prints or exits: a function
 * that can fail returns a status and fills the caller's pgmb_error. Bundles, files of results and
 * whole batches are in pgmbatch_batch.h. */
#ifndef PGMB_PGMBATCH_H
#define PGMB_PGMBATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PGMB_API __attribute__((visibility("default")))

/* No variable, or no state: an unobserved variable, a factor that is not a conditional table. */
#define PGMB_NONE UINT32_MAX

/* Of the library that is running, as in "0.2.0". */
PGMB_API const char *pgmb_version(void);

/* ---- Errors ---- */

typedef enum pgmb_status {
    PGMB_OK,
    PGMB_APPROXIMATE, /* an answer that is not proven exact */
    PGMB_IMPOSSIBLE,  /* the evidence has probability zero */
    PGMB_TOO_LARGE,   /* past the limit of work or memory */
    PGMB_TIMEOUT,     /* past the deadline, or cancelled */
    PGMB_ERROR,       /* bad input, or a failed read or write */
    PGMB_NO_MEMORY,   /* an allocation failed */
    PGMB_NOT_A_MODEL  /* a well-formed file that holds something else */
} pgmb_status;

/* As in a record: "ok", "too_large" and so on; "error" for the last three. */
PGMB_API const char *pgmb_status_name(pgmb_status status);

enum {
    PGMB_MESSAGE_SIZE = 1024
};

typedef struct pgmb_error {
    char message[PGMB_MESSAGE_SIZE]; /* "file:line: cause", where there is a file and a line */
} pgmb_error;

/* ---- Long calls ---- */

/* Asks the calls that were given it to stop. They then soon fail with PGMB_TIMEOUT. */
typedef struct pgmb_cancellation pgmb_cancellation;

PGMB_API pgmb_status pgmb_cancellation_new(pgmb_cancellation **cancellation, pgmb_error *err);
PGMB_API void pgmb_cancellation_free(pgmb_cancellation *cancellation);
/* Any thread may call it, and so may a signal handler. It cannot be taken back. */
PGMB_API void pgmb_cancel(pgmb_cancellation *cancellation);

/* A zeroed one hears nothing and stops nothing. */
typedef struct pgmb_monitor {
    const pgmb_cancellation *cancellation;
    /* Called as cases are done, from any of the call's threads but never from two at once. The
     * total may change on the way. Returning false cancels the call. */
    bool (*progress)(size_t n_done, size_t n_total, void *context);
    void *context;
} pgmb_monitor;

/* ---- Models ---- */

typedef struct pgmb_model pgmb_model;

typedef struct pgmb_observation {
    uint32_t variable;
    uint32_t state;
} pgmb_observation;

/* One case. A variable may be observed again, but not in another state. */
typedef struct pgmb_evidence {
    const pgmb_observation *observations;
    size_t count;
} pgmb_evidence;

/* Evidence that does not fix a state. Each weight is multiplied into the assignments that have its
 * state, so weights of 1 and 0 make a set of states. They are finite and not negative. */
typedef struct pgmb_likelihood {
    uint32_t variable;
    const double *weights; /* one for each state */
} pgmb_likelihood;

/* Those of one case. */
typedef struct pgmb_likelihoods {
    const pgmb_likelihood *items;
    size_t count;
} pgmb_likelihoods;

typedef struct pgmb_factor {
    const uint32_t *scope;
    const double *table;
    size_t n_entries;
    uint32_t arity;
    bool is_conditional; /* a table for the last variable of the scope, given the others */
    bool is_log;         /* the table holds logs, and -inf for zero */
} pgmb_factor;

/* A factor whose entries are all the same, but for those of a few tuples of states. A clause has
 * the default 1, and one tuple with the entry 0. */
typedef struct pgmb_sparse_factor {
    const uint32_t *scope;
    uint32_t arity;
    bool is_log;
    double default_entry;
    size_t n_tuples;
    const uint32_t *tuples; /* a row of `arity` states each */
    const double *entries;  /* one for each tuple */
} pgmb_sparse_factor;

/* A conditional table for the last variable of the scope. Each of the others, and a leak,
 * independently cause a state of it, and it takes the highest of those. `effects` has a
 * distribution of that state for each state of each parent in turn, and then one for the leak. */
typedef struct pgmb_noisy_max {
    const uint32_t *scope;
    uint32_t arity;
    bool is_min;      /* it takes the lowest instead */
    size_t n_effects; /* numbers in all */
    const double *effects;
} pgmb_noisy_max;

/* ---- Building a model ----
 *
 * One thread builds a model; once it stops, any number may read and query it. Arguments are copied.
 * A call that fails leaves the model as it was, with a cause that names no file or line. */

PGMB_API pgmb_status pgmb_model_new(pgmb_model **model, pgmb_error *err);
PGMB_API void pgmb_model_free(pgmb_model *model);

/* NULL or "" removes the name. */
PGMB_API pgmb_status pgmb_model_set_name(pgmb_model *model, const char *name, pgmb_error *err);

/* Appends a variable. Either all of a model's variables have a `name`, or all pass NULL.
 * `state_names` is NULL or holds `cardinality` names. Names are distinct and not empty. */
PGMB_API pgmb_status pgmb_model_add_variable(pgmb_model *model, const char *name,
                                             uint32_t cardinality, const char *const *state_names,
                                             pgmb_error *err);

/* Appends a factor. Its scope lists distinct variables, and n_entries is the product of their
 * cardinalities. Values are finite and not negative; logs are finite or -inf. */
PGMB_API pgmb_status pgmb_model_add_factor(pgmb_model *model, const pgmb_factor *factor,
                                           pgmb_error *err);

/* The same for a conditional table, which fails unless each row sums to within 1% of 1. */
PGMB_API pgmb_status pgmb_model_add_conditional(pgmb_model *model, const pgmb_factor *factor,
                                                pgmb_error *err);

/* These append a factor of any number of variables, and never make its full table. A tuple may be
 * repeated, but not with another entry. Each distribution of effects sums to within 1% of 1. */
PGMB_API pgmb_status pgmb_model_add_sparse_factor(pgmb_model *model,
                                                  const pgmb_sparse_factor *sparse,
                                                  pgmb_error *err);
PGMB_API pgmb_status pgmb_model_add_noisy_max(pgmb_model *model, const pgmb_noisy_max *noisy,
                                              pgmb_error *err);

/* Checks a scope, and gives the number of entries in a table over it. */
PGMB_API pgmb_status pgmb_model_table_size(const pgmb_model *model, const uint32_t *scope,
                                           size_t arity, size_t *n_entries, pgmb_error *err);
/* Uninitialised room for a table, which the model owns. */
PGMB_API pgmb_status pgmb_model_new_table(pgmb_model *model, size_t n_entries, double **table,
                                          pgmb_error *err);
/* As pgmb_model_add_factor, but the table, which came from pgmb_model_new_table, is not copied. */
PGMB_API pgmb_status pgmb_model_adopt_factor(pgmb_model *model, const pgmb_factor *factor,
                                             pgmb_error *err);
/* Appends a factor with the table, is_log and is_conditional of factor `original`, over another
 * scope with as many entries; or if it is sparse or a noisy-max, with the same cardinalities. The
 * cost does not depend on the size of the table. */
PGMB_API pgmb_status pgmb_model_share_factor(pgmb_model *model, uint32_t original,
                                             const uint32_t *scope, size_t arity, pgmb_error *err);

/* Appends an evidence case. An observation may be repeated, but not contradicted. */
PGMB_API pgmb_status pgmb_model_add_case(pgmb_model *model, pgmb_evidence evidence,
                                         pgmb_error *err);
/* The same with likelihoods, each on a variable that the case has nothing else on. */
PGMB_API pgmb_status pgmb_model_add_soft_case(pgmb_model *model, pgmb_evidence evidence,
                                              pgmb_likelihoods likelihoods, pgmb_error *err);
/* Appends a sample: a state per variable, or PGMB_NONE. No variable may be added after it. */
PGMB_API pgmb_status pgmb_model_add_sample(pgmb_model *model, const uint32_t *states,
                                           pgmb_error *err);

/* ---- Looking at a model ----
 *
 * Indices must be in range. Pointers are lent until the model next changes. A missing name is NULL.
 */

PGMB_API const char *pgmb_model_name(const pgmb_model *model);
PGMB_API uint32_t pgmb_model_variable_count(const pgmb_model *model);
PGMB_API uint32_t pgmb_model_cardinality(const pgmb_model *model, uint32_t variable);
PGMB_API const char *pgmb_model_variable_name(const pgmb_model *model, uint32_t variable);
PGMB_API const char *pgmb_model_state_name(const pgmb_model *model, uint32_t variable,
                                           uint32_t state);
PGMB_API uint32_t pgmb_model_factor_count(const pgmb_model *model);
/* Makes the full table of a sparse or noisy-max factor when it is first asked for. If that is too
 * large, the table is NULL and has no entries. */
PGMB_API const pgmb_factor *pgmb_model_factor(const pgmb_model *model, uint32_t factor);
/* Each is false, and fills nothing, unless the factor is of its kind. Tuples come sorted. */
PGMB_API bool pgmb_model_sparse_factor(const pgmb_model *model, uint32_t factor,
                                       pgmb_sparse_factor *sparse);
PGMB_API bool pgmb_model_noisy_max(const pgmb_model *model, uint32_t factor, pgmb_noisy_max *noisy);
PGMB_API size_t pgmb_model_case_count(const pgmb_model *model);
PGMB_API pgmb_evidence pgmb_model_case(const pgmb_model *model, size_t index);
PGMB_API pgmb_likelihoods pgmb_model_case_likelihoods(const pgmb_model *model, size_t index);
PGMB_API size_t pgmb_model_sample_count(const pgmb_model *model);
PGMB_API const uint32_t *pgmb_model_sample(const pgmb_model *model, size_t index);

/* The variable or state whose name is exactly these `length` bytes, or PGMB_NONE. Constant time. */
PGMB_API uint32_t pgmb_model_find_variable(const pgmb_model *model, const char *name,
                                           size_t length);
PGMB_API uint32_t pgmb_model_find_state(const pgmb_model *model, uint32_t variable,
                                        const char *name, size_t length);

/* Reads what a user wrote. Where there are names it is a name, matched exactly or else uniquely
 * without regard to case and outer spaces; where there are none, an index. */
PGMB_API pgmb_status pgmb_model_observe(const pgmb_model *model, const char *variable,
                                        const char *state, pgmb_observation *observation,
                                        pgmb_error *err);
/* The same for a variable alone. */
PGMB_API pgmb_status pgmb_model_variable_named(const pgmb_model *model, const char *text,
                                               uint32_t *variable, pgmb_error *err);
/* Fills a weight for each state of a variable, from the text of a state or of a likelihood: "a|b",
 * "!a" or "0.8:0.2". */
PGMB_API pgmb_status pgmb_model_weigh(const pgmb_model *model, uint32_t variable, const char *text,
                                      double *weights, pgmb_error *err);

/* ---- Files ---- */

/* Reads a new model, with the evidence and samples that it holds or that lie beside it. A NULL
 * `format` is detected; "-" is stdin. */
PGMB_API pgmb_status pgmb_model_read(const char *path, const char *format, pgmb_model **model,
                                     pgmb_error *err);
/* Writes a model, and the evidence and samples that go beside it. It fails rather than change or
 * remove such a file that says something else: remove that first. A NULL `format` goes by the
 * suffix. On success err->message is empty, or says which names the format dropped or respelled. */
PGMB_API pgmb_status pgmb_model_write(const pgmb_model *model, const char *path, const char *format,
                                      pgmb_error *err);

/* A zeroed one gives the defaults; so does a NULL pointer. */
typedef struct pgmb_file_options {
    const char *format;    /* as for the two functions above */
    bool factors_multiply; /* OpenGM: the values are potentials, not energies */
    bool force;            /* in writing, a file beside the model may be changed or removed */
    size_t memory_bytes;   /* in reading, a larger model is PGMB_TOO_LARGE */
    const pgmb_cancellation *cancellation; /* of reading */
    const char *encoding; /* of text that is not UTF-8, as iconv names it; or NULL */
    /* Reads a model only to learn its tables, which may then be absent or placeholders. The states
     * that it leaves out come from `samples`, which may be NULL. */
    bool is_for_learning;
    const struct pgmb_cases *samples;
} pgmb_file_options;

PGMB_API pgmb_status pgmb_model_read_with(const char *path, const pgmb_file_options *options,
                                          pgmb_model **model, pgmb_error *err);
PGMB_API pgmb_status pgmb_model_write_with(const pgmb_model *model, const char *path,
                                           const pgmb_file_options *options, pgmb_error *err);

/* Reads the bytes of a file from memory. `name` may be NULL; it stands for the path in messages,
 * and its suffix counts as a path's does. */
PGMB_API pgmb_status pgmb_model_from_bytes(const void *bytes, size_t size, const char *name,
                                           const pgmb_file_options *options, pgmb_model **model,
                                           pgmb_error *err);
/* Makes the bytes of a file, by default in HDF5. Release them with free(). */
PGMB_API pgmb_status pgmb_model_to_bytes(const pgmb_model *model, const pgmb_file_options *options,
                                         void **bytes, size_t *size, pgmb_error *err);

/* ---- Cases in rows and columns ---- */

/* A zeroed one gives the defaults; so does a NULL pointer. Names match without regard to case. */
typedef struct pgmb_column_options {
    const char *id_column;       /* NULL for "id", which need not be there */
    const char *ignore_columns;  /* comma-separated names, or NULL */
    const char *weight_column;   /* of samples, or NULL */
    bool ignore_unknown_columns; /* those that are no variable of the model */
    const char *encoding;        /* as in pgmb_file_options */
    const char *missing;         /* comma-separated cells that also stand for no value, or NULL */
    const char *keep_columns;    /* comma-separated names, to carry into each record; or NULL */
} pgmb_column_options;

/* A column in memory. Row i holds texts[codes[i]], or nothing if its code is negative. Without
 * codes it holds texts[i]. A NULL text is an empty cell. */
typedef struct pgmb_case_column {
    const char *name;
    const char *const *texts;
    size_t n_texts;
    const int32_t *codes;
} pgmb_case_column;

/* Cases as a spreadsheet has them: a column for each variable, a row for each case, and states as
 * text. They belong to no model, and threads may share them. */
typedef struct pgmb_cases pgmb_cases;

/* From CSV or TSV, as pgm-batch-run(1) describes it. "-" is stdin. */
PGMB_API pgmb_status pgmb_cases_read(const char *path, const pgmb_column_options *options,
                                     pgmb_cases **cases, pgmb_error *err);
/* Copies the columns. Each cell means what it would in such a file. */
PGMB_API pgmb_status pgmb_cases_new(const pgmb_case_column *columns, size_t n_columns,
                                    size_t n_rows, const pgmb_column_options *options,
                                    pgmb_cases **cases, pgmb_error *err);
PGMB_API void pgmb_cases_free(pgmb_cases *cases);
PGMB_API size_t pgmb_cases_count(const pgmb_cases *cases);
/* Says which columns ignore_unknown_columns passes over for this model. False if it is none. */
PGMB_API bool pgmb_cases_unknown_columns(const pgmb_cases *cases, const pgmb_model *model,
                                         pgmb_error *note);
/* The rows as samples, for learning and grad: fills a state for each row and each of the model's
 * variables, or PGMB_NONE. The first bad row fails the call. */
PGMB_API pgmb_status pgmb_cases_to_samples(const pgmb_cases *cases, const pgmb_model *model,
                                           uint32_t *states, pgmb_error *err);

/* Fills a weight for each row, from the column that weight_column named. */
PGMB_API pgmb_status pgmb_cases_to_weights(const pgmb_cases *cases, double *weights,
                                           pgmb_error *err);

/* These replace the model's cases by those of a .evid file, and its samples by those of CSV or of
 * lines of indices. After a failure the model may have only some of them. */
PGMB_API pgmb_status pgmb_model_read_evidence(pgmb_model *model, const char *path, pgmb_error *err);
PGMB_API pgmb_status pgmb_model_read_samples(pgmb_model *model, const char *path,
                                             const pgmb_column_options *options, pgmb_error *err);

/* ---- Clique trees of your own ---- */

typedef struct pgmb_clique {
    const uint32_t *variables; /* its tables have them in this order */
    size_t n_variables;
    const uint32_t *factors; /* a factor that no clique lists goes to the first that covers it */
    size_t n_factors;
} pgmb_clique;

/* The positions of two cliques. */
typedef struct pgmb_clique_edge {
    uint32_t first;
    uint32_t second;
} pgmb_clique_edge;

/* A clique tree without its tables, for the solvers of one model to calibrate. */
typedef struct pgmb_skeleton pgmb_skeleton;

/* Copies the cliques and edges. Fails unless they make a tree that has the running intersection
 * property and covers every factor. */
PGMB_API pgmb_status pgmb_skeleton_new(const pgmb_model *model, const pgmb_clique *cliques,
                                       size_t n_cliques, const pgmb_clique_edge *edges,
                                       size_t n_edges, pgmb_skeleton **skeleton, pgmb_error *err);
/* The same from a YAML file, as pgm-batch-tasks(5) describes it. */
PGMB_API pgmb_status pgmb_skeleton_read(const pgmb_model *model, const char *path,
                                        pgmb_skeleton **skeleton, pgmb_error *err);
PGMB_API void pgmb_skeleton_free(pgmb_skeleton *skeleton);

/* ---- Queries ---- */

typedef enum pgmb_task {
    PGMB_TASK_PR = 1 << 0,
    PGMB_TASK_MAR = 1 << 1,
    PGMB_TASK_MAP = 1 << 2,
    PGMB_TASK_MAXMAR = 1 << 3,
    PGMB_TASK_GRAD = 1 << 4,
    PGMB_TASK_CLIQUES = 1 << 5,
    PGMB_TASK_MAXCLIQUES = 1 << 6,
    PGMB_TASK_JOINT = 1 << 7,
    PGMB_TASK_MMAP = 1 << 8,
    PGMB_TASK_SAMPLE = 1 << 9,
    PGMB_TASK_MAXJOINT = 1 << 10
} pgmb_task;

typedef enum pgmb_engine {
    PGMB_ENGINE_EXACT,
    PGMB_ENGINE_BRUTE,
    PGMB_ENGINE_BP,
    PGMB_ENGINE_WMB,
    PGMB_ENGINE_ANYTIME
} pgmb_engine;

/* The names that the command uses, or NULL for what is no task or engine. */
PGMB_API const char *pgmb_task_name(pgmb_task task);
PGMB_API const char *pgmb_engine_name(pgmb_engine engine);
/* False if none has the name. */
PGMB_API bool pgmb_task_named(const char *name, pgmb_task *task);
PGMB_API bool pgmb_engine_named(const char *name, pgmb_engine *engine);

/* In these options, and those of learning, zero asks for the default; so does a NULL pointer. */
typedef struct pgmb_limits {
    size_t n_threads;       /* of one call; 1. No answer depends on it. */
    size_t memory_bytes;    /* for tables; three quarters of what the process may use */
    double max_work;        /* multiply-adds; 2^40 */
    double timeout_seconds; /* of one call; none */
} pgmb_limits;

/* The command's default: OMP_NUM_THREADS, or else the CPUs that the process may use. */
PGMB_API size_t pgmb_usable_threads(void);

/* With PGMB_TOO_LARGE: the limit that it would help to raise, if any would. */
typedef enum pgmb_limit {
    PGMB_LIMIT_NONE,
    PGMB_LIMIT_WORK,
    PGMB_LIMIT_MEMORY
} pgmb_limit;

typedef struct pgmb_solver_options {
    unsigned tasks; /* pgmb_task bits; PGMB_TASK_MAR */
    pgmb_engine engine;
    pgmb_engine fallback;  /* for what is too large; none */
    const uint32_t *query; /* the variables of marginals, max-marginals, joint and mmap; all */
    size_t n_query;
    const uint32_t *samples; /* for grad, a row of states each; the model's */
    size_t n_samples;
    size_t n_draws; /* samples to draw for each case; 1 */
    uint64_t seed;
    uint32_t ibound;         /* of wmb; what fits the limits */
    uint32_t max_iterations; /* of bp */
    double damping;          /* of bp, below 1; none */
    pgmb_limits limits;
    const char *query_names;         /* "rain,wet", which then takes the place of `query` */
    const char *const *observations; /* "VARIABLE=STATE" each, or a likelihood, for every case */
    size_t n_observations;
    const pgmb_skeleton *skeleton;    /* borrowed, for cliques and maxcliques; a tree of our own */
    const char *const *interventions; /* "VARIABLE=STATE" each, to set in a Bayesian network */
    size_t n_interventions;
    /* The name of a variable to predict. What a case says of it is the truth, and no evidence. It
     * adds the task mar, and joins the query. */
    const char *target;
    size_t top; /* with map, by exact or brute: list so many of the best assignments; none */
} pgmb_solver_options;

/* A model, what to ask of it, and the plans found so far. Any number of threads may query it. */
typedef struct pgmb_solver pgmb_solver;
/* The answers of one call, and its working memory. Each thread keeps one, and reuses it. */
typedef struct pgmb_result pgmb_result;

/* Copies the options. The model and samples are borrowed, and must stay as they are. */
PGMB_API pgmb_status pgmb_solver_new(const pgmb_model *model, const pgmb_solver_options *options,
                                     pgmb_solver **solver, pgmb_error *err);
PGMB_API void pgmb_solver_free(pgmb_solver *solver);
PGMB_API pgmb_status pgmb_result_new(pgmb_result **result, pgmb_error *err);
PGMB_API void pgmb_result_free(pgmb_result *result);

/* Replaces the result with an answer per case; NULL `cases` have no evidence. Many cases in one
 * call are much faster than a call for each. One that fails does not stop the others. Returns the
 * status and cause of the first that has no answer; else PGMB_APPROXIMATE if any is; else PGMB_OK.
 */
PGMB_API pgmb_status pgmb_solver_query(pgmb_solver *solver, const pgmb_evidence *cases,
                                       size_t n_cases, pgmb_result *result, pgmb_error *err);

/* A query, with all that can be said of it. */
typedef struct pgmb_call {
    const pgmb_evidence *cases; /* as for pgmb_solver_query */
    size_t n_cases;
    const pgmb_cases *rows; /* or these instead */
    bool only_plans;        /* predict the status, width, work and memory; give no answers */
    pgmb_monitor monitor;
    const pgmb_likelihoods *likelihoods; /* of each of the n_cases; or NULL */
} pgmb_call;

/* As pgmb_solver_query. A column that the model lacks fails the call, and leaves the result empty.
 */
PGMB_API pgmb_status pgmb_solver_call(pgmb_solver *solver, const pgmb_call *call,
                                      pgmb_result *result, pgmb_error *err);

/* What an answer may hold, named as in the command's records. */
typedef enum pgmb_quantity {
    /* One number. */
    PGMB_LOG_Z,
    PGMB_MAP_LOG_VALUE,
    PGMB_MMAP_LOG_VALUE,
    PGMB_LOG_LIKELIHOOD,
    PGMB_LOG_Z_UPPER,
    PGMB_MAP_LOG_UPPER,
    PGMB_CONVERGED, /* bp: 1 or 0 */
    /* Rows of reals. */
    PGMB_MARGINALS,     /* a row per variable of the query */
    PGMB_MAX_MARGINALS, /* likewise */
    PGMB_GRADIENTS,     /* a row per factor */
    PGMB_JOINT,         /* one row */
    PGMB_CLIQUE_LOG_POTENTIALS,
    PGMB_CLIQUE_BELIEFS,
    PGMB_MAX_CLIQUE_LOG_POTENTIALS,
    PGMB_MAX_CLIQUE_BELIEFS,
    /* Rows of indices. */
    PGMB_MAP_ASSIGNMENT,  /* one row */
    PGMB_MMAP_ASSIGNMENT, /* one row */
    PGMB_SAMPLES,
    PGMB_CLIQUE_SCOPES,
    PGMB_CLIQUE_FACTORS,
    PGMB_CLIQUE_MESSAGES, /* a row of (from, to) per message */
    PGMB_MAX_CLIQUE_SCOPES,
    PGMB_MAX_CLIQUE_FACTORS,
    PGMB_MAX_CLIQUE_MESSAGES,
    PGMB_CLIQUE_MESSAGE_SCOPES, /* with a skeleton, a row per message */
    PGMB_MAX_CLIQUE_MESSAGE_SCOPES,
    /* More rows of reals. */
    PGMB_CLIQUE_MESSAGE_TABLES, /* with a skeleton, a row per message */
    PGMB_MAX_CLIQUE_MESSAGE_TABLES,
    PGMB_MAX_JOINT, /* one row */
    /* More bounds. */
    PGMB_LOG_Z_LOWER,
    PGMB_MMAP_LOG_UPPER,
    /* Of estimates by sampling. */
    PGMB_LOG_Z_STD_ERROR,
    PGMB_MARGINAL_STD_ERROR,
    /* The best assignments, a row of indices each, and one row of their log values. */
    PGMB_TOP_ASSIGNMENTS,
    PGMB_TOP_LOG_VALUES,
    PGMB_TRACE, /* a row of (seconds, value, lower, upper) per improvement */
    /* Numbers of the plan, which even a case that is too large may have. */
    PGMB_WIDTH,
    PGMB_WORK,
    PGMB_MEMORY_BYTES,
    /* States of the target, as numbers. */
    PGMB_PREDICTION,
    PGMB_TRUTH
} pgmb_quantity;

PGMB_API size_t pgmb_result_count(const pgmb_result *result);

/* `index` is the case. Pointers are lent until the result is next used or freed. What the answer
 * does not hold is NaN, no rows, or NULL with a length of 0. `length` may be NULL. */
PGMB_API pgmb_status pgmb_result_status(const pgmb_result *result, size_t index);
/* The cause of the status, a remark, or "". */
PGMB_API const char *pgmb_result_message(const pgmb_result *result, size_t index);
PGMB_API double pgmb_result_number(const pgmb_result *result, size_t index, pgmb_quantity quantity);
PGMB_API size_t pgmb_result_row_count(const pgmb_result *result, size_t index,
                                      pgmb_quantity quantity);
PGMB_API const double *pgmb_result_reals(const pgmb_result *result, size_t index,
                                         pgmb_quantity quantity, size_t row, size_t *length);
PGMB_API const uint32_t *pgmb_result_indices(const pgmb_result *result, size_t index,
                                             pgmb_quantity quantity, size_t row, size_t *length);

/* Whole arrays, with a line for each case that holds the quantity's number, or its rows end to end.
 * The first gives the longest line. The others fill lines of that length, with NaN or PGMB_NONE
 * where a case has less. */
PGMB_API size_t pgmb_result_line_length(const pgmb_result *result, pgmb_quantity quantity);
PGMB_API void pgmb_result_copy_reals(const pgmb_result *result, pgmb_quantity quantity,
                                     double *lines);
PGMB_API void pgmb_result_copy_indices(const pgmb_result *result, pgmb_quantity quantity,
                                       uint32_t *lines);

/* How the predictions of a target fared, over the cases that have a truth and an answer. */
typedef struct pgmb_scores {
    size_t n_scored;
    size_t n_without_truth; /* that have a prediction */
    size_t n_unanswered;
    double accuracy; /* these three are means; NaN if no case is scored */
    double log_loss;
    double brier; /* of the squared errors summed over the states, so from 0 to 2 */
} pgmb_scores;

/* `confusion` is NULL, or is filled with counts: n_states rows by the truth, each of n_states
 * columns by the prediction. */
PGMB_API pgmb_scores pgmb_result_scores(const pgmb_result *result, size_t *confusion,
                                        uint32_t n_states);

/* ---- Learning ---- */

typedef enum pgmb_learn_method {
    PGMB_LEARN_COUNTING, /* a Bayesian network, from complete samples */
    PGMB_LEARN_EM,       /* a Bayesian network, where values are missing */
    PGMB_LEARN_LBFGS     /* any other model */
} pgmb_learn_method;

typedef struct pgmb_learn_report {
    pgmb_learn_method method;
    size_t iterations;
    double log_likelihood; /* summed over the samples, without the prior or penalty */
    double residual;       /* it has converged once this is within the tolerance */
    pgmb_limit limit;      /* after PGMB_TOO_LARGE */
} pgmb_learn_report;

/* The fields are the options of pgm-batch-learn(1). */
typedef struct pgmb_learn_options {
    const uint32_t *samples; /* a row of states each, PGMB_NONE where missing; the model's */
    size_t n_samples;
    double prior;          /* Bayesian networks: a count added to every entry */
    double l2;             /* others: the penalty is l2 / 2 times the sum of squared logs */
    double tolerance;      /* 1e-6 */
    size_t max_iterations; /* 10000 */
    bool warm_start;       /* start from the model's tables, and keep their zeros */
    uint64_t seed;         /* of the start, where values are missing */
    pgmb_limits limits;
    /* Called after each iteration; returning false stops there. */
    bool (*progress)(const pgmb_learn_report *report, void *context);
    void *context;
    const double *weights; /* how many times each sample counts; once */
    double prior_weight;   /* the model's own tables count as so many samples */
    bool tie;              /* factors that share a table are fitted as one */
    const pgmb_cancellation *cancellation;
} pgmb_learn_options;

/* A new model with the same variables, scopes and cases, and maximum-likelihood tables.
 * PGMB_APPROXIMATE also gives a model, but one that has not converged. `report` may be NULL. */
PGMB_API pgmb_status pgmb_learn(const pgmb_model *model, const pgmb_learn_options *options,
                                pgmb_model **learned, pgmb_learn_report *report, pgmb_error *err);

/* ---- Test graphs ---- */

typedef enum pgmb_family {
    PGMB_FAMILY_TREE,
    PGMB_FAMILY_CHAIN,
    PGMB_FAMILY_STAR,
    PGMB_FAMILY_GRID,
    PGMB_FAMILY_REGULAR,
    PGMB_FAMILY_KTREE,
    PGMB_FAMILY_BAYES,
    PGMB_FAMILY_PEDIGREE
} pgmb_family;

typedef enum pgmb_potential {
    PGMB_POTENTIAL_AUTO, /* random; but Ising or Potts on a grid, or if attractive */
    PGMB_POTENTIAL_RANDOM,
    PGMB_POTENTIAL_ISING,
    PGMB_POTENTIAL_POTTS
} pgmb_potential;

/* The names that the command uses, or NULL past the last. */
PGMB_API const char *pgmb_family_name(pgmb_family family);
PGMB_API const char *pgmb_potential_name(pgmb_potential potential);

/* The fields are the options of pgm-batch-generate(1). A family ignores those of the others. */
typedef struct pgmb_generate_options {
    pgmb_family family;
    size_t size[3]; /* variables, people, or a grid's sides; 0 for the sides that it lacks */
    size_t states;
    uint64_t seed;
    uint64_t index; /* which of the seed's models */
    bool has_names;

    pgmb_potential potential;
    double coupling;
    double field;
    bool is_attractive;
    size_t degree;
    size_t width;
    size_t parents;
    double deterministic;
    size_t loci;

    size_t n_cases;
    double observed;
    size_t n_samples;
    double missing;

    const pgmb_cancellation *cancellation;
} pgmb_generate_options;

PGMB_API pgmb_generate_options pgmb_generate_defaults(pgmb_family family);
/* A new model: the same, bit for bit, on every machine. PGMB_APPROXIMATE also gives a model, but
 * one so wide that its cases and samples came from a Gibbs chain. */
PGMB_API pgmb_status pgmb_generate(const pgmb_generate_options *options, pgmb_model **model,
                                   pgmb_error *err);

#ifdef __cplusplus
}
#endif

#endif
