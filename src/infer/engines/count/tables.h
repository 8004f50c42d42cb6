/* Turning a formula, or a part of it, back into a model that the planner and kernels can take. */
#ifndef PGMB_INFER_ENGINES_COUNT_TABLES_H
#define PGMB_INFER_ENGINES_COUNT_TABLES_H

#include "infer/engines/count/formula.h"

/* What is left of a formula: open atoms, and the clauses over them that are not yet satisfied. The
 * clauses' other literals are false. */
typedef struct pgmb_part {
    pgmb_indices atoms; /* ascending */
    pgmb_indices clauses;
} pgmb_part;

/* A variable for each group, and a factor for each set of variables that clauses lie on. All of it
 * is scratch memory of the job. */
typedef struct pgmb_part_model {
    pgmb_part part;
    pgmb_model model;        /* with no tables, until they are filled */
    uint32_t *variable_of;   /* per atom of the part, by its place there */
    uint32_t *first_place;   /* per variable: of its atoms in the part */
    pgmb_index_rows clauses; /* per factor: places among the part's clauses */
    double n_entries;
} pgmb_part_model;

pgmb_part_model pgmb_part_model_of(pgmb_job *job, const pgmb_formula *formula, pgmb_part part);

/* The product of the tables, and of the scale that is returned, is the weight of the part's
 * literals and penalties. Returns zero if some table spans more than a double can hold. */
pgmb_wide pgmb_part_model_fill(pgmb_job *job, const pgmb_formula *formula, pgmb_part_model *m);

/* Whether a variable's state makes the atom at a place true. */
static inline bool pgmb_part_atom_holds(const pgmb_part_model *m, uint32_t place, uint32_t state)
{
    uint32_t v = m->variable_of[place];
    bool is_boolean = m->first_place[v + 1] == m->first_place[v] + 1;
    return state == (is_boolean ? 1 : place - m->first_place[v]);
}

#endif
