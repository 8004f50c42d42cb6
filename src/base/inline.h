#ifndef PGMB_BASE_INLINE_H
#define PGMB_BASE_INLINE_H

/* For a function of an inner loop, or one whose constant arguments should shape its code. */
#define PGMB_INLINE static inline __attribute__((always_inline))

#endif
