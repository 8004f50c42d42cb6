/* Running a program's operations on one slice, and keeping the numbers in range.
 *
 * In doubles, each table is scaled by a power of two, so that its largest entry is high in the
 * range. Entries far below it can still underflow, and they matter if the rest of the model favours
 * them enough. The arithmetics differ in what they do about that. */
#ifndef PGMB_INFER_CONTRACT_PROGRAM_MACHINE_H
#define PGMB_INFER_CONTRACT_PROGRAM_MACHINE_H

#include "infer/contract/program/program.h"
#include "infer/contract/program/rounds.h"
#include "infer/core/wide.h"

typedef enum pgmb_arithmetic {
    /* Doubles; gives up at the first underflow. */
    PGMB_STRICT,
    /* Doubles; every sum starts from a tiny floor, so that every table is an upper bound. The
     * floors times their adjoints then bound all that underflow could have lost. */
    PGMB_FLOORED,
    /* Wide numbers, which never underflow, and take a few times as long. */
    PGMB_WIDE,
    /* Logs under (max, +), which need no care unless huge ones cancel. */
    PGMB_MAXIMA,
    /* Wide numbers under (max, *), for where they do. */
    PGMB_WIDE_MAXIMA
} pgmb_arithmetic;

typedef struct pgmb_table {
    void *entries;
    double exponent; /* the entries are to be multiplied by 2^exponent */
    double floor;    /* log2 of a bound on what floors have added to a scaled entry */
    int peak;        /* the entries are below 2^peak */
} pgmb_table;

typedef struct pgmb_machine {
    const pgmb_program *program;
    pgmb_arithmetic arithmetic;
    const pgmb_table *leaves; /* of the whole model */
    pgmb_table *values;       /* per node, of the current slice */
    pgmb_table *adjoints;
    char *base;
    pgmb_contraction contraction;
    pgmb_nest looped; /* the rest of its loops, in a fusion */
    pgmb_rounds rounds;
    double log2_leak;         /* a bound on what floors have added to any slice's total */
    double log2_harmful_leak; /* at which there is no point in going on */

    /* The adjoints of the wanted factors are added to sums + sum_offsets[factor]. */
    pgmb_wide *sums;
    const size_t *sum_offsets;
} pgmb_machine;

static inline pgmb_numbers pgmb_numbers_of(pgmb_arithmetic arithmetic)
{
    if (arithmetic == PGMB_MAXIMA)
        return PGMB_LOGS;
    if (arithmetic == PGMB_WIDE_MAXIMA)
        return PGMB_MAX_WIDES;
    return arithmetic == PGMB_WIDE ? PGMB_WIDES : PGMB_DOUBLES;
}

static inline bool pgmb_maximises(pgmb_arithmetic arithmetic)
{
    return arithmetic == PGMB_MAXIMA || arithmetic == PGMB_WIDE_MAXIMA;
}

static inline size_t pgmb_entry_bytes(pgmb_arithmetic arithmetic)
{
    return pgmb_number_bytes(pgmb_numbers_of(arithmetic));
}

/* The factors in the given arithmetic, or NULL if it is strict and they underflow. */
const pgmb_table *pgmb_leaves_of(pgmb_job *job, const pgmb_model *model,
                                 pgmb_arithmetic arithmetic);

/* Makes up to *count machines that can run at once, as memory allows, and says how many. They use
 * the job's block, and share its threads. */
pgmb_machine *pgmb_machines_new(pgmb_job *job, const pgmb_program *program,
                                pgmb_arithmetic arithmetic, const pgmb_table *leaves,
                                size_t *count);

/* The rest may run on any thread. A slice starts with this, which also writes the states of the
 * sliced variables. */
void pgmb_machine_start(pgmb_machine *machine, size_t slice, uint32_t states[PGMB_MOST_SLICED]);

/* Runs operations [first, end), which are not traces. False if the deadline has passed, strict
 * arithmetic has underflowed, or floors have leaked too much. */
bool pgmb_machine_run(pgmb_machine *machine, size_t first, size_t end);

/* For a trace: computes one round's inner tables, of the fusion that starts at this operation.
 * Returns the fusion's first operation that goes down. */
size_t pgmb_machine_run_round(pgmb_machine *machine, size_t first, size_t round);

/* The root's value, after the upward operations. */
pgmb_wide pgmb_machine_total(const pgmb_machine *machine);

/* The loop over the variable that a walk has reached, with the children as x and y. */
static inline pgmb_loop pgmb_loop_of(const pgmb_union *both)
{
    pgmb_loop loop = {both->shapes->extents[both->variable], {0, 0, 0}};
    for (int side = 0; side < 2; side++)
        loop.stride[side] = both->axis[side] ? both->axis[side]->stride : 0;
    return loop;
}

static inline pgmb_wide pgmb_table_entry(const pgmb_table *table, pgmb_arithmetic arithmetic,
                                         size_t i)
{
    if (pgmb_are_wide(pgmb_numbers_of(arithmetic))) {
        pgmb_wide entry = ((const pgmb_wide *)table->entries)[i];
        return entry.mantissa == 0 ? (pgmb_wide){0, 0} : entry;
    }
    double entry = ((const double *)table->entries)[i];
    return arithmetic == PGMB_MAXIMA ? pgmb_wide_exp(entry) : pgmb_wide_of(entry, table->exponent);
}

static inline pgmb_wide pgmb_factor_entry(const pgmb_factor *factor, size_t i)
{
    return factor->is_log ? pgmb_wide_exp(factor->table[i]) : pgmb_wide_of(factor->table[i], 0);
}

enum {
    /* Tables are scaled to peak near 2^this. A sum of 2^60 terms may peak that much higher, and the
     * sum of 2^60 products of two such tables must stay below 2^1023. */
    PGMB_TARGET_PEAK = 420,
    /* Floors are about 2^this, which is not denormal. */
    PGMB_FLOOR_POWER = -1000
};

#endif
