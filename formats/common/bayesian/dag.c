#include "formats/common/bayesian/dag.h"

#include "base/error.h"

/* A depth-first search from children to parents, with its own stack: chains can be long. */
typedef struct search {
    const pgmb_model *model;
    pgmb_dag *dag;
    uint32_t *path;
    uint32_t *next_parent; /* per variable: a position in its scope, or one of these two */
    uint32_t n_ordered;
} search;

#define UNSEEN PGMB_NONE
#define ORDERED (PGMB_NONE - 1)

static pgmb_status match_tables(pgmb_dag *dag, const pgmb_model *model, pgmb_error *err)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        dag->faulty_factor = f;
        if (model->factors[f].arity == 0)
            return pgmb_fail(err, PGMB_ERROR, "factor %u is a constant", f);
        uint32_t child = pgmb_child_of(&model->factors[f]);
        if (dag->table_of[child] != PGMB_NONE)
            return pgmb_fail(err, PGMB_ERROR, "variable %s has a second table",
                             pgmb_variable_label(model, child).text);
        dag->table_of[child] = f;
    }
    dag->faulty_factor = PGMB_NONE;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        dag->faulty_variable = v;
        if (dag->table_of[v] == PGMB_NONE)
            return pgmb_fail(err, PGMB_ERROR, "variable %s has no table",
                             pgmb_variable_label(model, v).text);
    }
    return PGMB_OK;
}

/* `start` is on the path, and is a parent of the path's last variable. */
static pgmb_status fail_cycle(const search *walk, size_t depth, uint32_t start, pgmb_error *err)
{
    walk->dag->faulty_factor = walk->dag->table_of[start];
    pgmb_error_format(err, NULL, 0, "the network has a cycle: %s",
                      pgmb_variable_label(walk->model, start).text);
    do
        pgmb_error_format(err, NULL, 0, "%s -> %s", err->message,
                          pgmb_variable_label(walk->model, walk->path[--depth]).text);
    while (walk->path[depth] != start);
    return PGMB_ERROR;
}

static pgmb_status order_ancestors(search *walk, uint32_t variable, pgmb_error *err)
{
    size_t depth = 0;
    walk->path[depth++] = variable;
    walk->next_parent[variable] = 0;
    while (depth > 0) {
        uint32_t child = walk->path[depth - 1];
        const pgmb_factor *table = &walk->model->factors[walk->dag->table_of[child]];
        uint32_t parent = table->scope[walk->next_parent[child]++];
        if (parent == child) {
            walk->next_parent[child] = ORDERED;
            walk->dag->order[walk->n_ordered++] = child;
            depth--;
        } else if (walk->next_parent[parent] == UNSEEN) {
            walk->next_parent[parent] = 0;
            walk->path[depth++] = parent;
        } else if (walk->next_parent[parent] != ORDERED) {
            return fail_cycle(walk, depth, parent, err);
        }
    }
    return PGMB_OK;
}

pgmb_status pgmb_dag_build(pgmb_dag *dag, const pgmb_model *model, pgmb_arena *arena,
                           pgmb_error *err)
{
    size_t n = model->n_variables;
    uint32_t *room = pgmb_arena_alloc(arena, 4 * n, sizeof *room);
    if (!room)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < 4 * n; i++)
        room[i] = PGMB_NONE;
    *dag = (pgmb_dag){.table_of = room, .order = room + n};
    search walk = {.model = model, .dag = dag, .path = room + 2 * n, .next_parent = room + 3 * n};

    PGMB_TRY(match_tables(dag, model, err));
    for (uint32_t v = 0; v < n; v++)
        if (walk.next_parent[v] == UNSEEN)
            PGMB_TRY(order_ancestors(&walk, v, err));
    return PGMB_OK;
}
