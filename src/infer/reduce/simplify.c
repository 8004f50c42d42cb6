#include "infer/reduce/simplify.h"

#include "base/array.h"
#include "base/sum.h"

#include "infer/core/attempt.h"
#include "infer/core/indexing.h"

#include <string.h>

enum {
    ENTRIES_PER_POLL = 1 << 20,
    /* A marginal is read from one factor in scalar loops. Where all of a variable's factors are
     * larger than this, a table of ones lets the kernels do that work. */
    LARGEST_COVER = 512
};

/* Logs of this size lose no digits that matter, and their tables need no copy. */
static const double LARGEST_LOG_IN_PLACE = 1024;
/* Wide numbers hold logs of up to this size in full. */
static const double LARGEST_WIDE_LOG = 1e15;

typedef struct simplifier {
    pgmb_job *job;
    pgmb_reduction *reduction;
    double *values; /* room for the largest table that has needed it */
    size_t room;
    size_t unpolled_entries;
} simplifier;

size_t pgmb_entries_left(const pgmb_reduction *r, const pgmb_factor *factor, size_t *entries)
{
    size_t count = 1;
    size_t stride = 1;
    entries[0] = 0;
    for (uint32_t i = factor->arity; i-- > 0;) {
        uint32_t v = factor->scope[i];
        const uint32_t *states = pgmb_states_left(r, v);
        for (size_t s = r->model.cardinalities[v]; s-- > 0;) {
            for (size_t j = 0; j < count; j++)
                entries[s * count + j] = entries[j] + states[s] * stride;
        }
        count *= r->model.cardinalities[v];
        stride *= r->source->cardinalities[v];
    }
    return count;
}

void pgmb_restore_states(const pgmb_reduction *r, uint32_t *assignment)
{
    for (uint32_t v = 0; v < r->model.n_variables; v++)
        assignment[v] = pgmb_states_left(r, v)[assignment[v] == PGMB_NONE ? 0 : assignment[v]];
}

/* Copies the entries that are left of a table over the scope from `v` on, and returns the end of
 * the copy. The variables from `whole` on have all their states. */
static double *copy_left(const pgmb_reduction *r, const uint32_t *v, const uint32_t *whole,
                         const double *table, size_t n_entries, double *copy)
{
    size_t stride = n_entries / r->source->cardinalities[*v];
    const uint32_t *states = pgmb_states_left(r, *v);
    for (const uint32_t *s = states; s < states + r->model.cardinalities[*v]; s++) {
        if (v + 1 < whole)
            copy = copy_left(r, v + 1, whole, table + *s * stride, stride, copy);
        else if (stride == 1)
            *copy++ = table[*s];
        else
            copy = (double *)memcpy(copy, table + *s * stride, stride * sizeof *copy) + stride;
    }
    return copy;
}

/* The factor over the states that are left. Its table is the source's if all are, or else
 * s->values, until the next call. */
static pgmb_factor restrict_factor(simplifier *s, const pgmb_factor *factor)
{
    pgmb_factor left = *factor;
    left.n_entries = 1;
    for (uint32_t i = 0; i < factor->arity; i++)
        left.n_entries *= s->reduction->model.cardinalities[factor->scope[i]];
    pgmb_job_poll_after(s->job, &s->unpolled_entries, left.n_entries, ENTRIES_PER_POLL);
    if (left.n_entries == factor->n_entries)
        return left;
    if (!s->values || left.n_entries > s->room) {
        s->room = PGMB_MAX(left.n_entries, PGMB_MIN(2 * s->room, factor->n_entries));
        s->values = PGMB_SCRATCH(s->job, double, s->room);
    }
    const pgmb_reduction *r = s->reduction;
    const uint32_t *whole = factor->scope + factor->arity;
    while (r->model.cardinalities[whole[-1]] == r->source->cardinalities[whole[-1]])
        whole--;
    copy_left(r, factor->scope, whole, factor->table, factor->n_entries, s->values);
    left.table = s->values;
    return left;
}

static double zero_of(const pgmb_factor *factor)
{
    return factor->is_log ? -INFINITY : 0;
}

static bool has_zero(const pgmb_factor *factor)
{
    double zero = zero_of(factor);
    for (size_t i = 0; i < factor->n_entries; i++) {
        if (factor->table[i] == zero)
            return true;
    }
    return false;
}

/* Whether any entry with this state, of an axis with this stride and extent, is not zero. */
static bool is_supported(const pgmb_factor *factor, size_t stride, size_t extent, size_t state)
{
    double zero = zero_of(factor);
    for (size_t start = state * stride; start < factor->n_entries; start += extent * stride) {
        for (size_t i = start; i < start + stride; i++) {
            if (factor->table[i] != zero)
                return true;
        }
    }
    return false;
}

/* Factors whose variables have lost states since they were last looked at. */
typedef struct worklist {
    pgmb_incidence incidence; /* made when first needed */
    uint32_t *stack;
    size_t count;
    bool *is_idle; /* has zeros, and is not on the stack */
} worklist;

static void wake_neighbours(simplifier *s, worklist *w, uint32_t v)
{
    if (!w->incidence.offsets)
        w->incidence = pgmb_incidence_of(s->job, s->reduction->source);
    for (size_t i = w->incidence.offsets[v]; i < w->incidence.offsets[v + 1]; i++) {
        uint32_t f = w->incidence.factors[i];
        if (w->is_idle[f])
            w->stack[w->count++] = f;
        w->is_idle[f] = false;
    }
}

static void remove_unsupported_states(simplifier *s, worklist *w, const pgmb_factor *factor)
{
    pgmb_reduction *r = s->reduction;
    pgmb_factor left = restrict_factor(s, factor);
    if (left.n_entries == 1 && left.table[0] == zero_of(factor))
        pgmb_fail_impossible(s->job);
    size_t stride = 1;
    for (uint32_t i = factor->arity; i-- > 0;) {
        uint32_t v = factor->scope[i];
        uint32_t *states = r->states + r->state_offsets[v];
        uint32_t extent = r->model.cardinalities[v];
        uint32_t n_kept = 0;
        for (uint32_t state = 0; state < extent; state++) {
            if (is_supported(&left, stride, extent, state))
                states[n_kept++] = states[state];
        }
        if (n_kept == 0)
            pgmb_fail_impossible(s->job);
        r->model.cardinalities[v] = n_kept;
        if (n_kept < extent)
            wake_neighbours(s, w, v);
        stride *= extent;
    }
}

/* Generalised arc consistency. */
static void propagate_zeros(simplifier *s)
{
    const pgmb_model *source = s->reduction->source;
    worklist w = {.stack = PGMB_SCRATCH(s->job, uint32_t, source->n_factors),
                  .is_idle = PGMB_ZEROED(s->job, bool, source->n_factors)};
    for (uint32_t f = source->n_factors; f-- > 0;) {
        if (has_zero(&source->factors[f]))
            w.stack[w.count++] = f;
    }
    while (w.count > 0) {
        uint32_t f = w.stack[--w.count];
        remove_unsupported_states(s, &w, &source->factors[f]);
        w.is_idle[f] = true;
    }
}

static bool is_constant_along(const pgmb_factor *factor, size_t stride, size_t extent)
{
    for (size_t start = 0; start < factor->n_entries; start += extent * stride) {
        for (size_t i = start + stride; i < start + extent * stride; i++) {
            if (factor->table[i] != factor->table[i - stride])
                return false;
        }
    }
    return true;
}

void pgmb_drop_axis(pgmb_job *job, pgmb_factor *factor, uint32_t axis, size_t stride, size_t extent)
{
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, factor->arity - 1);
    for (uint32_t i = 0; i + 1 < factor->arity; i++)
        scope[i] = factor->scope[i + (i >= axis)];
    factor->scope = scope;
    factor->arity--;
    if (extent == 1)
        return;
    factor->n_entries /= extent;
    double *table = PGMB_SCRATCH(job, double, factor->n_entries);
    for (size_t start = 0; start < factor->n_entries; start += stride)
        memcpy(table + start, factor->table + start * extent, stride * sizeof *table);
    factor->table = table;
}

static double *copy_table(pgmb_job *job, pgmb_factor *factor)
{
    double *copy = PGMB_SCRATCH(job, double, factor->n_entries);
    factor->table = memcpy(copy, factor->table, factor->n_entries * sizeof *copy);
    return copy;
}

/* Whether subtracting the table's largest entry from any of the others would round it. */
static bool is_steep(const pgmb_factor *factor, double largest)
{
    for (size_t i = 0; i < factor->n_entries; i++)
        if (largest - factor->table[i] > LARGEST_LOG_IN_PLACE && factor->table[i] > -INFINITY)
            return true;
    return false;
}

/* Centring keeps the digits of tables that are all far from zero. But beside a steep table the
 * answer may be far from the centres, where subtracting them and adding them back loses digits. */
static bool is_worth_centring(pgmb_job *job, const pgmb_model *model)
{
    double magnitude = 0;
    bool has_steep = false;
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        if (!f->is_log)
            continue;
        double largest = pgmb_largest(f->table, f->n_entries);
        if (largest == -INFINITY)
            pgmb_fail_impossible(job);
        magnitude += fabs(largest) > LARGEST_LOG_IN_PLACE ? fabs(largest) : 0;
        has_steep = has_steep || is_steep(f, largest);
    }
    return magnitude > (has_steep ? LARGEST_WIDE_LOG : 0);
}

/* Returns what it took out. */
static double centre_logs(pgmb_job *job, pgmb_model *model)
{
    pgmb_sum offset = {0, 0};
    for (pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        double largest = f->is_log ? pgmb_largest(f->table, f->n_entries) : 0;
        if (fabs(largest) <= LARGEST_LOG_IN_PLACE)
            continue;
        double *table = copy_table(job, f);
        for (size_t i = 0; i < f->n_entries; i++)
            table[i] -= largest;
        pgmb_sum_add(&offset, largest);
    }
    return pgmb_sum_value(offset);
}

static pgmb_factor reduce_factor(simplifier *s, const pgmb_factor *factor, bool is_whole)
{
    pgmb_factor left = restrict_factor(s, factor);
    size_t stride = 1;
    for (uint32_t i = factor->arity; i-- > 0;) {
        size_t extent = s->reduction->model.cardinalities[factor->scope[i]];
        if (extent == 1 || (!is_whole && is_constant_along(&left, stride, extent)))
            pgmb_drop_axis(s->job, &left, i, stride, extent);
        else
            stride *= extent;
    }
    if (s->values && left.table == s->values)
        copy_table(s->job, &left);
    return left;
}

static void add_ones(pgmb_job *job, pgmb_model *model, const uint32_t *variable)
{
    size_t n_entries = variable ? model->cardinalities[*variable] : 1;
    double *table = pgmb_fill(PGMB_SCRATCH(job, double, n_entries), n_entries, 1);
    model->factors[model->n_factors++] = (pgmb_factor){
        .scope = variable, .table = table, .n_entries = n_entries, .arity = variable != NULL};
}

static void cover_variables(pgmb_job *job, pgmb_model *model)
{
    bool *is_covered = PGMB_ZEROED(job, bool, model->n_variables);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (model->factors[f].arity > 1 && model->factors[f].n_entries > LARGEST_COVER)
            continue;
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            is_covered[model->factors[f].scope[i]] = true;
    }
    for (uint32_t v = 0; v < model->n_variables; v++) {
        if (is_covered[v] || model->cardinalities[v] == 1)
            continue;
        uint32_t *scope = PGMB_SCRATCH(job, uint32_t, 1);
        *scope = v;
        add_ones(job, model, scope);
    }
    while (model->n_factors < 2)
        add_ones(job, model, NULL);
}

static void list_states(pgmb_job *job, pgmb_reduction *r, pgmb_evidence evidence)
{
    const pgmb_model *source = r->source;
    r->state_offsets = pgmb_state_offsets(job, &job->workspace->scratch, source);
    r->states = PGMB_SCRATCH(job, uint32_t, r->state_offsets[source->n_variables]);
    r->model.cardinalities = PGMB_SCRATCH(job, uint32_t, source->n_variables);
    for (uint32_t v = 0; v < source->n_variables; v++) {
        r->model.cardinalities[v] = source->cardinalities[v];
        for (uint32_t state = 0; state < source->cardinalities[v]; state++)
            r->states[r->state_offsets[v] + state] = state;
    }
    for (size_t i = 0; i < evidence.count; i++) {
        pgmb_observation seen = evidence.observations[i];
        r->model.cardinalities[seen.variable] = 1;
        r->states[r->state_offsets[seen.variable]] = seen.state;
    }
}

pgmb_reduction pgmb_simplify(pgmb_job *job, const pgmb_model *model, pgmb_simplification how)
{
    pgmb_reduction r = {
        model, {.n_variables = model->n_variables, .n_factors = model->n_factors}, .log_offset = 0};
    simplifier s = {.job = job, .reduction = &r};
    list_states(job, &r, how.evidence);
    if (!how.keeps_states)
        propagate_zeros(&s);
    r.model.factors =
        PGMB_SCRATCH(job, pgmb_factor, (size_t)model->n_factors + model->n_variables + 2);
    for (uint32_t f = 0; f < model->n_factors; f++)
        r.model.factors[f] = reduce_factor(&s, &model->factors[f], f >= how.first_whole);
    if (is_worth_centring(job, &r.model))
        r.log_offset = centre_logs(job, &r.model);
    if (!isfinite(r.log_offset))
        pgmb_job_fail(job, PGMB_ERROR, "the log tables add up to more than a double can hold");
    cover_variables(job, &r.model);
    return r;
}
