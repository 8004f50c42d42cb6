#include "analysis/solutions.h"

#include "base/error.h"
#include "io/numbers.h"
#include "io/path.h"
#include "io/scanner.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Beside the four tasks. */
enum {
    NO_TASK = 0,
    REMARK = 1 << 30 /* Merlin's STATUS, which is followed by words */
};

static const struct {
    const char *suffix; /* the word, after a dot */
    unsigned task;
} words[] = {
    {".PR", PGMB_TASK_PR},   {".MAR", PGMB_TASK_MAR},   {".MAP", PGMB_TASK_MAP},
    {".MPE", PGMB_TASK_MAP}, {".MMAP", PGMB_TASK_MMAP}, {".STATUS", REMARK},
};

enum {
    MOST_CASES = 1 << 22,
    /* What printf and iostream give. It is assumed of numbers too short to show their precision. */
    USUAL_DIGITS = 6,
    FEWEST_DECIMALS = 2
};

/* The numbers of one attempt at one task. */
typedef struct section {
    unsigned task;
    const char *start; /* for messages */
    PGMB_ARRAY(double) numbers;
    bool is_natural_log; /* Merlin writes "ln Z (Z)" */
    bool has_exponents;
    size_t most_digits; /* significant ones, in numbers that have a point or an exponent */
    size_t most_decimals;
} section;

static unsigned task_of_path(const char *path)
{
    for (size_t i = 0; i < PGMB_COUNT(words); i++) {
        if (words[i].task != REMARK && pgmb_path_has_suffix(path, words[i].suffix))
            return words[i].task;
    }
    return NO_TASK;
}

static unsigned task_of_token(pgmb_token token)
{
    for (size_t i = 0; i < PGMB_COUNT(words); i++) {
        if (pgmb_token_is(token, words[i].suffix + 1))
            return words[i].task;
    }
    return NO_TASK;
}

pgmb_task pgmb_task_of_heading(const char *word, size_t length)
{
    unsigned task = task_of_token((pgmb_token){word, length, PGMB_TOKEN_WORD});
    return (pgmb_task)(task == REMARK ? NO_TASK : task);
}

bool pgmb_path_is_solution(const char *path)
{
    return task_of_path(path) != NO_TASK;
}

static void note_precision(section *in, pgmb_token token)
{
    size_t digits = 0;
    size_t decimals = 0;
    bool after_point = false;
    size_t i = 0;
    for (; i < token.length && tolower((unsigned char)token.text[i]) != 'e'; i++) {
        char character = token.text[i];
        decimals += after_point;
        after_point |= character == '.';
        digits += isdigit((unsigned char)character) && (digits > 0 || character != '0');
    }
    in->has_exponents |= i < token.length;
    if (after_point || i < token.length) {
        in->most_digits = PGMB_MAX(in->most_digits, digits);
        in->most_decimals = PGMB_MAX(in->most_decimals, decimals);
    }
}

/* Half a unit in the last place of a number, whether the file keeps so many digits or decimals. */
static double rounding_of(const section *in, double number)
{
    bool is_telling = in->most_decimals >= FEWEST_DECIMALS;
    size_t digits = is_telling ? in->most_digits : PGMB_MAX(in->most_digits, USUAL_DIGITS);
    double unit = isfinite(number) ? pow(10, floor(log10(fabs(number))) + 1 - (double)digits) : 0;
    if (is_telling && !in->has_exponents)
        unit = fmax(unit, pow(10, -(double)in->most_decimals));
    return unit / 2;
}

static bool is_index(double number)
{
    return number >= 0 && number < UINT32_MAX && number == floor(number);
}

/* Where the solution that starts at `at` ends, or 0 if there is none. */
static size_t solution_end(const section *in, size_t at)
{
    const double *numbers = in->numbers.items;
    size_t end = in->numbers.count;
    if (at >= end || (in->task != PGMB_TASK_PR && !is_index(numbers[at])))
        return 0;
    if (in->task == PGMB_TASK_PR)
        return at + 1;
    size_t count = (size_t)numbers[at++];
    if (in->task == PGMB_TASK_MAR) {
        for (; count > 0 && at < end && is_index(numbers[at]); count--)
            at += 1 + (size_t)numbers[at];
        return count == 0 && at <= end ? at : 0;
    }
    bool has_states_only = at == 1 && count + 1 == end;
    for (count *= in->task == PGMB_TASK_MMAP && !has_states_only ? 2 : 1; count > 0;
         count--, at++) {
        if (at == end || !is_index(numbers[at]))
            return 0;
    }
    return at;
}

/* How many solutions fill the section from `at` on; 0 if they do not. */
static size_t count_solutions(const section *in, size_t at)
{
    size_t count = 0;
    for (; at < in->numbers.count; count++) {
        at = solution_end(in, at);
        if (at == 0)
            return 0;
    }
    return count;
}

static bool take_marginals(const section *in, const double *numbers, size_t length,
                           pgmb_arena *arena, pgmb_solution *solution)
{
    size_t n_rows = (size_t)*numbers++;
    size_t *offsets = pgmb_arena_alloc(arena, n_rows + 1, sizeof *offsets);
    double *values = pgmb_arena_alloc(arena, length, sizeof *values);
    if (!offsets || !values)
        return false;
    double largest_fraction = 0;
    offsets[0] = 0;
    for (size_t row = 0; row < n_rows; row++) {
        offsets[row + 1] = offsets[row] + (size_t)*numbers++;
        for (size_t i = offsets[row]; i < offsets[row + 1]; i++) {
            values[i] = *numbers++;
            if (values[i] < 1)
                largest_fraction = fmax(largest_fraction, values[i]);
        }
    }
    solution->marginals = (pgmb_real_rows){values, offsets, n_rows};
    /* A probability just short of 1 is printed as 1. */
    solution->marginal_rounding = rounding_of(in, fmax(largest_fraction, 0.1));
    return true;
}

static bool take_indices(const double *numbers, size_t count, size_t step, pgmb_arena *arena,
                         pgmb_indices *indices)
{
    uint32_t *values = pgmb_arena_alloc(arena, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = (uint32_t)numbers[i * step];
    *indices = (pgmb_indices){values, count};
    return values != NULL;
}

/* "nan" for PR, and a count of 0 among several cases, stand for a case without an answer. False if
 * memory runs out. */
static bool take_solution(const section *in, size_t at, size_t length, pgmb_arena *arena,
                          pgmb_solution *solution)
{
    const double *numbers = in->numbers.items + at;
    if (in->task == PGMB_TASK_PR) {
        double scale = in->is_natural_log ? 1 : M_LN10;
        solution->log_z = (pgmb_real){*numbers * scale, !isnan(*numbers)};
        solution->log_z_rounding = rounding_of(in, *numbers) * scale;
        return true;
    }
    size_t count = (size_t)*numbers;
    if (count == 0 && in->numbers.count > 1)
        return true;
    if (in->task == PGMB_TASK_MAR)
        return take_marginals(in, numbers, length, arena, solution);
    if (in->task == PGMB_TASK_MAP)
        return take_indices(numbers + 1, count, 1, arena, &solution->map_assignment);
    solution->mmap_variables = (pgmb_indices){0};
    if (length == count + 1)
        return take_indices(numbers + 1, count, 1, arena, &solution->mmap_assignment);
    return take_indices(numbers + 1, count, 2, arena, &solution->mmap_variables) &&
           take_indices(numbers + 2, count, 2, arena, &solution->mmap_assignment);
}

static bool starts_with_lone_integer(const section *in)
{
    const char *end = in->start + strspn(in->start, "0123456789");
    end += strspn(end, " \t");
    return *end == '\n' || *end == '\r';
}

static pgmb_status take_section(const section *in, const pgmb_source *source,
                                pgmb_solutions *solutions, pgmb_error *err)
{
    if (in->numbers.count == 0)
        return PGMB_OK;
    size_t at = 0;
    size_t n_cases = count_solutions(in, 0);
    size_t n_counted = count_solutions(in, 1);
    bool may_be_counted = n_cases == 0 || (n_cases > 1 && starts_with_lone_integer(in));
    if (may_be_counted && n_counted > 0 && in->numbers.items[0] == (double)n_counted) {
        at = 1;
        n_cases = n_counted;
    }
    if (n_cases == 0)
        return pgmb_source_fail(
            source, in->start, err,
            "the solution is cut short, or its counts do not fit its %zu numbers",
            in->numbers.count);
    if (n_cases > MOST_CASES)
        return pgmb_source_fail(source, in->start, err, "more than %d cases", MOST_CASES);
    for (size_t i = 0; i < n_cases; i++) {
        size_t end = solution_end(in, at);
        if ((i == solutions->cases.count &&
             !pgmb_array_push(&solutions->cases, (pgmb_solution){0})) ||
            !take_solution(in, at, end - at, &solutions->arena, &solutions->cases.items[i]))
            return pgmb_fail_memory(err);
        at = end;
    }
    return PGMB_OK;
}

static void start_section(section *in, unsigned kind)
{
    in->numbers.count = 0;
    *in = (section){.task = kind, .numbers = in->numbers};
}

static pgmb_status add_token(pgmb_scanner *scanner, section *in)
{
    pgmb_token token = scanner->token;
    if (in->task == PGMB_TASK_PR && token.kind == PGMB_TOKEN_PUNCTUATION && *token.text == '(') {
        in->is_natural_log = true;
        PGMB_TRY(pgmb_scan_name(scanner, "Z"));
        return pgmb_scan_expect(scanner, ')');
    }
    double number = 0;
    pgmb_parsed parsed = pgmb_parse_double(token.text, token.length, &number);
    if (in->task == NO_TASK || parsed == PGMB_MALFORMED)
        return pgmb_scan_unexpected(scanner,
                                    in->task == NO_TASK ? "PR, MAR, MAP or MMAP" : "a number");
    /* A solver that works in long double prints probabilities such as 1e-400. */
    if (parsed == PGMB_OUT_OF_RANGE)
        number = strtod(token.text, NULL);
    if (in->numbers.count == 0)
        in->start = token.text;
    note_precision(in, token);
    return pgmb_array_push(&in->numbers, number) ? PGMB_OK : pgmb_fail_memory(scanner->err);
}

static pgmb_status read_sections(pgmb_scanner *scanner, section *in, pgmb_solutions *solutions)
{
    for (;;) {
        PGMB_TRY(pgmb_scan(scanner));
        pgmb_token token = scanner->token;
        if (token.kind == PGMB_TOKEN_END)
            return take_section(in, scanner->source, solutions, scanner->err);
        unsigned next = isdigit((unsigned char)*token.text) ? NO_TASK : task_of_token(token);
        if (next != NO_TASK) {
            PGMB_TRY(take_section(in, scanner->source, solutions, scanner->err));
            start_section(in, next);
        } else if (pgmb_token_is(token, "-BEGIN-")) {
            start_section(in, in->task);
        } else if (in->task != REMARK) {
            PGMB_TRY(add_token(scanner, in));
        }
    }
}

pgmb_status pgmb_solutions_read_task(pgmb_solutions *solutions, const pgmb_source *source,
                                     pgmb_task task, pgmb_error *err)
{
    static const pgmb_syntax syntax = {.punctuation = "()"};
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &syntax, err);
    section in = {.task = task};
    pgmb_status status = read_sections(&scanner, &in, solutions);
    free(in.numbers.items);
    return status;
}

pgmb_status pgmb_solutions_read(pgmb_solutions *solutions, const pgmb_source *source,
                                pgmb_error *err)
{
    return pgmb_solutions_read_task(solutions, source, (pgmb_task)task_of_path(source->name), err);
}

void pgmb_solutions_free(pgmb_solutions *solutions)
{
    free(solutions->cases.items);
    pgmb_arena_free(&solutions->arena);
    *solutions = (pgmb_solutions){0};
}
