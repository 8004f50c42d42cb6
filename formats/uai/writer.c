#include "formats/uai/writer.h"

#include "formats/common/table_views.h"
#include "formats/uai/sparse.h"
#include "io/scanner.h"
#include "io/sink.h"
#include "model/conditional.h"

/* Under the header BAYES, toulbar2 replaces the last entry of each row by 1 minus the others. That
 * suits only rows that are distributions, and no logs. */
static bool is_bayesian(const pgmb_model *model)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (model->factors[f].is_log)
            return false;
    return model->n_factors == model->n_variables && pgmb_is_all_conditional(model) &&
           pgmb_first_stray_table(model) == PGMB_NONE;
}

/* A line for each assignment of all but the last variable. */
static void write_table(const pgmb_model *model, const pgmb_factor *factor, pgmb_sink *sink)
{
    size_t row = factor->arity ? model->cardinalities[factor->scope[factor->arity - 1]] : 1;
    pgmb_sink_char(sink, '\n');
    pgmb_sink_unsigned(sink, factor->n_entries);
    pgmb_sink_char(sink, '\n');
    for (size_t start = 0; start < factor->n_entries && !sink->failure; start += row) {
        for (size_t i = start; i < start + row; i++) {
            if (isinf(factor->table[i]))
                pgmb_sink_text(sink, PGMB_LOG_OF_ZERO);
            else
                pgmb_sink_double(sink, factor->table[i]);
            pgmb_sink_char(sink, i + 1 < start + row ? ' ' : '\n');
        }
    }
}

static void write_model(const pgmb_model *model, const char *kind, bool is_sparse, pgmb_sink *sink)
{
    pgmb_sink_printf(sink, "%s%s\n%u\n", is_sparse ? "SPARSE" : "", kind, model->n_variables);
    pgmb_sink_indices(sink, model->cardinalities, model->n_variables, " ");
    pgmb_sink_printf(sink, "\n%u\n", model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        pgmb_sink_unsigned(sink, factor->arity);
        if (factor->arity > 0)
            pgmb_sink_char(sink, ' ');
        pgmb_sink_indices(sink, factor->scope, factor->arity, " ");
        pgmb_sink_char(sink, '\n');
    }
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (is_sparse)
            pgmb_write_sparse_table(model, f, sink);
        else
            write_table(model, &model->factors[f], sink);
    }
}

static pgmb_status write_either(const pgmb_model *model, bool is_sparse, pgmb_sink *sink,
                                pgmb_error *err)
{
    if (is_bayesian(model)) {
        write_model(model, "BAYES", is_sparse, sink);
        return PGMB_OK;
    }
    pgmb_model view = *model;
    pgmb_arena arena = {0};
    pgmb_status status = pgmb_divide_tables(&view, &arena, err);
    if (status == PGMB_OK)
        write_model(&view, "MARKOV", is_sparse, sink);
    pgmb_arena_free(&arena);
    return status;
}

pgmb_status pgmb_write_uai(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err)
{
    (void)options;
    return write_either(model, false, sink, err);
}

pgmb_status pgmb_write_sparse_uai(const pgmb_model *model, const pgmb_write_options *options,
                                  pgmb_sink *sink, pgmb_error *err)
{
    (void)options;
    return write_either(model, true, sink, err);
}
