/* The two ways in which variables are eliminated. */
#ifndef PGMB_INFER_CORE_SEMIRING_H
#define PGMB_INFER_CORE_SEMIRING_H

typedef enum pgmb_semiring {
    PGMB_SUM_PRODUCT,
    PGMB_MAX_SUM
} pgmb_semiring;

#endif
