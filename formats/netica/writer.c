#include "formats/netica/writer.h"

#include "formats/common/bayesian/export.h"
#include "model/limits.h"

#include <string.h>

static bool is_identifier(const char *name)
{
    return strspn(name, PGMB_LETTERS) > 0 && name[strspn(name, PGMB_WORD_BYTES)] == '\0';
}

static bool has_identifiers(const pgmb_export *out, uint32_t variable)
{
    for (uint32_t s = 0; s < out->model->cardinalities[variable]; s++)
        if (!is_identifier(out->names.states[variable][s]))
            return false;
    return true;
}

/* States whose names Netica would refuse have them as titles, which may be any text. */
static void write_states(const pgmb_export *out, uint32_t variable)
{
    bool are_names = has_identifiers(out, variable);
    if (!are_names)
        pgmb_sink_printf(out->sink, "\tnumstates = %u;\n", out->model->cardinalities[variable]);
    pgmb_sink_text(out->sink, are_names ? "\tstates = (" : "\tstatetitles = (\"");
    pgmb_export_states(out, variable, are_names ? ", " : "\", \"");
    pgmb_sink_text(out->sink, are_names ? ");\n" : "\");\n");
}

static void repeat(pgmb_sink *sink, char byte, uint32_t count)
{
    while (count-- > 0)
        pgmb_sink_char(sink, byte);
}

/* Nested as the scope, with a line for each row. */
static void write_table(const pgmb_export *out, const pgmb_factor *table)
{
    pgmb_sink *sink = out->sink;
    size_t n_states = pgmb_row_length(out->model, table);
    uint32_t states[PGMB_MAX_ARITY] = {0};
    uint32_t n_brackets = table->arity;
    for (size_t first = 0; first < table->n_entries; first += n_states) {
        pgmb_sink_text(sink, first > 0 ? ",\n\t\t" : "\tprobs =\n\t\t");
        repeat(sink, ' ', table->arity - n_brackets);
        repeat(sink, '(', n_brackets);
        pgmb_sink_doubles(sink, table->table + first, n_states, ", ");
        n_brackets = 1 + pgmb_next_row(out->model, table, states);
        repeat(sink, ')', n_brackets);
    }
    pgmb_sink_text(sink, ";\n");
}

static void write_net(const pgmb_export *out)
{
    pgmb_sink *sink = out->sink;
    pgmb_sink_printf(sink, "// ~->[DNET-1]->~\n\nbnet %s {\n", out->names.network);
    for (uint32_t v = 0; v < out->model->n_variables; v++) {
        const pgmb_factor *table = &out->model->factors[out->dag.table_of[v]];
        pgmb_sink_text(sink, "\nnode ");
        pgmb_sink_text(sink, out->names.variables[v]);
        pgmb_sink_text(sink, " {\n\tkind = NATURE;\n\tdiscrete = TRUE;\n\tchance = CHANCE;\n");
        write_states(out, v);
        pgmb_sink_text(sink, "\tparents = (");
        pgmb_export_parents(out, table, ", ");
        pgmb_sink_text(sink, ");\n");
        write_table(out, table);
        pgmb_sink_text(sink, "\t};\n");
    }
    pgmb_sink_text(sink, "};\n");
}

pgmb_status pgmb_write_netica(const pgmb_model *model, const pgmb_write_options *options,
                              pgmb_sink *sink, pgmb_error *err)
{
    static const pgmb_name_rules rules = {
        .network = is_identifier, .variable = is_identifier, .state = pgmb_name_is_quotable};
    return pgmb_export_network(model, &rules, write_net, options, sink, err);
}
