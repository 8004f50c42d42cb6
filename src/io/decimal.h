/* The fast path of pgmb_parse_double, in a header so that the loop over a table can inline it.
 * A run on UAI files takes an eighth longer with std::from_chars alone. */
#ifndef PGMB_IO_DECIMAL_H
#define PGMB_IO_DECIMAL_H

#include "base/inline.h"

#include <endian.h>
#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MOST_DIGITS = 19, /* that always fit in 64 bits */
    MOST_POWER = 27,  /* 5^27 fits in 64 bits */
    WORD_BYTES = 8
};

/* ---- Digits ---- */

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Appends a run of digits to *number, which may wrap around, and returns the run's end. */
static inline const char *append_digits(const char *text, const char *end, uint64_t *number)
{
    for (; text < end && is_digit(*text); text++)
        *number = *number * 10 + (uint64_t)(*text - '0');
    return text;
}

/* Eight bytes of text, the first lowest, with each digit replaced by its value. */
typedef struct word {
    uint64_t values;
    size_t n_digits; /* at its start */
} word;

static inline uint64_t load_bytes(const char *text)
{
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return le64toh(bytes);
}

static inline word load_word(const char *text)
{
    const uint64_t each_byte = 0x0101010101010101;
    uint64_t values = load_bytes(text) ^ '0' * each_byte;
    /* The top bit of each byte above 9, moved down so that a ninth byte has one too. */
    uint64_t others = (values | (values + (0x80 - 10) * each_byte)) & 0x80 * each_byte;
    return (word){values, (size_t)(__builtin_ctzll(others >> 7 | 1ULL << 63) + 1) / 8};
}

/* Neighbouring digits join into pairs, then fours, then eights. */
static inline uint64_t append_word(uint64_t number, word digits)
{
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    size_t half_shift = 4 * (WORD_BYTES - digits.n_digits);
    uint64_t values = digits.values << half_shift << half_shift;
    values = (values * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    values = (values * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return number * tens[digits.n_digits] + (values * (1 + (10000ULL << 32)) >> 32);
}

/* As append_digits, for long runs. Doubles in full have 15, 16 or 17 digits at random, so nothing
 * branches on that. */
PGMB_INLINE const char *append_many_digits(const char *text, const char *end, uint64_t *number)
{
    if (end - text < 3 * WORD_BYTES)
        return append_digits(text, end, number);
    word first = load_word(text);
    *number = append_word(*number, first);
    if (first.n_digits < WORD_BYTES)
        return text + first.n_digits;
    word second = load_word(text + WORD_BYTES), third = load_word(text + 2 * WORD_BYTES);
    third.n_digits *= second.n_digits / WORD_BYTES;
    *number = append_word(append_word(*number, second), third);
    text += WORD_BYTES + second.n_digits + third.n_digits;
    return third.n_digits < WORD_BYTES ? text : append_digits(text, end, number);
}

/* ---- Scaling by a power of ten ---- */

/* 10^p is significand x 2^exponent, rounded down to 64 bits. */
struct power_of_ten {
    uint64_t significand;
    int exponent;
};
extern struct power_of_ten pgmb_powers_of_ten[2 * MOST_POWER + 1];

/* Sets *value to digits x 10^power, correctly rounded, with one multiplication (after Eisel and
 * Lemire). False if the power is large, or the product too near a tie to call. */
static inline bool scale(uint64_t digits, ptrdiff_t power, double *value)
{
    if (power < -MOST_POWER || power > MOST_POWER)
        return false;
    struct power_of_ten ten = pgmb_powers_of_ten[MOST_POWER + power];
    int spare = __builtin_clzll(digits | 1);
    /* It has 62 or 63 bits, unless it is 0, and is short of the true product by less than 2. */
    uint64_t product = (uint64_t)((unsigned __int128)(digits << spare) * ten.significand >> 65);
    uint64_t tie = 1ULL << (61 - DBL_MANT_DIG + (product >> 62));

    int biased_exponent = DBL_MAX_EXP - 1 + 65 + ten.exponent - spare;
    uint64_t bits = (uint64_t)biased_exponent << (DBL_MANT_DIG - 1);
    double power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    *value = (double)(int64_t)product * power_of_two;
    return ((product + 1) & (2 * tie - 1)) - tie > 1;
}

/* ---- Numbers ---- */

/* Reads what follows the 'e'. NULL unless it is a sign and one to three digits. */
static inline const char *add_exponent(const char *text, const char *end, ptrdiff_t *power)
{
    bool is_negative = text < end && *text == '-';
    if (text < end && (*text == '-' || *text == '+'))
        text++;
    uint64_t exponent = 0;
    const char *after = append_digits(text, end, &exponent);
    if (after == text || after - text > 3)
        return NULL;
    *power += is_negative ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
    return after;
}

PGMB_INLINE const char *parse_magnitude(const char *text, const char *end, double *value)
{
    uint64_t digits = 0;
    const char *cursor = append_digits(text, end, &digits);
    if (cursor == text || cursor - text > MOST_DIGITS)
        return NULL;
    ptrdiff_t n_digits = (cursor - text) * (digits != 0);
    ptrdiff_t power = 0;
    if (cursor < end && *cursor == '.') {
        const char *fraction = cursor + 1;
        cursor = append_many_digits(fraction, end, &digits);
        power = fraction - cursor;
        if (cursor - fraction > MOST_DIGITS && n_digits == 0)
            while (fraction < cursor && *fraction == '0')
                fraction++;
        n_digits += cursor - fraction;
    }
    if (cursor < end && (*cursor == 'e' || *cursor == 'E'))
        cursor = add_exponent(cursor + 1, end, &power);
    return cursor && n_digits <= MOST_DIGITS && scale(digits, power, value) ? cursor : NULL;
}

/* Reads an ordinary decimal at the start of the text and returns its end; NULL for anything else.
 * A branch on the sign, unlike arithmetic, lets the processor start on the digits at once. */
PGMB_INLINE const char *pgmb_parse_short_decimal(const char *text, const char *end, double *value)
{
    if (text == end || *text != '-')
        return parse_magnitude(text, end, value);
    const char *after = parse_magnitude(text + 1, end, value);
    if (after)
        *value = -*value;
    return after;
}

#endif
