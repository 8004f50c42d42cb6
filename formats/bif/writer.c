#include "formats/bif/writer.h"

#include "formats/common/bayesian/export.h"
#include "model/limits.h"

#include <string.h>

/* Few programs read quoted names, so only what would not read back as one word gets quotes. */
static bool is_word(const char *name)
{
    return !strpbrk(name, " \t\n\v\f\r,(){};|[]") && !strstr(name, "//") && !strstr(name, "/*");
}

static bool has_no_quote(const char *name)
{
    return !strchr(name, '"');
}

/* The programs that read quotes around a network's name are stricter about its words. */
static bool is_identifier(const char *name)
{
    static const char *const keywords[] = {"network",  "variable", "probability",
                                           "property", "type",     "discrete",
                                           "default",  "table",    NULL};
    return pgmb_name_is_identifier(name, PGMB_WORD_BYTES ".-", keywords);
}

static void write_table(const pgmb_export *out, const pgmb_factor *table)
{
    pgmb_sink *sink = out->sink;
    uint32_t n_parents = table->arity - 1;
    uint32_t n_states = out->model->cardinalities[pgmb_child_of(table)];
    pgmb_sink_text(sink, "probability ");
    pgmb_export_family(out, table, ", ");
    pgmb_sink_text(sink, " {\n");

    uint32_t states[PGMB_MAX_ARITY] = {0};
    for (size_t first = 0; first < table->n_entries; first += n_states) {
        for (uint32_t i = 0; i < n_parents; i++) {
            pgmb_sink_text(sink, i == 0 ? "  (" : ", ");
            pgmb_sink_text(sink, out->names.states[table->scope[i]][states[i]]);
        }
        pgmb_sink_text(sink, n_parents > 0 ? ") " : "  table ");
        pgmb_sink_doubles(sink, table->table + first, n_states, ", ");
        pgmb_sink_text(sink, ";\n");
        pgmb_next_row(out->model, table, states);
    }
    pgmb_sink_text(sink, "}\n");
}

static void write_network(const pgmb_export *out)
{
    const pgmb_model *model = out->model;
    const char *quote = is_identifier(out->names.network) ? "" : "\"";
    pgmb_sink_printf(out->sink, "network %s%s%s {\n}\n", quote, out->names.network, quote);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_sink_printf(out->sink, "variable %s {\n  type discrete [ %u ] { ",
                         out->names.variables[v], model->cardinalities[v]);
        pgmb_export_states(out, v, ", ");
        pgmb_sink_text(out->sink, " };\n}\n");
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        write_table(out, &model->factors[f]);
}

pgmb_status pgmb_write_bif(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err)
{
    static const pgmb_name_rules rules = {.network = has_no_quote,
                                          .variable = has_no_quote,
                                          .state = has_no_quote,
                                          .is_bare = is_word};
    return pgmb_export_network(model, &rules, write_network, options, sink, err);
}
