/* Conditional tables in YAML. A file with names was probably typed, so a table that is no set of
 * distributions, or a network with a table missing, is a slip. Inference refuses such a model, but
 * it still opens: `convert` turns it into one that means what was written. */
#include "formats/yaml/reader.h"

#include "formats/common/bayesian/dag.h"
#include "formats/common/remarks.h"
#include "formats/common/training.h"

#include <string.h>

/* Takes the cause from in->err. */
static pgmb_status refuse(const pgmb_yaml_reader *in, const pgmb_yaml_node *at, const char *advice)
{
    pgmb_error refusal;
    pgmb_error_format(&refusal, in->source->name, at->line, "%s; %s", in->err->message, advice);
    in->model->refusal =
        pgmb_arena_text(&in->model->arena, refusal.message, strlen(refusal.message));
    return in->model->refusal ? PGMB_OK : pgmb_fail_memory(in->err);
}

/* Finds an entry by its flat index, whether the table is written flat or nested. */
static pgmb_yaml_node *entry_at(const pgmb_yaml_reader *in, pgmb_yaml_node *table, size_t n_entries,
                                size_t index)
{
    while (table->kind == PGMB_YAML_LIST) {
        n_entries /= table->count;
        table = pgmb_yaml_child(in, table, index / n_entries);
        index %= n_entries;
    }
    return table;
}

static pgmb_status check_rows(const pgmb_yaml_reader *in, pgmb_yaml_node *factors)
{
    const pgmb_model *model = in->model;
    uint32_t stray = pgmb_first_stray_table(model);
    if (stray == PGMB_NONE)
        return PGMB_OK;
    const pgmb_factor *table = &model->factors[stray];
    size_t row = pgmb_first_stray_row(model, table);
    pgmb_error_format(in->err, NULL, 0, "the probabilities of %s sum to %g, not 1",
                      pgmb_label_row(model, table, row).text, pgmb_row_sum(model, table, row));
    pgmb_yaml_node *entries = pgmb_yaml_table_of(in, pgmb_yaml_child(in, factors, stray));
    return refuse(in, entry_at(in, entries, table->n_entries, row * pgmb_row_length(model, table)),
                  "a table of other weights goes under 'scope'");
}

static pgmb_status check_structure(const pgmb_yaml_reader *in, pgmb_yaml_node *variables,
                                   pgmb_yaml_node *factors)
{
    pgmb_dag dag = {0};
    pgmb_arena arena = {0};
    pgmb_status status = pgmb_dag_build(&dag, in->model, &arena, in->err);
    pgmb_arena_free(&arena);
    if (status != PGMB_ERROR)
        return status;
    pgmb_yaml_node *culprit = dag.faulty_factor == PGMB_NONE
                                  ? pgmb_yaml_child(in, variables, 2 * (size_t)dag.faulty_variable)
                                  : pgmb_yaml_child(in, factors, dag.faulty_factor);
    return refuse(in, culprit, "a model that is no Bayesian network has its tables under 'scope'");
}

pgmb_status pgmb_yaml_check_network(const pgmb_yaml_reader *in, pgmb_yaml_node *variables,
                                    pgmb_yaml_node *factors)
{
    if (!in->model->variable_names)
        return pgmb_remark_on_stray_table(in->model, in->err);
    if (pgmb_is_all_conditional(in->model)) {
        PGMB_TRY(pgmb_add_missing_roots(in->source, in->model, in->err));
        PGMB_TRY(check_structure(in, variables, factors));
    }
    return in->model->refusal || in->source->training ? PGMB_OK : check_rows(in, factors);
}
