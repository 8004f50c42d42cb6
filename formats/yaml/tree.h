/* A YAML document as a compact tree, so that a model's keys may come in any order. libyaml's own
 * tree takes six times the memory, and has no limits. */
#ifndef PGMB_FORMATS_YAML_TREE_H
#define PGMB_FORMATS_YAML_TREE_H

#include "base/array.h"
#include "model/limits.h"
#include "pgmbatch_format.h"

typedef enum pgmb_yaml_kind {
    PGMB_YAML_SCALAR,
    PGMB_YAML_LIST,
    PGMB_YAML_MAP,
    PGMB_YAML_ALIAS
} pgmb_yaml_kind;

/* Nodes lie in the order of the text: a list or map is followed by what it contains. */
typedef struct pgmb_yaml_node {
    uint32_t line;
    uint32_t count; /* a scalar's bytes; a list's items; a map's keys and values together */
    uint32_t
        link; /* where a scalar's text starts; the node after a list or map; an alias's target */
    unsigned kind : 2;
    unsigned is_null : 1; /* nothing, ~ or null, without quotes */
    unsigned mark : 29;   /* 0, for the tree's user to set */
} pgmb_yaml_node;

/* The roots of the documents follow each other from node 0. */
typedef struct pgmb_yaml_tree {
    PGMB_ARRAY(pgmb_yaml_node) nodes;
    PGMB_ARRAY(char) text;
    uint32_t overgrown_line; /* where aliases passed the limit on their expansion, or 0 */
} pgmb_yaml_tree;

/* Fills a zeroed tree. An alias that is the whole value of a factor's table stands for
 * shared storage, and does not count as expansion. Free the tree even on failure. */
pgmb_status pgmb_yaml_parse(const pgmb_source *source, pgmb_yaml_tree *tree, pgmb_error *err);
void pgmb_yaml_tree_free(pgmb_yaml_tree *tree);

/* The node that follows this one and all that it contains. */
static inline pgmb_yaml_node *pgmb_yaml_next(const pgmb_yaml_tree *tree, pgmb_yaml_node *node)
{
    bool is_leaf = node->kind == PGMB_YAML_SCALAR || node->kind == PGMB_YAML_ALIAS;
    return is_leaf ? node + 1 : tree->nodes.items + node->link;
}

/* The node itself, or what it is an alias of. */
static inline pgmb_yaml_node *pgmb_yaml_resolve(const pgmb_yaml_tree *tree, pgmb_yaml_node *node)
{
    return node->kind == PGMB_YAML_ALIAS ? tree->nodes.items + node->link : node;
}

/* A scalar's text, which ends with a NUL and holds no other. */
static inline const char *pgmb_yaml_text(const pgmb_yaml_tree *tree, const pgmb_yaml_node *scalar)
{
    return tree->text.items + scalar->link;
}

#endif
