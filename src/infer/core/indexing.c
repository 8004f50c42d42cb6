#include "infer/core/indexing.h"

#include "base/sum.h"
#include "infer/core/wide.h"

#include <string.h>

void pgmb_states_at(const uint32_t *cardinalities, pgmb_indices scope, size_t entry,
                    uint32_t *states)
{
    for (size_t i = scope.count; i-- > 0;) {
        uint32_t variable = scope.values[i];
        states[variable] = (uint32_t)(entry % cardinalities[variable]);
        entry /= cardinalities[variable];
    }
}

double pgmb_scope_entries(const uint32_t *cardinalities, pgmb_indices scope)
{
    double entries = 1;
    for (size_t i = 0; i < scope.count; i++)
        entries *= cardinalities[scope.values[i]];
    return entries;
}

uint32_t *pgmb_unset_indices(pgmb_job *job, size_t count)
{
    return memset(PGMB_SCRATCH(job, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

uint32_t *pgmb_all_indices(pgmb_job *job, uint32_t count)
{
    uint32_t *all = PGMB_SCRATCH(job, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        all[i] = i;
    return all;
}

uint32_t *pgmb_fixed_states(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    uint32_t *states = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        states[v] = model->cardinalities[v] == 1 ? 0 : PGMB_NONE;
    for (size_t i = 0; i < evidence.count; i++)
        states[evidence.observations[i].variable] = evidence.observations[i].state;
    return states;
}

size_t *pgmb_state_offsets(pgmb_job *job, pgmb_arena *arena, const pgmb_model *model)
{
    size_t *offsets = pgmb_job_alloc(job, arena, (size_t)model->n_variables + 1, sizeof *offsets);
    offsets[0] = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        offsets[v + 1] = offsets[v] + model->cardinalities[v];
    return offsets;
}

size_t *pgmb_entry_offsets(pgmb_job *job, pgmb_arena *arena, const pgmb_model *model)
{
    size_t *offsets = pgmb_job_alloc(job, arena, (size_t)model->n_factors + 1, sizeof *offsets);
    offsets[0] = 0;
    for (uint32_t f = 0; f < model->n_factors; f++)
        offsets[f + 1] = offsets[f] + model->factors[f].n_entries;
    return offsets;
}

pgmb_indices pgmb_query_variables(pgmb_job *job, const pgmb_model *model)
{
    if (job->request->query.count)
        return job->request->query;
    return (pgmb_indices){pgmb_all_indices(job, model->n_variables), model->n_variables};
}

pgmb_index_rows pgmb_group_by(pgmb_job *job, pgmb_arena *arena, const uint32_t *groups,
                              size_t count, size_t n_groups)
{
    size_t *offsets = pgmb_job_alloc(job, arena, n_groups + 1, sizeof *offsets);
    memset(offsets, 0, (n_groups + 1) * sizeof *offsets);
    for (size_t i = 0; i < count; i++)
        if (groups[i] != PGMB_NONE)
            offsets[groups[i]]++;
    for (size_t g = 0; g < n_groups; g++)
        offsets[g + 1] += offsets[g];

    /* Each offset is now its row's end; filling backwards moves it to the start. */
    uint32_t *members = pgmb_job_alloc(job, arena, offsets[n_groups], sizeof *members);
    for (size_t i = count; i-- > 0;)
        if (groups[i] != PGMB_NONE)
            members[--offsets[groups[i]]] = (uint32_t)i;
    return (pgmb_index_rows){members, offsets, n_groups};
}

pgmb_incidence pgmb_incidence_of(pgmb_job *job, const pgmb_model *model)
{
    /* Counted two places up, the offsets land in place as the lists are filled. */
    size_t *offsets = PGMB_ZEROED(job, size_t, (size_t)model->n_variables + 2);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            offsets[model->factors[f].scope[i] + 2]++;
    }
    for (uint32_t v = 0; v < model->n_variables; v++)
        offsets[v + 2] += offsets[v + 1];
    uint32_t *factors = PGMB_SCRATCH(job, uint32_t, offsets[model->n_variables + 1]);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            factors[offsets[model->factors[f].scope[i] + 1]++] = f;
    }
    return (pgmb_incidence){offsets, factors};
}

double pgmb_assignment_log_value(const pgmb_model *model, const uint32_t *assignment)
{
    pgmb_sum logs = {0, 0};
    pgmb_wide product = pgmb_wide_of(1, 0);
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        double entry = f->table[pgmb_entry_at(model->cardinalities, pgmb_scope_of(f), assignment)];
        if (f->is_log)
            pgmb_sum_add(&logs, entry);
        else
            product = pgmb_wide_multiply(product, pgmb_wide_of(entry, 0));
    }
    return pgmb_sum_value(logs) + pgmb_wide_log(product);
}

pgmb_real_rows pgmb_query_rows(pgmb_job *job, pgmb_real_rows rows)
{
    pgmb_indices query = job->request->query;
    if (!rows.values || query.count == 0)
        return rows;
    size_t *offsets = PGMB_KEPT(job, size_t, query.count + 1);
    offsets[0] = 0;
    for (size_t i = 0; i < query.count; i++)
        offsets[i + 1] =
            offsets[i] + rows.offsets[query.values[i] + 1] - rows.offsets[query.values[i]];
    double *values = PGMB_KEPT(job, double, offsets[query.count]);
    for (size_t i = 0; i < query.count; i++)
        memcpy(values + offsets[i], rows.values + rows.offsets[query.values[i]],
               (offsets[i + 1] - offsets[i]) * sizeof *values);
    return (pgmb_real_rows){values, offsets, query.count};
}
