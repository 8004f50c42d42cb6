#include "infer/run/rounds.h"

#include "base/array.h"
#include "infer/wide.h"

#include <limits.h>

void pgmb_rounds_open(pgmb_rounds *r, const pgmb_fusion *fusion)
{
    r->fusion = fusion;
    r->n_stages = 0;
    r->copied_entries = 0;
}

static bool is_inner(const pgmb_rounds *r, const void *entries)
{
    return (uintptr_t)entries - (uintptr_t)r->inner < r->inner_bytes;
}

/* Threads must not add to the same entries, and the order of adding must not depend on them. */
static void give_copies(pgmb_rounds *r, pgmb_stage *stage, size_t span)
{
    size_t entries = pgmb_divide_up(span, PGMB_WIDEST_VECTOR) * PGMB_WIDEST_VECTOR;
    for (uint32_t i = 0; i < r->fusion->n_shared; i++) {
        if (stage->looped[i].stride[PGMB_Z])
            continue;
        stage->copies =
            r->copies + r->copied_entries * pgmb_number_bytes(stage->contraction.numbers);
        stage->copy_strides[i] = entries;
        entries *= stage->looped[i].extent;
    }
    r->copied_entries += stage->copies ? entries : 0;
}

static double count_terms(const pgmb_nest *nest, size_t *z_span)
{
    double n_terms = 1;
    for (const pgmb_loop *loop = nest->loops; loop < nest->loops + nest->n_loops; loop++) {
        n_terms *= loop->stride[PGMB_Z] ? 1 : (double)loop->extent;
        *z_span += (loop->extent - 1) * loop->stride[PGMB_Z];
    }
    return n_terms;
}

double pgmb_rounds_add(pgmb_rounds *r, const pgmb_contraction *contraction, const pgmb_nest *looped,
                       int *peak)
{
    pgmb_stage *stage = &r->stages[r->n_stages++];
    stage->contraction = *contraction;
    pgmb_contraction_prepare(&stage->contraction, &stage->layout);
    memcpy(stage->looped, looped->loops, looped->n_loops * sizeof *looped->loops);
    memset(stage->copy_strides, 0, sizeof stage->copy_strides);
    stage->copies = NULL;
    stage->peak = NULL;
    stage->measured_peak = INT_MIN;
    size_t span = 1;
    double n_terms = count_terms(&contraction->nest, &span);
    if (is_inner(r, contraction->z))
        return n_terms;
    n_terms *= count_terms(looped, &span);
    stage->peak = peak;
    give_copies(r, stage, span);
    return n_terms;
}

/* Who runs a round, and with what. */
typedef struct runner {
    pgmb_rounds *rounds;
    size_t worker;
    size_t n_threads; /* for each contraction */
} runner;

static void note_peak(pgmb_stage *stage, double largest)
{
    int peak = pgmb_power_above(largest);
    int known = stage->measured_peak;
    while (known < peak && !atomic_compare_exchange_weak(&stage->measured_peak, &known, peak))
        continue;
}

static char *address_in(const runner *who, const pgmb_contraction *c, const void *table,
                        size_t offset)
{
    if (is_inner(who->rounds, table))
        return (char *)table + who->worker * who->rounds->inner_bytes;
    return (char *)table + offset * pgmb_number_bytes(c->numbers);
}

/* Rounds that differ in a variable that z lacks add to the same entries. The last one scales. */
static void run_stage(const runner *who, pgmb_stage *stage, const size_t *states)
{
    pgmb_contraction c = stage->contraction;
    pgmb_offset at = {{0}};
    bool is_last = !stage->copies;
    for (uint32_t i = 0; stage->peak && i < who->rounds->fusion->n_looped; i++) {
        bool is_summed = !stage->looped[i].stride[PGMB_Z] && !stage->copy_strides[i];
        c.continues |= is_summed && states[i] > 0;
        is_last &= !is_summed || states[i] + 1 == stage->looped[i].extent;
        at.in[PGMB_Z] += states[i] * stage->copy_strides[i];
    }
    for (uint32_t i = 0; i < who->rounds->fusion->n_looped; i++)
        at = pgmb_offset_after(at, &stage->looped[i], states[i]);
    c.x = address_in(who, &c, c.x, at.in[PGMB_X]);
    c.y = address_in(who, &c, c.y, at.in[PGMB_Y]);
    c.z = address_in(who, &c, stage->copies ? stage->copies : c.z, at.in[PGMB_Z]);
    c.scale = is_last ? c.scale : 1;
    c.n_threads = who->n_threads;
    c.scratch += who->worker * who->n_threads * PGMB_KERNEL_SCRATCH_BYTES;
    double largest = pgmb_contract(&c);
    if (is_last && stage->peak)
        note_peak(stage, largest);
}

static void run_round(const runner *who, const size_t *states)
{
    for (size_t i = 0; i < who->rounds->n_stages; i++)
        run_stage(who, &who->rounds->stages[i], states);
}

/* Steps to the next joint state of the variables that are not shared. False after the last. */
static bool advance(const pgmb_rounds *r, size_t *states)
{
    for (uint32_t i = r->fusion->n_looped; i-- > r->fusion->n_shared;) {
        if (++states[i] < r->stages->looped[i].extent)
            return true;
        states[i] = 0;
    }
    return false;
}

static void run_share(void *context, size_t share, size_t worker)
{
    runner who = *(const runner *)context;
    const pgmb_rounds *r = who.rounds;
    who.worker = worker;
    size_t states[PGMB_MOST_LOOPED] = {0};
    for (uint32_t i = r->fusion->n_shared; i-- > 0;) {
        states[i] = share % r->stages->looped[i].extent;
        share /= r->stages->looped[i].extent;
    }
    for (bool more = true; more && !pgmb_deadline_passed(r->stages->contraction.deadline);) {
        run_round(&who, states);
        more = advance(r, states);
    }
}

static void add_kept_loop(pgmb_nest *nest, const pgmb_loop *loop)
{
    size_t stride = loop->stride[PGMB_Z];
    if (stride)
        pgmb_nest_add(nest, (pgmb_loop){loop->extent, {stride, 0, stride}});
}

static void sum_copies(const pgmb_rounds *r, pgmb_stage *stage)
{
    pgmb_contraction c = stage->contraction;
    const pgmb_nest *nest = &stage->contraction.nest;
    pgmb_nest_clear(&c.nest);
    for (size_t i = 0; i < nest->n_loops; i++)
        add_kept_loop(&c.nest, &nest->loops[i]);
    for (uint32_t i = 0; i < r->fusion->n_looped; i++) {
        add_kept_loop(&c.nest, &stage->looped[i]);
        if (stage->copy_strides[i])
            pgmb_nest_add(&c.nest, (pgmb_loop){stage->looped[i].extent, {stage->copy_strides[i]}});
    }
    c.layout = NULL;
    c.x = stage->copies;
    c.y = pgmb_number_one(c.numbers);
    note_peak(stage, pgmb_contract(&c));
}

void pgmb_rounds_run(pgmb_rounds *r)
{
    size_t n_shares = 1;
    for (uint32_t i = 0; i < r->fusion->n_shared; i++)
        n_shares *= r->stages->looped[i].extent;
    size_t n_threads = r->stages->contraction.n_threads;
    runner who = {r, 0, n_threads / PGMB_MIN(n_shares, n_threads)};
    pgmb_parallel_arithmetic(n_shares, n_threads, run_share, &who);
    if (pgmb_deadline_passed(r->stages->contraction.deadline))
        return;
    for (pgmb_stage *stage = r->stages; stage < r->stages + r->n_stages; stage++) {
        if (stage->copies)
            sum_copies(r, stage);
        if (stage->peak)
            *stage->peak = stage->measured_peak;
    }
}

void pgmb_rounds_run_one(pgmb_rounds *r, const size_t states[PGMB_MOST_LOOPED])
{
    run_round(&(runner){r, 0, r->stages->contraction.n_threads}, states);
}
