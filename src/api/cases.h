/* The inside of a pgmb_cases. */
#ifndef PGMB_API_CASES_H
#define PGMB_API_CASES_H

#include "io/csv.h"

struct pgmb_cases {
    pgmb_csv csv;
    char path[]; /* that the CSV file borrows as its name */
};

#endif
