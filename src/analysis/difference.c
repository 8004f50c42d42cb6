#include "analysis/difference.h"

#include "analysis/assignments.h"
#include "analysis/scoring.h"
#include "base/array.h"
#include "base/compare.h"
#include "base/digest.h"
#include "base/error.h"
#include "results/grid.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct pair {
    const pgmb_case_answer *our_case;
    const pgmb_case_answer *their_case;
    const pgmb_record *ours;
    const pgmb_record *theirs;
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

/* Equal infinities are no error, and a NaN is an infinite one. */
static double error_of(double ours, double theirs)
{
    double error = ours == theirs ? 0 : fabs(ours - theirs);
    return isnan(error) ? INFINITY : error;
}

static bool is_tolerated(const pair *both, double ours, double theirs, double rounding)
{
    double error = error_of(ours, theirs);
    return error == 0 || (!isinf(error) && error <= pgmb_slack(both->tolerance, theirs, rounding));
}

static void compare_number(const pair *both, const char *what, double ours, double theirs,
                           double rounding, pgmb_real *largest)
{
    note_compared(both);
    if (largest)
        pgmb_raise_to(largest, error_of(ours, theirs));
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
    double rounding = both->our_case->marginal_rounding + both->their_case->marginal_rounding;
    double squares = 0;
    for (size_t column = 0; column < length; column++) {
        double p = pgmb_grid_value(ours, row, column);
        double q = pgmb_grid_value(theirs, their_row, column);
        if (both->difference->outcome != PGMB_DISAGREE && !is_tolerated(both, p, q, rounding))
            note_cell(both, ours, row, column, q);
        if (is_distribution) {
            pgmb_raise_to(&errors->largest, error_of(p, q));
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

/* A word per row, sorted: the variable in its upper half, and the row in its lower. */
static uint64_t *sorted_variables(pgmb_indices query, size_t n_rows)
{
    uint64_t *words = calloc(n_rows + 1, sizeof *words);
    for (size_t row = 0; words && row < n_rows; row++)
        words[row] = (uint64_t)(row < query.count ? query.values[row] : row) << 32 | row;
    if (words)
        qsort(words, n_rows, sizeof *words, pgmb_compare_u64);
    return words;
}

/* Where the queries differ, compares just the variables that are in both. */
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
    if (field->meaning != PGMB_MEANS_TABLES &&
        !pgmb_indices_equal(both->ours->query, both->theirs->query)) {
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

/* With both tasks, marginal MAP comes last and gives the sign. */
static void compare_assignments(const pair *both, pgmb_objective objective, pgmb_claim *claims)
{
    pgmb_difference *difference = both->difference;
    const char *what = pgmb_objective_name(objective);
    pgmb_assignment_values values;
    pgmb_error err;
    if (pgmb_value_assignments(objective, both->our_case, both->their_case, both->finder, &values,
                               &err) != PGMB_OK) {
        conclude(difference, PGMB_DISAGREE, "%s", err.message);
        return;
    }
    if (!values.are_comparable)
        return;
    double ours = values.ours.value;
    double theirs = values.theirs.value;
    compare_number(both, what, ours, theirs, 0, &difference->errors.map_value);
    if (values.order)
        add_to_note(difference, "the states of a .MMAP are taken in ", values.order);
    difference->gain = pgmb_real_of(ours == theirs ? 0 : ours - theirs);
    if (is_tolerated(both, ours, theirs, 0))
        difference->standing = PGMB_TIED;
    else
        difference->standing = ours > theirs ? PGMB_BETTER : PGMB_WORSE;
    difference->reference_values[objective] = values.theirs;
    if (values.ours.present) {
        claims[0].lower[objective] = ours;
        claims[1].lower[objective] = theirs;
    }
}

/* ---- Records ---- */

static void compare_answers(const pair *both, pgmb_claim *claims)
{
    const pgmb_answer *ours = &both->ours->answer;
    const pgmb_answer *theirs = &both->theirs->answer;
    if (ours->log_z.present && theirs->log_z.present) {
        compare_number(both, pgmb_objective_name(PGMB_OBJECTIVE_LOG_Z), ours->log_z.value,
                       theirs->log_z.value,
                       both->our_case->log_z_rounding + both->their_case->log_z_rounding,
                       &both->difference->errors.log_z);
        both->difference->reference_values[PGMB_OBJECTIVE_LOG_Z] = theirs->log_z;
    }
    if (ours->log_likelihood.present && theirs->log_likelihood.present)
        compare_number(both, "the log-likelihood", ours->log_likelihood.value,
                       theirs->log_likelihood.value, 0, NULL);
    /* Clique trees and samples can differ and both be right. */
    for (const pgmb_field *field = pgmb_fields; field < pgmb_fields + PGMB_N_FIELDS; field++) {
        if (field->element == PGMB_ELEMENT_REAL && field->shape != PGMB_SHAPE_SINGLE &&
            !field->object)
            compare_tables(both, field);
    }
    compare_assignments(both, PGMB_OBJECTIVE_MAP, claims);
    compare_assignments(both, PGMB_OBJECTIVE_MMAP, claims);
    if (both->difference->outcome == PGMB_UNANSWERED)
        conclude(both->difference, PGMB_MISSING, "no quantity is on both sides");
}

/* Equal for the same observations in any order. */
static uint64_t observations_hash(pgmb_evidence evidence, uint64_t seed)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < evidence.count; i++)
        sum += pgmb_digest(&evidence.observations[i], sizeof *evidence.observations, seed);
    return sum;
}

static uint64_t evidence_hash(const pgmb_record *record)
{
    uint64_t sum =
        observations_hash(record->evidence, 0) + observations_hash(record->interventions, 1);
    pgmb_real_rows soft = record->likelihoods;
    for (size_t row = 0; row < soft.n_rows; row++)
        sum += pgmb_digest(soft.values + soft.offsets[row],
                           (soft.offsets[row + 1] - soft.offsets[row]) * sizeof *soft.values, 0);
    return sum;
}

/* Claims about different evidence do not bear on each other. A solver's files do not say theirs. */
static bool have_same_evidence(const pair *both)
{
    return both->our_case->is_from_files || both->their_case->is_from_files ||
           evidence_hash(both->ours) == evidence_hash(both->theirs);
}

/* The likeliest cause of a disagreement, which no number shows. */
static void note_evidence(const pair *both)
{
    bool has_ours = both->ours->evidence.count > 0;
    if (has_ours == (both->theirs->evidence.count > 0))
        add_to_note(both->difference, "the evidence differs", "");
    else
        add_to_note(both->difference, "there is evidence only ",
                    has_ours ? "here" : "in the reference");
}

static void check_claims(const pair *both, const pgmb_claim *claims)
{
    pgmb_difference *difference = both->difference;
    pgmb_error note;
    difference->refuted = pgmb_refute(&claims[0], &claims[1], both->tolerance, &note);
    if (!difference->refuted)
        return;
    difference->note[0] = '\0';
    conclude(difference, PGMB_DISAGREE, "%s", note.message);
}

static void compare_statuses(const pair *both)
{
    pgmb_difference *difference = both->difference;
    pgmb_status ours = both->ours->answer.status;
    pgmb_status theirs = both->theirs->answer.status;
    pgmb_claim claims[] = {pgmb_claim_of(both->ours, !both->our_case->is_from_files),
                           pgmb_claim_of(both->theirs, !both->their_case->is_from_files)};
    int n_answers = pgmb_status_is_answer(ours) + pgmb_status_is_answer(theirs);
    if (ours == PGMB_IMPOSSIBLE && theirs == PGMB_IMPOSSIBLE) {
        note_compared(both);
    } else if (n_answers == 2 && ours != PGMB_IMPOSSIBLE && theirs != PGMB_IMPOSSIBLE) {
        compare_answers(both, claims);
    } else {
        static const pgmb_outcome outcomes[] = {PGMB_UNANSWERED, PGMB_MISSING, PGMB_DISAGREE};
        conclude(difference, outcomes[n_answers], "%s here, and %s in the reference",
                 pgmb_status_name(ours), pgmb_status_name(theirs));
    }
    if (!have_same_evidence(both)) {
        if (difference->outcome == PGMB_DISAGREE)
            note_evidence(both);
        return;
    }
    /* Marginal MAP values over different queries cannot refute each other. */
    if (!difference->reference_values[PGMB_OBJECTIVE_MMAP].present && ours != PGMB_IMPOSSIBLE &&
        theirs != PGMB_IMPOSSIBLE)
        claims[0].lower[PGMB_OBJECTIVE_MMAP] = claims[1].lower[PGMB_OBJECTIVE_MMAP] = -INFINITY;
    check_claims(both, claims);
}

/* A solver's files have no way to say that marginals do not exist. */
static void note_one_side(pgmb_difference *difference, const pgmb_record *only, const char *where)
{
    pgmb_status status = only->answer.status;
    bool is_owed = status == PGMB_OK || status == PGMB_APPROXIMATE;
    conclude(difference, is_owed ? PGMB_MISSING : PGMB_UNANSWERED, "%s %s",
             pgmb_status_name(status), where);
}

void pgmb_difference_measure(const pgmb_case_answer *ours, const pgmb_case_answer *theirs,
                             pgmb_real tolerance, pgmb_model_finder *finder,
                             pgmb_difference *difference)
{
    *difference = (pgmb_difference){PGMB_UNANSWERED, .note = ""};
    pair both = {ours, theirs, ours->record, theirs->record, tolerance, finder, difference};
    if (ours->fault || theirs->fault)
        conclude(difference, PGMB_DISAGREE, "%s", ours->fault ? ours->fault : theirs->fault);
    else if (ours->record && theirs->record)
        compare_statuses(&both);
    else if (ours->record)
        note_one_side(difference, ours->record, "here, and not in the reference");
    else if (theirs->record)
        note_one_side(difference, theirs->record, "in the reference, and not here");
}
