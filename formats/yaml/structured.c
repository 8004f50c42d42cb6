/* The factors of a YAML model that are given by a default and tuples, or as a noisy-max. */
#include "formats/yaml/reader.h"

#include "model/conditional.h"
#include "model/names.h"
#include "model/structure.h"

#include <stdlib.h>

/* ---- Tuples ---- */

static pgmb_status read_tuple(const pgmb_yaml_reader *in, pgmb_yaml_node *list,
                              const pgmb_sparse_factor *sparse, uint32_t *states, double *entry)
{
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t i = 0; i < sparse->arity; i++) {
        pgmb_yaml_node *state = pgmb_yaml_take(in, &cursor);
        PGMB_TRY(pgmb_yaml_expect(in, state, PGMB_YAML_SCALAR, "a state"));
        PGMB_TRY(pgmb_yaml_locate(in, state,
                                  pgmb_resolve_state(in->model, sparse->scope[i],
                                                     pgmb_yaml_scalar(in, state), state->count,
                                                     &states[i], in->err)));
    }
    return pgmb_yaml_read_entry(in, pgmb_yaml_take(in, &cursor), sparse->is_log, entry);
}

/* Comes first, so that the room for the tuples is no more than the document's size. */
static pgmb_status check_lengths(const pgmb_yaml_reader *in, pgmb_yaml_node *tuples, uint32_t arity)
{
    PGMB_TRY(pgmb_yaml_expect(in, tuples, PGMB_YAML_LIST, "a list of tuples"));
    pgmb_yaml_node *cursor = tuples + 1;
    for (uint32_t t = 0; t < tuples->count; t++) {
        pgmb_yaml_node *tuple = pgmb_yaml_take(in, &cursor);
        if (tuple->kind == PGMB_YAML_LIST && tuple->count == arity + 1)
            continue;
        pgmb_error what;
        pgmb_error_format(&what, NULL, 0, "a list of %u: a state for each variable, then an entry",
                          arity + 1);
        return pgmb_yaml_unexpected(in, tuple, what.message);
    }
    return PGMB_OK;
}

static pgmb_status add_tuples(const pgmb_yaml_reader *in, pgmb_yaml_node *tuples,
                              pgmb_sparse_factor sparse, uint32_t *states, double *entries)
{
    pgmb_yaml_node *cursor = tuples + 1;
    for (size_t t = 0; t < tuples->count; t++)
        PGMB_TRY(read_tuple(in, pgmb_yaml_take(in, &cursor), &sparse, states + t * sparse.arity,
                            &entries[t]));
    sparse.n_tuples = tuples->count;
    sparse.tuples = states;
    sparse.entries = entries;
    size_t culprit = SIZE_MAX;
    pgmb_status status = pgmb_model_add_tuples(in->model, &sparse, &culprit, in->err);
    return pgmb_yaml_locate(in, culprit == SIZE_MAX ? tuples : pgmb_yaml_child(in, tuples, culprit),
                            status);
}

/* As with a table, the mark of a list of tuples is 1 + the first factor that used it. */
static pgmb_status share_tuples(const pgmb_yaml_reader *in, const pgmb_yaml_node *tuples,
                                const pgmb_sparse_factor *sparse)
{
    uint32_t original = tuples->mark - 1U;
    pgmb_sparse_factor first;
    if (!pgmb_model_sparse_factor(in->model, original, &first) || first.is_log != sparse->is_log ||
        first.default_entry != sparse->default_entry || first.arity != sparse->arity ||
        !pgmb_same_states(in->model, first.scope, sparse->scope, sparse->arity))
        return pgmb_fail(in->err, PGMB_ERROR,
                         "the shared tuples of line %u need the same default, and variables with "
                         "the same states",
                         tuples->line);
    return pgmb_model_share_factor(in->model, original, sparse->scope, sparse->arity, in->err);
}

pgmb_status pgmb_yaml_read_sparse(const pgmb_yaml_reader *in, pgmb_yaml_node *map,
                                  const pgmb_factor *heading, pgmb_yaml_node *default_entry,
                                  pgmb_yaml_node *tuples)
{
    pgmb_sparse_factor sparse = {heading->scope, heading->arity, .is_log = heading->is_log};
    PGMB_TRY(pgmb_yaml_read_entry(in, default_entry, sparse.is_log, &sparse.default_entry));
    if (tuples->mark)
        return pgmb_yaml_locate(in, map, share_tuples(in, tuples, &sparse));
    PGMB_TRY(check_lengths(in, tuples, sparse.arity));
    uint32_t *states = calloc((size_t)tuples->count * sparse.arity + 1, sizeof *states);
    double *entries = calloc((size_t)tuples->count + 1, sizeof *entries);
    pgmb_status status = PGMB_OK;
    if (states && entries)
        status = add_tuples(in, tuples, sparse, states, entries);
    else
        status = pgmb_fail_memory(in->err);
    free(states);
    free(entries);
    if (status == PGMB_OK)
        tuples->mark = in->model->n_factors % (2 * PGMB_MAX_FACTORS);
    return status;
}

/* ---- Noisy-max ---- */

typedef struct effects_reader {
    const pgmb_yaml_reader *in;
    uint32_t child;
    PGMB_ARRAY(double) effects;
} effects_reader;

static pgmb_status read_effect(effects_reader *r, pgmb_yaml_node *list)
{
    const pgmb_yaml_reader *in = r->in;
    PGMB_TRY(pgmb_yaml_expect_states(in, list, r->child));
    if (!pgmb_array_reserve(&r->effects, r->effects.count + list->count))
        return pgmb_fail_memory(in->err);
    double sum = 0;
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t s = 0; s < list->count; s++) {
        double *effect = &r->effects.items[r->effects.count++];
        PGMB_TRY(pgmb_yaml_read_entry(in, pgmb_yaml_take(in, &cursor), false, effect));
        sum += *effect;
    }
    if (!pgmb_is_rounded_one(sum))
        return pgmb_yaml_fail(in, list, "these probabilities of %s sum to %g, not 1",
                              pgmb_variable_label(in->model, r->child).text, sum);
    return PGMB_OK;
}

/* Without a leak, the child is in its weakest state unless a parent causes another. */
static pgmb_status add_no_leak(effects_reader *r, bool is_min)
{
    uint32_t n_states = r->in->model->cardinalities[r->child];
    uint32_t weakest = is_min ? n_states - 1 : 0;
    for (uint32_t s = 0; s < n_states; s++)
        if (!pgmb_array_push(&r->effects, s == weakest))
            return pgmb_fail_memory(r->in->err);
    return PGMB_OK;
}

static pgmb_status read_causes(effects_reader *r, const pgmb_factor *heading,
                               pgmb_yaml_node *causes)
{
    const pgmb_yaml_reader *in = r->in;
    if (causes->kind != PGMB_YAML_LIST || causes->count != heading->arity - 1) {
        pgmb_error what;
        pgmb_error_format(&what, NULL, 0, "a list of %u, one for each variable of 'given'",
                          heading->arity - 1);
        return pgmb_yaml_unexpected(in, causes, what.message);
    }
    pgmb_yaml_node *parents = causes + 1;
    for (uint32_t i = 0; i < causes->count; i++) {
        pgmb_yaml_node *rows = pgmb_yaml_take(in, &parents);
        PGMB_TRY(pgmb_yaml_expect_states(in, rows, heading->scope[i]));
        pgmb_yaml_node *cursor = rows + 1;
        for (uint32_t s = 0; s < rows->count; s++)
            PGMB_TRY(read_effect(r, pgmb_yaml_take(in, &cursor)));
    }
    return PGMB_OK;
}

pgmb_status pgmb_yaml_read_noisy_max(const pgmb_yaml_reader *in, const pgmb_factor *heading,
                                     bool is_min, pgmb_yaml_node *causes, pgmb_yaml_node *leak)
{
    effects_reader r = {.in = in, .child = pgmb_child_of(heading)};
    pgmb_status status = read_causes(&r, heading, causes);
    if (status == PGMB_OK)
        status = leak ? read_effect(&r, leak) : add_no_leak(&r, is_min);
    pgmb_noisy_max noisy = {heading->scope, heading->arity, is_min, r.effects.count,
                            r.effects.items};
    if (status == PGMB_OK)
        status = pgmb_yaml_locate(in, causes, pgmb_model_add_noisy_max(in->model, &noisy, in->err));
    free(r.effects.items);
    return status;
}
