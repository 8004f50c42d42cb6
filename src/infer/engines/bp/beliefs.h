/* The beliefs of a graph's variables, and the messages that its factors have sent them.
 *
 * A belief is the variable's unary table times its messages, so what the variable sends a factor is
 * its belief over that factor's message. No message is truly zero, since the states that zeros rule
 * out are gone from the graph. A variable keeps its belief and messages as values, which is fast,
 * until one of them is too small for that. From then on it keeps logs, which have any range. */
#ifndef PGMB_INFER_ENGINES_BP_BELIEFS_H
#define PGMB_INFER_ENGINES_BP_BELIEFS_H

#include "infer/bounds/graph.h"

/* No value kept is less, so that the quotient or product of two is a normal double. */
#define PGMB_LEAST_KEPT 1e-120
/* A belief that moves by less than this share of itself is no news to the variable's factors. */
#define PGMB_LEAST_NEWS 1e-11

typedef struct pgmb_beliefs {
    const pgmb_log_graph *graph;
    double *of_states; /* as values, each variable's add up to 1 */
    double *messages;  /* per edge and state */
    bool *is_in_logs;  /* per variable */
    double damping;
    double floor; /* of a message's logs below their peak; 0 while no variable keeps logs */
} pgmb_beliefs;

/* With uniform messages. Damping is of logs, so with any, all variables keep logs. */
pgmb_beliefs pgmb_beliefs_of(pgmb_job *job, const pgmb_log_graph *graph, bool in_logs);

void pgmb_keep_in_logs(pgmb_beliefs *beliefs, uint32_t variable);

/* Writes exp(logs), scaled to add up to 1. May work in place. */
void pgmb_to_probabilities(const double *logs, size_t count, double *probabilities);

/* Replaces a message to a variable in logs by `out`, to which any constant may have been added.
 * Returns whether that is news. */
PGMB_INLINE bool pgmb_deliver_logs(pgmb_beliefs *beliefs, uint32_t variable, size_t cardinality,
                                   double *restrict message, const double *out)
{
    double *restrict belief = beliefs->of_states + beliefs->graph->state_offsets[variable];
    double peak = pgmb_largest(out, cardinality);
    double least = beliefs->floor;
    double step = 1 - beliefs->damping;
    bool is_news = false;
    for (size_t i = 0; i < cardinality; i++) {
        double change = PGMB_MAX(out[i] - peak, least) - message[i];
        is_news |= fabs(change) > PGMB_LEAST_NEWS;
        message[i] += step * change;
        belief[i] += step * change;
    }
    return is_news;
}

/* The same for positive values, which it overwrites. The variable then keeps logs. */
bool pgmb_deliver_as_logs(pgmb_beliefs *beliefs, uint32_t variable, double *message, double *out);

/* The same, but a variable that keeps values goes on doing so if it can. `in` is what
 * pgmb_collect_values wrote. */
PGMB_INLINE bool pgmb_deliver_values(pgmb_beliefs *beliefs, uint32_t variable, size_t cardinality,
                                     double *restrict message, const double *in, double *out)
{
    double total = in[0] * out[0];
    double least = total;
    for (size_t i = 1; i < cardinality; i++) {
        total += in[i] * out[i];
        least = PGMB_MIN(least, in[i] * out[i]);
    }
    if (beliefs->is_in_logs[variable] || least < PGMB_LEAST_KEPT)
        return pgmb_deliver_as_logs(beliefs, variable, message, out);

    double *restrict belief = beliefs->of_states + beliefs->graph->state_offsets[variable];
    double scale = 1 / total;
    bool is_news = false;
    for (size_t i = 0; i < cardinality; i++) {
        double fresh = in[i] * out[i] * scale;
        is_news |= fabs(fresh - belief[i]) > PGMB_LEAST_NEWS * fresh;
        belief[i] = fresh;
        message[i] = out[i];
    }
    return is_news;
}

/* Writes what a variable sends the factor that `message` is from, as values that add up to 1. */
PGMB_INLINE void pgmb_collect_values(const pgmb_beliefs *beliefs, uint32_t variable,
                                     size_t cardinality, const double *message, double *restrict in)
{
    const double *belief = beliefs->of_states + beliefs->graph->state_offsets[variable];
    if (beliefs->is_in_logs[variable]) {
        for (size_t i = 0; i < cardinality; i++)
            in[i] = belief[i] - message[i];
        pgmb_to_probabilities(in, cardinality, in);
        return;
    }
    double total = in[0] = belief[0] / message[0];
    for (size_t i = 1; i < cardinality; i++) {
        in[i] = belief[i] / message[i];
        total += in[i];
    }
    double scale = 1 / total;
    for (size_t i = 0; i < cardinality; i++)
        in[i] *= scale;
}

#endif
