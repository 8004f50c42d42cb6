/* Building a model from a file of named variables and conditional tables.
 *
 * A reader declares each variable and, once its parents are declared, gives its table. Every `at`,
 * and the text of every token, points into the source: failures carry that line. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_NETWORK_H
#define PGMB_FORMATS_COMMON_BAYESIAN_NETWORK_H

#include "formats/common/bayesian/dag.h"
#include "io/scanner.h"

/* What files that must name their network say when it has no name. */
#define PGMB_NAMELESS_NETWORK "unknown"

/* Set the first three fields, and zero the rest. */
typedef struct pgmb_network {
    const pgmb_source *source;
    pgmb_model *model;
    pgmb_error *err;
    bool rows_may_be_weights; /* a row that is far from a sum of 1 is divided by its sum */

    /* The table being read, from pgmb_network_start_table on. */
    pgmb_factor table;
    double *entries;
    uint32_t n_states; /* of the child: the length of a row */
    size_t n_rows;

    pgmb_arena scratch;
    PGMB_ARRAY(const char *) states;
    PGMB_ARRAY(uint32_t) scope;
    PGMB_ARRAY(const char *) variable_at;
    PGMB_ARRAY(const char *) table_at;
    PGMB_ARRAY(const char *) utilities; /* their names */
    pgmb_name_index utility_index;
} pgmb_network;

#define pgmb_network_fail(network, at, ...)                                                        \
    pgmb_source_fail((network)->source, at, (network)->err, __VA_ARGS__)

static inline pgmb_span pgmb_span_of_token(pgmb_token token)
{
    return (pgmb_span){token.text, token.length};
}

pgmb_status pgmb_network_set_name(pgmb_network *network, pgmb_span name, const char *at);

/* Add a variable's states, then the variable. A state with an empty name is named by its index. */
pgmb_status pgmb_network_add_state(pgmb_network *network, pgmb_span name, const char *at);
pgmb_status pgmb_network_add_variable(pgmb_network *network, pgmb_span name, const char *at);

/* Without a decision, a utility node changes no probability. It is dropped, with a remark, and the
 * reader skips its table. */
pgmb_status pgmb_network_drop_utility(pgmb_network *network, pgmb_span name);
bool pgmb_network_is_utility(const pgmb_network *network, pgmb_span name);

/* Add a table's parents and then its child, start it, fill `entries`, and end it. */
pgmb_status pgmb_network_add_to_scope(pgmb_network *network, pgmb_span name, const char *at);
pgmb_status pgmb_network_start_table(pgmb_network *network, const char *at);
/* `status` is that of filling it. In training, a table that could not be filled is uniform. */
pgmb_status pgmb_network_end_table(pgmb_network *network, pgmb_status status, const char *at);
/* Adds any other table whose entries came from pgmb_model_new_table. */
pgmb_status pgmb_network_add_table(pgmb_network *network, const pgmb_factor *table, const char *at);

/* The same for a noisy-max, which has no `entries`. Its effects are as in pgmb_noisy_max. */
pgmb_status pgmb_network_start_noisy_max(pgmb_network *network, const char *at);
pgmb_status pgmb_network_add_noisy_max(pgmb_network *network, const double *effects, bool is_min,
                                       const char *at);

/* These take a scanner of the source, or of a copy of part of it. They fail as that scanner does,
 * and leave its token at the fault. */

/* Checks the sum of a row, which stands at `at`. */
pgmb_status pgmb_network_check_row(const pgmb_network *network, pgmb_scanner *scanner, size_t row,
                                   const char *at);
/* Reads `count` entries, which no further word may follow. `what` is "row", say. */
pgmb_status pgmb_network_scan_list(const pgmb_network *network, pgmb_scanner *scanner,
                                   const char *what, size_t count, double *entries);
/* The same for rows of the table, whose sums it checks. */
pgmb_status pgmb_network_scan_rows(const pgmb_network *network, pgmb_scanner *scanner,
                                   size_t first_row, size_t n_rows);

/* Reads a whole table that lists the child slowest, and checks its rows, which stand at `at`. */
pgmb_status pgmb_network_scan_transposed(const pgmb_network *network, pgmb_scanner *scanner,
                                         const char *at);

/* If `status` is PGMB_OK, checks for missing tables, second tables and cycles. Frees the network
 * either way, and returns the status of the whole reading. */
pgmb_status pgmb_network_finish(pgmb_network *network, pgmb_status status);

#endif
