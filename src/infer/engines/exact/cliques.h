/* A clique tree of a model as written, before calibration. */
#ifndef PGMB_INFER_ENGINES_EXACT_CLIQUES_H
#define PGMB_INFER_ENGINES_EXACT_CLIQUES_H

#include "infer/core/job.h"
#include "infer/core/semiring.h"

/* Fills the tree, in kept memory, and returns the room for its beliefs, which is the caller's to
 * fill. Fails the job as too large if the tables cannot be stored. */
double *pgmb_build_clique_tree(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                               pgmb_clique_tree *tree);

/* Adds the scopes and tables of the messages to a tree that has the request's skeleton, and nothing
 * to any other. The evidence must be possible. */
void pgmb_pass_messages(pgmb_job *job, const pgmb_model *model, pgmb_semiring semiring,
                        pgmb_clique_tree *tree);

/* Where the table over each scope starts, and then their total; in kept memory. */
const size_t *pgmb_table_offsets(pgmb_job *job, const pgmb_model *model, pgmb_index_rows scopes);

#endif
