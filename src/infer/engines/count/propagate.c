/* The solver's clauses, and unit propagation over them with two watched literals. */
#include "infer/engines/count/sat.h"

enum {
    TICKS_PER_LITERAL = 12,
    TICKS_PER_WATCH = 2,
    TICKS_PER_CLAUSE = 10,
    LASTING_GLUE = 2,  /* learnt clauses with no more levels are always kept */
    HIGHEST_GLUE = 63, /* that reducing tells from lower ones */
    MORE_LEARNT = 300  /* are allowed after each reduction */
};

static void watch(pgmb_sat *s, uint32_t name)
{
    const pgmb_stored_clause *clause = pgmb_sat_clause(s, name);
    for (int i = 0; i < 2 && clause->size > 1; i++)
        pgmb_list_push(s->job, &s->watches[clause->literals[i]],
                       (pgmb_watch){clause->literals[1 - i], name});
}

uint32_t pgmb_sat_store(pgmb_sat *s, const pgmb_literal *literals, uint32_t size)
{
    uint32_t name = s->store.count;
    for (uint32_t i = 0; i < PGMB_CLAUSE_HEADER_WORDS; i++)
        pgmb_list_push(s->job, &s->store, 0);
    for (uint32_t i = 0; i < size; i++)
        pgmb_list_push(s->job, &s->store, literals[i]);
    pgmb_sat_clause(s, name)->size = size;
    watch(s, name);
    return name;
}

static void store_given(pgmb_sat *s, const pgmb_literal *literals, uint32_t size)
{
    uint32_t name = pgmb_sat_store(s, literals, size);
    for (uint32_t i = 0; i < size; i++)
        pgmb_list_push(s->job, &s->occurrences[literals[i]], name);
}

static void add_binary(pgmb_sat *s, const pgmb_literal *literals)
{
    for (int i = 0; i < 2; i++)
        pgmb_list_push(s->job, &s->implied[pgmb_not(literals[i])], literals[1 - i]);
}

bool pgmb_sat_load(pgmb_sat *s, const pgmb_formula *f)
{
    for (uint32_t first = 0; first < f->n_atoms; first += f->groups[first].size) {
        uint32_t size = f->groups[first].size;
        for (uint32_t i = 0; i < size; i++)
            s->learnt[i] = pgmb_positive(first + i);
        if (size > 1)
            store_given(s, s->learnt, size);
    }
    for (uint32_t c = 0; c < f->clauses.count; c++) {
        const pgmb_clause *clause = &f->clauses.items[c];
        const pgmb_literal *literals = pgmb_literals_of(f, clause);
        if (!pgmb_is_hard(clause))
            continue;
        if (clause->size > 2)
            store_given(s, literals, clause->size);
        else if (clause->size == 2)
            add_binary(s, literals);
        else if (s->values[literals[0]] < 0)
            return false;
        else if (s->values[literals[0]] == 0)
            pgmb_sat_assign(s, literals[0], PGMB_NONE);
    }
    s->first_learnt = s->store.count;
    s->ticks += (uint64_t)TICKS_PER_LITERAL * f->literals.count;
    return true;
}

/* ---- Propagating ---- */

static inline bool imply(pgmb_sat *s, pgmb_literal cause, pgmb_literal literal)
{
    if (s->values[literal] > 0)
        return true;
    pgmb_reason reason = 2 * pgmb_not(cause) + 1;
    if (s->values[literal] == 0) {
        pgmb_sat_assign(s, literal, reason);
        return true;
    }
    s->conflict = reason;
    s->conflict_literal = literal;
    return false;
}

static bool propagate_binaries(pgmb_sat *s, pgmb_literal literal)
{
    const pgmb_index_list implied = s->implied[literal];
    s->ticks += TICKS_PER_LITERAL + implied.count;
    for (uint32_t i = 0; i < implied.count; i++)
        if (!imply(s, literal, implied.items[i]))
            return false;
    if (pgmb_is_negative(literal))
        return true;
    const pgmb_atom_group group = s->groups[pgmb_atom(literal)];
    for (uint32_t atom = group.first; atom < group.first + group.size; atom++)
        if (atom != pgmb_atom(literal) && !imply(s, literal, pgmb_negative(atom)))
            return false;
    return true;
}

/* Puts the false literal second, and tries to watch another in its place. False if this watch has
 * to stay. */
static inline bool move_watch(pgmb_sat *s, pgmb_watch *w, pgmb_literal falsified)
{
    pgmb_stored_clause *clause = pgmb_sat_clause(s, w->clause);
    pgmb_literal *literals = clause->literals;
    w->blocker = literals[0] ^ literals[1] ^ falsified;
    s->ticks += TICKS_PER_CLAUSE;
    if (s->values[w->blocker] > 0)
        return false;
    literals[0] = w->blocker;
    literals[1] = falsified;
    for (uint32_t i = 2; i < clause->size; i++) {
        pgmb_literal other = literals[i];
        if (s->values[other] > 0) {
            w->blocker = other;
            return false;
        }
        if (s->values[other] == 0) {
            literals[1] = other;
            literals[i] = falsified;
            pgmb_list_push(s->job, &s->watches[other], *w);
            return true;
        }
    }
    return false;
}

static bool propagate_watches(pgmb_sat *s, pgmb_literal falsified)
{
    pgmb_watch_list *list = &s->watches[falsified];
    pgmb_watch *items = list->items;
    const int8_t *values = s->values;
    uint32_t count = list->count;
    uint32_t n_kept = 0;
    bool is_consistent = true;
    s->ticks += (uint64_t)TICKS_PER_WATCH * count;
    for (uint32_t i = 0; i < count; i++) {
        pgmb_watch w = items[i];
        if (values[w.blocker] <= 0 && is_consistent) {
            if (move_watch(s, &w, falsified))
                continue;
            if (values[w.blocker] == 0) {
                pgmb_sat_assign(s, w.blocker, 2 * w.clause);
            } else if (values[w.blocker] < 0) {
                s->conflict = 2 * w.clause;
                is_consistent = false;
            }
        }
        items[n_kept++] = w;
    }
    list->count = n_kept;
    return is_consistent;
}

/* Binary clauses go first, since they are cheaper and give shorter reasons. */
bool pgmb_sat_propagate(pgmb_sat *s)
{
    uint32_t next_binary = s->n_propagated;
    while (s->n_propagated < s->n_assigned) {
        while (next_binary < s->n_assigned)
            if (!propagate_binaries(s, s->trail[next_binary++]))
                return false;
        if (!propagate_watches(s, pgmb_not(s->trail[s->n_propagated++])))
            return false;
    }
    return true;
}

/* ---- Dropping learnt clauses ---- */

/* The higher, the sooner it goes. */
static uint32_t uselessness(const pgmb_stored_clause *clause)
{
    if (clause->glue <= LASTING_GLUE && clause->size > 1)
        return 0;
    uint32_t glue = PGMB_MIN(clause->glue, HIGHEST_GLUE);
    return clause->was_used ? glue : glue + HIGHEST_GLUE;
}

static uint32_t median_uselessness(const pgmb_sat *s)
{
    uint32_t counts[2 * HIGHEST_GLUE + 1] = {0};
    for (uint32_t name = s->first_learnt; name < s->store.count;
         name = pgmb_sat_next_clause(s, name))
        counts[uselessness(pgmb_sat_clause(s, name))]++;
    uint32_t median = 0;
    for (uint32_t below = counts[0]; 2 * below < s->n_learnt;)
        below += counts[++median];
    return median;
}

static void unwatch_learnt(pgmb_sat *s)
{
    for (pgmb_literal literal = 0; literal < 2 * s->n_atoms; literal++) {
        pgmb_watch_list *list = &s->watches[literal];
        uint32_t n_kept = 0;
        for (uint32_t i = 0; i < list->count; i++)
            if (list->items[i].clause < s->first_learnt)
                list->items[n_kept++] = list->items[i];
        s->ticks += TICKS_PER_WATCH * (1 + (uint64_t)list->count);
        list->count = n_kept;
    }
}

void pgmb_sat_reduce(pgmb_sat *s)
{
    uint32_t least_dropped = PGMB_MAX(median_uselessness(s), 1);
    unwatch_learnt(s);
    uint32_t end = s->first_learnt;
    s->n_learnt = 0;
    for (uint32_t name = end, next = 0; name < s->store.count; name = next) {
        next = pgmb_sat_next_clause(s, name);
        pgmb_stored_clause *clause = pgmb_sat_clause(s, name);
        pgmb_reason *reason = &s->reasons[pgmb_atom(clause->literals[0])];
        bool is_reason = s->values[clause->literals[0]] > 0 && *reason == 2 * name;
        if (is_reason)
            *reason = 2 * end;
        else if (uselessness(clause) >= least_dropped)
            continue;
        clause->was_used = false;
        memmove(s->store.items + end, clause, (next - name) * sizeof(uint32_t));
        watch(s, end);
        end += next - name;
        s->n_learnt++;
    }
    s->store.count = end;
    s->most_learnt = PGMB_MAX(s->most_learnt, 2 * s->n_learnt) + MORE_LEARNT;
}
