#include "base/utf8.h"

#include <stdbool.h>

size_t pgmb_utf8_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    unsigned lead = bytes[0];
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    size_t length = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    }
    bool is_overlong = (lead == 0xe0 && bytes[1] < 0xa0) || (lead == 0xf0 && bytes[1] < 0x90);
    bool is_surrogate = lead == 0xed && bytes[1] >= 0xa0;
    bool is_past_unicode = lead == 0xf4 && bytes[1] >= 0x90;
    return is_overlong || is_surrogate || is_past_unicode ? 0 : length;
}

const char *pgmb_utf8_end(const char *text)
{
    for (size_t length = 1; *text && length > 0; text += length)
        length = (unsigned char)*text < PGMB_ASCII_END ? 1 : pgmb_utf8_length(text);
    return text;
}

char *pgmb_utf8_write(char *room, uint32_t code)
{
    static const uint32_t lead_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned n_following = 0U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *room++ = (char)(lead_marks[n_following] | code >> 6 * n_following);
    while (n_following-- > 0)
        *room++ = (char)(0x80 | (code >> 6 * n_following & 0x3f));
    return room;
}
