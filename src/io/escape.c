#include "io/escape.h"

#include "base/utf8.h"
#include "io/numbers.h"

#include <ctype.h>
#include <string.h>

enum {
    DELETE = 0x7f
};

static const char *const replacements[][PGMB_ASCII_END] = {
    [PGMB_ESCAPE_JSON] = {['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\t'] = "\\t"},
    [PGMB_ESCAPE_CSV] = {['"'] = "\"\""},
    [PGMB_ESCAPE_LATEX] = {['#'] = "\\#",
                           ['$'] = "\\$",
                           ['%'] = "\\%",
                           ['&'] = "\\&",
                           ['_'] = "\\_",
                           ['{'] = "\\{",
                           ['}'] = "\\}",
                           ['*'] = "{*}",
                           ['['] = "{[}",
                           ['-'] = "-{}",
                           ['"'] = "\\texttt{\"}",
                           ['<'] = "\\textless{}",
                           ['>'] = "\\textgreater{}",
                           ['|'] = "\\textbar{}",
                           ['\\'] = "\\textbackslash{}",
                           ['^'] = "\\textasciicircum{}",
                           ['`'] = "\\textasciigrave{}",
                           ['~'] = "\\textasciitilde{}"},
    [PGMB_ESCAPE_GRAPHVIZ] =
        {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\\'] = "\\\\", [']'] = "&#93;"},
    [PGMB_ESCAPE_MARKUP] = {['"'] = "&quot;", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"},
};

/* How many bytes of the character that starts here are written as they are: all, or none. */
static size_t kept_length(const unsigned char *bytes, pgmb_escapes escapes)
{
    if (*bytes >= PGMB_ASCII_END)
        return pgmb_utf8_length((const char *)bytes);
    /* LaTeX makes a dash of two hyphens, but one alone is safe. */
    if (*bytes == '-' && bytes[1] != '-')
        return 1;
    if (*bytes >= ' ' && *bytes != DELETE)
        return !replacements[escapes][*bytes];
    return *bytes != '\0' && (escapes == PGMB_ESCAPE_NOTHING || escapes == PGMB_ESCAPE_CSV);
}

static void write_replacement(pgmb_sink *out, unsigned byte, pgmb_escapes escapes)
{
    if (byte < PGMB_ASCII_END && replacements[escapes][byte])
        pgmb_sink_text(out, replacements[escapes][byte]);
    else if (escapes == PGMB_ESCAPE_LATEX)
        pgmb_sink_printf(out, "\\textbackslash{}x%02x", byte);
    else if (escapes != PGMB_ESCAPE_JSON)
        pgmb_sink_printf(out, "\\x%02x", byte);
    else if (byte < PGMB_ASCII_END)
        pgmb_sink_printf(out, "\\u%04x", byte);
    else
        pgmb_sink_printf(out, "\\\\x%02x", byte);
}

void pgmb_write_escaped(pgmb_sink *out, const char *text, pgmb_escapes escapes)
{
    const unsigned char *next = (const unsigned char *)text;
    while (*next) {
        const unsigned char *start = next;
        for (size_t length; (length = kept_length(next, escapes)) > 0;)
            next += length;
        pgmb_sink_write(out, start, (size_t)(next - start));
        if (*next)
            write_replacement(out, *next++, escapes);
    }
}

size_t pgmb_text_width(const char *text)
{
    size_t width = 0;
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = kept_length(next, PGMB_ESCAPE_TERMINAL);
        width += length > 0 ? 1 : strlen("\\xNN");
        next += length > 0 ? length : 1;
    }
    return width;
}

void pgmb_write_json_string(pgmb_sink *out, const char *text)
{
    pgmb_sink_char(out, '"');
    pgmb_write_escaped(out, text, PGMB_ESCAPE_JSON);
    pgmb_sink_char(out, '"');
}

/* A name that itself looks guarded is guarded again, so that it reads back whole. */
static bool is_formula(const char *text)
{
    const char *start = text + (*text == '\'');
    if (*start == '\0' || !strchr("=+-@\t\r'", *start))
        return false;
    double number;
    bool is_negative_number = text[0] == '-' && isdigit((unsigned char)text[1]) &&
                              pgmb_parse_double(text, strlen(text), &number) == PGMB_PARSED;
    return !is_negative_number;
}

static bool is_in_word(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_';
}

void pgmb_write_cell(pgmb_sink *out, const char *text)
{
    /* Most names are one plain word, and a long table repeats them in every row. */
    size_t length = 0;
    while (is_in_word(text[length]))
        length++;
    if (text[length] == '\0') {
        pgmb_sink_write(out, text, length);
        return;
    }
    /* Any of the usual separators is quoted, since readers guess which one a file uses. */
    bool quoted = text[strcspn(text, "\",;\t\r\n")] != '\0';
    if (quoted)
        pgmb_sink_char(out, '"');
    if (is_formula(text))
        pgmb_sink_char(out, '\'');
    pgmb_write_escaped(out, text, PGMB_ESCAPE_CSV);
    if (quoted)
        pgmb_sink_char(out, '"');
}
