/* The names of the families and potentials. */
#include "generate/generator.h"

const char *const pgmb_family_names[] = {"tree",  "chain", "star",     "grid", "regular",
                                         "ktree", "bayes", "pedigree", NULL};
const char *const pgmb_potential_names[] = {"auto", "random", "ising", "potts", NULL};

const char *pgmb_family_name(pgmb_family family)
{
    return (size_t)family < PGMB_COUNT(pgmb_family_names) ? pgmb_family_names[family] : NULL;
}

const char *pgmb_potential_name(pgmb_potential potential)
{
    return (size_t)potential < PGMB_COUNT(pgmb_potential_names) ? pgmb_potential_names[potential]
                                                                : NULL;
}
