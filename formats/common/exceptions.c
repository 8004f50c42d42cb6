#include "formats/common/exceptions.h"

/* Boyer and Moore's majority vote. */
double pgmb_usual_entry(const pgmb_model *model, uint32_t factor)
{
    const pgmb_factor *stored = &model->factors[factor];
    if (pgmb_kind_of(model, factor) == PGMB_SPARSE)
        return stored->table[0];
    double leader = stored->table[0];
    size_t lead = 0;
    for (size_t i = 0; i < stored->n_entries; i++) {
        leader = lead == 0 ? stored->table[i] : leader;
        lead = stored->table[i] == leader ? lead + 1 : lead - 1;
    }
    return leader;
}

void pgmb_exceptions_start(pgmb_exceptions *walk, const pgmb_model *model, uint32_t factor,
                           double default_entry)
{
    bool is_sparse = pgmb_kind_of(model, factor) == PGMB_SPARSE;
    walk->default_entry = default_entry;
    walk->model = model;
    walk->factor = &model->factors[factor];
    walk->tuples = is_sparse ? model->structures[factor].tuples : NULL;
    walk->next = 0;
    for (uint32_t i = 0; !is_sparse && i < walk->factor->arity; i++)
        walk->counter[i] = 0;
}

size_t pgmb_exceptions_count(const pgmb_exceptions *walk)
{
    size_t count = 0;
    for (size_t i = 0; i < walk->factor->n_entries; i++)
        count += walk->factor->table[i] != walk->default_entry;
    return count;
}

/* Moves the states of a full table on by so many entries. */
static void advance(pgmb_exceptions *walk, uint32_t carry)
{
    for (uint32_t axis = walk->factor->arity; carry > 0 && axis-- > 0;) {
        uint32_t n_states = walk->model->cardinalities[walk->factor->scope[axis]];
        uint32_t state = walk->counter[axis] + carry;
        carry = state < n_states ? 0 : state / n_states;
        walk->counter[axis] = state - carry * n_states;
    }
}

bool pgmb_exceptions_next(pgmb_exceptions *walk)
{
    const pgmb_factor *factor = walk->factor;
    size_t last = walk->next > 0 ? walk->next - 1 : 0;
    size_t at = walk->next;
    while (at < factor->n_entries && factor->table[at] == walk->default_entry)
        at++;
    if (at == factor->n_entries)
        return false;
    if (!walk->tuples)
        advance(walk, (uint32_t)(at - last));
    walk->states = walk->tuples ? walk->tuples + (at - 1) * factor->arity : walk->counter;
    walk->entry = factor->table[at];
    walk->next = at + 1;
    return true;
}
