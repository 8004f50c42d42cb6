/* GeNIe's and SMILE's XDSL: chance nodes given by a table, by resulting states or as a noisy-max.
 */
#include "base/error.h"
#include "formats/common/bayesian/export.h"
#include "formats/common/bayesian/xml.h"
#include "formats/common/registry.h"
#include "formats/common/remarks.h"
#include "formats/common/table_views.h"
#include "formats/common/tables.h"
#include "formats/xdsl/noisy_max.h"
#include "io/numbers.h"

#include <stdlib.h>
#include <string.h>

/* GeNIe needs parents before their children, but evidence and results go by a variable's index.
 * Where the two orders differ, each node keeps its index in a user property of this name. */
#define INDEX_PROPERTY "pgm_batch_index"

/* ---- Reading ---- */

static pgmb_span id_of(const pgmb_xml_element *element)
{
    return pgmb_span_trim((pgmb_span){element->key, strlen(element->key)});
}

/* The last two combine other utilities. */
static bool is_utility(const pgmb_xml_element *node)
{
    return pgmb_xml_is(node, "utility") || pgmb_xml_is(node, "mau") || pgmb_xml_is(node, "maux");
}

static pgmb_status declare_node(pgmb_network *network, const pgmb_xml_element *node)
{
    pgmb_span id = id_of(node);
    if (is_utility(node))
        return pgmb_network_drop_utility(network, id);
    if (!pgmb_xml_is(node, "cpt") && !pgmb_xml_is(node, "deterministic") &&
        !pgmb_xml_is(node, "noisymax"))
        return pgmb_network_fail(
            network, node->at,
            "node %s is of kind %s; only cpt, deterministic and noisymax are supported",
            pgmb_quote(id.text, id.length).text, pgmb_quote(node->name, strlen(node->name)).text);
    for (const pgmb_xml_element *state = pgmb_xml_first(node, "state"); state;
         state = pgmb_xml_next(state))
        PGMB_TRY(pgmb_network_add_state(network, id_of(state), state->at));
    return pgmb_network_add_variable(network, id, node->at);
}

static pgmb_status scan_resulting_states(pgmb_network *network, pgmb_scanner *scanner,
                                         void *context)
{
    (void)context;
    uint32_t child = pgmb_child_of(&network->table);
    for (size_t row = 0; row < network->n_rows; row++) {
        PGMB_TRY(pgmb_scan(scanner));
        if (scanner->token.kind == PGMB_TOKEN_END)
            return pgmb_scan_fail(scanner, "the resulting state of %s is missing",
                                  pgmb_label_row(network->model, &network->table, row).text);
        uint32_t result = 0;
        PGMB_TRY(pgmb_resolve_state(network->model, child, scanner->token.text,
                                    scanner->token.length, &result, scanner->err));
        for (uint32_t s = 0; s < network->n_states; s++)
            network->entries[row * network->n_states + s] = s == result;
    }
    if (pgmb_scan_peek(scanner))
        return pgmb_scan_fail(scanner, "%s has more than the %zu resulting states that it needs",
                              pgmb_variable_label(network->model, child).text, network->n_rows);
    return PGMB_OK;
}

static pgmb_status read_entries(pgmb_network *network, const pgmb_xml_element *node)
{
    const pgmb_xml_element *list = NULL;
    if (pgmb_xml_is(node, "cpt")) {
        PGMB_TRY(pgmb_xml_child(network, node, "probabilities", true, &list));
        return pgmb_xml_scan_table(network, list);
    }
    PGMB_TRY(pgmb_xml_child(network, node, "resultingstates", true, &list));
    return pgmb_xml_scan(network, list, scan_resulting_states, NULL);
}

static pgmb_status read_parents(pgmb_network *network, const pgmb_xml_element *parents)
{
    const char *const spaces = " \t\r\n";
    for (const char *id = pgmb_span_trim(parents->text).text; *id; id += strspn(id, spaces)) {
        size_t length = strcspn(id, spaces);
        PGMB_TRY(pgmb_network_add_to_scope(network, (pgmb_span){id, length}, parents->at));
        id += length;
    }
    return PGMB_OK;
}

/* aGrUM lists a node's parents with the fastest first, where GeNIe has it last. */
static bool is_from_agrum(const pgmb_xml_element *root)
{
    const pgmb_xml_element *extensions = pgmb_xml_first(root, "extensions");
    const pgmb_xml_element *genie = extensions ? pgmb_xml_first(extensions, "genie") : NULL;
    return genie && strncmp(genie->key, "aGrUM", strlen("aGrUM")) == 0;
}

static pgmb_status reverse_parents(pgmb_network *network)
{
    pgmb_reverse_scope(network->scope.items, network->scope.count);
    if (network->scope.count < 2 || network->model->remark)
        return PGMB_OK;
    return pgmb_add_remark(
        network->model, network->err,
        "aGrUM wrote this file, so each node's parents are read in the reverse of GeNIe's order");
}

static pgmb_status read_table(pgmb_network *network, const pgmb_xml_element *node, bool is_reversed)
{
    const pgmb_xml_element *parents = NULL;
    PGMB_TRY(pgmb_xml_child(network, node, "parents", false, &parents));
    if (parents)
        PGMB_TRY(read_parents(network, parents));
    if (is_reversed)
        PGMB_TRY(reverse_parents(network));
    PGMB_TRY(pgmb_network_add_to_scope(network, id_of(node), node->at));
    if (pgmb_xml_is(node, "noisymax"))
        return pgmb_xdsl_read_noisy_max(network, node);
    PGMB_TRY(pgmb_network_start_table(network, node->at));
    return pgmb_network_end_table(network, read_entries(network, node), node->at);
}

/* UINT64_MAX if it has none. */
static uint64_t stored_index(const pgmb_xml_element *node)
{
    for (const pgmb_xml_element *property = pgmb_xml_first(node, "property"); property;
         property = pgmb_xml_next(property)) {
        pgmb_span text = pgmb_span_trim(property->text);
        uint64_t index = 0;
        if (strcmp(property->key, INDEX_PROPERTY) == 0 &&
            pgmb_parse_unsigned(text.text, text.length, &index) == PGMB_PARSED)
            return index;
    }
    return UINT64_MAX;
}

/* Fills a zeroed list by the stored indices or, unless each has its own, in the file's order. */
static void order_nodes(const pgmb_xml_element *first, const pgmb_xml_element **nodes, size_t count)
{
    const pgmb_xml_element *node = first;
    for (; node; node = node->next) {
        uint64_t index = stored_index(node);
        if (index >= count || nodes[index])
            break;
        nodes[index] = node;
    }
    if (!node)
        return;
    for (node = first; node; node = node->next)
        *nodes++ = node;
}

static pgmb_status read_document(pgmb_network *network, const pgmb_xml_element *root)
{
    const pgmb_xml_element *list = NULL;
    const pgmb_xml_element *dynamic = pgmb_xml_first(root, "dynamic");
    if (dynamic)
        return pgmb_network_fail(network, dynamic->at, "a dynamic network is not supported");
    PGMB_TRY(pgmb_xml_child(network, root, "nodes", true, &list));
    PGMB_TRY(pgmb_network_set_name(network, id_of(root), root->at));

    size_t count = 0;
    for (const pgmb_xml_element *node = list->children; node; node = node->next)
        count++;
    const pgmb_xml_element **nodes = (const pgmb_xml_element **)calloc(count + 1, sizeof *nodes);
    if (!nodes)
        return pgmb_fail_memory(network->err);
    order_nodes(list->children, nodes, count);
    pgmb_status status = PGMB_OK;
    for (size_t i = 0; nodes[i] && status == PGMB_OK; i++)
        status = declare_node(network, nodes[i]);
    bool is_reversed = is_from_agrum(root);
    for (size_t i = 0; nodes[i] && status == PGMB_OK; i++)
        if (!is_utility(nodes[i]))
            status = read_table(network, nodes[i], is_reversed);
    free((void *)nodes);
    return status;
}

static const pgmb_xml_dialect dialect = {
    .root = "smile", .key_attributes = {"id", "app"}, .read = read_document};

static int xdsl_probe(const pgmb_source *source)
{
    return pgmb_xml_probe(&dialect, source);
}

static pgmb_status xdsl_read(const pgmb_source *source, const pgmb_read_options *options,
                             pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return pgmb_xml_read(&dialect, source, model, err);
}

/* ---- Writing ---- */

/* Letters, digits and underscores, where anything beyond ASCII counts as a letter. */
static bool is_state_id(const char *name)
{
    for (const char *byte = name; *byte; byte++)
        if ((unsigned char)*byte < 0x80 && !strchr(PGMB_WORD_BYTES, *byte))
            return false;
    return !pgmb_has_noncharacter(name);
}

static bool is_id(const char *name)
{
    return strspn(name, PGMB_DIGITS "_") == 0 && is_state_id(name);
}

static void write_node(const pgmb_export *out, uint32_t variable, bool with_index)
{
    pgmb_sink *sink = out->sink;
    const pgmb_factor *table = &out->model->factors[out->dag.table_of[variable]];
    pgmb_noisy_max noisy;
    bool is_noisy = pgmb_model_noisy_max(out->model, out->dag.table_of[variable], &noisy);
    const char *kind = is_noisy ? "noisymax" : "cpt";
    pgmb_sink_printf(sink, "    <%s id=\"%s\">\n      <state id=\"", kind,
                     out->names.variables[variable]);
    pgmb_export_states(out, variable, "\" />\n      <state id=\"");
    pgmb_sink_text(sink, "\" />\n");
    if (table->arity > 1) {
        pgmb_sink_text(sink, "      <parents>");
        pgmb_export_parents(out, table, " ");
        pgmb_sink_text(sink, "</parents>\n");
    }
    if (is_noisy) {
        pgmb_xdsl_write_noisy_max(out->model, &noisy, sink);
    } else {
        pgmb_sink_text(sink, "      <probabilities>");
        pgmb_sink_doubles(sink, table->table, table->n_entries, " ");
        pgmb_sink_text(sink, "</probabilities>\n");
    }
    if (with_index)
        pgmb_sink_printf(sink, "      <property id=\"" INDEX_PROPERTY "\">%u</property>\n",
                         variable);
    pgmb_sink_printf(sink, "    </%s>\n", kind);
}

/* GeNIe draws only what has a position. We give it a grid, parents above or left of children. */
static void write_layout(const pgmb_export *out)
{
    const uint32_t width = 100;
    const uint32_t height = 50;
    const uint32_t gap = 40;
    uint32_t n_columns = (uint32_t)ceil(sqrt(out->model->n_variables));
    pgmb_sink_printf(out->sink,
                     "  <extensions>\n    <genie version=\"1.0\" app=\"pgm-batch\" name=\"%s\">\n",
                     out->names.network);
    for (uint32_t i = 0; i < out->model->n_variables; i++) {
        const char *id = out->names.variables[out->dag.order[i]];
        uint32_t left = gap + i % n_columns * (width + gap);
        uint32_t top = gap + i / n_columns * (height + gap);
        pgmb_sink_printf(out->sink,
                         "      <node id=\"%s\">\n"
                         "        <name>%s</name>\n"
                         "        <interior color=\"e5f6f7\" />\n"
                         "        <outline color=\"000080\" />\n"
                         "        <font color=\"000000\" name=\"Arial\" size=\"8\" />\n"
                         "        <position>%u %u %u %u</position>\n"
                         "      </node>\n",
                         id, id, left, top, left + width, top + height);
    }
    pgmb_sink_text(out->sink, "    </genie>\n  </extensions>\n");
}

static void write_network(const pgmb_export *out)
{
    uint32_t n_variables = out->model->n_variables;
    bool is_reordered = false;
    for (uint32_t i = 0; i < n_variables; i++)
        is_reordered |= out->dag.order[i] != i;
    pgmb_sink_printf(out->sink,
                     PGMB_XML_DECLARATION
                     "<smile version=\"1.0\" id=\"%s\" numsamples=\"1000\">\n  <nodes>\n",
                     out->names.network);
    for (uint32_t i = 0; i < n_variables; i++)
        write_node(out, out->dag.order[i], is_reordered);
    pgmb_sink_text(out->sink, "  </nodes>\n");
    write_layout(out);
    pgmb_sink_text(out->sink, "</smile>\n");
}

static pgmb_status xdsl_write(const pgmb_model *model, const pgmb_write_options *options,
                              pgmb_sink *sink, pgmb_error *err)
{
    static const pgmb_name_rules rules = {
        .network = is_id, .variable = is_id, .state = is_state_id};
    pgmb_model view = *model;
    pgmb_arena arena = {0};
    pgmb_status status =
        pgmb_xdsl_holds_noisy_max(model) ? PGMB_OK : pgmb_expand_tables(&view, 0, &arena, err);
    if (status == PGMB_OK)
        status = pgmb_export_network(&view, &rules, write_network, options, sink, err);
    pgmb_arena_free(&arena);
    return status;
}

const pgmb_format pgmb_format_xdsl = {
    .name = "xdsl",
    .summary = "GeNIe XDSL",
    .suffixes = {".xdsl"},
    .keeps = PGMB_KEEPS_NETWORK | PGMB_KEEPS_NOISY_MAX,
    .probe = xdsl_probe,
    .read = xdsl_read,
    .write = xdsl_write,
};
