#include "infer/engines/count/tables.h"

#include "base/hash_table.h"
#include "base/random.h"
#include "infer/core/indexing.h"

#include <stdlib.h>

/* PGMB_NONE if the atom is not in the part. */
static uint32_t place_of(const pgmb_part *part, uint32_t atom)
{
    const uint32_t *found =
        bsearch(&atom, part->atoms.values, part->atoms.count, sizeof atom, pgmb_compare_indices);
    return found ? (uint32_t)(found - part->atoms.values) : PGMB_NONE;
}

/* Each variable starts with a factor of its own, for the weights. */
static void list_variables(pgmb_job *job, const pgmb_formula *f, pgmb_part_model *m)
{
    pgmb_indices atoms = m->part.atoms;
    uint32_t n = 0;
    for (uint32_t place = 0; place < atoms.count; place++) {
        if (place == 0 || f->groups[atoms.values[place]].first > atoms.values[place - 1])
            m->first_place[n++] = place;
        m->variable_of[place] = n - 1;
    }
    m->first_place[n] = (uint32_t)atoms.count;
    m->model.n_variables = m->model.n_factors = n;
    uint32_t *scopes = PGMB_SCRATCH(job, uint32_t, n);
    for (uint32_t v = 0; v < n; v++) {
        scopes[v] = v;
        m->model.cardinalities[v] = PGMB_MAX(m->first_place[v + 1] - m->first_place[v], 2);
        m->model.factors[v] = (pgmb_factor){.scope = scopes + v, .arity = 1};
    }
}

static pgmb_factor scope_of(pgmb_job *job, const pgmb_formula *f, const pgmb_part_model *m,
                            const pgmb_clause *clause)
{
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, clause->size);
    uint32_t arity = 0;
    for (uint32_t i = 0; i < clause->size; i++) {
        uint32_t place = place_of(&m->part, pgmb_atom(pgmb_literals_of(f, clause)[i]));
        if (place != PGMB_NONE && (arity == 0 || scope[arity - 1] != m->variable_of[place]))
            scope[arity++] = m->variable_of[place];
    }
    return (pgmb_factor){.scope = scope, .arity = arity};
}

/* Finds the factor with this scope, or adds it. */
static uint32_t factor_for(pgmb_model *model, pgmb_factor wanted, pgmb_hash_table *table)
{
    if (wanted.arity == 1)
        return wanted.scope[0];
    uint64_t hash = 0;
    for (uint32_t i = 0; i < wanted.arity; i++)
        hash = pgmb_mix(hash + wanted.scope[i] + 1);
    for (pgmb_hash_search s = pgmb_hash_table_search(table, (uint32_t)hash); pgmb_hash_next(&s);) {
        const pgmb_factor *factor = &model->factors[s.value];
        if (factor->arity == wanted.arity &&
            memcmp(factor->scope, wanted.scope, wanted.arity * sizeof *wanted.scope) == 0)
            return s.value;
    }
    pgmb_hash_table_add(table, (uint32_t)hash, model->n_factors);
    model->factors[model->n_factors] = wanted;
    return model->n_factors++;
}

pgmb_part_model pgmb_part_model_of(pgmb_job *job, const pgmb_formula *f, pgmb_part part)
{
    size_t n_clauses = part.clauses.count;
    pgmb_part_model m = {part,
                         {.cardinalities = PGMB_SCRATCH(job, uint32_t, part.atoms.count),
                          .factors = PGMB_SCRATCH(job, pgmb_factor, part.atoms.count + n_clauses)},
                         .variable_of = PGMB_SCRATCH(job, uint32_t, part.atoms.count),
                         .first_place = PGMB_SCRATCH(job, uint32_t, part.atoms.count + 1)};
    list_variables(job, f, &m);
    size_t n_slots = pgmb_hash_slots_for(n_clauses);
    pgmb_hash_table scopes = {PGMB_ZEROED(job, pgmb_hash_slot, n_slots), n_slots, 0};
    uint32_t *factor_of = PGMB_SCRATCH(job, uint32_t, n_clauses);
    for (size_t i = 0; i < n_clauses; i++) {
        pgmb_factor factor = scope_of(job, f, &m, &f->clauses.items[part.clauses.values[i]]);
        factor_of[i] = factor_for(&m.model, factor, &scopes);
    }
    m.clauses =
        pgmb_group_by(job, &job->workspace->scratch, factor_of, n_clauses, m.model.n_factors);
    for (uint32_t i = 0; i < m.model.n_factors; i++)
        m.n_entries +=
            pgmb_scope_entries(m.model.cardinalities, pgmb_scope_of(&m.model.factors[i]));
    return m;
}

/* ---- Tables ---- */

static void apply_weights(const pgmb_formula *f, const pgmb_part_model *m, uint32_t v,
                          pgmb_wide *table)
{
    for (uint32_t place = m->first_place[v]; place < m->first_place[v + 1]; place++) {
        pgmb_literal positive = pgmb_positive(m->part.atoms.values[place]);
        for (uint32_t state = 0; state < m->model.cardinalities[v]; state++) {
            bool holds = pgmb_part_atom_holds(m, place, state);
            table[state] =
                pgmb_wide_multiply(table[state], f->weights[holds ? positive : pgmb_not(positive)]);
        }
    }
}

/* Whether a state of a variable makes all of the clause's literals on that variable false. */
static bool falsifies(const pgmb_formula *f, const pgmb_part_model *m, const pgmb_clause *clause,
                      uint32_t v, uint32_t state)
{
    uint32_t place = m->first_place[v];
    for (uint32_t i = 0; i < clause->size; i++) {
        pgmb_literal literal = pgmb_literals_of(f, clause)[i];
        while (place < m->first_place[v + 1] && m->part.atoms.values[place] < pgmb_atom(literal))
            place++;
        if (place < m->first_place[v + 1] && m->part.atoms.values[place] == pgmb_atom(literal) &&
            pgmb_part_atom_holds(m, place, state) != pgmb_is_negative(literal))
            return false;
    }
    return true;
}

/* `entries` has room for the table's. */
static void apply_penalty(const pgmb_formula *f, const pgmb_part_model *m,
                          const pgmb_clause *clause, const pgmb_factor *factor, pgmb_wide *table,
                          size_t *entries)
{
    size_t count = 1;
    size_t stride = 1;
    entries[0] = 0;
    for (uint32_t axis = factor->arity; axis-- > 0;) {
        uint32_t v = factor->scope[axis];
        size_t n_states = 0;
        size_t previous = 0;
        for (uint32_t state = 0; state < m->model.cardinalities[v]; state++) {
            if (!falsifies(f, m, clause, v, state))
                continue;
            const size_t *from = entries + (n_states > 0 ? n_states - 1 : 0) * count;
            for (size_t i = 0; i < count; i++)
                entries[n_states * count + i] = from[i] + (state - previous) * stride;
            previous = state;
            n_states++;
        }
        count *= n_states;
        stride *= m->model.cardinalities[v];
    }
    for (size_t i = 0; i < count; i++)
        table[entries[i]] = pgmb_wide_multiply(table[entries[i]], clause->penalty);
}

/* Writes the entries divided by the largest, and returns that; or zero if one would underflow. */
static pgmb_wide narrow_entries(const pgmb_wide *entries, size_t count, double *table)
{
    pgmb_wide largest = PGMB_WIDE_ZERO;
    for (size_t i = 0; i < count; i++)
        largest = pgmb_wide_combine(largest, entries[i], true);
    for (size_t i = 0; i < count; i++) {
        table[i] = entries[i].mantissa == 0 ? 0 : pgmb_wide_ratio(entries[i], largest);
        if (entries[i].mantissa != 0 && table[i] < DBL_MIN)
            return PGMB_WIDE_ZERO;
    }
    return largest;
}

pgmb_wide pgmb_part_model_fill(pgmb_job *job, const pgmb_formula *f, pgmb_part_model *m)
{
    size_t most = 0;
    for (pgmb_factor *factor = m->model.factors; factor < m->model.factors + m->model.n_factors;
         factor++) {
        factor->n_entries =
            (size_t)pgmb_scope_entries(m->model.cardinalities, pgmb_scope_of(factor));
        most = PGMB_MAX(most, factor->n_entries);
    }
    double *table = PGMB_SCRATCH(job, double, (size_t)m->n_entries);
    pgmb_wide *products = PGMB_SCRATCH(job, pgmb_wide, most);
    size_t *entries = PGMB_SCRATCH(job, size_t, most);
    pgmb_wide scale = PGMB_WIDE_ONE;
    for (uint32_t i = 0; i < m->model.n_factors && scale.mantissa != 0; i++) {
        pgmb_factor *factor = &m->model.factors[i];
        for (size_t j = 0; j < factor->n_entries; j++)
            products[j] = PGMB_WIDE_ONE;
        if (i < m->model.n_variables)
            apply_weights(f, m, i, products);
        pgmb_indices places = pgmb_row(m->clauses, i);
        for (size_t j = 0; j < places.count; j++)
            apply_penalty(f, m, &f->clauses.items[m->part.clauses.values[places.values[j]]], factor,
                          products, entries);
        scale = pgmb_wide_multiply(scale, narrow_entries(products, factor->n_entries, table));
        factor->table = table;
        table += factor->n_entries;
    }
    return scale;
}
