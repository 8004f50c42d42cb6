#include "infer/reduce/components.h"

#include "infer/core/indexing.h"

static uint32_t find_root(uint32_t *parents, uint32_t variable)
{
    while (parents[variable] != variable) {
        parents[variable] = parents[parents[variable]];
        variable = parents[variable];
    }
    return variable;
}

pgmb_components pgmb_components_of(pgmb_job *job, const pgmb_model *model, const bool *joins)
{
    uint32_t *parents = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        parents[v] = joins[v] ? v : PGMB_NONE;
    uint32_t *roots = pgmb_unset_indices(job, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++) {
            if (!joins[*v])
                continue;
            uint32_t root = find_root(parents, *v);
            if (roots[f] == PGMB_NONE)
                roots[f] = root;
            parents[root] = roots[f];
        }
    }
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (joins[v])
            parents[v] = find_root(parents, v);
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (roots[f] != PGMB_NONE)
            roots[f] = parents[roots[f]];
    return (pgmb_components){
        parents, roots,
        pgmb_group_by(job, &job->workspace->scratch, roots, model->n_factors, model->n_variables)};
}

pgmb_extractor pgmb_extractor_of(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    return (pgmb_extractor){model, pgmb_fixed_states(job, model, evidence),
                            pgmb_unset_indices(job, model->n_variables)};
}

static pgmb_evidence evidence_on(pgmb_job *job, const uint32_t *fixed, const pgmb_submodel *part)
{
    pgmb_observation *observations = PGMB_SCRATCH(job, pgmb_observation, part->model.n_variables);
    size_t count = 0;
    for (uint32_t v = 0; v < part->model.n_variables; v++)
        if (fixed[part->variables[v]] != PGMB_NONE)
            observations[count++] = (pgmb_observation){v, fixed[part->variables[v]]};
    return (pgmb_evidence){observations, count};
}

pgmb_submodel pgmb_extract(pgmb_job *job, const pgmb_extractor *extractor, pgmb_indices factors)
{
    const pgmb_model *model = extractor->model;
    uint32_t *local = extractor->local;
    size_t n_slots = 0;
    for (size_t i = 0; i < factors.count; i++)
        n_slots += model->factors[factors.values[i]].arity;
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, n_slots);
    pgmb_submodel part = {.variables = PGMB_SCRATCH(job, uint32_t, n_slots)};
    part.model.cardinalities = PGMB_SCRATCH(job, uint32_t, n_slots);
    part.model.factors = PGMB_SCRATCH(job, pgmb_factor, factors.count);

    for (size_t i = 0; i < factors.count; i++) {
        pgmb_factor factor = model->factors[factors.values[i]];
        for (uint32_t axis = 0; axis < factor.arity; axis++) {
            uint32_t variable = factor.scope[axis];
            if (local[variable] == PGMB_NONE) {
                uint32_t index = local[variable] = part.model.n_variables++;
                part.variables[index] = variable;
                part.model.cardinalities[index] = model->cardinalities[variable];
            }
            scope[axis] = local[variable];
        }
        factor.scope = scope;
        scope += factor.arity;
        part.model.factors[part.model.n_factors++] = factor;
    }
    for (uint32_t v = 0; v < part.model.n_variables; v++)
        local[part.variables[v]] = PGMB_NONE;
    part.evidence = evidence_on(job, extractor->fixed, &part);
    return part;
}
