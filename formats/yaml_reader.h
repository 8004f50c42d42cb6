/* What the files of the YAML reader share, and no other file includes. */
#ifndef PGMB_FORMATS_YAML_READER_H
#define PGMB_FORMATS_YAML_READER_H

#include "base/error.h"
#include "formats/yaml_tree.h"

typedef pgmb_yaml_node node;

typedef struct reader {
    const pgmb_source *source;
    pgmb_yaml_tree tree;
    pgmb_model *model;
    pgmb_error *err;
    PGMB_ARRAY(const char *) state_names;
    PGMB_ARRAY(pgmb_observation) observations;
    PGMB_ARRAY(uint32_t) states;
} reader;

#define fail(in, at, ...) pgmb_fail_at((in)->err, (in)->source->name, (at)->line, __VA_ARGS__)

static inline pgmb_status locate(const reader *in, const node *at, pgmb_status status)
{
    if (status == PGMB_ERROR)
        return fail(in, at, "%s", in->err->message);
    return status;
}

/* Returns the child at the cursor, which starts at parent + 1, and moves on. */
static inline node *take(const reader *in, node **cursor)
{
    node *child = *cursor;
    *cursor = pgmb_yaml_next(&in->tree, child);
    return pgmb_yaml_resolve(&in->tree, child);
}

static inline const char *text_of(const reader *in, const node *scalar)
{
    return pgmb_yaml_text(&in->tree, scalar);
}

/* Both fail with "expected WHAT, but found ...". */
pgmb_status pgmb_yaml_unexpected(const reader *in, const node *found, const char *what);
pgmb_status pgmb_yaml_expect(const reader *in, const node *found, pgmb_yaml_kind kind,
                             const char *what);
/* Sets values[k] to the value of keys[k], or leaves it NULL. */
pgmb_status pgmb_yaml_read_keys(const reader *in, node *map, const char *const *keys, size_t n_keys,
                                node **values);
pgmb_status pgmb_yaml_find_variable(const reader *in, const node *name, uint32_t *variable);

pgmb_status pgmb_yaml_read_factors(const reader *in, node *list);

#endif
