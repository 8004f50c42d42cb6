#include "formats/common/training.h"

#include "formats/common/tables.h"
#include "model/conditional.h"

#include <stdlib.h>

pgmb_status pgmb_add_placeholder(const pgmb_source *source, pgmb_model *model,
                                 const pgmb_factor *like, pgmb_error *err)
{
    source->training->has_placeholders = true;
    size_t n_entries = 0;
    PGMB_TRY(pgmb_model_table_size(model, like->scope, like->arity, &n_entries, err));
    PGMB_TRY(pgmb_check_expansion(source, model->total.stored_entries + n_entries, err));
    return pgmb_model_add_uniform_factor(model, like, err);
}

pgmb_status pgmb_add_missing_roots(const pgmb_source *source, pgmb_model *model, pgmb_error *err)
{
    if (!source->training || (model->n_factors > 0 && !source->training->has_placeholders))
        return PGMB_OK;
    bool *has_table = calloc((size_t)model->n_variables + 1, sizeof *has_table);
    if (!has_table)
        return pgmb_fail_memory(err);
    for (uint32_t f = 0; f < model->n_factors; f++)
        has_table[pgmb_child_of(&model->factors[f])] = true;
    pgmb_status status = PGMB_OK;
    for (uint32_t v = 0; v < model->n_variables && status == PGMB_OK; v++) {
        pgmb_factor root = {.scope = &v, .arity = 1, .is_conditional = true};
        if (!has_table[v])
            status = pgmb_add_placeholder(source, model, &root, err);
    }
    free(has_table);
    return status;
}
