#include "formats/yaml/reader.h"

#include "model/names.h"
#include "model/suggest.h"

#include <string.h>

pgmb_status pgmb_yaml_unexpected(const pgmb_yaml_reader *in, const pgmb_yaml_node *found,
                                 const char *what)
{
    if (found->kind == PGMB_YAML_LIST)
        return pgmb_yaml_fail(in, found, "expected %s, but found a list of %u", what, found->count);
    if (found->kind == PGMB_YAML_MAP)
        return pgmb_yaml_fail(in, found, "expected %s, but found a map", what);
    return pgmb_yaml_fail(in, found, "expected %s, but found %s", what,
                          found->count ? pgmb_quote(pgmb_yaml_scalar(in, found), found->count).text
                                       : "nothing");
}

pgmb_status pgmb_yaml_expect(const pgmb_yaml_reader *in, const pgmb_yaml_node *found,
                             pgmb_yaml_kind kind, const char *what)
{
    return found->kind == kind ? PGMB_OK : pgmb_yaml_unexpected(in, found, what);
}

pgmb_status pgmb_yaml_read_keys(const pgmb_yaml_reader *in, pgmb_yaml_node *map,
                                const char *const *keys, size_t n_keys, pgmb_yaml_node **values)
{
    pgmb_yaml_node *cursor = map + 1;
    unsigned seen = 0;
    for (uint32_t i = 0; i < map->count; i += 2) {
        pgmb_yaml_node *key = pgmb_yaml_take(in, &cursor);
        PGMB_TRY(pgmb_yaml_expect(in, key, PGMB_YAML_SCALAR, "a key"));
        const char *name = pgmb_yaml_scalar(in, key);
        size_t k = 0;
        while (k < n_keys && strcmp(keys[k], name) != 0)
            k++;
        if (k == n_keys) {
            pgmb_error_format(in->err, NULL, 0, "unknown key %s",
                              pgmb_quote(name, key->count).text);
            pgmb_error_suggest(in->err, name, key->count, keys, n_keys);
            return pgmb_yaml_locate(in, key, PGMB_ERROR);
        }
        if (seen & 1U << k)
            return pgmb_yaml_fail(in, key, "duplicate key '%s'", name);
        seen |= 1U << k;
        values[k] = pgmb_yaml_take(in, &cursor);
    }
    return PGMB_OK;
}

pgmb_yaml_node *pgmb_yaml_value_of(const pgmb_yaml_reader *in, pgmb_yaml_node *map, const char *key)
{
    pgmb_yaml_node *cursor = map + 1;
    for (uint32_t i = 0; map->kind == PGMB_YAML_MAP && i < map->count; i += 2) {
        const pgmb_yaml_node *own = pgmb_yaml_take(in, &cursor);
        pgmb_yaml_node *value = pgmb_yaml_take(in, &cursor);
        if (own->kind == PGMB_YAML_SCALAR && strcmp(pgmb_yaml_scalar(in, own), key) == 0)
            return value;
    }
    return NULL;
}

pgmb_status pgmb_yaml_check_aliases(const pgmb_yaml_reader *in)
{
    if (!in->tree.overgrown_line)
        return PGMB_OK;
    return pgmb_fail_at(in->err, in->source->name, in->tree.overgrown_line,
                        "aliases expand to more values than the limit of %zu",
                        PGMB_MAX_ALIAS_EXPANSION);
}

pgmb_status pgmb_yaml_find_variable(const pgmb_yaml_reader *in, const pgmb_yaml_node *name,
                                    uint32_t *variable)
{
    PGMB_TRY(pgmb_yaml_expect(in, name, PGMB_YAML_SCALAR, "a variable"));
    return pgmb_yaml_locate(in, name,
                            pgmb_resolve_variable(in->model, pgmb_yaml_scalar(in, name),
                                                  name->count, variable, in->err));
}

pgmb_yaml_node *pgmb_yaml_child(const pgmb_yaml_reader *in, pgmb_yaml_node *parent, size_t index)
{
    pgmb_yaml_node *cursor = parent + 1;
    while (index-- > 0)
        pgmb_yaml_take(in, &cursor);
    return pgmb_yaml_take(in, &cursor);
}
