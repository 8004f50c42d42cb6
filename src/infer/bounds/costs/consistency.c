#include "infer/bounds/costs/supports.h"

#include <string.h>

static const double TICKS_PER_LINK = 2;

enum {
    WORD_BITS = 64,
    FIRST_TRAIL = 1024,
    /* Gathering a variable's costs always raises the bound, but may do so by ever less. */
    GATHERS_PER_VARIABLE = 4
};

static pgmb_pending pending_of(pgmb_job *job, uint32_t n)
{
    return (pgmb_pending){PGMB_SCRATCH(job, uint32_t, n), 0, PGMB_ZEROED(job, bool, n)};
}

static uint32_t take_pending(pgmb_pending *pending)
{
    uint32_t variable = pending->variables[--pending->count];
    pending->has[variable] = false;
    return variable;
}

pgmb_consistency pgmb_consistency_of(pgmb_job *job, const pgmb_cost_network *network, double limit)
{
    uint32_t n = network->n_variables;
    size_t trail_capacity = FIRST_TRAIL + (size_t)network->n_shifts;
    pgmb_consistency c = {.job = job,
                          .costs = pgmb_shifted_of(job, network),
                          .limit = limit,
                          .states = PGMB_SCRATCH(job, uint32_t, pgmb_n_states(network)),
                          .sizes = PGMB_COPY(job, network->cardinalities, n),
                          .dearest = PGMB_ZEROED(job, double, n),
                          .best = PGMB_ZEROED(job, uint32_t, n),
                          .supports = PGMB_ZEROED(job, uint32_t, network->n_shifts),
                          .open = PGMB_SCRATCH(job, uint32_t, n),
                          .places = PGMB_SCRATCH(job, uint32_t, n),
                          .n_open = n,
                          .table_weights = pgmb_fill(PGMB_SCRATCH(job, double, network->n_tables),
                                                     network->n_tables, 1),
                          .weights = PGMB_SCRATCH(job, double, n),
                          .last_table = PGMB_NONE,
                          .trail = PGMB_SCRATCH(job, pgmb_saved_cost, trail_capacity),
                          .trail_capacity = trail_capacity,
                          .shrunk = PGMB_SCRATCH(job, uint32_t, pgmb_n_states(network)),
                          .lost_states = pending_of(job, n),
                          .unsupported = pending_of(job, n),
                          .raised = PGMB_ZEROED(job, uint64_t, n / WORD_BITS + 1),
                          .claimed = PGMB_ZEROED(job, uint32_t, n),
                          .room = PGMB_SCRATCH(job, double, 2 * (size_t)network->most_states)};
    for (uint32_t v = 0; v < n; v++) {
        c.open[v] = c.places[v] = v;
        c.weights[v] = network->first_link[v + 1] - network->first_link[v];
        for (uint32_t state = 0; state < c.sizes[v]; state++)
            c.states[network->first_state[v] + state] = state;
        pgmb_pending_add(&c.lost_states, v);
        pgmb_settle(&c, v, true);
    }
    return c;
}

void pgmb_restrict_states(pgmb_consistency *c, uint32_t v, uint32_t first, uint32_t end,
                          bool keeps_inside)
{
    const uint32_t *states = pgmb_states_of(c, v);
    double *unary = pgmb_unary_of(&c->costs, v);
    bool was_raised = false;
    for (uint32_t i = 0; i < c->sizes[v]; i++) {
        if ((states[i] >= first && states[i] < end) == keeps_inside)
            continue;
        was_raised |= unary[states[i]] == 0;
        pgmb_set_cost(c, &unary[states[i]], INFINITY);
    }
    c->last_table = PGMB_NONE;
    pgmb_settle(c, v, was_raised);
}

/* Adds the weights of a variable's pairs to its neighbours', or takes them away. */
static void count_pairs(pgmb_consistency *c, uint32_t v, double sign)
{
    PGMB_EACH_LINK (link, c->costs.network, v) {
        if (link->other != PGMB_NONE)
            c->weights[link->other] += sign * c->table_weights[link->table];
        c->ticks += TICKS_PER_LINK;
    }
}

static void close_variable(pgmb_consistency *c, uint32_t v)
{
    uint32_t last = c->open[--c->n_open];
    c->open[c->places[v]] = last;
    c->places[last] = c->places[v];
    c->open[c->n_open] = v;
    c->places[v] = c->n_open;
    count_pairs(c, v, -1);
}

/* The neighbours' supports may have been among the states that a variable lost. */
static void follow_loss(pgmb_consistency *c, uint32_t v)
{
    const pgmb_cost_network *network = c->costs.network;
    bool is_decided = c->sizes[v] == 1;
    PGMB_EACH_LINK (link, network, v) {
        c->ticks += TICKS_PER_LINK;
        if (link->other == PGMB_NONE) {
            const pgmb_cost_table *table = &network->tables[link->table];
            for (uint32_t axis = 0; axis < table->arity && !c->has_failed; axis++)
                if (axis != link->axis && pgmb_is_open(c, table->scope[axis]))
                    pgmb_support_in_table(c, link->table, axis, 0);
        } else if (pgmb_is_open(c, link->other) && (is_decided || link->other > v)) {
            /* An earlier neighbour's supports are full ones, which go only if `v` was raised. */
            pgmb_cost_link back = pgmb_reversed(link, v);
            pgmb_support_in_pair(c, link->other, &back);
        }
        if (c->has_failed)
            return;
    }
    if (is_decided)
        close_variable(c, v);
}

/* Moves costs to a larger table's earliest open variable. */
static void direct_table(pgmb_consistency *c, uint32_t t, uint32_t raised)
{
    const pgmb_cost_table *table = &c->costs.network->tables[t];
    uint32_t earliest = PGMB_NONE;
    uint64_t open = 0;
    for (uint32_t axis = 0; axis < table->arity; axis++) {
        uint32_t v = table->scope[axis];
        if (!pgmb_is_open(c, v))
            continue;
        open |= (uint64_t)1 << axis;
        pgmb_pending_add(&c->unsupported, v);
        if (earliest == PGMB_NONE || v < table->scope[earliest])
            earliest = axis;
    }
    if (earliest != PGMB_NONE && table->scope[earliest] != raised && (open & (open - 1)))
        pgmb_support_in_table(c, t, earliest, open & ~((uint64_t)1 << earliest));
}

/* The neighbours' full supports may have been among the states that were raised. */
static void follow_raise(pgmb_consistency *c, uint32_t v)
{
    bool is_open = pgmb_is_open(c, v);
    if (is_open)
        pgmb_pending_add(&c->unsupported, v);
    PGMB_EACH_LINK (link, c->costs.network, v) {
        c->ticks += TICKS_PER_LINK;
        if (link->other == PGMB_NONE) {
            direct_table(c, link->table, v);
        } else if (is_open && pgmb_is_open(c, link->other)) {
            pgmb_cost_link back = pgmb_reversed(link, v);
            if (link->other < v)
                pgmb_fully_support_in_pair(c, link->other, &back);
            else if (!c->unsupported.has[link->other] &&
                     !pgmb_has_full_support(c, &back, c->best[link->other]))
                pgmb_pending_add(&c->unsupported, link->other);
        }
        if (c->has_failed)
            return;
    }
}

/* The open axes of a larger table, but for the link's own, that no table has claimed this turn. A
 * neighbour can give its costs only once. */
static uint64_t claim_givers(pgmb_consistency *c, const pgmb_cost_link *link)
{
    const pgmb_cost_table *table = &c->costs.network->tables[link->table];
    uint64_t givers = 0;
    for (uint32_t axis = 0; axis < table->arity; axis++) {
        uint32_t v = table->scope[axis];
        if (axis != link->axis && pgmb_is_open(c, v) && c->claimed[v] != c->turn) {
            c->claimed[v] = c->turn;
            givers |= (uint64_t)1 << axis;
        }
    }
    return givers;
}

static bool is_supported_in_pairs(pgmb_consistency *c, uint32_t v, uint32_t state)
{
    PGMB_EACH_LINK (link, c->costs.network, v) {
        c->ticks += TICKS_PER_LINK;
        if (link->other != PGMB_NONE && pgmb_is_open(c, link->other) &&
            !pgmb_has_full_support(c, link, state))
            return false;
    }
    return true;
}

/* Looks for a state of no cost that is fully supported everywhere. */
static bool find_best_state(pgmb_consistency *c, uint32_t v)
{
    const pgmb_cost_network *network = c->costs.network;
    double *totals = c->room + network->most_states;
    memcpy(totals, pgmb_unary_of(&c->costs, v), network->cardinalities[v] * sizeof *totals);
    c->turn++;
    PGMB_EACH_LINK (link, network, v) {
        uint64_t givers = link->other == PGMB_NONE ? claim_givers(c, link) : 0;
        if (!givers)
            continue;
        c->ticks += pgmb_table_ticks(&network->tables[link->table]);
        pgmb_least_costs(&c->costs, &network->tables[link->table], link->axis, givers, c->room);
        for (uint32_t state = 0; state < network->cardinalities[v]; state++)
            totals[state] += c->room[state];
    }
    if (totals[c->best[v]] == 0 && is_supported_in_pairs(c, v, c->best[v]))
        return true;
    const uint32_t *states = pgmb_states_of(c, v);
    for (uint32_t i = 0; i < c->sizes[v]; i++) {
        if (totals[states[i]] == 0 && states[i] != c->best[v] &&
            is_supported_in_pairs(c, v, states[i])) {
            c->best[v] = states[i];
            return true;
        }
    }
    return false;
}

/* Gives every state of a variable full supports everywhere. */
static void gather(pgmb_consistency *c, uint32_t v)
{
    c->turn++;
    PGMB_EACH_LINK (link, c->costs.network, v) {
        if (link->other == PGMB_NONE)
            pgmb_support_in_table(c, link->table, link->axis, claim_givers(c, link));
        else if (pgmb_is_open(c, link->other))
            pgmb_fully_support_in_pair(c, v, link);
        if (c->has_failed)
            return;
    }
}

/* The latest variable that was raised, or PGMB_NONE. */
static uint32_t take_raised(pgmb_consistency *c)
{
    while (c->n_raised_words > 0 && c->raised[c->n_raised_words - 1] == 0)
        c->n_raised_words--;
    if (c->n_raised_words == 0)
        return PGMB_NONE;
    uint64_t *word = &c->raised[c->n_raised_words - 1];
    uint32_t bit = WORD_BITS - 1 - (uint32_t)__builtin_clzll(*word);
    *word ^= (uint64_t)1 << bit;
    return (c->n_raised_words - 1) * WORD_BITS + bit;
}

/* Removes the states that a risen bound has made too costly. */
static void remove_costly(pgmb_consistency *c)
{
    double gap = c->limit - c->costs.constant;
    c->has_failed |= gap <= 0;
    for (uint32_t i = 0; i < c->n_open && !c->has_failed; i++)
        if (c->dearest[c->open[i]] >= gap)
            pgmb_settle(c, c->open[i], false);
    c->ticks += c->n_open;
}

static void blame_last_table(pgmb_consistency *c)
{
    if (c->last_table == PGMB_NONE)
        return;
    const pgmb_cost_table *table = &c->costs.network->tables[c->last_table];
    c->table_weights[c->last_table]++;
    for (uint32_t axis = 0; axis < table->arity; axis++)
        c->weights[table->scope[axis]] +=
            table->arity > 2 || pgmb_is_open(c, table->scope[1 - axis]);
}

static void clear_failure(pgmb_consistency *c)
{
    blame_last_table(c);
    while (c->lost_states.count > 0)
        take_pending(&c->lost_states);
    while (c->unsupported.count > 0)
        take_pending(&c->unsupported);
    memset(c->raised, 0, c->n_raised_words * sizeof *c->raised);
    c->n_raised_words = 0;
    c->has_failed = false;
}

/* The cheapest kind of step goes first. */
bool pgmb_propagate_costs(pgmb_consistency *c)
{
    size_t n_gathers = GATHERS_PER_VARIABLE * (size_t)c->n_open;
    double checked_constant = -INFINITY;
    for (size_t step = 0; !c->has_failed; step++) {
        pgmb_poll_at(c->job, step);
        uint32_t v = PGMB_NONE;
        if (c->lost_states.count > 0) {
            v = take_pending(&c->lost_states);
            if (pgmb_is_open(c, v))
                follow_loss(c, v);
        } else if ((v = take_raised(c)) != PGMB_NONE) {
            follow_raise(c, v);
        } else if (checked_constant < c->costs.constant) {
            checked_constant = c->costs.constant;
            remove_costly(c);
        } else if (c->unsupported.count > 0) {
            v = take_pending(&c->unsupported);
            if (n_gathers > 0 && pgmb_is_open(c, v) && !find_best_state(c, v)) {
                n_gathers--;
                gather(c, v);
            }
        } else {
            return true;
        }
    }
    clear_failure(c);
    return false;
}

pgmb_checkpoint pgmb_checkpoint_of(const pgmb_consistency *c)
{
    return (pgmb_checkpoint){c->costs.constant, c->n_saved, c->n_removed, c->n_open};
}

void pgmb_undo_to(pgmb_consistency *c, pgmb_checkpoint checkpoint)
{
    c->costs.constant = checkpoint.constant;
    c->ticks += 2 * (double)(c->n_saved - checkpoint.n_saved);
    while (c->n_saved > checkpoint.n_saved) {
        pgmb_saved_cost saved = c->trail[--c->n_saved];
        *saved.place = saved.cost;
    }
    while (c->n_removed > checkpoint.n_removed)
        c->sizes[c->shrunk[--c->n_removed]]++;
    while (c->n_open < checkpoint.n_open)
        count_pairs(c, c->open[c->n_open++], 1);
}
