/* Results for a person to read. */
#include "io/escape.h"
#include "results/format.h"
#include "results/grid.h"

#include "base/array.h"
#include "io/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
    DIGITS = 10,        /* as many as an exact answer promises */
    TINY_DIGITS = 4,    /* of a probability that only its log can hold */
    NUMBER_WIDTH = 13,  /* of such a probability */
    WIDEST_PADDING = 32 /* a longer name does not push all the other rows aside */
};

static void pad(pgmb_sink *out, size_t used, size_t width)
{
    for (; used < width; used++)
        pgmb_sink_char(out, ' ');
}

static void put_rounded(pgmb_sink *out, double value, int digits)
{
    char text[PGMB_NUMBER_SIZE];
    pgmb_sink_write(out, text, (size_t)(pgmb_print_rounded(text, value, digits) - text));
}

static void put_number(pgmb_sink *out, double value)
{
    put_rounded(out, value, DIGITS);
}

static void put_choice(const pgmb_render *render, pgmb_caption variable, pgmb_caption state)
{
    pgmb_sink_char(render->out, ' ');
    pgmb_write_terminal_caption(render->out, variable);
    pgmb_sink_char(render->out, '=');
    pgmb_write_terminal_caption(render->out, state);
}

/* A line per variable, with its states and their numbers in columns. */
static void put_distributions(const pgmb_render *render, const pgmb_grid *grid)
{
    pgmb_sink *out = render->out;
    size_t variable_width = 0;
    size_t state_width = 0;
    for (size_t row = 0; row < grid->n_rows; row++) {
        for (size_t column = 0; column < pgmb_grid_row_length(grid, row); column++) {
            pgmb_cell cell = pgmb_grid_cell(grid, row, column, render->captions);
            size_t variable = pgmb_caption_width(cell.variable);
            size_t state = pgmb_caption_width(cell.state);
            variable_width = PGMB_MAX(variable_width, PGMB_MIN(variable, WIDEST_PADDING));
            state_width = PGMB_MAX(state_width, PGMB_MIN(state, WIDEST_PADDING / 2));
        }
    }
    for (size_t row = 0; row < grid->n_rows && pgmb_sink_goes_on(out); row++) {
        pgmb_caption variable =
            pgmb_variable_caption(grid->record, pgmb_query_variable(grid->record, row));
        pgmb_sink_text(out, "\n    ");
        pgmb_write_terminal_caption(out, variable);
        pad(out, pgmb_caption_width(variable), variable_width);
        size_t number_width = NUMBER_WIDTH;
        for (size_t column = 0; column < pgmb_grid_row_length(grid, row); column++) {
            pgmb_cell cell = pgmb_grid_cell(grid, row, column, render->captions);
            pad(out, number_width, NUMBER_WIDTH);
            pgmb_sink_text(out, "  ");
            pgmb_write_terminal_caption(out, cell.state);
            pgmb_sink_text(out, ": ");
            pad(out, pgmb_caption_width(cell.state), state_width);
            size_t start = out->size;
            put_number(out, cell.value);
            number_width = out->size - start;
        }
    }
}

static void put_joint(const pgmb_render *render, const pgmb_grid *grid)
{
    for (size_t entry = 0; entry < grid->value.n_elements; entry++) {
        if (!pgmb_sink_goes_on(render->out))
            return;
        pgmb_cell cell = pgmb_grid_cell(grid, 0, entry, render->captions);
        if (entry == 0 && cell.variable.name) {
            pgmb_sink_char(render->out, ' ');
            pgmb_write_escaped(render->out, cell.variable.name, PGMB_ESCAPE_TERMINAL);
        }
        pgmb_sink_text(render->out, "\n    ");
        pgmb_write_terminal_caption(render->out, cell.state);
        pgmb_sink_text(render->out, ": ");
        put_number(render->out, cell.value);
    }
}

static void put_row(const pgmb_render *render, const pgmb_grid *grid, size_t row)
{
    for (size_t column = 0; column < pgmb_grid_row_length(grid, row); column++) {
        if (!pgmb_sink_goes_on(render->out))
            return;
        pgmb_cell cell = pgmb_grid_cell(grid, row, column, render->captions);
        if (pgmb_grid_is_assignment(grid)) {
            put_choice(render, cell.variable, cell.state);
            continue;
        }
        pgmb_sink_char(render->out, ' ');
        if (grid->field->meaning == PGMB_MEANS_VARIABLES)
            pgmb_write_terminal_caption(render->out, cell.state);
        else if (grid->field->storage == PGMB_STORED_FLAG)
            pgmb_sink_text(render->out, cell.value != 0 ? "yes" : "no");
        else
            put_number(render->out, cell.value);
    }
}

static void put_grid(const pgmb_render *render, const pgmb_grid *grid)
{
    pgmb_sink_printf(render->out, "  %s:", grid->field->title);
    if (grid->field->meaning == PGMB_MEANS_PER_STATE) {
        put_distributions(render, grid);
    } else if (grid->field->meaning == PGMB_MEANS_QUERY_TABLE) {
        put_joint(render, grid);
    } else {
        for (size_t row = 0; row < grid->n_rows && pgmb_sink_goes_on(render->out); row++) {
            if (grid->field->shape == PGMB_SHAPE_ROWS)
                pgmb_sink_printf(render->out, "\n    %zu:", row);
            put_row(render, grid, row);
        }
    }
    pgmb_sink_char(render->out, '\n');
}

static void put_heading(const pgmb_render *render, const pgmb_record *record)
{
    pgmb_sink *out = render->out;
    pgmb_write_escaped(out, record->model, PGMB_ESCAPE_TERMINAL);
    if (record->case_index > 0 || record->run.n_cases > 1 || record->id)
        pgmb_sink_printf(out, ", case %" PRIu64, record->case_index);
    if (record->id) {
        pgmb_sink_text(out, " (");
        pgmb_write_escaped(out, record->id, PGMB_ESCAPE_TERMINAL);
        pgmb_sink_char(out, ')');
    }
    pgmb_sink_printf(out, ": %s\n", pgmb_status_name(record->answer.status));
    if (record->answer.message) {
        pgmb_sink_text(out, "  ");
        pgmb_write_escaped(out, record->answer.message, PGMB_ESCAPE_TERMINAL);
        pgmb_sink_char(out, '\n');
    }
}

static void put_observations(const pgmb_render *render, const pgmb_record *record,
                             pgmb_evidence evidence)
{
    for (size_t i = 0; i < evidence.count; i++) {
        pgmb_observation seen = evidence.observations[i];
        put_choice(render, pgmb_variable_caption(record, seen.variable),
                   pgmb_state_caption(record, seen.variable, seen.state));
    }
}

/* As it may be typed: !a, a|b or 0.8:0.2. */
static void put_likelihood(pgmb_sink *out, const pgmb_record *record, size_t row)
{
    pgmb_reals weights;
    uint32_t variable = pgmb_record_likelihood(record, row, &weights);
    size_t n_ones = 0;
    size_t n_zeros = 0;
    for (size_t s = 0; s < weights.count; s++) {
        n_ones += weights.values[s] == 1;
        n_zeros += weights.values[s] == 0;
    }
    bool is_set = n_ones > 0 && n_ones + n_zeros == weights.count;
    bool is_negated = is_set && n_zeros > 0 && n_zeros <= n_ones;
    pgmb_sink_char(out, ' ');
    pgmb_write_terminal_caption(out, pgmb_variable_caption(record, variable));
    const char *mark = is_negated ? "=!" : "=";
    for (size_t s = 0; s < weights.count; s++) {
        if (is_set && (weights.values[s] == 1) == is_negated)
            continue;
        pgmb_sink_text(out, mark);
        if (is_set)
            pgmb_write_terminal_caption(out, pgmb_state_caption(record, variable, s));
        else
            put_number(out, weights.values[s]);
        mark = is_set ? "|" : ":";
    }
}

static void put_case(const pgmb_render *render, const pgmb_record *record)
{
    pgmb_sink *out = render->out;
    if (record->kept_columns.count > 0) {
        const char *const *pair = record->kept_columns.values;
        pgmb_sink_text(out, "  columns:");
        for (size_t i = 0; i < record->kept_columns.count; i++, pair += 2)
            put_choice(render, (pgmb_caption){pair[0], 0}, (pgmb_caption){pair[1], 0});
        pgmb_sink_char(out, '\n');
    }
    if (record->interventions.count > 0) {
        pgmb_sink_text(out, "  do:");
        put_observations(render, record, record->interventions);
        pgmb_sink_char(out, '\n');
    }
    if (record->evidence.count + record->likelihoods.n_rows > 0) {
        pgmb_sink_text(out, "  evidence:");
        put_observations(render, record, record->evidence);
        for (size_t row = 0; row < record->likelihoods.n_rows; row++)
            put_likelihood(out, record, row);
        pgmb_sink_char(out, '\n');
    }
}

/* However small it is. */
static void put_probability(pgmb_sink *out, const char *of_what, double log_value)
{
    pgmb_sink_printf(out, "  probability of %s: ", of_what);
    if (log_value > log(DBL_MIN) || !isfinite(log_value)) {
        put_number(out, exp(fmin(log_value, 0)));
    } else {
        double exponent = floor(log_value / M_LN10);
        put_rounded(out, exp(log_value - exponent * M_LN10), TINY_DIGITS);
        pgmb_sink_printf(out, "e%.0f", exponent);
    }
    pgmb_sink_char(out, '\n');
}

/* Weights above 1 are no chances of anything. */
static bool has_probable_evidence(const pgmb_record *record)
{
    for (size_t row = 0; row < record->likelihoods.n_rows; row++) {
        pgmb_reals weights;
        pgmb_record_likelihood(record, row, &weights);
        for (size_t s = 0; s < weights.count; s++)
            if (weights.values[s] > 1)
                return false;
    }
    return record->run.is_bayesian.present &&
           record->evidence.count + record->likelihoods.n_rows > 0;
}

/* Says what the log in a field amounts to. */
static void explain(pgmb_sink *out, const pgmb_record *record, const pgmb_field *field)
{
    const pgmb_answer *answer = &record->answer;
    const void *shown = (const char *)record + field->offset;
    if (!answer->log_z.present)
        return;
    double log_z = answer->log_z.value;
    bool is_exact = answer->status == PGMB_OK;
    if (shown == &answer->log_z && has_probable_evidence(record))
        put_probability(out, is_exact ? "the evidence" : "the evidence, estimated", log_z);
    else if (shown == &answer->map_log_value && is_exact)
        put_probability(out, "the MAP assignment", answer->map_log_value.value - log_z);
    else if (shown == &answer->mmap_log_value && is_exact)
        put_probability(out, "the marginal MAP assignment", answer->mmap_log_value.value - log_z);
}

static void render_text(const pgmb_render *render, const pgmb_record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        put_heading(render, &records[i]);
        put_case(render, &records[i]);
        for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
            pgmb_grid grid;
            if (pgmb_grid_open(&grid, &pgmb_fields[f], &records[i])) {
                put_grid(render, &grid);
                explain(render->out, &records[i], grid.field);
            }
        }
        pgmb_sink_char(render->out, '\n');
    }
}

const pgmb_result_format pgmb_results_text = {
    .name = "text",
    .suffixes = {".txt"},
    .render = render_text,
};
