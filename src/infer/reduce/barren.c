#include "infer/reduce/barren.h"

#include "base/sum.h"
#include "infer/core/indexing.h"
#include "model/conditional.h"

#include <float.h>
#include <string.h>

/* Sums that differ by less than a share of themselves count as the same. All the variables together
 * may err by a tenth of what an exact answer may, and none by more than rounded digits explain. */
static const double ERROR_IN_ALL = 1e-10;
static const double LARGEST_ERROR = 1e-13;
static const double LEAST_ERROR = 2 * DBL_EPSILON;

enum {
    DRAWS_PER_POLL = 1 << 16
};

/* A variable's factors. The xor of a single factor is that one. */
typedef struct membership {
    uint32_t count;
    uint32_t xored;
} membership;

typedef struct remover {
    pgmb_barren found;
    membership *of_variable;
    bool *is_kept;
    double tolerance;
    pgmb_sum log_constant;
} remover;

static double value_at(const pgmb_factor *factor, size_t entry)
{
    return factor->is_log ? exp(factor->table[entry]) : factor->table[entry];
}

static double sum_along(const pgmb_factor *factor, size_t first, size_t stride, size_t extent)
{
    double sum = 0;
    for (size_t state = 0; state < extent; state++)
        sum += value_at(factor, first + state * stride);
    return sum;
}

/* The factor's sum over a variable, if that is a constant which a double holds in full; else 0. */
static double constant_sum(const remover *r, const pgmb_factor *factor, uint32_t variable)
{
    if (factor->is_conditional && pgmb_child_of(factor) == variable)
        return 1;
    const uint32_t *cardinalities = r->found.source->cardinalities;
    size_t extent = cardinalities[variable];
    size_t stride = pgmb_stride(cardinalities, pgmb_scope_of(factor), variable);
    double constant = sum_along(factor, 0, stride, extent);
    if (!(constant >= DBL_MIN / DBL_EPSILON && constant <= DBL_MAX))
        return 0;
    for (size_t start = 0; start < factor->n_entries; start += extent * stride)
        for (size_t first = start; first < start + stride; first++)
            if (fabs(sum_along(factor, first, stride, extent) - constant) > r->tolerance * constant)
                return 0;
    return constant;
}

/* Lists the variable if it is barren now. Its factor stays counted until its turn comes. */
static void consider(remover *r, uint32_t variable, bool *is_gone)
{
    membership member = r->of_variable[variable];
    if (member.count != 1 || r->is_kept[variable] || is_gone[member.xored])
        return;
    double constant = constant_sum(r, &r->found.source->factors[member.xored], variable);
    if (constant == 0)
        return;
    if (constant != 1)
        pgmb_sum_add(&r->log_constant, log(constant));
    is_gone[member.xored] = true;
    r->found.table_of[variable] = member.xored;
    r->found.variables[r->found.count++] = variable;
}

/* Returns, per factor, whether it is gone. */
static const bool *remove_all(pgmb_job *job, remover *r)
{
    const pgmb_model *model = r->found.source;
    bool *is_gone = PGMB_ZEROED(job, bool, model->n_factors);
    for (uint32_t v = 0; v < model->n_variables; v++)
        consider(r, v, is_gone);
    for (uint32_t next = 0; next < r->found.count; next++) {
        uint32_t f = r->found.table_of[r->found.variables[next]];
        const pgmb_factor *factor = &model->factors[f];
        for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++) {
            r->of_variable[*v].count--;
            r->of_variable[*v].xored ^= f;
            consider(r, *v, is_gone);
        }
    }
    return is_gone;
}

static void build_rest(pgmb_job *job, remover *r, const bool *is_gone)
{
    const pgmb_model *model = r->found.source;
    pgmb_model *rest = &r->found.rest;
    rest->cardinalities = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        rest->cardinalities[v] = r->found.table_of[v] == PGMB_NONE ? model->cardinalities[v] : 1;
    rest->factors = PGMB_SCRATCH(job, pgmb_factor, model->n_factors - r->found.count + 1);
    rest->n_factors = 0;
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (!is_gone[f])
            rest->factors[rest->n_factors++] = model->factors[f];

    double *log_constant = PGMB_SCRATCH(job, double, 1);
    *log_constant = pgmb_sum_value(r->log_constant);
    if (*log_constant != 0)
        rest->factors[rest->n_factors++] =
            (pgmb_factor){.table = log_constant, .n_entries = 1, .is_log = true};
}

static membership *list_memberships(pgmb_job *job, const pgmb_model *model)
{
    membership *of_variable = PGMB_ZEROED(job, membership, model->n_variables);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++) {
            of_variable[*v].count++;
            of_variable[*v].xored ^= f;
        }
    }
    return of_variable;
}

pgmb_barren pgmb_find_barren(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                             size_t n_cases, pgmb_indices kept)
{
    uint32_t n = model->n_variables;
    remover r = {{model, *model, PGMB_SCRATCH(job, uint32_t, n), 0, pgmb_unset_indices(job, n)},
                 list_memberships(job, model),
                 PGMB_ZEROED(job, bool, n),
                 .tolerance = fmax(LEAST_ERROR, fmin(LARGEST_ERROR, ERROR_IN_ALL / (n + 1)))};
    for (const pgmb_evidence *e = cases; e < cases + n_cases; e++)
        for (size_t i = 0; i < e->count; i++)
            r.is_kept[e->observations[i].variable] = true;
    for (size_t i = 0; i < kept.count; i++)
        r.is_kept[kept.values[i]] = true;
    const bool *is_gone = remove_all(job, &r);
    if (r.found.count > 0)
        build_rest(job, &r, is_gone);
    return r.found;
}

pgmb_model pgmb_model_for_tasks(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                                size_t n_cases)
{
    unsigned tasks = job->request->tasks;
    if (tasks == PGMB_TASK_PR)
        return pgmb_find_barren(job, model, cases, n_cases, (pgmb_indices){0}).rest;
    if (tasks & ~(unsigned)(PGMB_TASK_PR | PGMB_TASK_MAR))
        return *model;
    return pgmb_model_for_query(job, model, cases, n_cases);
}

/* The sample has state 0 for the variable. Rounding never picks a state of weight zero. */
static uint32_t draw(const pgmb_model *model, const pgmb_factor *factor, uint32_t variable,
                     const uint32_t *sample, double uniform)
{
    size_t extent = model->cardinalities[variable];
    size_t stride = pgmb_stride(model->cardinalities, pgmb_scope_of(factor), variable);
    size_t first = pgmb_entry_at(model->cardinalities, pgmb_scope_of(factor), sample);
    double left = uniform * sum_along(factor, first, stride, extent);
    uint32_t chosen = 0;
    for (uint32_t state = 0; state < extent && left >= 0; state++) {
        double weight = value_at(factor, first + state * stride);
        chosen = weight > 0 ? state : chosen;
        left -= weight;
    }
    return chosen;
}

void pgmb_draw_barren(pgmb_job *job, const pgmb_barren *barren, pgmb_random *random,
                      uint32_t *samples, size_t count)
{
    const pgmb_model *model = barren->source;
    size_t n_drawn = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t *sample = samples + i * model->n_variables;
        for (uint32_t position = barren->count; position-- > 0;) {
            pgmb_job_poll_every(job, ++n_drawn, DRAWS_PER_POLL);
            uint32_t v = barren->variables[position];
            const pgmb_factor *factor = &model->factors[barren->table_of[v]];
            sample[v] = draw(model, factor, v, sample, pgmb_random_uniform(random));
        }
    }
}

/* Removes childless variables until none is left, or only cycles and their ancestors are. */
static bool is_acyclic(pgmb_job *job, const pgmb_model *model, const pgmb_factor **table_of)
{
    membership *of_variable = list_memberships(job, model);
    uint32_t *removed = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    size_t n_removed = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (of_variable[v].count == 1)
            removed[n_removed++] = v;
    for (size_t at = 0; at < n_removed; at++) {
        const pgmb_factor *table = table_of[removed[at]];
        for (uint32_t i = 0; i + 1 < table->arity; i++)
            if (--of_variable[table->scope[i]].count == 1)
                removed[n_removed++] = table->scope[i];
    }
    return n_removed == model->n_variables;
}

bool pgmb_is_bayesian(pgmb_job *job, const pgmb_model *model)
{
    if (model->n_factors != model->n_variables)
        return false;
    const pgmb_factor **table_of = PGMB_ZEROED(job, const pgmb_factor *, model->n_variables);
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        if (!f->is_conditional || table_of[pgmb_child_of(f)])
            return false;
        table_of[pgmb_child_of(f)] = f;
    }
    return is_acyclic(job, model, table_of);
}
