/* A clique tree that the user designed, before it has tables. Read-only once built. */
#ifndef PGMB_MODEL_SKELETON_H
#define PGMB_MODEL_SKELETON_H

#include "model/answer.h"
#include "model/model.h"

struct pgmb_skeleton {
    const pgmb_model *model; /* that it was checked against */
    uint32_t n_cliques;
    pgmb_index_rows scopes;
    uint32_t *clique_of_factor;
    uint32_t *clique_of_variable; /* the first that holds it */

    /* The tree, with clique 0 as its root. */
    pgmb_index_rows neighbours; /* each row in increasing order */
    uint32_t *parents;          /* PGMB_NONE for the root */
    uint32_t *order;            /* breadth first, so the children of a clique lie together */

    uint32_t *messages; /* the sender and receiver of each, in the order of sending */
    pgmb_arena arena;
};

/* The steps of pgmb_skeleton_new, once the scopes are set. */

/* Sets the tree, and checks that it is one and has the running intersection property. */
pgmb_status pgmb_skeleton_connect(pgmb_skeleton *skeleton, const pgmb_clique_edge *edges,
                                  size_t n_edges, pgmb_error *err);
/* At each step the message with the least sender, and then receiver, of those that are ready. A
 * message is ready once its sender has heard from all of its other neighbours. */
pgmb_status pgmb_skeleton_order_messages(pgmb_skeleton *skeleton, pgmb_error *err);

/* `count` copies of PGMB_NONE in the skeleton's arena, or NULL. */
uint32_t *pgmb_skeleton_indices(pgmb_skeleton *skeleton, size_t count);

#endif
