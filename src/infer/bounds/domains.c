#include "infer/bounds/domains.h"

enum {
    REVISIONS_PER_POLL = 1024
};

static void schedule(pgmb_domains *domains, uint32_t factor)
{
    if (domains->messenger.graph->has_zero[factor] && !domains->is_pending[factor]) {
        domains->is_pending[factor] = true;
        domains->pending[domains->n_pending++] = factor;
    }
}

static void schedule_neighbours(pgmb_domains *domains, uint32_t variable)
{
    const pgmb_log_graph *graph = domains->messenger.graph;
    pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
    for (size_t i = 0; i < edges.count; i++)
        schedule(domains, graph->edges[edges.values[i]].factor);
    domains->work += (double)edges.count;
}

static void drop(pgmb_domains *domains, uint32_t variable, uint32_t state)
{
    domains->mask[domains->messenger.graph->state_offsets[variable] + state] = -INFINITY;
    domains->sizes[variable]--;
    domains->removed[domains->n_removed++] = (pgmb_observation){variable, state};
}

pgmb_domains pgmb_domains_of(pgmb_job *job, const pgmb_log_graph *graph)
{
    pgmb_domains domains = {.messenger = pgmb_messenger_of(job, graph),
                            .mask = PGMB_ZEROED(job, double, graph->n_states),
                            .sizes = PGMB_SCRATCH(job, uint32_t, graph->model.n_variables),
                            .removed = PGMB_SCRATCH(job, pgmb_observation, graph->n_states),
                            .pending = PGMB_SCRATCH(job, uint32_t, graph->n_joint),
                            .is_pending = PGMB_ZEROED(job, bool, graph->n_joint)};
    for (uint32_t v = 0; v < graph->model.n_variables; v++)
        domains.sizes[v] = graph->model.cardinalities[v];
    return domains;
}

void pgmb_domains_remove(pgmb_domains *domains, uint32_t variable, uint32_t state)
{
    drop(domains, variable, state);
    schedule_neighbours(domains, variable);
}

void pgmb_domains_fix(pgmb_domains *domains, uint32_t variable, uint32_t state)
{
    if (domains->sizes[variable] == 1)
        return;
    for (uint32_t other = 0; domains->sizes[variable] > 1; other++)
        if (other != state && pgmb_domains_have(domains, variable, other))
            drop(domains, variable, other);
    schedule_neighbours(domains, variable);
}

/* Removes the states that no non-zero entry of the factor supports. */
static bool revise(pgmb_domains *domains, uint32_t f)
{
    const pgmb_model *model = &domains->messenger.graph->model;
    const pgmb_factor *factor = &model->factors[f];
    pgmb_receive(&domains->messenger, f, domains->mask, NULL);
    pgmb_send_maxima(&domains->messenger, f);
    domains->work += 2 * (double)factor->n_entries;
    const double *support = domains->messenger.out;
    for (uint32_t axis = 0; axis < factor->arity; axis++) {
        uint32_t variable = factor->scope[axis];
        uint32_t before = domains->sizes[variable];
        for (uint32_t state = 0; state < model->cardinalities[variable]; state++)
            if (*support++ == -INFINITY && pgmb_domains_have(domains, variable, state))
                drop(domains, variable, state);
        if (domains->sizes[variable] == 0)
            return false;
        if (domains->sizes[variable] < before)
            schedule_neighbours(domains, variable);
    }
    return true;
}

bool pgmb_domains_propagate(pgmb_job *job, pgmb_domains *domains)
{
    bool is_consistent = true;
    for (size_t n_revised = 1; domains->n_pending; n_revised++) {
        if (n_revised % REVISIONS_PER_POLL == 0)
            pgmb_job_poll(job);
        /* It stays marked meanwhile: its own removals give no reason to revise it again. */
        uint32_t factor = domains->pending[--domains->n_pending];
        is_consistent = is_consistent && revise(domains, factor);
        domains->is_pending[factor] = false;
    }
    return is_consistent;
}

void pgmb_domains_undo(pgmb_domains *domains, size_t n_removed)
{
    const size_t *offsets = domains->messenger.graph->state_offsets;
    while (domains->n_removed > n_removed) {
        pgmb_observation back = domains->removed[--domains->n_removed];
        domains->mask[offsets[back.variable] + back.state] = 0;
        domains->sizes[back.variable]++;
    }
}
