/* The one operation of the engine: multiply two tables and sum out some variables, in one pass. */
#ifndef PGMB_INFER_KERNELS_CONTRACT_H
#define PGMB_INFER_KERNELS_CONTRACT_H

#include "base/deadline.h"
#include "infer/kernels/layout.h"
#include "infer/kernels/numbers.h"

enum {
    PGMB_MOST_LANES = 1024,
    /* What each thread needs for packed panels and offset tables. */
    PGMB_KERNEL_SCRATCH_BYTES = 1280 << 10,
    /* Below this many multiply-adds, setting up vector loops costs more than it saves. */
    PGMB_LEAST_VECTOR_WORK = 600
};

/* z = scale * (seed + the sum of x * y over the loops that z lacks). For logs, the seed is -inf and
 * there is no scale; wide numbers have neither. The seed may be added up to PGMB_MOST_LANES times.
 */
typedef struct pgmb_contraction {
    pgmb_nest nest;
    pgmb_numbers numbers;
    const void *x;
    const void *y;
    void *z;
    double seed;
    double scale;
    bool continues;            /* z holds an unscaled sum, which takes the place of the seed */
    const pgmb_layout *layout; /* from pgmb_contraction_prepare, or NULL */

    size_t n_threads;
    char *scratch;                 /* PGMB_KERNEL_SCRATCH_BYTES per thread, aligned to 64 bytes */
    const pgmb_deadline *deadline; /* once it passes, z is left unfinished */
} pgmb_contraction;

/* Returns the largest entry of z, for PGMB_DOUBLES. The result does not depend on n_threads, and an
 * underflow on any thread raises FE_UNDERFLOW on the caller's. */
double pgmb_contract(const pgmb_contraction *contraction);

/* Chooses the layout once, for many contractions with this nest. */
void pgmb_contraction_prepare(pgmb_contraction *contraction, pgmb_layout *layout);

/* The same by plain scalar loops, without threads or scratch. It defines the right answer. */
double pgmb_contract_scalar(const pgmb_contraction *contraction);

#endif
