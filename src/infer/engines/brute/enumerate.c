#include "infer/engines/brute/enumerate.h"

#include "base/array.h"
#include "infer/core/indexing.h"

/* Assignments times the size of the model, over all passes: a few minutes' worth. */
#define MOST_WORK 0x1p36

enum {
    WORK_PER_POLL = 1 << 20
};

/* A depth-first search. Level 0 has the factors with no free variable, and level d those whose last
 * free variable is the d-th. */
typedef struct search {
    pgmb_enumeration *all;
    uint32_t *free_variables; /* from index 1 */
    uint32_t depth;
    pgmb_index_rows factors_by_level;
    uint32_t most_zeros;
    pgmb_visitor *visit;
    void *context;
    size_t unpolled_work;
} search;

pgmb_enumeration pgmb_prepare_enumeration(pgmb_job *job, const pgmb_model *model)
{
    const size_t *offsets = pgmb_entry_offsets(job, &job->workspace->scratch, model);
    double *logs = PGMB_SCRATCH(job, double, offsets[model->n_factors]);
    for (uint32_t f = 0; f < model->n_factors; f++)
        for (size_t i = 0; i < model->factors[f].n_entries; i++)
            logs[offsets[f] + i] = pgmb_log_entry(&model->factors[f], i);
    return (pgmb_enumeration){.model = model,
                              .entry_offsets = offsets,
                              .logs = logs,
                              .states = PGMB_SCRATCH(job, uint32_t, model->n_variables),
                              .entries = PGMB_SCRATCH(job, size_t, model->n_factors)};
}

static size_t work_per_assignment(const pgmb_model *model)
{
    return (size_t)model->n_variables + model->n_factors + 1;
}

static void charge(pgmb_job *job, pgmb_enumeration *all, const uint32_t *fixed)
{
    double log2_assignments = 0;
    for (uint32_t v = 0; v < all->model->n_variables; v++)
        if (fixed[v] == PGMB_NONE)
            log2_assignments += log2(all->model->cardinalities[v]);
    double work = round(exp2(log2_assignments)) * (double)work_per_assignment(all->model);
    all->work += work;
    if (all->work > fmin(MOST_WORK, job->request->max_work))
        pgmb_job_refuse(job, all->work > MOST_WORK ? PGMB_LIMIT_NONE : PGMB_LIMIT_WORK, all->work,
                        "2^%.1f assignments are too many to enumerate", log2_assignments);
    job->effort.work = fmax(job->effort.work, work);
}

static void multiply_level(pgmb_job *job, search *s, uint32_t level, pgmb_log_product *product)
{
    pgmb_enumeration *all = s->all;
    pgmb_indices factors = pgmb_row(s->factors_by_level, level);
    for (size_t i = 0; i < factors.count; i++) {
        uint32_t f = factors.values[i];
        pgmb_indices scope = pgmb_scope_of(&all->model->factors[f]);
        size_t entry = pgmb_entry_at(all->model->cardinalities, scope, all->states);
        all->entries[f] = all->entry_offsets[f] + entry;
        if (all->logs[all->entries[f]] == -INFINITY)
            product->n_zeros++;
        else
            pgmb_sum_add(&product->log, all->logs[all->entries[f]]);
    }
    if (!isfinite(product->log.rounded))
        pgmb_job_fail(job, PGMB_ERROR, "the log of a product is more than a double can hold");
}

/* Every free variable has two states or more, so the limit on work also limits the recursion. */
static void descend(pgmb_job *job, search *s, uint32_t level, pgmb_log_product product)
{
    pgmb_job_poll_after(job, &s->unpolled_work, work_per_assignment(s->all->model), WORK_PER_POLL);
    multiply_level(job, s, level, &product);
    if (product.n_zeros > s->most_zeros)
        return;
    if (level == s->depth) {
        s->visit(s->all, product, s->context);
        return;
    }
    uint32_t variable = s->free_variables[level + 1];
    for (uint32_t state = 0; state < s->all->model->cardinalities[variable]; state++) {
        s->all->states[variable] = state;
        descend(job, s, level + 1, product);
    }
}

void pgmb_enumerate(pgmb_job *job, pgmb_enumeration *all, const uint32_t *fixed,
                    uint32_t most_zeros, pgmb_visitor *visit, void *context)
{
    const pgmb_model *model = all->model;
    pgmb_job_poll(job);
    charge(job, all, fixed);

    pgmb_arena_mark mark = pgmb_job_mark(job);
    search s = {.all = all, .most_zeros = most_zeros, .visit = visit, .context = context};
    s.free_variables = PGMB_SCRATCH(job, uint32_t, (size_t)model->n_variables + 1);
    uint32_t *variable_levels = PGMB_ZEROED(job, uint32_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        all->states[v] = fixed[v];
        if (fixed[v] == PGMB_NONE) {
            variable_levels[v] = ++s.depth;
            s.free_variables[s.depth] = v;
        }
    }
    uint32_t *levels = PGMB_ZEROED(job, uint32_t, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++)
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            levels[f] = PGMB_MAX(levels[f], variable_levels[model->factors[f].scope[i]]);
    s.factors_by_level =
        pgmb_group_by(job, &job->workspace->scratch, levels, model->n_factors, (size_t)s.depth + 1);

    descend(job, &s, 0, (pgmb_log_product){0});
    pgmb_job_rewind(job, mark);
}
