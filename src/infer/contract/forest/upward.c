#include "base/sum.h"
#include "infer/contract/forest/view.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/core/wide.h"

#include <fenv.h>
#include <stdlib.h>

enum {
    /* Many messages can push a state far down and then bring it back, so after this many a
     * variable's weights become wide numbers. */
    MOST_PLAIN_MESSAGES = 32,
    PEAK_BITS = 30,   /* a variable's largest weight stays within so many bits of 1 */
    KEPT_BITS = 800,  /* a wide weight further below the largest is dropped */
    CLEAR_BITS = 200, /* which is harmless if no message is this far below its table's largest */
    LINKS_PER_POLL = 1 << 12,
    /* The general engine's vectors and threads are faster on larger tables. */
    MOST_ENTRIES = 1 << 12
};

static const int OUT_OF_RANGE = FE_UNDERFLOW | FE_OVERFLOW;

typedef struct climber {
    pgmb_forest *forest;
    uint8_t *n_received; /* per variable, up to the most plain messages */
    pgmb_wide **wides;   /* per variable that has had more; NULL until there is one */
    double exponent;     /* of all that has been scaled away */
    pgmb_sum log_offset; /* taken out of the tables of logs */
} climber;

pgmb_view pgmb_view_of_any(const pgmb_forest *f, pgmb_link link)
{
    const pgmb_factor *factor = &f->model->factors[link.factor];
    pgmb_view view = {pgmb_forest_table(f, link.factor), .weights = f->weights};
    size_t count = 1;
    f->weights[0] = 1;
    for (uint32_t i = factor->arity; i-- > 0;) {
        uint32_t v = factor->scope[i];
        if (v == link.head) {
            view.n_states = f->model->cardinalities[v];
            view.n_after = count;
            view.n_before = 1;
            continue;
        }
        for (size_t s = f->model->cardinalities[v]; s-- > 0;) {
            for (size_t j = 0; j < count; j++)
                f->weights[s * count + j] = f->weights[j] * f->below[f->state_offsets[v] + s];
        }
        count *= f->model->cardinalities[v];
        view.n_before *= f->model->cardinalities[v];
    }
    return view;
}

static void receive_as_wides(climber *c, uint32_t v, const double *message)
{
    pgmb_forest *f = c->forest;
    size_t n_states = f->model->cardinalities[v];
    if (!c->wides)
        c->wides = PGMB_ZEROED(f->job, pgmb_wide *, f->model->n_variables);
    if (!c->wides[v]) {
        c->wides[v] = PGMB_SCRATCH(f->job, pgmb_wide, n_states);
        for (size_t s = 0; s < n_states; s++)
            c->wides[v][s] = pgmb_wide_of(f->below[f->state_offsets[v] + s], 0);
    }
    for (size_t s = 0; s < n_states; s++)
        c->wides[v][s] = pgmb_wide_multiply(c->wides[v][s], pgmb_wide_of(message[s], 0));
}

static inline void receive(climber *c, uint32_t v, const double *message)
{
    if (c->n_received[v] == MOST_PLAIN_MESSAGES) {
        receive_as_wides(c, v, message);
        return;
    }
    c->n_received[v]++;
    double *weights = c->forest->below + c->forest->state_offsets[v];
    size_t n_states = c->forest->model->cardinalities[v];
    double largest = 0;
    for (size_t s = 0; s < n_states; s++) {
        weights[s] *= message[s];
        largest = PGMB_MAX(largest, weights[s]);
    }
    int power = pgmb_power_above(largest);
    if (abs(power) <= PEAK_BITS || largest == 0)
        return;
    for (size_t s = 0; s < n_states; s++)
        weights[s] = ldexp(weights[s], -power);
    c->exponent += power;
}

/* Turns a variable's wide weights back into doubles. Returns whether that dropped any. */
static bool narrow(climber *c, uint32_t v)
{
    const pgmb_wide *wides = c->wides[v];
    size_t n_states = c->forest->model->cardinalities[v];
    pgmb_wide largest = wides[0];
    for (size_t s = 1; s < n_states; s++)
        largest = pgmb_wide_combine(largest, wides[s], true);
    c->exponent += largest.exponent;
    bool drops = false;
    for (size_t s = 0; s < n_states; s++) {
        pgmb_wide scaled = {wides[s].mantissa, wides[s].exponent - largest.exponent};
        bool is_dropped = scaled.mantissa != 0 && scaled.exponent < -KEPT_BITS;
        c->forest->below[c->forest->state_offsets[v] + s] =
            is_dropped ? 0 : pgmb_wide_value(scaled);
        drops |= is_dropped;
    }
    c->forest->is_lossy |= drops;
    return drops;
}

static inline bool is_wide(const climber *c, uint32_t v)
{
    return c->wides && c->wides[v];
}

PGMB_INLINE void find_message(pgmb_view view, double *message, bool maximise)
{
    for (size_t part = 0; part < pgmb_view_n_parts(view); part++)
        pgmb_matrix_times(pgmb_view_part(view, part), view.weights + part * view.n_after, message,
                          part > 0, maximise);
}

/* Whether a message is far above all that dropped weights could have added to it. */
static bool stands_clear(const pgmb_factor *factor, pgmb_view view, const double *message)
{
    double power = pgmb_power_above(pgmb_largest(view.table, factor->n_entries));
    double lowest = exp2(power + (double)PEAK_BITS * (factor->arity - 2) - CLEAR_BITS);
    return pgmb_least(message, view.n_states) > lowest;
}

static bool send(climber *c, pgmb_link link)
{
    pgmb_forest *f = c->forest;
    const pgmb_factor *factor = &f->model->factors[link.factor];
    bool drops = false;
    for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++) {
        if (*v == link.head)
            continue;
        f->is_child[*v] = true;
        if (is_wide(c, *v))
            drops |= narrow(c, *v);
    }
    pgmb_view view = pgmb_view_of(f, link);
    double *message = f->messages + f->n_messages;
    f->n_messages += view.n_states;
    if (f->maximise)
        find_message(view, message, true);
    else
        find_message(view, message, false);
    receive(c, link.head, message);
    return !drops || stands_clear(factor, view, message);
}

static const double *as_values(climber *c, const pgmb_factor *factor)
{
    if (!factor->is_log)
        return factor->table;
    double largest = pgmb_largest(factor->table, factor->n_entries);
    if (largest == -INFINITY)
        pgmb_fail_impossible(c->forest->job);
    pgmb_sum_add(&c->log_offset, largest);
    double *values = PGMB_SCRATCH(c->forest->job, double, factor->n_entries);
    for (size_t i = 0; i < factor->n_entries; i++)
        values[i] = exp(factor->table[i] - largest);
    return values;
}

/* What one look at the factors tells. */
typedef struct survey {
    size_t n_edges; /* a forest has fewer than variables */
    size_t entries;
    size_t largest;
    uint32_t most_arity;
    bool has_logs;
} survey;

static survey survey_of(const pgmb_model *model)
{
    survey s = {.largest = 1, .most_arity = 1};
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        s.n_edges += f->arity - (f->arity > 0);
        s.entries += f->n_entries;
        s.largest = PGMB_MAX(s.largest, f->n_entries);
        s.most_arity = PGMB_MAX(s.most_arity, f->arity);
        s.has_logs |= f->is_log;
    }
    return s;
}

static void make_room(climber *c, const survey *s)
{
    pgmb_forest *f = c->forest;
    const pgmb_model *model = f->model;
    f->state_offsets = pgmb_state_offsets(f->job, &f->job->workspace->scratch, model);
    size_t n_states = f->state_offsets[model->n_variables];
    f->below = pgmb_fill(PGMB_SCRATCH(f->job, double, n_states), n_states, 1);
    size_t n_messages = 0;
    for (uint32_t i = 0; i < f->peeling.n_links; i++)
        n_messages += model->cardinalities[f->peeling.links[i].head];
    f->messages = PGMB_SCRATCH(f->job, double, n_messages);
    f->largest_table = s->largest;
    f->weights = PGMB_SCRATCH(f->job, double, s->largest);
    f->is_child = PGMB_ZEROED(f->job, bool, model->n_variables);
    c->n_received = PGMB_ZEROED(f->job, uint8_t, model->n_variables);
    f->tables = s->has_logs ? PGMB_SCRATCH(f->job, const double *, model->n_factors) : NULL;
    for (uint32_t i = 0; s->has_logs && i < model->n_factors; i++)
        f->tables[i] = as_values(c, &model->factors[i]);
}

/* Takes in the evidence and the factors of one variable. Returns the product of those of none. */
static pgmb_wide start_weights(climber *c, pgmb_evidence evidence)
{
    pgmb_forest *f = c->forest;
    for (size_t i = 0; i < evidence.count; i++) {
        pgmb_observation seen = evidence.observations[i];
        double *weights = f->below + f->state_offsets[seen.variable];
        pgmb_fill(weights, f->model->cardinalities[seen.variable], 0)[seen.state] = 1;
    }
    pgmb_wide constant = pgmb_wide_of(1, 0);
    for (uint32_t i = 0; i < f->model->n_factors; i++) {
        const pgmb_factor *factor = &f->model->factors[i];
        if (factor->arity == 0)
            constant = pgmb_wide_multiply(constant, pgmb_wide_of(*pgmb_forest_table(f, i), 0));
        else if (factor->arity == 1)
            receive(c, factor->scope[0], pgmb_forest_table(f, i));
    }
    return constant;
}

static pgmb_wide times_roots(climber *c, pgmb_wide total)
{
    const pgmb_forest *f = c->forest;
    for (uint32_t v = 0; v < f->model->n_variables; v++) {
        if (f->is_child[v])
            continue;
        if (is_wide(c, v))
            narrow(c, v);
        double sum = 0;
        for (size_t s = f->state_offsets[v]; s < f->state_offsets[v + 1]; s++)
            sum = pgmb_combine(sum, f->below[s], f->maximise);
        total = pgmb_wide_multiply(total, pgmb_wide_of(sum, 0));
    }
    return pgmb_wide_of(total.mantissa, total.exponent + c->exponent);
}

static bool climb(pgmb_forest *f, const survey *s, pgmb_evidence evidence)
{
    if (fetestexcept(OUT_OF_RANGE))
        feclearexcept(OUT_OF_RANGE);
    climber c = {.forest = f};
    make_room(&c, s);
    pgmb_wide constant = start_weights(&c, evidence);
    for (uint32_t i = 0; i < f->peeling.n_links; i++) {
        pgmb_job_poll_every(f->job, i, LINKS_PER_POLL);
        pgmb_fetch_heads(f, i, 1, f->below);
        if (!send(&c, f->peeling.links[i]))
            return false;
    }
    if (fetestexcept(OUT_OF_RANGE))
        return false;
    pgmb_wide total = times_roots(&c, constant);
    if (total.mantissa == 0)
        pgmb_fail_impossible(f->job);
    f->log_total = pgmb_wide_log(total) + pgmb_sum_value(c.log_offset);
    return isfinite(f->log_total);
}

static bool could_climb(const pgmb_job *job, const pgmb_model *model, const survey *s)
{
    return s->n_edges < model->n_variables && s->largest <= MOST_ENTRIES &&
           (double)s->entries <= job->request->max_work;
}

bool pgmb_forest_suits(pgmb_job *job, const pgmb_model *model)
{
    survey s = survey_of(model);
    if (!could_climb(job, model, &s))
        return false;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_peeling peeling = pgmb_peel(job, model, PGMB_SCRATCH(job, uint32_t, model->n_variables));
    pgmb_job_rewind(job, mark);
    return peeling.n_peeled == model->n_variables;
}

bool pgmb_forest_climb(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_semiring semiring, pgmb_forest *f)
{
    survey s = survey_of(model);
    if (!could_climb(job, model, &s))
        return false;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    *f = (pgmb_forest){job, model, .maximise = semiring == PGMB_MAX_SUM};
    f->peeling = pgmb_peel(job, model, PGMB_SCRATCH(job, uint32_t, model->n_variables));
    if (f->peeling.n_peeled < model->n_variables || !climb(f, &s, evidence)) {
        pgmb_job_rewind(job, mark);
        return false;
    }
    size_t n_stored = f->state_offsets[model->n_variables] + f->n_messages;
    pgmb_job_note_effort(job, (double)s.entries, (double)(n_stored * sizeof(double)),
                         s.most_arity - 1);
    return true;
}
