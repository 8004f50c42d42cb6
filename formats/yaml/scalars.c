#include "formats/yaml/scalars.h"

#include "io/numbers.h"

#include <math.h>
#include <string.h>

enum {
    /* A key of more than 1024 characters, escapes included, needs an explicit '?'. */
    LONGEST_PLAIN_KEY_BYTES = 200
};

/* Control characters, and those that YAML takes for line breaks or byte order marks. */
static bool is_unprintable(uint32_t character)
{
    return character < ' ' || (character >= 0x7f && character <= 0x9f) || character == 0x2028 ||
           character == 0x2029 || character == 0xfeff || character == 0xfffe || character == 0xffff;
}

/* Returns the length of the character. A model's names are valid UTF-8. */
static size_t decode(const char *text, uint32_t *character)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = 1U + (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *character = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        *character = *character << 6 | (bytes[i] & 0x3fU);
    return length;
}

void pgmb_yaml_write_name(pgmb_sink *sink, const char *name)
{
    pgmb_sink_char(sink, '"');
    for (size_t length; *name; name += length) {
        uint32_t character;
        length = decode(name, &character);
        if (character == '"' || character == '\\')
            pgmb_sink_char(sink, '\\');
        if (is_unprintable(character))
            pgmb_sink_printf(sink, "\\u%04x", character);
        else
            for (size_t i = 0; i < length; i++)
                pgmb_sink_char(sink, name[i]);
    }
    pgmb_sink_char(sink, '"');
}

void pgmb_yaml_write_item(pgmb_sink *sink, pgmb_name_list list, uint32_t index)
{
    if (list.names)
        pgmb_yaml_write_name(sink, list.names[index]);
    else
        pgmb_sink_unsigned(sink, index);
}

void pgmb_yaml_write_key(pgmb_sink *sink, pgmb_name_list list, uint32_t index, const char *colon)
{
    bool is_long = list.names && strlen(list.names[index]) > LONGEST_PLAIN_KEY_BYTES;
    pgmb_sink_text(sink, is_long ? "? " : "");
    pgmb_yaml_write_item(sink, list, index);
    pgmb_sink_text(sink, is_long ? colon : ": ");
}

void pgmb_yaml_write_entry(pgmb_sink *sink, double entry)
{
    static const char point[2] = ".0";
    if (isinf(entry)) {
        pgmb_sink_text(sink, "-.inf");
        return;
    }
    char *text = pgmb_sink_reserve(sink, PGMB_NUMBER_SIZE + sizeof point);
    if (!text)
        return;
    char *end = pgmb_print_double(text, entry), *after_digits = text;
    while (after_digits < end && *after_digits != '.' && *after_digits != 'e')
        after_digits++;
    if (after_digits == end || *after_digits == 'e') {
        memmove(after_digits + sizeof point, after_digits, (size_t)(end - after_digits));
        memcpy(after_digits, point, sizeof point);
        end += sizeof point;
    }
    sink->size += (size_t)(end - text);
}
