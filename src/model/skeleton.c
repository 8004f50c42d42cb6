/* A skeleton's cliques, and the factors that go to each. */
#include "model/skeleton.h"

#include "model/limits.h"
#include "model/names.h"

#include <stdlib.h>
#include <string.h>

uint32_t *pgmb_skeleton_indices(pgmb_skeleton *skeleton, size_t count)
{
    uint32_t *indices = pgmb_arena_alloc(&skeleton->arena, count, sizeof *indices);
    return indices ? memset(indices, 0xff, count * sizeof *indices) : NULL;
}

static bool holds(const uint32_t *variables, size_t count, uint32_t variable)
{
    for (size_t i = 0; i < count; i++)
        if (variables[i] == variable)
            return true;
    return false;
}

static pgmb_status check_clique(const pgmb_model *model, pgmb_clique clique, size_t index,
                                pgmb_error *err)
{
    if (clique.n_variables > PGMB_MAX_ARITY)
        return pgmb_fail(err, PGMB_ERROR, "clique %zu has more variables than the limit of %zu",
                         index, PGMB_MAX_ARITY);
    for (size_t i = 0; i < clique.n_variables; i++) {
        uint32_t variable = clique.variables[i];
        if (variable >= model->n_variables)
            return pgmb_fail(err, PGMB_ERROR,
                             "clique %zu has variable %u, but the model has %u, counted from 0",
                             index, variable, model->n_variables);
        if (holds(clique.variables, i, variable))
            return pgmb_fail(err, PGMB_ERROR, "clique %zu lists variable %s twice", index,
                             pgmb_variable_label(model, variable).text);
    }
    return PGMB_OK;
}

static pgmb_status copy_scopes(pgmb_skeleton *skeleton, const pgmb_clique *cliques, pgmb_error *err)
{
    size_t n_cliques = skeleton->n_cliques;
    size_t *offsets = pgmb_arena_alloc(&skeleton->arena, n_cliques + 1, sizeof *offsets);
    if (!offsets)
        return pgmb_fail_memory(err);
    offsets[0] = 0;
    for (size_t c = 0; c < n_cliques; c++) {
        PGMB_TRY(check_clique(skeleton->model, cliques[c], c, err));
        offsets[c + 1] = offsets[c] + cliques[c].n_variables;
    }
    uint32_t *variables = pgmb_skeleton_indices(skeleton, offsets[n_cliques]);
    if (!variables)
        return pgmb_fail_memory(err);
    for (size_t c = 0; c < n_cliques; c++)
        for (size_t i = 0; i < cliques[c].n_variables; i++)
            variables[offsets[c] + i] = cliques[c].variables[i];
    skeleton->scopes = (pgmb_index_rows){variables, offsets, n_cliques};
    return PGMB_OK;
}

/* ---- Factors ---- */

/* A variable of the factor that the clique lacks, or PGMB_NONE if the clique covers the factor. */
static uint32_t first_lacking(pgmb_clique clique, const pgmb_factor *factor)
{
    for (uint32_t i = 0; i < factor->arity; i++)
        if (!holds(clique.variables, clique.n_variables, factor->scope[i]))
            return factor->scope[i];
    return PGMB_NONE;
}

/* Starts a message with "factor 3, over 'a', 'b',". */
static void name_factor(const pgmb_model *model, uint32_t index, pgmb_error *err)
{
    const pgmb_factor *factor = &model->factors[index];
    pgmb_error_format(err, NULL, 0, "factor %u,%s", index, factor->arity > 0 ? " over" : "");
    for (uint32_t i = 0; i < factor->arity; i++)
        pgmb_error_format(err, NULL, 0, "%s %s,", err->message,
                          pgmb_variable_label(model, factor->scope[i]).text);
}

static pgmb_status assign_factor(pgmb_skeleton *skeleton, uint32_t factor, pgmb_clique clique,
                                 uint32_t index, pgmb_error *err)
{
    const pgmb_model *model = skeleton->model;
    if (factor >= model->n_factors)
        return pgmb_fail(err, PGMB_ERROR,
                         "clique %u has factor %u, but the model has %u, counted from 0", index,
                         factor, model->n_factors);
    if (skeleton->clique_of_factor[factor] != PGMB_NONE)
        return pgmb_fail(err, PGMB_ERROR, "factor %u is given to clique %u and again to clique %u",
                         factor, skeleton->clique_of_factor[factor], index);
    uint32_t lacking = first_lacking(clique, &model->factors[factor]);
    if (lacking != PGMB_NONE) {
        name_factor(model, factor, err);
        return pgmb_fail(err, PGMB_ERROR, "%s is given to clique %u, which lacks variable %s",
                         err->message, index, pgmb_variable_label(model, lacking).text);
    }
    skeleton->clique_of_factor[factor] = index;
    return PGMB_OK;
}

/* The cliques that hold each variable, in increasing order, as linked lists. */
typedef struct holders {
    uint32_t *counts; /* per variable */
    uint32_t *firsts; /* per variable: a place in the skeleton's scopes, or PGMB_NONE */
    uint32_t *nexts;  /* per place */
    uint32_t *cliques;
} holders;

static bool list_holders(pgmb_skeleton *skeleton, holders *of)
{
    pgmb_index_rows scopes = skeleton->scopes;
    uint32_t n_variables = skeleton->model->n_variables;
    *of = (holders){pgmb_skeleton_indices(skeleton, n_variables),
                    pgmb_skeleton_indices(skeleton, n_variables),
                    pgmb_skeleton_indices(skeleton, scopes.offsets[scopes.n_rows]),
                    pgmb_skeleton_indices(skeleton, scopes.offsets[scopes.n_rows])};
    if (!of->counts || !of->firsts || !of->nexts || !of->cliques)
        return false;
    memset(of->counts, 0, n_variables * sizeof *of->counts);
    for (uint32_t c = skeleton->n_cliques; c-- > 0;) {
        for (size_t place = scopes.offsets[c]; place < scopes.offsets[c + 1]; place++) {
            uint32_t variable = scopes.values[place];
            of->counts[variable]++;
            of->cliques[place] = c;
            of->nexts[place] = of->firsts[variable];
            of->firsts[variable] = (uint32_t)place;
            skeleton->clique_of_variable[variable] = c;
        }
    }
    return true;
}

/* Only the cliques of the factor's rarest variable need be tried. */
static uint32_t first_cover(const holders *of, const pgmb_clique *cliques,
                            const pgmb_factor *factor)
{
    if (factor->arity == 0)
        return 0;
    uint32_t rarest = factor->scope[0];
    for (uint32_t i = 1; i < factor->arity; i++)
        if (of->counts[factor->scope[i]] < of->counts[rarest])
            rarest = factor->scope[i];
    for (uint32_t place = of->firsts[rarest]; place != PGMB_NONE; place = of->nexts[place])
        if (first_lacking(cliques[of->cliques[place]], factor) == PGMB_NONE)
            return of->cliques[place];
    return PGMB_NONE;
}

static pgmb_status cover_model(pgmb_skeleton *skeleton, const pgmb_clique *cliques, pgmb_error *err)
{
    const pgmb_model *model = skeleton->model;
    uint32_t *clique_of = pgmb_skeleton_indices(skeleton, model->n_factors);
    skeleton->clique_of_factor = clique_of;
    skeleton->clique_of_variable = pgmb_skeleton_indices(skeleton, model->n_variables);
    holders of;
    if (!clique_of || !skeleton->clique_of_variable || !list_holders(skeleton, &of))
        return pgmb_fail_memory(err);

    for (uint32_t c = 0; c < skeleton->n_cliques; c++)
        for (size_t i = 0; i < cliques[c].n_factors; i++)
            PGMB_TRY(assign_factor(skeleton, cliques[c].factors[i], cliques[c], c, err));
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (clique_of[f] == PGMB_NONE)
            clique_of[f] = first_cover(&of, cliques, &model->factors[f]);
        if (clique_of[f] == PGMB_NONE) {
            name_factor(model, f, err);
            return pgmb_fail(err, PGMB_ERROR, "%s is covered by no clique", err->message);
        }
    }
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (of.counts[v] == 0)
            return pgmb_fail(err, PGMB_ERROR, "variable %s is in no clique",
                             pgmb_variable_label(model, v).text);
    return PGMB_OK;
}

/* ---- The whole ---- */

static pgmb_status build(pgmb_skeleton *skeleton, const pgmb_clique *cliques,
                         const pgmb_clique_edge *edges, size_t n_edges, pgmb_error *err)
{
    PGMB_TRY(copy_scopes(skeleton, cliques, err));
    PGMB_TRY(cover_model(skeleton, cliques, err));
    PGMB_TRY(pgmb_skeleton_connect(skeleton, edges, n_edges, err));
    return pgmb_skeleton_order_messages(skeleton, err);
}

pgmb_status pgmb_skeleton_new(const pgmb_model *model, const pgmb_clique *cliques, size_t n_cliques,
                              const pgmb_clique_edge *edges, size_t n_edges,
                              pgmb_skeleton **skeleton, pgmb_error *err)
{
    *skeleton = NULL;
    if (n_cliques == 0 || n_cliques > PGMB_MAX_CLIQUES)
        return pgmb_fail(err, PGMB_ERROR, "a clique tree has from 1 to %zu cliques",
                         PGMB_MAX_CLIQUES);
    pgmb_skeleton *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    fresh->model = model;
    fresh->n_cliques = (uint32_t)n_cliques;
    pgmb_status status = build(fresh, cliques, edges, n_edges, err);
    if (status == PGMB_OK)
        *skeleton = fresh;
    else
        pgmb_skeleton_free(fresh);
    return status;
}

void pgmb_skeleton_free(pgmb_skeleton *skeleton)
{
    if (skeleton)
        pgmb_arena_free(&skeleton->arena);
    free(skeleton);
}
