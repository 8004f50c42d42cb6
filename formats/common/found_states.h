/* The states of variables, as the distinct values that samples give them. */
#ifndef PGMB_FORMATS_COMMON_FOUND_STATES_H
#define PGMB_FORMATS_COMMON_FOUND_STATES_H

#include "io/csv.h"
#include "model/name_index.h"

typedef PGMB_ARRAY(const char *) pgmb_value_list;

/* Numbered lists of values. A zeroed one may be freed. */
typedef struct pgmb_found_states {
    pgmb_value_list *lists;
    size_t n_lists;
    pgmb_name_index index;
    pgmb_arena arena;
} pgmb_found_states;

pgmb_status pgmb_found_states_init(pgmb_found_states *found, size_t n_lists, pgmb_error *err);
void pgmb_found_states_free(pgmb_found_states *found);

/* Adds a value that is not missing. Outer spaces do not count, and 3.0 is 3. */
pgmb_status pgmb_found_states_add(pgmb_found_states *found, uint32_t list, pgmb_span value,
                                  pgmb_error *err);
/* Adds the values of each column to its list, unless that is PGMB_NONE. */
pgmb_status pgmb_found_states_scan(pgmb_found_states *found, const pgmb_csv *csv,
                                   const uint32_t *list_of_column, pgmb_error *err);

/* Once all are added: sorts a list, numbers by value, and makes one state of "male", "Male" and
 * "MALE". Fails, with a bare cause, where letter case may well matter, as in "Aa" and "aa". */
pgmb_status pgmb_found_states_settle(pgmb_value_list *list, pgmb_error *err);

#endif
