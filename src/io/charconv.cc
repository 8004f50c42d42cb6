// C has no fast, exact and locale-free decimal conversion; the C++ library does.
#include "io/numbers.h"

#include <charconv>

pgmb_parsed pgmb_from_chars(const char *text, const char *end, double *value)
{
    std::from_chars_result result = std::from_chars(text, end, *value);
    if (result.ptr != end || result.ec == std::errc::invalid_argument)
        return PGMB_MALFORMED;
    return result.ec == std::errc() ? PGMB_PARSED : PGMB_OUT_OF_RANGE;
}

char *pgmb_print_double(char *text, double value)
{
    return std::to_chars(text, text + PGMB_NUMBER_SIZE, value).ptr;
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
