/* Text in other encodings than UTF-8, converted by iconv.
 *
 * A byte order mark decides the encoding. Without one, text that is well-formed UTF-8 stays as it
 * is, whatever was asked for: other text almost never looks like that by chance, and one option
 * can then serve a mixture of files. */
#ifndef PGMB_IO_ENCODING_H
#define PGMB_IO_ENCODING_H

#include "io/sink.h"

#include <iconv.h>

/* Fails, naming the option, unless iconv knows the name. */
pgmb_status pgmb_check_encoding(const char *encoding, pgmb_error *err);
/* Whether the text starts with the byte order mark of UTF-16 or UTF-32. */
bool pgmb_has_wide_mark(const char *text, size_t size);

enum {
    PGMB_ENCODING_NAME_SIZE = 64
};

/* The name in the <?xml version="1.0" encoding="NAME"?> that starts here; NULL for UTF-8. */
const char *pgmb_xml_encoding(const char *start, char name[PGMB_ENCODING_NAME_SIZE]);

/* Converts a text piece by piece. Set the first two members and zero the rest. */
typedef struct pgmb_recoder {
    const char *name;     /* of the file, for messages */
    const char *encoding; /* NULL for UTF-8 */
    bool has_started, is_decided;
    iconv_t converter; /* or NULL */
    size_t n_lines;    /* that are complete */
    pgmb_sink rest;    /* the start of a character that the last piece cut */
    pgmb_sink utf8;
} pgmb_recoder;

/* The piece has a NUL after it, and only the last may have fewer than four bytes. Replaces it by
 * its UTF-8, which also has a NUL after it, and lasts until the next call. */
pgmb_status pgmb_recode(pgmb_recoder *recoder, const char **piece, size_t *size, bool is_last,
                        pgmb_error *err);
void pgmb_recoder_free(pgmb_recoder *recoder);

#endif
