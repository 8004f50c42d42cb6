/* A factor as its head sees it, for both passes over a forest. */
#ifndef PGMB_INFER_CONTRACT_FOREST_VIEW_H
#define PGMB_INFER_CONTRACT_FOREST_VIEW_H

#include "base/inline.h"
#include "infer/contract/forest/forest.h"
#include "infer/kernels/numbers.h"

/* The table is [n_before][n_states][n_after], and the children's weights [n_before][n_after]. */
typedef struct pgmb_view {
    const double *table;
    size_t n_before;
    size_t n_states;
    size_t n_after;
    const double *weights;
} pgmb_view;

static inline const double *pgmb_forest_table(const pgmb_forest *forest, uint32_t factor)
{
    return forest->tables ? forest->tables[factor] : forest->model->factors[factor].table;
}

/* The heads of a large tree lie all over memory, so a pass sends for those of links to come: first
 * for where their states are, and when that has arrived, for their numbers in `per_state`. `step`
 * is 1 going up, and -1 going down. */
PGMB_INLINE void pgmb_fetch_heads(const pgmb_forest *forest, uint32_t i, int step,
                                  const double *per_state)
{
    const int lead = 12;
    uint32_t near = i + (uint32_t)(lead * step);
    uint32_t far = i + (uint32_t)(2 * lead * step);
    if (far >= forest->peeling.n_links)
        return;
    const pgmb_link *links = forest->peeling.links;
    __builtin_prefetch(&forest->state_offsets[links[far].head]);
    __builtin_prefetch(&forest->model->cardinalities[links[far].head]);
    __builtin_prefetch(per_state + forest->state_offsets[links[near].head]);
}

/* The other variable of a link with two. */
static inline uint32_t pgmb_only_child(const pgmb_factor *factor, pgmb_link link)
{
    return factor->scope[0] ^ factor->scope[1] ^ link.head;
}

/* Multiplies the children's weights out, into the forest's room for that. */
pgmb_view pgmb_view_of_any(const pgmb_forest *forest, pgmb_link link);

static inline pgmb_view pgmb_view_of(const pgmb_forest *forest, pgmb_link link)
{
    const pgmb_factor *factor = &forest->model->factors[link.factor];
    if (factor->arity != 2)
        return pgmb_view_of_any(forest, link);
    uint32_t child = pgmb_only_child(factor, link);
    size_t n_states = forest->model->cardinalities[child];
    bool is_first = child == factor->scope[0];
    return (pgmb_view){pgmb_forest_table(forest, link.factor), is_first ? n_states : 1,
                       forest->model->cardinalities[link.head], is_first ? 1 : n_states,
                       forest->below + forest->state_offsets[child]};
}

/* Part of a table, seen as a matrix. */
typedef struct pgmb_matrix {
    const double *entries;
    size_t n_rows;
    size_t row_stride;
    size_t n_columns;
    size_t column_stride;
} pgmb_matrix;

/* The head's states against one run of the children's: all of them if the head is the fastest axis,
 * else those of the axes after it, for one state of those before. */
static inline pgmb_matrix pgmb_view_part(pgmb_view view, size_t part)
{
    if (view.n_after == 1)
        return (pgmb_matrix){view.table, view.n_states, 1, view.n_before, view.n_states};
    return (pgmb_matrix){view.table + part * view.n_states * view.n_after, view.n_states,
                         view.n_after, view.n_after, 1};
}

static inline size_t pgmb_view_n_parts(pgmb_view view)
{
    return view.n_after == 1 ? 1 : view.n_before;
}

static inline pgmb_matrix pgmb_transposed(pgmb_matrix m)
{
    return (pgmb_matrix){m.entries, m.n_columns, m.column_stride, m.n_rows, m.row_stride};
}

/* Writes the product to `out`, or if it `continues`, combines it with what is there. Two rows go
 * together, since each sum waits for its last term. */
PGMB_INLINE void pgmb_matrix_times(pgmb_matrix m, const double *vector, double *out, bool continues,
                                   bool maximise)
{
    for (size_t i = 0; i < m.n_rows; i += 2) {
        size_t next = PGMB_MIN(i + 1, m.n_rows - 1);
        const double *rows[2] = {m.entries + i * m.row_stride, m.entries + next * m.row_stride};
        double sums[2] = {continues ? out[i] : 0, continues ? out[next] : 0};
        for (size_t j = 0; j < m.n_columns; j++) {
            sums[0] = pgmb_combine(sums[0], rows[0][j * m.column_stride] * vector[j], maximise);
            sums[1] = pgmb_combine(sums[1], rows[1][j * m.column_stride] * vector[j], maximise);
        }
        out[i] = sums[0];
        out[next] = sums[1];
    }
}

#endif
