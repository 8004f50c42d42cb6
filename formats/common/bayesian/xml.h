/* XML through expat: the top of a document as a tree. Nothing outside the source is ever opened,
 * and entities may at most double a large document. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_XML_H
#define PGMB_FORMATS_COMMON_BAYESIAN_XML_H

#include "formats/common/bayesian/network.h"

/* Names and text are UTF-8, with entities decoded, and NUL-terminated. */
typedef struct pgmb_xml_element {
    const char *name;
    const char *key; /* the value of one of the dialect's key attributes, or "" */
    pgmb_span text;  /* of an element without children; not trimmed */
    const char *at;  /* in the source */
    struct pgmb_xml_element *children;
    struct pgmb_xml_element *next;
} pgmb_xml_element;

/* Names of elements and attributes match in any letter case. */
typedef struct pgmb_xml_dialect {
    const char *root;
    const char *key_attributes[2]; /* an element keeps the first of these that it has */
    /* Is given the root and four levels below it. */
    pgmb_status (*read)(pgmb_network *network, const pgmb_xml_element *root);
} pgmb_xml_dialect;

int pgmb_xml_probe(const pgmb_xml_dialect *dialect, const pgmb_source *source);
/* PGMB_NOT_A_MODEL for a well-formed document with another root. */
pgmb_status pgmb_xml_read(const pgmb_xml_dialect *dialect, const pgmb_source *source,
                          pgmb_model *model, pgmb_error *err);

bool pgmb_xml_is(const pgmb_xml_element *element, const char *name);
/* The first child with the name, and the next sibling with the same one; or NULL. */
const pgmb_xml_element *pgmb_xml_first(const pgmb_xml_element *parent, const char *name);
const pgmb_xml_element *pgmb_xml_next(const pgmb_xml_element *element);
/* The one child with the name. Fails if there are two, or none of one that is required. */
pgmb_status pgmb_xml_child(const pgmb_network *network, const pgmb_xml_element *parent,
                           const char *name, bool is_required, const pgmb_xml_element **child);

/* Has `read` scan an element's text, as words between spaces or commas, and gives its failure the
 * line of the scanner's token. */
typedef pgmb_status pgmb_text_reader(pgmb_network *network, pgmb_scanner *scanner, void *context);
pgmb_status pgmb_xml_scan(pgmb_network *network, const pgmb_xml_element *element,
                          pgmb_text_reader *read, void *context);
/* Fills the network's table from an element that lists all its rows. */
pgmb_status pgmb_xml_scan_table(pgmb_network *network, const pgmb_xml_element *element);

#define PGMB_XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

/* Whether it holds U+FFFE or U+FFFF, which are UTF-8 but not XML. */
bool pgmb_has_noncharacter(const char *text);

#endif
