#include "io/escape.h"
#include "results/pack.h"
#include "tests/unit/harness.h"

#include <stdlib.h>
#include <string.h>

static const double probabilities[] = {0.25, 0.75, 1};
static const size_t offsets[] = {0, 2, 3};
static const char *const names[] = {"rain", "wet"};

static pgmb_record named_record(void)
{
    return (pgmb_record){
        .model = "lawn.yaml",
        .variable_names = {names, 2},
        .answer = {.log_z = pgmb_real_of(-1.5), .marginals = {probabilities, offsets, 2}},
    };
}

static void test_a_unit_stores_what_records_share_once(void)
{
    pgmb_record records[2] = {named_record(), named_record()};
    records[1].case_index = 1;
    records[1].answer = (pgmb_answer){.status = PGMB_TIMEOUT, .message = "too slow"};
    pgmb_sink bytes = {0};
    pgmb_pack(records, 2, &bytes);

    pgmb_arena arena = {0};
    pgmb_record *back = NULL;
    size_t count = 0;
    pgmb_error err;
    CU_ASSERT_EQUAL(pgmb_unpack(bytes.bytes, bytes.size, &arena, &back, &count, &err), PGMB_OK);
    CU_ASSERT_EQUAL(count, 2);
    if (count == 2) {
        CU_ASSERT_EQUAL(back[0].answer.marginals.values[back[0].answer.marginals.offsets[1]], 1);
        CU_ASSERT_PTR_EQUAL(back[0].variable_names.values, back[1].variable_names.values);
        CU_ASSERT_STRING_EQUAL(back[1].variable_names.values[1], "wet");
        CU_ASSERT_STRING_EQUAL(back[1].answer.message, "too slow");
        CU_ASSERT_PTR_NULL(back[1].answer.marginals.offsets);
        CU_ASSERT_FALSE(back[1].answer.log_z.present);
    }
    pgmb_arena_free(&arena);
    pgmb_sink_free(&bytes);
}

static void test_a_unit_that_is_cut_short_is_refused(void)
{
    pgmb_record record = named_record();
    pgmb_sink bytes = {0};
    pgmb_pack(&record, 1, &bytes);
    for (size_t size = 0; size < bytes.size; size += sizeof(uint64_t)) {
        pgmb_arena arena = {0};
        pgmb_record *back;
        size_t count;
        pgmb_error err;
        const void *cut = pgmb_arena_copy(&arena, bytes.bytes, size, 1);
        CU_ASSERT_EQUAL(pgmb_unpack(cut, size, &arena, &back, &count, &err), PGMB_ERROR);
        pgmb_arena_free(&arena);
    }
    pgmb_sink_free(&bytes);
}

/* The limits are those of the table in RFC 3629, section 4. */
static void test_only_well_formed_utf8_is_kept(void)
{
    static const char *const cases[][2] = {
        {"\xc2\x80\xe0\xa0\x80\xed\x9f\xbf", "\xc2\x80\xe0\xa0\x80\xed\x9f\xbf"},
        {"\xf0\x90\x80\x80\xf4\x8f\xbf\xbf", "\xf0\x90\x80\x80\xf4\x8f\xbf\xbf"},
        {"\xc1\xbf", "\\xc1\\xbf"},
        {"\xe0\x9f\xbf", "\\xe0\\x9f\\xbf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
        {"z\xe2\x82", "z\\xe2\\x82"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        pgmb_sink out = {0};
        pgmb_write_escaped(&out, cases[i][0], PGMB_ESCAPE_NOTHING);
        pgmb_sink_char(&out, '\0');
        CU_ASSERT_STRING_EQUAL(out.bytes, cases[i][1]);
        pgmb_sink_free(&out);
    }
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_a_unit_stores_what_records_share_once),
    PGMB_TEST(test_a_unit_that_is_cut_short_is_refused),
    PGMB_TEST(test_only_well_formed_utf8_is_kept),
    CU_TEST_INFO_NULL,
};
