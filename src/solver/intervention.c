#include "solver/intervention.h"

#include "formats/common/bayesian/dag.h"
#include "model/structure.h"

#include <string.h>

pgmb_status pgmb_check_bayesian(const pgmb_model *model, pgmb_error *err)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (!model->factors[f].is_conditional)
            return pgmb_fail(err, PGMB_ERROR, "factor %u is not a conditional table", f);
    pgmb_dag dag = {0};
    pgmb_arena arena = {0};
    pgmb_status status = pgmb_dag_build(&dag, model, &arena, err);
    pgmb_arena_free(&arena);
    PGMB_TRY(status);
    uint32_t stray = pgmb_first_stray_table(model);
    if (stray == PGMB_NONE)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "the rows of the table of variable %s do not sum to 1",
                     pgmb_variable_label(model, pgmb_child_of(&model->factors[stray])).text);
}

static uint32_t *unset_indices(pgmb_arena *arena, size_t count)
{
    uint32_t *indices = pgmb_arena_alloc(arena, count, sizeof *indices);
    return indices ? memset(indices, 0xff, count * sizeof *indices) : NULL;
}

/* Where a factor that is replaced owned some parameters, the next that has them becomes the owner.
 */
static bool replace_structures(pgmb_model *view, const uint32_t *states, pgmb_arena *arena)
{
    pgmb_structure *structures = pgmb_arena_alloc(arena, view->n_factors, sizeof *structures);
    uint32_t *heirs = unset_indices(arena, view->n_factors);
    if (!structures || !heirs)
        return false;
    for (uint32_t f = 0; f < view->n_factors; f++) {
        const pgmb_structure *old = &view->structures[f];
        structures[f] = (pgmb_structure){PGMB_DENSE, .owner = f};
        if (old->kind == PGMB_DENSE || states[pgmb_child_of(&view->factors[f])] != PGMB_NONE)
            continue;
        heirs[old->owner] = PGMB_MIN(heirs[old->owner], f);
        structures[f] = (pgmb_structure){old->kind, heirs[old->owner], .tuples = old->tuples};
    }
    view->structures = structures;
    return true;
}

static bool replace_table(const pgmb_model *model, pgmb_factor *factor, uint32_t state,
                          pgmb_arena *arena)
{
    size_t n_states = pgmb_row_length(model, factor);
    double *table = pgmb_arena_alloc(arena, n_states, sizeof *table);
    if (!table)
        return false;
    for (size_t s = 0; s < n_states; s++)
        table[s] = s == state;
    const uint32_t *child = &factor->scope[factor->arity - 1];
    *factor = (pgmb_factor){child, table, n_states, .arity = 1, .is_conditional = true};
    return true;
}

pgmb_status pgmb_intervene(pgmb_model *view, pgmb_evidence interventions, pgmb_arena *arena,
                           pgmb_error *err)
{
    uint32_t *states = unset_indices(arena, view->n_variables);
    view->factors = pgmb_arena_copy(arena, view->factors, view->n_factors, sizeof *view->factors);
    if (!states || !view->factors)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < interventions.count; i++)
        states[interventions.observations[i].variable] = interventions.observations[i].state;
    if (view->structures && !replace_structures(view, states, arena))
        return pgmb_fail_memory(err);
    for (pgmb_factor *factor = view->factors; factor < view->factors + view->n_factors; factor++) {
        uint32_t state = states[pgmb_child_of(factor)];
        if (state != PGMB_NONE && !replace_table(view, factor, state, arena))
            return pgmb_fail_memory(err);
    }
    return PGMB_OK;
}
