/* A model as a weighted formula over Boolean atoms. All of it is scratch memory of the job.
 *
 * A variable with two states is one atom. One with more is a *group* of atoms, one for each state,
 * of which exactly one is true. The weight of an assignment is the product of the constant, the
 * weights of the true literals, and the penalties of the clauses that it violates. */
#ifndef PGMB_INFER_ENGINES_COUNT_FORMULA_H
#define PGMB_INFER_ENGINES_COUNT_FORMULA_H

#include "infer/core/allowance.h"
#include "infer/core/wide.h"
#include "infer/engines/count/list.h"

/* Twice the atom, plus one if it is negated. */
typedef uint32_t pgmb_literal;

/* They stand in for literals whose value is known, and are each other's negation. */
#define PGMB_ALWAYS (UINT32_MAX - 3)
#define PGMB_NEVER (UINT32_MAX - 2)

#define PGMB_WIDE_ZERO ((pgmb_wide){0, 0})
#define PGMB_WIDE_ONE ((pgmb_wide){0.5, 1})

static inline pgmb_literal pgmb_positive(uint32_t atom)
{
    return 2 * atom;
}

static inline pgmb_literal pgmb_negative(uint32_t atom)
{
    return 2 * atom + 1;
}

static inline pgmb_literal pgmb_not(pgmb_literal literal)
{
    return literal ^ 1;
}

static inline uint32_t pgmb_atom(pgmb_literal literal)
{
    return literal >> 1;
}

static inline bool pgmb_is_negative(pgmb_literal literal)
{
    return literal & 1;
}

static inline bool pgmb_is_constant(pgmb_literal literal)
{
    return literal >= PGMB_ALWAYS;
}

/* Consecutive atoms. A Boolean atom is alone in its group. */
typedef struct pgmb_atom_group {
    uint32_t first;
    uint32_t size;
} pgmb_atom_group;

typedef struct pgmb_clause {
    uint32_t start; /* in the formula's literals, where they ascend */
    uint32_t size;
    pgmb_wide penalty; /* zero for a hard clause */
} pgmb_clause;

static inline bool pgmb_is_hard(const pgmb_clause *clause)
{
    return clause->penalty.mantissa == 0;
}

typedef struct pgmb_formula {
    uint32_t n_atoms;
    pgmb_atom_group *groups; /* per atom */
    pgmb_wide *weights;      /* per literal; never zero */
    pgmb_literal *hints;     /* per atom: its literal in a solution, once one is known */
    pgmb_wide constant;
    PGMB_LIST(pgmb_clause) clauses;
    pgmb_index_list literals;

    size_t n_states;
    pgmb_literal *of_state; /* per state of the model: what is true just when it is taken */
} pgmb_formula;

static inline pgmb_literal *pgmb_literals_of(const pgmb_formula *formula, const pgmb_clause *clause)
{
    return formula->literals.items + clause->start;
}

/* About what all parts of the search together keep for a formula, apart from the cache. */
static inline double pgmb_bytes_to_search(double n_atoms, double n_literals)
{
    const double per_atom = 600;
    const double per_literal = 100;
    return per_atom * n_atoms + per_literal * n_literals;
}

/* Atoms that weigh 1 either way, with their groups and the states' literals left to be set. */
pgmb_formula pgmb_formula_new(pgmb_job *job, uint32_t n_atoms, size_t n_states);

/* Sorts the literals in place; they may repeat, clash or be constant. A soft clause of one literal
 * becomes a weight, and an empty clause goes into the constant. */
void pgmb_formula_add(pgmb_job *job, pgmb_formula *formula, pgmb_literal *literals, uint32_t count,
                      pgmb_wide penalty);

/* An equivalent formula in which each atom is replaced by its image: itself, a constant, or a
 * literal of an atom that is its own image. An atom of a group has only the first two choices. */
pgmb_formula pgmb_formula_substitute(pgmb_job *job, const pgmb_formula *formula,
                                     const pgmb_literal *images);

/* The formula of a model; or with `only_zeros`, its hard clauses alone. False if the allowance
 * runs out, or the formula would not fit the request's memory. */
bool pgmb_encode(pgmb_job *job, const pgmb_model *model, bool only_zeros, pgmb_allowance *allowance,
                 pgmb_formula *formula);

#endif
