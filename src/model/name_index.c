/* Names that differ only in case and outer spaces form a class. The first of a class is stored
 * under the class's hash, so one probe serves exact and loose lookups. Later ones go under their
 * own hash, so that a large class (genotypes: AaBb, aABb...) makes no long chain. */
#include "model/name_index.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCANNED_NAMES = 8, /* a list of up to this many is searched without the table */
    FIRST_SLOTS = 64,
    POSITION_MASK = (1 << 30) - 1
};

enum slot_kind {
    EMPTY,
    ONLY_OF_CLASS,
    FIRST_OF_CLASS,
    LATER_OF_CLASS
};

struct pgmb_name_slot {
    uint32_t hash;
    uint32_t list;
    uint32_t position : 30;
    uint32_t kind : 2;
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

/* The slot of the name's class or of the name itself; or the empty one where it would go. */
static struct pgmb_name_slot *probe(const pgmb_name_index *index, pgmb_name_list list,
                                    pgmb_span name, bool by_class, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct pgmb_name_slot *slot = &index->slots[at & (index->n_slots - 1)];
        if (slot->kind == EMPTY)
            return slot;
        if (slot->hash != hash || slot->list != list.id ||
            by_class == (slot->kind == LATER_OF_CLASS))
            continue;
        const char *stored = list.names[slot->position];
        if (pgmb_name_is(stored, name) || (by_class && is_alike(stored, name)))
            return slot;
    }
}

bool pgmb_name_index_reserve(pgmb_name_index *index, size_t count, size_t more)
{
    if (count + more <= SCANNED_NAMES)
        return true;
    size_t wanted = 2 * (index->n_used + more + SCANNED_NAMES);
    if (wanted <= index->n_slots)
        return true;
    size_t n_slots = FIRST_SLOTS;
    while (n_slots < wanted)
        n_slots *= 2;
    struct pgmb_name_slot *slots = calloc(n_slots, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < index->n_slots; i++) {
        if (index->slots[i].kind == EMPTY)
            continue;
        size_t at = index->slots[i].hash;
        while (slots[at & (n_slots - 1)].kind != EMPTY)
            at++;
        slots[at & (n_slots - 1)] = index->slots[i];
    }
    free(index->slots);
    index->slots = slots;
    index->n_slots = n_slots;
    return true;
}

static void insert(pgmb_name_index *index, pgmb_name_list list, uint32_t position)
{
    pgmb_span name = {list.names[position], strlen(list.names[position])};
    enum slot_kind kind = ONLY_OF_CLASS;
    uint32_t hash = hash_name(list.id, name, true);
    struct pgmb_name_slot *slot = probe(index, list, name, true, hash);
    if (slot->kind != EMPTY) {
        slot->kind = FIRST_OF_CLASS;
        kind = LATER_OF_CLASS;
        hash = hash_name(list.id, name, false);
        slot = probe(index, list, name, false, hash);
    }
    *slot = (struct pgmb_name_slot){hash, list.id, position & POSITION_MASK, kind & 3U};
    index->n_used++;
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
    free(index->slots);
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
    if (list.count <= SCANNED_NAMES || !index->slots)
        return scan(list, name, loosely);
    const struct pgmb_name_slot *slot =
        probe(index, list, name, true, hash_name(list.id, name, true));
    if (slot->kind == EMPTY)
        return PGMB_NONE;
    if (pgmb_name_is(list.names[slot->position], name))
        return slot->position;
    if (slot->kind == ONLY_OF_CLASS)
        return loosely ? (uint32_t)slot->position : PGMB_NONE;
    slot = probe(index, list, name, false, hash_name(list.id, name, false));
    if (slot->kind != EMPTY)
        return slot->position;
    return loosely ? PGMB_AMBIGUOUS : PGMB_NONE;
}

uint32_t pgmb_name_index_find(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name)
{
    return look_up(index, list, name, false);
}

uint32_t pgmb_name_index_match(const pgmb_name_index *index, pgmb_name_list list, pgmb_span name)
{
    return look_up(index, list, name, true);
}
