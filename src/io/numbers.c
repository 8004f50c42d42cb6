#include "io/numbers.h"

#include "io/decimal.h"

#include <math.h>
#include <string.h>

struct power_of_ten pgmb_powers_of_ten[2 * MOST_POWER + 1];

__attribute__((constructor)) static void tabulate_powers(void)
{
    struct power_of_ten *powers = pgmb_powers_of_ten;
    uint64_t five = 1;
    for (int p = 0; p <= MOST_POWER; p++, five *= 5) {
        int spare = __builtin_clzll(five), shift = 127 - spare;
        powers[MOST_POWER - p] =
            (struct power_of_ten){(uint64_t)(((unsigned __int128)1 << shift) / five), -p - shift};
        powers[MOST_POWER + p] = (struct power_of_ten){five << spare, p - spare};
    }
}

pgmb_parsed pgmb_parse_double(const char *text, size_t length, double *value)
{
    const char *end = text + length;
    if (length > 1 && text[0] == '+' && text[1] != '-')
        text++;
    if (pgmb_parse_short_decimal(text, end, value) == end)
        return PGMB_PARSED;
    return pgmb_from_chars(text, end, value);
}

pgmb_parsed pgmb_parse_unsigned(const char *text, size_t length, uint64_t *value)
{
    size_t i = length > 0 && text[0] == '+';
    if (i == length)
        return PGMB_MALFORMED;
    uint64_t number = 0;
    bool overflowed = false;
    for (; i < length; i++) {
        if (!is_digit(text[i]))
            return PGMB_MALFORMED;
        overflowed |= __builtin_mul_overflow(number, 10, &number);
        overflowed |= __builtin_add_overflow(number, text[i] - '0', &number);
    }
    *value = number;
    return overflowed ? PGMB_OUT_OF_RANGE : PGMB_PARSED;
}

char *pgmb_print_json_real(char *text, double value)
{
    if (value == 0 && !signbit(value))
        return mempcpy(text, "0.0", 3);
    if (value == 1)
        return mempcpy(text, "1.0", 3);
    if (!isfinite(value))
        return mempcpy(text, "null", 4);
    char *end = pgmb_print_double(text, value);
    bool has_fraction = fabs(value) < 1 ? value != 0 : value != floor(value);
    return has_fraction || memchr(text, 'e', (size_t)(end - text)) ? end : mempcpy(end, ".0", 2);
}
