/* A chain takes its factor's variables in ascending order, whatever the scope's order. Chains over
 * the same variables then run side by side, and each adds only a little to the width. */
#include "infer/reduce/decomposition.h"

#include "infer/core/indexing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINK_ARITY = 4,
    /* The states of a flag. */
    DIFFERS = 0,
    MATCHES = 1,
    FLAG_STATES = 2
};

/* A variable of the factor, and where the factor keeps what it has for it. */
typedef struct member {
    uint32_t variable;
    size_t position;
} member;

typedef struct chain {
    pgmb_model *model;
    pgmb_arena *arena;
    member *members; /* by ascending variable */
} chain;

static int compare_members(const void *left, const void *right)
{
    uint32_t a = ((const member *)left)->variable;
    uint32_t b = ((const member *)right)->variable;
    return (a > b) - (a < b);
}

static uint32_t add_auxiliary(chain *c, uint32_t cardinality)
{
    c->model->cardinalities[c->model->n_variables] = cardinality;
    c->model->total.states += cardinality;
    c->model->n_auxiliary++;
    return c->model->n_variables++;
}

/* Appends a factor over those of the variables that are not PGMB_NONE. Returns its table, filled
 * with the zero of its kind, or NULL. */
static double *add_link(chain *c, const uint32_t variables[MOST_LINK_ARITY], pgmb_factor link)
{
    uint32_t scope[MOST_LINK_ARITY];
    link.n_entries = 1;
    for (size_t i = 0; i < MOST_LINK_ARITY; i++) {
        if (variables[i] == PGMB_NONE)
            continue;
        scope[link.arity++] = variables[i];
        link.n_entries *= c->model->cardinalities[variables[i]];
    }
    link.scope = pgmb_arena_copy(c->arena, scope, link.arity, sizeof *scope);
    double *table = pgmb_arena_alloc(c->arena, link.n_entries, sizeof *table);
    if (!link.scope || !table)
        return NULL;
    for (size_t i = 0; i < link.n_entries; i++)
        table[i] = link.is_log ? -INFINITY : 0;
    link.table = table;
    c->model->factors[c->model->n_factors++] = link;
    c->model->total.entries += link.n_entries;
    return table;
}

/* ---- Noisy-max ----
 *
 * The first link is the leak. Each of the others is the conditional table of the strongest effect
 * so far, given that before it and one more parent. The last ends in the child. */

/* The row of a link where the strongest effect so far is known to be `before`. */
static void strengthen(uint32_t before, const double *effect, uint32_t n_states, bool is_min,
                       double *row)
{
    for (uint32_t s = 0; s < n_states; s++)
        row[is_min ? PGMB_MIN(s, before) : PGMB_MAX(s, before)] += effect[s];
}

static void fill_noisy_link(const chain *c, const pgmb_noisy_max *noisy, uint32_t step,
                            double *table)
{
    uint32_t n_states = c->model->cardinalities[noisy->scope[noisy->arity - 1]];
    uint32_t n_causes = c->model->cardinalities[c->members[step].variable];
    for (uint32_t before = 0; before < n_states; before++) {
        const double *effect = noisy->effects + c->members[step].position;
        for (uint32_t cause = 0; cause < n_causes; cause++, effect += n_states, table += n_states)
            strengthen(before, effect, n_states, noisy->is_min, table);
    }
}

static bool decompose_noisy_max(chain *c, const pgmb_noisy_max *noisy)
{
    const pgmb_factor conditional = {.is_conditional = true};
    uint32_t n_parents = noisy->arity - 1;
    uint32_t child = noisy->scope[n_parents];
    uint32_t n_states = c->model->cardinalities[child];
    size_t position = 0;
    for (uint32_t i = 0; i < n_parents; i++) {
        c->members[i] = (member){noisy->scope[i], position};
        position += (size_t)n_states * c->model->cardinalities[noisy->scope[i]];
    }
    qsort(c->members, n_parents, sizeof *c->members, compare_members);

    uint32_t before = add_auxiliary(c, n_states);
    c->model->noisy_chains[c->model->n_noisy_chains++] = (pgmb_noisy_chain){*noisy, before};
    double *table = add_link(c, (uint32_t[]){PGMB_NONE, PGMB_NONE, PGMB_NONE, before}, conditional);
    if (!table)
        return false;
    memcpy(table, noisy->effects + position, n_states * sizeof *table);
    for (uint32_t step = 0; step < n_parents; step++) {
        uint32_t after = step + 1 < n_parents ? add_auxiliary(c, n_states) : child;
        uint32_t parent = c->members[step].variable;
        table = add_link(c, (uint32_t[]){PGMB_NONE, before, parent, after}, conditional);
        if (!table)
            return false;
        fill_noisy_link(c, noisy, step, table);
        before = after;
    }
    return true;
}

/* ---- Sparse factors ----
 *
 * With the tuples sorted, a selector names the first of those that agree with the assignment for
 * the longest. After each variable, a flag says whether the selected tuple still matches. A link is
 * over the selector, the flag before, a variable and the flag after. The last link has no flag
 * after it, and holds the factor's entries; the others hold only zeros and ones.
 *
 * A single tuple needs no selector. That leaves the usual chain of a clause, on which arc
 * consistency is unit propagation. A default of zero needs no flags, since only matches count. */

typedef struct tuple_chain {
    chain *chain;
    pgmb_sparse_factor sparse; /* with its columns in the order of the chain */
    const size_t *order;       /* of the tuples, ascending */
    bool *starts_group;        /* in that order: a tuple has differed from the one above it */
    bool has_flags;
} tuple_chain;

static bool needs_flags(const pgmb_sparse_factor *sparse)
{
    return sparse->default_entry != (sparse->is_log ? -INFINITY : 0);
}

static uint32_t state_at(const tuple_chain *t, size_t tuple, uint32_t step)
{
    return t->sparse.tuples[t->order[tuple] * t->sparse.arity + step];
}

/* Fills the part of a link that has one state of the selector, and returns its end. */
static double *fill_selected(const tuple_chain *t, size_t tuple, uint32_t step, double *table)
{
    const pgmb_sparse_factor *sparse = &t->sparse;
    size_t n_states = t->chain->model->cardinalities[t->chain->members[step].variable];
    bool is_last = step + 1 == sparse->arity;
    size_t stride = t->has_flags && !is_last ? FLAG_STATES : 1;
    double one = sparse->is_log ? 0 : 1;
    double unlisted = is_last ? sparse->default_entry : one;

    if (t->has_flags && step > 0) {
        for (size_t s = 0; s < n_states; s++)
            table[s * stride + DIFFERS] = unlisted;
        table += n_states * stride;
    }
    /* Only the first of a group stops matching, at the states that none of the group has. */
    if (t->has_flags && t->starts_group[tuple]) {
        for (size_t s = 0; s < n_states; s++)
            table[s * stride + DIFFERS] = unlisted;
        size_t other = tuple;
        do
            table[state_at(t, other, step) * stride + DIFFERS] = sparse->is_log ? -INFINITY : 0;
        while (++other < sparse->n_tuples && !t->starts_group[other]);
    }
    size_t own = state_at(t, tuple, step) * stride + (stride == FLAG_STATES ? MATCHES : 0);
    table[own] = is_last ? sparse->entries[t->order[tuple]] : one;
    return table + n_states * stride;
}

static bool add_tuple_links(tuple_chain *t)
{
    chain *c = t->chain;
    size_t n_tuples = t->sparse.n_tuples;
    uint32_t selector = n_tuples > 1 ? add_auxiliary(c, (uint32_t)n_tuples) : PGMB_NONE;
    uint32_t before = PGMB_NONE;
    t->starts_group[0] = true;
    for (uint32_t step = 0; step < t->sparse.arity; step++) {
        bool has_after = t->has_flags && step + 1 < t->sparse.arity;
        uint32_t after = has_after ? add_auxiliary(c, FLAG_STATES) : PGMB_NONE;
        double *table =
            add_link(c, (uint32_t[]){selector, before, c->members[step].variable, after},
                     (pgmb_factor){.is_log = t->sparse.is_log});
        if (!table)
            return false;
        for (size_t tuple = 0; tuple < n_tuples; tuple++)
            table = fill_selected(t, tuple, step, table);
        for (size_t tuple = 1; tuple < n_tuples; tuple++)
            t->starts_group[tuple] |= state_at(t, tuple, step) != state_at(t, tuple - 1, step);
        before = after;
    }
    return true;
}

static bool add_constant(chain *c, const pgmb_sparse_factor *sparse)
{
    double *table = add_link(c, (uint32_t[]){PGMB_NONE, PGMB_NONE, PGMB_NONE, PGMB_NONE},
                             (pgmb_factor){.is_log = sparse->is_log});
    if (table)
        *table = sparse->default_entry;
    return table != NULL;
}

static bool decompose_sparse(chain *c, const pgmb_sparse_factor *sparse)
{
    if (sparse->n_tuples == 0)
        return add_constant(c, sparse);
    uint32_t arity = sparse->arity;
    for (uint32_t i = 0; i < arity; i++)
        c->members[i] = (member){sparse->scope[i], i};
    qsort(c->members, arity, sizeof *c->members, compare_members);
    uint32_t *tuples = calloc(sparse->n_tuples * arity + 1, sizeof *tuples);
    if (!tuples)
        return false;
    for (size_t first = 0; first < sparse->n_tuples * arity; first += arity)
        for (uint32_t step = 0; step < arity; step++)
            tuples[first + step] = sparse->tuples[first + c->members[step].position];

    tuple_chain t = {c, *sparse, .has_flags = needs_flags(sparse)};
    t.sparse.tuples = tuples;
    t.order = pgmb_sorted_tuples(&t.sparse);
    t.starts_group = calloc(sparse->n_tuples, sizeof *t.starts_group);
    bool is_done = t.order && t.starts_group && add_tuple_links(&t);
    free(t.starts_group);
    free((void *)t.order);
    free(tuples);
    return is_done;
}

/* ---- Either kind ---- */

double pgmb_chain_entries(const pgmb_model *source, uint32_t factor)
{
    const pgmb_factor *stored = &source->factors[factor];
    pgmb_sparse_factor sparse;
    if (!pgmb_model_sparse_factor(source, factor, &sparse))
        return (double)stored->n_entries * source->cardinalities[stored->scope[stored->arity - 1]];
    double n_states = 0;
    for (uint32_t i = 0; i < sparse.arity; i++)
        n_states += source->cardinalities[sparse.scope[i]];
    double per_state = needs_flags(&sparse) ? FLAG_STATES * FLAG_STATES : 1;
    return 1 + (double)sparse.n_tuples * n_states * per_state;
}

bool pgmb_decompose(const pgmb_model *source, uint32_t factor, pgmb_model *lowered,
                    pgmb_arena *arena)
{
    chain c = {lowered, arena, calloc(source->factors[factor].arity, sizeof *c.members)};
    pgmb_sparse_factor sparse;
    pgmb_noisy_max noisy;
    bool is_done = false;
    if (c.members && pgmb_model_sparse_factor(source, factor, &sparse))
        is_done = decompose_sparse(&c, &sparse);
    else if (c.members && pgmb_model_noisy_max(source, factor, &noisy))
        is_done = decompose_noisy_max(&c, &noisy);
    free(c.members);
    return is_done;
}

/* ---- The states of a chain ----
 *
 * A chain's last link has the place of its factor. Its other links follow the model's own factors,
 * in the order of their auxiliary variables. Given the first of those variables, each link leaves
 * one state for its flag, which ends its scope. */

static uint32_t first_auxiliary_of(const pgmb_model *model, const pgmb_factor *factor)
{
    for (uint32_t i = 0; i < factor->arity; i++)
        if (factor->scope[i] >= model->n_variables - model->n_auxiliary)
            return factor->scope[i];
    return PGMB_NONE;
}

static bool allows(const pgmb_model *model, const pgmb_factor *link, const uint32_t *assignment)
{
    size_t entry = pgmb_entry_at(model->cardinalities, pgmb_scope_of(link), assignment);
    return pgmb_log_entry(link, entry) > -INFINITY;
}

/* Returns the link after the chain, or NULL at a zero. */
static const pgmb_factor *follow_chain(const pgmb_model *model, const pgmb_factor *link,
                                       uint32_t *assignment)
{
    const pgmb_factor *end = model->factors + model->n_factors;
    uint32_t newest = first_auxiliary_of(model, link);
    for (; link < end && first_auxiliary_of(model, link) <= newest; link++) {
        uint32_t last = link->scope[link->arity - 1];
        if (last > newest) {
            newest = last;
            assignment[last] = 0;
            while (!allows(model, link, assignment) &&
                   assignment[last] + 1 < model->cardinalities[last])
                assignment[last]++;
        }
        if (!allows(model, link, assignment))
            return NULL;
    }
    return link;
}

/* Returns the link after the chain, or NULL if its factor is zero. */
static const pgmb_factor *settle_chain(const pgmb_model *model, const pgmb_factor *link,
                                       const pgmb_factor *last_link, uint32_t *assignment)
{
    uint32_t first = first_auxiliary_of(model, link);
    for (uint32_t state = 0; state < model->cardinalities[first]; state++) {
        assignment[first] = state;
        const pgmb_factor *next = follow_chain(model, link, assignment);
        if (next && allows(model, last_link, assignment))
            return next;
    }
    return NULL;
}

/* The first factor from this one on that has an auxiliary variable up to `most`, or NULL. */
static const pgmb_factor *next_link(const pgmb_model *model, const pgmb_factor *from, uint32_t most)
{
    for (; from && from < model->factors + model->n_factors; from++)
        if (first_auxiliary_of(model, from) <= most)
            return from;
    return NULL;
}

void pgmb_settle_chains(const pgmb_model *lowered, uint32_t *assignment)
{
    uint32_t n_own = lowered->n_variables - lowered->n_auxiliary;
    uint32_t any = lowered->n_variables - 1;
    const pgmb_factor *last_link = next_link(lowered, lowered->factors, any);
    const pgmb_factor *link = last_link ? next_link(lowered, last_link + 1, n_own) : NULL;
    while (link && last_link) {
        link = next_link(lowered, settle_chain(lowered, link, last_link, assignment), any);
        last_link = next_link(lowered, last_link + 1, any);
    }
}
