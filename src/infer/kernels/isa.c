/* Choosing the instruction set at run time. */
#include "infer/kernels/isa.h"

#include "infer/kernels/isa_choice.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ISAS = 3
};

static _Atomic(const pgmb_isa *) chosen;

/* Lists what this machine can run, the best last. */
static size_t list_supported(const pgmb_isa *isas[MOST_ISAS])
{
    size_t count = 0;
    isas[count++] = &pgmb_isa_portable;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        isas[count++] = &pgmb_isa_avx2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        isas[count++] = &pgmb_isa_avx512;
#endif
    return count;
}

/* The supported one of that name, or else the best. */
static const pgmb_isa *find(const char *name)
{
    const pgmb_isa *isas[MOST_ISAS];
    size_t count = list_supported(isas);
    for (size_t i = 0; name && i < count; i++) {
        if (strcmp(isas[i]->name, name) == 0)
            return isas[i];
    }
    return isas[count - 1];
}

const pgmb_isa *pgmb_isa_current(void)
{
    if (!chosen)
        chosen = find(getenv("PGMB_ISA"));
    return chosen;
}

const char *pgmb_isa_name(void)
{
    return pgmb_isa_current()->name;
}

bool pgmb_isa_select(const char *name)
{
    const pgmb_isa *isa = find(name);
    if (strcmp(isa->name, name) != 0)
        return false;
    chosen = isa;
    return true;
}
