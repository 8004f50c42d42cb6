/* The floating-point mode that our arithmetic needs, whatever the host program has set.
 *
 * A host may flush subnormal numbers to zero, round otherwise, or trap the infinities and
 * underflows that we compute with. Each thread has a mode of its own. */
#ifndef PGMB_BASE_FLOAT_MODE_H
#define PGMB_BASE_FLOAT_MODE_H

#include <fenv.h>

typedef struct pgmb_float_state {
    femode_t mode;
    fexcept_t flags;
} pgmb_float_state;

/* Saving and loading a whole fenv_t would take as long as a tiny query. The host's flags stay
 * raised, so whoever watches a flag clears it first. */
static inline pgmb_float_state pgmb_enter_float_mode(void)
{
    pgmb_float_state host;
    fegetmode(&host.mode);
    fegetexceptflag(&host.flags, FE_ALL_EXCEPT);
    fesetmode(FE_DFL_MODE);
    return host;
}

static inline void pgmb_leave_float_mode(const pgmb_float_state *host)
{
    if (fetestexcept(FE_ALL_EXCEPT) != fetestexceptflag(&host->flags, FE_ALL_EXCEPT))
        fesetexceptflag(&host->flags, FE_ALL_EXCEPT);
    fesetmode(&host->mode);
}

/* Sets the default mode until the end of the block, and then restores the host's mode and flags.
 * Every public function that computes with reals starts with this. */
#define PGMB_USE_OWN_FLOAT_MODE()                                                                  \
    __attribute__((cleanup(pgmb_leave_float_mode), unused))                                        \
    const pgmb_float_state host_float_mode = pgmb_enter_float_mode()

#endif
