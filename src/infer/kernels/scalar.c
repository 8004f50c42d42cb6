/* Contraction by plain loops: the reference, and the path of tiny tables and of wide maxima. */
#include "base/array.h"
#include "infer/core/wide.h"
#include "infer/kernels/contract.h"

enum {
    CHUNK = 256 /* iterations whose offsets are listed at a time */
};

/* Some entries of z, and some of the terms of each. */
typedef struct piece {
    pgmb_offset entries[CHUNK];
    pgmb_offset terms[CHUNK];
    size_t n_entries;
    size_t n_terms;
    bool is_first;
    bool is_last;
} piece;

static double add_products(const pgmb_contraction *c, const piece *p)
{
    double scale = p->is_last ? c->scale : 1;
    double peak = 0;
    for (size_t i = 0; i < p->n_entries; i++) {
        const double *x = (const double *)c->x + p->entries[i].in[PGMB_X];
        const double *y = (const double *)c->y + p->entries[i].in[PGMB_Y];
        double *z = (double *)c->z + p->entries[i].in[PGMB_Z];
        double sum = p->is_first ? c->seed : *z;
        for (size_t k = 0; k < p->n_terms; k++)
            sum += x[p->terms[k].in[PGMB_X]] * y[p->terms[k].in[PGMB_Y]];
        *z = sum * scale;
        peak = PGMB_MAX(peak, *z);
    }
    return p->is_last ? peak : 0;
}

static void maximise_sums(const pgmb_contraction *c, const piece *p)
{
    for (size_t i = 0; i < p->n_entries; i++) {
        const double *x = (const double *)c->x + p->entries[i].in[PGMB_X];
        const double *y = (const double *)c->y + p->entries[i].in[PGMB_Y];
        double *z = (double *)c->z + p->entries[i].in[PGMB_Z];
        double best = p->is_first ? c->seed : *z;
        for (size_t k = 0; k < p->n_terms; k++) {
            double term = x[p->terms[k].in[PGMB_X]] + y[p->terms[k].in[PGMB_Y]];
            best = PGMB_MAX(best, term);
        }
        *z = best;
    }
}

static void combine_wide_products(const pgmb_contraction *c, const piece *p)
{
    for (size_t i = 0; i < p->n_entries; i++) {
        const pgmb_wide *x = (const pgmb_wide *)c->x + p->entries[i].in[PGMB_X];
        const pgmb_wide *y = (const pgmb_wide *)c->y + p->entries[i].in[PGMB_Y];
        pgmb_wide *z = (pgmb_wide *)c->z + p->entries[i].in[PGMB_Z];
        pgmb_wide sum = p->is_first ? (pgmb_wide){0, 0} : *z;
        for (size_t k = 0; k < p->n_terms; k++) {
            const size_t *at = p->terms[k].in;
            pgmb_wide term = pgmb_wide_multiply(x[at[PGMB_X]], y[at[PGMB_Y]]);
            sum = pgmb_wide_combine(sum, term, c->numbers == PGMB_MAX_WIDES);
        }
        *z = pgmb_wide_for_table(sum);
    }
}

static double run_piece(const pgmb_contraction *c, const piece *p)
{
    if (c->numbers == PGMB_DOUBLES)
        return add_products(c, p);
    if (c->numbers == PGMB_LOGS)
        maximise_sums(c, p);
    else
        combine_wide_products(c, p);
    return 0;
}

static double contract_in_pieces(const pgmb_contraction *c)
{
    pgmb_nest kept;
    pgmb_nest summed;
    pgmb_nest_clear(&kept);
    pgmb_nest_clear(&summed);
    for (size_t i = 0; i < c->nest.n_loops; i++)
        pgmb_nest_add(c->nest.loops[i].stride[PGMB_Z] ? &kept : &summed, c->nest.loops[i]);

    piece p;
    double peak = 0;
    for (size_t entry = 0; entry < kept.count; entry += CHUNK) {
        p.n_entries = PGMB_MIN(CHUNK, kept.count - entry);
        pgmb_nest_offsets(&kept, entry, p.n_entries, p.entries);
        for (size_t term = 0; term < summed.count; term += CHUNK) {
            if (entry + term > 0 && pgmb_deadline_passed(c->deadline))
                return 0;
            p.n_terms = PGMB_MIN(CHUNK, summed.count - term);
            p.is_first = term == 0 && !c->continues;
            p.is_last = term + p.n_terms == summed.count;
            pgmb_nest_offsets(&summed, term, p.n_terms, p.terms);
            double piece_peak = run_piece(c, &p);
            peak = PGMB_MAX(peak, piece_peak);
        }
    }
    return peak;
}

/* Two loops over z and one over the terms, as in every step of a tree of pairwise factors. */
static inline double contract_directly(const pgmb_contraction *c, const pgmb_loop *const loops[3],
                                       bool maximise)
{
    const pgmb_loop *inner = loops[0];
    const pgmb_loop *outer = loops[1];
    const pgmb_loop terms = *loops[2];
    const double seed = c->seed;
    const bool continues = c->continues;
    const double scale = maximise ? 1 : c->scale;
    double peak = 0;
    for (size_t j = 0; j < outer->extent; j++) {
        const double *x = (const double *)c->x + j * outer->stride[PGMB_X];
        const double *y = (const double *)c->y + j * outer->stride[PGMB_Y];
        double *z = (double *)c->z + j * outer->stride[PGMB_Z];
        for (size_t i = 0; i < inner->extent; i++) {
            size_t in_x = i * inner->stride[PGMB_X];
            size_t in_y = i * inner->stride[PGMB_Y];
            double total = continues ? z[i * inner->stride[PGMB_Z]] : seed;
            for (size_t k = 0; k < terms.extent; k++) {
                total = maximise ? PGMB_MAX(total, x[in_x] + y[in_y]) : total + x[in_x] * y[in_y];
                in_x += terms.stride[PGMB_X];
                in_y += terms.stride[PGMB_Y];
            }
            total *= scale;
            z[i * inner->stride[PGMB_Z]] = total;
            peak = PGMB_MAX(peak, total);
        }
    }
    return peak;
}

double pgmb_contract_scalar(const pgmb_contraction *c)
{
    static const pgmb_loop once = {1, {0, 0, 0}};
    const pgmb_loop *loops[3] = {&once, &once, &once};
    if (pgmb_are_wide(c->numbers) || c->nest.count > CHUNK * CHUNK)
        return contract_in_pieces(c);
    size_t n_kept = 0;
    for (const pgmb_loop *loop = c->nest.loops; loop < c->nest.loops + c->nest.n_loops; loop++) {
        if (loop->stride[PGMB_Z] ? n_kept == 2 : loops[2] != &once)
            return contract_in_pieces(c);
        loops[loop->stride[PGMB_Z] ? n_kept++ : 2] = loop;
    }
    if (c->numbers == PGMB_LOGS)
        return contract_directly(c, loops, true);
    return contract_directly(c, loops, false);
}
