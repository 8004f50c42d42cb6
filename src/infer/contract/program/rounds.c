#include "infer/contract/program/rounds.h"

#include "base/array.h"

#include <assert.h>
#include <limits.h>
#include <sched.h>

enum {
    WORKERS_PER_STAGE = 2 /* more would mostly wait for each other */
};

static bool is_inner(const pgmb_rounds *r, const void *entries)
{
    return (uintptr_t)entries - (uintptr_t)r->inner < r->inner_bytes;
}

static double count_terms(const pgmb_nest *nest)
{
    double n_terms = 1;
    for (const pgmb_loop *loop = nest->loops; loop < nest->loops + nest->n_loops; loop++)
        n_terms *= loop->stride[PGMB_Z] ? 1 : (double)loop->extent;
    return n_terms;
}

double pgmb_rounds_add(pgmb_rounds *r, const pgmb_contraction *contraction, const pgmb_nest *looped,
                       int *peak)
{
    pgmb_stage *stage = &r->stages[r->n_stages++];
    stage->contraction = *contraction;
    pgmb_contraction_prepare(&stage->contraction, &stage->layout);
    memcpy(stage->looped, looped->loops, looped->n_loops * sizeof *looped->loops);
    stage->peak = peak;
    stage->measured_peak = INT_MIN;
    return count_terms(&contraction->nest) *
           (is_inner(r, contraction->z) ? 1 : count_terms(looped));
}

/* Rounds that differ only in variables that z lacks add to the same entries. */
typedef struct visit {
    pgmb_offset at;
    size_t previous; /* the last round before it that adds to them; itself if there is none */
    bool is_last;
} visit;

static visit visit_of(const pgmb_rounds *r, const pgmb_stage *stage, size_t round)
{
    visit v = {{{0}}, round, true};
    size_t period = 1;
    size_t wrapped = 0; /* counting down takes the faster summed variables to their last states */
    for (uint32_t i = r->fusion->n_looped; i-- > 0;) {
        const pgmb_loop *loop = &stage->looped[i];
        size_t state = round / period % loop->extent;
        v.at = pgmb_offset_after(v.at, loop, state);
        if (!is_inner(r, stage->contraction.z) && !loop->stride[PGMB_Z]) {
            if (state > 0 && v.previous == round)
                v.previous = round - period + wrapped;
            wrapped += (loop->extent - 1) * period;
            v.is_last &= state + 1 == loop->extent;
        }
        period *= loop->extent;
    }
    return v;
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

static void run_stage(const runner *who, size_t index, size_t round)
{
    pgmb_stage *stage = &who->rounds->stages[index];
    visit v = visit_of(who->rounds, stage, round);
    pgmb_contraction c = stage->contraction;
    c.x = address_in(who, &c, c.x, v.at.in[PGMB_X]);
    c.y = address_in(who, &c, c.y, v.at.in[PGMB_Y]);
    c.z = address_in(who, &c, c.z, v.at.in[PGMB_Z]);
    c.continues = v.previous != round;
    c.scale = v.is_last ? c.scale : 1;
    c.n_threads = who->n_threads;
    c.scratch += who->worker * who->n_threads * PGMB_KERNEL_SCRATCH_BYTES;
    while (c.continues && who->rounds->progress[v.previous] <= index)
        sched_yield();
    if (pgmb_deadline_passed(c.deadline))
        return;
    double largest = pgmb_contract(&c);
    if (v.is_last)
        note_peak(stage, largest);
}

static void run_round(void *context, size_t round, size_t worker)
{
    runner who = *(const runner *)context;
    who.worker = worker;
    for (size_t i = 0; i < who.rounds->n_stages; i++) {
        run_stage(&who, i, round);
        who.rounds->progress[round] = (unsigned char)(i + 1);
    }
}

void pgmb_rounds_run(pgmb_rounds *r)
{
    size_t n_rounds = r->fusion->n_rounds;
    for (size_t round = 0; round < n_rounds; round++)
        atomic_init(&r->progress[round], 0);
    size_t n_threads = r->stages->contraction.n_threads;
    size_t n_workers = PGMB_MIN(PGMB_MIN(n_threads, n_rounds), WORKERS_PER_STAGE * r->n_stages);
    assert(n_workers > 0);
    pgmb_parallel_arithmetic(n_rounds, n_workers, run_round,
                             &(runner){r, 0, n_threads / n_workers});
    for (pgmb_stage *stage = r->stages; stage < r->stages + r->n_stages; stage++) {
        if (stage->measured_peak != INT_MIN)
            *stage->peak = stage->measured_peak;
    }
}

void pgmb_rounds_run_one(pgmb_rounds *r, size_t round)
{
    run_round(&(runner){r, 0, r->stages->contraction.n_threads}, round, 0);
}
