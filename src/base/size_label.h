/* Amounts of memory in messages. */
#ifndef PGMB_BASE_SIZE_LABEL_H
#define PGMB_BASE_SIZE_LABEL_H

typedef struct pgmb_size_text {
    char text[sizeof "over 2^1000.0 bytes"];
} pgmb_size_text;

/* "512 bytes", "34.5M", "1.2T", or past any machine "2^125.0 bytes". Pass `.text` to %s. */
pgmb_size_text pgmb_size_label(double bytes);

#endif
