/* What makes a factor graph a Bayesian network: each variable ends the scope of exactly one table,
 * and the arrows from parents to children form no cycle. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_DAG_H
#define PGMB_FORMATS_COMMON_BAYESIAN_DAG_H

#include "model/conditional.h"
#include "model/names.h"

typedef struct pgmb_dag {
    uint32_t *table_of; /* each variable's factor */
    uint32_t *order;    /* parents before children; the model's own order, if that will do */
    /* What a failure is about: a factor or, if that is PGMB_NONE, a variable. */
    uint32_t faulty_factor;
    uint32_t faulty_variable;
} pgmb_dag;

/* Fails with a bare cause for a missing table, a second table or a cycle. Looks at no entry. */
pgmb_status pgmb_dag_build(pgmb_dag *dag, const pgmb_model *model, pgmb_arena *arena,
                           pgmb_error *err);

#endif
