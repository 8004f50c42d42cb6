/* Each step asks the solver whether some literals can be true together. */
#include "infer/engines/count/tighten.h"

#include "infer/core/attempt.h"
#include "infer/core/indexing.h"

static const double TICKS_TO_SHORTEN = 6e4; /* at most, for each literal that may go */

enum {
    MOST_CONFLICTS = 40,    /* for one question */
    LONGEST_SHORTENED = 32, /* literals */
    TICKS_PER_LITERAL = 30  /* of rewriting a formula */
};

bool pgmb_find_witness(pgmb_sat *sat, pgmb_job *job, pgmb_formula *f, pgmb_allowance *allowance)
{
    pgmb_verdict verdict = pgmb_sat_start(sat, job, f, allowance);
    if (verdict == PGMB_UNSATISFIABLE)
        pgmb_fail_impossible(job);
    if (verdict == PGMB_SATISFIABLE)
        memcpy(f->hints, sat->witness, f->n_atoms * sizeof *f->hints);
    return verdict == PGMB_SATISFIABLE;
}

/* Whether it proves that every solution has one of the literals, apart from that at `skipped`. */
static bool is_implied(pgmb_sat *s, const pgmb_literal *literals, uint32_t count, uint32_t skipped)
{
    bool is_refuted = false;
    for (uint32_t i = 0; i < count && !is_refuted; i++)
        if (i != skipped && s->values[literals[i]] >= 0)
            is_refuted = s->values[literals[i]] > 0 || !pgmb_sat_assume(s, pgmb_not(literals[i]));
    if (!is_refuted && s->level > 0)
        is_refuted = pgmb_sat_solve(s, MOST_CONFLICTS) == PGMB_UNSATISFIABLE;
    pgmb_sat_backtrack(s, 0);
    return is_refuted;
}

static bool is_open(const pgmb_sat *s, const pgmb_literal *literals, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (s->values[literals[i]] != 0)
            return false;
    return true;
}

/* ---- Fewer atoms ---- */

/* Only an atom that the witness has never changed can be the same in all solutions. */
static void fix_backbone(pgmb_sat *s)
{
    for (uint32_t atom = 0; atom < s->n_atoms && pgmb_sat_pay(s); atom++) {
        pgmb_literal literal = s->witness[atom];
        if (s->values[literal] == 0 && s->histories[atom] == 0 &&
            is_implied(s, &literal, 1, PGMB_NONE))
            pgmb_sat_fix(s, literal);
    }
}

static pgmb_literal representative(pgmb_literal *images, pgmb_literal literal)
{
    while (images[pgmb_atom(literal)] != pgmb_positive(pgmb_atom(literal))) {
        pgmb_literal *image = &images[pgmb_atom(literal)];
        *image = images[pgmb_atom(*image)] ^ pgmb_is_negative(*image);
        literal = *image ^ pgmb_is_negative(literal);
    }
    return literal;
}

/* Merges the atoms of a binary clause, if its literals are never both true. Merging neighbours
 * makes no formula wider. */
static void try_merging(pgmb_sat *s, const pgmb_literal *clause, pgmb_literal *images)
{
    pgmb_literal a = representative(images, clause[0]);
    pgmb_literal b = representative(images, clause[1]);
    bool is_grouped[] = {s->groups[pgmb_atom(a)].size > 1, s->groups[pgmb_atom(b)].size > 1};
    if (pgmb_atom(a) == pgmb_atom(b) || (is_grouped[0] && is_grouped[1]) ||
        s->histories[pgmb_atom(a)] != s->histories[pgmb_atom(b)] ||
        !is_implied(s, (pgmb_literal[]){pgmb_not(a), pgmb_not(b)}, 2, PGMB_NONE))
        return;
    pgmb_literal merged = is_grouped[1] ? a : b;
    pgmb_literal kept = is_grouped[1] ? b : a;
    images[pgmb_atom(merged)] = pgmb_not(kept) ^ pgmb_is_negative(merged);
}

static void remove_atoms(pgmb_sat *s, pgmb_formula *f)
{
    fix_backbone(s);
    pgmb_literal *images = PGMB_SCRATCH(s->job, pgmb_literal, f->n_atoms);
    for (uint32_t atom = 0; atom < f->n_atoms; atom++) {
        int8_t value = s->values[pgmb_positive(atom)];
        images[atom] = value == 0 ? pgmb_positive(atom) : PGMB_ALWAYS + (value < 0);
    }
    for (uint32_t c = 0; c < f->clauses.count && pgmb_sat_pay(s); c++) {
        const pgmb_clause *clause = &f->clauses.items[c];
        const pgmb_literal *literals = pgmb_literals_of(f, clause);
        if (clause->size == 2 && pgmb_is_hard(clause) && is_open(s, literals, 2))
            try_merging(s, literals, images);
    }
    for (uint32_t atom = 0; atom < f->n_atoms; atom++)
        if (!pgmb_is_constant(images[atom]))
            images[atom] = representative(images, pgmb_positive(atom));
    s->ticks += (uint64_t)TICKS_PER_LITERAL * f->literals.count;
    pgmb_sat_pay(s);
    *f = pgmb_formula_substitute(s->job, f, images);
}

/* ---- Shorter clauses ---- */

static bool is_long(const pgmb_clause *clause)
{
    return pgmb_is_hard(clause) && clause->size > 2 && clause->size <= LONGEST_SHORTENED;
}

static double count_long_literals(const pgmb_formula *f)
{
    double count = 0;
    for (uint32_t c = 0; c < f->clauses.count; c++)
        count += is_long(&f->clauses.items[c]) ? f->clauses.items[c].size : 0;
    return count;
}

/* Returns whether any clause has become binary. */
static bool shorten_clauses(pgmb_sat *s, pgmb_formula *f)
{
    bool has_new_binary = false;
    for (uint32_t c = 0; c < f->clauses.count && pgmb_sat_pay(s); c++) {
        pgmb_clause *clause = &f->clauses.items[c];
        pgmb_literal *literals = pgmb_literals_of(f, clause);
        if (!is_long(clause))
            continue;
        for (uint32_t i = clause->size; i-- > 0 && clause->size > 2;) {
            if (!is_implied(s, literals, clause->size, i))
                continue;
            memmove(literals + i, literals + i + 1, (--clause->size - i) * sizeof *literals);
            has_new_binary |= clause->size == 2;
        }
    }
    return has_new_binary;
}

void pgmb_tighten(pgmb_job *job, pgmb_formula *f, pgmb_allowance *allowance)
{
    pgmb_sat s;
    if (!pgmb_find_witness(&s, job, f, allowance))
        return;
    remove_atoms(&s, f);
    pgmb_allowance shortening =
        pgmb_allowance_slice(allowance, TICKS_TO_SHORTEN * count_long_literals(f));
    if (shortening.ticks > 0 && pgmb_find_witness(&s, job, f, &shortening) &&
        shorten_clauses(&s, f))
        remove_atoms(&s, f);
}
