/* A table is a matrix whose rows are the assignments of its first axes, and whose columns are those
 * of the rest. Weighting the columns by the product of their axes' messages and adding them up
 * leaves a table over the first axes alone, and the other way about. Both are about the square root
 * of the size, and are cut in two in their turn, so all the messages take little more than one pass
 * over the table. */
#include "infer/bounds/message.h"

#include <string.h>

enum {
    ROWS_AT_ONCE = 4
};

typedef double two_doubles __attribute__((vector_size(2 * sizeof(double))));

typedef enum arithmetic {
    SUM_PRODUCT,
    LOG_SUM,
    MAX_SUM
} arithmetic;

PGMB_INLINE double zero(arithmetic kind)
{
    return kind == SUM_PRODUCT ? 0 : -INFINITY;
}

PGMB_INLINE double times(arithmetic kind, double a, double b)
{
    return kind == SUM_PRODUCT ? a * b : a + b;
}

PGMB_INLINE double plus(arithmetic kind, double a, double b)
{
    if (kind == SUM_PRODUCT)
        return a + b;
    return kind == MAX_SUM ? PGMB_MAX(a, b) : pgmb_log_add(a, b);
}

PGMB_INLINE void add_rows(arithmetic kind, const double *matrix, size_t n_rows, size_t n_columns,
                          const double *weights, double *restrict totals)
{
    for (size_t j = 0; j < n_columns; j++)
        totals[j] = times(kind, weights[0], matrix[j]);
    for (size_t i = 1; i < n_rows; i++) {
        if (weights[i] == zero(kind))
            continue;
#pragma omp simd
        for (size_t j = 0; j < n_columns; j++)
            totals[j] = plus(kind, totals[j], times(kind, weights[i], matrix[i * n_columns + j]));
    }
}

PGMB_INLINE void add_columns(arithmetic kind, const double *matrix, size_t n_rows, size_t n_columns,
                             const double *weights, double *restrict totals)
{
    for (size_t i = 0; i < n_rows; i++) {
        const double *row = matrix + i * n_columns;
        double even = times(kind, weights[0], row[0]); /* two chains hide some latency */
        double odd = times(kind, weights[1], row[1]);
        size_t j = 2;
        for (; j + 1 < n_columns; j += 2) {
            even = plus(kind, even, times(kind, weights[j], row[j]));
            odd = plus(kind, odd, times(kind, weights[j + 1], row[j + 1]));
        }
        if (j < n_columns)
            even = plus(kind, even, times(kind, weights[j], row[j]));
        totals[i] = plus(kind, even, odd);
    }
}

/* One side of a matrix: a weight for each of its rows or columns, and room for their totals. */
typedef struct side {
    size_t count;
    const double *weights;
    double *totals; /* NULL if they are not wanted */
} side;

PGMB_INLINE two_doubles load_two(const double *source)
{
    two_doubles two;
    memcpy(&two, source, sizeof two);
    return two;
}

/* Writes the totals of a few rows, and adds those rows to the totals of the columns. */
PGMB_INLINE void sum_band(const double *band, side rows, side columns)
{
    two_doubles across[ROWS_AT_ONCE] = {{0}};
    size_t j = 0;
    for (; j + 1 < columns.count; j += 2) {
        two_doubles weights = load_two(columns.weights + j);
        two_doubles down = load_two(columns.totals + j);
#pragma GCC unroll ROWS_AT_ONCE
        for (size_t i = 0; i < rows.count; i++) {
            two_doubles entries = load_two(band + i * columns.count + j);
            across[i] += entries * weights;
            down += entries * rows.weights[i];
        }
        memcpy(columns.totals + j, &down, sizeof down);
    }
#pragma GCC unroll ROWS_AT_ONCE
    for (size_t i = 0; i < rows.count; i++) {
        double total = across[i][0] + across[i][1];
        if (j < columns.count) {
            total += band[i * columns.count + j] * columns.weights[j];
            columns.totals[j] += band[i * columns.count + j] * rows.weights[i];
        }
        rows.totals[i] = total;
    }
}

/* The totals of both sides, reading each entry once. */
static void sum_both_ways(const double *matrix, side rows, side columns)
{
    memset(columns.totals, 0, columns.count * sizeof *columns.totals);
    size_t i = 0;
    for (; i + ROWS_AT_ONCE <= rows.count; i += ROWS_AT_ONCE) {
        double weights[ROWS_AT_ONCE]; /* a copy can stay in registers */
        memcpy(weights, rows.weights + i, sizeof weights);
        sum_band(matrix + i * columns.count, (side){ROWS_AT_ONCE, weights, rows.totals + i},
                 columns);
    }
    for (; i < rows.count; i++)
        sum_band(matrix + i * columns.count, (side){1, rows.weights + i, rows.totals + i}, columns);
}

PGMB_INLINE void total_sides(arithmetic kind, const double *matrix, side rows, side columns)
{
    if (kind == SUM_PRODUCT) {
        sum_both_ways(matrix, rows, columns);
        return;
    }
    if (columns.totals)
        add_rows(kind, matrix, rows.count, columns.count, rows.weights, columns.totals);
    if (rows.totals)
        add_columns(kind, matrix, rows.count, columns.count, columns.weights, rows.totals);
}

/* Adjacent axes of a factor. */
typedef struct axes {
    uint32_t first;
    uint32_t end;
    size_t offset; /* of the first one's row in the messenger's `in` and `out` */
    size_t n_entries;
} axes;

typedef struct sending {
    const pgmb_messenger *messenger;
    uint32_t only; /* the axis to send along, or PGMB_NONE for all */
    const uint32_t *scope;
    const uint32_t *cardinalities;
} sending;

PGMB_INLINE size_t extent(const sending *s, uint32_t axis)
{
    return s->cardinalities[s->scope[axis]];
}

/* Cuts where the two sides together are shortest. */
PGMB_INLINE void cut(const sending *s, axes whole, axes *head, axes *tail)
{
    *head = (axes){whole.first, whole.first + 1, whole.offset, extent(s, whole.first)};
    *tail = (axes){head->end, whole.end, whole.offset + head->n_entries, 1};
    while (tail->first + 1 < tail->end &&
           head->n_entries * head->n_entries * extent(s, head->end) < whole.n_entries) {
        head->n_entries *= extent(s, head->end++);
        tail->offset += extent(s, tail->first++);
    }
    for (uint32_t axis = tail->first; axis < tail->end; axis++)
        tail->n_entries *= extent(s, axis);
}

/* The product of the axes' incoming messages, as a table over them. */
PGMB_INLINE void multiply_out(arithmetic kind, const sending *s, axes part,
                              double *restrict product)
{
    const double *in = s->messenger->in + part.offset;
    for (uint32_t axis = part.first; axis + 1 < part.end; axis++)
        in += extent(s, axis);
    size_t filled = extent(s, part.end - 1);
    for (size_t j = 0; j < filled; j++)
        product[j] = in[j];
    for (uint32_t axis = part.end - 1; axis-- > part.first; filled *= extent(s, axis)) {
        in -= extent(s, axis);
        for (size_t state = extent(s, axis); state-- > 0;)
            for (size_t j = 0; j < filled; j++)
                product[state * filled + j] = times(kind, in[state], product[j]);
    }
}

/* A single axis uses the messenger's own rows. Several take twice their entries from `*room`. */
PGMB_INLINE side side_of(arithmetic kind, const sending *s, axes part, double **room)
{
    side found = {part.n_entries, s->messenger->in + part.offset, s->messenger->out + part.offset};
    bool has_only = part.first <= s->only && s->only < part.end;
    if (part.end - part.first > 1) {
        if (!has_only)
            multiply_out(kind, s, part, *room);
        found.weights = *room;
        found.totals = *room + part.n_entries;
        *room += 2 * part.n_entries;
    }
    if (s->only != PGMB_NONE && !has_only)
        found.totals = NULL;
    return found;
}

/* Sends the messages of a table over two axes or more. There is one for each arithmetic. */
typedef void sender(const sending *s, const double *table, axes whole, double *room);

PGMB_INLINE void send_by_halves(arithmetic kind, sender *recurse, const sending *s,
                                const double *table, axes whole, double *room)
{
    axes head;
    axes tail;
    cut(s, whole, &head, &tail);
    side rows = side_of(kind, s, head, &room);
    side columns = side_of(kind, s, tail, &room);
    total_sides(kind, table, rows, columns);
    if (rows.totals && head.end - head.first > 1)
        recurse(s, rows.totals, head, room);
    if (columns.totals && tail.end - tail.first > 1)
        recurse(s, columns.totals, tail, room);
}

static void send_sums(const sending *s, const double *table, axes whole, double *room)
{
    send_by_halves(SUM_PRODUCT, send_sums, s, table, whole, room);
}

static void send_log_sums(const sending *s, const double *table, axes whole, double *room)
{
    send_by_halves(LOG_SUM, send_log_sums, s, table, whole, room);
}

static void send_maxima(const sending *s, const double *table, axes whole, double *room)
{
    send_by_halves(MAX_SUM, send_maxima, s, table, whole, room);
}

PGMB_INLINE void send_pair(arithmetic kind, const pgmb_messenger *m, const double *table,
                           size_t n_rows, size_t n_columns, uint32_t only)
{
    total_sides(kind, table, (side){n_rows, m->in, only == 1 ? NULL : m->out},
                (side){n_columns, m->in + n_rows, only == 0 ? NULL : m->out + n_rows});
}

/* Two axes need no cutting, and are by far the commonest case. */
PGMB_INLINE void send(arithmetic kind, sender *send_many, const pgmb_messenger *m, uint32_t f,
                      const double *table, uint32_t only)
{
    const pgmb_factor *factor = &m->graph->model.factors[f];
    const uint32_t *cardinalities = m->graph->model.cardinalities;
    if (factor->n_entries == 4) {
        send_pair(kind, m, table, 2, 2, only);
    } else if (factor->arity == 2) {
        send_pair(kind, m, table, cardinalities[factor->scope[0]], cardinalities[factor->scope[1]],
                  only);
    } else {
        sending s = {m, only, factor->scope, cardinalities};
        send_many(&s, table, (axes){0, factor->arity, 0, factor->n_entries}, m->room);
    }
}

/* A cut takes at most its table's size from the room, and leaves tables of at most half that. */
pgmb_messenger pgmb_messenger_of(pgmb_job *job, const pgmb_log_graph *graph)
{
    return (pgmb_messenger){.graph = graph,
                            .in = PGMB_SCRATCH(job, double, graph->most_states),
                            .out = PGMB_SCRATCH(job, double, graph->most_states),
                            .room = PGMB_SCRATCH(job, double, 2 * graph->largest_table)};
}

void pgmb_send_sums(const pgmb_messenger *messenger, uint32_t factor, const double *table)
{
    send(SUM_PRODUCT, send_sums, messenger, factor, table, PGMB_NONE);
}

void pgmb_send_log_sums(const pgmb_messenger *messenger, uint32_t factor, const double *table)
{
    send(LOG_SUM, send_log_sums, messenger, factor, table, PGMB_NONE);
}

double *pgmb_send_maximum(const pgmb_messenger *messenger, uint32_t factor, uint32_t axis)
{
    const pgmb_log_graph *graph = messenger->graph;
    send(MAX_SUM, send_maxima, messenger, factor, graph->model.factors[factor].table, axis);
    return messenger->out +
           (pgmb_message_offset(graph, factor, axis) - pgmb_message_offset(graph, factor, 0));
}

void pgmb_send_maxima(const pgmb_messenger *messenger, uint32_t factor)
{
    const double *table = messenger->graph->model.factors[factor].table;
    send(MAX_SUM, send_maxima, messenger, factor, table, PGMB_NONE);
}
