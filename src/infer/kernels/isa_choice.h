/* Which instruction set the kernels use. */
#ifndef PGMB_INFER_KERNELS_ISA_CHOICE_H
#define PGMB_INFER_KERNELS_ISA_CHOICE_H

#include <stdbool.h>

/* The vector instructions in use: "avx512", "avx2" or "portable". The environment variable
 * PGMB_ISA, read once, asks for a lesser one. */
const char *pgmb_isa_name(void);
/* For tests, while no inference runs. False if this machine lacks it. */
bool pgmb_isa_select(const char *name);

#endif
