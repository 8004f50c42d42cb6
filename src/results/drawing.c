/* Results for Graphviz: each record is its model's graph, with a bar for each state. */
#include "formats/dot.h"
#include "io/escape.h"
#include "model/conditional.h"
#include "results/format.h"
#include "results/grid.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    BAR_WIDTH = 64, /* in points */
    BAR_HEIGHT = 10,
    PER_MILLE = 1000
};

typedef enum role {
    INFERRED,
    OBSERVED,
    WEIGHED,
    SET
} role;

/* The words make the drawing readable without its colours. */
static const struct {
    const char *note;
    const char *heading_colour;
    const char *bar_colour;
} LOOKS[] = {
    [INFERRED] = {NULL, "#dfe8f3", "#3b6ea5"},
    [OBSERVED] = {"observed", "#fbd9a5", "#c97a00"},
    [WEIGHED] = {"soft evidence", "#fdeed6", "#c97a00"},
    [SET] = {"do", "#cde9d3", "#2e8547"},
};

static const char EMPTY_BAR_COLOUR[] = "#ececec";

typedef struct node {
    role role;
    uint32_t state;         /* if it is observed or set */
    const double *marginal; /* or NULL */
} node;

static void put_text(pgmb_sink *out, pgmb_caption caption)
{
    if (caption.name)
        pgmb_write_escaped(out, caption.name, PGMB_ESCAPE_GRAPHVIZ);
    else
        pgmb_write_caption(out, caption);
}

static void fix_nodes(node *nodes, pgmb_evidence evidence, role as)
{
    for (size_t i = 0; i < evidence.count; i++)
        nodes[evidence.observations[i].variable] = (node){as, evidence.observations[i].state, NULL};
}

/* The record is fresh from its model, so that all of its indices are in range. */
static void describe_nodes(const pgmb_record *record, node *nodes)
{
    pgmb_reals weights;
    for (size_t row = 0; row < record->likelihoods.n_rows; row++)
        nodes[pgmb_record_likelihood(record, row, &weights)].role = WEIGHED;
    fix_nodes(nodes, record->evidence, OBSERVED);
    fix_nodes(nodes, record->interventions, SET);
    pgmb_real_rows marginals = record->answer.marginals;
    for (size_t row = 0; row < marginals.n_rows; row++)
        nodes[pgmb_query_variable(record, row)].marginal =
            marginals.values + marginals.offsets[row];
}

/* Rounding never makes a state look impossible or certain. */
static void put_percentage(pgmb_sink *out, double probability, int per_mille)
{
    if (per_mille == 0 && probability > 0)
        pgmb_sink_text(out, "&lt;0.1%");
    else if (per_mille == PER_MILLE && probability < 1)
        pgmb_sink_text(out, "&gt;99.9%");
    else
        pgmb_sink_printf(out, "%d.%d%%", per_mille / 10, per_mille % 10);
}

static void put_bar(pgmb_sink *out, pgmb_caption state, double probability, const char *colour)
{
    int per_mille = (int)lround(probability * PER_MILLE);
    pgmb_sink_text(out, "    <tr><td align=\"right\">");
    put_text(out, state);
    pgmb_sink_printf(out, "</td><td fixedsize=\"true\" width=\"%d\" height=\"%d\" bgcolor=\"",
                     BAR_WIDTH, BAR_HEIGHT);
    if (per_mille == 0 || per_mille == PER_MILLE)
        pgmb_sink_text(out, per_mille == 0 ? EMPTY_BAR_COLOUR : colour);
    else
        pgmb_sink_printf(out, "%s;0.%03d:%s", colour, per_mille, EMPTY_BAR_COLOUR);
    pgmb_sink_text(out, "\"></td><td align=\"right\">");
    put_percentage(out, probability, per_mille);
    pgmb_sink_text(out, "</td></tr>\n");
}

static void put_node(pgmb_sink *out, const pgmb_record *record, uint32_t variable, node shown)
{
    pgmb_sink_printf(out,
                     "  v%u [label=<<table border=\"1\" cellborder=\"0\" cellspacing=\"0\" "
                     "cellpadding=\"3\" color=\"#808080\">\n"
                     "    <tr><td colspan=\"3\" bgcolor=\"%s\"><b>",
                     variable, LOOKS[shown.role].heading_colour);
    put_text(out, pgmb_variable_caption(record, variable));
    pgmb_sink_text(out, "</b>");
    if (LOOKS[shown.role].note)
        pgmb_sink_printf(out, "<br/><i>%s</i>", LOOKS[shown.role].note);
    pgmb_sink_text(out, "</td></tr>\n");
    bool has_bars = shown.marginal || shown.role == OBSERVED || shown.role == SET;
    for (uint32_t s = 0; has_bars && s < record->graph->cardinalities[variable]; s++)
        put_bar(out, pgmb_state_caption(record, variable, s),
                shown.marginal ? shown.marginal[s] : s == shown.state,
                LOOKS[shown.role].bar_colour);
    pgmb_sink_text(out, "  </table>>];\n");
}

/* A lone case that has an exact answer needs none. */
static void put_title(pgmb_sink *out, const pgmb_record *record)
{
    const pgmb_answer *answer = &record->answer;
    if (answer->status == PGMB_OK && record->run.n_cases <= 1 && !record->id)
        return;
    pgmb_sink_text(out, "  label=<");
    put_text(out, (pgmb_caption){record->model, 0});
    pgmb_sink_printf(out, ", case %" PRIu64 " ", record->case_index);
    if (record->id && *record->id) {
        pgmb_sink_char(out, '(');
        put_text(out, (pgmb_caption){record->id, 0});
        pgmb_sink_text(out, ") ");
    }
    if (answer->status != PGMB_OK) {
        pgmb_sink_printf(out, "<br/><b>%s</b> ", pgmb_status_name(answer->status));
        put_text(out, (pgmb_caption){answer->message, PGMB_NO_CAPTION});
    }
    pgmb_sink_text(out, ">;\n");
}

static void put_graph(pgmb_sink *out, const pgmb_record *record, bool is_directed)
{
    const pgmb_model *model = record->graph;
    node *nodes = calloc((size_t)model->n_variables + 1, sizeof *nodes);
    if (!nodes) {
        out->failure = ENOMEM;
        return;
    }
    describe_nodes(record, nodes);
    for (uint32_t v = 0; v < model->n_variables; v++)
        put_node(out, record, v, nodes[v]);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        if (!factor->is_conditional || nodes[pgmb_child_of(factor)].role != SET)
            pgmb_dot_write_factor(model, f, is_directed, out);
    }
    free(nodes);
}

static void render_drawing(const pgmb_render *render, const pgmb_record *records, size_t count)
{
    static const pgmb_model unread;
    pgmb_sink *out = render->out;
    for (const pgmb_record *record = records; record < records + count; record++) {
        bool is_directed = pgmb_dot_open(record->graph ? record->graph : &unread, out);
        pgmb_sink_text(out, "  graph [fontname=\"Helvetica\", fontsize=11, labelloc=t];\n"
                            "  node [fontname=\"Helvetica\", fontsize=11, shape=plain];\n"
                            "  edge [color=\"#606060\"];\n");
        put_title(out, record);
        if (record->graph)
            put_graph(out, record, is_directed);
        pgmb_sink_text(out, "}\n");
    }
}

const pgmb_result_format pgmb_results_dot = {
    .name = "dot",
    .suffixes = {".dot", ".gv"},
    .render = render_drawing,
};
