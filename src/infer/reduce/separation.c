#include "infer/reduce/separation.h"

#include "infer/reduce/simplify.h"

#include <float.h>
#include <math.h>

enum {
    LEAST_ARITY = 3 /* pairs are many, and seldom products */
};

/* Of an entry: what the roundings in a product of some twenty terms come to. */
static const double TOLERANCE = 8 * DBL_EPSILON;
/* Tied tables all err the same way, so splitting stops before that could add up to this. */
static const double MOST_ERROR = 1e-10;

typedef struct axis {
    uint32_t index; /* in the scope */
    size_t stride;
    size_t extent;
} axis;

/* An entry at the axis's first state that is not zero, or the number of entries. */
static size_t find_pivot(const pgmb_factor *factor, axis a)
{
    for (size_t start = 0; start < factor->n_entries; start += a.extent * a.stride) {
        for (size_t i = start; i < start + a.stride; i++) {
            if (factor->table[i] != 0)
                return i;
        }
    }
    return factor->n_entries;
}

static double ratio_at(const pgmb_factor *factor, axis a, size_t pivot, size_t state)
{
    return factor->table[pivot + state * a.stride] / factor->table[pivot];
}

/* A product that has left the range of a double proves nothing, and so does not match. */
static bool is_product(double entry, double first, double ratio)
{
    if (first == 0 || entry == 0)
        return first == entry;
    return isnormal(first * ratio) && fabs(entry - first * ratio) <= TOLERANCE * entry;
}

static bool is_proportional_along(const pgmb_factor *factor, axis a, size_t pivot)
{
    for (size_t state = 1; state < a.extent; state++) {
        double ratio = ratio_at(factor, a, pivot, state);
        for (size_t start = 0; start < factor->n_entries; start += a.extent * a.stride) {
            for (size_t i = start; i < start + a.stride; i++) {
                if (!is_product(factor->table[i + state * a.stride], factor->table[i], ratio))
                    return false;
            }
        }
    }
    return true;
}

/* A copy with room for a factor more for each variable of each large scope. */
static pgmb_model *copy_with_room(pgmb_job *job, const pgmb_model *model)
{
    size_t most_factors = model->n_factors;
    for (uint32_t f = 0; f < model->n_factors; f++)
        most_factors += model->factors[f].arity >= LEAST_ARITY ? model->factors[f].arity : 0;
    pgmb_model *copy = PGMB_COPY(job, model, 1);
    copy->factors = PGMB_SCRATCH(job, pgmb_factor, most_factors);
    for (uint32_t f = 0; f < model->n_factors; f++)
        copy->factors[f] = model->factors[f];
    return copy;
}

static void split_off(pgmb_job *job, pgmb_model *model, uint32_t f, axis a, size_t pivot)
{
    pgmb_factor *factor = &model->factors[f];
    double *ratios = PGMB_SCRATCH(job, double, a.extent);
    for (size_t state = 0; state < a.extent; state++)
        ratios[state] = ratio_at(factor, a, pivot, state);
    model->factors[model->n_factors++] = (pgmb_factor){
        .scope = factor->scope + a.index, .table = ratios, .n_entries = a.extent, .arity = 1};
    pgmb_drop_axis(job, factor, a.index, a.stride, a.extent);
}

const pgmb_model *pgmb_separated(pgmb_job *job, const pgmb_model *model)
{
    pgmb_model *copy = NULL;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        if (factor->arity < LEAST_ARITY || factor->is_log)
            continue;
        if (copy && TOLERANCE * (copy->n_factors - model->n_factors) > MOST_ERROR)
            break;
        axis a = {.stride = 1};
        for (a.index = factor->arity; a.index-- > 0 && factor->arity > 1;) {
            a.extent = model->cardinalities[factor->scope[a.index]];
            size_t pivot = find_pivot(factor, a);
            if (pivot == factor->n_entries || !is_proportional_along(factor, a, pivot)) {
                a.stride *= a.extent;
                continue;
            }
            copy = copy ? copy : copy_with_room(job, model);
            split_off(job, copy, f, a, pivot);
            factor = &copy->factors[f];
        }
    }
    return copy ? copy : model;
}
