#include "infer/engines/bp/bethe.h"

#include "base/sum.h"
#include "infer/kernels/isa.h"

#include <float.h>

enum {
    FACTORS_PER_POLL = 4096,
    TERMS_AT_ONCE = 256
};

/* A sum of terms weight * log(value), whose logs are taken a row at a time. */
typedef struct log_terms {
    pgmb_sum sum;
    size_t n_waiting;
    double weights[TERMS_AT_ONCE];
    double values[TERMS_AT_ONCE];
} log_terms;

static void add_waiting(log_terms *terms)
{
    pgmb_isa_current()->log_row(terms->values, terms->n_waiting);
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < terms->n_waiting; i++)
        total += terms->weights[i] * terms->values[i];
    pgmb_sum_add(&terms->sum, total);
    terms->n_waiting = 0;
}

/* A value that has underflowed must have a weight that is too small to matter. */
static inline void add_term(log_terms *terms, double weight, double value)
{
    terms->weights[terms->n_waiting] = weight;
    terms->values[terms->n_waiting++] = PGMB_MAX(value, DBL_MIN);
    if (terms->n_waiting == TERMS_AT_ONCE)
        add_waiting(terms);
}

static double dot(const double *a, const double *b, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += a[i] * b[i];
    return total;
}

/* What add_factor_terms adds, for a factor whose total underflows. */
static double factor_terms_in_logs(pgmb_propagation *p, uint32_t f, size_t n_first, size_t count)
{
    pgmb_exchange_logs(p, f);
    double *marginals = p->messenger.out;
    for (size_t i = 0; i < count; i++)
        marginals[i] += p->messenger.in[i];
    double log_scale = pgmb_remove_peak(marginals, count);
    pgmb_isa_current()->exp_row(marginals, count);
    double total = 0;
    for (size_t i = 0; i < n_first; i++)
        total += marginals[i];
    return log_scale + log(total) - dot(marginals, p->messenger.in, count) / total;
}

/* The expected log of a factor's table under its belief, plus that belief's entropy. The belief is
 * the table times the incoming messages, so this is the log of their total, less the messages'
 * expected logs. */
static void add_factor_terms(log_terms *terms, pgmb_propagation *p, uint32_t f)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    size_t n_first = graph->model.cardinalities[graph->model.factors[f].scope[0]];
    size_t count = pgmb_message_offset(graph, f + 1, 0) - pgmb_message_offset(graph, f, 0);
    const double *in = p->messenger.in;
    const double *out = p->messenger.out;
    pgmb_exchange_values(p, f);
    double total = dot(in, out, n_first);
    if (total < PGMB_LEAST_SAFE_SUM) {
        pgmb_sum_add(&terms->sum, factor_terms_in_logs(p, f, n_first, count));
        return;
    }
    add_term(terms, 1, total);
    double scale = -1 / total;
    for (size_t i = 0; i < count; i++)
        add_term(terms, in[i] * out[i] * scale, in[i]);
}

/* The expected log of a variable's unary table, less the entropy that its factors overcount. */
static void add_variable_terms(log_terms *terms, const pgmb_propagation *p, uint32_t v)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    const double *probabilities = p->probabilities + graph->state_offsets[v];
    const double *unary = graph->unary + graph->state_offsets[v];
    double overcount = (double)pgmb_row(graph->edges_of_variable, v).count - 1;
    for (uint32_t i = 0; i < graph->model.cardinalities[v]; i++) {
        if (probabilities[i] > 0)
            pgmb_sum_add(&terms->sum, probabilities[i] * unary[i]);
        add_term(terms, overcount * probabilities[i], probabilities[i]);
    }
}

double pgmb_bethe_log_z(pgmb_job *job, pgmb_propagation *p)
{
    const pgmb_log_graph *graph = p->beliefs.graph;
    log_terms terms = {.sum = {graph->log_constant, 0}};
    pgmb_sum_add(&terms.sum, p->log_scale);
    for (uint32_t f = 0; f < graph->n_joint; f++) {
        pgmb_job_poll_every(job, f, FACTORS_PER_POLL);
        add_factor_terms(&terms, p, f);
    }
    for (uint32_t v = 0; v < graph->model.n_variables; v++)
        add_variable_terms(&terms, p, v);
    add_waiting(&terms);
    return pgmb_sum_value(terms.sum);
}
