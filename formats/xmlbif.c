/* XMLBIF 0.3, as JavaBayes, Weka, pgmpy and aGrUM write it. */
#include "base/error.h"
#include "formats/common/bayesian/export.h"
#include "formats/common/bayesian/xml.h"
#include "formats/common/registry.h"

#include <string.h>
#include <strings.h>

/* ---- Reading ---- */

static pgmb_status read_variable(pgmb_network *network, const pgmb_xml_element *variable)
{
    const pgmb_xml_element *name = NULL;
    PGMB_TRY(pgmb_xml_child(network, variable, "NAME", true, &name));
    pgmb_span text = pgmb_span_trim(name->text);
    if (*variable->key && strcasecmp(variable->key, "nature") != 0 &&
        strcasecmp(variable->key, "chance") != 0 && strcasecmp(variable->key, "discrete") != 0)
        return pgmb_network_fail(network, variable->at,
                                 "variable %s is of type %s; only 'nature' is supported",
                                 pgmb_quote(text.text, text.length).text,
                                 pgmb_quote(variable->key, strlen(variable->key)).text);
    for (const pgmb_xml_element *outcome = pgmb_xml_first(variable, "OUTCOME"); outcome;
         outcome = pgmb_xml_next(outcome))
        PGMB_TRY(pgmb_network_add_state(network, pgmb_span_trim(outcome->text), outcome->at));
    return pgmb_network_add_variable(network, text, variable->at);
}

static pgmb_status read_definition(pgmb_network *network, const pgmb_xml_element *definition)
{
    const pgmb_xml_element *child = NULL;
    const pgmb_xml_element *table = NULL;
    PGMB_TRY(pgmb_xml_child(network, definition, "FOR", true, &child));
    PGMB_TRY(pgmb_xml_child(network, definition, "TABLE", !network->source->training, &table));
    for (const pgmb_xml_element *given = pgmb_xml_first(definition, "GIVEN"); given;
         given = pgmb_xml_next(given))
        PGMB_TRY(pgmb_network_add_to_scope(network, pgmb_span_trim(given->text), given->at));
    PGMB_TRY(pgmb_network_add_to_scope(network, pgmb_span_trim(child->text), child->at));
    PGMB_TRY(pgmb_network_start_table(network, definition->at));
    pgmb_status status = table ? pgmb_xml_scan_table(network, table) : PGMB_ERROR;
    return pgmb_network_end_table(network, status, definition->at);
}

static pgmb_status read_document(pgmb_network *network, const pgmb_xml_element *root)
{
    const pgmb_xml_element *body = NULL;
    const pgmb_xml_element *name = NULL;
    PGMB_TRY(pgmb_xml_child(network, root, "NETWORK", true, &body));
    PGMB_TRY(pgmb_xml_child(network, body, "NAME", false, &name));
    if (name)
        PGMB_TRY(pgmb_network_set_name(network, pgmb_span_trim(name->text), name->at));
    const pgmb_xml_element *old_table = pgmb_xml_first(body, "PROBABILITY");
    if (old_table)
        return pgmb_network_fail(network, old_table->at,
                                 "<PROBABILITY> is from before XMLBIF 0.3, and is not supported");

    for (const pgmb_xml_element *variable = pgmb_xml_first(body, "VARIABLE"); variable;
         variable = pgmb_xml_next(variable))
        PGMB_TRY(read_variable(network, variable));
    for (const pgmb_xml_element *definition = pgmb_xml_first(body, "DEFINITION"); definition;
         definition = pgmb_xml_next(definition))
        PGMB_TRY(read_definition(network, definition));
    return PGMB_OK;
}

static const pgmb_xml_dialect dialect = {
    .root = "BIF", .key_attributes = {"TYPE"}, .read = read_document};

static int xmlbif_probe(const pgmb_source *source)
{
    return pgmb_xml_probe(&dialect, source);
}

static pgmb_status xmlbif_read(const pgmb_source *source, const pgmb_read_options *options,
                               pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return pgmb_xml_read(&dialect, source, model, err);
}

/* ---- Writing ---- */

/* Whether XML can hold the name, and it survives trimming. */
static bool is_text(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ')
            return false;
    return !pgmb_has_noncharacter(name) &&
           pgmb_span_trim((pgmb_span){name, length}).length == length;
}

static void write_element(pgmb_sink *sink, const char *opening, const char *text,
                          const char *closing)
{
    pgmb_sink_text(sink, opening);
    for (; *text; text++) {
        if (*text == '&')
            pgmb_sink_text(sink, "&amp;");
        else if (*text == '<')
            pgmb_sink_text(sink, "&lt;");
        else if (*text == '>')
            pgmb_sink_text(sink, "&gt;");
        else
            pgmb_sink_char(sink, *text);
    }
    pgmb_sink_text(sink, closing);
}

static void write_definition(const pgmb_export *out, const pgmb_factor *table)
{
    pgmb_sink *sink = out->sink;
    const char *const *names = out->names.variables;
    uint32_t n_states = out->model->cardinalities[pgmb_child_of(table)];
    write_element(sink, "<DEFINITION>\n  <FOR>", names[pgmb_child_of(table)], "</FOR>\n");
    for (uint32_t i = 0; i + 1 < table->arity; i++)
        write_element(sink, "  <GIVEN>", names[table->scope[i]], "</GIVEN>\n");
    pgmb_sink_text(sink, "  <TABLE>");
    for (size_t first = 0; first < table->n_entries; first += n_states) {
        pgmb_sink_text(sink, first == 0 ? "" : " \n    "); /* some readers split only at spaces */
        pgmb_sink_doubles(sink, table->table + first, n_states, " ");
    }
    pgmb_sink_text(sink, "</TABLE>\n</DEFINITION>\n");
}

static void write_network(const pgmb_export *out)
{
    const pgmb_model *model = out->model;
    pgmb_sink *sink = out->sink;
    pgmb_sink_text(sink, PGMB_XML_DECLARATION "<BIF VERSION=\"0.3\">\n<NETWORK>\n");
    write_element(sink, "<NAME>", out->names.network, "</NAME>\n");
    for (uint32_t v = 0; v < model->n_variables; v++) {
        write_element(sink, "<VARIABLE TYPE=\"nature\">\n  <NAME>", out->names.variables[v],
                      "</NAME>\n");
        for (uint32_t s = 0; s < model->cardinalities[v]; s++)
            write_element(sink, "  <OUTCOME>", out->names.states[v][s], "</OUTCOME>\n");
        pgmb_sink_text(sink, "</VARIABLE>\n");
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        write_definition(out, &model->factors[f]);
    pgmb_sink_text(sink, "</NETWORK>\n</BIF>\n");
}

static pgmb_status xmlbif_write(const pgmb_model *model, const pgmb_write_options *options,
                                pgmb_sink *sink, pgmb_error *err)
{
    static const pgmb_name_rules rules = {
        .network = is_text, .variable = is_text, .state = is_text};
    return pgmb_export_network(model, &rules, write_network, options, sink, err);
}

const pgmb_format pgmb_format_xmlbif = {
    .name = "xmlbif",
    .summary = "XML Bayesian Interchange Format",
    .suffixes = {".xmlbif", ".bifxml", ".xml"},
    .keeps = PGMB_KEEPS_NETWORK,
    .probe = xmlbif_probe,
    .read = xmlbif_read,
    .write = xmlbif_write,
};
