#include "formats/common/bayesian/xml.h"

#include "base/error.h"
#include "base/option_name.h"
#include "base/utf8.h"
#include "io/encoding.h"
#include "io/source.h"
#include "model/limits.h"

#define XML_DTD /* expat.h declares its limits on entities only with this */
#include <expat.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    KEPT_LEVELS = 5,
    CHUNK_BYTES = 128 << 10,
    PROBED_BYTES = 64 << 10,
    /* Expat recurses once for each entity that refers to another. */
    MOST_ENTITIES = 1024,
    /* Expat goes through an element's declared attributes each time that it meets the element. */
    MOST_DECLARED_ATTRIBUTES = 64
};

/* Past its first 8 MiB. */
static const float MOST_AMPLIFICATION = 2;

typedef struct document {
    const pgmb_xml_dialect *dialect;
    const pgmb_source *source;
    pgmb_error *err;
    pgmb_status status;
    XML_Parser parser;
    const char *start; /* of what the parser is given */
    bool is_foreign;
    size_t depth; /* elements that are open */
    size_t n_entities;
    size_t n_declared_attributes;

    pgmb_arena arena;
    pgmb_xml_element *root;
    pgmb_xml_element **link[KEPT_LEVELS + 1]; /* where the next element of each level goes */
    pgmb_xml_element *leaf; /* the open element, until it turns out to have children */
    PGMB_ARRAY(char) text;
} document;

static const char *position(const document *doc)
{
    return doc->start + PGMB_MAX(XML_GetCurrentByteIndex(doc->parser), 0);
}

/* Expat may call a handler or two more before it stops. Our limits are no fault in a document of
 * some other kind. */
static void stop(document *doc, pgmb_status status)
{
    doc->status = doc->is_foreign ? PGMB_NOT_A_MODEL : status;
    XML_StopParser(doc->parser, XML_FALSE);
}

#define refuse(doc, ...)                                                                           \
    stop(doc, pgmb_source_fail((doc)->source, position(doc), (doc)->err, __VA_ARGS__))

static bool is_keeping(const document *doc)
{
    return doc->status == PGMB_OK && !doc->is_foreign && doc->depth <= KEPT_LEVELS;
}

static const char *find_key(const pgmb_xml_dialect *dialect, const char **attributes)
{
    for (size_t k = 0; k < PGMB_COUNT(dialect->key_attributes) && dialect->key_attributes[k]; k++)
        for (const char **pair = attributes; *pair; pair += 2)
            if (strcasecmp(pair[0], dialect->key_attributes[k]) == 0)
                return pair[1];
    return NULL;
}

/* NULL if memory runs out. */
static pgmb_xml_element *new_element(document *doc, const char *name, const char **attributes)
{
    const char *key = find_key(doc->dialect, attributes);
    pgmb_xml_element element = {.name = pgmb_arena_text(&doc->arena, name, strlen(name)),
                                .key = key ? pgmb_arena_text(&doc->arena, key, strlen(key)) : "",
                                .text = {"", 0},
                                .at = position(doc)};
    if (!element.name || !element.key)
        return NULL;
    return pgmb_arena_copy(&doc->arena, &element, 1, sizeof element);
}

static void check_size(document *doc)
{
    size_t memory_bytes = doc->source->memory_bytes;
    if (doc->depth > PGMB_MAX_NESTING)
        refuse(doc, "elements are nested deeper than the limit of %zu", PGMB_MAX_NESTING);
    else if (doc->arena.total_bytes > PGMB_MAX_INFLATED_BYTES)
        refuse(doc, "the elements take more than the limit of %zu bytes", PGMB_MAX_INFLATED_BYTES);
    else if (memory_bytes > 0 && doc->arena.total_bytes > memory_bytes)
        stop(doc, pgmb_fail(doc->err, PGMB_TOO_LARGE,
                            "%s: the elements take more than the %zu bytes that a model may take; "
                            "raise %s",
                            doc->source->name, memory_bytes, pgmb_option_name("memory_bytes")));
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    (void)system_id, (void)public_id, (void)has_subset;
    document *doc = context;
    doc->is_foreign = strcasecmp(name, doc->dialect->root) != 0;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    document *doc = context;
    if (doc->depth++ == 0)
        doc->is_foreign = strcasecmp(name, doc->dialect->root) != 0;
    check_size(doc);
    if (!is_keeping(doc))
        return;

    pgmb_xml_element *element = new_element(doc, name, attributes);
    if (!element) {
        stop(doc, pgmb_fail_memory(doc->err));
        return;
    }
    *doc->link[doc->depth - 1] = element;
    doc->link[doc->depth - 1] = &element->next;
    doc->link[doc->depth] = &element->children;
    doc->leaf = element;
    doc->text.count = 0;
}

static void on_text(void *context, const char *text, int length)
{
    document *doc = context;
    if (!doc->leaf || !is_keeping(doc) || length == 0)
        return;
    size_t total = doc->text.count + (size_t)length;
    if (!pgmb_array_reserve(&doc->text, total)) {
        stop(doc, pgmb_fail_memory(doc->err));
        return;
    }
    memcpy(doc->text.items + doc->text.count, text, (size_t)length);
    doc->text.count = total;
}

/* Keeps a comment's line breaks, so that lines can be counted in the text around it. */
static void on_comment(void *context, const char *text)
{
    for (text = strchr(text, '\n'); text; text = strchr(text + 1, '\n'))
        on_text(context, text, 1);
}

static void on_end(void *context, const char *name)
{
    (void)name;
    document *doc = context;
    if (doc->leaf && is_keeping(doc) && doc->text.count > 0) {
        doc->leaf->text = (pgmb_span){
            pgmb_arena_text(&doc->arena, doc->text.items, doc->text.count), doc->text.count};
        if (!doc->leaf->text.text)
            stop(doc, pgmb_fail_memory(doc->err));
    }
    if (doc->depth-- <= KEPT_LEVELS)
        doc->leaf = NULL;
}

/* Expat would leave these out in silence, and a table would lose entries. */
static int on_external_entity(XML_Parser parser, const char *context, const char *base,
                              const char *system_id, const char *public_id)
{
    (void)context, (void)base, (void)public_id;
    document *doc = XML_GetUserData(parser);
    if (!doc->is_foreign)
        refuse(doc, "the external entity %s is not loaded",
               pgmb_quote(system_id, strlen(system_id)).text);
    return XML_STATUS_OK;
}

static void on_skipped_entity(void *context, const char *name, int is_parameter)
{
    document *doc = context;
    if (!doc->is_foreign && !is_parameter)
        refuse(doc, "the entity %s is not defined in this file",
               pgmb_quote(name, strlen(name)).text);
}

static void on_entity(void *context, const char *name, int is_parameter, const char *value,
                      int length, const char *base, const char *system_id, const char *public_id,
                      const char *notation)
{
    (void)name, (void)is_parameter, (void)value, (void)length;
    (void)base, (void)system_id, (void)public_id, (void)notation;
    document *doc = context;
    if (++doc->n_entities > MOST_ENTITIES)
        refuse(doc, "more entities than the limit of %d", MOST_ENTITIES);
}

static void on_attribute(void *context, const char *element, const char *name, const char *type,
                         const char *default_value, int is_required)
{
    (void)element, (void)name, (void)type, (void)default_value, (void)is_required;
    document *doc = context;
    if (++doc->n_declared_attributes > MOST_DECLARED_ATTRIBUTES)
        refuse(doc, "more declared attributes than the limit of %d", MOST_DECLARED_ATTRIBUTES);
}

static void configure(document *doc)
{
    XML_SetUserData(doc->parser, doc);
    XML_SetElementHandler(doc->parser, on_start, on_end);
    XML_SetCharacterDataHandler(doc->parser, on_text);
    XML_SetCommentHandler(doc->parser, on_comment);
    XML_SetExternalEntityRefHandler(doc->parser, on_external_entity);
    XML_SetSkippedEntityHandler(doc->parser, on_skipped_entity);
    XML_SetStartDoctypeDeclHandler(doc->parser, on_doctype);
    XML_SetEntityDeclHandler(doc->parser, on_entity);
    XML_SetAttlistDeclHandler(doc->parser, on_attribute);
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(doc->parser, MOST_AMPLIFICATION);
}

static pgmb_status explain_failure(const document *doc)
{
    enum XML_Error code = XML_GetErrorCode(doc->parser);
    if (doc->status != PGMB_OK)
        return doc->status;
    if (code == XML_ERROR_NO_MEMORY)
        return pgmb_fail_memory(doc->err);
    const char *cause = XML_ErrorString(code);
    if (code == XML_ERROR_NO_ELEMENTS && doc->depth > 0)
        cause = "the file ends inside an element";
    if (code == XML_ERROR_INVALID_TOKEN && (unsigned char)*position(doc) >= PGMB_ASCII_END &&
        pgmb_utf8_length(position(doc)) == 0)
        return pgmb_source_fail(doc->source, position(doc), doc->err,
                                "the text is not UTF-8; give the file's encoding with %s",
                                pgmb_option_name("encoding"));
    return pgmb_source_fail(doc->source, position(doc), doc->err, "bad XML: %s", cause);
}

static pgmb_status parse(document *doc)
{
    const char *end = doc->source->bytes + doc->source->size;
    const char *next = doc->start;
    do {
        /* Expat reads an unfinished token again with each chunk: at least double it. */
        ptrdiff_t unfinished = next - position(doc);
        int size = (int)PGMB_MIN(end - next, PGMB_MAX(unfinished, CHUNK_BYTES));
        PGMB_TRY(pgmb_source_poll(doc->source, doc->err));
        if (XML_Parse(doc->parser, next, size, next + size == end) != XML_STATUS_OK)
            return explain_failure(doc);
        next += size;
    } while (next < end);
    if (!doc->is_foreign)
        return doc->status;
    pgmb_source_error(doc->source, NULL, doc->err, "not a model: the root element is not %s",
                      doc->dialect->root);
    return PGMB_NOT_A_MODEL;
}

/* XML allows nothing before its declaration, but pasted text often starts with a blank line. */
static const char *first_mark(const pgmb_source *source)
{
    return source->bytes + strspn(source->bytes, " \t\r\n");
}

/* Drafts of XML, which JavaBayes follows, had the declaration in capitals. */
static const char *parsed_start(const pgmb_source *source)
{
    const char *start = first_mark(source);
    const char *end = strncmp(start, "<?XML", strlen("<?XML")) == 0 ? strchr(start, '>') : NULL;
    return end ? end + 1 : start;
}

int pgmb_xml_probe(const pgmb_xml_dialect *dialect, const pgmb_source *source)
{
    const char *mark = first_mark(source);
    if (*mark != '<')
        return PGMB_PROBE_NO;
    const char *end = mark + strnlen(mark, PROBED_BYTES);
    for (; mark; mark = memchr(mark + 1, '<', (size_t)(end - mark - 1)))
        if (strncasecmp(mark + 1, dialect->root, strlen(dialect->root)) == 0)
            return PGMB_PROBE_CERTAIN;
    return PGMB_PROBE_NO;
}

static pgmb_status read_utf8(const pgmb_xml_dialect *dialect, const pgmb_source *source,
                             pgmb_model *model, pgmb_error *err)
{
    document doc = {.dialect = dialect,
                    .source = source,
                    .err = err,
                    .parser = XML_ParserCreate("UTF-8"),
                    .start = parsed_start(source),
                    .link = {&doc.root}};
    if (!doc.parser)
        return pgmb_fail_memory(err);
    configure(&doc);
    pgmb_status status = parse(&doc);
    XML_ParserFree(doc.parser);
    free(doc.text.items);

    pgmb_network network = {.source = source, .model = model, .err = err};
    if (status == PGMB_OK)
        status = dialect->read(&network, doc.root);
    pgmb_arena_free(&doc.arena);
    return pgmb_network_finish(&network, status);
}

pgmb_status pgmb_xml_read(const pgmb_xml_dialect *dialect, const pgmb_source *source,
                          pgmb_model *model, pgmb_error *err)
{
    char name[PGMB_ENCODING_NAME_SIZE];
    pgmb_input text = {.source = *source};
    pgmb_status status = pgmb_input_recode(&text, pgmb_xml_encoding(first_mark(source), name), err);
    if (status == PGMB_OK)
        status = read_utf8(dialect, &text.source, model, err);
    pgmb_input_close(&text);
    return status;
}

bool pgmb_xml_is(const pgmb_xml_element *element, const char *name)
{
    return strcasecmp(element->name, name) == 0;
}

static const pgmb_xml_element *find(const pgmb_xml_element *element, const char *name)
{
    while (element && !pgmb_xml_is(element, name))
        element = element->next;
    return element;
}

const pgmb_xml_element *pgmb_xml_first(const pgmb_xml_element *parent, const char *name)
{
    return find(parent->children, name);
}

const pgmb_xml_element *pgmb_xml_next(const pgmb_xml_element *element)
{
    return find(element->next, element->name);
}

pgmb_status pgmb_xml_child(const pgmb_network *network, const pgmb_xml_element *parent,
                           const char *name, bool is_required, const pgmb_xml_element **child)
{
    *child = pgmb_xml_first(parent, name);
    if (!*child && is_required)
        return pgmb_network_fail(network, parent->at, "this <%s> has no <%s>", parent->name, name);
    const pgmb_xml_element *second = *child ? pgmb_xml_next(*child) : NULL;
    if (second)
        return pgmb_network_fail(network, second->at, "a second <%s> in one <%s>", name,
                                 parent->name);
    return PGMB_OK;
}

pgmb_status pgmb_xml_scan(pgmb_network *network, const pgmb_xml_element *element,
                          pgmb_text_reader *read, void *context)
{
    static const pgmb_syntax syntax = {.separators = ","};
    /* With no name, its messages are bare causes. */
    const pgmb_source text = {.bytes = element->text.text,
                              .size = element->text.length,
                              .deadline = network->source->deadline};
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, &text, &syntax, network->err);
    PGMB_TRY(pgmb_source_poll(&text, network->err));
    pgmb_status status = read(network, &scanner, context);
    if (status != PGMB_ERROR)
        return status;
    size_t line = pgmb_source_line(network->source, element->at) +
                  pgmb_source_line(&text, scanner.token.text) - 1;
    return pgmb_fail_at(network->err, network->source->name, line, "%s", network->err->message);
}

static pgmb_status scan_all_rows(pgmb_network *network, pgmb_scanner *scanner, void *context)
{
    (void)context;
    return pgmb_network_scan_rows(network, scanner, 0, network->n_rows);
}

pgmb_status pgmb_xml_scan_table(pgmb_network *network, const pgmb_xml_element *element)
{
    return pgmb_xml_scan(network, element, scan_all_rows, NULL);
}

bool pgmb_has_noncharacter(const char *text)
{
    return strstr(text, "\xef\xbf\xbe") || strstr(text, "\xef\xbf\xbf");
}
