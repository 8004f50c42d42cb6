/* The floating-point mode that our arithmetic needs, whatever the host program has set.
 *
 * A host may flush subnormal numbers to zero, round otherwise, or trap the infinities and
 * underflows that we compute with. Each thread has a mode of its own. */
#ifndef PGMB_BASE_FLOAT_MODE_H
#define PGMB_BASE_FLOAT_MODE_H

#include <fenv.h>

static inline fenv_t pgmb_enter_float_mode(void)
{
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

static inline void pgmb_leave_float_mode(const fenv_t *host)
{
    fesetenv(host);
}

/* Sets the default mode until the end of the block, and then restores the host's mode and flags.
 * Every public function that computes with reals starts with this. */
#define PGMB_USE_OWN_FLOAT_MODE()                                                                  \
    __attribute__((cleanup(pgmb_leave_float_mode), unused)) const fenv_t host_float_mode =         \
        pgmb_enter_float_mode()

#endif
