/* Factors take turns, in order and then in reverse, and each update is seen by the next. A factor
 * misses its turn if none of its variables has had news since its last one. */
#include "infer/engines/bp/propagation.h"

#include "base/sum.h"
#include "infer/kernels/isa.h"
#include "infer/kernels/logs.h"

/* Propagation has converged when an iteration moves no belief by more than this. */
#define TOLERANCE 1e-9
/* A table of values is used as it stands if its largest entry is within this factor of 1. */
#define MODEST_SCALE 0x1p40

enum {
    DEFAULT_MAX_ITERATIONS = 500,
    ENTRIES_PER_POLL = 1 << 20
};

/* Times count the turns taken. */
typedef struct schedule {
    const uint32_t *order;
    uint64_t *updated_at; /* per factor */
    uint64_t *news_at;    /* per variable */
    uint64_t now;
} schedule;

/* Writes the logs of a factor's table less their peak, and returns that. */
static double write_shifted_logs(const pgmb_factor *factor, double *logs)
{
    pgmb_write_logs(factor, logs);
    return pgmb_remove_peak(logs, factor->n_entries);
}

static void prepare_tables(pgmb_job *job, pgmb_propagation *p)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    p->tables = PGMB_SCRATCH(job, const double *, graph->n_joint);
    p->logs = PGMB_SCRATCH(job, double, graph->largest_table);
    pgmb_sum log_scale = {0, 0};
    for (uint32_t f = 0; f < graph->n_joint; f++) {
        const pgmb_factor *factor = &graph->model.factors[f];
        double peak = pgmb_largest(factor->table, factor->n_entries);
        p->tables[f] = factor->table;
        if (!factor->is_log && peak > 1 / MODEST_SCALE && peak < MODEST_SCALE)
            continue;
        double *values = PGMB_SCRATCH(job, double, factor->n_entries);
        pgmb_sum_add(&log_scale, write_shifted_logs(factor, values));
        pgmb_isa_current()->exp_row(values, factor->n_entries);
        p->tables[f] = values;
    }
    p->log_scale = pgmb_sum_value(log_scale);
}

/* With a constant `is_binary_pair`, the loops of the commonest factor unroll. */
PGMB_INLINE uint32_t arity_of(const pgmb_factor *factor, bool is_binary_pair)
{
    return is_binary_pair ? 2 : factor->arity;
}

PGMB_INLINE size_t cardinality_of(const pgmb_log_graph *graph, uint32_t v, bool is_binary_pair)
{
    return is_binary_pair ? 2 : graph->model.cardinalities[v];
}

/* Returns how many values each of `in` and `out` has. */
PGMB_INLINE size_t exchange_values(const pgmb_propagation *p, uint32_t f, bool is_binary_pair)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    const pgmb_factor *factor = &graph->model.factors[f];
    const double *messages = p->beliefs.messages + pgmb_message_offset(graph, f, 0);
    double *in = p->messenger.in;
    size_t row = 0;
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < arity_of(factor, is_binary_pair); axis++) {
        size_t cardinality = cardinality_of(graph, factor->scope[axis], is_binary_pair);
        pgmb_collect_values(&p->beliefs, factor->scope[axis], cardinality, messages + row,
                            in + row);
        row += cardinality;
    }
    const double *table = p->tables[f];
    if (is_binary_pair) {
        double *restrict out = p->messenger.out;
        out[0] = table[0] * in[2] + table[1] * in[3];
        out[1] = table[2] * in[2] + table[3] * in[3];
        out[2] = table[0] * in[0] + table[2] * in[1];
        out[3] = table[1] * in[0] + table[3] * in[1];
    } else {
        pgmb_send_sums(&p->messenger, f, table);
    }
    return row;
}

void pgmb_exchange_values(const pgmb_propagation *p, uint32_t f)
{
    if (p->beliefs.graph->model.factors[f].n_entries == 4)
        exchange_values(p, f, true);
    else
        exchange_values(p, f, false);
}

void pgmb_exchange_logs(pgmb_propagation *p, uint32_t f)
{
    const pgmb_model *model = &p->beliefs.graph->model;
    const pgmb_factor *factor = &model->factors[f];
    for (uint32_t axis = 0; axis < factor->arity; axis++)
        pgmb_keep_in_logs(&p->beliefs, factor->scope[axis]);
    pgmb_receive(&p->messenger, f, p->beliefs.of_states, p->beliefs.messages);
    double *in = p->messenger.in;
    for (uint32_t axis = 0; axis < factor->arity; axis++) {
        pgmb_remove_peak(in, model->cardinalities[factor->scope[axis]]);
        in += model->cardinalities[factor->scope[axis]];
    }
    if (p->tables[f] == factor->table)
        pgmb_write_logs(factor, p->logs);
    else
        write_shifted_logs(factor, p->logs);
    pgmb_send_log_sums(&p->messenger, f, p->logs);
}

/* Delivers the messenger's `out`, and notes which variables that was news to. */
PGMB_INLINE void deliver(pgmb_propagation *p, schedule *s, uint32_t f, bool is_in_logs,
                         bool is_binary_pair)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    const pgmb_factor *factor = &graph->model.factors[f];
    double *messages = p->beliefs.messages + pgmb_message_offset(graph, f, 0);
    size_t row = 0;
#pragma GCC unroll 2
    for (uint32_t axis = 0; axis < arity_of(factor, is_binary_pair); axis++) {
        uint32_t v = factor->scope[axis];
        size_t cardinality = cardinality_of(graph, v, is_binary_pair);
        double *out = p->messenger.out + row;
        if (is_in_logs ? pgmb_deliver_logs(&p->beliefs, v, cardinality, messages + row, out)
                       : pgmb_deliver_values(&p->beliefs, v, cardinality, messages + row,
                                             p->messenger.in + row, out))
            s->news_at[v] = s->now;
        row += cardinality;
    }
}

PGMB_INLINE void update_sums(pgmb_propagation *p, schedule *s, uint32_t f, bool is_binary_pair)
{
    size_t count = exchange_values(p, f, is_binary_pair);
    if (pgmb_least(p->messenger.out, count) >= PGMB_LEAST_SAFE_SUM) {
        deliver(p, s, f, false, is_binary_pair);
    } else {
        pgmb_exchange_logs(p, f);
        deliver(p, s, f, true, false);
    }
}

PGMB_INLINE void update_maxima(pgmb_propagation *p, schedule *s, uint32_t f, bool is_binary_pair)
{
    pgmb_receive(&p->messenger, f, p->beliefs.of_states, p->beliefs.messages);
    pgmb_send_maxima(&p->messenger, f);
    deliver(p, s, f, true, is_binary_pair);
}

static void update_factor(pgmb_propagation *p, schedule *s, uint32_t f)
{
    s->now++;
    /* What a factor tells its variables is no news to itself, unless damping held some back. */
    s->updated_at[f] = s->now - (p->beliefs.damping > 0);
    bool is_binary_pair = p->beliefs.graph->model.factors[f].n_entries == 4;
    if (p->tables && is_binary_pair)
        update_sums(p, s, f, true);
    else if (p->tables)
        update_sums(p, s, f, false);
    else if (is_binary_pair)
        update_maxima(p, s, f, true);
    else
        update_maxima(p, s, f, false);
}

static void sweep(pgmb_job *job, pgmb_propagation *p, schedule *s, bool is_backward)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    size_t unpolled = ENTRIES_PER_POLL;
    for (uint32_t i = 0; i < graph->n_joint; i++) {
        uint32_t f = s->order[is_backward ? graph->n_joint - 1 - i : i];
        const pgmb_factor *factor = &graph->model.factors[f];
        pgmb_job_poll_after(job, &unpolled, factor->n_entries, ENTRIES_PER_POLL);
        bool has_news = false;
        for (uint32_t axis = 0; axis < factor->arity && !has_news; axis++)
            has_news = s->news_at[factor->scope[axis]] > s->updated_at[f];
        if (has_news)
            update_factor(p, s, f);
    }
}

/* Refreshes the probabilities of the variables that have had news after a time, and returns the
 * most that one moved. */
static double measure_change(pgmb_propagation *p, const schedule *s, uint64_t since)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    double change = 0;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        if (s->news_at[v] <= since)
            continue;
        uint32_t cardinality = graph->model.cardinalities[v];
        const double *fresh = p->beliefs.of_states + graph->state_offsets[v];
        if (p->beliefs.is_in_logs[v]) {
            pgmb_to_probabilities(fresh, cardinality, p->messenger.out);
            fresh = p->messenger.out;
        }
        double *probabilities = p->probabilities + graph->state_offsets[v];
        for (uint32_t i = 0; i < cardinality; i++) {
            change = PGMB_MAX(change, fabs(fresh[i] - probabilities[i]));
            probabilities[i] = fresh[i];
        }
    }
    return change;
}

/* Returns the largest change of a belief's log, taken from its peak, and relative above 1. */
static double measure_log_change(pgmb_propagation *p)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    double change = 0;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        const double *logs = p->beliefs.of_states + graph->state_offsets[v];
        double *earlier = p->probabilities + graph->state_offsets[v];
        double peak = pgmb_largest(logs, graph->model.cardinalities[v]);
        for (uint32_t i = 0; i < graph->model.cardinalities[v]; i++) {
            double fresh = logs[i] - peak;
            change = fmax(change, fabs(fresh - earlier[i]) / fmax(1, -fresh));
            earlier[i] = fresh;
        }
    }
    return change;
}

/* Takes from `table_of` a conditional table for one of a factor's variables; or PGMB_NONE. */
static uint32_t take_parent(const pgmb_factor *factor, uint32_t *table_of)
{
    for (uint32_t axis = 0; axis < factor->arity; axis++) {
        uint32_t parent = table_of[factor->scope[axis]];
        table_of[factor->scope[axis]] = PGMB_NONE;
        if (parent != PGMB_NONE)
            return parent;
    }
    return PGMB_NONE;
}

/* The factors in their own order, but each after the conditional tables of its variables. One sweep
 * then carries a Bayesian network's priors all the way down, and the next its evidence back up. */
static const uint32_t *order_parents_first(pgmb_job *job, const pgmb_log_graph *graph)
{
    const pgmb_factor *factors = graph->model.factors;
    uint32_t *order = PGMB_SCRATCH(job, uint32_t, graph->n_joint);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t *table_of = pgmb_unset_indices(job, graph->model.n_variables);
    for (uint32_t f = 0; f < graph->n_joint; f++)
        if (factors[f].is_conditional)
            table_of[factors[f].scope[factors[f].arity - 1]] = f;

    /* A depth-first search, whose stack grows down from the end of the order. */
    bool *is_seen = PGMB_ZEROED(job, bool, graph->n_joint);
    uint32_t *end = order + graph->n_joint;
    uint32_t *top = end;
    for (uint32_t root = 0, n_done = 0; n_done < graph->n_joint;) {
        uint32_t next = top == end ? root++ : take_parent(&factors[*top], table_of);
        if (next == PGMB_NONE) {
            order[n_done++] = *top++;
        } else if (!is_seen[next]) {
            is_seen[next] = true;
            *--top = next;
        }
    }
    pgmb_job_rewind(job, mark);
    return order;
}

pgmb_propagation pgmb_propagate(pgmb_job *job, const pgmb_log_graph *graph, bool maximise,
                                double affordable)
{
    const pgmb_request *request = job->request;
    pgmb_propagation p = {.beliefs = pgmb_beliefs_of(job, graph, maximise),
                          .messenger = pgmb_messenger_of(job, graph),
                          .probabilities = PGMB_ZEROED(job, double, graph->n_states)};
    if (!maximise)
        prepare_tables(job, &p);
    schedule s = {.order = order_parents_first(job, graph),
                  .updated_at = PGMB_ZEROED(job, uint64_t, graph->n_joint),
                  .news_at = PGMB_SCRATCH(job, uint64_t, graph->model.n_variables),
                  .now = 1};
    for (uint32_t v = 0; v < graph->model.n_variables; v++)
        s.news_at[v] = s.now;

    uint32_t most = request->max_iterations ? request->max_iterations : DEFAULT_MAX_ITERATIONS;
    most = (uint32_t)fmax(1, fmin(most, affordable));
    /* Max-marginals are logs, so even states of no probability count. On a forest they all settle.
     */
    bool waits_for_logs = maximise && graph->is_forest;
    uint32_t iteration = 0;
    for (uint64_t since = 0;
         iteration < most && !p.has_converged && (iteration == 0 || !pgmb_job_is_late(job));
         iteration++, since = s.now) {
        sweep(job, &p, &s, iteration % 2);
        double change = waits_for_logs ? measure_log_change(&p) : measure_change(&p, &s, since);
        p.has_converged = change <= TOLERANCE * (1 - request->damping);
    }
    job->effort.iterations = PGMB_MAX(job->effort.iterations, iteration);
    return p;
}
