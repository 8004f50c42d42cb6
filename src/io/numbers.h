/* Numbers to and from text: exact, and the same in every locale. */
#ifndef PGMB_IO_NUMBERS_H
#define PGMB_IO_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pgmb_parsed {
    PGMB_PARSED,
    PGMB_MALFORMED,
    PGMB_OUT_OF_RANGE /* such as 1e-400 or 1e400; denormals are in range */
} pgmb_parsed;

/* The whole text must be the number. Both take a leading '+'; a double may be inf or nan. */
pgmb_parsed pgmb_parse_double(const char *text, size_t length, double *value);
pgmb_parsed pgmb_parse_unsigned(const char *text, size_t length, uint64_t *value);

/* The general path of pgmb_parse_double. */
pgmb_parsed pgmb_from_chars(const char *text, const char *end, double *value);

enum {
    PGMB_NUMBER_SIZE = 32
};

/* Both write up to PGMB_NUMBER_SIZE bytes, with no NUL, and return the end. A double is the
 * shortest text that reads back the same: 1, 0.25, 1e-08, -inf. Past 2^53 it always has an
 * exponent. */
char *pgmb_print_double(char *text, double value);
char *pgmb_print_unsigned(char *text, uint64_t value);
/* Likewise for JSON, whose readers tell reals from integers: 1.0, 0.25, 1e-08. What is not finite
 * is null. */
char *pgmb_print_json_real(char *text, double value);
/* Likewise, as printf's %.*g does; with at most 17 digits. */
char *pgmb_print_rounded(char *text, double value, int digits);

#ifdef __cplusplus
}
#endif

#endif
