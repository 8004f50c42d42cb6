/* Turning tables into clauses.
 *
 * A *box* is a set of states for each axis of a table. Boxes are grown greedily over equal entries,
 * and each becomes the clause that some variable lies outside it. Boxes of zeros may overlap. Boxes
 * of other values overlap only on zeros, where their penalties do no harm. A table's largest entry
 * goes into the constant, and needs no box. */
#include "infer/contract/program/machine.h"
#include "infer/core/indexing.h"
#include "infer/engines/count/formula.h"

static const double TICKS_PER_ENTRY = 4;
static const double TICKS_PER_CLAUSE = 40;
static const double MOST_ITEMS = 0x1p27;

typedef struct encoder {
    pgmb_job *job;
    const pgmb_model *model;
    const size_t *state_offsets;
    pgmb_formula *formula;
    pgmb_allowance *allowance;

    const pgmb_factor *factor;
    double zero;      /* as the table writes it */
    bool *is_covered; /* per entry */
    uint32_t *box;    /* its entries */
    size_t box_size;
    pgmb_literal *clause;
    uint32_t clause_size;
    size_t n_visited;
} encoder;

/* Whether the first `count` entries of the box, moved by `shift`, may join a box of this value. */
static bool can_join(encoder *e, size_t count, ptrdiff_t shift, double value)
{
    for (size_t i = 0; i < count; i++) {
        size_t entry = (size_t)(e->box[i] + shift);
        double other = e->factor->table[entry];
        e->n_visited++;
        if (other != e->zero && (other != value || e->is_covered[entry]))
            return false;
    }
    return true;
}

/* Adds to the box what states of an axis it can, and to the clause that the state is another. */
static void grow_along(encoder *e, uint32_t variable, size_t stride)
{
    uint32_t extent = e->model->cardinalities[variable];
    const pgmb_literal *of_state = e->formula->of_state + e->state_offsets[variable];
    uint32_t own = (uint32_t)(e->box[0] / stride % extent);
    size_t slice = e->box_size;
    uint32_t clause_size = e->clause_size;
    for (uint32_t state = 0; state < extent; state++) {
        ptrdiff_t shift = ((ptrdiff_t)state - own) * (ptrdiff_t)stride;
        if (state == own)
            continue;
        if (!can_join(e, slice, shift, e->factor->table[e->box[0]])) {
            e->clause[e->clause_size++] = of_state[state];
            continue;
        }
        for (size_t i = 0; i < slice; i++)
            e->box[e->box_size++] = (uint32_t)(e->box[i] + shift);
    }
    /* A few states of many are better named one at a time, each in a short clause. */
    size_t n_inside = e->box_size / slice;
    if (n_inside == 1 || n_inside * n_inside < extent) {
        e->box_size = slice;
        e->clause_size = clause_size;
        e->clause[e->clause_size++] = pgmb_not(of_state[own]);
    }
}

static bool fits(const pgmb_job *job, double n_atoms, double n_literals)
{
    return n_atoms + n_literals < MOST_ITEMS &&
           pgmb_bytes_to_search(n_atoms, n_literals) <= (double)job->request->memory_bytes;
}

static bool cover(encoder *e, size_t entry, pgmb_wide penalty)
{
    e->box[0] = (uint32_t)entry;
    e->box_size = 1;
    e->clause_size = 0;
    e->n_visited = 0;
    size_t stride = 1;
    for (uint32_t axis = e->factor->arity; axis-- > 0;) {
        grow_along(e, e->factor->scope[axis], stride);
        stride *= e->model->cardinalities[e->factor->scope[axis]];
    }
    for (size_t i = 0; i < e->box_size; i++)
        e->is_covered[e->box[i]] = true;
    pgmb_formula_add(e->job, e->formula, e->clause, e->clause_size, penalty);
    return fits(e->job, e->formula->n_atoms, e->formula->literals.count) &&
           pgmb_allowance_spend(e->job, e->allowance,
                                TICKS_PER_CLAUSE + TICKS_PER_ENTRY * (double)e->n_visited);
}

static bool encode_factor(encoder *e, const pgmb_factor *factor, bool only_zeros)
{
    const double *table = factor->table;
    e->factor = factor;
    e->zero = factor->is_log ? -INFINITY : 0;
    memset(e->is_covered, 0, factor->n_entries);
    size_t top = 0;
    for (size_t i = 0; i < factor->n_entries; i++) {
        top = table[i] > table[top] ? i : top;
        if (table[i] == e->zero && !e->is_covered[i] && !cover(e, i, PGMB_WIDE_ZERO))
            return false;
    }
    if (only_zeros || table[top] == e->zero)
        return true;
    pgmb_wide largest = pgmb_factor_entry(factor, top);
    e->formula->constant = pgmb_wide_multiply(e->formula->constant, largest);
    for (size_t i = 0; i < factor->n_entries; i++)
        if (table[i] != table[top] && !e->is_covered[i] &&
            !cover(e, i, pgmb_wide_divide(pgmb_factor_entry(factor, i), largest)))
            return false;
    return true;
}

static uint32_t atoms_for(uint32_t cardinality)
{
    return cardinality > 2 ? cardinality : cardinality - 1;
}

static void name_states(const pgmb_model *model, pgmb_formula *f)
{
    pgmb_literal *of_state = f->of_state;
    pgmb_atom_group group = {0, 0};
    for (uint32_t v = 0; v < model->n_variables; v++) {
        group = (pgmb_atom_group){group.first + group.size, atoms_for(model->cardinalities[v])};
        if (group.size < 2)
            *of_state++ = group.size == 0 ? PGMB_ALWAYS : pgmb_negative(group.first);
        for (uint32_t atom = group.first; atom < group.first + group.size; atom++) {
            f->groups[atom] = group;
            *of_state++ = pgmb_positive(atom);
        }
    }
}

bool pgmb_encode(pgmb_job *job, const pgmb_model *model, bool only_zeros, pgmb_allowance *allowance,
                 pgmb_formula *formula)
{
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->scratch, model);
    size_t n_atoms = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        n_atoms += atoms_for(model->cardinalities[v]);
    size_t largest = 1;
    for (uint32_t f = 0; f < model->n_factors; f++)
        largest = PGMB_MAX(largest, model->factors[f].n_entries);
    if (!fits(job, (double)n_atoms, 0) || largest > UINT32_MAX)
        return false;

    *formula = pgmb_formula_new(job, (uint32_t)n_atoms, offsets[model->n_variables]);
    name_states(model, formula);
    encoder e = {job,
                 model,
                 offsets,
                 formula,
                 allowance,
                 .is_covered = PGMB_SCRATCH(job, bool, largest),
                 .box = PGMB_SCRATCH(job, uint32_t, largest),
                 .clause = PGMB_SCRATCH(job, pgmb_literal, formula->n_states)};
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (!encode_factor(&e, &model->factors[f], only_zeros))
            return false;
    return true;
}
