/* The fields of a record, described once. Every writer and reader walks this table. */
#ifndef PGMB_RESULTS_FIELDS_H
#define PGMB_RESULTS_FIELDS_H

#include "pgmbatch_batch.h"
#include "results/record.h"

#include <string.h>

/* How a single element is kept in the record. */
typedef enum pgmb_storage {
    PGMB_STORED_PLAIN,    /* as the element itself; a NULL text is absent */
    PGMB_STORED_NONZERO,  /* likewise, and absent if zero */
    PGMB_STORED_OPTIONAL, /* a pgmb_real */
    PGMB_STORED_FLAG,     /* a pgmb_real that is 1 or 0 */
    PGMB_STORED_WHOLE,    /* a pgmb_real that is an index */
    PGMB_STORED_STATUS,   /* a pgmb_status, shown by name */
    PGMB_STORED_ENGINE,   /* a pgmb_engine, shown by name */
    PGMB_STORED_KEYED     /* not single: each pair, or row, starts with what the rest is about */
} pgmb_storage;

/* What the elements of an answer are about, for the formats that label them. */
typedef enum pgmb_meaning {
    PGMB_MEANS_CONTEXT,      /* not part of the answer */
    PGMB_MEANS_NAMES,        /* shared by the model's records, and written with the first */
    PGMB_MEANS_NUMBER,       /* one number */
    PGMB_MEANS_PER_STATE,    /* a row per variable of the query, an element per state */
    PGMB_MEANS_ASSIGNMENT,   /* a state per variable; rows of them for samples */
    PGMB_MEANS_QUERY_STATES, /* a state per variable of the query */
    PGMB_MEANS_TARGET_STATE, /* one state of the target */
    PGMB_MEANS_QUERY_TABLE,  /* a flat table over the query */
    PGMB_MEANS_RANKED,       /* a number for each of the best assignments */
    PGMB_MEANS_VARIABLES,    /* numbered rows of variables */
    PGMB_MEANS_TABLES        /* numbered rows of anything else */
} pgmb_meaning;

typedef struct pgmb_field {
    const char *object; /* the key of the object that holds it, or NULL for the record itself */
    const char *list;   /* if set, row i is the `key` of the ith object in this list */
    const char *key;
    size_t offset; /* in a pgmb_record */
    size_t size;   /* of that member */
    pgmb_field_element element;
    pgmb_field_shape shape;
    pgmb_storage storage;
    pgmb_meaning meaning;
    const char *quantity; /* what a table calls one element of an answer */
    const char *title;    /* and what a person does */
    /* If set, it says whether a record has the field, since any value of it may be a true one. */
    bool (*is_known)(const pgmb_record *record);
} pgmb_field;

enum {
    PGMB_N_FIELDS = 89
};

/* In the order of writing. The fields of one object, and of one list, are neighbours. */
extern const pgmb_field pgmb_fields[];

size_t pgmb_element_size(pgmb_field_element element);

/* A quick test that two records share the field's bytes or pointers, as most of a group's do. It
 * may be false of equal values. */
static inline bool pgmb_field_is_shared(const pgmb_field *field, const pgmb_record *a,
                                        const pgmb_record *b)
{
    const char *first = (const char *)a + field->offset;
    const char *second = (const char *)b + field->offset;
    /* Comparisons of a constant size take one instruction. */
    if (field->size == sizeof(uint32_t))
        return memcmp(first, second, sizeof(uint32_t)) == 0;
    for (size_t at = 0; at < field->size; at += sizeof(uint64_t)) {
        if (memcmp(first + at, second + at, sizeof(uint64_t)) != 0)
            return false;
    }
    return true;
}

/* False if the record lacks the field. A single index comes as a count. */
bool pgmb_field_get(const pgmb_field *field, const pgmb_record *record, pgmb_field_value *value);
/* Likewise, from the member alone, for a field that has no `is_known`. */
bool pgmb_field_get_member(const pgmb_field *field, const void *member, pgmb_field_value *value);
/* As pgmb_field_get, but names count only where a file holds them. */
bool pgmb_field_get_stored(const pgmb_field *field, const pgmb_record *record,
                           pgmb_field_value *value);
/* The record borrows what the value points to. False for an unknown name or too large an index. */
bool pgmb_field_set(const pgmb_field *field, pgmb_record *record, const pgmb_field_value *value);

#endif
