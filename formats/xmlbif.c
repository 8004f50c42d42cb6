/* XMLBIF 0.2 and 0.3, as JavaBayes, Weka, pgmpy and aGrUM write it. */
#include "base/error.h"
#include "formats/common/bayesian/export.h"
#include "formats/common/bayesian/xml.h"
#include "formats/common/registry.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* ---- Reading ---- */

static bool is_word(pgmb_span text, const char *word)
{
    return text.length == strlen(word) && strncasecmp(text.text, word, text.length) == 0;
}

/* Version 0.2 has the element TYPE for the attribute, and VALUE for OUTCOME. */
static pgmb_status read_variable(pgmb_network *network, const pgmb_xml_element *variable)
{
    const pgmb_xml_element *name = NULL;
    PGMB_TRY(pgmb_xml_child(network, variable, "NAME", true, &name));
    pgmb_span text = pgmb_span_trim(name->text);
    const pgmb_xml_element *type_element = *variable->key ? NULL : pgmb_xml_first(variable, "TYPE");
    pgmb_span type = type_element ? pgmb_span_trim(type_element->text)
                                  : (pgmb_span){variable->key, strlen(variable->key)};
    if (is_word(type, "utility"))
        return pgmb_network_drop_utility(network, text);
    if (type.length > 0 && !is_word(type, "nature") && !is_word(type, "chance") &&
        !is_word(type, "discrete"))
        return pgmb_network_fail(
            network, variable->at, "variable %s is of type %s; only 'nature' is supported",
            pgmb_quote(text.text, text.length).text, pgmb_quote(type.text, type.length).text);
    const pgmb_xml_element *state = pgmb_xml_first(variable, "OUTCOME");
    for (state = state ? state : pgmb_xml_first(variable, "VALUE"); state;
         state = pgmb_xml_next(state))
        PGMB_TRY(pgmb_network_add_state(network, pgmb_span_trim(state->text), state->at));
    return pgmb_network_add_variable(network, text, variable->at);
}

static pgmb_status scan_transposed(pgmb_network *network, pgmb_scanner *scanner, void *context)
{
    (void)context;
    return pgmb_network_scan_transposed(network, scanner, scanner->cursor);
}

static pgmb_status scan_row(pgmb_network *network, pgmb_scanner *scanner, void *row)
{
    return pgmb_network_scan_rows(network, scanner, *(size_t *)row, 1);
}

/* Reads the row of probabilities in an ENTRY or a DEFAULT element. */
static pgmb_status read_row(pgmb_network *network, const pgmb_xml_element *parent, size_t row)
{
    const pgmb_xml_element *table = NULL;
    PGMB_TRY(pgmb_xml_child(network, parent, "TABLE", true, &table));
    return pgmb_xml_scan(network, table, scan_row, &row);
}

static bool has_row(const pgmb_network *network, size_t row)
{
    return !isnan(network->entries[row * network->n_states]);
}

static pgmb_status read_entry(pgmb_network *network, const pgmb_xml_element *entry)
{
    const pgmb_model *model = network->model;
    const pgmb_xml_element *value = pgmb_xml_first(entry, "VALUE");
    size_t row = 0;
    uint32_t i = 0;
    for (; value && i + 1 < network->table.arity; i++, value = pgmb_xml_next(value)) {
        uint32_t parent = network->table.scope[i], state;
        pgmb_span name = pgmb_span_trim(value->text);
        if (pgmb_resolve_state(model, parent, name.text, name.length, &state, network->err) !=
            PGMB_OK)
            return pgmb_network_fail(network, value->at, "%s", network->err->message);
        row = row * model->cardinalities[parent] + state;
    }
    if (value || i + 1 < network->table.arity)
        return pgmb_network_fail(network, entry->at, "an <ENTRY> needs a <VALUE> for each <GIVEN>");
    if (has_row(network, row))
        return pgmb_network_fail(network, entry->at, "the probabilities of %s are given twice",
                                 pgmb_label_row(model, &network->table, row).text);
    return read_row(network, entry, row);
}

/* In version 0.2 a table may come as an ENTRY for some rows, and a DEFAULT for the others. */
static pgmb_status read_rows(pgmb_network *network, const pgmb_xml_element *definition)
{
    for (size_t row = 0; row < network->n_rows; row++)
        network->entries[row * network->n_states] = NAN;
    for (const pgmb_xml_element *entry = pgmb_xml_first(definition, "ENTRY"); entry;
         entry = pgmb_xml_next(entry))
        PGMB_TRY(read_entry(network, entry));
    const pgmb_xml_element *fallback = NULL;
    PGMB_TRY(pgmb_xml_child(network, definition, "DEFAULT", false, &fallback));
    const double *default_row = NULL;
    for (size_t row = 0; row < network->n_rows; row++) {
        double *entries = network->entries + row * network->n_states;
        if (has_row(network, row))
            continue;
        if (!fallback)
            return pgmb_network_fail(network, definition->at, "the probabilities of %s are missing",
                                     pgmb_label_row(network->model, &network->table, row).text);
        if (default_row)
            memcpy(entries, default_row, network->n_states * sizeof *entries);
        else
            PGMB_TRY(read_row(network, fallback, row));
        default_row = entries;
    }
    return PGMB_OK;
}

static pgmb_status read_table(pgmb_network *network, const pgmb_xml_element *definition,
                              bool is_transposed)
{
    bool has_rows = pgmb_xml_first(definition, "ENTRY") || pgmb_xml_first(definition, "DEFAULT");
    const pgmb_xml_element *table = NULL;
    PGMB_TRY(pgmb_xml_child(network, definition, "TABLE", !has_rows, &table));
    if (table && has_rows)
        return pgmb_network_fail(network, table->at, "a whole <TABLE> beside <ENTRY> or <DEFAULT>");
    if (has_rows)
        return read_rows(network, definition);
    return is_transposed ? pgmb_xml_scan(network, table, scan_transposed, NULL)
                         : pgmb_xml_scan_table(network, table);
}

static pgmb_status read_definition(pgmb_network *network, const pgmb_xml_element *definition,
                                   bool is_transposed)
{
    const pgmb_xml_element *child = NULL;
    PGMB_TRY(pgmb_xml_child(network, definition, "FOR", true, &child));
    if (pgmb_network_is_utility(network, pgmb_span_trim(child->text)))
        return PGMB_OK;
    for (const pgmb_xml_element *given = pgmb_xml_first(definition, "GIVEN"); given;
         given = pgmb_xml_next(given))
        PGMB_TRY(pgmb_network_add_to_scope(network, pgmb_span_trim(given->text), given->at));
    PGMB_TRY(pgmb_network_add_to_scope(network, pgmb_span_trim(child->text), child->at));
    PGMB_TRY(pgmb_network_start_table(network, definition->at));
    return pgmb_network_end_table(network, read_table(network, definition, is_transposed),
                                  definition->at);
}

static pgmb_status read_document(pgmb_network *network, const pgmb_xml_element *root)
{
    const pgmb_xml_element *body = root;
    const pgmb_xml_element *name = NULL;
    if (!pgmb_xml_is(root, "NETWORK"))
        PGMB_TRY(pgmb_xml_child(network, root, "NETWORK", true, &body));
    PGMB_TRY(pgmb_xml_child(network, body, "NAME", false, &name));
    if (name)
        PGMB_TRY(pgmb_network_set_name(network, pgmb_span_trim(name->text), name->at));
    for (const pgmb_xml_element *variable = pgmb_xml_first(body, "VARIABLE"); variable;
         variable = pgmb_xml_next(variable))
        PGMB_TRY(read_variable(network, variable));
    /* PROBABILITY is the DEFINITION of version 0.2, where a table has the child slowest. */
    bool may_be_old = strcmp(root->key, "0.3") != 0;
    for (const pgmb_xml_element *item = body->children; item; item = item->next) {
        bool is_probability = pgmb_xml_is(item, "PROBABILITY");
        if (is_probability || pgmb_xml_is(item, "DEFINITION"))
            PGMB_TRY(read_definition(network, item, is_probability && may_be_old));
    }
    return PGMB_OK;
}

static const pgmb_xml_dialect dialect = {
    .root = "BIF", .key_attributes = {"TYPE", "VERSION"}, .read = read_document};
static const pgmb_xml_dialect bare_dialect = {
    .root = "NETWORK", .key_attributes = {"TYPE"}, .read = read_document};

/* Many other kinds of document have the root NETWORK. */
static bool may_be_bare(const pgmb_source *source)
{
    return pgmb_xml_probe(&bare_dialect, source) && strcasestr(source->bytes, "<VARIABLE") &&
           strcasestr(source->bytes, "<FOR>");
}

static int xmlbif_probe(const pgmb_source *source)
{
    return pgmb_xml_probe(&dialect, source) || may_be_bare(source) ? PGMB_PROBE_CERTAIN
                                                                   : PGMB_PROBE_NO;
}

static pgmb_status xmlbif_read(const pgmb_source *source, const pgmb_read_options *options,
                               pgmb_model *model, pgmb_error *err)
{
    (void)options;
    pgmb_status status = pgmb_xml_read(&dialect, source, model, err);
    if (status == PGMB_NOT_A_MODEL && may_be_bare(source))
        return pgmb_xml_read(&bare_dialect, source, model, err);
    return status;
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
