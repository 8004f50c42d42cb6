#include "tests/unit/fixture.h"

fixture fixture_new(uint32_t n_variables, uint32_t n_states)
{
    fixture f = {.model.n_variables = n_variables, .request = pgmb_default_request()};
    f.workspace.budget = pgmb_budget_new(f.request.memory_bytes);
    f.workspace.plans = pgmb_plan_cache_new();
    f.model.factors = pgmb_arena_alloc(&f.model.arena, FIXTURE_MOST_FACTORS, sizeof(pgmb_factor));
    f.model.cardinalities = pgmb_arena_alloc(&f.model.arena, n_variables, sizeof(uint32_t));
    for (uint32_t v = 0; v < n_variables; v++)
        f.model.cardinalities[v] = n_states;
    return f;
}

void fixture_free(fixture *f)
{
    pgmb_workspace_free(&f->workspace);
    pgmb_budget_free(f->workspace.budget);
    pgmb_plan_cache_free(f->workspace.plans);
    pgmb_arena_free(&f->model.arena);
}

pgmb_factor *fixture_factor(fixture *f, const uint32_t *scope, uint32_t arity, const double *table)
{
    pgmb_factor *factor = &f->model.factors[f->model.n_factors++];
    *factor = (pgmb_factor){.table = table, .n_entries = 1, .arity = arity};
    factor->scope = pgmb_arena_copy(&f->model.arena, scope, arity, sizeof *scope);
    for (uint32_t i = 0; i < arity; i++)
        factor->n_entries *= f->model.cardinalities[scope[i]];
    return factor;
}

pgmb_factor *fixture_unary(fixture *f, uint32_t variable, const double *table)
{
    return fixture_factor(f, &variable, 1, table);
}

pgmb_factor *fixture_pair(fixture *f, uint32_t a, uint32_t b, const double *table)
{
    return fixture_factor(f, (uint32_t[]){a, b}, 2, table);
}

void fixture_grid(fixture *f, uint32_t n_columns, const double *table)
{
    for (uint32_t v = 0; v < f->model.n_variables; v++) {
        if (v % n_columns > 0)
            fixture_pair(f, v - 1, v, table);
        if (v >= n_columns)
            fixture_pair(f, v - n_columns, v, table);
    }
}

pgmb_answer fixture_infer(fixture *f, pgmb_evidence evidence)
{
    pgmb_answer answer;
    pgmb_infer(&f->workspace, &f->model, &f->request, &evidence, 1, &answer);
    return answer;
}
