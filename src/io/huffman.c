#include "io/huffman.h"

#include "base/array.h"
#include "base/random.h"
#include "io/decimal.h"

#include <libdeflate.h>
#include <limits.h>

enum {
    LEAST_TEXT_BYTES = 2 << 10,
    MOST_BYTES_PER_FRACTION = 24, /* a double in full, with an exponent and a comma */
    FRESH_PER_REPEAT = 16,
    RECENT_FRACTIONS = 1 << 12,

    END_OF_BLOCK = 256,
    N_LITERALS = END_OF_BLOCK + 1,
    LONGEST_CODE = 14,
    CODES_PER_FLUSH = 4,   /* which fit in a word, after the bits left over */
    MOST_FRAME_BYTES = 256 /* all but the literals, and room to store a whole word at the end */
};

bool pgmb_is_fresh_digits(const char *text, size_t size)
{
    if (size < LEAST_TEXT_BYTES)
        return false;
    uint32_t recent[RECENT_FRACTIONS] = {0};
    size_t n_fresh = 0, n_repeats = 0;
    const char *end = text + size - WORD_BYTES;
    for (const char *at = text; (at = memchr(at, '.', (size_t)(end - at)));) {
        word digits = load_word(++at);
        if (digits.n_digits < WORD_BYTES)
            continue;
        uint64_t hash = pgmb_mix(digits.lanes);
        uint32_t *slot = &recent[hash % RECENT_FRACTIONS];
        bool is_repeat = *slot == hash >> 32;
        *slot = (uint32_t)(hash >> 32);
        n_repeats += is_repeat;
        n_fresh += !is_repeat;
        if (n_repeats * FRESH_PER_REPEAT * MOST_BYTES_PER_FRACTION > size)
            return false;
    }
    return n_fresh * MOST_BYTES_PER_FRACTION >= size;
}

/* ---- The code ---- */

typedef struct code {
    uint16_t bits;  /* the first lowest */
    uint8_t length; /* 0 for a symbol that is not used */
} code;

/* Neighbouring bytes go to different tallies, so that an increment need not wait for the last. */
static void count_literals(const unsigned char *bytes, size_t size, size_t counts[N_LITERALS])
{
    size_t odd[N_LITERALS] = {0};
    for (size_t i = 0; i + 1 < size; i += 2) {
        counts[bytes[i]]++;
        odd[bytes[i + 1]]++;
    }
    counts[bytes[size - 1]] += size % 2;
    for (size_t symbol = 0; symbol < N_LITERALS; symbol++)
        counts[symbol] += odd[symbol];
    counts[END_OF_BLOCK] = 1;
}

/* How much of the space of all codes one of this length takes. */
static size_t share_of(unsigned length)
{
    return (size_t)1 << (LONGEST_CODE - length);
}

/* Every used symbol starts with the longest code. The one that gains the most for the space is then
 * shortened, until the space is full, as decoders demand. */
static void choose_lengths(const size_t counts[N_LITERALS], code codes[N_LITERALS])
{
    uint16_t used[N_LITERALS];
    size_t n_used = 0;
    for (size_t symbol = 0; symbol < N_LITERALS; symbol++) {
        codes[symbol].length = counts[symbol] ? LONGEST_CODE : 0;
        if (counts[symbol])
            used[n_used++] = (uint16_t)symbol;
    }
    for (size_t space = share_of(0) - n_used; space > 0;) {
        code *best = codes;
        size_t best_gain = 0;
        for (size_t i = 0; i < n_used; i++) {
            code *candidate = &codes[used[i]];
            size_t gain = counts[used[i]] << candidate->length;
            if (gain > best_gain && share_of(candidate->length) <= space) {
                best = candidate;
                best_gain = gain;
            }
        }
        space -= share_of(best->length--);
    }
}

static uint16_t reversed(size_t bits, unsigned length)
{
    size_t mirror = 0;
    for (unsigned i = 0; i < length; i++)
        mirror = mirror << 1 | (bits >> i & 1);
    return (uint16_t)mirror;
}

/* Codes count up, by length and then by symbol. */
static void assign_bits(code *codes, size_t n_symbols)
{
    size_t counts[LONGEST_CODE + 1] = {0}, next[LONGEST_CODE + 1] = {0};
    for (size_t symbol = 0; symbol < n_symbols; symbol++)
        counts[codes[symbol].length]++;
    for (size_t length = 1; length < LONGEST_CODE; length++)
        next[length + 1] = 2 * (next[length] + counts[length]);
    for (code *c = codes; c < codes + n_symbols; c++)
        c->bits = reversed(next[c->length]++, c->length);
}

/* ---- Writing ---- */

typedef struct bit_writer {
    char *next;
    uint64_t bits;
    unsigned n_bits;
} bit_writer;

static inline void add(bit_writer *out, code c)
{
    out->bits |= (uint64_t)c.bits << out->n_bits;
    out->n_bits += c.length;
}

static inline void flush(bit_writer *out)
{
    uint64_t bytes = htole64(out->bits);
    memcpy(out->next, &bytes, sizeof bytes);
    out->next += out->n_bits / CHAR_BIT;
    out->bits >>= out->n_bits / CHAR_BIT * CHAR_BIT;
    out->n_bits %= CHAR_BIT;
}

static inline void put(bit_writer *out, code c)
{
    add(out, c);
    flush(out);
}

/* The lengths of the literals' codes are themselves in a code. Most are 0, which gets one bit. */
static void put_block_header(bit_writer *out, const code literals[N_LITERALS])
{
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    const size_t n_others = 16, least_listed = 4;
    code lengths[PGMB_COUNT(order)] = {{.length = 1}};
    for (size_t i = 1; i <= n_others; i++)
        lengths[i].length = 5;
    assign_bits(lengths, PGMB_COUNT(lengths));

    put(out, (code){1, 1}); /* the last block */
    put(out, (code){2, 2}); /* with codes of its own */
    put(out, (code){0, 5}); /* for no length of a match */
    put(out, (code){1, 5}); /* and for two distances, since some decoders want a full code */
    put(out, (code){(uint16_t)(PGMB_COUNT(order) - least_listed), 4});
    for (size_t i = 0; i < PGMB_COUNT(order); i++)
        put(out, (code){lengths[order[i]].length, 3});
    for (size_t symbol = 0; symbol < N_LITERALS; symbol++)
        put(out, lengths[literals[symbol].length]);
    put(out, lengths[1]);
    put(out, lengths[1]);
}

/* Returns the end of the block. */
static char *put_literals(bit_writer out, const code codes[N_LITERALS], const unsigned char *bytes,
                          size_t size)
{
    const unsigned char *end = bytes + size;
    for (; end - bytes >= CODES_PER_FLUSH; bytes += CODES_PER_FLUSH) {
#pragma GCC unroll CODES_PER_FLUSH
        for (size_t i = 0; i < CODES_PER_FLUSH; i++)
            add(&out, codes[bytes[i]]);
        flush(&out);
    }
    while (bytes < end)
        put(&out, codes[*bytes++]);
    put(&out, codes[END_OF_BLOCK]);
    return out.next + (out.n_bits > 0);
}

void pgmb_write_huffman_gzip(pgmb_sink *sink, const char *text, size_t size)
{
    /* Deflate, with no name or time, from an unknown system. */
    static const unsigned char header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t counts[N_LITERALS] = {0};
    code codes[N_LITERALS];
    count_literals(bytes, size, counts);
    choose_lengths(counts, codes);
    assign_bits(codes, N_LITERALS);

    size_t n_bits = 0;
    for (size_t symbol = 0; symbol < N_LITERALS; symbol++)
        n_bits += counts[symbol] * codes[symbol].length;
    char *room = pgmb_sink_reserve(sink, MOST_FRAME_BYTES + n_bits / CHAR_BIT);
    if (!room)
        return;
    bit_writer out = {.next = mempcpy(room, header, sizeof header)};
    put_block_header(&out, codes);
    char *end = put_literals(out, codes, bytes, size);
    const uint32_t trailer[] = {htole32(libdeflate_crc32(0, text, size)), htole32((uint32_t)size)};
    end = mempcpy(end, trailer, sizeof trailer);
    sink->size += (size_t)(end - room);
}
