/* An attempt is a run of lines that hold only numbers. A task's word, or -BEGIN-, announces the
 * next one; once any has been announced, numbers that were not are taken for part of a log. */
#include "bench/solver_output.h"

#include "analysis/scoring.h"
#include "base/compare.h"
#include "io/numbers.h"
#include "io/sink.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TRIES = 32 /* at the last attempts, and at the last lines of each */
};

static const char SEPARATORS[] = " \t()";
static const char WORD_ENDS[] = " \t()\r\n";
static const char LINE_ENDS[] = "\r\n";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
/* How far from 1 a marginal's sum may be, beyond the rounding of its digits. */
static const double SUM_TOLERANCE = 0.01;

typedef struct attempt {
    const char *start;
    const char *end;
} attempt;

/* ---- Finding the attempts ---- */

typedef struct attempt_list {
    attempt last[MOST_TRIES]; /* a ring */
    size_t count;
    bool are_announced;

    bool is_our_task;  /* that the last task's word named */
    bool expects_more; /* the next line of numbers starts an attempt */
    bool is_open;      /* the next line of numbers continues one */
} attempt_list;

static bool has_only_numbers(const char *text, const char *end)
{
    for (text += strspn(text, SEPARATORS); text < end; text += strspn(text, SEPARATORS)) {
        size_t length = strcspn(text, WORD_ENDS);
        double ignored;
        if (pgmb_parse_double(text, length, &ignored) == PGMB_MALFORMED)
            return false;
        text += length;
    }
    return true;
}

static void announce(attempt_list *list, bool is_our_task)
{
    if (!list->are_announced)
        list->count = 0;
    list->are_announced = list->expects_more = true;
    list->is_our_task = is_our_task;
    list->is_open = false;
}

static void add_line(attempt_list *list, pgmb_task task, const char *line, const char *end)
{
    line += strspn(line, SEPARATORS);
    size_t length = strcspn(line, WORD_ENDS);
    pgmb_task named = pgmb_task_of_heading(line, length);
    bool is_next_attempt = length == strlen("-BEGIN-") && memcmp(line, "-BEGIN-", length) == 0;
    if ((named || is_next_attempt) && has_only_numbers(line + length, end)) {
        announce(list, named ? named == task : list->is_our_task);
        line += length + strspn(line + length, SEPARATORS);
    }
    if (line >= end || !list->is_our_task)
        return;
    if (!has_only_numbers(line, end)) {
        list->is_open = false;
    } else if (list->is_open) {
        list->last[(list->count - 1) % MOST_TRIES].end = end;
    } else if (list->expects_more || !list->are_announced) {
        list->last[list->count++ % MOST_TRIES] = (attempt){line, end};
        list->is_open = true;
        list->expects_more = false;
    }
}

static attempt_list list_attempts(pgmb_solver_output output, pgmb_task task)
{
    attempt_list list = {.is_our_task = true};
    const char *line = output.text;
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    while (*line) {
        const char *end = line + strcspn(line, LINE_ENDS);
        /* Half of a real number would pass for a whole one. An assignment is scored, so it is safe.
         */
        bool is_cut = !*end && output.may_be_cut && (task & (PGMB_TASK_PR | PGMB_TASK_MAR));
        if (!is_cut)
            add_line(&list, task, line, end);
        line = end + strspn(end, LINE_ENDS);
    }
    if (task == PGMB_TASK_PR && !list.are_announced && !output.is_answer_file)
        list.count = 0;
    return list;
}

/* ---- Checking an answer against the question ---- */

static pgmb_status check_count(size_t given, size_t wanted, pgmb_error *err)
{
    if (given == wanted)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "it has %zu variables, and not %zu", given, wanted);
}

static pgmb_status check_marginals(const pgmb_model *model, const pgmb_solution *solution,
                                   pgmb_error *err)
{
    pgmb_real_rows rows = solution->marginals;
    PGMB_TRY(check_count(rows.n_rows, model->n_variables, err));
    for (uint32_t v = 0; v < model->n_variables; v++) {
        size_t n_states = rows.offsets[v + 1] - rows.offsets[v];
        if (n_states != model->cardinalities[v])
            return pgmb_fail(err, PGMB_ERROR, "it gives variable %u %zu states, and not %u", v,
                             n_states, model->cardinalities[v]);
        double sum = 0;
        for (size_t i = rows.offsets[v]; i < rows.offsets[v + 1]; i++)
            sum += rows.values[i] >= 0 ? rows.values[i] : NAN;
        if (!(fabs(sum - 1) <= SUM_TOLERANCE + (double)n_states * solution->marginal_rounding))
            return pgmb_fail(err, PGMB_ERROR, "the marginal of variable %u is no distribution", v);
    }
    return PGMB_OK;
}

size_t pgmb_place_in_answer(const pgmb_question *question, uint32_t variable)
{
    pgmb_indices query = question->query;
    if (question->task == PGMB_TASK_MAP)
        return variable;
    const uint32_t *found =
        bsearch(&variable, query.values, query.count, sizeof variable, pgmb_compare_indices);
    return found ? (size_t)(found - query.values) : SIZE_MAX;
}

static pgmb_status check_states(const pgmb_question *question, pgmb_indices states, pgmb_error *err)
{
    const pgmb_model *model = question->model;
    bool is_whole = question->task == PGMB_TASK_MAP;
    PGMB_TRY(check_count(states.count, is_whole ? model->n_variables : question->query.count, err));
    for (uint32_t i = 0; i < states.count; i++) {
        uint32_t variable = is_whole ? i : question->query.values[i];
        if (states.values[i] >= model->cardinalities[variable])
            return pgmb_fail(err, PGMB_ERROR, "variable %u has no state %u", variable,
                             states.values[i]);
    }
    for (size_t i = 0; i < question->evidence.count; i++) {
        pgmb_observation seen = question->evidence.observations[i];
        size_t place = pgmb_place_in_answer(question, seen.variable);
        if (place != SIZE_MAX && states.values[place] != seen.state)
            return pgmb_fail(err, PGMB_ERROR, "it contradicts the evidence on variable %u",
                             seen.variable);
    }
    return PGMB_OK;
}

static pgmb_status order_as_query(const pgmb_question *question, pgmb_solution *solution,
                                  pgmb_arena *arena, pgmb_error *err)
{
    pgmb_indices variables = solution->mmap_variables;
    if (variables.count == 0)
        return PGMB_OK;
    PGMB_TRY(check_count(variables.count, question->query.count, err));
    uint32_t *states = pgmb_arena_alloc(arena, variables.count, sizeof *states);
    if (!states)
        return pgmb_fail_memory(err);
    memset(states, -1, variables.count * sizeof *states);
    for (size_t i = 0; i < variables.count; i++) {
        size_t place = pgmb_place_in_answer(question, variables.values[i]);
        if (place == SIZE_MAX || states[place] != PGMB_NONE)
            return pgmb_fail(err, PGMB_ERROR, "variable %u is not in the query, or comes twice",
                             variables.values[i]);
        states[place] = solution->mmap_assignment.values[i];
    }
    solution->mmap_assignment.values = states;
    return PGMB_OK;
}

static pgmb_status check(const pgmb_question *question, pgmb_solution *solution, pgmb_arena *arena,
                         pgmb_error *err)
{
    switch (question->task) {
    case PGMB_TASK_PR:
        if (solution->log_z.present && solution->log_z.value < INFINITY)
            return PGMB_OK;
        return pgmb_fail(err, PGMB_ERROR, "it is not a finite number");
    case PGMB_TASK_MAR:
        return check_marginals(question->model, solution, err);
    case PGMB_TASK_MAP:
        return check_states(question, solution->map_assignment, err);
    default:
        PGMB_TRY(order_as_query(question, solution, arena, err));
        return check_states(question, solution->mmap_assignment, err);
    }
}

/* ---- Reading an attempt ---- */

static size_t count_words(attempt text)
{
    size_t count = 0;
    for (const char *word = text.start; word < text.end; word += strspn(word, WORD_ENDS)) {
        word += strcspn(word, WORD_ENDS);
        count++;
    }
    return count;
}

/* Of several answers in one attempt, the last counts. */
static pgmb_status read_attempt(attempt text, bool is_announced, const pgmb_question *question,
                                pgmb_last_answer *answer, pgmb_error *err)
{
    pgmb_sink copy = {0};
    size_t n_words = count_words(text);
    /* toulbar2 writes the states alone, without their number. */
    if (!is_announced && question->task == PGMB_TASK_MAP && n_words == question->model->n_variables)
        pgmb_sink_printf(&copy, "%zu ", n_words);
    pgmb_sink_write(&copy, text.start, (size_t)(text.end - text.start));
    pgmb_sink_char(&copy, '\0');

    pgmb_solutions read = {0};
    pgmb_source source = {.name = "", .bytes = copy.bytes, .size = copy.size - 1};
    pgmb_status status = pgmb_sink_check(&copy, err);
    if (status == PGMB_OK)
        status = pgmb_solutions_read_task(&read, &source, question->task, err);
    pgmb_sink_free(&copy);
    if (status == PGMB_ERROR || (status == PGMB_OK && read.cases.count == 0))
        status = pgmb_fail(err, PGMB_ERROR,
                           "it is cut short, or its counts do not fit its %zu numbers", n_words);
    if (status == PGMB_OK)
        status = check(question, &read.cases.items[read.cases.count - 1], &read.arena, err);
    if (status != PGMB_OK) {
        pgmb_solutions_free(&read);
        return status;
    }
    pgmb_solutions_free(&answer->memory);
    *answer = (pgmb_last_answer){&read.cases.items[read.cases.count - 1], true, read};
    return PGMB_OK;
}

/* For a solver that writes an answer on each line, and nothing between them. */
static bool read_a_last_line(attempt text, bool is_announced, const pgmb_question *question,
                             pgmb_last_answer *answer)
{
    attempt line = {text.end, text.end};
    for (size_t tries = 0; tries < MOST_TRIES && line.end > text.start; tries++) {
        while (line.start > text.start && !strchr(LINE_ENDS, line.start[-1]))
            line.start--;
        pgmb_error ignored;
        if (read_attempt(line, is_announced, question, answer, &ignored) == PGMB_OK) {
            answer->is_final = tries == 0;
            return true;
        }
        while (line.start > text.start && strchr(LINE_ENDS, line.start[-1]))
            line.start--;
        line.end = line.start;
    }
    return false;
}

pgmb_status pgmb_find_last_answer(pgmb_solver_output output, const pgmb_question *question,
                                  pgmb_last_answer *answer, pgmb_error *err)
{
    attempt_list list = list_attempts(output, question->task);
    bool ends_with_heading = list.expects_more && list.is_our_task;
    pgmb_error_format(err, NULL, 0, "%s",
                      ends_with_heading ? "the solver's answer is unusable: it is not all numbers"
                                        : "the solver gave no answer");
    for (size_t back = 0; back < PGMB_MIN(list.count, MOST_TRIES); back++) {
        attempt text = list.last[(list.count - 1 - back) % MOST_TRIES];
        pgmb_error fault;
        if (read_attempt(text, list.are_announced, question, answer, &fault) == PGMB_OK ||
            read_a_last_line(text, list.are_announced, question, answer)) {
            answer->is_final &= back == 0 && !ends_with_heading;
            return PGMB_OK;
        }
        if (back == 0)
            pgmb_error_format(err, NULL, 0, "the solver's answer is unusable: %s", fault.message);
    }
    return PGMB_ERROR;
}
