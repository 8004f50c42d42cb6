/* NetworkX's node-link JSON, as a pairwise model. Nodes carry `unary_potential`, `state_names` and
 * `assignment`, edges carry `binary_potential`, and the graph may give every node `K` states.
 *
 * parse.c turns the text into a pgmb_nodelink, link.c joins its edges to its
 * nodes, and nodelink.c makes it a model. */
#ifndef PGMB_FORMATS_NODELINK_NODELINK_H
#define PGMB_FORMATS_NODELINK_NODELINK_H

#include "base/array.h"
#include "io/json.h"

#include <math.h>

/* A node's id: a string, a number or a tuple, whose parts are joined by '_'. */
typedef struct pgmb_node_id {
    pgmb_span name; /* `text` is NULL if there is no id */
    double number;  /* NaN unless it is one */
} pgmb_node_id;

/* A run of one of the graph's arrays. `at` is NULL if the attribute is absent. */
typedef struct pgmb_nodelink_attribute {
    const char *at;
    size_t start;
    uint32_t count;
    uint32_t n_rows; /* of a nested list; else 0 */
} pgmb_nodelink_attribute;

typedef struct pgmb_nodelink_node {
    const char *at;
    const char *misspelt; /* a key that has "potential" in it, but means nothing to us */
    pgmb_node_id id;
    pgmb_nodelink_attribute potential;
    pgmb_nodelink_attribute state_names;
    const char *assignment; /* to be read once the states are known */
} pgmb_nodelink_node;

typedef struct pgmb_nodelink_edge {
    const char *at;
    pgmb_node_id ends[2]; /* source and target */
    pgmb_nodelink_attribute potential;
    uint32_t nodes[2]; /* once linked: positions in the list, that of the potential's rows first */
} pgmb_nodelink_edge;

typedef struct pgmb_nodelink {
    pgmb_scanner scanner;
    bool has_potentials;
    bool is_directed;
    bool is_multigraph;
    bool may_use_positions; /* the edges are under "links", as they were in NetworkX 1 */
    bool uses_positions;    /* "graph" is a list, as it was only in NetworkX 1 */
    const char *name;       /* these two are the values in the text, or NULL */
    const char *n_states;
    pgmb_span edge_list;   /* in the text */
    const char *objection; /* what is wrong, should the file turn out to have potentials */
    const char *objection_at;
    PGMB_ARRAY(pgmb_nodelink_node) nodes;
    PGMB_ARRAY(pgmb_nodelink_edge) edges;
    PGMB_ARRAY(double) entries;
    PGMB_ARRAY(const char *) state_names;
    const char **names; /* once linked: of the nodes, unless their ids are their positions */
    pgmb_name_index index;
    pgmb_arena arena;
} pgmb_nodelink;

#define pgmb_nodelink_fail(graph, at, ...)                                                         \
    pgmb_source_fail((graph)->scanner.source, at, (graph)->scanner.err, __VA_ARGS__)

static inline bool pgmb_is_position(double number, size_t count)
{
    return number >= 0 && number < (double)count && number == floor(number);
}

/* Accepts any well-formed JSON that has no potentials. Free the graph even on failure. */
pgmb_status pgmb_nodelink_parse(pgmb_nodelink *graph, const pgmb_source *source, pgmb_error *err);
pgmb_status pgmb_nodelink_link(pgmb_nodelink *graph);
void pgmb_nodelink_free(pgmb_nodelink *graph);

/* Whether the rows of an edge's potential belong to `node`: the lower of two names that are
 * numbers, or else the earlier in the list. `names` may be NULL. */
bool pgmb_nodelink_owns_rows(const char *const *names, uint32_t node, uint32_t other);

pgmb_status pgmb_nodelink_write(const pgmb_model *model, const pgmb_write_options *options,
                                pgmb_sink *sink, pgmb_error *err);

#endif
