/* Drawings for Graphviz: a model's graph, or its clique tree. */
#include "formats/dot.h"

#include "base/error.h"
#include "formats/common/registry.h"
#include "io/sink.h"
#include "model/answer.h"
#include "model/model.h"

#include <stdlib.h>

/* Inside a quoted label, Graphviz reads both backslash escapes and HTML entities. */
static void write_escaped(pgmb_sink *sink, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            pgmb_sink_char(sink, '\\');
        if (*text == '&')
            pgmb_sink_text(sink, "&amp;");
        else if ((unsigned char)*text < ' ')
            pgmb_sink_char(sink, ' ');
        else
            pgmb_sink_char(sink, *text);
    }
}

static void write_variable(const pgmb_model *model, uint32_t variable, pgmb_sink *sink)
{
    if (model->variable_names)
        write_escaped(sink, model->variable_names[variable]);
    else
        pgmb_sink_unsigned(sink, variable);
}

static void open_graph(const pgmb_model *model, const char *kind, pgmb_sink *sink)
{
    pgmb_sink_printf(sink, "%s \"", kind);
    write_escaped(sink, model->name ? model->name : "model");
    pgmb_sink_text(sink, "\" {\n");
}

/* ---- The graph ---- */

void pgmb_dot_write_factor(const pgmb_model *model, uint32_t index, bool is_directed,
                           pgmb_sink *sink)
{
    const pgmb_factor *factor = &model->factors[index];
    const char *edge = is_directed ? "->" : "--";
    const char *line = is_directed ? " [dir=none]" : "";
    if (factor->is_conditional) {
        for (uint32_t i = 0; i + 1 < factor->arity; i++)
            pgmb_sink_printf(sink, "  v%u -> v%u;\n", factor->scope[i],
                             factor->scope[factor->arity - 1]);
    } else if (factor->arity == 2) {
        pgmb_sink_printf(sink, "  v%u %s v%u%s;\n", factor->scope[0], edge, factor->scope[1], line);
    } else if (factor->arity > 2) {
        pgmb_sink_printf(sink, "  f%u [shape=square, style=filled, width=0.15, label=\"\"];\n",
                         index);
        for (uint32_t i = 0; i < factor->arity; i++)
            pgmb_sink_printf(sink, "  f%u %s v%u%s;\n", index, edge, factor->scope[i], line);
    }
}

bool pgmb_dot_open(const pgmb_model *model, pgmb_sink *sink)
{
    bool is_directed = false;
    for (uint32_t f = 0; f < model->n_factors; f++)
        is_directed |= model->factors[f].is_conditional;
    open_graph(model, is_directed ? "digraph" : "graph", sink);
    return is_directed;
}

static void write_graph(const pgmb_model *model, pgmb_sink *sink)
{
    bool is_directed = pgmb_dot_open(model, sink);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_sink_printf(sink, "  v%u [label=\"", v);
        write_variable(model, v, sink);
        pgmb_sink_text(sink, "\"];\n");
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        pgmb_dot_write_factor(model, f, is_directed, sink);
    pgmb_sink_text(sink, "}\n");
}

/* ---- The clique tree ---- */

static void mark_scope(const pgmb_index_rows *scopes, size_t clique, bool *is_marked, bool value)
{
    for (size_t i = scopes->offsets[clique]; i < scopes->offsets[clique + 1]; i++)
        is_marked[scopes->values[i]] = value;
}

/* Labels a node or edge with the variables that two cliques share. `is_marked` is left clear. */
static void write_shared(const pgmb_model *model, const pgmb_index_rows *scopes, size_t clique,
                         size_t other, bool *is_marked, pgmb_sink *sink)
{
    const char *separator = "";
    mark_scope(scopes, other, is_marked, true);
    pgmb_sink_text(sink, " [label=\"");
    for (size_t i = scopes->offsets[clique]; i < scopes->offsets[clique + 1]; i++) {
        if (!is_marked[scopes->values[i]])
            continue;
        pgmb_sink_text(sink, separator);
        write_variable(model, scopes->values[i], sink);
        separator = ", ";
    }
    pgmb_sink_text(sink, "\"];\n");
    mark_scope(scopes, other, is_marked, false);
}

static pgmb_status write_clique_tree(const pgmb_model *model, const pgmb_clique_tree *tree,
                                     pgmb_sink *sink, pgmb_error *err)
{
    bool *is_marked = calloc((size_t)model->n_variables + 1, sizeof *is_marked);
    if (!is_marked)
        return pgmb_fail_memory(err);
    open_graph(model, "graph", sink);
    pgmb_sink_text(sink, "  node [shape=box, style=rounded];\n");
    for (size_t clique = 0; clique < tree->scopes.n_rows; clique++) {
        pgmb_sink_printf(sink, "  c%zu", clique);
        write_shared(model, &tree->scopes, clique, clique, is_marked, sink);
    }
    /* Each edge carries a message either way. */
    for (size_t m = 0; m < tree->messages.n_rows; m++) {
        const uint32_t *ends = tree->messages.values + tree->messages.offsets[m];
        if (ends[0] > ends[1])
            continue;
        pgmb_sink_printf(sink, "  c%u -- c%u", ends[0], ends[1]);
        write_shared(model, &tree->scopes, ends[0], ends[1], is_marked, sink);
    }
    pgmb_sink_text(sink, "}\n");
    free(is_marked);
    return PGMB_OK;
}

static pgmb_status dot_write(const pgmb_model *model, const pgmb_write_options *options,
                             pgmb_sink *sink, pgmb_error *err)
{
    if (options->clique_tree)
        return write_clique_tree(model, options->clique_tree, sink, err);
    write_graph(model, sink);
    return PGMB_OK;
}

const pgmb_format pgmb_format_dot = {
    .name = "dot",
    .summary = "Graphviz drawing of the graph or its clique tree",
    .suffixes = {".dot", ".gv"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_LOGS | PGMB_KEEPS_VARIABLE_NAMES | PGMB_KEEPS_SPARSE |
             PGMB_KEEPS_NOISY_MAX,
    .is_drawing = true,
    .write = dot_write,
};
