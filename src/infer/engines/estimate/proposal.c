#include "infer/engines/estimate/proposal.h"

/* What a particle costs: for each draw, each state of a draw, each axis of a table, and each entry
 * read. */
#define DRAW_TICKS 1.0
#define STATE_TICKS 1.2
#define AXIS_TICKS 0.08
#define ENTRY_TICKS 0.45

static uint32_t receiver_of(const pgmb_minibucket *part)
{
    return part->message.scope.count ? part->message.scope.values[0] : PGMB_NONE;
}

static bool *find_core(pgmb_job *job, const pgmb_buckets *buckets)
{
    uint32_t n = buckets->graph->model.n_variables;
    bool *is_core = PGMB_ZEROED(job, bool, n);
    for (uint32_t step = 0; step < n; step++) {
        uint32_t variable = buckets->order[step];
        pgmb_bucket bucket = buckets->of_variable[variable];
        is_core[variable] |= bucket.n_parts > 1;
        for (size_t i = 0; is_core[variable] && i < bucket.n_parts; i++)
            if (receiver_of(&bucket.parts[i]) != PGMB_NONE)
                is_core[receiver_of(&bucket.parts[i])] = true;
    }
    return is_core;
}

static void list_steps(pgmb_job *job, pgmb_proposal *p)
{
    uint32_t n = p->buckets->graph->model.n_variables;
    const bool *is_core = p->is_core = find_core(job, p->buckets);
    p->columns = pgmb_unset_indices(job, n);
    for (uint32_t step = n; step-- > 0;)
        if (is_core[p->buckets->order[step]])
            p->columns[p->buckets->order[step]] = p->n_steps++;
    p->steps = PGMB_ZEROED(job, pgmb_core_step, p->n_steps);
    for (uint32_t v = 0; v < n; v++)
        if (is_core[v])
            p->steps[p->columns[v]].variable = v;
}

/* `drawn` is one of the table's variables, or PGMB_NONE. */
static pgmb_lookup lookup_of(pgmb_job *job, const pgmb_proposal *p, const pgmb_bucket_table *table,
                             uint32_t drawn)
{
    pgmb_particle_axis *axes = PGMB_SCRATCH(job, pgmb_particle_axis, table->scope.count);
    pgmb_lookup lookup = {&table->logs, axes, 0, 0, 0};
    size_t stride = 1;
    for (size_t i = table->scope.count; i-- > 0;) {
        uint32_t variable = table->scope.values[i];
        if (variable == drawn)
            lookup.stride = (uint32_t)stride;
        else
            axes[lookup.n_axes++] = (pgmb_particle_axis){p->columns[variable], (uint32_t)stride};
        stride *= p->buckets->graph->model.cardinalities[variable];
        if (stride <= UINT16_MAX + 1)
            lookup.n_near = lookup.n_axes;
    }
    return lookup;
}

static double lookup_ticks(const pgmb_lookup *lookups, size_t count, uint32_t n_states)
{
    double ticks = 0;
    for (size_t i = 0; i < count; i++)
        ticks += AXIS_TICKS * lookups[i].n_axes + ENTRY_TICKS * n_states;
    return ticks;
}

static double draw_ticks(const pgmb_draw *draw)
{
    return DRAW_TICKS + STATE_TICKS * draw->n_states +
           lookup_ticks(draw->tables, draw->n_tables, draw->n_states);
}

static void plan_draw(pgmb_job *job, pgmb_proposal *p, uint32_t column)
{
    const pgmb_log_graph *graph = p->buckets->graph;
    pgmb_core_step *step = &p->steps[column];
    pgmb_bucket bucket = p->buckets->of_variable[step->variable];
    size_t n_tables = 0;
    for (size_t i = 0; i < bucket.n_parts; i++)
        n_tables += bucket.parts[i].n_inputs;
    pgmb_lookup *tables = PGMB_SCRATCH(job, pgmb_lookup, n_tables + bucket.n_parts);
    pgmb_lookup *next = tables;
    for (size_t i = 0; i < bucket.n_parts; i++)
        for (const pgmb_bucket_table *input = bucket.parts[i].inputs; input; input = input->next)
            *next++ = lookup_of(job, p, input, step->variable);
    step->draw = (pgmb_draw){column, graph->model.cardinalities[step->variable],
                             graph->unary + graph->state_offsets[step->variable], tables, n_tables};
    step->messages = next;
    step->n_messages = bucket.n_parts > 1 ? bucket.n_parts : 0;
    for (size_t i = 0; i < step->n_messages; i++)
        *next++ = lookup_of(job, p, &bucket.parts[i].message, PGMB_NONE);

    step->last_reader = column;
    for (const pgmb_lookup *table = tables; table < tables + n_tables; table++)
        for (uint32_t axis = 0; axis < table->n_axes; axis++)
            p->steps[table->axes[axis].column].last_reader = column;
    p->log_states += log(step->draw.n_states);
    p->n_tallies += step->draw.n_states;
    p->most_states = PGMB_MAX(p->most_states, step->draw.n_states);
    p->drawing_ticks += draw_ticks(&step->draw) + lookup_ticks(step->messages, step->n_messages, 1);
    p->drawing_ticks += step->n_messages ? DRAW_TICKS : 0;
}

static void list_borders(pgmb_job *job, pgmb_proposal *p)
{
    uint32_t n = p->buckets->graph->model.n_variables;
    p->borders = PGMB_SCRATCH(job, pgmb_border, n - p->n_steps);
    for (uint32_t v = 0; v < n; v++) {
        const pgmb_minibucket *part = p->buckets->of_variable[v].parts;
        if (p->is_core[v])
            continue;
        p->work_outside += (double)part->n_entries * p->buckets->graph->model.cardinalities[v];
        if (receiver_of(part) == PGMB_NONE || !p->is_core[receiver_of(part)])
            continue;
        p->n_tallies += part->n_entries;
        pgmb_border *border = &p->borders[p->n_borders++];
        *border = (pgmb_border){lookup_of(job, p, &part->message, PGMB_NONE), part};
        p->tallying_ticks += lookup_ticks(&border->lookup, 1, 2);
    }
    p->tallying_ticks += 2 * ENTRY_TICKS * p->n_steps;
}

/* The true distribution of the core is the product of these: its own factors, and the borders. They
 * are the inputs of its buckets, but for the messages that it sends itself. */
static size_t list_true_tables(const pgmb_proposal *p, const pgmb_bucket_table **tables)
{
    size_t count = 0;
    for (uint32_t column = 0; column < p->n_steps; column++) {
        pgmb_bucket bucket = p->buckets->of_variable[p->steps[column].variable];
        for (size_t i = 0; i < bucket.n_parts; i++)
            for (const pgmb_bucket_table *input = bucket.parts[i].inputs; input;
                 input = input->next)
                if (input->is_factor)
                    tables[count++] = input;
    }
    for (size_t i = 0; i < p->n_borders; i++)
        tables[count++] = &p->borders[i].sender->message;
    return count;
}

static void plan_valuing(pgmb_job *job, pgmb_proposal *p, const pgmb_bucket_table **joint,
                         size_t n_joint)
{
    p->tables = PGMB_SCRATCH(job, pgmb_lookup, n_joint + p->n_steps);
    for (size_t t = 0; t < n_joint; t++)
        p->tables[p->n_tables++] = lookup_of(job, p, joint[t], PGMB_NONE);
    for (pgmb_core_step *step = p->steps; step < p->steps + p->n_steps; step++) {
        pgmb_lookup *unary = &p->tables[p->n_tables++];
        *unary = lookup_of(job, p, &(pgmb_bucket_table){.scope = {&step->variable, 1}}, PGMB_NONE);
        unary->logs = &step->draw.unary;
    }
    p->valuing_ticks = lookup_ticks(p->tables, p->n_tables, 1);
}

static void plan_gibbs(pgmb_job *job, pgmb_proposal *p)
{
    const pgmb_bucket_table **tables =
        PGMB_SCRATCH(job, const pgmb_bucket_table *, p->buckets->graph->n_joint + p->n_borders);
    size_t n_tables = list_true_tables(p, tables);
    plan_valuing(job, p, tables, n_tables);
    size_t *counts = PGMB_ZEROED(job, size_t, p->n_steps);
    for (size_t t = 0; t < n_tables; t++)
        for (size_t i = 0; i < tables[t]->scope.count; i++)
            counts[p->columns[tables[t]->scope.values[i]]]++;
    pgmb_lookup **next = PGMB_SCRATCH(job, pgmb_lookup *, p->n_steps);
    for (uint32_t column = 0; column < p->n_steps; column++) {
        pgmb_draw *gibbs = &p->steps[column].gibbs;
        *gibbs = p->steps[column].draw;
        gibbs->tables = next[column] = PGMB_SCRATCH(job, pgmb_lookup, counts[column]);
        gibbs->n_tables = counts[column];
    }
    for (size_t t = 0; t < n_tables; t++) {
        for (size_t i = 0; i < tables[t]->scope.count; i++) {
            uint32_t variable = tables[t]->scope.values[i];
            *next[p->columns[variable]]++ = lookup_of(job, p, tables[t], variable);
        }
    }
    for (uint32_t column = 0; column < p->n_steps; column++)
        p->gibbs_ticks += draw_ticks(&p->steps[column].gibbs);
}

pgmb_proposal pgmb_proposal_of(pgmb_job *job, const pgmb_buckets *buckets)
{
    pgmb_proposal p = {.buckets = buckets};
    list_steps(job, &p);
    for (uint32_t column = 0; column < p.n_steps; column++)
        plan_draw(job, &p, column);
    list_borders(job, &p);
    plan_gibbs(job, &p);
    return p;
}
