/* Deflate without matches (RFC 1951), for text that has none worth finding. */
#ifndef PGMB_IO_HUFFMAN_H
#define PGMB_IO_HUFFMAN_H

#include "io/sink.h"

/* Whether the text is nearly all long fractions that do not repeat. A Huffman code alone makes such
 * text as small as a search for matches does, several times faster. */
bool pgmb_is_fresh_digits(const char *text, size_t size);

/* Writes a gzip member of one block of literals. `size` is not 0. */
void pgmb_write_huffman_gzip(pgmb_sink *sink, const char *text, size_t size);

#endif
