/* Names that differ only in case and outer spaces form a class. The first two of a class are stored
 * under the class's hash, so one search serves exact and loose lookups. Later ones go under their
 * own hash, so that a large class (genotypes: AaBb, aABb...) makes no long chain. */
#include "model/name_index.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCANNED_NAMES = 8 /* a list of up to this many is searched without the table */
};

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Not tolower: the host program's locale must not change what a name means. */
static unsigned char fold(char c)
{
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

pgmb_span pgmb_span_trim(pgmb_span span)
{
    while (span.length > 0 && is_space(span.text[0])) {
        span.text++;
        span.length--;
    }
    while (span.length > 0 && is_space(span.text[span.length - 1]))
        span.length--;
    return span;
}

pgmb_span pgmb_without_zero_fraction(pgmb_span span)
{
    size_t point = span.length;
    while (point > 0 && span.text[point - 1] == '0')
        point--;
    if (point < 2 || span.text[--point] != '.')
        return span;
    for (size_t i = point > 1 && span.text[0] == '-'; i < point; i++)
        if (span.text[i] < '0' || span.text[i] > '9')
            return span;
    return (pgmb_span){span.text, point};
}

static bool is_alike(const char *name, pgmb_span span)
{
    pgmb_span a = pgmb_span_trim((pgmb_span){name, strlen(name)});
    pgmb_span b = pgmb_span_trim(span);
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (fold(a.text[i]) != fold(b.text[i]))
            return false;
    return true;
}

/* FNV-1a, mixed so that the low bits can pick a slot. */
static uint32_t hash_name(uint32_t list, pgmb_span name, bool by_class)
{
    const uint64_t prime = 0x100000001b3;
    if (by_class)
        name = pgmb_span_trim(name);
    uint64_t hash = pgmb_mix(2 * (uint64_t)list + by_class + 1);
    for (size_t i = 0; i < name.length; i++)
        hash = (hash ^ (by_class ? fold(name.text[i]) : (unsigned char)name.text[i])) * prime;
    return (uint32_t)pgmb_mix(hash);
}

typedef struct matches {
    uint32_t exact; /* these two are positions, or PGMB_NONE */
    uint32_t alike; /* or PGMB_AMBIGUOUS */
} matches;

/* A position under the hash may be another list's, so each is checked against this one. */
static matches search_under(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name,
                            uint32_t hash)
{
    matches found = {PGMB_NONE, PGMB_NONE};
    pgmb_hash_search search = pgmb_hash_table_search(&index->positions, hash);
    while (found.exact == PGMB_NONE && pgmb_hash_next(&search)) {
        uint32_t position = search.value;
        if (position >= list.count || position == found.alike)
            continue;
        if (pgmb_name_is(list.names[position], name))
            found.exact = position;
        else if (is_alike(list.names[position], name))
            found.alike = found.alike == PGMB_NONE ? position : PGMB_AMBIGUOUS;
    }
    return found;
}

bool pgmb_name_index_reserve(pgmb_name_index *index, size_t count, size_t more)
{
    return count + more <= SCANNED_NAMES ||
           pgmb_hash_table_reserve(&index->positions, more + SCANNED_NAMES);
}

static void insert(pgmb_name_index *index, pgmb_name_list list, uint32_t position)
{
    pgmb_span name = {list.names[position], strlen(list.names[position])};
    uint32_t hash = hash_name(list.id, name, true);
    list.count = position;
    if (search_under(index, list, name, hash).alike == PGMB_AMBIGUOUS)
        hash = hash_name(list.id, name, false);
    pgmb_hash_table_add(&index->positions, hash, position);
}

void pgmb_name_index_add(pgmb_name_index *index, pgmb_name_list list)
{
    if (list.count <= SCANNED_NAMES)
        return;
    uint32_t first_new = list.count == SCANNED_NAMES + 1 ? 0 : list.count - 1;
    for (uint32_t position = first_new; position < list.count; position++)
        insert(index, list, position);
}

void pgmb_name_index_free(pgmb_name_index *index)
{
    free(index->positions.slots);
    *index = (pgmb_name_index){0};
}

static uint32_t scan(pgmb_name_list list, pgmb_span name, bool loosely)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (pgmb_name_is(list.names[i], name))
            return i;
    uint32_t found = PGMB_NONE;
    for (uint32_t i = 0; loosely && i < list.count; i++)
        if (is_alike(list.names[i], name))
            found = found == PGMB_NONE ? i : PGMB_AMBIGUOUS;
    return found;
}

static uint32_t look_up(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name,
                        bool loosely)
{
    if (list.count <= SCANNED_NAMES || !index->positions.slots)
        return scan(list, name, loosely);
    matches found = search_under(index, list, name, hash_name(list.id, name, true));
    if (found.exact == PGMB_NONE && found.alike == PGMB_AMBIGUOUS)
        found.exact = search_under(index, list, name, hash_name(list.id, name, false)).exact;
    return found.exact == PGMB_NONE && loosely ? found.alike : found.exact;
}

uint32_t pgmb_name_index_find(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name)
{
    return look_up(index, list, name, false);
}

uint32_t pgmb_name_index_match(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name)
{
    return look_up(index, list, name, true);
}
