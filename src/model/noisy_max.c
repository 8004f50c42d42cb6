/* Noisy-max factors. Each parent's state, and a leak, independently cause a state of the child,
 * which takes the strongest of them: the highest, or in a noisy-min the lowest. */
#include "model/conditional.h"
#include "model/names.h"
#include "model/structure.h"

#include <float.h>
#include <string.h>

size_t pgmb_count_effects(const pgmb_model *model, const uint32_t *scope, uint32_t arity)
{
    size_t n_causes = 1;
    for (uint32_t i = 0; i + 1 < arity; i++)
        n_causes += model->cardinalities[scope[i]];
    return n_causes * model->cardinalities[scope[arity - 1]];
}

static pgmb_status check_effects(const pgmb_model *model, const pgmb_factor *factor,
                                 pgmb_error *err)
{
    size_t needed = pgmb_count_effects(model, factor->scope, factor->arity);
    if (factor->n_entries != needed)
        return pgmb_fail(err, PGMB_ERROR, "factor %u has %zu effects, but its scope needs %zu",
                         model->n_factors, factor->n_entries, needed);
    PGMB_TRY(pgmb_model_check_entries(model, factor->table, needed, false, err));
    size_t row = pgmb_first_stray_row(model, factor);
    if (row != PGMB_NO_ROW)
        return pgmb_fail(err, PGMB_ERROR, "row %zu of the effects on variable %s sums to %g, not 1",
                         row, pgmb_variable_label(model, pgmb_child_of(factor)).text,
                         pgmb_row_sum(model, factor, row));
    return PGMB_OK;
}

pgmb_status pgmb_model_add_noisy_max(pgmb_model *model, const pgmb_noisy_max *noisy,
                                     pgmb_error *err)
{
    if (noisy->arity == 0)
        return pgmb_fail(err, PGMB_ERROR, "factor %u is a noisy-max of no variable",
                         model->n_factors);
    PGMB_TRY(pgmb_model_check_scope(model, noisy->scope, noisy->arity, err));
    pgmb_factor factor = {noisy->scope, noisy->effects, noisy->n_effects, noisy->arity,
                          .is_conditional = true};
    PGMB_TRY(check_effects(model, &factor, err));
    double *table = NULL;
    PGMB_TRY(pgmb_model_new_table(model, factor.n_entries, &table, err));
    factor.table = memcpy(table, noisy->effects, factor.n_entries * sizeof *table);
    pgmb_structure structure = {noisy->is_min ? PGMB_NOISY_MIN : PGMB_NOISY_MAX,
                                .owner = model->n_factors};
    return pgmb_model_append_structured(model, factor, structure, err);
}

bool pgmb_model_noisy_max(const pgmb_model *model, uint32_t factor, pgmb_noisy_max *noisy)
{
    pgmb_factor_kind kind = pgmb_kind_of(model, factor);
    if (!pgmb_is_noisy(kind))
        return false;
    const pgmb_factor *stored = &model->factors[factor];
    *noisy = (pgmb_noisy_max){.scope = stored->scope,
                              .arity = stored->arity,
                              .is_min = kind == PGMB_NOISY_MIN,
                              .n_effects = stored->n_entries,
                              .effects = stored->table};
    return true;
}

/* P(strongest = s) = P(a = s) P(b no stronger than s) + P(a weaker than s) P(b = s). The usual
 * difference of two cumulative products would lose small probabilities to cancellation.
 * `strongest` may be `a`. */
static bool combine(const double *a, const double *b, uint32_t n_states, bool is_min,
                    double *strongest)
{
    double a_weaker = 0;
    double b_no_stronger = 0;
    for (uint32_t strength = 0; strength < n_states; strength++) {
        uint32_t s = is_min ? n_states - 1 - strength : strength;
        b_no_stronger += b[s];
        double probability = a[s] * b_no_stronger + a_weaker * b[s];
        bool is_possible = (a[s] > 0 && b_no_stronger > 0) || (a_weaker > 0 && b[s] > 0);
        if (is_possible && probability < DBL_MIN)
            return false;
        a_weaker += a[s];
        strongest[s] = probability;
    }
    return true;
}

bool pgmb_expand_noisy_max(const pgmb_model *model, const pgmb_noisy_max *noisy, double *table)
{
    uint32_t n_states = model->cardinalities[noisy->scope[noisy->arity - 1]];
    const double *effect = noisy->effects + noisy->n_effects - n_states;
    memcpy(table, effect, n_states * sizeof *table);

    /* From the last parent to the first, the rows so far are repeated for each of its states. Its
     * state 0 overwrites them, and so comes last. */
    size_t block = n_states;
    for (uint32_t i = noisy->arity - 1; i-- > 0;) {
        uint32_t n_parent_states = model->cardinalities[noisy->scope[i]];
        for (uint32_t state = n_parent_states; state-- > 0;) {
            effect -= n_states;
            for (size_t first = 0; first < block; first += n_states)
                if (!combine(table + first, effect, n_states, noisy->is_min,
                             table + state * block + first))
                    return false;
        }
        block *= n_parent_states;
    }
    return true;
}
