#include "formats/yaml/skeleton.h"

#include "base/arena.h"
#include "formats/yaml/reader.h"
#include "io/numbers.h"
#include "io/source.h"

enum {
    CLIQUES,
    EDGES,
    FACTORS,
    SKELETON_KEYS
};

static const char *const skeleton_keys[] = {"cliques", "edges", "factors"};

typedef struct sketch {
    pgmb_yaml_reader in;
    pgmb_arena arena;
    pgmb_clique *cliques;
    size_t n_cliques;
    pgmb_clique_edge *edges;
    size_t n_edges;
} sketch;

typedef pgmb_status item_reader(const pgmb_yaml_reader *in, const pgmb_yaml_node *scalar,
                                uint32_t *item);

static pgmb_status read_position(const pgmb_yaml_reader *in, const pgmb_yaml_node *scalar,
                                 uint32_t *position)
{
    uint64_t value = 0;
    if (scalar->kind != PGMB_YAML_SCALAR ||
        pgmb_parse_unsigned(pgmb_yaml_scalar(in, scalar), scalar->count, &value) != PGMB_PARSED ||
        value > UINT32_MAX)
        return pgmb_yaml_unexpected(in, scalar, "a position, counted from 0");
    *position = (uint32_t)value;
    return PGMB_OK;
}

static pgmb_status read_items(sketch *s, pgmb_yaml_node *list, const char *what,
                              item_reader *read_item, const uint32_t **items, size_t *count)
{
    PGMB_TRY(pgmb_yaml_expect(&s->in, list, PGMB_YAML_LIST, what));
    uint32_t *values = pgmb_arena_alloc(&s->arena, list->count, sizeof *values);
    if (!values)
        return pgmb_fail_memory(s->in.err);
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t i = 0; i < list->count; i++)
        PGMB_TRY(read_item(&s->in, pgmb_yaml_take(&s->in, &cursor), &values[i]));
    *items = values;
    *count = list->count;
    return PGMB_OK;
}

static pgmb_status read_cliques(sketch *s, pgmb_yaml_node *list)
{
    PGMB_TRY(pgmb_yaml_expect(&s->in, list, PGMB_YAML_LIST, "a list of cliques"));
    s->n_cliques = list->count;
    s->cliques = pgmb_arena_alloc(&s->arena, s->n_cliques, sizeof *s->cliques);
    if (!s->cliques)
        return pgmb_fail_memory(s->in.err);
    pgmb_yaml_node *cursor = list + 1;
    for (pgmb_clique *clique = s->cliques; clique < s->cliques + s->n_cliques; clique++) {
        *clique = (pgmb_clique){0};
        PGMB_TRY(read_items(s, pgmb_yaml_take(&s->in, &cursor), "a clique, as a list of variables",
                            pgmb_yaml_find_variable, &clique->variables, &clique->n_variables));
    }
    return PGMB_OK;
}

static pgmb_status read_edges(sketch *s, pgmb_yaml_node *list)
{
    const pgmb_yaml_reader *in = &s->in;
    PGMB_TRY(pgmb_yaml_expect(in, list, PGMB_YAML_LIST, "a list of edges"));
    s->n_edges = list->count;
    s->edges = pgmb_arena_alloc(&s->arena, s->n_edges, sizeof *s->edges);
    if (!s->edges)
        return pgmb_fail_memory(in->err);
    pgmb_yaml_node *cursor = list + 1;
    for (pgmb_clique_edge *edge = s->edges; edge < s->edges + s->n_edges; edge++) {
        pgmb_yaml_node *pair = pgmb_yaml_take(in, &cursor);
        if (pair->kind != PGMB_YAML_LIST || pair->count != 2)
            return pgmb_yaml_unexpected(in, pair, "an edge, as the positions of two cliques");
        pgmb_yaml_node *end = pair + 1;
        PGMB_TRY(read_position(in, pgmb_yaml_take(in, &end), &edge->first));
        PGMB_TRY(read_position(in, pgmb_yaml_take(in, &end), &edge->second));
    }
    return PGMB_OK;
}

static pgmb_status read_factors(sketch *s, pgmb_yaml_node *list)
{
    if (list->kind != PGMB_YAML_LIST || list->count != s->n_cliques)
        return pgmb_yaml_unexpected(&s->in, list, "a list of factors for each clique");
    pgmb_yaml_node *cursor = list + 1;
    for (pgmb_clique *clique = s->cliques; clique < s->cliques + s->n_cliques; clique++)
        PGMB_TRY(read_items(s, pgmb_yaml_take(&s->in, &cursor), "a list of factors", read_position,
                            &clique->factors, &clique->n_factors));
    return PGMB_OK;
}

static pgmb_status read_sketch(sketch *s)
{
    pgmb_yaml_reader *in = &s->in;
    PGMB_TRY(pgmb_yaml_parse(in->source, &in->tree, in->err));
    if (in->tree.nodes.count == 0)
        return pgmb_fail_at(in->err, in->source->name, 0, "the file is empty");
    PGMB_TRY(pgmb_yaml_check_aliases(in));
    pgmb_yaml_node *root = in->tree.nodes.items;
    pgmb_yaml_node *values[SKELETON_KEYS] = {0};
    PGMB_TRY(pgmb_yaml_expect(in, root, PGMB_YAML_MAP, "the keys 'cliques' and 'edges'"));
    PGMB_TRY(pgmb_yaml_read_keys(in, root, skeleton_keys, SKELETON_KEYS, values));
    if (!values[CLIQUES])
        return pgmb_yaml_fail(in, root, "the key 'cliques' is missing");
    PGMB_TRY(read_cliques(s, values[CLIQUES]));
    if (values[EDGES] && !values[EDGES]->is_null)
        PGMB_TRY(read_edges(s, values[EDGES]));
    if (values[FACTORS] && !values[FACTORS]->is_null)
        PGMB_TRY(read_factors(s, values[FACTORS]));
    return PGMB_OK;
}

pgmb_status pgmb_skeleton_parse(const pgmb_source *source, const pgmb_model *model,
                                pgmb_skeleton **skeleton, pgmb_error *err)
{
    /* The reader only looks up the model's names. */
    sketch s = {.in = {.source = source, .model = (pgmb_model *)model, .err = err}};
    *skeleton = NULL;
    pgmb_status status = read_sketch(&s);
    if (status == PGMB_OK) {
        status =
            pgmb_skeleton_new(model, s.cliques, s.n_cliques, s.edges, s.n_edges, skeleton, err);
        if (status == PGMB_ERROR)
            pgmb_error_format(err, source->name, 0, "%s", err->message);
    }
    pgmb_yaml_tree_free(&s.in.tree);
    pgmb_arena_free(&s.arena);
    return status;
}

pgmb_status pgmb_skeleton_read(const pgmb_model *model, const char *path, pgmb_skeleton **skeleton,
                               pgmb_error *err)
{
    *skeleton = NULL;
    pgmb_input input;
    PGMB_TRY(pgmb_input_open(&input, path, 0, NULL, err));
    pgmb_status status = pgmb_skeleton_parse(&input.source, model, skeleton, err);
    pgmb_input_close(&input);
    return status;
}
