#include "formats/common/bayesian/export.h"

#include "base/error.h"
#include "formats/common/remarks.h"

/* A factor that its file did not call a conditional table is taken for one only if its rows miss
 * a sum of 1 by no more than printing six digits would explain. */
static const double UNMARKED_TOLERANCE = 1e-5;
static const double UNNOTICED_CHANGE = 1e-12;

static pgmb_status check_rows(const pgmb_model *model, const pgmb_factor *table, pgmb_error *err)
{
    size_t row = table->is_conditional ? pgmb_first_stray_row(model, table) : PGMB_NO_ROW;
    if (row != PGMB_NO_ROW)
        return pgmb_fail(err, PGMB_ERROR, "the entries for variable %s sum to %g, not 1",
                         pgmb_label_row(model, table, row).text, pgmb_row_sum(model, table, row));
    if (!table->is_conditional && !pgmb_rows_sum_to_one(model, table, UNMARKED_TOLERANCE))
        return pgmb_fail(err, PGMB_ERROR, "a factor is not a conditional table");
    return PGMB_OK;
}

/* Inference divides the rows of a conditional table, and left those of the factor alone. */
static void note_new_division(const pgmb_model *model, pgmb_error *note)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *table = &model->factors[f];
        if (!table->is_conditional && !pgmb_rows_sum_to_one(model, table, UNNOTICED_CHANGE)) {
            pgmb_add_note(note,
                          "factors whose rows sum to within %g of 1 become conditional tables, "
                          "which are divided by those sums",
                          UNMARKED_TOLERANCE);
            return;
        }
    }
}

static pgmb_status check_network(pgmb_export *out, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_model *model = out->model;
    if (model->n_variables == 0)
        return pgmb_fail(err, PGMB_ERROR, "the model has no variables");
    pgmb_status status = pgmb_dag_build(&out->dag, model, arena, err);
    for (uint32_t f = 0; f < model->n_factors && status == PGMB_OK; f++)
        status = check_rows(model, &model->factors[f], err);
    if (status != PGMB_ERROR)
        return status;

    for (uint32_t f = 0; f < model->n_factors; f++)
        if (!model->factors[f].is_conditional)
            return pgmb_fail(err, PGMB_ERROR, "the model is a Markov network, not a Bayesian one");
    return pgmb_fail(err, PGMB_ERROR, "the model is not a Bayesian network: %s", err->message);
}

pgmb_status pgmb_export_network(const pgmb_model *model, const pgmb_name_rules *rules,
                                void (*write)(const pgmb_export *out),
                                const pgmb_write_options *options, pgmb_sink *sink, pgmb_error *err)
{
    pgmb_arena arena = {0};
    pgmb_export out = {.model = model, .sink = sink};
    pgmb_status status = check_network(&out, &arena, err);
    if (status == PGMB_OK)
        status = pgmb_spell(&out.names, model, rules, &arena, options->note, err);
    if (status == PGMB_OK) {
        note_new_division(model, options->note);
        write(&out);
    }
    pgmb_arena_free(&arena);
    return status;
}

void pgmb_export_states(const pgmb_export *out, uint32_t variable, const char *separator)
{
    for (uint32_t s = 0; s < out->model->cardinalities[variable]; s++) {
        pgmb_sink_text(out->sink, s == 0 ? "" : separator);
        pgmb_sink_text(out->sink, out->names.states[variable][s]);
    }
}

void pgmb_export_parents(const pgmb_export *out, const pgmb_factor *table, const char *separator)
{
    for (uint32_t i = 0; i + 1 < table->arity; i++) {
        pgmb_sink_text(out->sink, i == 0 ? "" : separator);
        pgmb_sink_text(out->sink, out->names.variables[table->scope[i]]);
    }
}

void pgmb_export_family(const pgmb_export *out, const pgmb_factor *table, const char *separator)
{
    pgmb_sink_printf(out->sink, "( %s%s", out->names.variables[pgmb_child_of(table)],
                     table->arity > 1 ? " | " : "");
    pgmb_export_parents(out, table, separator);
    pgmb_sink_text(out->sink, " )");
}

uint32_t pgmb_next_row(const pgmb_model *model, const pgmb_factor *table, uint32_t *states)
{
    uint32_t n_wrapped = 0;
    for (uint32_t i = table->arity - 1; i-- > 0; n_wrapped++) {
        if (++states[i] < model->cardinalities[table->scope[i]])
            break;
        states[i] = 0;
    }
    return n_wrapped;
}
