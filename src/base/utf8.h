/* UTF-8, as RFC 3629 has it. */
#ifndef PGMB_BASE_UTF8_H
#define PGMB_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum {
    PGMB_ASCII_END = 0x80,
    PGMB_MOST_UTF8_BYTES = 4 /* of one character */
};

/* The length of the well-formed sequence of several bytes that starts here, or 0. It reads no
 * further than a NUL. */
size_t pgmb_utf8_length(const char *text);
/* The first NUL, or the first byte before it that is not part of a well-formed character. */
const char *pgmb_utf8_end(const char *text);
/* Writes a code point, and returns the end of what it wrote. */
char *pgmb_utf8_write(char *room, uint32_t code);

#endif
