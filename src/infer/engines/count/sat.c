/* The solver's search.
 *
 * It decides first on the atoms that have been in this question's conflicts, by activity. When none
 * is open, it looks for a clause that is false under the trail completed by the witness, and
 * satisfies that. If there is no such clause, that completion is a solution. */
#include "infer/engines/count/sat.h"

#include "infer/core/indexing.h"

static const double ACTIVITY_DECAY = 0.95;
static const double HIGHEST_ACTIVITY = 1e100;

enum {
    FIRST_MOST_LEARNT = 2000,
    RESTART_UNIT = 64, /* conflicts */
    TICKS_PER_SIFT = 20,
    TICKS_PER_CHECK = 6,
    TICKS_PER_ATOM = 100 /* of setting up */
};

/* ---- The agenda ---- */

static void put(pgmb_agenda *a, uint32_t atom, uint32_t place)
{
    a->heap[place] = atom;
    a->places[atom] = place;
}

static void sift_up(pgmb_agenda *a, uint32_t atom, uint32_t place)
{
    for (; place > 0 && a->activity[a->heap[(place - 1) / 2]] < a->activity[atom];
         place = (place - 1) / 2)
        put(a, a->heap[(place - 1) / 2], place);
    put(a, atom, place);
}

static uint32_t pop_most_active(pgmb_agenda *a)
{
    uint32_t top = a->heap[0];
    uint32_t place = 0;
    a->count--;
    for (uint32_t child = 1; child < a->count; place = child, child = 2 * place + 1) {
        child +=
            child + 1 < a->count && a->activity[a->heap[child + 1]] > a->activity[a->heap[child]];
        put(a, a->heap[child], place);
    }
    sift_up(a, a->heap[a->count], place);
    a->places[top] = PGMB_NONE;
    return top;
}

static void put_on_agenda(pgmb_sat *s, uint32_t atom)
{
    pgmb_agenda *a = &s->agenda;
    a->question[atom] = s->n_questions;
    sift_up(a, atom, a->places[atom] == PGMB_NONE ? a->count++ : a->places[atom]);
    s->ticks += TICKS_PER_SIFT;
}

static void bump_marked(pgmb_sat *s)
{
    pgmb_agenda *a = &s->agenda;
    for (uint32_t i = 0; i < s->n_marked; i++) {
        a->activity[s->marked[i]] += a->bump;
        put_on_agenda(s, s->marked[i]);
    }
    a->bump /= ACTIVITY_DECAY;
    if (a->bump < HIGHEST_ACTIVITY)
        return;
    for (uint32_t atom = 0; atom < s->n_atoms; atom++)
        a->activity[atom] /= HIGHEST_ACTIVITY;
    a->bump /= HIGHEST_ACTIVITY;
}

static void clear_agenda(pgmb_agenda *a)
{
    while (a->count > 0)
        a->places[a->heap[--a->count]] = PGMB_NONE;
}

/* ---- The trail ---- */

bool pgmb_sat_assume(pgmb_sat *s, pgmb_literal literal)
{
    s->level_starts[s->level++] = s->n_assigned;
    pgmb_sat_assign(s, literal, PGMB_NONE);
    return pgmb_sat_propagate(s);
}

void pgmb_sat_fix(pgmb_sat *s, pgmb_literal literal)
{
    pgmb_sat_assign(s, literal, PGMB_NONE);
    pgmb_sat_propagate(s);
}

void pgmb_sat_backtrack(pgmb_sat *s, uint32_t level)
{
    if (level >= s->level)
        return;
    uint32_t start = s->level_starts[level];
    for (uint32_t i = start; i < s->n_assigned; i++)
        memset(s->values + pgmb_positive(pgmb_atom(s->trail[i])), 0, 2);
    s->level = level;
    s->n_assigned = s->n_propagated = start;
    s->n_agreed = PGMB_MIN(s->n_agreed, start);
}

/* Backtracks within a question, whose atoms go back on the agenda with the values that they had. */
static void backjump(pgmb_sat *s, uint32_t level)
{
    for (uint32_t i = level < s->level ? s->level_starts[level] : s->n_assigned; i < s->n_assigned;
         i++) {
        uint32_t atom = pgmb_atom(s->trail[i]);
        s->phases[atom] = s->trail[i];
        if (s->agenda.question[atom] == s->n_questions && s->agenda.places[atom] == PGMB_NONE)
            put_on_agenda(s, atom);
    }
    pgmb_sat_backtrack(s, level);
}

bool pgmb_sat_pay(pgmb_sat *s)
{
    double ticks = (double)s->ticks;
    s->ticks = 0;
    return pgmb_allowance_spend(s->job, s->allowance, ticks);
}

/* ---- Deciding ---- */

/* PGMB_NONE if the trail, completed by the witness, satisfies the clause; else an open literal. */
static pgmb_literal repair_for(const pgmb_sat *s, const pgmb_stored_clause *clause)
{
    const double *activity = s->agenda.activity;
    pgmb_literal best = PGMB_NONE;
    for (uint32_t i = 0; i < clause->size; i++) {
        pgmb_literal literal = clause->literals[i];
        if (s->values[literal] < 0)
            continue;
        if (s->values[literal] > 0 || s->witness[pgmb_atom(literal)] == literal)
            return PGMB_NONE;
        if (best == PGMB_NONE || activity[pgmb_atom(literal)] < activity[pgmb_atom(best)])
            best = literal;
    }
    return best;
}

/* Only a literal that departs from the witness can break a clause, and propagation has seen to the
 * binary ones. The trail has been checked up to `*n_checked`. */
static pgmb_literal next_repair(pgmb_sat *s, uint32_t *n_checked)
{
    for (; *n_checked < s->n_assigned; ++*n_checked) {
        pgmb_literal literal = s->trail[*n_checked];
        if (s->witness[pgmb_atom(literal)] == literal)
            continue;
        const pgmb_index_list clauses = s->occurrences[pgmb_not(literal)];
        for (uint32_t i = 0; i < clauses.count; i++) {
            pgmb_literal repair = repair_for(s, pgmb_sat_clause(s, clauses.items[i]));
            s->ticks += TICKS_PER_CHECK;
            if (repair != PGMB_NONE)
                return repair;
        }
    }
    return PGMB_NONE;
}

static pgmb_literal next_decision(pgmb_sat *s, uint32_t *n_checked)
{
    while (s->agenda.count > 0) {
        uint32_t atom = pop_most_active(&s->agenda);
        s->ticks += TICKS_PER_SIFT;
        if (s->values[pgmb_positive(atom)] == 0)
            return s->phases[atom];
    }
    return next_repair(s, n_checked);
}

static void adopt_solution(pgmb_sat *s)
{
    uint64_t moment = pgmb_random_bits(&s->random);
    for (uint32_t i = s->n_agreed; i < s->n_assigned; i++) {
        uint32_t atom = pgmb_atom(s->trail[i]);
        s->histories[atom] ^= s->witness[atom] == s->trail[i] ? 0 : moment;
        s->witness[atom] = s->trail[i];
    }
    s->n_agreed = s->n_assigned;
}

/* ---- Searching ---- */

/* Term i, from 1, of Luby's sequence 1 1 2 1 1 2 4 ... */
static uint64_t luby(uint64_t i)
{
    uint64_t power = 1;
    while (2 * power - 1 < i)
        power *= 2;
    return 2 * power - 1 == i ? power : luby(i - power + 1);
}

/* Learns from conflicts until propagation meets none. False if one is left at the base level. */
static bool resolve_conflicts(pgmb_sat *s, uint32_t base)
{
    do {
        if (s->level == 0)
            return false;
        uint32_t level = 0;
        uint32_t name = pgmb_sat_learn(s, &level);
        bump_marked(s);
        if (s->level == base)
            return false;
        backjump(s, PGMB_MAX(level, base));
        pgmb_sat_assign(s, pgmb_sat_clause(s, name)->literals[0], 2 * name);
    } while (!pgmb_sat_propagate(s));
    return true;
}

static void end_question(pgmb_sat *s)
{
    clear_agenda(&s->agenda);
    s->n_questions++;
    if (s->n_learnt > s->most_learnt)
        pgmb_sat_reduce(s);
}

void pgmb_sat_learn_last(pgmb_sat *s)
{
    resolve_conflicts(s, s->level);
    end_question(s);
}

static pgmb_verdict search(pgmb_sat *s, uint32_t base, uint64_t most_conflicts)
{
    uint64_t first_conflict = s->n_conflicts;
    uint64_t n_restarts = 0;
    uint64_t next_restart = RESTART_UNIT;
    uint32_t n_checked = s->n_agreed;
    for (pgmb_literal decision; (decision = next_decision(s, &n_checked)) != PGMB_NONE;) {
        if (pgmb_sat_assume(s, decision))
            continue;
        if (!resolve_conflicts(s, base))
            return PGMB_UNSATISFIABLE;
        uint64_t n_conflicts = s->n_conflicts - first_conflict;
        if (n_conflicts > most_conflicts || !pgmb_sat_pay(s))
            return PGMB_UNDECIDED;
        if (n_conflicts >= next_restart) {
            next_restart = n_conflicts + RESTART_UNIT * luby(++n_restarts);
            backjump(s, base);
        }
        if (s->n_learnt > s->most_learnt)
            pgmb_sat_reduce(s);
        n_checked = s->n_agreed;
    }
    return PGMB_SATISFIABLE;
}

pgmb_verdict pgmb_sat_solve(pgmb_sat *s, uint64_t most_conflicts)
{
    uint32_t base = s->level;
    pgmb_verdict verdict = search(s, base, most_conflicts);
    if (verdict == PGMB_SATISFIABLE)
        adopt_solution(s);
    pgmb_sat_backtrack(s, base);
    end_question(s);
    return verdict;
}

static void allocate(pgmb_sat *s)
{
    pgmb_job *job = s->job;
    size_t n = s->n_atoms;
    s->implied = PGMB_ZEROED(job, pgmb_index_list, 2 * n);
    s->watches = PGMB_ZEROED(job, pgmb_watch_list, 2 * n);
    s->occurrences = PGMB_ZEROED(job, pgmb_index_list, 2 * n);
    s->values = PGMB_ZEROED(job, int8_t, 2 * n);
    s->levels = PGMB_ZEROED(job, uint32_t, n);
    s->reasons = PGMB_SCRATCH(job, pgmb_reason, n);
    s->trail = PGMB_SCRATCH(job, pgmb_literal, n);
    s->level_starts = PGMB_SCRATCH(job, uint32_t, n);
    s->witness = PGMB_SCRATCH(job, pgmb_literal, n);
    s->histories = PGMB_ZEROED(job, uint64_t, n);
    s->phases = PGMB_SCRATCH(job, pgmb_literal, n);
    s->agenda = (pgmb_agenda){.activity = PGMB_ZEROED(job, double, n),
                              .bump = 1,
                              .heap = PGMB_SCRATCH(job, uint32_t, n),
                              .places = pgmb_unset_indices(job, n),
                              .question = PGMB_SCRATCH(job, uint64_t, n)};
    s->learnt = PGMB_SCRATCH(job, pgmb_literal, n + 1);
    s->marks = PGMB_ZEROED(job, uint8_t, n);
    s->marked = PGMB_SCRATCH(job, uint32_t, n);
    s->level_stamps = PGMB_ZEROED(job, uint64_t, n + 1);
}

/* With every atom on the agenda, the first solution owes nothing to the witness that it replaces.
 */
pgmb_verdict pgmb_sat_start(pgmb_sat *s, pgmb_job *job, const pgmb_formula *f,
                            pgmb_allowance *allowance)
{
    *s = (pgmb_sat){job,
                    allowance,
                    .ticks = (uint64_t)TICKS_PER_ATOM * f->n_atoms,
                    .n_atoms = f->n_atoms,
                    .groups = f->groups,
                    .most_learnt = FIRST_MOST_LEARNT,
                    .random = pgmb_random_stream(job->request->seed, 0)};
    allocate(s);
    if (f->constant.mantissa == 0 || !pgmb_sat_load(s, f) || !pgmb_sat_propagate(s))
        return PGMB_UNSATISFIABLE;
    for (uint32_t atom = 0; atom < f->n_atoms; atom++) {
        s->witness[atom] = s->phases[atom] = f->hints[atom];
        put_on_agenda(s, atom);
    }
    pgmb_verdict verdict = pgmb_sat_solve(s, UINT64_MAX);
    memset(s->histories, 0, f->n_atoms * sizeof *s->histories);
    return verdict;
}
