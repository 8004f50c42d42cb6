/* What the files of the YAML reader share, and no other file includes. */
#ifndef PGMB_FORMATS_YAML_READER_H
#define PGMB_FORMATS_YAML_READER_H

#include "base/arena.h"
#include "base/error.h"
#include "formats/yaml/tree.h"

typedef struct pgmb_yaml_reader {
    const pgmb_source *source;
    pgmb_yaml_tree tree;
    pgmb_model *model;
    pgmb_error *err;
    PGMB_ARRAY(const char *) state_names;
    PGMB_ARRAY(pgmb_observation) observations;
    PGMB_ARRAY(pgmb_likelihood) likelihoods;
    pgmb_arena weights; /* of those */
    PGMB_ARRAY(uint32_t) states;
} pgmb_yaml_reader;

#define pgmb_yaml_fail(in, at, ...)                                                                \
    pgmb_fail_at((in)->err, (in)->source->name, (at)->line, __VA_ARGS__)

static inline pgmb_status pgmb_yaml_locate(const pgmb_yaml_reader *in, const pgmb_yaml_node *at,
                                           pgmb_status status)
{
    if (status == PGMB_ERROR)
        return pgmb_yaml_fail(in, at, "%s", in->err->message);
    return status;
}

/* Returns the child at the cursor, which starts at parent + 1, and moves on. */
static inline pgmb_yaml_node *pgmb_yaml_take(const pgmb_yaml_reader *in, pgmb_yaml_node **cursor)
{
    pgmb_yaml_node *child = *cursor;
    *cursor = pgmb_yaml_next(&in->tree, child);
    return pgmb_yaml_resolve(&in->tree, child);
}

static inline const char *pgmb_yaml_scalar(const pgmb_yaml_reader *in, const pgmb_yaml_node *scalar)
{
    return pgmb_yaml_text(&in->tree, scalar);
}

/* Both fail with "expected WHAT, but found ...". */
pgmb_status pgmb_yaml_unexpected(const pgmb_yaml_reader *in, const pgmb_yaml_node *found,
                                 const char *what);
pgmb_status pgmb_yaml_expect(const pgmb_yaml_reader *in, const pgmb_yaml_node *found,
                             pgmb_yaml_kind kind, const char *what);
/* Sets values[k] to the value of keys[k], or leaves it NULL. */
pgmb_status pgmb_yaml_read_keys(const pgmb_yaml_reader *in, pgmb_yaml_node *map,
                                const char *const *keys, size_t n_keys, pgmb_yaml_node **values);
/* NULL if the node is no map, or lacks the key. */
pgmb_yaml_node *pgmb_yaml_value_of(const pgmb_yaml_reader *in, pgmb_yaml_node *map,
                                   const char *key);
/* Fails if the tree's aliases passed the limit on their expansion. */
pgmb_status pgmb_yaml_check_aliases(const pgmb_yaml_reader *in);
pgmb_status pgmb_yaml_find_variable(const pgmb_yaml_reader *in, const pgmb_yaml_node *name,
                                    uint32_t *variable);
/* In a map, keys and values both count. */
pgmb_yaml_node *pgmb_yaml_child(const pgmb_yaml_reader *in, pgmb_yaml_node *parent, size_t index);

pgmb_status pgmb_yaml_read_entry(const pgmb_yaml_reader *in, const pgmb_yaml_node *scalar,
                                 bool is_log, double *entry);
/* Fails unless the node is a list with an item for each state of the variable. */
pgmb_status pgmb_yaml_expect_states(const pgmb_yaml_reader *in, const pgmb_yaml_node *list,
                                    uint32_t variable);
/* Each adds a factor with the scope of `heading`, from the values of its keys. `leak` may be NULL.
 */
pgmb_status pgmb_yaml_read_sparse(const pgmb_yaml_reader *in, pgmb_yaml_node *map,
                                  const pgmb_factor *heading, pgmb_yaml_node *default_entry,
                                  pgmb_yaml_node *tuples);
pgmb_status pgmb_yaml_read_noisy_max(const pgmb_yaml_reader *in, const pgmb_factor *heading,
                                     bool is_min, pgmb_yaml_node *causes, pgmb_yaml_node *leak);

/* Whether the scalar means that there is no value, unless a state has that name. */
bool pgmb_yaml_is_missing(const pgmb_yaml_reader *in, const pgmb_yaml_node *scalar);

/* Each is NULL, one map, or a list of them. */
pgmb_status pgmb_yaml_read_cases(pgmb_yaml_reader *in, pgmb_yaml_node *evidence,
                                 pgmb_yaml_node *samples);

/* `key` is NULL in a list of variables, which have no names. */
pgmb_status pgmb_yaml_read_variable(pgmb_yaml_reader *in, pgmb_yaml_node *key,
                                    pgmb_yaml_node *states);
/* In training, adds the variables of a map and any others that the factors name. States that are
 * not given come from the samples. `variables` and `samples` may be NULL. */
pgmb_status pgmb_yaml_read_outline(pgmb_yaml_reader *in, pgmb_yaml_node *variables,
                                   pgmb_yaml_node *factors, pgmb_yaml_node *samples);

pgmb_status pgmb_yaml_read_factors(const pgmb_yaml_reader *in, pgmb_yaml_node *list);
/* The table of a factor that has been read. */
pgmb_yaml_node *pgmb_yaml_table_of(const pgmb_yaml_reader *in, pgmb_yaml_node *factor);
/* Sets the model's remark or refusal if its conditional tables are not what they claim to be. */
pgmb_status pgmb_yaml_check_network(const pgmb_yaml_reader *in, pgmb_yaml_node *variables,
                                    pgmb_yaml_node *factors);

#endif
