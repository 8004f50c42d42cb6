/* A SAT solver for a formula's hard clauses, which learns from conflicts.
 *
 * It is made for millions of small questions. It keeps a *witness*, an assignment that satisfies
 * all clauses, and answers a question by repairing that: only clauses that the assumptions break
 * are looked at, so the time does not depend on the size of the formula.
 *
 * propagate.c keeps the clauses and the trail, learn.c analyses conflicts, and sat.c searches. All
 * memory is the job's scratch, and grows, so none may be rewound while the solver is in use. */
#ifndef PGMB_INFER_ENGINES_COUNT_SAT_H
#define PGMB_INFER_ENGINES_COUNT_SAT_H

#include "base/random.h"
#include "infer/engines/count/formula.h"

/* A clause in the store, where its place is its name. Its first two literals are watched. */
typedef struct pgmb_stored_clause {
    uint32_t size;
    uint16_t glue; /* of a learnt clause: how many levels it had */
    bool was_used;
    pgmb_literal literals[];
} pgmb_stored_clause;

typedef struct pgmb_watch {
    pgmb_literal blocker; /* if it is true, the clause need not be read */
    uint32_t clause;
} pgmb_watch;

typedef PGMB_LIST(pgmb_watch) pgmb_watch_list;

/* Why an atom has its value: twice a stored clause; or twice the false literal of a binary clause,
 * plus one; or PGMB_NONE for a decision. */
typedef uint32_t pgmb_reason;

/* The atoms of the current question's conflicts, the most active first. */
typedef struct pgmb_agenda {
    double *activity; /* per atom */
    double bump;
    uint32_t *heap;
    uint32_t count;
    uint32_t *places;   /* per atom: in the heap, or PGMB_NONE */
    uint64_t *question; /* per atom: the last that it took part in */
} pgmb_agenda;

typedef struct pgmb_sat {
    pgmb_job *job;
    pgmb_allowance *allowance;
    uint64_t ticks; /* not yet charged to the allowance */
    uint32_t n_atoms;
    const pgmb_atom_group *groups;

    pgmb_index_list store; /* the given clauses of three literals or more, then the learnt */
    uint32_t first_learnt;
    uint32_t n_learnt;
    uint32_t most_learnt;
    pgmb_index_list *implied;     /* per literal: through binary clauses */
    pgmb_watch_list *watches;     /* per literal: to visit when it becomes false */
    pgmb_index_list *occurrences; /* per literal: in the given clauses of the store */

    int8_t *values; /* per literal: 1, -1, or 0 while it is open */
    uint32_t *levels;
    pgmb_reason *reasons;
    pgmb_literal *trail;
    uint32_t n_assigned;
    uint32_t n_propagated;
    uint32_t *level_starts; /* [i] is where level i + 1 starts on the trail */
    uint32_t level;
    pgmb_reason conflict;
    pgmb_literal conflict_literal; /* the other literal, if the conflict is a binary clause */

    pgmb_literal *witness; /* per atom */
    uint32_t n_agreed;     /* the trail agrees with the witness this far */
    uint64_t *histories;   /* per atom: a hash of the times at which the witness changed there */
    pgmb_literal *phases;  /* per atom: what a decision chooses */
    pgmb_agenda agenda;
    uint64_t n_questions;
    uint64_t n_conflicts;
    pgmb_random random;

    /* For analysing a conflict. */
    pgmb_literal *learnt;
    uint8_t *marks;
    uint32_t *marked;
    uint32_t n_marked;
    uint64_t *level_stamps;
} pgmb_sat;

typedef enum pgmb_verdict {
    PGMB_UNDECIDED,
    PGMB_SATISFIABLE,
    PGMB_UNSATISFIABLE
} pgmb_verdict;

/* Sets up a solver, and finds its first witness. */
pgmb_verdict pgmb_sat_start(pgmb_sat *sat, pgmb_job *job, const pgmb_formula *formula,
                            pgmb_allowance *allowance);

/* Opens a level, makes the literal true, and propagates. False on a conflict; the caller must then
 * backtrack. The literal must be open. */
bool pgmb_sat_assume(pgmb_sat *sat, pgmb_literal literal);

/* Whether what is assumed can be completed. It ends at the level where it began, which may have
 * gained literals; unless satisfiable, the caller must then backtrack. A solution
 * becomes the witness. */
pgmb_verdict pgmb_sat_solve(pgmb_sat *sat, uint64_t most_conflicts);

/* Learns from the conflict that an assumption has just met. */
void pgmb_sat_learn_last(pgmb_sat *sat);

/* Undoes all levels above this one. */
void pgmb_sat_backtrack(pgmb_sat *sat, uint32_t level);

/* At level 0, asserts a literal that is true in every solution. */
void pgmb_sat_fix(pgmb_sat *sat, pgmb_literal literal);

/* Charges the ticks to the allowance, and returns whether any is left. */
bool pgmb_sat_pay(pgmb_sat *sat);

/* ---- Between the solver's own files ---- */

enum {
    PGMB_CLAUSE_HEADER_WORDS = sizeof(pgmb_stored_clause) / sizeof(uint32_t)
};

static inline pgmb_stored_clause *pgmb_sat_clause(const pgmb_sat *sat, uint32_t name)
{
    return (pgmb_stored_clause *)(sat->store.items + name);
}

static inline uint32_t pgmb_sat_next_clause(const pgmb_sat *sat, uint32_t name)
{
    return name + PGMB_CLAUSE_HEADER_WORDS + pgmb_sat_clause(sat, name)->size;
}

static inline void pgmb_sat_assign(pgmb_sat *sat, pgmb_literal literal, pgmb_reason reason)
{
    sat->values[literal] = 1;
    sat->values[pgmb_not(literal)] = -1;
    sat->levels[pgmb_atom(literal)] = sat->level;
    sat->reasons[pgmb_atom(literal)] = reason;
    sat->trail[sat->n_assigned++] = literal;
}

/* Adds the formula's groups and hard clauses. False if its unit clauses clash. */
bool pgmb_sat_load(pgmb_sat *sat, const pgmb_formula *formula);

/* Stores and watches a clause, and returns its name. */
uint32_t pgmb_sat_store(pgmb_sat *sat, const pgmb_literal *literals, uint32_t size);

/* False on a conflict. */
bool pgmb_sat_propagate(pgmb_sat *sat);

/* Drops about half of the learnt clauses. */
void pgmb_sat_reduce(pgmb_sat *sat);

/* Learns a clause from the conflict, and returns it with the level at which it asserts its first
 * literal. Its atoms, and those that led to it, are left in `marked`. */
uint32_t pgmb_sat_learn(pgmb_sat *sat, uint32_t *asserting_level);

#endif
