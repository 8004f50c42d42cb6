#include "base/array.h"
#include "base/random.h"
#include "io/decimal.h"
#include "io/numbers.h"
#include "io/path.h"
#include "io/scanner.h"
#include "io/sink.h"
#include "io/stream.h"
#include "tests/unit/harness.h"

#include <archive.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pgmb_error err;

/* glibc's strtod rounds correctly, and shares no code with our parser. */
static bool parses_as_strtod(const char *text)
{
    double got, want = strtod(text, NULL);
    /* With text after it, a number is read a word at a time. */
    char padded[128];
    int length = snprintf(padded, sizeof padded, "%s 1 234567 89012345678901234567890", text);
    const char *end = pgmb_parse_short_decimal(padded, padded + length, &got);
    if (end && (end != padded + strlen(text) || got != want))
        return false;
    return pgmb_parse_double(text, strlen(text), &got) == PGMB_PARSED && got == want &&
           signbit(got) == signbit(want);
}

static void test_decimals_of_every_length_round_correctly(void)
{
    pgmb_random random = pgmb_random_stream(1, 0);
    size_t n_wrong = 0;
    for (int trial = 0; trial < 300000; trial++) {
        char text[64];
        uint32_t n_digits = 1 + pgmb_random_below(&random, 24);
        uint32_t point = pgmb_random_below(&random, 4), n_zeros = pgmb_random_below(&random, 6);
        size_t length = 0;
        for (uint32_t i = 0; i < n_digits; i++) {
            if (i == point)
                text[length++] = '.';
            text[length++] = (char)('0' + (i < n_zeros ? 0 : pgmb_random_below(&random, 10)));
        }
        text[length] = '\0';
        if (trial % 2)
            snprintf(text + length, sizeof text - length, "e%d",
                     (int)pgmb_random_below(&random, 80) - 40);
        n_wrong += !parses_as_strtod(text);
    }
    CU_ASSERT_EQUAL(n_wrong, 0);
}

static void test_edge_cases_of_numbers(void)
{
    const char *valid[] = {"9007199254740993",
                           "9007199254740993.001",
                           "18446744073709551616",
                           "-0",
                           "+1.5",
                           "1.",
                           ".5",
                           "1E+3",
                           "5e-324",
                           "0e999",
                           "1.7976931348623157e308",
                           "-inf"};
    for (size_t i = 0; i < PGMB_COUNT(valid); i++)
        CU_ASSERT(parses_as_strtod(valid[i]));
    const char *malformed[] = {"", "-", "+", ".", "1e", "1e+", "0x10", "1,5", "+-1", "1.2.3", " 1"};
    double value;
    for (size_t i = 0; i < PGMB_COUNT(malformed); i++)
        CU_ASSERT_EQUAL(pgmb_parse_double(malformed[i], strlen(malformed[i]), &value),
                        PGMB_MALFORMED);
    CU_ASSERT_EQUAL(pgmb_parse_double("1e-400", 6, &value), PGMB_OUT_OF_RANGE);
    CU_ASSERT_EQUAL(pgmb_parse_double("1e400", 5, &value), PGMB_OUT_OF_RANGE);
    uint64_t whole;
    CU_ASSERT_EQUAL(pgmb_parse_unsigned("18446744073709551616", 20, &whole), PGMB_OUT_OF_RANGE);
    CU_ASSERT_EQUAL(pgmb_parse_unsigned("-1", 2, &whole), PGMB_MALFORMED);
}

static const pgmb_syntax like_c = {.punctuation = "{}",
                                   .separators = ",",
                                   .slash_comments = true,
                                   .block_comments = true,
                                   .strings = true,
                                   .escapes = true};

static pgmb_source source_of(const char *text)
{
    return (pgmb_source){.name = "f", .bytes = text, .size = strlen(text)};
}

static void test_scanner_splits_words_strings_and_comments(void)
{
    pgmb_source source = source_of("a/b{\"x\\\" y\"},// c\r1.5/* d\n*/}");
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, &source, &like_c, &err);
    const char *tokens[] = {"a/b", "{", "x\\\" y", "}", "1.5", "}"};
    for (size_t i = 0; i < PGMB_COUNT(tokens); i++) {
        CU_ASSERT_EQUAL(pgmb_scan(&scanner), PGMB_OK);
        CU_ASSERT_EQUAL(scanner.token.length, strlen(tokens[i]));
        CU_ASSERT_NSTRING_EQUAL(scanner.token.text, tokens[i], strlen(tokens[i]));
    }
    CU_ASSERT_EQUAL(pgmb_scan_expect(&scanner, '{'), PGMB_ERROR);
    CU_ASSERT_STRING_EQUAL(err.message, "f:3: expected '{', but the file ends");
}

static void test_scanner_refuses_what_is_never_closed(void)
{
    const char *texts[] = {"\r\n/* a", "\r\n\"a\\"};
    for (size_t i = 0; i < PGMB_COUNT(texts); i++) {
        pgmb_source source = source_of(texts[i]);
        pgmb_scanner scanner;
        pgmb_scanner_init(&scanner, &source, &like_c, &err);
        CU_ASSERT_EQUAL(pgmb_scan(&scanner), PGMB_ERROR);
        CU_ASSERT_NSTRING_EQUAL(err.message, "f:2: ", 5);
    }
}

static void test_scanner_stops_at_the_deadline(void)
{
    enum {
        COUNT = 500000
    };
    static char text[2 * COUNT + 1];
    static double entries[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        text[2 * i] = '1', text[2 * i + 1] = ' ';
    pgmb_source source = source_of(text);
    atomic_bool cancelled = true;
    source.deadline = &(pgmb_deadline){.cancelled = &cancelled};
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, &source, &like_c, &err);
    CU_ASSERT_EQUAL(pgmb_scan_entries(&scanner, COUNT, false, entries), PGMB_TIMEOUT);
}

/* Entries that start alike, of every length around those that are compared and not parsed. */
static void test_runs_of_entries_are_read_as_strtod_reads_them(void)
{
    enum {
        COUNT = 20000
    };
    const char *const gaps[] = {" ", ", ", " /*1*/", "\n"};
    static double expected[COUNT], entries[COUNT];
    pgmb_random random = pgmb_random_stream(2, 0);
    pgmb_sink text = {0};
    char number[32] = "0";
    const char *gap = gaps[0];
    for (size_t i = 0; i < COUNT; i++) {
        size_t length = strlen(number);
        uint32_t change = pgmb_random_below(&random, 8);
        if (change == 0)
            snprintf(number, sizeof number, "1.%0*d", (int)pgmb_random_below(&random, 18), 0);
        else if (change == 1 && length > 2)
            number[2 + pgmb_random_below(&random, (uint32_t)length - 2)] = '7';
        else if (change == 2 && length < 20)
            memcpy(number + length, "3", sizeof "3");
        else if (change == 3)
            gap = gaps[pgmb_random_below(&random, PGMB_COUNT(gaps))];
        pgmb_sink_printf(&text, "%s%s", gap, number);
        expected[i] = strtod(number, NULL);
    }
    pgmb_sink_char(&text, '\0');
    pgmb_source source = source_of(text.bytes);
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, &source, &like_c, &err);
    const size_t row_length = 10;
    size_t n_wrong = 0;
    for (size_t i = 0; i < COUNT; i++) {
        if (i % row_length == 0)
            n_wrong += pgmb_scan_entries(&scanner, row_length, false, entries + i) != PGMB_OK;
        n_wrong += entries[i] != expected[i];
    }
    CU_ASSERT_EQUAL(n_wrong, 0);
    CU_ASSERT_EQUAL(pgmb_scan_end(&scanner), PGMB_OK);
    pgmb_sink_free(&text);
}

static pgmb_status open_as_file(pgmb_input *input, const char *bytes, size_t size)
{
    static char path[sizeof "/dev/fd/2147483647"];
    FILE *file = tmpfile();
    CU_ASSERT_FATAL(file && fwrite(bytes, 1, size, file) == size && fflush(file) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    pgmb_status status = pgmb_input_open(input, path, 0, NULL, &err);
    fclose(file);
    return status;
}

static void test_gzip_members_join_and_damage_is_noticed(void)
{
    pgmb_sink packed = {0};
    pgmb_sink_compress(&packed, PGMB_GZIP, "\xef\xbb\xbfone ", 7);
    pgmb_sink_compress(&packed, PGMB_GZIP, "", 0);
    pgmb_sink_compress(&packed, PGMB_GZIP, "two", 3);
    pgmb_input input;
    CU_ASSERT_EQUAL_FATAL(open_as_file(&input, packed.bytes, packed.size), PGMB_OK);
    CU_ASSERT_STRING_EQUAL(input.source.bytes, "one two");
    pgmb_input_close(&input);

    CU_ASSERT_EQUAL(open_as_file(&input, packed.bytes, packed.size - 1), PGMB_ERROR);
    packed.bytes[packed.size - 5] ^= 1; /* in the checksum */
    CU_ASSERT_EQUAL(open_as_file(&input, packed.bytes, packed.size), PGMB_ERROR);
    CU_ASSERT_PTR_NOT_NULL(strstr(err.message, ": the gzip data is damaged or cut short"));
    pgmb_sink_free(&packed);
}

/* By libarchive, which is independent of the writer. */
static void assert_inflates_to(const pgmb_sink *packed, const pgmb_sink *text)
{
    char *plain = malloc(text->size + 1);
    struct archive *reader = archive_read_new();
    struct archive_entry *entry;
    archive_read_support_filter_gzip(reader);
    archive_read_support_format_raw(reader);
    CU_ASSERT_EQUAL(archive_read_open_memory(reader, packed->bytes, packed->size), ARCHIVE_OK);
    CU_ASSERT_EQUAL(archive_read_next_header(reader, &entry), ARCHIVE_OK);
    CU_ASSERT_EQUAL(archive_read_data(reader, plain, text->size + 1), (la_ssize_t)text->size);
    CU_ASSERT_EQUAL(memcmp(plain, text->bytes, text->size), 0);
    archive_read_free(reader);
    free(plain);
}

/* Supplies its bytes a few at a time, as a pipe may. */
typedef struct trickle {
    const char *bytes;
    size_t size, step;
} trickle;

static pgmb_status read_trickle(void *context, char *room, size_t size, size_t *n_read,
                                pgmb_error *unused)
{
    (void)unused;
    trickle *rest = context;
    *n_read = PGMB_MIN(PGMB_MIN(size, rest->step), rest->size);
    memcpy(room, rest->bytes, *n_read);
    rest->bytes += *n_read;
    rest->size -= *n_read;
    return PGMB_OK;
}

/* Asks for the text in small pieces too. */
static pgmb_status read_all(trickle packed, pgmb_sink *text)
{
    pgmb_stream *stream;
    pgmb_status status = pgmb_stream_from_supplier((pgmb_supplier){read_trickle, NULL, &packed},
                                                   NULL, &stream, &err);
    size_t piece = 1 + packed.step * 7;
    text->size = 0;
    for (size_t n_read = piece; status == PGMB_OK && n_read == piece; text->size += n_read)
        status = pgmb_stream_read(stream, pgmb_sink_reserve(text, piece), piece, &n_read, &err);
    pgmb_stream_close(stream);
    return status;
}

static void assert_trickles_to(const char *packed, size_t size, const pgmb_sink *wanted)
{
    pgmb_sink text = {0};
    for (size_t step = 1; step < size; step += 1 + step / 4) {
        CU_ASSERT_EQUAL(read_all((trickle){packed, size, step}, &text), PGMB_OK);
        CU_ASSERT(text.size == wanted->size && memcmp(text.bytes, wanted->bytes, text.size) == 0);
    }
    pgmb_sink_free(&text);
}

static void test_every_compression_is_read_however_its_bytes_arrive(void)
{
    for (pgmb_compression kind = PGMB_GZIP; kind < PGMB_N_COMPRESSIONS; kind++) {
        pgmb_sink text = {0}, packed = {0};
        for (uint64_t block = 0; block < 6; block++) {
            size_t start = text.size;
            for (uint64_t i = 0; i < block % 3 * block * 400; i++)
                pgmb_sink_printf(&text, "%u ", (unsigned)(pgmb_mix(i) % 1000));
            pgmb_sink_compress(&packed, kind, start ? text.bytes + start : text.bytes,
                               text.size - start);
        }
        assert_trickles_to(packed.bytes, packed.size, &text);
        pgmb_sink_free(&text);
        pgmb_sink_free(&packed);
    }
}

/* Extra bytes, a name, a comment and a checksum, as RFC 1952 lays them out; then padding. */
static void test_gzip_headers_may_have_every_field(void)
{
    static const char packed[] = "\37\213\10\36\0\0\0\0\0\3\6\0BC\2\0xyname\0note\0\30B\53\51\317\7"
                                 "\0f\212\312\21\3\0\0\0\0\0\0";
    pgmb_sink text = {0};
    pgmb_sink_text(&text, "two");
    assert_trickles_to(packed, sizeof packed, &text);
    pgmb_sink_free(&text);
}

static void test_no_compressed_file_passes_when_it_is_cut(void)
{
    static const char digits[] = "0.125 0.875 0.5 0.5 0.125 0.875 0.25 0.75";
    for (pgmb_compression kind = PGMB_GZIP; kind < PGMB_N_COMPRESSIONS; kind++) {
        pgmb_sink text = {0}, packed = {0};
        pgmb_sink_compress(&packed, kind, digits, strlen(digits));
        for (size_t size = PGMB_COMPRESSION_MARK_BYTES; size < packed.size; size++)
            CU_ASSERT_EQUAL(read_all((trickle){packed.bytes, size, size}, &text), PGMB_ERROR);
        pgmb_sink_free(&text);
        pgmb_sink_free(&packed);
    }
}

/* From one byte repeated to all 256, evenly or each half as likely as the last. */
static void test_gzip_holds_any_bytes(void)
{
    for (uint64_t trial = 0; trial < 600; trial++) {
        size_t size = 1 + pgmb_mix(trial) % (trial % 10 < 2 ? 100000 : 1 + trial * trial / 200);
        pgmb_sink text = {0}, packed = {0};
        for (size_t i = 0; i < size; i++) {
            uint64_t chance = pgmb_mix(trial << 32 | i);
            uint64_t byte = trial % 2 ? (uint64_t)__builtin_clzll(chance | 1) : chance;
            pgmb_sink_char(&text, (char)(byte % (1 + trial / 2) + trial));
        }
        pgmb_sink_compress(&packed, PGMB_GZIP, text.bytes, text.size);
        assert_inflates_to(&packed, &text);
        pgmb_sink_free(&text);
        pgmb_sink_free(&packed);
    }
}

/* The share of its size that a list of doubles keeps, if they repeat with this period. */
static double gzipped_share(uint64_t period)
{
    pgmb_sink text = {0}, packed = {0};
    for (uint64_t i = 0; i < 2000; i++)
        pgmb_sink_printf(&text, "%.17g,", (double)pgmb_mix(1 + i % period) * 0x1p-64);
    pgmb_sink_compress(&packed, PGMB_GZIP, text.bytes, text.size);
    assert_inflates_to(&packed, &text);
    double share = (double)packed.size / (double)text.size;
    pgmb_sink_free(&text);
    pgmb_sink_free(&packed);
    return share;
}

static void test_gzip_shrinks_digits_and_still_finds_repeats(void)
{
    CU_ASSERT(gzipped_share(2000) < 0.52); /* twelve symbols take 3.6 bits each */
    CU_ASSERT(gzipped_share(100) < 0.1);
}

static void test_sink_reports_a_failed_write_when_committed(void)
{
    pgmb_sink sink;
    CU_ASSERT_EQUAL_FATAL(pgmb_sink_open(&sink, "/dev/full", PGMB_PLAIN, &err), PGMB_OK);
    for (int i = 0; i < 300000; i++)
        pgmb_sink_printf(&sink, "%d\n", i);
    CU_ASSERT_EQUAL(pgmb_sink_commit(&sink, &err), PGMB_ERROR);
    CU_ASSERT_STRING_EQUAL(err.message, "/dev/full: cannot write: No space left on device");
}

static void test_suffixes_ignore_case_and_gzip(void)
{
    CU_ASSERT(pgmb_path_has_suffix("d/a.UAI.GZ", ".uai"));
    CU_ASSERT_FALSE(pgmb_path_has_suffix("a.uai.evid", ".uai"));
    CU_ASSERT_EQUAL(pgmb_path_stem_length("d.x/a.b.uai.gz"), strlen("d.x/a.b"));
    CU_ASSERT_EQUAL(pgmb_path_stem_length("d.x/.gz"), strlen("d.x/"));
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_decimals_of_every_length_round_correctly),
    PGMB_TEST(test_edge_cases_of_numbers),
    PGMB_TEST(test_scanner_splits_words_strings_and_comments),
    PGMB_TEST(test_scanner_refuses_what_is_never_closed),
    PGMB_TEST(test_scanner_stops_at_the_deadline),
    PGMB_TEST(test_runs_of_entries_are_read_as_strtod_reads_them),
    PGMB_TEST(test_gzip_members_join_and_damage_is_noticed),
    PGMB_TEST(test_gzip_holds_any_bytes),
    PGMB_TEST(test_every_compression_is_read_however_its_bytes_arrive),
    PGMB_TEST(test_gzip_headers_may_have_every_field),
    PGMB_TEST(test_no_compressed_file_passes_when_it_is_cut),
    PGMB_TEST(test_gzip_shrinks_digits_and_still_finds_repeats),
    PGMB_TEST(test_sink_reports_a_failed_write_when_committed),
    PGMB_TEST(test_suffixes_ignore_case_and_gzip),
    CU_TEST_INFO_NULL,
};
