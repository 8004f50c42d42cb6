/* The .evid file. Its 2014 form is one record: a count, then that many pairs of variable and state.
 * Its 2010 form is a count of such records, and then the records. */
#include "formats/common/sidecar.h"

#include "base/error.h"
#include "io/scanner.h"
#include "io/sink.h"
#include "model/limits.h"
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

/* Ergo's files begin with a block comment. */
static const pgmb_syntax syntax = {.separators = ",", .line_comment = "#", .block_comments = true};

/* Which form a file has is known only once all of its numbers are. */
typedef struct reader {
    const pgmb_source *source;
    pgmb_model *model;
    pgmb_error *err;
    PGMB_ARRAY(uint32_t) numbers;
    PGMB_ARRAY(uint32_t) lines; /* of each number */
    PGMB_ARRAY(pgmb_observation) pairs;
    bool was_out_of_range;
} reader;

static pgmb_status read_numbers(reader *in)
{
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, in->source, &syntax, in->err);
    size_t line = 1;
    for (const char *gap = scanner.cursor; pgmb_scan_peek(&scanner); gap = scanner.cursor) {
        line += pgmb_count_line_breaks(gap, scanner.cursor);
        uint32_t number;
        PGMB_TRY(pgmb_scan_u32(&scanner, "a count or an index", UINT32_MAX, &number));
        if (in->numbers.count > 2 * PGMB_MAX_OBSERVATIONS)
            return pgmb_scan_fail(&scanner, "more observations than the limit of %zu",
                                  PGMB_MAX_OBSERVATIONS);
        if (!pgmb_array_push(&in->numbers, number) || !pgmb_array_push(&in->lines, (uint32_t)line))
            return pgmb_fail_memory(in->err);
    }
    return pgmb_scan_end(&scanner);
}

/* Adds the line of a number to a failure. */
static pgmb_status locate(const reader *in, size_t index, pgmb_status status)
{
    if (status != PGMB_ERROR)
        return status;
    return pgmb_fail_at(in->err, in->source->name, in->lines.items[index], "%s", in->err->message);
}

/* Where the record that starts at `index` ends. */
static size_t record_end(const reader *in, size_t index)
{
    return index + 1 + 2 * (size_t)in->numbers.items[index];
}

static bool fits_2010_form(const reader *in)
{
    size_t index = 1, n_records = 0;
    for (; index < in->numbers.count; n_records++)
        index = record_end(in, index);
    return index == in->numbers.count && n_records == in->numbers.items[0];
}

static bool starts_line(const reader *in, size_t index)
{
    return in->lines.items[index] != in->lines.items[index - 1];
}

/* Whether, in the 2010 form, each record starts a line and no line break splits a pair. */
static bool is_laid_out_as_2010(const reader *in)
{
    for (size_t index = 1; index < in->numbers.count; index = record_end(in, index)) {
        if (!starts_line(in, index))
            return false;
        for (size_t state = index + 2; state < record_end(in, index); state += 2)
            if (starts_line(in, state))
                return false;
    }
    return true;
}

static pgmb_status add_record(reader *in, size_t index)
{
    const uint32_t *numbers = in->numbers.items;
    in->pairs.count = 0;
    for (size_t i = index + 1; i < record_end(in, index); i += 2) {
        pgmb_observation pair = {numbers[i], numbers[i + 1]};
        pgmb_status status = pgmb_evidence_check(in->model, (pgmb_evidence){&pair, 1}, in->err);
        in->was_out_of_range = status == PGMB_ERROR;
        PGMB_TRY(locate(in, i, status));
        if (!pgmb_array_push(&in->pairs, pair))
            return pgmb_fail_memory(in->err);
    }
    pgmb_evidence evidence = {in->pairs.items, in->pairs.count};
    return locate(in, index, pgmb_model_add_case(in->model, evidence, in->err));
}

/* Keeps the message of the record that has just failed, and the record's place among the cases. */
static pgmb_status note_fault(const reader *in, size_t index, pgmb_case_faults *faults)
{
    pgmb_model *model = in->model;
    if (!*faults) {
        size_t n_cases = in->numbers.items[0];
        *faults = (const char **)pgmb_arena_alloc(&model->arena, n_cases, sizeof **faults);
        for (size_t c = 0; *faults && c < n_cases; c++)
            (*faults)[c] = NULL;
    }
    const char *fault = pgmb_arena_text(&model->arena, in->err->message, strlen(in->err->message));
    if (!*faults || !fault)
        return pgmb_fail_memory(in->err);
    (*faults)[model->n_cases] = fault;
    return locate(in, index, pgmb_model_add_case(model, (pgmb_evidence){0}, in->err));
}

static pgmb_status add_records(reader *in, bool is_2010, pgmb_case_faults *faults)
{
    in->model->n_cases = 0;
    for (size_t index = is_2010 ? 1 : 0; index < in->numbers.count; index = record_end(in, index)) {
        pgmb_status status = add_record(in, index);
        PGMB_TRY(status == PGMB_ERROR && faults ? note_fault(in, index, faults) : status);
    }
    return PGMB_OK;
}

static pgmb_status add_cases(reader *in, pgmb_case_faults *faults)
{
    size_t count = in->numbers.count;
    in->model->n_cases = 0;
    if (count == 0 || (count == 1 && in->numbers.items[0] == 0))
        return PGMB_OK;
    bool fits_2014 = record_end(in, 0) == count;
    bool fits_2010 = fits_2010_form(in);
    if (!fits_2014 && !fits_2010)
        return locate(in, PGMB_MIN(record_end(in, 0), count - 1),
                      pgmb_fail(in->err, PGMB_ERROR,
                                "the count is %u, but the %zu numbers after it make neither that "
                                "many pairs of variable and state, nor that many cases",
                                in->numbers.items[0], count - 1));

    bool is_2010 = fits_2010 && (!fits_2014 || is_laid_out_as_2010(in));
    if (fits_2010 && fits_2014) {
        /* The other form may be in range where the likelier one is not. A case that contradicts
         * itself is a mistake, and no sign of the other form. */
        pgmb_status status = add_records(in, is_2010, NULL);
        if (in->was_out_of_range)
            status = add_records(in, !is_2010, NULL);
        if (status != PGMB_ERROR)
            return status;
    }
    return add_records(in, is_2010, is_2010 ? faults : NULL);
}

pgmb_status pgmb_read_evidence(const pgmb_source *source, pgmb_model *model,
                               pgmb_case_faults *faults, pgmb_error *err)
{
    reader in = {.source = source, .model = model, .err = err};
    pgmb_status status = read_numbers(&in);
    if (status == PGMB_OK)
        status = add_cases(&in, faults);
    free(in.numbers.items);
    free(in.lines.items);
    free(in.pairs.items);
    return status;
}

void pgmb_write_evidence(const pgmb_evidence *cases, size_t n_cases, pgmb_sink *sink)
{
    if (n_cases != 1)
        pgmb_sink_printf(sink, "%zu\n", n_cases);
    for (size_t c = 0; c < n_cases; c++) {
        pgmb_sink_unsigned(sink, cases[c].count);
        for (size_t i = 0; i < cases[c].count; i++) {
            pgmb_observation seen = cases[c].observations[i];
            pgmb_sink_char(sink, ' ');
            pgmb_sink_indices(sink, (uint32_t[]){seen.variable, seen.state}, 2, " ");
        }
        pgmb_sink_char(sink, '\n');
    }
}
