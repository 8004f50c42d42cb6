/* A hash table over lists of names: a model's variables, and each variable's states. */
#ifndef PGMB_MODEL_NAME_INDEX_H
#define PGMB_MODEL_NAME_INDEX_H

#include "base/hash_table.h"
#include "pgmbatch.h"

/* More than one name matches loosely, and none exactly. */
#define PGMB_AMBIGUOUS (PGMB_NONE - 1)

/* A zeroed index is empty. It stores positions only; each call brings the list. */
typedef struct pgmb_name_index {
    pgmb_hash_table positions;
} pgmb_name_index;

typedef struct pgmb_name_list {
    const char *const *names;
    uint32_t count;
    uint32_t id; /* tells the lists of one index apart */
} pgmb_name_list;

typedef struct pgmb_span {
    const char *text;
    size_t length;
} pgmb_span;

static inline bool pgmb_name_is(const char *name, pgmb_span span)
{
    for (size_t i = 0; i < span.length; i++)
        if (name[i] != span.text[i] || name[i] == '\0')
            return false;
    return name[span.length] == '\0';
}

/* Without outer white space. */
pgmb_span pgmb_span_trim(pgmb_span span);
/* "3" for "3.0", which is how data frames save a column of integers that has gaps. Any other text
 * stays as it is. */
pgmb_span pgmb_without_zero_fraction(pgmb_span span);

/* Makes room for a list to grow from `count` names by `more`. False if memory runs out. */
bool pgmb_name_index_reserve(pgmb_name_index *index, size_t count, size_t more);
/* Enters the last name of the list, which differs from the others and has room reserved. */
void pgmb_name_index_add(pgmb_name_index *index, pgmb_name_list list);
void pgmb_name_index_free(pgmb_name_index *index);

/* The position of exactly this name, or PGMB_NONE. */
uint32_t pgmb_name_index_find(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name);
/* Failing that, of the one name that differs only in ASCII letter case and outer spaces; or
 * PGMB_AMBIGUOUS. */
uint32_t pgmb_name_index_match(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name);

#endif
