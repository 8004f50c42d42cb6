#include "analysis/difference.h"

#include "base/array.h"
#include "base/error.h"
#include "results/grid.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_TOLERANCE 1e-9

typedef struct pair {
    const pgmb_record *ours;
    const pgmb_record *theirs;
    const pgmb_expected *expected;
    pgmb_real tolerance;
    pgmb_model_finder *finder;
    pgmb_difference *difference;
} pair;

static void conclude(pgmb_difference *difference, pgmb_outcome outcome, const char *format, ...)
    PGMB_PRINTF(3, 4);

static void conclude(pgmb_difference *difference, pgmb_outcome outcome, const char *format, ...)
{
    if (outcome < difference->outcome || (outcome == difference->outcome && *difference->note))
        return;
    difference->outcome = outcome;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(difference->note, sizeof difference->note, format, arguments);
    va_end(arguments);
}

static void add_to_note(pgmb_difference *difference, const char *words, const char *more)
{
    size_t length = strlen(difference->note);
    snprintf(difference->note + length, sizeof difference->note - length, "%s%s%s",
             length > 0 ? "; " : "", words, more);
}

static void note_compared(const pair *both)
{
    both->difference->outcome = PGMB_MAX(both->difference->outcome, PGMB_AGREE);
}

static void raise_to(pgmb_real *largest, double error)
{
    if (!largest->present || error > largest->value)
        *largest = pgmb_real_of(error);
}

/* Equal infinities are no error, and a NaN is an infinite one. */
static double error_of(double ours, double theirs)
{
    double error = ours == theirs ? 0 : fabs(ours - theirs);
    return isnan(error) ? INFINITY : error;
}

static bool is_tolerated(const pair *both, double ours, double theirs, double rounding)
{
    double error = error_of(ours, theirs);
    double scale = fmax(1, fabs(theirs));
    if (isinf(error))
        return false;
    if (both->tolerance.present)
        return error == 0 || error <= both->tolerance.value * scale;
    return error <= EXACT_TOLERANCE * scale + rounding;
}

static void compare_number(const pair *both, const char *what, double ours, double theirs,
                           double rounding, pgmb_real *largest)
{
    note_compared(both);
    if (largest)
        raise_to(largest, error_of(ours, theirs));
    if (!is_tolerated(both, ours, theirs, rounding))
        conclude(both->difference, PGMB_DISAGREE, "%s is %.12g, but %.12g in the reference", what,
                 ours, theirs);
}

/* ---- Tables ---- */

static void note_cell(const pair *both, const pgmb_grid *ours, size_t row, size_t column,
                      double theirs)
{
    pgmb_sink scratch = {0};
    pgmb_sink place = {0};
    pgmb_cell cell = pgmb_grid_cell(ours, row, column, &scratch);
    pgmb_sink_printf(&place, "%s ", ours->field->quantity);
    pgmb_write_caption(&place, cell.variable);
    pgmb_sink_char(&place, ours->field->meaning == PGMB_MEANS_TABLES ? ':' : '=');
    pgmb_write_caption(&place, cell.state);
    pgmb_sink_char(&place, '\0');
    compare_number(both, place.failure ? ours->field->quantity : place.bytes, cell.value, theirs, 0,
                   NULL);
    pgmb_sink_free(&scratch);
    pgmb_sink_free(&place);
}

static void compare_row(const pair *both, const pgmb_grid *ours, size_t row,
                        const pgmb_grid *theirs, size_t their_row)
{
    pgmb_errors *errors = &both->difference->errors;
    size_t length = pgmb_grid_row_length(ours, row);
    if (length != pgmb_grid_row_length(theirs, their_row)) {
        conclude(both->difference, PGMB_DISAGREE,
                 "%s: row %zu has %zu entries, but %zu in the reference", ours->field->key, row,
                 length, pgmb_grid_row_length(theirs, their_row));
        return;
    }
    bool is_distribution = ours->field->offset == offsetof(pgmb_record, answer.marginals) ||
                           ours->field->offset == offsetof(pgmb_record, answer.joint);
    double squares = 0;
    for (size_t column = 0; column < length; column++) {
        double p = pgmb_grid_value(ours, row, column);
        double q = pgmb_grid_value(theirs, their_row, column);
        if (both->difference->outcome != PGMB_DISAGREE &&
            !is_tolerated(both, p, q, both->expected->marginal_rounding))
            note_cell(both, ours, row, column, q);
        if (is_distribution) {
            raise_to(&errors->largest, error_of(p, q));
            errors->sum += error_of(p, q);
            double gap = error_of(sqrt(fmax(p, 0)), sqrt(fmax(q, 0)));
            squares += gap * gap;
        }
    }
    note_compared(both);
    if (is_distribution) {
        errors->n_probabilities += length;
        errors->hellinger_sum += sqrt(squares / 2);
        errors->n_distributions++;
    }
}

static bool are_same(pgmb_indices a, pgmb_indices b)
{
    if (!a.values || !b.values || a.count != b.count)
        return a.count == 0 && b.count == 0;
    return memcmp(a.values, b.values, a.count * sizeof *a.values) == 0;
}

static int compare_words(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* A word per row, sorted: the variable in its upper half, and the row in its lower. */
static uint64_t *sorted_variables(pgmb_indices query, size_t n_rows)
{
    uint64_t *words = calloc(n_rows + 1, sizeof *words);
    for (size_t row = 0; words && row < n_rows; row++)
        words[row] = (uint64_t)(row < query.count ? query.values[row] : row) << 32 | row;
    if (words)
        qsort(words, n_rows, sizeof *words, compare_words);
    return words;
}

/* Under different queries, the variables that both have. */
static void compare_shared_variables(const pair *both, const pgmb_grid *ours,
                                     const pgmb_grid *theirs)
{
    uint64_t *a = sorted_variables(both->ours->query, ours->n_rows);
    uint64_t *b = sorted_variables(both->theirs->query, theirs->n_rows);
    if (!a || !b)
        conclude(both->difference, PGMB_DISAGREE, "out of memory");
    for (size_t i = 0, j = 0; a && b && i < ours->n_rows && j < theirs->n_rows;) {
        uint64_t our_variable = a[i] >> 32;
        uint64_t their_variable = b[j] >> 32;
        if (our_variable == their_variable)
            compare_row(both, ours, (uint32_t)a[i], theirs, (uint32_t)b[j]);
        i += our_variable <= their_variable;
        j += their_variable <= our_variable;
    }
    free(a);
    free(b);
}

static void compare_tables(const pair *both, const pgmb_field *field)
{
    pgmb_grid ours;
    pgmb_grid theirs;
    if (!pgmb_grid_open(&ours, field, both->ours) || !pgmb_grid_open(&theirs, field, both->theirs))
        return;
    if (field->meaning != PGMB_MEANS_TABLES && !are_same(both->ours->query, both->theirs->query)) {
        if (field->meaning == PGMB_MEANS_PER_STATE)
            compare_shared_variables(both, &ours, &theirs);
    } else if (ours.n_rows != theirs.n_rows) {
        conclude(both->difference, PGMB_DISAGREE, "%s has %zu rows, but %zu in the reference",
                 field->key, ours.n_rows, theirs.n_rows);
    } else {
        note_compared(both);
        for (size_t row = 0; row < ours.n_rows; row++)
            compare_row(both, &ours, row, &theirs, row);
    }
}

/* ---- Assignments, by their value, so that a tie is no error ---- */

typedef struct assignment {
    pgmb_indices variables; /* none for 0, 1, 2... */
    pgmb_indices states;
    pgmb_real log_value;
    bool has_unsure_order; /* the file has only states, which may go by ascending variable */
} assignment;

static bool have_same_variables(const assignment *ours, const assignment *theirs)
{
    size_t count = ours->states.count;
    if (count != theirs->states.count || are_same(ours->variables, theirs->variables))
        return count == theirs->states.count;
    uint64_t *a = sorted_variables(ours->variables, count);
    uint64_t *b = sorted_variables(theirs->variables, count);
    bool same = a && b;
    for (size_t i = 0; same && i < count; i++)
        same = a[i] >> 32 == b[i] >> 32;
    free(a);
    free(b);
    return same;
}

static int compare_variables(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool is_higher(double value, double other)
{
    return isinf(other) ? value > other : value > other + EXACT_TOLERANCE * fmax(1, fabs(other));
}

/* Our own assignment is scored too, which shows whether this is the model that was solved. */
static pgmb_status score(const pair *both, const assignment *ours, assignment *theirs,
                         pgmb_error *err)
{
    theirs->log_value = ours->log_value;
    if (are_same(ours->variables, theirs->variables) && are_same(ours->states, theirs->states))
        return PGMB_OK;
    double again;
    PGMB_TRY(pgmb_model_finder_value(both->finder, both->ours, ours->variables, ours->states,
                                     &again, err));
    double stated = ours->log_value.value;
    if (error_of(again, stated) > 2 * EXACT_TOLERANCE * fmax(1, fabs(again)))
        return pgmb_fail(err, PGMB_ERROR, "%s is not the model that gave these results",
                         both->finder->loaded_path);
    return pgmb_model_finder_value(both->finder, both->ours, theirs->variables, theirs->states,
                                   &theirs->log_value.value, err);
}

/* Solvers differ on whether bare states follow the query or, as Merlin's do, the variables. Takes
 * the order that gives them the higher value, and names it. */
static pgmb_status score_either_order(const pair *both, const assignment *ours, assignment *theirs,
                                      const char **order, pgmb_error *err)
{
    size_t count = theirs->variables.count;
    uint32_t *sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        return pgmb_fail_memory(err);
    memcpy(sorted, theirs->variables.values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_variables);
    assignment ascending = {{sorted, count}, .states = theirs->states};

    pgmb_status status = score(both, ours, theirs, err);
    if (!are_same(ascending.variables, theirs->variables)) {
        pgmb_error ignored;
        *order = "the query's order";
        if (score(both, ours, &ascending, &ignored) == PGMB_OK &&
            (status != PGMB_OK || is_higher(ascending.log_value.value, theirs->log_value.value))) {
            theirs->log_value = ascending.log_value;
            *order = "ascending order of variable";
            status = PGMB_OK;
        }
    }
    free(sorted);
    return status;
}

static void compare_values(const pair *both, const char *what, assignment ours, assignment theirs)
{
    pgmb_error err;
    const char *order = NULL;
    pgmb_status status = PGMB_OK;
    if (!theirs.log_value.present)
        status = theirs.has_unsure_order ? score_either_order(both, &ours, &theirs, &order, &err)
                                         : score(both, &ours, &theirs, &err);
    if (status != PGMB_OK) {
        conclude(both->difference, PGMB_DISAGREE, "cannot find %s of the reference: %s", what,
                 err.message);
        return;
    }
    compare_number(both, what, ours.log_value.value, theirs.log_value.value, 0,
                   &both->difference->errors.map_value);
    if (order)
        add_to_note(both->difference, "the states of its .MMAP are taken in ", order);
}

static void compare_assignments(const pair *both, const char *what, assignment ours,
                                assignment theirs)
{
    if (!ours.log_value.present || (!theirs.log_value.present && !theirs.states.values))
        return;
    if (ours.states.values && theirs.states.values && !have_same_variables(&ours, &theirs))
        conclude(both->difference, PGMB_DISAGREE,
                 "%s is over other variables in the reference: %zu, and %zu here", what,
                 theirs.states.count, ours.states.count);
    else
        compare_values(both, what, ours, theirs);
}

/* ---- Records ---- */

static void compare_answers(const pair *both)
{
    const pgmb_answer *ours = &both->ours->answer;
    const pgmb_answer *theirs = &both->theirs->answer;
    if (ours->log_z.present && theirs->log_z.present)
        compare_number(both, "log Z", ours->log_z.value, theirs->log_z.value,
                       both->expected->log_z_rounding, &both->difference->errors.log_z);
    if (ours->log_likelihood.present && theirs->log_likelihood.present)
        compare_number(both, "the log-likelihood", ours->log_likelihood.value,
                       theirs->log_likelihood.value, 0, NULL);
    /* Clique trees and samples can differ and both be right. */
    for (const pgmb_field *field = pgmb_fields; field < pgmb_fields + PGMB_N_FIELDS; field++) {
        if (field->element == PGMB_ELEMENT_REAL && field->shape != PGMB_SHAPE_SINGLE &&
            !field->object)
            compare_tables(both, field);
    }
    compare_assignments(
        both, "the MAP log value",
        (assignment){.states = ours->map_assignment, .log_value = ours->map_log_value},
        (assignment){.states = theirs->map_assignment, .log_value = theirs->map_log_value});

    pgmb_indices query = both->ours->query;
    assignment their_mmap = {both->theirs->query, theirs->mmap_assignment, theirs->mmap_log_value,
                             false};
    if (both->expected->n_cases > 0) {
        pgmb_indices named = both->expected->mmap_variables;
        their_mmap.variables = named.count > 0 ? named : query;
        their_mmap.has_unsure_order = named.count == 0 && query.count > 1;
    }
    compare_assignments(both, "the marginal MAP log value",
                        (assignment){query, ours->mmap_assignment, ours->mmap_log_value, false},
                        their_mmap);
    if (both->difference->outcome == PGMB_UNANSWERED)
        conclude(both->difference, PGMB_MISSING, "no quantity is on both sides");
}

static void compare_statuses(const pair *both)
{
    pgmb_difference *difference = both->difference;
    pgmb_status ours = both->ours->answer.status;
    const char *our_name = pgmb_status_name(ours);
    if (!both->theirs) {
        /* A solver's files have no way to say that marginals do not exist. */
        bool is_owed = ours == PGMB_OK || ours == PGMB_APPROXIMATE;
        conclude(difference, is_owed ? PGMB_MISSING : PGMB_UNANSWERED,
                 "%s here, and not in the reference", our_name);
        return;
    }
    pgmb_status theirs = both->theirs->answer.status;
    int n_answers = pgmb_status_is_answer(ours) + pgmb_status_is_answer(theirs);
    if (ours == PGMB_IMPOSSIBLE && theirs == PGMB_IMPOSSIBLE) {
        note_compared(both);
    } else if (n_answers == 2 && ours != PGMB_IMPOSSIBLE && theirs != PGMB_IMPOSSIBLE) {
        compare_answers(both);
    } else {
        static const pgmb_outcome outcomes[] = {PGMB_UNANSWERED, PGMB_MISSING, PGMB_DISAGREE};
        conclude(difference, outcomes[n_answers], "%s here, and %s in the reference", our_name,
                 pgmb_status_name(theirs));
    }
}

void pgmb_difference_measure(const pgmb_record *record, const pgmb_expected *expected,
                             pgmb_real tolerance, pgmb_model_finder *finder,
                             pgmb_difference *difference)
{
    difference->outcome = PGMB_UNANSWERED;
    difference->errors = (pgmb_errors){0};
    difference->note[0] = '\0';
    pair both = {record, expected->record, expected, tolerance, finder, difference};
    if (expected->fault)
        conclude(difference, PGMB_DISAGREE, "%s", expected->fault);
    else
        compare_statuses(&both);
    /* The likeliest cause, which no number shows. A solver's files do not say their evidence. */
    if (difference->outcome == PGMB_DISAGREE && expected->record && expected->n_cases == 0 &&
        (record->evidence.count == 0) != (expected->record->evidence.count == 0))
        add_to_note(difference, "there is evidence only ",
                    record->evidence.count > 0 ? "here" : "in the reference");
}

void pgmb_errors_add(pgmb_errors *total, const pgmb_errors *more)
{
    if (more->largest.present)
        raise_to(&total->largest, more->largest.value);
    if (more->log_z.present)
        raise_to(&total->log_z, more->log_z.value);
    if (more->map_value.present)
        raise_to(&total->map_value, more->map_value.value);
    total->sum += more->sum;
    total->n_probabilities += more->n_probabilities;
    total->hellinger_sum += more->hellinger_sum;
    total->n_distributions += more->n_distributions;
}
