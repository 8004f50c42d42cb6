/* The first pass over a Netica file, which finds each node's fields. A parent may come after its
 * child, and fields in any order, so they are read afterwards. */
#ifndef PGMB_FORMATS_NETICA_NODES_H
#define PGMB_FORMATS_NETICA_NODES_H

#include "base/array.h"
#include "io/scanner.h"

typedef enum pgmb_netica_field {
    PGMB_NETICA_KIND,
    PGMB_NETICA_DISCRETE,
    PGMB_NETICA_STATES,
    PGMB_NETICA_STATE_TITLES,
    PGMB_NETICA_LEVELS,
    PGMB_NETICA_STATE_COUNT,
    PGMB_NETICA_PARENTS,
    PGMB_NETICA_DELAYS,
    PGMB_NETICA_PROBABILITIES,
    PGMB_NETICA_FUNCTION,
    PGMB_NETICA_EQUATION,
    PGMB_NETICA_EVIDENCE,
    PGMB_NETICA_LIKELIHOOD,
    PGMB_NETICA_FIELDS
} pgmb_netica_field;

typedef struct pgmb_netica_node {
    pgmb_token name;
    const char *values[PGMB_NETICA_FIELDS]; /* where each starts, or NULL; it ends at a ';' */
} pgmb_netica_node;

typedef struct pgmb_netica_net {
    pgmb_token name;
    PGMB_ARRAY(pgmb_netica_node) nodes;
} pgmb_netica_net;

/* Brackets and commas count as spaces, so any list reads as a flat one. */
extern const pgmb_syntax pgmb_netica_syntax;

/* Fills a zeroed net from the whole source. The caller frees its nodes. */
pgmb_status pgmb_netica_find_nodes(pgmb_scanner *scanner, pgmb_netica_net *net);

#endif
