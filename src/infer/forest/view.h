/* A factor as its head sees it, for both passes over a forest. */
#ifndef PGMB_INFER_FOREST_VIEW_H
#define PGMB_INFER_FOREST_VIEW_H

#include "infer/forest/forest.h"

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
static inline __attribute__((always_inline)) void
pgmb_fetch_heads(const pgmb_forest *forest, uint32_t i, int step, const double *per_state)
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

static inline double pgmb_combine(double a, double b, bool maximise)
{
    return maximise ? PGMB_MAX(a, b) : a + b;
}

/* out[i] = the sum (or maximum) over j of matrix[i * row_stride + j * stride] * vector[j], combined
 * with out[i] if it `continues`. Two rows go together, since each sum waits for its last term. */
static inline __attribute__((always_inline)) void
pgmb_matrix_times(const double *matrix, const size_t strides[2], const size_t counts[2],
                  const double *vector, double *out, bool continues, bool maximise)
{
    for (size_t i = 0; i < counts[0]; i += 2) {
        size_t rows[2] = {i, PGMB_MIN(i + 1, counts[0] - 1)};
        double sums[2] = {continues ? out[rows[0]] : 0, continues ? out[rows[1]] : 0};
        const double *entries[2] = {matrix + rows[0] * strides[0], matrix + rows[1] * strides[0]};
        for (size_t j = 0; j < counts[1]; j++) {
            sums[0] = pgmb_combine(sums[0], entries[0][j * strides[1]] * vector[j], maximise);
            sums[1] = pgmb_combine(sums[1], entries[1][j * strides[1]] * vector[j], maximise);
        }
        out[rows[0]] = sums[0];
        out[rows[1]] = sums[1];
    }
}

#endif
