/* Learning a clause from a conflict: resolving back to the first unique implication point, then
 * dropping the literals that the others imply. */
#include "infer/engines/count/sat.h"

enum {
    UNMARKED,
    RESOLVED, /* in the clause, or resolved away */
    IMPLIED,  /* by literals of the clause */
    NOT_IMPLIED
};

enum {
    DEEPEST_PROOF = 30, /* that a literal is implied */
    TICKS_PER_STEP = 5
};

/* The literals of a reason, which may include the one that it implied. `room` holds that of a
 * binary clause. */
static pgmb_indices literals_of(pgmb_sat *s, pgmb_reason reason, pgmb_literal *room)
{
    if (reason & 1) {
        *room = reason >> 1;
        s->ticks += TICKS_PER_STEP;
        return (pgmb_indices){room, 1};
    }
    const pgmb_stored_clause *clause = pgmb_sat_clause(s, reason >> 1);
    s->ticks += (uint64_t)TICKS_PER_STEP * clause->size;
    return (pgmb_indices){clause->literals, clause->size};
}

static void mark(pgmb_sat *s, uint32_t atom, uint8_t how)
{
    s->marks[atom] = how;
    s->marked[s->n_marked++] = atom;
}

typedef struct resolvent {
    uint32_t size;      /* with a place for the asserted literal */
    uint32_t n_current; /* literals of the conflict's level */
} resolvent;

static void add_literal(pgmb_sat *s, resolvent *r, pgmb_literal literal)
{
    uint32_t atom = pgmb_atom(literal);
    if (s->marks[atom] != UNMARKED || s->levels[atom] == 0)
        return;
    mark(s, atom, RESOLVED);
    if (s->levels[atom] == s->level)
        r->n_current++;
    else
        s->learnt[r->size++] = literal;
}

static uint32_t resolve(pgmb_sat *s)
{
    resolvent r = {1, 0};
    pgmb_reason reason = s->conflict;
    if (reason & 1)
        add_literal(s, &r, s->conflict_literal);
    uint32_t place = s->n_assigned;
    do {
        pgmb_literal room;
        pgmb_indices literals = literals_of(s, reason, &room);
        if (!(reason & 1))
            pgmb_sat_clause(s, reason >> 1)->was_used = true;
        for (size_t i = 0; i < literals.count; i++)
            add_literal(s, &r, literals.values[i]);
        do
            place--;
        while (s->marks[pgmb_atom(s->trail[place])] == UNMARKED);
        reason = s->reasons[pgmb_atom(s->trail[place])];
    } while (--r.n_current > 0);
    s->learnt[0] = pgmb_not(s->trail[place]);
    return r.size;
}

/* Whether the clause's other literals imply the atom's value. */
static bool follows(pgmb_sat *s, uint32_t atom, int depth)
{
    if (s->reasons[atom] == PGMB_NONE || depth == DEEPEST_PROOF ||
        s->level_stamps[s->levels[atom]] != s->n_conflicts)
        return false;
    pgmb_literal room;
    pgmb_indices literals = literals_of(s, s->reasons[atom], &room);
    for (size_t i = 0; i < literals.count; i++) {
        uint32_t other = pgmb_atom(literals.values[i]);
        if (other == atom || s->levels[other] == 0)
            continue;
        if (s->marks[other] == UNMARKED)
            mark(s, other, follows(s, other, depth + 1) ? IMPLIED : NOT_IMPLIED);
        if (s->marks[other] == NOT_IMPLIED)
            return false;
    }
    return true;
}

/* Stamps the levels of the clause, and returns how many there are. */
static uint32_t stamp_levels(pgmb_sat *s, uint32_t size)
{
    uint32_t n_levels = 0;
    for (uint32_t i = 0; i < size; i++) {
        uint64_t *stamp = &s->level_stamps[s->levels[pgmb_atom(s->learnt[i])]];
        n_levels += *stamp != s->n_conflicts;
        *stamp = s->n_conflicts;
    }
    return n_levels;
}

/* Also puts the literal of the highest level second, to be watched. */
static uint32_t minimise(pgmb_sat *s, uint32_t size)
{
    uint32_t n_kept = 1;
    for (uint32_t i = 1; i < size; i++) {
        pgmb_literal literal = s->learnt[i];
        if (follows(s, pgmb_atom(literal), 0))
            continue;
        s->learnt[n_kept++] = literal;
        if (s->levels[pgmb_atom(literal)] > s->levels[pgmb_atom(s->learnt[1])]) {
            s->learnt[n_kept - 1] = s->learnt[1];
            s->learnt[1] = literal;
        }
    }
    return n_kept;
}

uint32_t pgmb_sat_learn(pgmb_sat *s, uint32_t *asserting_level)
{
    s->n_conflicts++;
    s->n_marked = 0;
    uint32_t size = resolve(s);
    uint32_t n_resolved = s->n_marked;
    uint32_t glue = stamp_levels(s, size);
    size = minimise(s, size);
    for (uint32_t i = 0; i < s->n_marked; i++)
        s->marks[s->marked[i]] = UNMARKED;
    s->n_marked = n_resolved;

    *asserting_level = size > 1 ? s->levels[pgmb_atom(s->learnt[1])] : 0;
    uint32_t name = pgmb_sat_store(s, s->learnt, size);
    pgmb_sat_clause(s, name)->glue = (uint16_t)PGMB_MIN(glue, UINT16_MAX);
    pgmb_sat_clause(s, name)->was_used = true;
    s->n_learnt++;
    return name;
}
