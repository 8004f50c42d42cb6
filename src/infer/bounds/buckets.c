#include "infer/bounds/buckets.h"

#include "base/array.h"
#include "infer/core/attempt.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A table is offered to only this many of the latest mini-buckets, lest a hub be quadratic. */
    MOST_CANDIDATES = 64,
    BUCKETS_PER_POLL = 256
};

/* A mini-bucket that is being filled. */
typedef struct draft {
    uint32_t variables[PGMB_MOST_AXES];
    size_t n_variables;
    double bits; /* log2 of its entries */
    pgmb_bucket_table *inputs;
    size_t n_inputs;
} draft;

/* How large a mini-bucket may grow. */
typedef struct extent {
    uint32_t n_variables;
    double bits;
} extent;

typedef struct planner {
    const pgmb_log_graph *graph;
    const uint32_t *order;
    uint32_t *steps; /* per variable: its place in the order */
    double *bits;    /* per variable: log2 of its cardinality */
    extent most;
    pgmb_bucket_table **waiting; /* per variable: the tables in its bucket */
    draft drafts[MOST_CANDIDATES];
    uint64_t *holders; /* per variable: a bit for each draft that has it */
} planner;

typedef struct ranked_table {
    pgmb_bucket_table *table;
    size_t arrival;
} ranked_table;

static void deliver(planner *p, pgmb_bucket_table *table)
{
    uint32_t first = table->scope.values[0];
    for (size_t i = 1; i < table->scope.count; i++)
        if (p->steps[table->scope.values[i]] < p->steps[first])
            first = table->scope.values[i];
    table->next = p->waiting[first];
    p->waiting[first] = table;
}

static int compare_widest_first(const void *a, const void *b)
{
    const ranked_table *first = a;
    const ranked_table *second = b;
    if (first->table->scope.count != second->table->scope.count)
        return first->table->scope.count > second->table->scope.count ? -1 : 1;
    return (first->arrival > second->arrival) - (first->arrival < second->arrival);
}

/* Returns the draft that has room for the scope and grows least by it, or n_drafts if none has. */
static size_t best_fit(const planner *p, size_t n_drafts, pgmb_indices scope)
{
    size_t best = n_drafts;
    double least_gain = INFINITY;
    for (size_t d = 0; d < n_drafts; d++) {
        extent gain = {0, 0};
        for (size_t i = 0; i < scope.count; i++) {
            bool is_new = ~p->holders[scope.values[i]] >> d & 1;
            gain.n_variables += is_new;
            gain.bits += is_new * p->bits[scope.values[i]];
        }
        bool has_room = p->drafts[d].n_variables + gain.n_variables <= p->most.n_variables &&
                        p->drafts[d].bits + gain.bits <= p->most.bits;
        if (gain.bits < least_gain && (has_room || gain.n_variables == 0 || !p->drafts[d].inputs)) {
            least_gain = gain.bits;
            best = d;
        }
    }
    return best;
}

static void add_table(planner *p, size_t slot, pgmb_bucket_table *table)
{
    draft *d = &p->drafts[slot];
    uint64_t bit = (uint64_t)1 << slot;
    for (size_t i = 0; i < table->scope.count; i++) {
        uint32_t variable = table->scope.values[i];
        if (p->holders[variable] & bit)
            continue;
        d->variables[d->n_variables++] = variable;
        d->bits += p->bits[variable];
        p->holders[variable] |= bit;
    }
    table->next = d->inputs;
    d->inputs = table;
    d->n_inputs++;
}

/* Turns a draft into a mini-bucket, sends its message on, and empties the draft. */
static void finish(pgmb_job *job, planner *p, size_t slot, uint32_t variable, pgmb_buckets *plan)
{
    draft *d = &p->drafts[slot];
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, d->n_variables);
    size_t arity = 0;
    for (size_t i = 0; i < d->n_variables; i++) {
        p->holders[d->variables[i]] &= ~((uint64_t)1 << slot);
        if (d->variables[i] != variable)
            scope[arity++] = p->steps[d->variables[i]];
    }
    qsort(scope, arity, sizeof *scope, pgmb_compare_indices);
    for (size_t i = 0; i < arity; i++)
        scope[i] = p->order[scope[i]];

    const uint32_t *cardinalities = p->graph->model.cardinalities;
    double entries = pgmb_scope_entries(cardinalities, (pgmb_indices){scope, arity});
    plan->n_entries += entries;
    plan->work += entries * cardinalities[variable];
    plan->ibound = PGMB_MAX(plan->ibound, (uint32_t)arity + 1);
    pgmb_bucket *bucket = &plan->of_variable[variable];
    pgmb_minibucket *part = &bucket->parts[bucket->n_parts++];
    *part = (pgmb_minibucket){variable, d->inputs, d->n_inputs, .message.scope = {scope, arity},
                              .n_entries = (size_t)fmin(entries, (double)(SIZE_MAX / 2))};
    if (arity)
        deliver(p, &part->message);
    d->n_variables = d->n_inputs = 0;
    d->bits = 0;
    d->inputs = NULL;
}

/* `ranked` has room for all the tables of a bucket. */
static void split_bucket(pgmb_job *job, planner *p, uint32_t variable, ranked_table *ranked,
                         pgmb_buckets *plan)
{
    size_t n_tables = 0;
    for (pgmb_bucket_table *table = p->waiting[variable]; table; table = table->next, n_tables++)
        ranked[n_tables] = (ranked_table){table, n_tables};
    qsort(ranked, n_tables, sizeof *ranked, compare_widest_first);

    pgmb_bucket *bucket = &plan->of_variable[variable];
    size_t n_started = 1;
    for (size_t i = 0; i < n_tables; i++) {
        size_t n_drafts = PGMB_MIN(n_started, MOST_CANDIDATES);
        size_t slot = best_fit(p, n_drafts, ranked[i].table->scope);
        if (slot == n_drafts) {
            slot = n_started++ % MOST_CANDIDATES;
            if (n_started == MOST_CANDIDATES + 1)
                bucket->parts = PGMB_SCRATCH(job, pgmb_minibucket, n_started + n_tables - i);
            if (n_started > MOST_CANDIDATES)
                finish(job, p, slot, variable, plan);
        }
        add_table(p, slot, ranked[i].table);
    }
    if (!bucket->parts)
        bucket->parts = PGMB_SCRATCH(job, pgmb_minibucket, n_started);
    for (size_t slot = 0; slot < PGMB_MIN(n_started, MOST_CANDIDATES); slot++)
        finish(job, p, slot, variable, plan);
    plan->is_split |= n_started > 1;
    plan->n_splits += n_started - 1;
}

static pgmb_buckets plan_for(pgmb_job *job, planner *p, extent most)
{
    const pgmb_log_graph *graph = p->graph;
    uint32_t n = graph->model.n_variables;
    pgmb_buckets plan = {graph, p->order, .of_variable = PGMB_ZEROED(job, pgmb_bucket, n)};
    p->most = most;
    p->waiting = PGMB_ZEROED(job, pgmb_bucket_table *, n);
    pgmb_bucket_table *factors = PGMB_SCRATCH(job, pgmb_bucket_table, graph->n_joint);
    for (uint32_t f = 0; f < graph->n_joint; f++) {
        const pgmb_factor *factor = &graph->model.factors[f];
        factors[f] = (pgmb_bucket_table){pgmb_scope_of(factor), factor->table, .is_factor = true};
        deliver(p, &factors[f]);
    }
    /* No bucket has more tables than there are factors, as a message replaces at least one. */
    ranked_table *ranked = PGMB_SCRATCH(job, ranked_table, graph->n_joint);
    for (uint32_t step = 0; step < n; step++) {
        pgmb_job_poll_every(job, step, BUCKETS_PER_POLL);
        split_bucket(job, p, p->order[step], ranked, &plan);
    }
    return plan;
}

/* By bisection, since work all but always grows with the size of a mini-bucket. */
static uint32_t choose_bits(pgmb_job *job, planner *p, double most_work, double most_entries)
{
    uint32_t least = 0;
    uint32_t most = (uint32_t)log2(fmax(most_work, 1));
    while (least < most) {
        uint32_t middle = (least + most + 1) / 2;
        pgmb_arena_mark mark = pgmb_job_mark(job);
        pgmb_buckets plan = plan_for(job, p, (extent){PGMB_MOST_AXES, middle});
        pgmb_job_rewind(job, mark);
        if (plan.work > most_work || plan.n_entries > most_entries)
            most = middle - 1;
        else if (plan.is_split)
            least = middle;
        else
            return middle;
    }
    return least;
}

pgmb_buckets pgmb_plan_buckets(pgmb_job *job, const pgmb_log_graph *graph, const uint32_t *order,
                               double work, size_t entry_bytes)
{
    const pgmb_request *request = job->request;
    uint32_t n = graph->model.n_variables;
    planner *p = PGMB_ZEROED(job, planner, 1);
    p->graph = graph;
    p->order = order;
    p->steps = PGMB_SCRATCH(job, uint32_t, n);
    p->holders = PGMB_ZEROED(job, uint64_t, n);
    p->bits = PGMB_SCRATCH(job, double, n);
    for (uint32_t step = 0; step < n; step++) {
        p->steps[order[step]] = step;
        p->bits[step] = log2(graph->model.cardinalities[step]);
    }

    uint32_t least = 1;
    for (uint32_t f = 0; f < graph->n_joint; f++)
        least = PGMB_MAX(least, graph->model.factors[f].arity);
    uint32_t ibound = PGMB_MAX(least, PGMB_MIN(request->ibound, PGMB_MOST_AXES));
    double room = (double)request->memory_bytes - graph->bytes;
    extent most = {ibound, INFINITY};
    if (request->ibound == 0)
        most = (extent){PGMB_MOST_AXES, choose_bits(job, p, fmin(work, request->max_work),
                                                    room / (double)entry_bytes)};
    pgmb_buckets plan = plan_for(job, p, most);
    if (ibound > least && plan.work > request->max_work)
        pgmb_job_refuse(
            job, PGMB_LIMIT_WORK, plan.work,
            "mini-buckets of %u variables need 2^%.1f operations, but the limit is 2^%.1f",
            plan.ibound, log2(plan.work), log2(request->max_work));
    double bytes = plan.n_entries * (double)entry_bytes;
    if (ibound > least)
        pgmb_require_room(job, "mini-buckets of that i-bound", bytes + graph->bytes);
    pgmb_require_room(job, "the smallest mini-buckets", bytes);
    return plan;
}
