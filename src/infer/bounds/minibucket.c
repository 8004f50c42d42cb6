#include "infer/bounds/minibucket.h"

#include "base/array.h"
#include "infer/core/projection.h"
#include "infer/kernels/isa.h"

#include <float.h>
#include <string.h>

/* Added to marginals, so that one that has underflowed is never taken for a true zero. */
#define LEAST_MARGINAL 1e-200

enum {
    ENTRIES_PER_POLL = 1 << 18,
    LEAST_SLOW_ROWS = 4
};

typedef struct tile_input {
    const pgmb_bucket_table *table;
    pgmb_projection projection;
    size_t stride;      /* of the mini-bucket's variable */
    bool is_contiguous; /* along the columns */
    bool is_constant;
    bool is_slow; /* it varies along the columns, but is the same for several rows on end */
} tile_input;

/* The message's entries are cut into rows; a tile is one such row for each state of the variable.
 */
typedef struct tiling {
    const pgmb_minibucket *part;
    size_t n_states;
    size_t n_rows;
    size_t n_columns;
    tile_input *inputs;
    size_t slow_rows;  /* for which no slow input changes; 0 if there are none */
    double *slow_tile; /* the sum of those; or one line of zeros */
    double *tile;
    double *peaks; /* per column */
    double *sums;  /* per column */
    size_t unpolled;
    pgmb_arena_mark mark; /* to rewind to when done */
} tiling;

static size_t count_equal_rows(pgmb_projection onto)
{
    size_t count = 1;
    while (count < onto.n_rows && onto.row_offsets[count] == 0)
        count++;
    return count;
}

static void tile_input_up(tiling *t, tile_input *input)
{
    pgmb_projection onto = input->projection;
    t->n_rows = onto.n_rows;
    t->n_columns = onto.n_columns;
    input->is_constant = onto.column_offsets[onto.n_columns - 1] == 0;
    input->is_contiguous = true;
    for (size_t j = 0; j < onto.n_columns && input->is_contiguous; j++)
        input->is_contiguous = onto.column_offsets[j] == j;
    /* Each count is a product of the fastest axes of the rows, so the least divides the others. */
    size_t n_equal = input->is_constant ? 0 : count_equal_rows(onto);
    input->is_slow = n_equal >= LEAST_SLOW_ROWS;
    if (input->is_slow && (t->slow_rows == 0 || n_equal < t->slow_rows))
        t->slow_rows = n_equal;
}

static tiling tile_up(pgmb_job *job, const pgmb_log_graph *graph, const pgmb_minibucket *part)
{
    const uint32_t *cardinalities = graph->model.cardinalities;
    tiling t = {part, cardinalities[part->variable], 1, 1, .mark = pgmb_job_mark(job)};
    tile_input *input = t.inputs = PGMB_SCRATCH(job, tile_input, part->n_inputs);
    for (const pgmb_bucket_table *table = part->inputs; table; table = table->next, input++) {
        *input =
            (tile_input){table, pgmb_project(job, cardinalities, part->message.scope, table->scope),
                         .stride = pgmb_stride(cardinalities, table->scope, part->variable)};
        tile_input_up(&t, input);
    }
    t.slow_tile = PGMB_ZEROED(job, double, t.slow_rows ? t.n_states *t.n_columns : t.n_columns);
    t.tile = PGMB_SCRATCH(job, double, t.n_states *t.n_columns);
    t.peaks = PGMB_SCRATCH(job, double, t.n_columns);
    t.sums = PGMB_SCRATCH(job, double, t.n_columns);
    return t;
}

static size_t start_of(const tile_input *input, size_t row, size_t state)
{
    return input->projection.row_offsets[row] + state * input->stride;
}

/* line = base + constant + the input's line. `base` may be the line itself. */
static void add_input(const tile_input *input, size_t row, size_t state, const double *base,
                      double constant, double *line)
{
    const double *logs = input->table->logs + start_of(input, row, state);
    size_t n_columns = input->projection.n_columns;
    const size_t *columns = input->projection.column_offsets;
    if (input->is_contiguous) {
#pragma omp simd
        for (size_t j = 0; j < n_columns; j++)
            line[j] = base[j] + constant + logs[j];
    } else {
#pragma omp simd
        for (size_t j = 0; j < n_columns; j++)
            line[j] = base[j] + constant + logs[columns[j]];
    }
}

static void load_slow_line(const tiling *t, size_t row, size_t state, double *line)
{
    pgmb_fill(line, t->n_columns, 0);
    for (const tile_input *input = t->inputs; input < t->inputs + t->part->n_inputs; input++)
        if (input->is_slow)
            add_input(input, row, state, line, 0, line);
}

static void load_line(const tiling *t, size_t row, size_t state, const double *base)
{
    const tile_input *end = t->inputs + t->part->n_inputs;
    double *line = t->tile + state * t->n_columns;
    double constant = t->part->shift[state];
    for (const tile_input *input = t->inputs; input < end; input++)
        if (input->is_constant)
            constant += input->table->logs[start_of(input, row, state)];
    for (const tile_input *input = t->inputs; input < end; input++) {
        if (input->is_constant || input->is_slow)
            continue;
        add_input(input, row, state, base, constant, line);
        base = line;
        constant = 0;
    }
    if (base == line)
        return;
#pragma omp simd
    for (size_t j = 0; j < t->n_columns; j++)
        line[j] = base[j] + constant;
}

static void load_tile(pgmb_job *job, tiling *t, size_t row)
{
    pgmb_job_poll_after(job, &t->unpolled, t->n_states * t->n_columns, ENTRIES_PER_POLL);
    bool has_slow_news = t->slow_rows && row % t->slow_rows == 0;
    for (size_t state = 0; state < t->n_states; state++) {
        double *base = t->slow_tile + (t->slow_rows ? state * t->n_columns : 0);
        if (has_slow_news)
            load_slow_line(t, row, state, base);
        load_line(t, row, state, base);
    }
}

static void add_values(const double *restrict values, size_t count, double *restrict totals)
{
#pragma omp simd
    for (size_t j = 0; j < count; j++)
        totals[j] += values[j];
}

static void find_peaks(const tiling *t, double *restrict peaks)
{
    memcpy(peaks, t->tile, t->n_columns * sizeof *peaks);
    for (size_t state = 1; state < t->n_states; state++) {
        const double *line = t->tile + state * t->n_columns;
#pragma omp simd
        for (size_t j = 0; j < t->n_columns; j++)
            peaks[j] = PGMB_MAX(peaks[j], line[j]);
    }
}

/* (line - reference) / weight, in place. A reference of -inf meets only entries of -inf. */
static void temper(const tiling *t, double *restrict line, const double *reference)
{
    double sharpness = 1 / t->part->weight;
#pragma omp simd
    for (size_t j = 0; j < t->n_columns; j++)
        line[j] = (line[j] - PGMB_MAX(reference[j], -DBL_MAX)) * sharpness;
}

/* Turns each column into exp((entry - its peak) / weight), and sums it. */
static void exponentiate(tiling *t)
{
    find_peaks(t, t->peaks);
    for (size_t state = 0; state < t->n_states; state++)
        temper(t, t->tile + state * t->n_columns, t->peaks);
    pgmb_isa_current()->exp_row(t->tile, t->n_states * t->n_columns);
    memcpy(t->sums, t->tile, t->n_columns * sizeof *t->sums);
    for (size_t state = 1; state < t->n_states; state++)
        add_values(t->tile + state * t->n_columns, t->n_columns, t->sums);
}

/* Terms of one sign have a sum whose error is relative, say d. By convexity that moves a power sum
 * m over k states by at most d * (|m| + 2 log k), and its own rounding adds a few more d. */
void pgmb_minibucket_eliminate(pgmb_job *job, const pgmb_log_graph *graph, pgmb_minibucket *part)
{
    tiling t = tile_up(job, graph, part);
    double weight = part->weight;
    double error = PGMB_ROUNDING * (double)(part->n_inputs + t.n_states) / 2;
    double allowance = weight > 0 ? error * (3 * log((double)t.n_states) + 2) : 0;
    pgmb_fill(t.sums, t.n_columns, 0);
    for (size_t row = 0; row < t.n_rows; row++) {
        load_tile(job, &t, row);
        if (weight > 0) {
            exponentiate(&t);
            pgmb_isa_current()->log_row(t.sums, t.n_columns);
        } else {
            find_peaks(&t, t.peaks);
        }
        double *restrict message = part->output + row * t.n_columns;
#pragma omp simd
        for (size_t j = 0; j < t.n_columns; j++)
            message[j] = (t.peaks[j] + weight * t.sums[j]) * (1 - error) + allowance;
    }
    pgmb_job_rewind(job, t.mark);
    part->taken = pgmb_remove_peak(part->output, part->n_entries);
}

/* Adds exp(line) times the marginals to the running total, which is *sum * exp(*peak). */
static void add_line(const tiling *t, double *line, const double *marginals, double *peak,
                     double *sum)
{
    double line_peak = pgmb_largest(line, t->n_columns);
    if (line_peak == -INFINITY)
        return;
    if (line_peak > *peak) {
        *sum *= exp(*peak - line_peak);
        *peak = line_peak;
    }
    double reference = *peak;
#pragma omp simd
    for (size_t j = 0; j < t->n_columns; j++)
        line[j] -= reference;
    pgmb_isa_current()->exp_row(line, t->n_columns);
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t j = 0; j < t->n_columns; j++)
        total += line[j] * (marginals[j] + LEAST_MARGINAL);
    *sum += total;
}

void pgmb_minibucket_believe(pgmb_job *job, const pgmb_log_graph *graph,
                             const pgmb_minibucket *part, double *logs)
{
    tiling t = tile_up(job, graph, part);
    double *sums = PGMB_ZEROED(job, double, t.n_states);
    pgmb_fill(logs, t.n_states, -INFINITY);
    for (size_t row = 0; row < t.n_rows; row++) {
        load_tile(job, &t, row);
        size_t first = row * t.n_columns;
        for (size_t state = 0; state < t.n_states; state++) {
            double *line = t.tile + state * t.n_columns;
            if (part->weight == 0) {
                logs[state] = fmax(logs[state], pgmb_largest(line, t.n_columns));
            } else {
                temper(&t, line, part->output + first);
                add_line(&t, line, part->message.marginal + first, &logs[state], &sums[state]);
            }
        }
    }
    for (size_t state = 0; part->weight > 0 && state < t.n_states; state++)
        logs[state] = part->weight * (logs[state] + log(sums[state]));
    pgmb_job_rewind(job, t.mark);
}

/* Adds a line of the belief to the marginals of the messages among the slow inputs, or the rest. */
static void scatter(const tiling *t, bool to_slow, size_t row, size_t state, const double *line,
                    double total)
{
    for (const tile_input *input = t->inputs; input < t->inputs + t->part->n_inputs; input++) {
        if (!input->table->marginal || input->is_slow != to_slow)
            continue;
        double *marginal = input->table->marginal + start_of(input, row, state);
        if (input->is_constant) {
            *marginal += total;
        } else if (input->is_contiguous) {
            add_values(line, t->n_columns, marginal);
        } else {
#pragma GCC unroll 4
            for (size_t j = 0; j < t->n_columns; j++)
                marginal[input->projection.column_offsets[j]] += line[j];
        }
    }
}

/* The slow inputs get the sum of their rows, which waits in `pending`. */
static void scatter_slowly(const tiling *t, size_t row, size_t state, const double *line,
                           double *pending)
{
    add_values(line, t->n_columns, pending);
    if ((row + 1) % t->slow_rows == 0) {
        scatter(t, true, row, state, pending, 0);
        pgmb_fill(pending, t->n_columns, 0);
    }
}

/* Turns a line of exponentials into the belief, and adds its share of the entropy. The sums have
 * been inverted. */
static double weigh_line(const tiling *t, double *restrict line, const double *marginals,
                         double *entropy)
{
    double *restrict logs = t->peaks;
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t j = 0; j < t->n_columns; j++) {
        double conditional = line[j] * t->sums[j];
        logs[j] = conditional + LEAST_MARGINAL;
        line[j] = conditional * marginals[j];
        total += line[j];
    }
    if (t->part->weight < 1) { /* only split buckets have a use for it */
        pgmb_isa_current()->log_row(logs, t->n_columns);
        double expected_log = 0;
#pragma omp simd reduction(+ : expected_log)
        for (size_t j = 0; j < t->n_columns; j++)
            expected_log += line[j] * logs[j];
        *entropy -= expected_log;
    }
    return total;
}

void pgmb_minibucket_distribute(pgmb_job *job, const pgmb_log_graph *graph, pgmb_minibucket *part,
                                double *probabilities)
{
    tiling t = tile_up(job, graph, part);
    for (const pgmb_bucket_table *table = part->inputs; table; table = table->next)
        if (table->marginal)
            pgmb_fill(table->marginal,
                      (size_t)pgmb_scope_entries(graph->model.cardinalities, table->scope), 0);
    double *pending = PGMB_ZEROED(job, double, t.slow_rows ? t.n_states *t.n_columns : 0);
    part->entropy = 0;
    for (size_t row = 0; row < t.n_rows; row++) {
        load_tile(job, &t, row);
        exponentiate(&t);
#pragma omp simd
        for (size_t j = 0; j < t.n_columns; j++)
            t.sums[j] = 1 / (t.sums[j] + LEAST_MARGINAL); /* a sum is 0, or at least 1 */
        const double *marginals = part->message.marginal + row * t.n_columns;
        for (size_t state = 0; state < t.n_states; state++) {
            double *line = t.tile + state * t.n_columns;
            double total = weigh_line(&t, line, marginals, &part->entropy);
            probabilities[state] += part->weight * total;
            scatter(&t, false, row, state, line, total);
            if (t.slow_rows)
                scatter_slowly(&t, row, state, line, pending + state * t.n_columns);
        }
    }
    pgmb_job_rewind(job, t.mark);
}
