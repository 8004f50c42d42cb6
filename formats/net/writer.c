#include "formats/net/writer.h"

#include "formats/common/bayesian/export.h"
#include "model/limits.h"

#include <string.h>

static bool is_identifier(const char *name)
{
    static const char *const keywords[] = {
        "net",      "node",  "potential", "discrete", "continuous", "decision", "utility",
        "function", "class", "instance",  "temporal", "states",     "data",     NULL};
    return pgmb_name_is_identifier(name, PGMB_WORD_BYTES, keywords);
}

static void write_repeated(pgmb_sink *sink, char byte, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        pgmb_sink_char(sink, byte);
}

static void write_potential(const pgmb_export *out, const pgmb_factor *table)
{
    pgmb_sink *sink = out->sink;
    uint32_t n_parents = table->arity - 1;
    uint32_t n_states = out->model->cardinalities[pgmb_child_of(table)];
    pgmb_sink_text(sink, "\npotential ");
    pgmb_export_family(out, table, " ");
    pgmb_sink_text(sink, "\n{\n  data = ");

    uint32_t states[PGMB_MAX_ARITY] = {0};
    uint32_t n_closed = n_parents;
    for (size_t first = 0; first < table->n_entries; first += n_states) {
        pgmb_sink_text(sink, first == 0 ? "" : "\n         ");
        write_repeated(sink, ' ', n_parents - n_closed);
        write_repeated(sink, '(', n_closed + 1);
        pgmb_sink_doubles(sink, table->table + first, n_states, " ");
        n_closed = pgmb_next_row(out->model, table, states);
        write_repeated(sink, ')', n_closed + 1);
    }
    pgmb_sink_text(sink, ";\n}\n");
}

static void write_network(const pgmb_export *out)
{
    const pgmb_model *model = out->model;
    pgmb_sink_text(out->sink, "net\n{\n");
    if (model->name)
        pgmb_sink_printf(out->sink, "  name = \"%s\";\n", out->names.network);
    pgmb_sink_text(out->sink, "}\n");
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_sink_printf(out->sink, "\nnode %s\n{\n  states = ( \"", out->names.variables[v]);
        pgmb_export_states(out, v, "\" \"");
        pgmb_sink_text(out->sink, "\" );\n}\n");
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        write_potential(out, &model->factors[f]);
}

pgmb_status pgmb_write_net(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err)
{
    static const pgmb_name_rules rules = {.network = pgmb_name_is_quotable,
                                          .variable = is_identifier,
                                          .state = pgmb_name_is_quotable};
    return pgmb_export_network(model, &rules, write_network, options, sink, err);
}
