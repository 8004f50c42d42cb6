/* A link's table times its children's weights, over its message, is the probability of the children
 * given the head. So the head's posterior gives theirs. */
#include "infer/contract/forest/view.h"
#include "infer/core/indexing.h"

#include <fenv.h>

/* A derivative divides by a message, which magnifies what was lost to range on the way. */
static const double LEAST_DIVISOR = 0x1p-400;

typedef struct descent {
    const pgmb_forest *forest;
    double *beliefs; /* per state: summing to 1, or with a maximum of 1 */
    double *ratios;  /* of the head's beliefs to the link's message */
    double *joint;   /* the children's beliefs */
} descent;

static descent descent_of(const pgmb_forest *f, double *beliefs)
{
    return (descent){f, beliefs, PGMB_SCRATCH(f->job, double, f->largest_table),
                     PGMB_SCRATCH(f->job, double, f->largest_table)};
}

static inline void normalise(const double *weights, size_t count, double *beliefs, bool maximise)
{
    double total = 0;
    for (size_t s = 0; s < count; s++)
        total = pgmb_combine(total, weights[s], maximise);
    for (size_t s = 0; s < count; s++)
        beliefs[s] = weights[s] / total;
}

/* A state that the message rules out has no belief either. */
static inline void find_ratios(const descent *d, uint32_t head, const double *message)
{
    const double *beliefs = d->beliefs + d->forest->state_offsets[head];
    for (size_t s = 0; s < d->forest->model->cardinalities[head]; s++)
        d->ratios[s] = beliefs[s] / (message[s] == 0 ? 1 : message[s]);
}

PGMB_INLINE void find_joint(const descent *d, pgmb_view view, bool maximise)
{
    for (size_t part = 0; part < pgmb_view_n_parts(view); part++)
        pgmb_matrix_times(pgmb_transposed(pgmb_view_part(view, part)), d->ratios,
                          d->joint + part * view.n_after, false, maximise);
    for (size_t i = 0; i < view.n_before * view.n_after; i++)
        d->joint[i] *= view.weights[i];
}

/* Takes the children off the joint table one by one, from the fastest. */
static void split_joint(const descent *d, pgmb_link link, size_t count)
{
    const pgmb_forest *f = d->forest;
    const pgmb_factor *factor = &f->model->factors[link.factor];
    for (uint32_t i = factor->arity; i-- > 0;) {
        uint32_t v = factor->scope[i];
        if (v == link.head)
            continue;
        size_t n_states = f->model->cardinalities[v];
        double *beliefs = pgmb_fill(d->beliefs + f->state_offsets[v], n_states, 0);
        count /= n_states;
        for (size_t j = 0; j < count; j++) {
            double rest = 0;
            for (size_t s = 0; s < n_states; s++) {
                beliefs[s] = pgmb_combine(beliefs[s], d->joint[j * n_states + s], f->maximise);
                rest = pgmb_combine(rest, d->joint[j * n_states + s], f->maximise);
            }
            d->joint[j] = rest;
        }
        normalise(beliefs, n_states, beliefs, f->maximise);
    }
}

PGMB_INLINE void descend(const descent *d, bool maximise)
{
    const pgmb_forest *f = d->forest;
    const size_t *offsets = f->state_offsets;
    for (uint32_t v = 0; v < f->model->n_variables; v++) {
        if (!f->is_child[v])
            normalise(f->below + offsets[v], f->model->cardinalities[v], d->beliefs + offsets[v],
                      maximise);
    }
    const double *message = f->messages + f->n_messages;
    for (uint32_t i = f->peeling.n_links; i-- > 0;) {
        pgmb_link link = f->peeling.links[i];
        const pgmb_factor *factor = &f->model->factors[link.factor];
        pgmb_view view = pgmb_view_of(f, link);
        size_t count = view.n_before * view.n_after;
        pgmb_fetch_heads(f, i, -1, d->beliefs);
        message -= view.n_states;
        find_ratios(d, link.head, message);
        find_joint(d, view, maximise);
        if (factor->arity == 2)
            normalise(d->joint, count, d->beliefs + offsets[pgmb_only_child(factor, link)],
                      maximise);
        else
            split_joint(d, link, count);
    }
}

/* A probability may underflow, but a log needs all of its digits. */
bool pgmb_forest_marginals(const pgmb_forest *f, double *per_state)
{
    descent d = descent_of(f, per_state);
    if (!f->maximise) {
        descend(&d, false);
        return !fetestexcept(FE_OVERFLOW);
    }
    descend(&d, true);
    if (f->is_lossy || fetestexcept(FE_OVERFLOW | FE_UNDERFLOW))
        return false;
    for (size_t s = 0; s < f->state_offsets[f->model->n_variables]; s++)
        per_state[s] = log(per_state[s]) + f->log_total;
    return true;
}

static size_t best_entry(pgmb_view view, size_t state)
{
    size_t best = state * view.n_after;
    double largest = 0;
    for (size_t b = 0; b < view.n_before; b++) {
        size_t first = (b * view.n_states + state) * view.n_after;
        for (size_t a = 0; a < view.n_after; a++) {
            double value = view.table[first + a] * view.weights[b * view.n_after + a];
            best = value > largest ? first + a : best;
            largest = PGMB_MAX(largest, value);
        }
    }
    return best;
}

void pgmb_forest_map(const pgmb_forest *f, uint32_t *assignment)
{
    const pgmb_model *model = f->model;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        const double *weights = f->below + f->state_offsets[v];
        assignment[v] = 0;
        for (uint32_t s = 1; !f->is_child[v] && s < model->cardinalities[v]; s++)
            assignment[v] = weights[s] > weights[assignment[v]] ? s : assignment[v];
    }
    for (uint32_t i = f->peeling.n_links; i-- > 0;) {
        pgmb_link link = f->peeling.links[i];
        size_t entry = best_entry(pgmb_view_of(f, link), assignment[link.head]);
        pgmb_states_at(model->cardinalities, pgmb_scope_of(&model->factors[link.factor]), entry,
                       assignment);
    }
}

static bool can_divide_by(const double *values, size_t count)
{
    bool can = true;
    for (size_t i = 0; i < count; i++)
        can &= values[i] >= LEAST_DIVISOR;
    return can;
}

/* The table of a factor with at most one variable is its own message. */
static bool can_differentiate(const pgmb_forest *f)
{
    for (uint32_t i = 0; i < f->model->n_factors; i++) {
        const pgmb_factor *factor = &f->model->factors[i];
        if (factor->arity < 2 && !can_divide_by(pgmb_forest_table(f, i), factor->n_entries))
            return false;
    }
    return can_divide_by(f->messages, f->n_messages);
}

/* After the ratios. A derivative by a log is that by the value, times the value. */
static void add_derivatives(const descent *d, pgmb_view view, bool is_log, double weight,
                            double *derivatives)
{
    size_t entry = 0;
    for (size_t b = 0; b < view.n_before; b++) {
        for (size_t s = 0; s < view.n_states; s++) {
            for (size_t a = 0; a < view.n_after; a++, entry++) {
                double slope = d->ratios[s] * view.weights[b * view.n_after + a];
                derivatives[entry] += weight * (is_log ? slope * view.table[entry] : slope);
            }
        }
    }
}

bool pgmb_forest_derivatives(const pgmb_forest *f, double weight, double *derivatives)
{
    const pgmb_model *model = f->model;
    descent d = descent_of(f, PGMB_SCRATCH(f->job, double, f->state_offsets[model->n_variables]));
    if (!can_differentiate(f) || !pgmb_forest_marginals(f, d.beliefs))
        return false;
    const size_t *starts = pgmb_entry_offsets(f->job, &f->job->workspace->scratch, model);
    for (uint32_t i = 0; i < model->n_factors; i++) {
        const pgmb_factor *factor = &model->factors[i];
        if (factor->arity > 1)
            continue;
        pgmb_view view = {pgmb_forest_table(f, i), 1, factor->n_entries, 1, (const double[]){1}};
        if (factor->arity == 1)
            find_ratios(&d, factor->scope[0], view.table);
        else
            d.ratios[0] = 1 / view.table[0];
        add_derivatives(&d, view, factor->is_log, weight, derivatives + starts[i]);
    }
    const double *message = f->messages;
    for (const pgmb_link *link = f->peeling.links; link < f->peeling.links + f->peeling.n_links;
         link++) {
        find_ratios(&d, link->head, message);
        message += model->cardinalities[link->head];
        add_derivatives(&d, pgmb_view_of(f, *link), model->factors[link->factor].is_log, weight,
                        derivatives + starts[link->factor]);
    }
    return true;
}
