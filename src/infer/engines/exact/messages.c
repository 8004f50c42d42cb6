/* The messages of a user's clique tree, as a textbook has them, for checking each step by hand.
 *
 * A message is its sender's potential times the messages from all of its other neighbours, summed
 * or maximised down to the separator. All is in logs, and nothing is divided. */
#include "infer/core/indexing.h"
#include "infer/core/projection.h"
#include "infer/engines/exact/cliques.h"
#include "model/skeleton.h"

#include <string.h>

typedef struct passing {
    pgmb_job *job;
    const uint32_t *cardinalities;
    const pgmb_skeleton *skeleton;
    const pgmb_clique_tree *tree;
    pgmb_semiring semiring;
    double *logs;       /* of all messages, as the tree lays them out */
    uint32_t *upward;   /* per clique: its message to its parent */
    uint32_t *downward; /* per clique: its parent's message to it */
} passing;

/* A separator has its variables in the order of the sender. */
static pgmb_index_rows list_separators(pgmb_job *job, const pgmb_model *model,
                                       const pgmb_clique_tree *tree)
{
    size_t n_messages = tree->messages.n_rows;
    size_t *offsets = PGMB_KEPT(job, size_t, n_messages + 1);
    /* Each clique but the root has two messages on the edge to its parent. */
    uint32_t *variables = PGMB_KEPT(job, uint32_t, 2 * tree->scopes.offsets[tree->scopes.n_rows]);
    uint32_t *received_by = pgmb_unset_indices(job, model->n_variables);
    size_t count = 0;
    for (uint32_t m = 0; m < n_messages; m++) {
        const uint32_t *ends = pgmb_row(tree->messages, m).values;
        pgmb_indices sender = pgmb_row(tree->scopes, ends[0]);
        pgmb_indices receiver = pgmb_row(tree->scopes, ends[1]);
        offsets[m] = count;
        for (size_t i = 0; i < receiver.count; i++)
            received_by[receiver.values[i]] = m;
        for (size_t i = 0; i < sender.count; i++)
            if (received_by[sender.values[i]] == m)
                variables[count++] = sender.values[i];
    }
    offsets[n_messages] = count;
    return (pgmb_index_rows){variables, offsets, n_messages};
}

static size_t clique_entries(const passing *p, uint32_t clique)
{
    const size_t *offsets = p->tree->log_potentials.offsets;
    return offsets[clique + 1] - offsets[clique];
}

static double *copy_table(const passing *p, uint32_t clique, const double *table)
{
    size_t count = clique_entries(p, clique);
    return memcpy(PGMB_SCRATCH(p->job, double, count), table, count * sizeof *table);
}

static double *copy_potential(const passing *p, uint32_t clique)
{
    pgmb_real_rows potentials = p->tree->log_potentials;
    return copy_table(p, clique, potentials.values + potentials.offsets[clique]);
}

static void receive(const passing *p, uint32_t clique, double *table, uint32_t message)
{
    pgmb_add_logs(p->job, p->cardinalities, pgmb_row(p->tree->message_scopes, message),
                  p->logs + p->tree->message_tables.offsets[message],
                  pgmb_row(p->tree->scopes, clique), table);
}

static void receive_children(const passing *p, uint32_t clique, double *table,
                             pgmb_indices children)
{
    for (size_t i = 0; i < children.count; i++)
        receive(p, clique, table, p->upward[children.values[i]]);
}

/* Turns the logs of the maxima into those of the sums, and scales the sums to a total of 1. */
static void sum_onto(const passing *p, pgmb_projection onto, const double *table, double *logs,
                     size_t count)
{
    double *sums = PGMB_ZEROED(p->job, double, count);
    for (size_t i = 0; i < onto.n_rows; i++) {
        for (size_t j = 0; j < onto.n_columns; j++, table++) {
            size_t entry = onto.row_offsets[i] + onto.column_offsets[j];
            sums[entry] += *table == -INFINITY ? 0 : exp(*table - logs[entry]);
        }
    }
    double largest = pgmb_largest(logs, count);
    double total = 0;
    for (size_t entry = 0; entry < count; entry++)
        total += sums[entry] * exp(logs[entry] - largest);
    for (size_t entry = 0; entry < count; entry++)
        logs[entry] = logs[entry] - largest + log(sums[entry] / total);
}

static void send_message(const passing *p, uint32_t clique, const double *table, uint32_t message)
{
    pgmb_job_poll(p->job);
    const size_t *offsets = p->tree->message_tables.offsets;
    size_t count = offsets[message + 1] - offsets[message];
    double *logs = pgmb_fill(p->logs + offsets[message], count, -INFINITY);
    pgmb_projection onto = pgmb_project(p->job, p->cardinalities, pgmb_row(p->tree->scopes, clique),
                                        pgmb_row(p->tree->message_scopes, message));
    const double *next = table;
    for (size_t i = 0; i < onto.n_rows; i++) {
        for (size_t j = 0; j < onto.n_columns; j++, next++) {
            double *best = &logs[onto.row_offsets[i] + onto.column_offsets[j]];
            *best = PGMB_MAX(*best, *next);
        }
    }
    if (p->semiring == PGMB_SUM_PRODUCT)
        sum_onto(p, onto, table, logs, count);
}

/* The table, which is used up, lacks just the messages of these children. Halving them keeps a
 * clique of n children from taking n^2 steps. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the logarithm of the number of children
static void send_down(const passing *p, uint32_t clique, double *table, pgmb_indices children)
{
    if (children.count == 1) {
        send_message(p, clique, table, p->downward[children.values[0]]);
        return;
    }
    pgmb_indices left = {children.values, children.count / 2};
    pgmb_indices right = {children.values + left.count, children.count - left.count};
    pgmb_arena_mark mark = pgmb_job_mark(p->job);
    double *for_left = copy_table(p, clique, table);
    receive_children(p, clique, for_left, right);
    send_down(p, clique, for_left, left);
    pgmb_job_rewind(p->job, mark);
    receive_children(p, clique, table, left);
    send_down(p, clique, table, right);
}

static size_t count_children(const pgmb_skeleton *skeleton, uint32_t clique)
{
    return pgmb_row(skeleton->neighbours, clique).count - (clique != 0);
}

static void pass_up(const passing *p)
{
    const pgmb_skeleton *skeleton = p->skeleton;
    pgmb_indices children = {skeleton->order + skeleton->n_cliques, 0};
    pgmb_arena_mark mark = pgmb_job_mark(p->job);
    for (size_t at = skeleton->n_cliques - 1; at > 0; at--) {
        uint32_t clique = skeleton->order[at];
        children.count = count_children(skeleton, clique);
        children.values -= children.count;
        double *table = copy_potential(p, clique);
        receive_children(p, clique, table, children);
        send_message(p, clique, table, p->upward[clique]);
        pgmb_job_rewind(p->job, mark);
    }
}

static void pass_down(const passing *p)
{
    const pgmb_skeleton *skeleton = p->skeleton;
    pgmb_indices children = {skeleton->order + 1, 0};
    pgmb_arena_mark mark = pgmb_job_mark(p->job);
    for (size_t at = 0; at < skeleton->n_cliques; at++) {
        uint32_t clique = skeleton->order[at];
        children =
            (pgmb_indices){children.values + children.count, count_children(skeleton, clique)};
        if (children.count == 0)
            continue;
        double *table = copy_potential(p, clique);
        if (clique != 0)
            receive(p, clique, table, p->downward[clique]);
        send_down(p, clique, table, children);
        pgmb_job_rewind(p->job, mark);
    }
}

void pgmb_pass_messages(pgmb_job *job, const pgmb_model *model, pgmb_semiring semiring,
                        pgmb_clique_tree *tree)
{
    const pgmb_skeleton *skeleton = job->request->skeleton;
    if (!skeleton)
        return;
    size_t n_messages = tree->messages.n_rows;
    tree->message_scopes = list_separators(job, model, tree);
    const size_t *offsets = pgmb_table_offsets(job, model, tree->message_scopes);
    passing p = {job,
                 model->cardinalities,
                 skeleton,
                 tree,
                 semiring,
                 PGMB_KEPT(job, double, offsets[n_messages]),
                 PGMB_SCRATCH(job, uint32_t, skeleton->n_cliques),
                 PGMB_SCRATCH(job, uint32_t, skeleton->n_cliques)};
    tree->message_tables = (pgmb_real_rows){p.logs, offsets, n_messages};
    for (uint32_t m = 0; m < n_messages; m++) {
        const uint32_t *ends = pgmb_row(tree->messages, m).values;
        if (skeleton->parents[ends[0]] == ends[1])
            p.upward[ends[0]] = m;
        else
            p.downward[ends[1]] = m;
    }
    pass_up(&p);
    pass_down(&p);
    for (size_t i = 0; semiring == PGMB_SUM_PRODUCT && i < offsets[n_messages]; i++)
        p.logs[i] = exp(p.logs[i]);
}
