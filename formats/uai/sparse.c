#include "formats/uai/sparse.h"

#include "formats/common/exceptions.h"

/* Only a full table can be conditional. A larger one stays sparse, and is used as written. */
static const double LARGEST_EXPANDED_CONDITIONAL = 1 << 20;

static pgmb_status read_tuple(pgmb_scanner *scanner, pgmb_tuples *tuples, const pgmb_model *model)
{
    uint32_t *states = pgmb_tuples_next(tuples);
    if (!states)
        return pgmb_fail_memory(scanner->err);
    for (size_t i = 0; i < tuples->scope.count; i++)
        PGMB_TRY(pgmb_scan_u32(scanner, "a state", model->cardinalities[tuples->scope.items[i]] - 1,
                               &states[i]));
    double entry = 0;
    PGMB_TRY(pgmb_scan_entries(scanner, 1, false, &entry));
    pgmb_tuples_add(tuples, entry, scanner->token.text);
    return PGMB_OK;
}

static bool stays_conditional(const pgmb_model *model, const pgmb_factor *heading, size_t n_tuples)
{
    if (!heading->is_conditional || heading->arity > PGMB_MAX_ARITY)
        return false;
    return pgmb_is_best_dense(model, heading->scope, heading->arity, n_tuples) ||
           pgmb_full_entries(model, heading->scope, heading->arity) <= LARGEST_EXPANDED_CONDITIONAL;
}

pgmb_status pgmb_read_sparse_table(pgmb_scanner *scanner, const pgmb_factor *heading,
                                   pgmb_tuples *tuples, pgmb_model *model)
{
    pgmb_tuples_clear(tuples);
    for (uint32_t i = 0; i < heading->arity; i++)
        if (!pgmb_array_push(&tuples->scope, heading->scope[i]))
            return pgmb_fail_memory(scanner->err);
    uint64_t count = 0;
    PGMB_TRY(pgmb_scan_entries(scanner, 1, false, &tuples->default_entry));
    PGMB_TRY(pgmb_scan_unsigned(scanner, "a number of tuples", UINT64_MAX, &count));
    const char *at = scanner->token.text;
    for (uint64_t t = 0; t < count; t++)
        PGMB_TRY(read_tuple(scanner, tuples, model));
    if (!stays_conditional(model, heading, count))
        return pgmb_tuples_add_factor(scanner, tuples, at, model);

    pgmb_factor table;
    PGMB_TRY(pgmb_tuples_expand(scanner, tuples, at, model, &table));
    table.is_conditional = true;
    return pgmb_scan_locate(scanner, at, pgmb_model_adopt_factor(model, &table, scanner->err));
}

void pgmb_write_sparse_table(const pgmb_model *model, uint32_t factor, pgmb_sink *sink)
{
    pgmb_exceptions walk;
    pgmb_exceptions_start(&walk, model, factor, pgmb_usual_entry(model, factor));
    pgmb_sink_char(sink, '\n');
    pgmb_sink_double(sink, walk.default_entry);
    pgmb_sink_char(sink, ' ');
    pgmb_sink_unsigned(sink, pgmb_exceptions_count(&walk));
    pgmb_sink_char(sink, '\n');
    while (pgmb_exceptions_next(&walk)) {
        for (uint32_t i = 0; i < walk.factor->arity; i++) {
            pgmb_sink_unsigned(sink, walk.states[i]);
            pgmb_sink_char(sink, ' ');
        }
        pgmb_sink_double(sink, walk.entry);
        pgmb_sink_char(sink, '\n');
    }
}
