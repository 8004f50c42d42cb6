/* A clique tree of a model as written, before calibration. */
#ifndef PGMB_INFER_ENGINES_EXACT_CLIQUES_H
#define PGMB_INFER_ENGINES_EXACT_CLIQUES_H

#include "infer/core/job.h"

/* Fills the tree, in kept memory, and returns the room for its beliefs, which is the caller's to
 * fill. Fails the job as too large if the tables cannot be stored. */
double *pgmb_build_clique_tree(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                               pgmb_clique_tree *tree);

#endif
