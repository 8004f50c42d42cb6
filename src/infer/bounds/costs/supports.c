#include "infer/bounds/costs/supports.h"

#include "infer/core/attempt.h"

#include <string.h>

static const double TICKS_PER_CALL = 8;
static const double TICKS_PER_STATE = 2.5;
static const double TICKS_PER_SCAN = 12;
static const double TICKS_PER_ENTRY = 1.2;

enum {
    WORD_BITS = 64
};

void pgmb_grow_trail(pgmb_consistency *c)
{
    c->trail_capacity *= 2;
    /* The trails that it outgrew take as much again. */
    pgmb_require_room(c->job, "a search", 2.0 * (double)(c->trail_capacity * sizeof *c->trail));
    pgmb_saved_cost *trail = PGMB_SCRATCH(c->job, pgmb_saved_cost, c->trail_capacity);
    c->trail = memcpy(trail, c->trail, c->n_saved * sizeof *trail);
}

static void note_raised(pgmb_consistency *c, uint32_t v)
{
    c->raised[v / WORD_BITS] |= (uint64_t)1 << v % WORD_BITS;
    c->n_raised_words = PGMB_MAX(c->n_raised_words, v / WORD_BITS + 1);
}

void pgmb_settle(pgmb_consistency *c, uint32_t v, bool was_raised)
{
    double *unary = pgmb_unary_of(&c->costs, v);
    uint32_t *states = c->states + c->costs.network->first_state[v];
    uint32_t size = c->sizes[v];
    double least = was_raised ? INFINITY : 0;
    for (uint32_t i = 0; i < size && least > 0; i++)
        least = PGMB_MIN(least, unary[states[i]]);
    double gap = c->limit - c->costs.constant;
    if (least >= gap) {
        c->has_failed = true;
        return;
    }
    c->costs.constant += least;
    c->ticks += TICKS_PER_CALL + TICKS_PER_STATE * size;
    double dearest = 0;
    for (uint32_t i = size; i-- > 0;) {
        uint32_t state = states[i];
        if (unary[state] >= gap) {
            pgmb_set_cost(c, &unary[state], INFINITY);
            states[i] = states[--size];
            states[size] = state;
            c->shrunk[c->n_removed++] = v;
            continue;
        }
        if (least > 0)
            pgmb_set_cost(c, &unary[state], unary[state] - least);
        dearest = PGMB_MAX(dearest, unary[state]);
    }
    if (dearest != c->dearest[v])
        pgmb_set_cost(c, &c->dearest[v], dearest);
    if (size < c->sizes[v])
        pgmb_pending_add(&c->lost_states, v);
    c->sizes[v] = size;
    if (was_raised)
        note_raised(c, v);
}

/* Moves a cost from a table to a state. Returns whether the state had none. */
static inline bool project(pgmb_consistency *c, double *unary, double *shift, double cost)
{
    bool had_none = *unary == 0;
    pgmb_set_cost(c, unary, *unary + cost);
    if (cost < INFINITY)
        pgmb_set_cost(c, shift, *shift + cost);
    return had_none;
}

/* The other variable of a pair, as a row is scanned for its least cost. */
typedef struct columns {
    const uint32_t *states;
    uint32_t count;
    size_t row_length;
    const double *unary;
    const double *shifts;
} columns;

static inline columns columns_of(const pgmb_consistency *c, const pgmb_cost_link *link)
{
    return (columns){pgmb_states_of(c, link->other), c->sizes[link->other],
                     c->costs.network->cardinalities[link->other],
                     pgmb_unary_of(&c->costs, link->other), c->costs.shifts + link->other_shifts};
}

/* The least shifted cost of a state's row. The last support is tried first, and is updated. */
static inline double least_in_row(pgmb_consistency *c, const pgmb_cost_link *link,
                                  const columns *other, uint32_t state, bool is_full)
{
    const double *row = link->rows + state * other->row_length;
    double shift = c->costs.shifts[link->shifts + state];
    uint32_t *support = &c->supports[link->shifts + state];
    if (row[*support] - other->shifts[*support] == shift &&
        (is_full ? other->unary[*support] == 0 : other->unary[*support] < INFINITY))
        return 0;
    double least = INFINITY;
    uint32_t best = *support;
    uint32_t i = 0;
    for (; i < other->count && least > shift; i++) {
        uint32_t column = other->states[i];
        double cost = row[column] - other->shifts[column] + (is_full ? other->unary[column] : 0);
        best = cost < least ? column : best;
        least = PGMB_MIN(least, cost);
    }
    *support = best;
    c->ticks += TICKS_PER_SCAN + TICKS_PER_ENTRY * i;
    return least - shift;
}

bool pgmb_has_full_support(pgmb_consistency *c, const pgmb_cost_link *link, uint32_t state)
{
    columns other = columns_of(c, link);
    c->ticks += TICKS_PER_CALL;
    return least_in_row(c, link, &other, state, true) == 0;
}

void pgmb_support_in_pair(pgmb_consistency *c, uint32_t v, const pgmb_cost_link *link)
{
    columns other = columns_of(c, link);
    const uint32_t *states = pgmb_states_of(c, v);
    double *unary = pgmb_unary_of(&c->costs, v);
    bool has_moved = false;
    bool was_raised = false;
    c->ticks += TICKS_PER_CALL + TICKS_PER_STATE * c->sizes[v];
    for (uint32_t i = 0; i < c->sizes[v]; i++) {
        double least = least_in_row(c, link, &other, states[i], false);
        if (least > 0) {
            has_moved = true;
            was_raised |=
                project(c, &unary[states[i]], &c->costs.shifts[link->shifts + states[i]], least);
        }
    }
    if (has_moved) {
        c->last_table = link->table;
        pgmb_settle(c, v, was_raised);
    }
}

/* Moves into a pair as much of the other variable's unary costs as keeps these rows from going
 * below zero. */
static void extend_for_rows(pgmb_consistency *c, const pgmb_cost_link *link, const columns *other,
                            const uint32_t *rows, uint32_t n_rows, size_t cardinality)
{
    const double *shifts = c->costs.shifts + link->shifts;
    double *unary = pgmb_unary_of(&c->costs, link->other);
    double *other_shifts = c->costs.shifts + link->other_shifts;
    for (uint32_t i = 0; i < other->count; i++) {
        uint32_t column = other->states[i];
        if (unary[column] == 0)
            continue;
        const double *costs = link->other_rows + column * cardinality;
        double least = other_shifts[column];
        for (uint32_t j = 0; j < n_rows; j++)
            least = PGMB_MIN(least, costs[rows[j]] - shifts[rows[j]]);
        if (least < other_shifts[column]) {
            pgmb_set_cost(c, &unary[column], unary[column] - (other_shifts[column] - least));
            pgmb_set_cost(c, &other_shifts[column], least);
        }
    }
    c->ticks += other->count * (TICKS_PER_STATE + TICKS_PER_ENTRY * n_rows);
}

void pgmb_fully_support_in_pair(pgmb_consistency *c, uint32_t v, const pgmb_cost_link *link)
{
    columns other = columns_of(c, link);
    const uint32_t *states = pgmb_states_of(c, v);
    double *unary = pgmb_unary_of(&c->costs, v);
    double gap = c->limit - c->costs.constant;
    uint32_t *rows = (uint32_t *)c->room;
    uint32_t n_rows = 0;
    bool has_moved = false;
    bool was_raised = false;
    c->ticks += TICKS_PER_CALL + TICKS_PER_STATE * c->sizes[v];
    for (uint32_t i = 0; i < c->sizes[v]; i++) {
        uint32_t state = states[i];
        double least = least_in_row(c, link, &other, state, true);
        if (least == 0)
            continue;
        has_moved = true;
        if (unary[state] + least < gap)
            rows[n_rows++] = state;
        else
            least = INFINITY;
        was_raised |= project(c, &unary[state], &c->costs.shifts[link->shifts + state], least);
    }
    if (n_rows > 0)
        extend_for_rows(c, link, &other, rows, n_rows, c->costs.network->cardinalities[v]);
    if (has_moved) {
        c->last_table = link->table;
        pgmb_settle(c, v, was_raised);
    }
}

static double *shifts_of_axis(const pgmb_consistency *c, const pgmb_cost_table *table,
                              uint32_t axis)
{
    double *shifts = c->costs.shifts + table->first_shift;
    for (uint32_t i = 0; i < axis; i++)
        shifts += c->costs.network->cardinalities[table->scope[i]];
    return shifts;
}

/* Moves `least` from the table to an axis, whose unary costs the table holds already if it gave
 * them. Returns whether anything changed. */
static bool receive(pgmb_consistency *c, const pgmb_cost_table *table, uint32_t axis,
                    const double *least, bool has_given, bool *was_raised)
{
    uint32_t v = table->scope[axis];
    const uint32_t *states = pgmb_states_of(c, v);
    double *unary = pgmb_unary_of(&c->costs, v);
    double *shifts = shifts_of_axis(c, table, axis);
    bool has_changed = false;
    for (uint32_t i = 0; i < c->sizes[v]; i++) {
        uint32_t state = states[i];
        double cost = has_given ? least[state] : unary[state] + least[state];
        if (least[state] > 0 && least[state] < INFINITY)
            pgmb_set_cost(c, &shifts[state], shifts[state] + least[state]);
        if (cost != unary[state]) {
            has_changed = true;
            *was_raised |= unary[state] == 0;
            pgmb_set_cost(c, &unary[state], cost);
        }
    }
    return has_changed;
}

static void give(pgmb_consistency *c, const pgmb_cost_table *table, uint32_t axis)
{
    uint32_t v = table->scope[axis];
    const uint32_t *states = pgmb_states_of(c, v);
    const double *unary = pgmb_unary_of(&c->costs, v);
    double *shifts = shifts_of_axis(c, table, axis);
    for (uint32_t i = 0; i < c->sizes[v]; i++)
        if (unary[states[i]] > 0)
            pgmb_set_cost(c, &shifts[states[i]], shifts[states[i]] - unary[states[i]]);
}

/* The givers' costs all go into the table, the axis takes what it can, and they take back the
 * rest. Only then do all the costs add up again, so that states can be removed. */
void pgmb_support_in_table(pgmb_consistency *c, uint32_t t, uint32_t axis, uint64_t givers)
{
    const pgmb_cost_table *table = &c->costs.network->tables[t];
    bool was_raised = false;
    c->ticks += pgmb_table_ticks(table);
    pgmb_least_costs(&c->costs, table, axis, givers, c->room);
    if (!receive(c, table, axis, c->room, false, &was_raised))
        return;
    c->last_table = t;
    for (uint32_t i = 0; i < table->arity; i++)
        if (givers >> i & 1)
            give(c, table, i);
    uint64_t changed = 0;
    uint64_t raised = 0;
    for (uint32_t i = 0; i < table->arity; i++) {
        if (!(givers >> i & 1))
            continue;
        bool is_raised = false;
        c->ticks += pgmb_table_ticks(table);
        pgmb_least_costs(&c->costs, table, i, 0, c->room);
        changed |= (uint64_t)receive(c, table, i, c->room, true, &is_raised) << i;
        raised |= (uint64_t)is_raised << i;
    }
    pgmb_settle(c, table->scope[axis], was_raised);
    for (uint32_t i = 0; i < table->arity && !c->has_failed; i++)
        if (changed >> i & 1)
            pgmb_settle(c, table->scope[i], raised >> i & 1);
}
