#include "formats/common/bayesian/noisy_max.h"

#include "formats/common/bayesian/dag.h"

#include <float.h>
#include <string.h>

/* P(strongest = s) = P(a = s) P(b >= s) + P(a > s) P(b = s). The usual difference of two cumulative
 * products would lose small probabilities to cancellation. `strongest` may be `a`. */
static bool combine(const double *a, const double *b, uint32_t n_states, double *strongest)
{
    double a_weaker = 0;
    double b_no_stronger = 0;
    for (uint32_t s = n_states; s-- > 0;) {
        b_no_stronger += b[s];
        double probability = a[s] * b_no_stronger + a_weaker * b[s];
        if (probability < DBL_MIN &&
            ((a[s] > 0 && b_no_stronger > 0) || (a_weaker > 0 && b[s] > 0)))
            return false;
        a_weaker += a[s];
        strongest[s] = probability;
    }
    return true;
}

bool pgmb_expand_noisy_max(const pgmb_model *model, const pgmb_factor *table,
                           const double *parameters, const size_t *row_of, double *entries)
{
    uint32_t n_states = model->cardinalities[pgmb_child_of(table)];
    size_t cause = 0;
    for (uint32_t i = 0; i + 1 < table->arity; i++)
        cause += model->cardinalities[table->scope[i]];
    memcpy(entries, parameters + row_of[cause] * n_states, n_states * sizeof *entries);

    /* From the last parent to the first, the rows so far are repeated for each of its states. Its
     * state 0 overwrites them, and so comes last. */
    size_t block = n_states;
    for (uint32_t i = table->arity - 1; i-- > 0;) {
        uint32_t n_parent_states = model->cardinalities[table->scope[i]];
        for (uint32_t state = n_parent_states; state-- > 0;) {
            const double *effect = parameters + row_of[--cause] * n_states;
            for (size_t first = 0; first < block; first += n_states)
                if (!combine(entries + first, effect, n_states, entries + state * block + first))
                    return false;
        }
        block *= n_parent_states;
    }
    return true;
}
