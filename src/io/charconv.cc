// C has no fast, exact and locale-free decimal conversion; the C++ library does.
#include "io/numbers.h"

#include <charconv>
#include <cmath>

pgmb_parsed pgmb_from_chars(const char *text, const char *end, double *value)
{
    std::from_chars_result result = std::from_chars(text, end, *value);
    if (result.ptr != end || result.ec == std::errc::invalid_argument)
        return PGMB_MALFORMED;
    return result.ec == std::errc() ? PGMB_PARSED : PGMB_OUT_OF_RANGE;
}

char *pgmb_print_double(char *text, double value)
{
    // Written out in full, a larger number is taken for an integer, and overflows in its reader.
    const double largest_exact_integer = 0x1p53;
    char *end = text + PGMB_NUMBER_SIZE;
    if (std::fabs(value) > largest_exact_integer)
        return std::to_chars(text, end, value, std::chars_format::scientific).ptr;
    return std::to_chars(text, end, value).ptr;
}

char *pgmb_print_rounded(char *text, double value, int digits)
{
    auto general = std::chars_format::general;
    return std::to_chars(text, text + PGMB_NUMBER_SIZE, value, general, digits).ptr;
}

char *pgmb_print_unsigned(char *text, uint64_t value)
{
    return std::to_chars(text, text + PGMB_NUMBER_SIZE, value).ptr;
}
